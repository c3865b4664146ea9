"""The result of measuring a model on an outside folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.scanning import Skipped
from bal_desktop.evaluation.performance import NO_LABEL, Outcomes, Performance
from bal_desktop.paths import PathLike, absolute
from bal_desktop.reports.external.folder_tables import Columns, find_column
from bal_desktop.reports.external.outside_cases import OutsideCase, Unusable
from bal_desktop.reports.external.overlap import Overlap, Sought
from bal_desktop.reports.external.subgroups import subgroups
from bal_desktop.tables.report import TableReport
from bal_desktop.tables.writing import Cell, check_target, write_csv

OUTCOME_COLUMNS = ("truth", "label", "right", "unfamiliar", "truth_malignant", "label_malignant")
CASES_HEADER = ("image", "case", "group", "left_out", *OUTCOME_COLUMNS)
"""The columns that every table of cases has."""


def check_cases_target(out: PathLike, overwrite: bool) -> None:
    """Raise `InputError` now if `Evaluation.write_cases` would refuse this file after the slow work."""
    check_target(absolute(out), CASES_HEADER, overwrite)


@dataclass(frozen=True)
class Evaluation:
    """How a model does on the cases of a folder, and what became of every file and every row."""

    folder: Path
    model: str
    """Which model it was, in a few words."""
    decision: DecisionRule
    cases: Sequence[OutsideCase]
    outcomes: Outcomes
    """It has a row for each of the cases."""
    malignant: Sequence[str]
    """The classes that count as malignant. There are none if that is not known of every class."""
    overall: Performance
    left_out: Mapping[str, Overlap | Unusable]
    """Why each image that is in no case is left out, by its path."""
    sought: Sought
    has_ids: bool
    """Whether any of the images has a lesion or patient id."""
    skipped: Sequence[Skipped]
    tables: Sequence[TableReport]
    columns: Columns

    def by(self, column: str) -> dict[str, Performance]:
        """Measure the model for each value of one of the `columns`. Measurements such as age are put into bands."""
        masks = self._subgroups(column)
        return {title: self.outcomes.performance(self.malignant, among_n) for title, among_n in masks.items()}

    def label_of(self, case: int) -> str | None:
        """Return the label of the case with that number, or None if it is unfamiliar."""
        index = int(self.outcomes.label_n[case])
        return None if index == NO_LABEL else self.outcomes.classes[index]

    def write_cases(self, out: PathLike, *, by: Sequence[str] = (), overwrite: bool = False) -> None:
        """Write a row for each image as CSV, with its case's subgroup under each column in `by`.

        Every figure can be worked out again from the first row of each case.
        """
        columns = [find_column(name, self.columns) for name in by]
        header = [*CASES_HEADER, *(f"p_{name}" for name in self.outcomes.classes), *(f"by_{name}" for name in columns)]
        rows = [row + [None] * (len(header) - len(row)) for row in self._rows(columns)]
        write_csv(absolute(out), header, rows, overwrite=overwrite)

    def _subgroups(self, column: str) -> dict[str, Bools]:
        cells = self.columns[find_column(column, self.columns)]
        return subgroups([[cells[file.path] for file in case.files if file.path in cells] for case in self.cases])

    def _rows(self, columns: Sequence[str]) -> Iterator[list[Cell]]:
        titles = [
            {int(number): title for title, mask in self._subgroups(column).items() for number in np.flatnonzero(mask)}
            for column in columns
        ]
        for number, case in enumerate(self.cases):
            cells = [*self._outcome_cells(number), *(title_of[number] for title_of in titles)]
            for file in case.files:
                yield [file.path, number + 1, case.group + 1, None, *cells]
        # These get no diagnosis, which would give away those of the study's controls.
        for path, reason in self.left_out.items():
            yield [path, None, None, reason.name.lower()]
        for path, _ in self.skipped:
            yield [path, None, None, "unreadable"]

    def _outcome_cells(self, number: int) -> list[Cell]:
        truth = self.cases[number].truth
        label = self.label_of(number)
        are_malignant = [name in self.malignant if name and self.malignant else None for name in (truth, label)]
        probs_c = self.outcomes.probs_nc[number].tolist() if label else [None] * len(self.outcomes.classes)
        return [truth, label, label == truth, label is None, *are_malignant, *probs_c]
