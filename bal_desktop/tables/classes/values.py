"""Taking each image's class from a table."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.spelling import is_blank, without_decimals, word_key
from bal_desktop.tables.choices import Use
from bal_desktop.tables.classes import own_exports
from bal_desktop.tables.classes.layouts import ONE_HOT, Layout, find_layout
from bal_desktop.tables.classes.meanings import Meanings
from bal_desktop.tables.matched import MatchedTable, Row
from bal_desktop.tables.report import Fate, TableReport, quoted

MAX_VALUES_NAMED = 6


class Value(NamedTuple):
    """One of the different values that a table gives as a class."""

    text: str
    rows: int
    """The number of rows that have it."""
    first_line: int
    meaning: str | None
    """Its class, or "" if it is left out, or None if the user must say."""


def labels_in(table: MatchedTable, meanings: Meanings, use: Use) -> tuple[dict[str, str], TableReport]:
    """Return the class of each file that has one, and the account of the rows.

    Raises `AmbiguousTableError` where the user must choose, and `InputError` if no file gets a class.
    """
    layout = find_layout(table, meanings)
    unknown = [value for value in values_in(table, layout, meanings) if value.meaning is None]
    if unknown:
        raise _unknown_values_error(table, layout, unknown, meanings)
    is_unfit = own_exports.row_filter(table.sheet, lambda value: bool(meanings.of(value)))

    def class_of(row: Row) -> str | Fate:
        value = layout.value_of(row)
        return is_unfit(row) or meanings.of(value) or (Fate.NO_VALUE if is_blank(value) else Fate.BY_CHOICE)

    labels = table.by_path(class_of, "diagnoses", copies_too=True)

    def fate_of(row: Row) -> Fate | None:
        if any(path in labels for path in row.paths) and not isinstance(class_of(row), Fate):
            return None
        outcome = class_of(row)
        return outcome if isinstance(outcome, Fate) else Fate.TWO_VALUES

    titles = ", ".join(table.sheet.titles[column] for column in layout.columns)
    report = table.report(use, {"classes": titles}, fate_of)
    if not labels:
        reasons = "; ".join(f"{rows.total:,} because {fate}" for fate, rows in report.left_out.items())
        raise InputError(f"No image gets a class from {table.source.name}. Its rows are left out: {reasons}.")
    return labels, report


def classes_in(table: MatchedTable) -> list[str]:
    """Return the classes that a table uses, where none are known beforehand.

    Each has its commonest spelling. One-hot columns keep their order, and other classes are sorted.
    """
    mapping = table.source.mapping
    meanings = Meanings([name for name in dict.fromkeys(mapping.values()) if name], mapping)
    layout = find_layout(table, meanings)
    commonest_first = sorted(values_in(table, layout, meanings), key=lambda value: -value.rows)
    if layout.title == ONE_HOT:
        texts = [table.sheet.titles[column] for column in layout.columns]
        texts += [value.text for value in commonest_first if value.meaning]
    else:
        texts = [value.text for value in commonest_first]

    names: dict[str, str] = {}
    for text in texts:
        name = meanings.of(text)
        if name is None:
            names.setdefault(word_key(text), without_decimals(unicodedata.normalize("NFKC", text)))
        elif name:
            names.setdefault(word_key(name), name)
    if layout.title == ONE_HOT:
        return list(names.values())
    return [names[key] for key in sorted(names)]


def values_in(table: MatchedTable, layout: Layout, meanings: Meanings) -> list[Value]:
    """List the different values that the rows have in `layout`, in the order in which they first appear."""
    is_unfit = own_exports.row_filter(table.sheet, lambda value: bool(meanings.of(value)))
    first_lines: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for row in table.rows:
        if not is_unfit(row):
            text = layout.value_of(row)
            first_lines.setdefault(text, row.line)
            counts[text] += 1
    return [Value(text, counts[text], line, meanings.of(text)) for text, line in first_lines.items()]


def _unknown_values_error(
    table: MatchedTable, layout: Layout, unknown: list[Value], meanings: Meanings
) -> AmbiguousTableError:
    places = []
    for value in unknown[:MAX_VALUES_NAMED]:
        more = f" and {value.rows - 1:,} more" if value.rows > 1 else ""
        places.append(f"{quoted(value.text)} in row {value.first_line}{more}")
    if len(unknown) > MAX_VALUES_NAMED:
        places.append("and more")
    unclear = f"Under {quoted(layout.title)}, {table.source.name} has values that are not plainly one of the classes"
    remedy = "Say which class each is, or that it is left out, or choose another column."
    # The hint may be pasted into a shell.
    example = unknown[0].text if re.fullmatch(r"[\w .,+]{1,60}", unknown[0].text) else "VALUE"
    error = AmbiguousTableError(
        f"{unclear} ({', '.join(meanings.classes)}): {', '.join(places)}. {remedy}",
        hint=f'--map "{example}=CLASS", --map "{example}=" or --label-column',
    )
    error.without_rows = f"{unclear}. {remedy}"
    return error
