"""Class names: presets, checks, and the answers that name no class."""

import json
from collections.abc import Sequence
from enum import StrEnum
from functools import cache

from bal_desktop.assets import asset
from bal_desktop.errors import InputError
from bal_desktop.tables import plain

MAX_CLASSES = 200
MAX_NAME = 80
"""The longest name of a class or a reader."""


class NoClass(StrEnum):
    """An answer that names no class. Where a study has a class of the same name, the class takes its place."""

    OTHER = "other"
    UNSURE = "unsure"
    UNUSABLE = "unusable"


@cache
def presets() -> dict[str, dict[str, list[str]]]:
    """Return, by preset and class, the full name and then the other names that tables use."""
    return dict(json.loads(asset("presets.json").read_bytes()))


def full_name(name: str) -> str:
    """Return the full name of a known class, such as "Melanoma" for "mel", and any other name as it is."""
    return _known_names().get(plain(name), [name])[0]


def are_lesions(classes: Sequence[str]) -> bool:
    """Return whether any of the classes is a known skin lesion."""
    known = {plain(name) for code, names in _known_names().items() for name in (code, *names)}
    return any(plain(name) in known for name in classes)


def checked_classes(classes: Sequence[str]) -> tuple[str, ...]:
    """Return the names without blanks around them, or raise `InputError`. One text is split at its commas."""
    if not all(isinstance(name, str) for name in classes):
        raise InputError('Class names must be text, such as ["0", "1"].')
    listed = classes.split(",") if isinstance(classes, str) else classes
    names = [name.strip() for name in listed if name.strip()]
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"A study needs 2 to {MAX_CLASSES} classes, not {len(names)}. Separate them with commas.")
    taken: set[str] = set()
    for name in names:
        if len(name) > MAX_NAME or not name.isprintable() or not plain(name):
            raise InputError(f"A class name must be one line of at most {MAX_NAME} characters: {name[:MAX_NAME]!r}.")
        if plain(name) in taken:
            raise InputError(f"The class “{name}” is listed twice. Give each class its own name.")
        taken.add(plain(name))
    return tuple(names)


def spellings(classes: Sequence[str]) -> dict[str, str]:
    """Map the plain form of every name that a class goes by to the class."""
    found = {plain(name): name for name in classes}
    for name in classes:
        for other in _known_names().get(plain(name), []):
            found.setdefault(plain(other), name)
    # A class typed out in full also answers to its ISIC code.
    for code, names in _known_names().items():
        if plain(names[0]) in found:
            found.setdefault(code, found[plain(names[0])])
    return found


def checked_answer(classes: Sequence[str], answer: str) -> str:
    """Return the class or `NoClass` value that an answer spells, or raise `InputError`."""
    if answer in classes:
        return answer
    options: dict[str, str] = {option.value: option for option in NoClass}
    options["canttell"] = NoClass.UNSURE
    options |= spellings(classes)
    if isinstance(answer, str) and plain(answer) in options:
        return str(options[plain(answer)])
    raise InputError(f"{answer!r} is not an answer in this study. Give one of: {', '.join([*classes, *NoClass])}.")


@cache
def _known_names() -> dict[str, list[str]]:
    return {code: names for preset in presets().values() for code, names in preset.items()}
