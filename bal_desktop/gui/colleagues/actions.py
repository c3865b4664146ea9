"""The File menu's commands for working with a colleague at another computer."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from bal_desktop.gui.colleagues.merge_dialog import MergeDialog
from bal_desktop.gui.colleagues.merges_dialog import MergesDialog
from bal_desktop.gui.colleagues.send_dialog import SendDialog
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.progress import Progress
from bal_desktop.study import MergeReport, OtherStudy, Study
from bal_desktop.text import colleagues

SEE_REVIEW = "Cases on which the readers differ are on the Review page."


class ColleagueActions:
    """Sends and merges. Images are copied, and the other folder is read, on another thread."""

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

        def read(study: Study, progress: Progress) -> tuple[OtherStudy, MergeReport]:
            other = study.colleagues.read(folder, progress=progress)
            return other, study.colleagues.preview(other)

        self._model.submit(self, read, lambda found: self._offer(*found))

    def show_merges(self) -> None:
        """List the earlier merges, to discard or restore one."""
        MergesDialog(self._model, self._parent).open()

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

    def _offer(self, other: OtherStudy, preview: MergeReport) -> None:
        if not preview.readers:
            self._model.notice.emit(colleagues.merged_line(preview))
            return
        dialog = MergeDialog(preview, self._study.settings, self._study.experts, self._parent)
        dialog.accepted.connect(lambda: self._model.try_action(partial(self._merge, other, dialog)))
        dialog.open()

    def _merge(self, other: OtherStudy, dialog: MergeDialog) -> None:
        # The dialog has said if it is another study.
        report = self._study.colleagues.merge(other, readers=dialog.readers, classes=dialog.classes, other_study=True)
        self._model.notice.emit(f"{colleagues.merged_line(report)} {SEE_REVIEW}")
