"""The commands that begin by asking for a file, a folder or a name."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from bal_desktop import preferences
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.table_dialog import TABLE_FILES, TableDialog
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress
from bal_desktop.study import EXPORTS, Study, list_images
from bal_desktop.tables import TableFile

WHICH_GROUP = "Group of logins that may open the study.\nLeave it empty for everybody who can log in."
SHARED = "The study is shared. Colleagues must also be able to reach its place and its images."
WAITS_FOR_MODEL = "The model does that once the pool has been read. You can go on labelling."


class FileActions:
    """The commands of an open study that need a dialog. Each says in the banner how it went."""

    def __init__(self, model: StudyModel, parent: QWidget) -> None:
        self._model = model
        self._study = model.study
        self._parent = parent

    def export(self, kind: str) -> None:
        """Ask where to save one of `EXPORTS`, and write it."""
        export = EXPORTS[kind]
        target = self._ask_target(export.title, kind, export.suffix)
        if target is None:
            return

        def write(study: Study, progress: Progress) -> str:
            note = study.export(kind, target, overwrite=True, progress=progress)
            return _joined([f"Saved {target}.", note, *study.summary().warnings])

        self._write(write, uses_model=export.needs_model)

    def predict(self) -> None:
        """Ask for a folder of images and for a file, and write the model's predictions there."""
        folder = self._ask_folder("Folder of images to predict")
        if folder is None:
            return
        target = self._ask_target("Save predictions", "predictions", ".csv")
        if target is None:
            return

        def write(study: Study, progress: Progress) -> str:
            images, skipped, note = study.predict(folder, target, overwrite=True, progress=progress)
            sentences = [f"Saved predictions for {images:,} images to {target}.", note]
            if skipped:
                sentences.append(f"Skipped {len(skipped):,}, such as {skipped[0].path}: {skipped[0].reason}.")
            return _joined(sentences)

        self._write(write, uses_model=True)

    def add_images(self) -> None:
        """Ask for another folder of images, and add them to the pool."""
        self._take_images("Folder of more images", lambda folder: self._study.edit.add_images(folder, check=False))

    def locate_images(self) -> None:
        """Ask where the study's images are now, and go on from there."""

        def relocate(folder: Path) -> None:
            self._study.relocate(folder, check=False)
            self._study.loop.try_again()

        self._take_images("Where the study's images are now", relocate)

    def add_references(self) -> None:
        """Ask for a table of confirmed diagnoses, preview it, and add it."""
        self._take_table("Confirmed diagnoses", self._study.edit.add_references, self._study.classes)

    def import_labels(self) -> None:
        """Ask for a table of labels made elsewhere, preview it, and add it."""
        self._take_table("Labels made elsewhere", self._study.edit.import_labels, self._study.classes)

    def add_groups(self) -> None:
        """Ask for a table of lesion or patient ids, preview it, and add it."""
        self._take_table("Lesion or patient ids", self._study.edit.add_groups, classes=None)

    def share(self) -> None:
        """Ask for a group of logins, and let them open the study."""
        group, agreed = QInputDialog.getText(self._parent, "Share with colleagues", WHICH_GROUP)
        if agreed and self._model.try_action(lambda: self._study.share(group.strip() or None)):
            self._model.notice.emit(SHARED)

    def choose_weights(self) -> None:
        """Ask where the model's weights are, and start the model again."""
        folder = self._ask_folder("Folder that holds model.safetensors")
        if folder:
            preferences.remember_weights_folder(folder)
            self._study.loop.try_again()

    def _take_images(self, title: str, take: Callable[[Path], object]) -> None:
        """Ask for a folder, check on another thread that it holds images, and pass it to `take`."""
        folder = self._ask_folder(title)
        if folder:
            self._model.submit(object(), lambda _, progress: list_images(folder, progress), lambda _: take(folder))

    def _take_table(self, title: str, take: Callable[[TableFile], int], classes: Sequence[str] | None) -> None:
        """Ask for a table and preview it. `take` gets it as the user corrected it, and counts its images."""
        file, _ = QFileDialog.getOpenFileName(self._parent, title, "", TABLE_FILES)
        if not file:
            return

        def take_and_tell(table: TableFile) -> None:
            images = take(table)
            self._model.notice.emit(f"{title}: taken for {images:,} images.")

        paths = self._study.files()
        dialog = TableDialog(TableFile(file), lambda _: paths, classes, self._parent)
        dialog.taken.connect(lambda table: self._model.try_action(lambda: take_and_tell(table)))
        dialog.open()

    def _write(self, write: Callable[[Study, Progress], str], *, uses_model: bool) -> None:
        """Write a file on another thread, and show what `write` returns. The dialog has asked about overwriting."""
        if uses_model:
            self._model.notice.emit(WAITS_FOR_MODEL)
        own_key = object()  # So that no export cancels another.
        self._model.submit(own_key, write, self._model.notice.emit, uses_model=uses_model, rescan=True)

    def _ask_folder(self, title: str) -> Path | None:
        folder = QFileDialog.getExistingDirectory(self._parent, title)
        return absolute(folder) if folder else None

    def _ask_target(self, title: str, name: str, suffix: str) -> Path | None:
        """Ask for a file to write. Without a suffix it is a new folder, which is named in the same way."""
        study_folder = self._study.path
        suggested = study_folder.with_name(f"{study_folder.name} {name}{suffix}")
        kinds = f"{suffix[1:].upper()} (*{suffix})" if suffix else "New folder (*)"
        file, _ = QFileDialog.getSaveFileName(self._parent, title, str(suggested), kinds)
        if not file:
            return None
        # The dialog has not asked about overwriting the name with its suffix, so that is used only if it is free.
        with_suffix = Path(file + suffix)
        if not Path(file).suffix and not with_suffix.exists():
            return with_suffix
        return Path(file)


def _joined(sentences: Sequence[str]) -> str:
    return " ".join(sentence for sentence in sentences if sentence)
