"""A table whose rows have been matched to files, and collecting one value for each file from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError
from bal_desktop.tables.choices import TableFile, Use
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.image_files import ImageFiles
from bal_desktop.tables.keys import Keys
from bal_desktop.tables.report import Fate, Rows, TableReport, Tally, quoted


class Row(NamedTuple):
    """A row that is about some of the files."""

    line: int
    """Its number in the file, from 1."""
    paths: list[str]
    cells: list[str]
    has_views: bool
    """Whether it names different files in several columns."""


@dataclass(frozen=True)
class MatchedTable:
    """A sheet with the files of its rows."""

    sheet: Sheet
    keys: Keys
    files: ImageFiles
    rows: list[Row]
    unused: Tally
    """The rows that are not among `rows`."""
    absent_views: Tally
    matched_by: Mapping[str, list[int]]
    """The columns that matching rested on, by what they hold."""
    question: AmbiguousTableError | None
    """The first row that may be about another picture."""

    @property
    def source(self) -> TableFile:
        """The table's path and the user's choices."""
        return self.sheet.source

    @cached_property
    def other_columns(self) -> list[int]:
        """The columns with any value, beside those that say what a row is about."""
        taken = self.keys.columns + self.matched_by.get("content", [])
        columns = [column for column in range(self.sheet.width) if column not in taken]
        return [column for column in columns if any(row.cells[column] for row in self.rows)]

    def check_matches(self) -> None:
        """Raise `AmbiguousTableError` if a row may be about another picture, unless those are to be left out."""
        if self.question and not (self.source.skip_ambiguous and self.rows):
            raise self.question

    def by_path(self, value_of: Callable[[Row], str | Fate], what: str, *, copies_too: bool = False) -> dict[str, str]:
        """Collect each file's value, passing over the rows that give a `Fate` instead.

        Raises `AmbiguousTableError` for a file with two values, unless the user chose to leave those out. With
        `copies_too`, files of one image must agree as well. `what` names the values in that message, in the plural.
        """
        first: dict[str, tuple[str, int]] = {}
        conflicting = set()

        def compare(path: str, earlier: tuple[str, int], later: tuple[str, int]) -> bool:
            if earlier[0] != later[0] and not self.source.skip_ambiguous:
                raise AmbiguousTableError(
                    f"{self.source.name} gives {path} two {what}: {quoted(earlier[0])} in row {earlier[1]} and "
                    f"{quoted(later[0])} in row {later[1]}. Keep the right one, or have such images left out.",
                    hint="--skip-ambiguous",
                )
            return earlier[0] == later[0]

        for row in self.rows:
            value = value_of(row)
            if isinstance(value, Fate):
                continue
            given = (value, row.line)
            for path in row.paths:
                if not compare(path, first.setdefault(path, given), given):
                    conflicting.add(path)
        for copies in self.files.copies_among(first) if copies_too else ():
            agree = [compare(f"{copies[0]} and its copy {copy}", first[copies[0]], first[copy]) for copy in copies]
            if not all(agree) or not conflicting.isdisjoint(copies):
                conflicting.update(copies)
        return {path: value for path, (value, _) in first.items() if path not in conflicting}

    def report(self, use: Use, columns: Mapping[str, str], fate_of: Callable[[Row], Fate | None]) -> TableReport:
        """Account for every row. `fate_of` says why a matched row was left out, or None if it was used."""
        tally = self.unused.copy()
        matched = 0
        paths = set()
        for row in self.rows:
            fate = fate_of(row)
            if fate:
                tally.add(fate, row.line, row.cells[self.keys.columns[0]])
            else:
                matched += 1
                paths.update(row.paths)
        unused = tally.rows()
        sheet = self.sheet
        keys = {
            role: ", ".join(sheet.titles[column] for column in used) for role, used in self.matched_by.items() if used
        }
        return TableReport(
            table=f"{self.source.name}, sheet {sheet.grid.sheet}" if sheet.grid.sheet else self.source.name,
            use=use,
            columns=keys | dict(columns),
            rows=matched + sum(rows.total for rows in unused.values()),
            matched=matched,
            images=len(paths),
            unmatched=unused.pop(Fate.UNMATCHED, Rows()),
            left_out=unused,
            absent_views=self.absent_views.rows().get(Fate.UNMATCHED, Rows()),
        )
