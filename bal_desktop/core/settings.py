"""How a study is set up, and every check on that."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from bal_desktop.core.classes import MAX_NAME
from bal_desktop.core.fields import Field, SavedField, checked_fields, fields_of
from bal_desktop.core.keys import checked_keys
from bal_desktop.errors import InputError, NewerStudyError
from bal_desktop.expert import POLICIES
from bal_desktop.paths import PathLike
from bal_desktop.registry import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES, LearnerKind

MIXES = ("pool", "equal")
MAX_BATCH = 1000
MAX_SEED = 2**32 - 1
DEFAULT_EXPERT = "Expert"
SENT_IMAGES = "images"

_CHOICES: dict[str, Collection[str]] = {
    "strategy": STRATEGIES,
    "learner": LEARNERS,
    "device": DEVICES,
    "policy": POLICIES,
}
_SWITCHES = ("turn_repeats", "test_references", "show_views", "checks", "synthetic")


@dataclass(frozen=True)
class Settings:
    """A study's settings. `validate_changes` checks every value before it gets here."""

    classes: tuple[str, ...]
    images: str
    images_from_study: str
    """The same folder seen from the study, which still holds when both are moved together."""
    seed: int = 0
    strategy: str = "default"
    learner: str = "default"
    backbone: str = DEFAULT_BACKBONE
    """A timm model's name, or the absolute path of its folder."""
    device: str = "auto"
    cache: str | None = None
    batch_size: int = 20
    synthetic: bool = False
    turn_repeats: bool = False
    """Whether an image means the same when mirrored or upside down: lesions do, digits do not."""
    expert: str = DEFAULT_EXPERT
    """Who answers until somebody else signs in."""
    policy: str = "default"
    checks: bool = True
    """Whether the choice of images makes room for measuring the model. A simulation has a test set instead."""
    test_references: bool = False
    """Whether the references are kept from training, as a test set."""
    more_images: Sequence[str] = field(default_factory=list)
    keys: Mapping[str, str] = field(default_factory=dict)
    mix: str | Mapping[str, float] = MIXES[0]
    """The class mix that reported probabilities assume."""
    operating_point: Sequence[Any] | None = None
    """A class and its wanted sensitivity."""
    shown_columns: Sequence[str] = field(default_factory=list)
    show_views: bool = True
    fields: Sequence[SavedField] = field(default_factory=list)
    sent: Mapping[str, Any] | None = None
    """In a folder that was sent to a colleague, the parts of its `Dispatch`."""

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Make settings from their saved values, passing over any that this version does not have.

        An unknown strategy is kept, as its package may only be uninstalled: the study opens, and another can be chosen.
        """
        known = {name: value for name, value in saved.items() if name in SETTING_NAMES}
        known["classes"] = tuple(known["classes"])
        settings = cls(**known)
        for name in ("learner", "device", "policy"):
            if getattr(settings, name) not in _CHOICES[name]:
                raise NewerStudyError(
                    f"This study uses the {name} “{getattr(settings, name)}”, which this version of BAL Desktop does "
                    "not have. Update the program to open it."
                )
        return settings

    @property
    def is_sent(self) -> bool:
        """Whether this is a folder that was sent to a colleague. It holds its own images, and runs no model."""
        return self.sent is not None

    @property
    def learner_kind(self) -> LearnerKind:
        """What the chosen learner is."""
        return LEARNERS[self.learner]

    @property
    def recorded_fields(self) -> list[Field]:
        """What is recorded with an answer besides its class."""
        return fields_of(self.fields, self.classes)

    def image_folder(self, study: Path) -> Path:
        """Find the image folder: where it was, or else where it would be had it moved with the study."""
        if self.is_sent:
            return study / SENT_IMAGES
        return _first_folder(Path(self.images), study / self.images_from_study)

    def more_folders(self, image_folder: Path) -> list[Path]:
        """Find the folders that were added later: where they were, or else having moved with `image_folder`."""
        folders = map(Path, [] if self.is_sent else self.more_images)
        return [_first_folder(folder, image_folder / seen_from(Path(self.images), folder)) for folder in folders]

    def cache_folder(self, study: Path) -> Path:
        """Return the folder that holds the features."""
        return Path(self.cache) if self.cache and not self.is_sent else study / "cache"


SETTING_NAMES = frozenset(setting.name for setting in fields(Settings))
RETIRED_SETTINGS = frozenset({"later_classes"})
"""Studies of format 1 have these, and nothing uses them."""


def validate_method(wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Check those settings that need no study to be checked, and return all in the form that is saved."""
    values = dict(wanted)
    for name, known in _CHOICES.items():
        if name in values and not (isinstance(values[name], str) and values[name] in known):
            raise InputError(f"There is no {name} “{values[name]}”. Choose from: {', '.join(known)}.")
    if "batch_size" in values:
        values["batch_size"] = _whole_number("batch size", values["batch_size"], 1, MAX_BATCH)
    if "seed" in values:
        values["seed"] = _whole_number("seed", values["seed"], 0, MAX_SEED)
    for name in values.keys() & _SWITCHES:
        values[name] = bool(values[name])
    return values


def validate_changes(
    settings: Settings, wanted: Mapping[str, Any], *, columns: Collection[str] = (), can_test_references: bool = True
) -> dict[str, Any]:
    """Check changes to `settings`, and return them in the form that is saved. Raise `InputError` for a bad one.

    `columns` are those that the study could show, and `can_test_references` says whether it has enough for a test set.
    """
    # A value that stays is not judged again, so a strategy that is no longer installed blocks no other change.
    changes = {name: value for name, value in wanted.items() if not _stays(getattr(settings, name), value)}
    changes = validate_method(changes)
    if "backbone" in changes:
        changes["backbone"] = _checked_backbone(changes["backbone"])
    if "expert" in changes:
        changes["expert"] = checked_reader_name(changes["expert"] or "") or DEFAULT_EXPERT
    if "keys" in changes:
        changes["keys"] = checked_keys(settings.classes, settings.keys, changes["keys"])
    if "fields" in changes:
        changes["fields"] = checked_fields(changes["fields"])
    if "mix" in changes:
        changes["mix"] = _checked_mix(settings.classes, changes["mix"])
    if "operating_point" in changes:
        changes["operating_point"] = _checked_operating_point(settings.classes, changes["operating_point"])
    if "shown_columns" in changes:
        changes["shown_columns"] = list(changes["shown_columns"])
        if unknown := set(changes["shown_columns"]) - set(columns):
            raise InputError(f"The study has no column “{min(unknown)}”. Add its table first.")
    if changes.get("test_references") and not can_test_references:
        raise InputError("References can be a test set once two classes have five each.")
    return changes


def checked_reader_name(expert: str) -> str:
    """Return a reader's name with single spaces, or raise `InputError`."""
    name = " ".join(expert.split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"A reader's name must be plain text of at most {MAX_NAME} characters.")
    return name


def seen_from(start: Path, folder: Path) -> str:
    """Return the relative path from `start` to a folder, or across two Windows drives its absolute one."""
    if start.drive != folder.drive:
        return str(folder)
    return Path(os.path.relpath(folder, start)).as_posix()


def _first_folder(usual: Path, moved: Path) -> Path:
    return moved.resolve() if not usual.is_dir() and moved.resolve().is_dir() else usual


def _stays(current: object, wanted: object) -> bool:
    return isinstance(wanted, str) and wanted == current


def _whole_number(what: str, value: object, least: int, most: int) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"The {what} must be a whole number from {least} to {most:,}.")
    return int(value)


def _checked_backbone(name: PathLike | None) -> str:
    if not name or name == DEFAULT_BACKBONE:
        return DEFAULT_BACKBONE
    from bal_desktop.learners import pretrained  # Loads torch, which takes seconds.

    return pretrained.checked_backbone(os.fspath(name))


def _checked_mix(classes: Sequence[str], mix: object) -> str | dict[str, float]:
    if isinstance(mix, str) and mix in MIXES:
        return mix
    if isinstance(mix, Mapping) and mix.keys() == set(classes) and all(0 < share < math.inf for share in mix.values()):
        total = sum(mix.values())
        return {name: float(mix[name] / total) for name in classes}
    raise InputError("The class mix is “equal”, “pool”, or a share above zero for every class.")


def _checked_operating_point(classes: Sequence[str], point: Sequence[Any] | None) -> list[object] | None:
    if not point:
        return None
    if len(point) != 2 or point[0] not in classes or not 0.5 <= point[1] < 1:
        raise InputError("An operating point is one of the study's classes, and a sensitivity from 50% to below 100%.")
    return [point[0], float(point[1])]
