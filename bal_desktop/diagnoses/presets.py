"""The sets of classes that a new study offers, and the diagnoses that any class covers."""

import json
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from bal_desktop.assets import asset
from bal_desktop.diagnoses.hierarchy import Diagnosis, described, named
from bal_desktop.spelling import plain


class PresetClass(NamedTuple):
    """One class of a preset."""

    code: str
    title: str
    short: str
    definition: str
    covers: list[str]
    """Names of diagnoses. All that lie within them belong to the class too, unless another class covers them."""


@cache
def presets() -> dict[str, dict[str, PresetClass]]:
    """Return each preset's classes by their codes."""
    saved = json.loads(asset("presets.json").read_bytes())
    return {
        name: {
            code: PresetClass(code, entry["title"], entry["short"], entry["definition"], entry["covers"])
            for code, entry in classes.items()
        }
        for name, classes in saved.items()
    }


def preset_class(name: str, among: Sequence[str] = ()) -> PresetClass | None:
    """Return the class with that code or title. Where presets share it, the one most like the classes `among` does."""
    wanted = {plain(other) for other in among}
    likeliest_first = sorted(_classes_by_spelling(), key=lambda classes: -len(wanted & classes.keys()))
    return next((classes[plain(name)] for classes in likeliest_first if plain(name) in classes), None)


def covered_by(name: str, among: Sequence[str] = ()) -> list[Diagnosis]:
    """Return the diagnoses that a name stands for, which are none if it is unknown."""
    preset = preset_class(name, among)
    if preset is None:
        return list(described(name))
    return [diagnosis for diagnosis in map(named, preset.covers) if diagnosis]


def full_name(name: str) -> str:
    """Return the title of a preset's class, such as "Melanoma" for "mel", and any other name as it is."""
    preset = preset_class(name)
    return preset.title if preset and plain(name) == plain(preset.code) else name


def short_name(name: str) -> str:
    """Return a preset's class as a clinician would shorten it, such as "SCC" for "sccka", and any other as it is."""
    preset = preset_class(name)
    return preset.short if preset else name


def definition(name: str, among: Sequence[str]) -> str:
    """Say what a class covers: in its preset's words, or by its place in the hierarchy. It is empty if unknown."""
    preset = preset_class(name, among)
    if preset:
        return preset.definition
    paths = [" > ".join(coarser.name for coarser in reversed(diagnosis.lineage)) for diagnosis in described(name)]
    return "; ".join(paths)


def are_lesions(classes: Sequence[str]) -> bool:
    """Return whether any of the classes is a known skin lesion."""
    return any(covered_by(name) for name in classes)


def is_malignant(name: str) -> bool | None:
    """Return whether a class holds any malignant diagnosis, or None if it is unknown or indeterminate."""
    kinds = {diagnosis.lineage[-1].name for diagnosis in covered_by(name)}
    if "Malignant" in kinds:
        return True
    return False if kinds == {"Benign"} else None


@cache
def _classes_by_spelling() -> list[dict[str, PresetClass]]:
    return [
        {plain(spelling): entry for entry in classes.values() for spelling in (entry.code, entry.title)}
        for classes in presets().values()
    ]
