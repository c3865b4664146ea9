"""The commands that begin with a file dialog."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from bal_desktop import preferences
from bal_desktop.exports import EXPORTS
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.table_dialog import TABLE_FILES, TableDialog
from bal_desktop.progress import Progress
from bal_desktop.study import Study
from bal_desktop.tables import TableFile


class FileActions:
    def __init__(self, live: StudyModel, parent: QWidget) -> None:
        self._live, self._parent = live, parent

    def export(self, kind: str) -> None:
        export = EXPORTS[kind]
        if target := self._ask_target(export.title, kind, export.suffix):

            def write(copy: Study, progress: Progress) -> str:
                note = copy.export(kind, target, overwrite=True, progress=progress)
                return " ".join(filter(None, [f"Saved {target}.", note, *copy.summary().warnings]))

            self._on_a_copy(write, needs_model=export.needs_model)

    def predict(self) -> None:
        folder = QFileDialog.getExistingDirectory(self._parent, "Folder of images to predict")
        if folder and (file := self._ask_target("Save predictions", "predictions", ".csv")):

            def write(copy: Study, progress: Progress) -> str:
                images, skipped, note = copy.predict(folder, file, overwrite=True, progress=progress)
                left_out = (
                    f" Skipped {len(skipped):,}, such as {skipped[0].path}: {skipped[0].reason}." if skipped else ""
                )
                return f"Saved predictions for {images:,} images to {file}. {note}{left_out}"

            self._on_a_copy(write, needs_model=True)

    def add_images(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Folder of more images"):
            self._live.try_action(lambda: self._live.study.edit.add_images(folder))

    def add_references(self) -> None:
        self._take_table("Confirmed diagnoses", self._live.study.edit.add_references)

    def import_labels(self) -> None:
        self._take_table("Labels made elsewhere", self._live.study.edit.import_labels)

    def add_groups(self) -> None:
        self._take_table("Lesion or patient ids", self._live.study.edit.add_groups, of_ids=True)

    def share(self) -> None:
        question = "Group of logins that may open the study.\nLeave it empty for everybody who can log in."
        group, agreed = QInputDialog.getText(self._parent, "Share with colleagues", question)
        if agreed and self._live.try_action(lambda: self._live.study.share(group.strip() or None)):
            self._live.notice.emit(
                "The study is shared. Colleagues must also be able to reach its place and its images."
            )

    def choose_weights(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Folder that holds model.safetensors"):
            preferences.remember_weights_folder(Path(folder))
            self._live.study.loop.try_again()

    def locate_images(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Where the study's images are now"):
            self._live.try_action(lambda: self._live.study.relocate(folder))
            self._live.study.loop.try_again()

    def _take_table(self, title: str, take: Callable[[TableFile], int], *, of_ids: bool = False) -> None:
        live, paths = self._live, self._live.study.files()
        if file := QFileDialog.getOpenFileName(self._parent, title, "", TABLE_FILES)[0]:
            dialog = TableDialog(TableFile(file), lambda: paths, None if of_ids else live.study.classes, self._parent)
            dialog.taken.connect(
                lambda table: live.try_action(lambda: live.notice.emit(f"{title}: taken for {take(table):,} images."))
            )
            dialog.open()

    def _on_a_copy(self, job: Callable[[Study, Progress], str], *, needs_model: bool) -> None:
        """Off the window's thread. The file dialog has already asked about overwriting."""
        live = self._live
        if needs_model:
            live.notice.emit("The model does that once the pool has been read. You can go on labelling.")
        live.submit(object(), job, live.notice.emit, uses_model=needs_model, rescan=True)

    def _ask_target(self, title: str, name: str, suffix: str) -> Path | None:
        """Without a suffix, a new folder is named in the same way as a file."""
        suggested = self._live.study.path.with_name(f"{self._live.study.path.name} {name}{suffix}")
        kinds = f"{suffix[1:].upper()} (*{suffix})" if suffix else "New folder (*)"
        file = QFileDialog.getSaveFileName(self._parent, title, str(suggested), kinds)[0]
        if file and not Path(file).suffix and not Path(f"{file}{suffix}").exists():
            file += suffix
        return Path(file) if file else None
