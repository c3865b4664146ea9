"""What readers can be compared on."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from bal_desktop.core.classes import NoClass
from bal_desktop.core.fields import Field, FieldKind, still_valid
from bal_desktop.core.settings import Settings
from bal_desktop.store.records import Answer

TICKED = "ticked"
NOT_TICKED = "not ticked"


class Subject(NamedTuple):
    """The class, a field, or one tick box of a field."""

    categories: tuple[str, ...]
    category_of: Callable[[Answer], str | None]
    """It gives None where the reader left the field empty."""
    passes: tuple[str, ...] = ()
    """The answers by which a reader passes a case over. They are listed, and count towards no figure."""


def subjects_of(settings: Settings) -> dict[str | None, Subject]:
    """Return a study's subjects by name. The class goes by None. Free text cannot be compared."""
    diagnoses = tuple(dict.fromkeys([*settings.classes, NoClass.OTHER.value]))
    passes = tuple(answer.value for answer in NoClass if answer not in diagnoses)
    subjects: dict[str | None, Subject] = {None: Subject(diagnoses, lambda answer: answer.value, passes)}
    for field in settings.recorded_fields:
        if field.kind == FieldKind.CHOICE:
            subjects[field.name] = Subject(tuple(field.options), partial(_choice, field))
        elif field.kind == FieldKind.TICKS:
            for option in field.options:
                subjects[f"{field.name}: {option}"] = Subject((TICKED, NOT_TICKED), partial(_tick, field, option))
    return subjects


def _choice(field: Field, answer: Answer) -> str | None:
    chosen = still_valid([field], answer.fields).get(field.name)
    return chosen if isinstance(chosen, str) else None


def _tick(field: Field, option: str, answer: Answer) -> str | None:
    ticks = still_valid([field], answer.fields).get(field.name)
    if ticks is None:
        return None
    return TICKED if option in ticks else NOT_TICKED
