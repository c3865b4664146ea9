"""Why the model is unsure of one image, and all that is known of it."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QSlider, QWidget

from bal_desktop.arrays import Floats
from bal_desktop.gui import theme
from bal_desktop.gui.pages.inspect.heat import HeatViewer
from bal_desktop.gui.pages.inspect.spread import Spread
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, holding, row, scrolling, text
from bal_desktop.gui.widgets.chart import Chart, set_points
from bal_desktop.gui.widgets.grid import Grid, GridTile
from bal_desktop.study import Inspection, View, details_of
from bal_desktop.text import inspection as wording

BLINDED = "This lesion has a reference, and serves as a control. Its class and its prediction are hidden."
HEAT_LEGEND = "Yellow places speak for the predicted class, and blue ones against it. The model sees only the square."
SAMPLES_JOB = "samples of the inspected image"
HEAT_JOB = "heat map of the inspected image"


class _TextSection(QWidget):
    """Lines under a heading. It is hidden while there are none."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.content = text(wrap=True)
        self.setLayout(column(text(title, "heading"), self.content, spacing=2))

    def show_lines(self, lines: Sequence[str]) -> None:
        """Replace the lines."""
        self.content.setText("\n".join(lines))
        self.setVisible(bool(lines))


class _ImageSection(QWidget):
    """Small tiles under a heading. It is hidden while there are none."""

    def __init__(self, title: str, tile_of: Callable[[int], GridTile]) -> None:
        super().__init__()
        self.grid = Grid(tile_of, least_width=78, text_lines=1)
        self.grid.setFixedHeight(104)
        self.setLayout(column(text(title, "heading"), self.grid, spacing=2))

    def show_images(self, images: Sequence[int]) -> None:
        """Replace the images."""
        self.grid.show_images(np.array(images, dtype=np.int64))
        self.setVisible(bool(images))


class Details(QWidget):
    """The pane of the chosen image. `tile_of` makes the tiles of its neighbours and its group."""

    shown = Signal(object)
    """With the images that it has put on screen."""
    unblind_asked = Signal(object)
    image_chosen = Signal(int)

    def __init__(self, model: StudyModel, tile_of: Callable[[int], GridTile]) -> None:
        super().__init__()
        self._model = model
        self._inspection: Inspection | None = None
        self.image: int | None = None
        self._heat_asked = False

        self.viewer = HeatViewer()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(100)
        self.slider.setPageStep(70)
        self.slider.setAccessibleName("Heat map")
        self._heat_note = text(look="small", wrap=True)
        self._heat_part = holding(column(row(text("Heat map", "quiet"), self.slider), self._heat_note, spacing=0))

        self.name = text(look="quiet", wrap=True)
        self.unblind = button("Show it, and retire the control", lambda: self.unblind_asked.emit([self.image]))
        self._blinded_part = holding(column(text(BLINDED, wrap=True), self.unblind))

        self.unfamiliar = text(wording.UNFAMILIAR, "heading", wrap=True)
        self.prediction = text(look="heading", wrap=True)
        self.spread = Spread(model.study.classes)
        self.uncertainty = text(wrap=True)
        self.history = Chart("Over the rounds", large=False)
        self.history.setFixedHeight(150)
        self.history.detail.setText("In nats, as the strategy saw it: all (solid), and the model's part (dashed).")
        self._entropy_line = self.history.add_line(theme.ACCENT)
        self._bald_line = self.history.add_line(theme.WARNING, dashed=True)
        self._prediction_part = holding(column(self.prediction, self.spread, self.uncertainty, self.history, spacing=6))

        self.label = _TextSection("Label")
        self.questions = _TextSection("Why it was asked")
        self.answers = _TextSection("Answers")
        self.neighbours = _ImageSection("Nearest labelled images", tile_of)
        self.group = _ImageSection("Its group", tile_of)
        self._body = scrolling(self._arrange_body())

        layout = column(self.viewer, self._heat_part, self._body, spacing=4)
        layout.setStretchFactor(self.viewer, 2)
        layout.setStretchFactor(self._body, 3)
        self.setLayout(layout)
        self.slider.valueChanged.connect(self._follow_slider)
        for section in (self.neighbours, self.group):
            section.grid.shown.connect(self.shown)
            # Queued, as showing the image refills the very grid that is still handling the click.
            section.grid.image_chosen.connect(self.image_chosen, Qt.ConnectionType.QueuedConnection)

        self.viewer.show_source(None, "Choose an image to see why the model is unsure of it.")
        self._body.hide()
        self._heat_part.hide()

    def show_image(self, inspection: Inspection, image: int) -> None:
        """Show an image, and drop the work that was under way for the one before."""
        self._model.study.cancel(SAMPLES_JOB)
        self._model.study.cancel(HEAT_JOB)
        self._inspection = inspection
        self.image = image
        self._heat_asked = False
        self.shown.emit([image])
        self.viewer.show_source(View(*inspection.file_of(image)), "")
        self.viewer.show_heat(None)
        # A long path may then wrap after each folder.
        self.name.setText(inspection.paths[image].replace("/", "/\N{ZERO WIDTH SPACE}"))

        details = details_of(inspection, image)
        self.label.show_lines(wording.label_lines(details.label) if details.label else [])
        self.questions.show_lines([wording.question_line(question) for question in details.questions])
        self.answers.show_lines([wording.answer_line(answer, inspection.classes) for answer in details.answers])
        self.neighbours.show_images(details.neighbours)
        self.group.show_images(details.group)

        has_prediction = bool(inspection.predicted[image] >= 0)
        self._body.show()
        self._blinded_part.setVisible(bool(inspection.blinded[image]))
        self.unfamiliar.setVisible(bool(inspection.unfamiliar[image]))
        self._prediction_part.setVisible(has_prediction)
        self._heat_part.setVisible(has_prediction)
        if has_prediction:
            self._show_prediction(inspection, image)
            self._show_history(image)
            self._follow_slider()

    def _arrange_body(self) -> QLayout:
        return column(
            self.name,
            self._blinded_part,
            self.unfamiliar,
            self._prediction_part,
            self.label,
            self.questions,
            self.answers,
            self.neighbours,
            self.group,
            None,
            spacing=10,
            margin=4,
        )

    def _show_prediction(self, inspection: Inspection, image: int) -> None:
        self.prediction.setText(wording.prediction_line(inspection, image))
        lines = [*wording.rule_lines(inspection, image), wording.uncertainty_line(inspection, image)]
        self.uncertainty.setText("\n".join(lines))
        self.spread.show_samples(inspection.probs_nc[image, None])  # The mean stands in until the samples are here.
        self._model.submit(
            SAMPLES_JOB,
            lambda study, progress: study.samples_of(inspection, image, progress),
            self.spread.show_samples,
            uses_model=True,
        )

    def _show_history(self, image: int) -> None:
        study = self._model.study
        rounds = study.uncertainty_history(image)
        set_points(self._entropy_line, [(point.answers, point.entropy) for point in rounds])
        set_points(self._bald_line, [(point.answers, point.bald) for point in rounds])
        self.history.show_answers(rounds[-1].answers if rounds else 0)
        self.history.plot.setYRange(0, math.log(len(study.classes)), padding=0.05)

    def _follow_slider(self) -> None:
        wants_heat = self.slider.value() > 0
        self.viewer.set_opacity(self.slider.value() / self.slider.maximum())
        self._heat_note.setVisible(wants_heat)
        if wants_heat and not self._heat_asked:
            self._ask_for_heat()

    def _ask_for_heat(self) -> None:
        inspection = self._inspection
        image = self.image
        if inspection is None or image is None:
            return
        self._heat_asked = True
        # It takes two lines, as the legend will, so that the image does not jump.
        self._heat_note.setText("Working out what drove the prediction…\n")
        self._model.submit(
            HEAT_JOB,
            lambda study, progress: study.heat_map(inspection, image, progress),
            self._show_heat,
            uses_model=True,
        )

    def _show_heat(self, support: Floats) -> None:
        self.viewer.show_heat(support)
        self._heat_note.setText(HEAT_LEGEND)
