"""The commands that begin by asking for a file, a folder or a name."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from bal_desktop import preferences
from bal_desktop.gui.cut_dialog import CutDialog
from bal_desktop.gui.importing.dialog import ImportDialog, ask_for_folders, ask_for_table
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.confirmation import Confirmation
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress
from bal_desktop.study import EXPORTS, Evaluation, Study, list_images
from bal_desktop.tables import Reading, TableFile
from bal_desktop.text import wording
from bal_desktop.text.tables import report_line

ASK_TO_EXPORT = "Export what is hidden while you label?"
WHAT_IT_SHOWS = (
    "This export can show the diagnoses of the hidden controls, other readers’ answers, or what the model thinks.",
    "Saving it does no harm. If you mean to go on labelling, do not look inside: the study cannot record what you see "
    "there, and the figures about your answers would no longer be fair.",
)
WHICH_GROUP = "Group of logins that may open the study.\nLeave it empty for everybody who can log in."
SHARED = "The study is shared. Colleagues must also be able to reach its place and its images."
TABLES_DISAGREE = "Tables disagree on some lesions, which the Review page lists."
WAITS_FOR_MODEL = "The model does that once it has read all the images. You can go on labelling."


class FileActions:
    """The commands of an open study that need a dialog. Each says in the banner how it went."""

    def __init__(self, model: StudyModel, parent: QWidget, *, is_blinded: Callable[[], bool]) -> None:
        self._is_blinded = is_blinded
        self._model = model
        self._study = model.study
        self._parent = parent

    def export(self, kind: str, min_confidence: float | None = None) -> None:
        """Ask where to save one of `EXPORTS`, and write it, perhaps without the less certain labels.

        On the clinician's side, ask first if the file would show what that side hides.
        """
        study = self._study
        has_secrets = study.has_references or len(study.experts) > 1 or EXPORTS[kind].needs_model
        if has_secrets and EXPORTS[kind].unblinds and self._is_blinded():
            question = Confirmation(
                ASK_TO_EXPORT, WHAT_IT_SHOWS, go_on="&Export it", stay="Cancel", parent=self._parent
            )
            question.ask(partial(self._export, kind, min_confidence))
        else:
            self._export(kind, min_confidence)

    def _export(self, kind: str, min_confidence: float | None) -> None:
        export = EXPORTS[kind]
        target = self._ask_target(export.title, kind, export.suffix)
        if target is None:
            return

        def write(study: Study, progress: Progress) -> str:
            note = study.export(kind, target, overwrite=True, min_confidence=min_confidence, progress=progress)
            return _joined([f"Saved {target}.", note, *study.summary().warnings])

        self._write(write, uses_model=export.needs_model)

    def export_certain(self) -> None:
        """Ask for an export of labels and for their least confidence, and go on as `export` does."""
        dialog = CutDialog(self._model, self._parent)
        dialog.chosen.connect(self.export)
        dialog.open()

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
            sentences = [f"Saved predictions for {wording.counted(images, 'image')} to {target}.", note]
            if skipped:
                sentences.append(f"Skipped {len(skipped):,}, such as {skipped[0].path}: {skipped[0].reason}.")
            return _joined(sentences)

        self._write(write, uses_model=True)

    def save_cases(self, evaluation: Evaluation, by: Sequence[str]) -> None:
        """Ask for a file, and write the cases of an evaluation there."""
        target = self._ask_target("Save the cases", "cases", ".csv")
        if target is None:
            return

        def write(study: Study, progress: Progress) -> str:
            evaluation.write_cases(target, by=by, overwrite=True)
            return f"Saved {target}."

        self._model.export(write, rescan=False)

    def add_images(self) -> None:
        """Ask for another folder of images, and add them to the pool."""
        self._take_images("Folder of more images", lambda folder: self._study.edit.add_images(folder, check=False))

    def locate_images(self) -> None:
        """Ask where the study's images are now, and go on from there."""

        def relocate(folder: Path) -> None:
            self._study.relocate(folder, check=False)
            self._study.loop.try_again()

        self._take_images("Where the study's images are now", relocate)

    def add_table(self) -> None:
        """Ask for a table of ids, diagnoses or columns to show, preview it, and add it."""
        self._import(ask_for_table)

    def use_folder_names(self) -> None:
        """Ask for a folder whose subfolders name classes, lesions or patients, and take it as a table."""
        self._import(partial(ask_for_folders, start_in=self._study.settings.images))

    def share(self) -> None:
        """Ask for a group of logins, and let them open the study."""
        group, agreed = QInputDialog.getText(self._parent, "Share with other logins", WHICH_GROUP)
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

    def _import(self, ask: Callable[[QWidget], TableFile | None]) -> None:
        self._study.loop.rescan()  # It runs while the user chooses, as a table goes by the names that files have now.
        table = ask(self._parent)
        if table is None:
            return
        study = self._study
        dialog = ImportDialog(table, study.edit.file_lister(), study.classes, self._parent, can_correct=True)
        dialog.seen.connect(lambda paths: self._model.try_action(lambda: study.edit.note_seen(paths)))
        dialog.taken.connect(lambda reading: self._model.try_action(lambda: self._add_reading(reading)))
        dialog.open()

    def _add_reading(self, reading: Reading) -> None:
        self._study.edit.add_readings([reading])
        sentences = [report_line(report) for report in reading.reports]
        for column in reading.columns:
            objection = self._study.metadata.objection(column)
            if objection:
                sentences.append(f"The column {column} stays hidden: {wording.objection_phrase(objection)}.")
        if self._study.tables_disagree:
            sentences.append(TABLES_DISAGREE)
        self._model.notice.emit(_joined(sentences))

    def _write(self, write: Callable[[Study, Progress], str], *, uses_model: bool) -> None:
        """Write a file on another thread, and show what `write` returns. The dialog has asked about overwriting."""
        if uses_model:
            self._model.notice.emit(WAITS_FOR_MODEL)
        self._model.export(write, uses_model=uses_model)

    def _ask_folder(self, title: str) -> Path | None:
        folder = QFileDialog.getExistingDirectory(self._parent, title)
        return absolute(folder) if folder else None

    def _ask_target(self, title: str, name: str, suffix: str) -> Path | None:
        """Ask for a file to write. Without a suffix it is a new folder, which is named in the same way."""
        study_folder = self._study.path
        suggested = study_folder.with_name(f"{study_folder.name} {name}{suffix}")
        if not suffix:
            # The dialog would go into a folder that exists.
            numbered = (suggested.with_name(f"{suggested.name} {number}") for number in count(2))
            suggested = next(folder for folder in chain([suggested], numbered) if not folder.exists())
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
