"""Choosing how images are picked and learned from."""

from collections.abc import Mapping

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QSpinBox, QWidget

from bal_desktop.core.settings import MAX_BATCH
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, field, row, text
from bal_desktop.registry import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES


class MethodForm(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self.batch_size = QSpinBox(minimum=1, maximum=MAX_BATCH)
        self.strategy, self.device = _described(STRATEGIES), _described(DEVICES)
        self.learner = _described({name: kind.summary for name, kind in LEARNERS.items()})
        self.backbone = QLineEdit(placeholderText=DEFAULT_BACKBONE)
        self.turn = QCheckBox("Images mean the same when mirrored or upside down")
        self.apply = button("Apply", self._apply, "primary")
        self.test_references = QCheckBox("Keep the references as a test set, which never trains")
        backbones = text("A timm model's name, such as resnet50 or vgg16, or a folder with one.", "quiet", wrap=True)
        form = column(
            text("The defaults need the fewest answers. The other choices are for research.", "quiet", wrap=True),
            field("Questions in a batch", row(self.batch_size, None)),
            field("Strategy", row(self.strategy)),
            field("Learner", row(self.learner)),
            field("Backbone", column(row(self.backbone, button("Browse…", self._browse)), backbones, spacing=2)),
            field("Device", row(self.device)),
            self.turn,
            self.test_references,
            row(None, self.apply),
            spacing=12,
        )
        self.setLayout(form)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        settings = self._study.settings
        self.batch_size.setValue(settings.batch_size)
        for box, name in ((self.strategy, "strategy"), (self.learner, "learner"), (self.device, "device")):
            box.setCurrentIndex(box.findData(getattr(settings, name)))
        self.backbone.setText("" if settings.backbone == DEFAULT_BACKBONE else settings.backbone)
        self.test_references.setChecked(settings.test_references)
        self.turn.setChecked(settings.turn_repeats)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder with model.safetensors and config.json"):
            self.backbone.setText(folder)

    def _apply(self) -> None:
        chosen = {name: getattr(self, name).currentData() for name in ("strategy", "learner", "device")}
        chosen |= {"batch_size": self.batch_size.value(), "turn_repeats": self.turn.isChecked()}
        chosen["test_references"] = self.test_references.isChecked()
        chosen["backbone"] = self.backbone.text().strip() or DEFAULT_BACKBONE
        if self._live.try_action(lambda: self._study.change(**chosen)):
            self._show()
            self._live.notice.emit("The settings are saved. They hold from the next batch on.")


def _described(options: Mapping[str, str]) -> QComboBox:
    return choice({name: f"{name} – {summary}" for name, summary in options.items()})
