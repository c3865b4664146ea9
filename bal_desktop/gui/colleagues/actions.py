"""The File menu's commands for working with a colleague at another computer."""

import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QFileDialog, QWidget

from bal_desktop.gui.colleagues.merge_dialog import MergeDialog
from bal_desktop.gui.colleagues.merges_dialog import MergesDialog
from bal_desktop.gui.colleagues.send_dialog import SendDialog
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.progress import Progress
from bal_desktop.study import Merge, MergeReport, OtherStudy, Study
from bal_desktop.text import colleagues


class _Offer(NamedTuple):
    """A folder that has been read, and what merging it would bring."""

    other: OtherStudy
    preview: MergeReport
    anew: bool


class ColleagueActions:
    """Sends and merges. All the slow work is done on other threads."""

    def __init__(self, model: StudyModel, parent: QWidget) -> None:
        self._model = model
        self._study = model.study
        self._parent = parent

    def send(self) -> None:
        """Ask who is to get which cases, and where their folder is to go."""
        dialog = SendDialog(self._model, self._parent)
        dialog.chosen.connect(self._send_to)
        dialog.open()

    def merge(self) -> None:
        """Ask for a folder, show what it would bring, and merge it if the user agrees."""
        folder = QFileDialog.getExistingDirectory(self._parent, "The folder that came back, or a copy of the study")
        if not folder:
            return

        self._model.submit(self, partial(_read, folder), self._offer)

    def show_merges(self) -> None:
        """List the earlier merges, to discard or restore one."""
        dialog = MergesDialog(self._study.colleagues.merges, self._parent)
        dialog.chosen.connect(self._discard_or_restore)
        dialog.open()

    def _send_to(self, reader: str, cases: str | int) -> None:
        name = re.sub(r"[^\w -]", "", f"Cases for {reader}")
        suggested = self._study.path.with_name(name)
        folder, _ = QFileDialog.getSaveFileName(
            self._parent, "Name the folder to send", str(suggested), "New folder (*)"
        )
        if not folder:
            return

        def write(study: Study, progress: Progress) -> str:
            return colleagues.sent_line(study.colleagues.send(Path(folder), reader, cases, progress=progress))

        self._model.export(write)

    def _offer(self, offer: _Offer) -> None:
        if not offer.preview.readers:
            self._model.notice.emit(colleagues.merged_line(offer.preview))
            return
        dialog = MergeDialog(offer.preview, self._study.settings, self._study.experts, self._parent, anew=offer.anew)
        dialog.accepted.connect(lambda: self._merge(offer, dialog.readers, dialog.classes))
        dialog.open()

    def _merge(self, offer: _Offer, readers: dict[str, str], classes: dict[str, str]) -> None:
        def merge(study: Study, progress: Progress) -> str:
            # The dialog has said if it is another study.
            report = study.colleagues.merge(
                offer.other, readers=readers, classes=classes, other_study=True, anew=offer.anew, progress=progress
            )
            return f"{colleagues.merged_line(report)} {colleagues.disputes_line(len(study.review.disputed()))}"

        self._model.change_slowly(merge)

    def _discard_or_restore(self, merge: Merge) -> None:
        def change(study: Study, progress: Progress) -> str:
            if merge.is_discarded:
                study.colleagues.restore(merge.number)
                return f"Merge {merge.number} counts again."
            study.colleagues.discard(merge.number)
            return f"Merge {merge.number} is discarded."

        self._model.change_slowly(change)


def _read(folder: str, study: Study, progress: Progress) -> _Offer:
    """Read a folder. If all that it could bring is discarded here, the user must mean to merge it anew."""
    other = study.colleagues.read(folder, progress=progress)
    preview = study.colleagues.preview(other)
    if preview.known_in_discarded and not preview.readers:
        return _Offer(other, study.colleagues.preview(other, anew=True), anew=True)
    return _Offer(other, preview, anew=False)
