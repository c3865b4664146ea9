"""Why the model is unsure of one image, and all that is known of it."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from bal_desktop.arrays import Floats, entropy
from bal_desktop.core.classes import full_name
from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import Wanted
from bal_desktop.gui.pages.inspect.grid import Grid, Tile
from bal_desktop.gui.pages.inspect.heat import HeatViewer
from bal_desktop.gui.pages.inspect.spread import Spread
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, holding, row, scrolling, text
from bal_desktop.gui.widgets.chart import Chart, bits, set_points
from bal_desktop.progress import Progress
from bal_desktop.reports.inspection import Inspection
from bal_desktop.reports.inspection.image_details import Given, image_details
from bal_desktop.study import Study
from bal_desktop.text import wording

if TYPE_CHECKING:
    from bal_desktop.training.trainer import Trained

VEILED = "This lesion has a reference, and serves as a control. Its class and its prediction are hidden."
HEAT_KEY = "Yellow places speak for the predicted class, and blue ones against it. The model sees only the square."


class Details(QWidget):
    shown = Signal(object)
    unveil_asked = Signal(object)
    image_chosen = Signal(int)

    def __init__(self, live: StudyModel, tile_of: Callable[[int], Tile]) -> None:
        super().__init__()
        self._live = live
        self._showing: tuple[Inspection, int] | None = None
        self._heat_asked = False
        self.viewer, self.spread = HeatViewer(), Spread(live.study.classes)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(100)
        self.slider.setPageStep(70)
        self.slider.setAccessibleName("Heat map")
        self.name, self._heat_note = text(look="quiet", wrap=True), text(look="small", wrap=True)
        self.prediction = text(look="heading", wrap=True)
        self.split, self.label, self.reasons, self.answers = (text(wrap=True) for _ in range(4))
        self.history = Chart("Over the rounds", large=False)
        self.history.setFixedHeight(150)
        self.history.detail.setText("In bits, as the strategy saw it: all (solid), and the model's part (dashed).")
        self._lines = self.history.add_line(theme.ACCENT), self.history.add_line(theme.WARNING, dashed=True)
        self.neighbours, self.group = (Grid(tile_of, least_width=78, lines=1) for _ in range(2))
        self.unveil = button("Show it, and retire the control", self._unveil)
        self._veil = holding(column(text(VEILED, wrap=True), self.unveil))
        self._model = holding(column(self.prediction, self.spread, self.split, self.history, spacing=6))
        self._sections = {
            part: holding(column(text(title, "heading"), part, spacing=2))
            for title, part in (
                *(("Label", self.label), ("Why it was asked", self.reasons), ("Answers", self.answers)),
                *(("Nearest labelled images", self.neighbours), ("Its group", self.group)),
            )
        }
        self._body = scrolling(
            column(self.name, self._veil, self._model, *self._sections.values(), None, spacing=10, margin=4)
        )
        self._heat = holding(column(row(text("Heat map", "quiet"), self.slider), self._heat_note, spacing=0))
        layout = column(self.viewer, self._heat, self._body, spacing=4)
        layout.setStretch(0, 2)
        layout.setStretch(2, 3)
        self.setLayout(layout)
        self.slider.valueChanged.connect(self._show_heat)
        for grid in (self.neighbours, self.group):
            grid.setFixedHeight(104)
            grid.shown.connect(self.shown)
            grid.current_changed.connect(partial(self._follow, grid))
        self.show_nothing()

    @property
    def image(self) -> int | None:
        return self._showing[1] if self._showing else None

    def show_nothing(self) -> None:
        self._showing = None
        self.viewer.show_source(None, "Choose an image to see why the model is unsure of it.")
        self._body.hide()
        self._heat.hide()

    def show_image(self, seen: Inspection, image: int) -> None:
        self._showing, self._heat_asked, story = (seen, image), False, image_details(seen, image)
        self.shown.emit([image])
        self.viewer.show_source(Wanted(*seen.file_of(image)), "")
        self.viewer.show_heat(None)
        self.name.setText(seen.snapshot.pool.paths[image].replace("/", "/\u200b"))
        self.label.setText(story.label)
        self.reasons.setText("\n".join(story.reasons))
        self.answers.setText("\n".join(_answer_line(given, seen) for given in story.answers))
        self.neighbours.show_images(np.array(story.neighbours, dtype=np.int64))
        self.group.show_images(np.array(story.group, dtype=np.int64))
        for section, content in zip(self._sections.values(), story, strict=True):
            section.setVisible(bool(content))
        self._body.show()
        self._veil.setVisible(bool(seen.blinded[image]))
        for part in (self._model, self._heat):
            part.setVisible(bool(seen.predicted[image] >= 0))
        if seen.predicted[image] >= 0:
            self._show_model(seen, image)

    def _show_model(self, seen: Inspection, image: int) -> None:
        assert seen.model
        decision, predicted = seen.model.decision, seen.predicted[image]
        total, own = bits(float(entropy(seen.probs_nc[image]))), bits(seen.model.bald_n[image])
        trained_on = " (it trained on this image)" * bool(seen.snapshot.trains[image])
        self.prediction.setText(f"Predicted: {full_name(seen.classes[predicted])}{trained_on}")
        self.split.setText(
            f"Uncertainty is {total:.2f} of at most {math.log2(len(seen.classes)):.2f} bits. The model's part, which "
            f"more labels would reduce, is {own:.2f}. The image's part is {total - own:.2f}."
        )
        rounds = self._live.study.uncertainty_history(image)
        for line, index in zip(self._lines, (1, 2), strict=True):
            set_points(line, [(int(point[0]), bits(point[index])) for point in rounds])
        self.history.show_answers(rounds[-1][0] if rounds else 0)
        self.history.plot.setYRange(0, math.log2(len(seen.classes)), padding=0.05)
        self.spread.show_samples(seen.probs_nc[image, None])

        def samples(trained: "Trained") -> Floats:
            from bal_desktop.reports.inspection.model_view import samples_of

            return samples_of(trained, decision, image)

        self._ask(samples, self.spread.show_samples)
        self._show_heat()

    def _show_heat(self) -> None:
        self.viewer.set_strength(self.slider.value() / 100)
        self._heat_note.setVisible(self.slider.value() > 0)
        if self._showing and self.slider.value() and not self._heat_asked:
            (seen, image), self._heat_asked = self._showing, True
            self._heat_note.setText("Working out what drove the prediction…\n")

            def heat(trained: "Trained") -> Floats:
                from bal_desktop.reports.inspection.model_view import heat_map

                return heat_map(trained, image, int(seen.predicted[image]))

            self._ask(heat, self._heat_found)

    def _heat_found(self, drops: Floats) -> None:
        self.viewer.show_heat(drops)
        self._heat_note.setText(HEAT_KEY)

    def _ask(self, job: Callable[["Trained"], Floats], show: Callable[[Floats], None]) -> None:
        """The work is dropped once another image is chosen."""
        showing = self._showing
        assert showing

        def work(study: Study, progress: Progress) -> Floats:
            return study.trainer.with_model(showing[0].snapshot, progress, job)

        self._live.submit(show, work, lambda found: show(found) if self._showing is showing else None, uses_model=True)

    def _follow(self, grid: Grid) -> None:
        if grid.current is not None:
            self.image_chosen.emit(grid.current)

    def _unveil(self) -> None:
        self.unveil_asked.emit([self.image])


def _answer_line(given: Given, seen: Inspection) -> str:
    answer, lapse = given.answer, given.lapse_probability
    remarks = [
        str(given.role),
        f"{answer.seconds:.1f} s" if answer.seconds else "",
        "" if lapse is None else f"lapse {lapse:.0%}",
    ]
    remarks += ["withdrawn" * (not given.counts), "not blind" * (not given.blind), given.note and f"“{given.note}”"]
    title, when = wording.answer_title(answer.value, seen.classes), answer.time[:16].replace("T", " at ")
    return f"{title}, by {answer.expert} on {when} ({', '.join(filter(None, remarks))})"
