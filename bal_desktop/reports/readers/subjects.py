"""What readers can be compared on."""

from collections.abc import Callable
from typing import NamedTuple

from bal_desktop.core.classes import NoClass
from bal_desktop.core.settings import Settings
from bal_desktop.store.log import Answer


class Subject(NamedTuple):
    """The class, a field, or one tick box of a field."""

    categories: tuple[str, ...]
    category_of: Callable[[Answer], str | None]
    """It gives None where the reader left the field empty."""
    passes: tuple[str, ...] = ()
    """The answers by which a reader passes a case over. They are listed, and count towards no figure."""


def subjects_of(settings: Settings) -> dict[str | None, Subject]:
    """Return a study's subjects by name. That of the class is None."""
    diagnoses = tuple(dict.fromkeys([*settings.classes, NoClass.OTHER.value]))
    passes = tuple(answer.value for answer in NoClass if answer not in diagnoses)
    return {None: Subject(diagnoses, lambda answer: answer.value, passes)}
