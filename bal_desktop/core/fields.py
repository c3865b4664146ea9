"""What a study records with an answer besides its class, such as confidence or management."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from bal_desktop.core.classes import MAX_NAME
from bal_desktop.diagnoses import ClassMatcher
from bal_desktop.errors import InputError
from bal_desktop.spelling import plain, writable
from bal_desktop.store.events import SECOND_CHOICE, FieldValue

MAX_FIELDS = 20
MAX_OPTIONS = 40
MAX_TEXT = 2000
NONE_TICKED = "none"
"""What the exports write for tick boxes that were looked at and left empty."""
TICK_SEPARATOR = ";"

ANSWER_COLUMNS = (
    "order",
    "image",
    "expert",
    "sitting",
    "role",
    "answer",
    "time",
    "seconds",
    "lapse_probability",
    "note",
    "withdrawn",
    "discarded",
    "tired_probability",
    "reason",
    "batch",
    "flagged",
    "sha256",
    "blind",
    "as_given",
    "corrected",
)
FOLLOW_UP_COLUMNS = ("case", "image", "expert", "answer", "time", "note")
"""The columns of two exports. Each field adds one to both, and so cannot have any of these names."""


class FieldKind(StrEnum):
    """What a field's value is."""

    CHOICE = "choice"
    """One of its options."""
    TICKS = "ticks"
    """A list of any of its options."""
    TEXT = "text"


@dataclass(frozen=True)
class Field:
    """Something more that is recorded with an answer. Its `name` heads its column in the exports."""

    name: str
    kind: str = FieldKind.CHOICE
    options: Sequence[str] = ()


CONFIDENCE = Field("confidence", options=("low", "medium", "high"))
MANAGEMENT = Field("management", options=("discharge", "monitor", "excise"))
SEVEN_POINT = Field(
    "seven-point",
    FieldKind.TICKS,
    options=(
        "atypical network",
        "blue-white veil",
        "atypical vessels",
        "irregular streaks",
        "irregular dots or globules",
        "irregular blotches",
        "regression structures",
    ),
)
BUILT_IN = {field.name: field for field in (CONFIDENCE, Field(SECOND_CHOICE), MANAGEMENT, SEVEN_POINT)}
"""The fields that need only be named. The options of the second choice are the study's classes."""
OTHER_DIAGNOSIS = Field("other-diagnosis", FieldKind.TEXT)
"""The diagnosis that a reader names where "other", or a broad class, says too little. Every study has this field."""

SavedField = str | Mapping[str, Any]
"""A field in the settings: the name of a built-in one, or the parts of the user's own."""


def fields_of(saved: Sequence[SavedField], classes: Sequence[str]) -> list[Field]:
    """Return the fields that a study's settings describe."""
    fields = []
    for entry in saved:
        field = BUILT_IN[entry] if isinstance(entry, str) else Field(**entry)
        options = classes if field.name == SECOND_CHOICE else field.options
        fields.append(replace(field, options=tuple(options)))
    return fields


def checked_fields(wanted: Sequence[str | Field]) -> list[SavedField]:
    """Return fields in the form that is saved, or raise `InputError`. One text is split at its commas."""
    if isinstance(wanted, str):
        wanted = [name for name in wanted.split(",") if name.strip()]
    if not isinstance(wanted, Sequence) or len(wanted) > MAX_FIELDS:
        raise InputError(f"A study's fields are a list of at most {MAX_FIELDS}.")
    saved = [_checked_field(field) for field in wanted]
    _check_distinct([field.name for field in fields_of(saved, classes=())], "field")
    return saved


def checked_values(
    fields: Sequence[Field], classes: Sequence[str], answer: str, given: Mapping[str, object] | None
) -> dict[str, FieldValue]:
    """Return what is to be saved with an answer, or raise `InputError`.

    A value of None or an empty text is left out. So is a second choice that is the answer itself.
    """
    if not isinstance(given or {}, Mapping):
        raise InputError('Give the fields by their names, such as {"confidence": "low"}.')
    by_name = {field.name: field for field in (*fields, OTHER_DIAGNOSIS)}
    values: dict[str, FieldValue] = {}
    for name, value in (given or {}).items():
        if name not in by_name:
            raise InputError(f"This study records no field “{name}”. It has: {', '.join(by_name)}.")
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        spelled = ClassMatcher(classes).class_of(value) if name == SECOND_CHOICE and isinstance(value, str) else None
        values[name] = _checked_value(by_name[name], spelled or value)
    if values.get(SECOND_CHOICE) == answer:
        del values[SECOND_CHOICE]
    return values


def still_valid(fields: Sequence[Field], values: Mapping[str, FieldValue]) -> dict[str, FieldValue]:
    """Return those of an earlier answer's values that the study's fields could still take."""
    valid = {}
    for field in (*fields, OTHER_DIAGNOSIS):
        value = values.get(field.name)
        if value is not None and isinstance(value, str) != (field.kind == FieldKind.TICKS):
            chosen = [value] if isinstance(value, str) else value
            if field.kind == FieldKind.TEXT or set(chosen) <= set(field.options):
                valid[field.name] = value
    return valid


def as_cell(value: FieldValue | None) -> str | None:
    """Write a value for a table."""
    if value is None or isinstance(value, str):
        return value
    return f"{TICK_SEPARATOR} ".join(value) or NONE_TICKED


def _checked_field(field: object) -> SavedField:
    if isinstance(field, str):
        for name in BUILT_IN:
            if plain(name) == plain(field):
                return name
        raise InputError(f"There is no field “{field.strip()}”. Choose from: {', '.join(BUILT_IN)}.")
    if not isinstance(field, Field):
        raise InputError("A field is the name of a built-in one, or a Field.")
    if field.name == SECOND_CHOICE or field == BUILT_IN.get(field.name):
        return field.name

    name = _checked_name(field.name, "field")
    if plain(name) in map(plain, (*BUILT_IN, OTHER_DIAGNOSIS.name, *ANSWER_COLUMNS, *FOLLOW_UP_COLUMNS)):
        raise InputError(f"The exports already use the name “{name}”. Give your field another.")
    if field.kind not in tuple(FieldKind):
        raise InputError(f"The kind of the field “{name}” must be one of: {', '.join(FieldKind)}.")
    kind = FieldKind(field.kind)
    return asdict(Field(name, kind.value, _checked_options(name, kind, field.options)))


def _checked_options(name: str, kind: FieldKind, given: Sequence[str]) -> list[str]:
    if kind == FieldKind.TEXT:
        if given:
            raise InputError(f"The field “{name}” takes any text, so it has no options.")
        return []
    fewest = 2 if kind == FieldKind.CHOICE else 1
    if isinstance(given, str) or not isinstance(given, Sequence) or not fewest <= len(given) <= MAX_OPTIONS:
        raise InputError(f"The field “{name}” needs a list of {fewest} to {MAX_OPTIONS} options.")
    options = [_checked_name(option, "option") for option in given]
    _check_distinct(options, "option")
    if kind == FieldKind.TICKS and any(TICK_SEPARATOR in option or plain(option) == NONE_TICKED for option in options):
        raise InputError(f"A tick box cannot be called “{NONE_TICKED}” or hold a semicolon, as the exports use both.")
    return options


def _checked_name(name: object, what: str) -> str:
    if not (isinstance(name, str) and plain(name) and len(name) <= MAX_NAME and name.strip().isprintable()):
        raise InputError(f"Each {what} needs a name of one line and at most {MAX_NAME} characters.")
    return name.strip()


def _check_distinct(names: Sequence[str], what: str) -> None:
    taken = set()
    for name in names:
        if plain(name) in taken:
            raise InputError(f"The {what} “{name}” is listed twice.")
        taken.add(plain(name))


def _checked_value(field: Field, value: object) -> FieldValue:
    if field.kind == FieldKind.CHOICE:
        return _option(field, value)
    if field.kind == FieldKind.TICKS:
        if isinstance(value, str | Mapping) or not isinstance(value, Collection):
            raise InputError(f"The field “{field.name}” takes a list of its options: {', '.join(field.options)}.")
        ticked = {_option(field, entry) for entry in value}
        return [option for option in field.options if option in ticked]
    if not isinstance(value, str) or len(value) > MAX_TEXT:
        raise InputError(f"The field “{field.name}” takes a text of at most {MAX_TEXT:,} characters.")
    return writable(value)


def _option(field: Field, value: object) -> str:
    for option in field.options:
        if isinstance(value, str) and plain(value) == plain(option):
            return option
    raise InputError(f"{value!r} is no option of the field “{field.name}”. Give one of: {', '.join(field.options)}.")
