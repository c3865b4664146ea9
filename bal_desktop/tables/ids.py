"""Taking lesion and patient ids from a table, together with those that the images have already."""

from collections.abc import Mapping
from typing import NamedTuple

from bal_desktop.clinical_columns import Topic, topic_of
from bal_desktop.errors import AmbiguousTableError
from bal_desktop.lesion_ids import Lesion, doubts, is_counter, paths_by_lesion, split_by_patient
from bal_desktop.spelling import folded, is_blank, plain, without_decimals, word_key
from bal_desktop.tables import headers
from bal_desktop.tables.choices import DoubtfulIds, Use
from bal_desktop.tables.grids import FOLDER_COLUMNS, folder_cells
from bal_desktop.tables.matched import MatchedTable, Row
from bal_desktop.tables.report import Fate, TableReport, quoted


class IdColumns(NamedTuple):
    """The titles of the columns of ids, with "" for one that the table lacks."""

    lesion: str
    group: str


class Ids(NamedTuple):
    """The ids that a table changes, by path."""

    lesions: dict[str, Lesion | None]
    """Images of one lesion share a label. None takes an image's lesion away."""
    groups: dict[str, str]
    """Images with the same value only belong together."""


def id_columns(table: MatchedTable) -> IdColumns:
    """Return the columns of ids that the user chose, or else those whose names say so."""
    sheet = table.sheet

    def title_of(chosen: str | None, *patterns: headers.Pattern) -> str:
        if chosen is None:
            named = [column for pattern in patterns for column in sheet.named(pattern)]
            return next((sheet.titles[column] for column in named if column in table.other_columns), "")
        if not chosen or (plain(chosen) in map(plain, FOLDER_COLUMNS) and not sheet.has_column(chosen)):
            return folded(chosen)
        return sheet.titles[sheet.column(chosen)]

    lesion = title_of(table.source.lesion_column, headers.LESION)
    group = title_of(table.source.group_column, headers.PATIENT, headers.GROUP, headers.CASE)
    return IdColumns(lesion, "" if group == lesion else group)


def ids_in(table: MatchedTable) -> tuple[Ids, TableReport]:
    """Return the ids that a table changes, and the account of its rows.

    Raises `AmbiguousTableError` if no column plainly holds ids, or if ids that may not be lesions would copy labels.
    """
    columns = _required_columns(table)
    groups = _values(table, columns.group)
    lesion_ids = views_in(table) | _values(table, columns.lesion)
    lesions, kept_apart = merged_lesions(table, lesion_ids, groups)

    def fate_of(row: Row) -> Fate | None:
        path = row.paths[0]
        if path in kept_apart:
            return Fate.DOUBTFUL_ID
        if path in lesion_ids or path in groups:
            return None
        titles = [title for title in columns if title in table.sheet.titles]
        is_given = any(not is_blank(row.cells[table.sheet.column(title)]) for title in titles)
        return Fate.TWO_VALUES if is_given else Fate.NO_VALUE

    used = {"lesions": columns.lesion, "patients or other groups": columns.group}
    report = table.report(Use.IDS, {role: title for role, title in used.items() if title}, fate_of)
    return Ids(lesions, groups), report


def views_in(table: MatchedTable) -> dict[str, str]:
    """Return an id for the files that one row names in several columns: the lesion of any of them, or a new one."""
    known = table.files.lesions
    ids = {}
    for row in table.rows:
        if row.has_views and not all(path in known for path in row.paths):
            own = next((known[path].id for path in row.paths if path in known), f"views 1 of {min(row.paths)}")
            ids.update({path: own for path in row.paths if path not in known})
    return ids


def merged_lesions(
    table: MatchedTable, lesion_ids: Mapping[str, str], groups: Mapping[str, str]
) -> tuple[dict[str, Lesion | None], set[str]]:
    """Return the lesions that change once a table's ids join the known ones, and the files whose ids are not taken."""
    known = table.files.lesions
    patients = {**table.files.groups, **groups}
    given = {}
    for path, lesion_id in lesion_ids.items():
        # Whoever numbers lesions may begin again with the next patient, or in the next table.
        given[path] = Lesion(patients.get(path, "") if is_counter(lesion_id) else "", lesion_id)
    lesions = split_by_patient({**known, **given}, patients)

    paths_of = paths_by_lesion(lesions)
    touched = {lesions[path] for path in given if path in lesions}
    doubtful = {lesion: reason for lesion, reason in doubts(lesions, patients).items() if lesion in touched}
    doubtful = _contradicted(table, lesions) | doubtful
    reused = [
        lesion
        for lesion in paths_of
        if lesion in touched and is_counter(lesion.id) and not lesion.scope and lesion not in doubtful
        if not all(path in given for path in paths_of[lesion]) and any(path not in known for path in paths_of[lesion])
    ]

    choice = table.source.doubtful_ids
    kept_apart = set()
    if choice is None and (doubtful or reused):
        raise _doubts_error(table, doubtful | dict.fromkeys(reused, "was also in an earlier table"), paths_of)
    if choice == DoubtfulIds.APART:
        kept_apart = {path for lesion in doubtful for path in paths_of[lesion] if path in given}
        for path in kept_apart:
            del lesions[path]
        for lesion in reused:
            own_scope = Lesion(table.source.file.as_posix(), lesion.id)
            lesions.update({path: own_scope for path in paths_of[lesion] if path in given})

    changed = [path for path in known if lesions.get(path) != known[path]]
    return {path: lesions.get(path) for path in (*given, *changed)}, kept_apart


def _required_columns(table: MatchedTable) -> IdColumns:
    """Return the columns of ids. If none is named, the table's only other column holds groups."""
    columns = id_columns(table)
    if any(columns) or any(row.has_views for row in table.rows):
        return columns
    if len(table.other_columns) == 1 and table.source.group_column is None:
        return IdColumns("", table.sheet.titles[table.other_columns[0]])
    raise AmbiguousTableError(
        f"No column of {table.source.name} plainly holds ids. Say which does.",
        hint="--lesion-column or --group-column",
    )


def _values(table: MatchedTable, title: str) -> dict[str, str]:
    """Return the ids in a column, or in the names of the files' own folders."""
    if not title:
        return {}
    if title not in table.sheet.titles:
        which = [plain(name) for name in FOLDER_COLUMNS].index(plain(title))
        names = {path: folder_cells(table.files.place_of(path)[1])[which] for row in table.rows for path in row.paths}
        return {path: folded(name) for path, name in names.items() if name}
    column = table.sheet.titles.index(title)

    def id_of(row: Row) -> str | Fate:
        cell = folded(row.cells[column])
        if is_blank(cell):
            return Fate.NO_VALUE
        return cell if "e+" in cell else without_decimals(cell)  # A power of ten shows that digits were lost.

    return table.by_path(id_of, "ids")


def _contradicted(table: MatchedTable, lesions: Mapping[str, Lesion]) -> dict[Lesion, str]:
    """Return the lesions whose rows differ in sex, or in anything if their id is a mere number without a patient.

    A column of an unknown name may well be the patient's. Only the kind of picture is expected to differ.
    """
    sheet = table.sheet
    sexes = sheet.named(headers.SEX)
    numbered = {lesion for lesion in set(lesions.values()) if is_counter(lesion.id) and not lesion.scope}
    found: dict[Lesion, str] = {}
    of_lesions = [column for column in table.other_columns if topic_of(sheet.titles[column]) != Topic.VIEW]
    for column in of_lesions if numbered else sexes:
        first_values: dict[Lesion, str] = {}
        for row in table.rows:
            lesion = lesions.get(row.paths[0])
            cell = row.cells[column]
            if lesion is None or first_values.get(lesion) == cell or is_blank(cell):
                continue
            differs = word_key(first_values.setdefault(lesion, cell)) != word_key(cell)
            if differs and (column in sexes or lesion in numbered):
                found.setdefault(lesion, f"is on rows that differ under {quoted(sheet.titles[column])}")
    return found


def _doubts_error(
    table: MatchedTable, reasons: Mapping[Lesion, str], paths_of: Mapping[Lesion, list[str]]
) -> AmbiguousTableError:
    worst = max(reasons, key=lambda lesion: len(paths_of[lesion]))
    paths = paths_of[worst]
    others = f" There are {len(reasons) - 1:,} more ids in doubt." if len(reasons) > 1 else ""
    return AmbiguousTableError(
        f"In {table.source.name}, the lesion id {quoted(worst.id)} {reasons[worst]}. It would give {len(paths):,} "
        f"images one label, such as {paths[0]} and {paths[-1]}.{others} Say which column holds the patients, "
        "or whether the images of such ids are kept apart or joined.",
        hint="--group-column, --doubtful-ids apart or --doubtful-ids join",
    )
