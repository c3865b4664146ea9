"""The commands that begin with a file dialog."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from bal_desktop import preferences
from bal_desktop.gui.live_study import LiveStudy
from bal_desktop.study import Study


class FileActions:
    def __init__(self, live: LiveStudy, parent: QWidget) -> None:
        self._live, self._parent = live, parent

    def export_labels(self) -> None:
        if file := self._ask_csv("Export labels", "labels"):
            self._live.export(Study.export_labels, file)

    def export_answers(self) -> None:
        if file := self._ask_csv("Export answers", "answers"):
            self._live.export(Study.export_answers, file)

    def predict(self) -> None:
        folder = QFileDialog.getExistingDirectory(self._parent, "Folder of images to predict")
        if folder and (file := self._ask_csv("Save predictions", "predictions")):
            self._live.notice.emit("Predicting, once the pool has been read. You can go on labelling.")
            self._live.predict(Path(folder), file)

    def choose_weights(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Folder that holds model.safetensors"):
            preferences.remember_weights_folder(Path(folder))
            self._live.try_again()

    def locate_images(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Where the study's images are now"):
            self._live.attempt(lambda: self._live.study.relocate(folder))
            self._live.try_again()

    def _ask_csv(self, title: str, name: str) -> Path | None:
        suggested = self._live.study.path.with_name(f"{self._live.study.path.name} {name}.csv")
        file = QFileDialog.getSaveFileName(self._parent, title, str(suggested), "CSV (*.csv)")[0]
        if file and not Path(file).suffix and not Path(f"{file}.csv").exists():
            file += ".csv"
        return Path(file) if file else None
