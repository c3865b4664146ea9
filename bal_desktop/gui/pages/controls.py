"""The Controls page, which adds, corrects and retires references without showing one that may still be asked."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.pages.correction_dialog import CorrectionDialog
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import ElidedLabel, button, column, row, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.grid import Grid, GridTile
from bal_desktop.progress import Progress
from bal_desktop.study import Case, Study, View, full_name
from bal_desktop.text import wording

DETAIL_LINES = 4
HIDDEN = "A reference's image and diagnosis stay hidden while you may still be asked it."
NO_REFERENCES = (
    "This study has no references, so controls measure consistency.\n"
    "Add a table of confirmed diagnoses to measure proficiency."
)
MISSES_STAY = "A miss stays a miss, also when its reference is retired. Only a corrected diagnosis changes it."
CHECK_THE_RECORD = "It was missed twice. So are many hard cases, so go by its record, such as the pathology report."
PLEASE_CORRECT = "It is no reference until you correct its diagnosis."
CONFIRMED = "Checked after it was missed twice"


class ControlsPage(QWidget):
    """Shows the references: first those that need checking, then the others that may be seen."""

    def __init__(self, model: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self._cases: list[Case] = []
        self.grid = Grid(self.tile_of, least_width=150)
        self.grid.setAccessibleName("References")
        self.grid.setSelectionMode(Grid.SelectionMode.SingleSelection)
        self.count = ElidedLabel("heading")
        self.viewer = CaseViewer()
        self.viewer.setAccessibleName("The chosen reference")
        self.details = text(wrap=True)
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.details.setMinimumHeight(DETAIL_LINES * self.fontMetrics().lineSpacing())
        self.add = button("Add from a table…", files.add_table)
        self.correct = button("Correct the diagnosis…", self._ask_for_correction)
        self.confirm = button("The diagnosis is right", self._confirm)
        self.retire = button("Retire", self._toggle_retired)

        heading = row(self.add, self.count)
        heading.setStretchFactor(self.count, 1)
        left = column(heading, self.grid, text(MISSES_STAY, "small", wrap=True))
        right = column(row(self.correct, self.confirm, self.retire, None), self.viewer, self.details)
        right.setStretchFactor(self.viewer, 1)
        layout = row(left, right, margin=8)
        layout.setStretchFactor(left, 1)
        layout.setStretchFactor(right, 1)
        self.setLayout(layout)

        self.grid.selection_changed.connect(self._show_chosen)
        model.revised.connect(self._refresh)

    def tile_of(self, place: int) -> GridTile:
        """Return the tile of the reference at that place. One that can still be a control has no picture."""
        case = self._cases[place]
        source = None if case.blinded else View(case.path, case.sha256)
        badge = "check" if case.in_dispute or _needs_checking(case) else ""
        return GridTile(source, [case.path.name, _standing(case)], badge)

    def showEvent(self, event: QShowEvent) -> None:
        """List the references afresh. One that was open to view before may be a control again by now."""
        self._cases = []
        self.grid.show_images(np.arange(0))
        self.grid.setFocus()
        self._refresh()

    def _chosen(self) -> Case | None:
        selected = self.grid.selected
        return self._cases[selected[0]] if len(selected) else None

    def _refresh(self) -> None:
        if self.isVisible():
            self._offer_actions(None)
            chosen = self._chosen()
            self._model.submit(self, _list_references, partial(self._show_list, chosen.path if chosen else None))

    def _show_list(self, chosen: Path | None, cases: list[Case]) -> None:
        self._cases = cases
        hidden = sum(case.blinded for case in cases)
        self.count.setText(f"{wording.counted(len(cases), 'reference')}, {hidden:,} hidden" if cases else "")
        self.grid.show_images(np.arange(len(cases)), otherwise=NO_REFERENCES)
        if cases:
            paths = [case.path for case in cases]
            self.grid.choose(paths.index(chosen) if chosen in paths else 0)

    def _show_chosen(self) -> None:
        case = self._chosen()
        self._offer_actions(case)
        if case is None or case.blinded:
            self.viewer.show_case(None, HIDDEN if case else "")
            self.details.clear()
        else:
            self.viewer.show_case(case, "")
            self.details.setText(_details(case, self._study.classes))

    def _offer_actions(self, case: Case | None) -> None:
        flagged = case is not None and _needs_checking(case)
        self.correct.setEnabled(case is not None)
        self.confirm.setVisible(flagged)
        self.retire.setVisible(not flagged)
        self.retire.setEnabled(case is not None and not case.exposed and not case.in_dispute)
        self.retire.setText("Bring back" if case and case.retired else "Retire")

    def _ask_for_correction(self) -> None:
        case = self._chosen()
        if case:
            dialog = CorrectionDialog(case.path.name, self._study.classes, parent=self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.corrected.connect(partial(self._correct, case))
            dialog.open()

    def _confirm(self) -> None:
        case = self._chosen()
        if case and case.reference:
            self._correct(case, case.reference, CONFIRMED)

    def _correct(self, case: Case, diagnosis: str, reason: str) -> None:
        self._model.try_action(lambda: self._study.review.correct_reference(case, diagnosis, reason))

    def _toggle_retired(self) -> None:
        case = self._chosen()
        if case:
            self._model.try_action(lambda: self._study.review.retire(case, retired=not case.retired))


def _list_references(study: Study, progress: Progress) -> list[Case]:
    cases = study.review.references()
    return sorted(cases, key=lambda case: (not case.in_dispute, not _needs_checking(case), case.blinded, case.path))


def _needs_checking(case: Case) -> bool:
    """Return whether the reader may see that a reference was missed twice, and nobody has looked into that."""
    return case.contradicted and not (case.blinded or case.correction or case.retired)


def _standing(case: Case) -> str:
    if case.in_dispute:
        return "Tables disagree"
    if _needs_checking(case):
        return "Missed twice"
    if case.correction:
        return "Diagnosis confirmed" if case.in_tables == (case.reference,) else "Diagnosis corrected"
    if case.exposed:
        return "Retired: was shown"
    return "Retired" if case.retired else "In use"


def _details(case: Case, classes: Sequence[str]) -> str:
    """Say what the tables, any correction and the readers have said about a reference."""
    diagnoses = " and ".join(full_name(name) for name in case.in_tables)
    lines = [f"The tables say {diagnoses}." if len(case.in_tables) > 1 else f"The table says {diagnoses}."]
    if case.correction:
        correction = case.correction
        day = correction.time[: len("YYYY-MM-DD")]
        lines.append(f"{correction.expert} set it to {full_name(correction.value)} on {day}. {correction.reason}")
    if case.answers:
        lines.append(wording.answers_so_far(case, classes))
    if case.in_dispute:
        lines.append(PLEASE_CORRECT)
    elif _needs_checking(case):
        lines.append(CHECK_THE_RECORD)
    return "\n".join(lines)
