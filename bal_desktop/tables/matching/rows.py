"""Going through a sheet's rows, and noting what becomes of each."""

import re

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.tables.grids import DELIMITERS
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.keys import Keys, Targets, no_match_error
from bal_desktop.tables.matched import MatchedTable, Row
from bal_desktop.tables.matching.by_file import FileMatcher
from bal_desktop.tables.matching.by_lesion import LesionMatcher
from bal_desktop.tables.matching.match import Doubt
from bal_desktop.tables.report import Fate, Tally, quoted


def match_rows(sheet: Sheet, keys: Keys, targets: Targets) -> MatchedTable:
    """Find the files of every row. Raise `InputError` if no row has any, or if a quotation mark hides rows."""
    _check_quotes(sheet, keys, targets)
    matcher = LesionMatcher(sheet, keys, targets) if keys.by_lesion else FileMatcher(sheet, keys, targets)
    rows = []
    unused = Tally()
    absent_views = Tally()
    question = None
    for line, cells in sheet.lines():
        names = [cells[column] for column in keys.columns if cells[column]]
        matches = [matcher.match(name, cells) for name in names]
        doubt = next((match for match in matches if isinstance(match, Doubt)), None)
        views = [match for match in matches if isinstance(match, list) and match]
        if doubt:
            unused.add(doubt.fate, line, names[0])
            question = question or _question(doubt, line, sheet)
        elif not views:
            _check_order_of_columns(sheet, line, cells)
            unused.add(Fate.UNMATCHED if names else Fate.NO_NAME, line, names[0] if names else "")
        else:
            paths = views[0] if len(views) == 1 else list(dict.fromkeys(path for view in views for path in view))
            rows.append(Row(line, paths, cells, has_views=len(paths) > len(views[0])))
            if len(views) < len(names):
                absent_views.add(Fate.UNMATCHED, line, names[matches.index([])])

    if not rows and not question:
        raise no_match_error(sheet, keys.columns, targets)
    return MatchedTable(
        sheet=sheet,
        keys=keys,
        files=targets.files,
        rows=rows,
        unused=unused,
        absent_views=absent_views,
        matched_by=matcher.columns_used(),
        question=question,
    )


def _question(doubt: Doubt, line: int, sheet: Sheet) -> AmbiguousTableError:
    return AmbiguousTableError(
        f"Row {line} of {sheet.source.name} {doubt.reason}. {doubt.remedy}, or have such rows left out.",
        hint=f"{doubt.hint} or --skip-ambiguous" if doubt.hint else "--skip-ambiguous",
    )


def _check_order_of_columns(sheet: Sheet, line: int, cells: list[str]) -> None:
    """Raise `InputError` for a row that is the header again in another order, as where two tables were pasted."""
    header = sheet.header
    if header and cells != header and sorted(cells) == sorted(header):
        raise InputError(
            f"Row {line} of {sheet.source.name} begins another table, whose columns are in another order. "
            "Save each table in a file or a sheet of its own."
        )


def _check_quotes(sheet: Sheet, keys: Keys, targets: Targets) -> None:
    """Raise `InputError` for a cell that holds whole rows, as one does whose quotation mark was never closed."""
    if sheet.grid.sheet:
        return
    for line, cells in enumerate(sheet.grid.rows, start=1):
        for cell in cells:
            if "\n" not in cell and "\r" not in cell:
                continue
            for inner_line in cell.splitlines()[1:]:
                pieces = [piece.strip(' "') for piece in re.split(f"[{DELIMITERS}]", inner_line)]
                if len(pieces) > max(1, *keys.columns) and any(targets.knows(pieces[key]) for key in keys.columns):
                    raise InputError(
                        f"Row {line} of {sheet.source.name} has a quotation mark that is not closed, at "
                        f"{quoted(cell.splitlines()[0])}, so the rows after it are lost. Close it or remove it."
                    )
