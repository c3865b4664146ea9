"""Tables that give images a class."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.tables.choices import TableLike
from bal_desktop.tables.layouts import ONE_HOT, Layout, Meaning, find_layout, one_hot_names
from bal_desktop.tables.names import plain, without_decimals
from bal_desktop.tables.reading import Table, is_blank, read_table

NAMED_AT_MOST = 6


class Value(NamedTuple):
    text: str
    rows: int
    first_line: int
    meaning: str | None
    """A class; "" if it is left out, None if the user must say."""


def read_labels(given: TableLike, paths: Collection[str], spellings: Mapping[str, str]) -> dict[str, str]:
    """The class of each image that has one. `spellings` leads from the plain form of a name to its class."""
    return labels_in(read_table(given, paths), spellings)


def labels_in(table: Table, spellings: Mapping[str, str]) -> dict[str, str]:
    meaning = meanings(table, spellings)
    layout = find_layout(table, meaning)
    if unknown := [value for value in values_in(table, layout, meaning) if value.meaning is None]:
        listed = ", ".join(
            f"“{text[:60]}” in row {line}" + f" and {rows - 1:,} more" * (rows > 1)
            for text, rows, line, _ in unknown[:NAMED_AT_MOST]
        )
        raise AmbiguousTableError(
            f"{table.name} has values that are not this study's classes ({_listed(spellings)}): {listed}"
            f"{', and more' * (len(unknown) > NAMED_AT_MOST)}. Say which class each is, or that it is left out "
            f'(--map "{unknown[0].text[:60]}=CLASS", or nothing after the “=”).'
        )
    # In this program's own export, only settled labels are fit to be taken up again.
    header = table.column_names or []
    status = header.index("status") if {"status", "source", "confidence"} <= set(header) else None
    return table.by_image(
        lambda row: ((status is None or row.cells[status] == "settled") and meaning(layout.value_of(row))) or None,
        "diagnoses",
    )


def read_classes(given: TableLike, paths: Collection[str]) -> list[str]:
    """The classes that a table of labels uses, where none are known beforehand."""
    table = read_table(given, paths)
    meaning = meanings(table, {plain(name): name for name in table.source.mapping.values() if name})
    layout = find_layout(table, meaning)
    found = [value.text for value in sorted(values_in(table, layout, meaning), key=lambda value: -value.rows)]
    names: dict[str, str] = {}
    for text in [*one_hot_names(table), *filter(meaning, found)] if layout.title == ONE_HOT else found:
        if (name := meaning(text)) != "":
            names.setdefault(_key(name or text), name or without_decimals(unicodedata.normalize("NFKC", text)))
    return list(names.values()) if layout.title == ONE_HOT else [names[key] for key in sorted(names)]


def meanings(table: Table, spellings: Mapping[str, str]) -> Meaning:
    known = {without_decimals(name): target for name, target in spellings.items()}
    if strange := [name for name in table.source.mapping.values() if name and _key(name) not in known]:
        raise InputError(f"The mapping leads to “{strange[0]}”, which is not a class ({_listed(spellings)}).")
    known |= {_key(value): name and known[_key(name)] for value, name in table.source.mapping.items()}
    return cache(lambda cell: known.get(_key(cell), "" if is_blank(cell) else None))


def values_in(table: Table, layout: Layout, meaning: Meaning) -> list[Value]:
    """In the order in which they first appear."""
    lines: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for row in table.rows:
        lines.setdefault(text := layout.value_of(row), row.line)
        counts[text] += 1
    return [Value(text, counts[text], line, meaning(text)) for text, line in lines.items()]


def _key(cell: str) -> str:
    return plain(without_decimals(cell))


def _listed(spellings: Mapping[str, str]) -> str:
    return ", ".join(dict.fromkeys(spellings.values()))
