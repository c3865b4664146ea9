"""Tables of lesion and patient ids."""

import json
from collections.abc import Collection
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError
from bal_desktop.tables.choices import TableLike
from bal_desktop.tables.names import folded, plain
from bal_desktop.tables.reading import Table, is_blank, read_table

_LESION_HEADER = "lesionid"
_GROUP_HEADERS = ["patientid", "patient", "subjectid", "subject", "mrn", "groupid", "group", "caseid", "case", "lesion"]


class Ids(NamedTuple):
    lesions: dict[str, str]
    """Images with the same value show one lesion, and share a label."""
    groups: dict[str, str]
    """Images with the same value only belong together."""


def read_groups(file: TableLike, paths: Collection[str]) -> Ids:
    return ids_in(read_table(file, paths))


def id_columns(table: Table) -> tuple[int | None, int | None]:
    """Of the lesion and of any other group."""
    header = table.header(lambda cell: plain(cell) in (_LESION_HEADER, *_GROUP_HEADERS))
    columns = {plain(header[column]): column for column in table.other_columns} if header else {}
    lesion, group = (
        columns.get(_LESION_HEADER),
        next((columns[name] for name in _GROUP_HEADERS if name in columns), None),
    )
    if (name := table.source.lesion_column) is not None:
        lesion = table.column(name) if name else None
    if (name := table.source.group_column) is not None:
        group = table.column(name) if name else None
    if lesion is None and group is None:
        if len(table.other_columns) != 1 or name is not None:
            raise AmbiguousTableError(
                f"No column of {table.name} plainly holds ids. Say which does (--lesion-column or --group-column)."
            )
        group = table.other_columns[0]
    return lesion, None if group == lesion else group


def ids_in(table: Table) -> Ids:
    lesion_column, group_column = id_columns(table)
    groups = _ids(table, group_column)
    lesions = _ids(table, lesion_column)
    patients_lesions = {(groups[path], lesion) for path, lesion in lesions.items() if path in groups}
    if len(patients_lesions) > len({lesion for _, lesion in patients_lesions}):
        # Lesions are numbered within each patient, so a number without its patient says nothing.
        lesions = {path: json.dumps([groups[path], lesion]) for path, lesion in lesions.items() if path in groups}
    return Ids(lesions, groups)


def _ids(table: Table, column: int | None) -> dict[str, str]:
    if column is None:
        return {}
    return table.by_image(lambda row: None if is_blank(row.cells[column]) else folded(row.cells[column]), "ids")
