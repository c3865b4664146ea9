"""Tables of lesion and patient ids."""

import json
from collections.abc import Collection
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError
from bal_desktop.paths import PathLike
from bal_desktop.tables.names import folded, plain
from bal_desktop.tables.reading import MatchedTable, Row, is_blank, read_table

_LESION_HEADERS = ["lesionid"]
# In order of preference.
_GROUP_HEADERS = ["patientid", "patient", "subjectid", "subject", "mrn", "groupid", "group", "caseid", "case", "lesion"]


class Ids(NamedTuple):
    """The ids that a table gives, by image."""

    lesions: dict[str, str]
    """Images with the same value show one lesion, and share a label."""
    groups: dict[str, str]
    """Images with the same value only belong together."""


def read_groups(source: PathLike, paths: Collection[str]) -> Ids:
    """Read the lesion ids and the other group ids of the images."""
    return ids_in(read_table(source, paths))


def id_columns(table: MatchedTable) -> tuple[int | None, int | None]:
    """Return the column of lesion ids and that of other group ids, with None for one that the table lacks.

    The user's choice comes first, and then a known header. Failing both, the table's only other column holds groups.
    Raises `AmbiguousTableError` if that leaves no column.
    """
    header = table.header(lambda cell: plain(cell) in _LESION_HEADERS + _GROUP_HEADERS)
    by_name = {plain(header[column]): column for column in table.other_columns} if header else {}

    def find_column(chosen: str | None, known_names: list[str]) -> int | None:
        if chosen is None:
            return next((by_name[name] for name in known_names if name in by_name), None)
        return table.column(chosen) if chosen else None

    lesion = find_column(table.source.lesion_column, _LESION_HEADERS)
    group = find_column(table.source.group_column, _GROUP_HEADERS)
    if lesion is None and group is None:
        if len(table.other_columns) != 1 or table.source.group_column is not None:
            raise AmbiguousTableError(
                f"No column of {table.name} plainly holds ids. Say which does (--lesion-column or --group-column)."
            )
        group = table.other_columns[0]
    if group == lesion:
        group = None
    return lesion, group


def ids_in(table: MatchedTable) -> Ids:
    """Return the ids in a table that is already read."""
    lesion_column, group_column = id_columns(table)
    groups = _ids(table, group_column)
    lesions = _ids(table, lesion_column)
    with_patient = {path: (groups[path], lesion) for path, lesion in lesions.items() if path in groups}
    pairs = set(with_patient.values())
    if len(pairs) > len({lesion for _, lesion in pairs}):
        # Lesions are numbered within each patient, so a number without its patient says nothing.
        lesions = {path: json.dumps(pair) for path, pair in with_patient.items()}
    return Ids(lesions, groups)


def _ids(table: MatchedTable, column: int | None) -> dict[str, str]:
    if column is None:
        return {}

    def id_of(row: Row) -> str | None:
        cell = row.cells[column]
        return None if is_blank(cell) else folded(cell)

    return table.by_image(id_of, "ids")
