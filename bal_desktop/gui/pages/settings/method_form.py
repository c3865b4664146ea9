"""Choosing how images are picked and learned from."""

from collections.abc import Mapping

from PySide6.QtGui import QShowEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QSpinBox, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, field, row, set_options, text
from bal_desktop.registry import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES
from bal_desktop.study import MAX_BATCH

USUAL_LEARNERS = ("default", "combined")
ADVICE = "The defaults need the fewest answers. The other choices are for research."
BACKBONE_HINT = "A timm model's name, such as resnet50 or vgg16, or a folder with one."


class MethodForm(QWidget):
    """The settings of the method, which are saved together."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self.batch_size = QSpinBox(minimum=1, maximum=MAX_BATCH)
        self.strategy = choice({})
        self.learner = choice({})
        self.backbone = QLineEdit(placeholderText=DEFAULT_BACKBONE)
        self.device = choice({})
        self.turn = QCheckBox("Images mean the same when mirrored or upside down")
        self.test_references = QCheckBox("Keep the references as a test set, which never trains")
        self.apply = button("Apply", self._apply, "primary")

        backbone = row(self.backbone, button("Browse…", self._browse))
        layout = column(
            text(ADVICE, "quiet", wrap=True),
            field("Questions in a batch", row(self.batch_size, None)),
            field("Strategy", row(self.strategy)),
            field("Learner", row(self.learner)),
            field("Backbone", column(backbone, text(BACKBONE_HINT, "quiet", wrap=True), spacing=2)),
            field("Device", row(self.device)),
            self.turn,
            self.test_references,
            row(None, self.apply),
            spacing=12,
        )
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        """Show the settings as they are now."""
        self._show_settings()

    def _show_settings(self) -> None:
        settings = self._study.settings
        self.batch_size.setValue(settings.batch_size)
        self._show_strategies(settings.strategy)
        self._show_learners(settings.learner)
        self.backbone.setText("" if settings.backbone == DEFAULT_BACKBONE else settings.backbone)
        _offer(self.device, DEVICES, settings.device)
        self.turn.setChecked(settings.turn_repeats)
        self.test_references.setChecked(settings.test_references)

    def _show_strategies(self, present: str) -> None:
        summaries = {name: str(strategy) for name, strategy in STRATEGIES.items()}
        # A strategy whose package has gone stays chosen, so that saving another setting does not replace it.
        summaries.setdefault(present, "Not installed on this computer")
        _offer(self.strategy, summaries, present)

    def _show_learners(self, present: str) -> None:
        """List the usual learners and the present one, and under a heading those for research."""
        first = list(dict.fromkeys([*USUAL_LEARNERS, present]))
        rest = [name for name in LEARNERS if name not in first]
        _offer(self.learner, {name: LEARNERS[name].summary for name in first + rest}, present)
        heading = QStandardItem("For research")
        heading.setEnabled(False)
        items = self.learner.model()
        assert isinstance(items, QStandardItemModel)
        items.insertRow(len(first), heading)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder with model.safetensors and config.json"):
            self.backbone.setText(folder)

    def _apply(self) -> None:
        if self._model.try_action(self._save):
            self._show_settings()
            self._model.notice.emit("The settings are saved. They hold from the next batch on.")

    def _save(self) -> None:
        self._study.change(
            batch_size=self.batch_size.value(),
            strategy=self.strategy.currentData(),
            learner=self.learner.currentData(),
            backbone=self.backbone.text().strip() or DEFAULT_BACKBONE,
            device=self.device.currentData(),
            turn_repeats=self.turn.isChecked(),
            test_references=self.test_references.isChecked(),
        )


def _offer(box: QComboBox, summaries: Mapping[str, str], chosen: str) -> None:
    set_options(box, {name: f"{name} – {summary}" for name, summary in summaries.items()})
    box.setCurrentIndex(box.findData(chosen))
