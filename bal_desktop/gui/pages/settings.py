"""How images are chosen and learned from, and the log of every change."""

from collections.abc import Mapping

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QSpinBox, QWidget

from bal_desktop.gui.live_study import LiveStudy
from bal_desktop.gui.widgets.basics import button, centred, column, field, row, text
from bal_desktop.gui.widgets.table import Table
from bal_desktop.methods import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES
from bal_desktop.study.settings import MAX_BATCH


class SettingsPage(QWidget):
    def __init__(self, live: LiveStudy) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self.batch_size = QSpinBox(minimum=1, maximum=MAX_BATCH)
        self.strategy, self.device = _choice(STRATEGIES), _choice(DEVICES)
        self.learner = _choice({name: kind.summary for name, kind in LEARNERS.items()})
        self.backbone = QLineEdit(placeholderText=DEFAULT_BACKBONE)
        self.turn = QCheckBox("Images mean the same when mirrored or upside down")
        self.apply = button("Apply", self._apply, "primary")
        self.log = Table(["When", "Answers", "By", "Change"])
        self.log.setMinimumHeight(140)
        backbones = text("A timm model's name, such as resnet50 or vgg16, or a folder with one.", "quiet", wrap=True)
        form = column(
            text("Settings", "title"),
            text("The defaults need the fewest answers. The other choices are for research.", "quiet", wrap=True),
            field("Questions in a batch", row(self.batch_size, None)),
            field("Strategy", row(self.strategy)),
            field("Learner", row(self.learner)),
            field("Backbone", column(row(self.backbone, button("Browse…", self._browse)), backbones, spacing=2)),
            field("Device", row(self.device)),
            self.turn,
            row(None, self.apply),
            field("Changes", row(self.log)),
            spacing=12,
        )
        self.setLayout(centred(form, 760))

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        settings = self._study.settings
        self.batch_size.setValue(settings.batch_size)
        for box, name in ((self.strategy, "strategy"), (self.learner, "learner"), (self.device, "device")):
            box.setCurrentIndex(box.findData(getattr(settings, name)))
        self.backbone.setText("" if settings.backbone == DEFAULT_BACKBONE else settings.backbone)
        self.turn.setChecked(settings.turn_repeats)
        self.log.show_rows(
            [
                [time[:16].replace("T", " "), str(answers), expert, f"{name.replace('_', ' ')}: {before} → {after}"]
                for time, answers, expert, name, before, after in reversed(self._study.changes)
            ]
        )

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder with model.safetensors and config.json"):
            self.backbone.setText(folder)

    def _apply(self) -> None:
        chosen = {name: getattr(self, name).currentData() for name in ("strategy", "learner", "device")}
        chosen |= {"batch_size": self.batch_size.value(), "turn_repeats": self.turn.isChecked()}
        chosen["backbone"] = self.backbone.text().strip() or DEFAULT_BACKBONE
        if self._live.revise(lambda: self._study.change(**chosen)):
            self._show()
            self._live.notice.emit("The settings are saved. They hold from the next batch on.")
            if self._live.model_failed:
                self._live.try_again()


def _choice(options: Mapping[str, str]) -> QComboBox:
    box = QComboBox(maxVisibleItems=16, minimumContentsLength=20)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for name, summary in options.items():
        box.addItem(f"{name} – {summary}", name)
    return box
