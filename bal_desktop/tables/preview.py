"""What was understood of a table, for the user to check and correct."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from bal_desktop.errors import InputError
from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.groups import id_columns, ids_in
from bal_desktop.tables.labels import Value, labels_in, meanings, values_in
from bal_desktop.tables.layouts import find_layout, layouts_of
from bal_desktop.tables.reading import MatchedTable, read_table


@dataclass
class Preview:
    """How a table was read, as far as reading it got."""

    options: dict[str, list[str]] = field(default_factory=dict)
    """What each kind of column could be, by its name in `TableFile`."""
    chosen: dict[str, str] = field(default_factory=dict)
    """What each kind of column was taken to be."""
    values: list[Value] = field(default_factory=list)
    """The different values that stand for classes."""
    summary: str = ""
    problem: str = ""
    """Why the table cannot be taken as it is, or "" if it can."""


def preview(source: TableFile, paths: Collection[str], spellings: Mapping[str, str] | None) -> Preview:
    """Try to read a table of classes, or one of ids if `spellings` is None. An `InputError` becomes the `problem`."""
    result = Preview()
    try:
        table = read_table(source, paths)
        _add_images(result, table)
        if spellings is None:
            _add_ids(result, table)
        else:
            _add_labels(result, table, spellings)
    except InputError as error:
        result.problem = str(error)
    return result


def _add_images(result: Preview, table: MatchedTable) -> None:
    title = table.title(table.image_column)
    result.options["image_column"] = [title, *_other_titles(table)]
    result.chosen["image_column"] = title
    result.summary = f"{len(table.rows):,} rows name an image; {table.unmatched:,} name files that are not here."


def _add_ids(result: Preview, table: MatchedTable) -> None:
    result.options["lesion_column"] = ["", *_other_titles(table)]
    result.options["group_column"] = ["", *_other_titles(table)]
    lesion_column, group_column = id_columns(table)
    result.chosen["lesion_column"] = "" if lesion_column is None else table.title(lesion_column)
    result.chosen["group_column"] = "" if group_column is None else table.title(group_column)
    ids = ids_in(table)
    lesions = len(set(ids.lesions.values()))
    groups = len(set(ids.groups.values()))
    result.summary += f" They make {lesions:,} lesions and {groups:,} other groups."


def _add_labels(result: Preview, table: MatchedTable, spellings: Mapping[str, str]) -> None:
    meaning = meanings(table, spellings)
    result.options["label_column"] = [layout.title for layout in layouts_of(table, meaning)]
    layout = find_layout(table, meaning)
    result.chosen["label_column"] = layout.title
    result.values = values_in(table, layout, meaning)
    labels = labels_in(table, spellings)
    result.summary += f" {len(labels):,} images get a class."


def _other_titles(table: MatchedTable) -> list[str]:
    return [table.title(column) for column in table.other_columns]
