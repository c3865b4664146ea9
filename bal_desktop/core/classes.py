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


class NoClass(StrEnum):
    """Where a study has a class of the same name, the class takes that answer's place."""

    OTHER = "other"
    UNSURE = "unsure"
    UNUSABLE = "unusable"


@cache
def presets() -> dict[str, dict[str, list[str]]]:
    """By preset and class: the full name, then other names that tables use."""
    return dict(json.loads(asset("presets.json").read_bytes()))


def full_name(name: str) -> str:
    return _known_names().get(plain(name), [name])[0]


def are_lesions(classes: Sequence[str]) -> bool:
    names = {plain(name) for code, names in _known_names().items() for name in (code, *names)}
    return any(plain(name) in names for name in classes)


def checked_classes(classes: Sequence[str]) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in classes):
        raise InputError('Class names must be text, such as ["0", "1"].')
    names = [name.strip() for name in (classes.split(",") if isinstance(classes, str) else classes) if name.strip()]
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"A study needs 2 to {MAX_CLASSES} classes, not {len(names)}. Separate them with commas.")
    seen: set[str] = set()
    for name in names:
        if len(name) > MAX_NAME or not name.isprintable() or not plain(name):
            raise InputError(f"A class name must be one line of at most {MAX_NAME} characters: {name[:MAX_NAME]!r}.")
        if plain(name) in seen:
            raise InputError(f"The class “{name}” is listed twice. Give each class its own name.")
        seen.add(plain(name))
    return tuple(names)


def spellings(classes: Sequence[str]) -> dict[str, str]:
    """From the plain form of every name that a class goes by, to the class."""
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
    if answer in classes:
        return answer
    options: dict[str, str] = {"canttell": NoClass.UNSURE} | {str(option): option for option in NoClass}
    if isinstance(answer, str) and (found := (options | spellings(classes)).get(plain(answer))):
        return str(found)
    raise InputError(f"{answer!r} is not an answer in this study. Give one of: {', '.join([*classes, *NoClass])}.")


@cache
def _known_names() -> dict[str, list[str]]:
    return {code: names for preset in presets().values() for code, names in preset.items()}
