"""Tables that give images a class.

Throughout, `spellings` leads from the `plain` form of a name to the class that it means.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.paths import PathLike
from bal_desktop.tables.layouts import ONE_HOT, Layout, Meaning, find_layout, one_hot_names
from bal_desktop.tables.names import plain, without_decimals
from bal_desktop.tables.reading import MAX_QUOTED, MatchedTable, Row, is_blank, read_table

MAX_VALUES_NAMED = 6


class Value(NamedTuple):
    """One of the different values that a table gives as a class."""

    text: str
    rows: int
    """The number of rows that have it."""
    first_line: int
    meaning: str | None
    """Its class, or "" if it is left out, or None if the user must say."""


def read_labels(source: PathLike, paths: Collection[str], spellings: Mapping[str, str]) -> dict[str, str]:
    """Read the class of each image that has one.

    Raises `AmbiguousTableError` where the user must choose, and `InputError` if the table cannot be used at all.
    """
    return labels_in(read_table(source, paths), spellings)


def labels_in(table: MatchedTable, spellings: Mapping[str, str]) -> dict[str, str]:
    """Return the class of each image in a table that is already read."""
    meaning = meanings(table, spellings)
    layout = find_layout(table, meaning)
    unknown = [value for value in values_in(table, layout, meaning) if value.meaning is None]
    if unknown:
        raise _unknown_values_error(table, unknown, spellings)
    status_column = _status_column(table)

    def class_of(row: Row) -> str | None:
        # In this program's own export, only settled labels are fit to be taken up again.
        if status_column is not None and row.cells[status_column] != "settled":
            return None
        return meaning(layout.value_of(row)) or None

    return table.by_image(class_of, "diagnoses")


def read_classes(source: PathLike, paths: Collection[str]) -> list[str]:
    """Read the classes that a table of labels uses, where none are known beforehand.

    Each has its commonest spelling. One-hot columns keep their order, and other classes are sorted.
    """
    table = read_table(source, paths)
    mapped_to = {plain(name): name for name in table.source.mapping.values() if name}
    meaning = meanings(table, mapped_to)
    layout = find_layout(table, meaning)
    commonest_first = sorted(values_in(table, layout, meaning), key=lambda value: -value.rows)
    if layout.title == ONE_HOT:
        texts = one_hot_names(table) + [value.text for value in commonest_first if value.meaning]
    else:
        texts = [value.text for value in commonest_first]

    names: dict[str, str] = {}
    for text in texts:
        name = meaning(text)
        if name is None:
            names.setdefault(_key(text), without_decimals(unicodedata.normalize("NFKC", text)))
        elif name:
            names.setdefault(_key(name), name)
    if layout.title == ONE_HOT:
        return list(names.values())
    return [names[key] for key in sorted(names)]


def meanings(table: MatchedTable, spellings: Mapping[str, str]) -> Meaning:
    """Return the function that gives a cell's class, by `spellings` and the user's mapping.

    Raises `InputError` if the mapping leads to something that is not a class.
    """
    classes = {without_decimals(spelling): name for spelling, name in spellings.items()}
    mapped = {}
    for value, target in table.source.mapping.items():
        if target and _key(target) not in classes:
            raise InputError(f"The mapping leads to “{target}”, which is not a class ({_class_list(spellings)}).")
        mapped[_key(value)] = classes[_key(target)] if target else ""
    known = classes | mapped

    @cache
    def meaning(cell: str) -> str | None:
        if _key(cell) in known:
            return known[_key(cell)]
        return "" if is_blank(cell) else None

    return meaning


def values_in(table: MatchedTable, layout: Layout, meaning: Meaning) -> list[Value]:
    """List the different values that the rows have in `layout`, in the order in which they first appear."""
    first_lines: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for row in table.rows:
        text = layout.value_of(row)
        first_lines.setdefault(text, row.line)
        counts[text] += 1
    return [Value(text, counts[text], line, meaning(text)) for text, line in first_lines.items()]


def _status_column(table: MatchedTable) -> int | None:
    """Return the column of label statuses if the table is this program's own export."""
    header = table.column_names or []
    if {"status", "source", "confidence"} <= set(header):
        return header.index("status")
    return None


def _unknown_values_error(
    table: MatchedTable, unknown: list[Value], spellings: Mapping[str, str]
) -> AmbiguousTableError:
    places = []
    for value in unknown[:MAX_VALUES_NAMED]:
        more = f" and {value.rows - 1:,} more" if value.rows > 1 else ""
        places.append(f"“{value.text[:MAX_QUOTED]}” in row {value.first_line}{more}")
    if len(unknown) > MAX_VALUES_NAMED:
        places.append("and more")
    return AmbiguousTableError(
        f"{table.name} has values that are not this study's classes ({_class_list(spellings)}): {', '.join(places)}. "
        "Say which class each is, or that it is left out "
        f'(--map "{unknown[0].text[:MAX_QUOTED]}=CLASS", or nothing after the “=”).'
    )


def _key(cell: str) -> str:
    return plain(without_decimals(cell))


def _class_list(spellings: Mapping[str, str]) -> str:
    return ", ".join(dict.fromkeys(spellings.values()))
