"""The fields as a package holds them: choices and tick boxes, and never free text, which could name anybody."""

import re
from collections.abc import Iterable

from bal_desktop.core.fields import NONE_TICKED, FieldKind, as_cell, still_valid
from bal_desktop.core.settings import Settings
from bal_desktop.exports.package.table import Column, Kind
from bal_desktop.store.records import Answer
from bal_desktop.tables.writing import Cell


class FieldColumns:
    """A column for each field. Its name starts with "field_", as a field can be called "confidence" too."""

    def __init__(self, settings: Settings) -> None:
        self._fields = [field for field in settings.recorded_fields if field.kind != FieldKind.TEXT]
        self._names = _column_names(field.name for field in self._fields)

    def columns(self, whose: str) -> list[Column]:
        """Describe the columns. `whose` says which answer the values are from."""
        columns = []
        for field, name in zip(self._fields, self._names, strict=True):
            description = f"The field “{field.name}”, {whose}. It is empty where it was not filled in."
            if field.kind == FieldKind.TICKS:
                description += f" The ticks are separated by semicolons, or it is “{NONE_TICKED}”."
            columns.append(Column(name, Kind.TEXT, description, field.options))
        return columns

    def cells(self, answers: Iterable[Answer]) -> dict[str, Cell]:
        """Return, by column, the last value that these answers have. It is always among the field's options."""
        values = {name: value for answer in answers for name, value in still_valid(self._fields, answer.fields).items()}
        return {name: as_cell(values.get(field.name)) for field, name in zip(self._fields, self._names, strict=True)}


def _column_names(field_names: Iterable[str]) -> list[str]:
    """Make names of letters, digits and underscores, which Croissant takes as ids, and lengthen any that clash."""
    names: list[str] = []
    for field_name in field_names:
        name = "field_" + re.sub(r"\W+", "_", field_name.casefold())
        while name in names:
            name += "_"
        names.append(name)
    return names
