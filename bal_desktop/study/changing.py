"""Checking changes to a study's settings."""

import math
from collections.abc import Mapping
from typing import Any

from bal_desktop.core.keys import checked_keys
from bal_desktop.core.settings import MIXES, Settings, checked_backbone
from bal_desktop.core.state import State
from bal_desktop.errors import InputError

CHANGEABLE = (
    *("strategy", "learner", "backbone", "device", "batch_size", "turn_repeats", "test_references"),
    *("keys", "mix", "operating_point", "shown_columns", "show_views"),
)


def checked_changes(state: State, wanted: Mapping[str, Any]) -> dict[str, Any]:
    settings, changes = state.settings, dict(wanted)
    if unknown := changes.keys() - set(CHANGEABLE):
        raise InputError(f"“{min(unknown)}” cannot be changed. These can: {', '.join(CHANGEABLE)}.")
    if changes.get("backbone", settings.backbone) != settings.backbone:
        changes["backbone"] = checked_backbone(changes["backbone"])
    if "keys" in changes:
        changes["keys"] = checked_keys(settings.classes, settings.keys, changes["keys"])
    if "mix" in changes:
        changes["mix"] = _checked_mix(settings, changes["mix"])
    if changes.get("operating_point"):
        name, sensitivity = changes["operating_point"]
        if name not in settings.classes or not 0.5 <= sensitivity < 1:
            raise InputError(
                "An operating point is one of the study's classes, and a sensitivity from 50% to below 100%."
            )
        changes["operating_point"] = [name, float(sensitivity)]
    if "shown_columns" in changes:
        changes["shown_columns"] = list(changes["shown_columns"])
        if unknown := set(changes["shown_columns"]) - state.context.columns.keys():
            raise InputError(f"The study has no column “{min(unknown)}”. Add its table first.")
    if changes.get("test_references") and not state.pool.measured_on_references:
        raise InputError("References can be a test set once every class has five.")
    return changes


def _checked_mix(settings: Settings, mix: str | Mapping[str, float]) -> str | dict[str, float]:
    if isinstance(mix, str) and mix in MIXES:
        return mix
    if (
        isinstance(mix, str)
        or mix.keys() != set(settings.classes)
        or not all(0 < share < math.inf for share in mix.values())
    ):
        raise InputError("The class mix is “equal”, “pool”, or a share above zero for every class.")
    return {name: mix[name] / sum(mix.values()) for name in settings.classes}
