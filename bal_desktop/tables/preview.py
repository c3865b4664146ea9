"""What was understood of a table, for the user to check and correct."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from bal_desktop.errors import InputError
from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.groups import id_columns, ids_in
from bal_desktop.tables.labels import Value, labels_in, meanings, values_in
from bal_desktop.tables.layouts import find_layout, layouts_of
from bal_desktop.tables.reading import read_table


class Preview(NamedTuple):
    options: dict[str, list[str]]
    """For each kind of column, by its name in `TableFile`: what it could be."""
    chosen: dict[str, str]
    values: list[Value]
    summary: str
    problem: str
    """Empty when the table can be taken as it is."""


def preview(source: TableFile, paths: Collection[str], spellings: Mapping[str, str] | None) -> Preview:
    """Of a table of classes; without `spellings`, of ids."""
    seen = Preview({}, {}, [], "", "")
    try:
        table = read_table(source, paths)
        others = [table.title(column) for column in table.other_columns]
        seen.options["image_column"] = [table.title(table.image_column), *others]
        seen.chosen["image_column"] = table.title(table.image_column)
        seen = seen._replace(
            summary=f"{len(table.rows):,} rows name an image; {table.unmatched:,} name files that are not here."
        )
        if spellings is None:
            seen.options.update(lesion_column=["", *others], group_column=["", *others])
            for kind, column in zip(("lesion_column", "group_column"), id_columns(table), strict=True):
                seen.chosen[kind] = "" if column is None else table.title(column)
            lesions, groups = (len(set(ids.values())) for ids in ids_in(table))
            return seen._replace(summary=f"{seen.summary} They make {lesions:,} lesions and {groups:,} other groups.")
        meaning = meanings(table, spellings)
        seen.options["label_column"] = [layout.title for layout in layouts_of(table, meaning)]
        seen.chosen["label_column"] = (layout := find_layout(table, meaning)).title
        seen.values.extend(values_in(table, layout, meaning))
        return seen._replace(summary=f"{seen.summary} {len(labels_in(table, spellings)):,} images get a class.")
    except InputError as error:
        return seen._replace(problem=str(error))
