"""Class names: their checks, and the answers that name no class."""

from collections.abc import Sequence
from enum import StrEnum

from bal_desktop.diagnoses import ClassMatcher
from bal_desktop.errors import InputError
from bal_desktop.spelling import plain

MAX_CLASSES = 200
MAX_NAME = 80
"""The longest name of a class or a reader."""


class NoClass(StrEnum):
    """An answer that names no class. Where a study has a class of the same name, the class takes its place."""

    OTHER = "other"
    UNSURE = "unsure"
    UNUSABLE = "unusable"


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


def checked_answer(classes: Sequence[str], answer: str) -> str:
    """Return the class or `NoClass` value that an answer spells, or raise `InputError`."""
    if answer in classes:
        return answer
    if isinstance(answer, str):
        no_class = {option.value: option for option in NoClass} | {"canttell": NoClass.UNSURE}
        spelled = ClassMatcher(classes).class_of(answer) or no_class.get(plain(answer))
        if spelled:
            return str(spelled)
    raise InputError(f"{answer!r} is not an answer in this study. Give one of: {', '.join([*classes, *NoClass])}.")
