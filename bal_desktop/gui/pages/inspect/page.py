"""The researcher's page: the whole pool, with what the model makes of it. What it shows is logged."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from bal_desktop.arrays import Ints
from bal_desktop.core.labels import Status, word
from bal_desktop.gui.image_loader import Wanted
from bal_desktop.gui.pages.inspect.colouring import COLOURINGS, colours
from bal_desktop.gui.pages.inspect.details import Details
from bal_desktop.gui.pages.inspect.filters import Filters
from bal_desktop.gui.pages.inspect.grid import Grid, Tile
from bal_desktop.gui.pages.inspect.pool_map import PoolMap
from bal_desktop.gui.pages.inspect.source import InspectionSource
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, holding, row, scrolling, splitter, text
from bal_desktop.reports.inspection import Inspection, select
from bal_desktop.reports.inspection.query import ORDERS

LOG_AFTER_MS = 300
WARNING = "Answers on images seen here no longer count as blind."


class InspectPage(QWidget):
    queued = Signal(int)

    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self.source = live, InspectionSource(live, self)
        self._among: Ints | None = None
        self._values, self._unlogged = np.empty(0), set[int]()
        self._log_soon = QTimer(self, singleShot=True, interval=LOG_AFTER_MS)
        self.filters, self.grid = Filters(), Grid(self._tile)
        self.details, self.map = (
            Details(live, self._small_tile),
            PoolMap(lambda image: Wanted(*self.seen.file_of(image))),
        )
        self.count, self._note = text(look="heading"), text(WARNING, "small", wrap=True)
        self.count.setMinimumWidth(1)
        self.show_map, self.colouring = QCheckBox("Map"), choice({name: name for name in COLOURINGS})
        self.show_map.setObjectName("map")
        self.select_all, self.ask = (
            button("Select all", self.grid.select_all),
            button("Ask these next", self._ask, "primary"),
        )
        self._map_pane = holding(column(row(text("Colour by", "quiet"), self.colouring, None), self.map, spacing=2))
        self._map_pane.hide()
        stack = splitter("map and grid", Qt.Orientation.Vertical, {self._map_pane: 300, self.grid: 300})
        middle = column(row(self.count, None, self.show_map, self.select_all, self.ask), stack, self._note, spacing=4)
        middle.setStretch(1, 1)
        panes = {scrolling(column(self.filters)): 230, holding(middle): 740, self.details: 380}
        self.panes: QSplitter = splitter("inspect", Qt.Orientation.Horizontal, panes)
        self.setLayout(column(self.panes, margin=8))
        self._connect()

    def _connect(self) -> None:
        self.source.changed.connect(self._show_inspection)
        self.filters.changed.connect(self._show_grid)
        self.filters.clear.clicked.connect(lambda: self._restrict(None))
        self.map.selected.connect(self._restrict)
        self.show_map.toggled.connect(self._map_pane.setVisible)
        self.colouring.currentIndexChanged.connect(self._show_map)
        self.grid.current_changed.connect(lambda: self._show_image(self.grid.current))
        self.grid.selection_changed.connect(self._show_count)
        self.details.image_chosen.connect(self._show_image)
        self.details.unveil_asked.connect(self.unveil)
        for part in (self.grid, self.map, self.details):
            part.shown.connect(self._note_shown)
        self._log_soon.timeout.connect(self.log_shown)

    @property
    def seen(self) -> Inspection:
        assert self.source.seen
        return self.source.seen

    def show_only(self, images: Ints) -> None:
        self.filters.reset()
        self._restrict(images)

    def unveil(self, images: Iterable[int]) -> None:
        images = list(images)
        if self._live.try_action(lambda: self._live.study.review.reveal(images, with_references=True)):
            self.source.unveil(images)

    def log_shown(self) -> None:
        if self._unlogged and self._live.try_action(lambda: self._live.study.review.reveal(self._unlogged)):
            self._unlogged.clear()

    def showEvent(self, event: QShowEvent) -> None:
        self.source.refresh()
        self.grid.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.log_shown()

    def _note_shown(self, images: Iterable[int]) -> None:
        seen = self.source.seen
        self._unlogged.update(int(image) for image in images if seen and seen.would_unblind[image])
        if not self._log_soon.isActive():
            self._log_soon.start()

    def _show_inspection(self) -> None:
        self._note.setText(f"{self.source.status} {WARNING}")
        if self.source.seen:
            self.filters.offer(self.seen)
            self._show_grid(keep_place=True)
            self._show_map()
            self._show_image(self.details.image)

    def _restrict(self, images: Ints | None) -> None:
        self._among = images
        if images is None:
            self.map.clear_box()
        self._show_grid()

    def _show_grid(self, *, keep_place: bool = False) -> None:
        if self.source.seen:
            query = replace(self.filters.query(), among=self._among)
            images, values, controls = select(self.seen, query)
            self._values = np.full(len(values), np.nan) if query.order in ORDERS else values
            self.grid.show_images(images, controls, "No image fits.", keep_place=keep_place)

    def _show_map(self) -> None:
        if self.source.seen and self.seen.model:
            colour_n, legend = colours(self.seen, self.colouring.currentData())
            place_n2 = np.where(self.seen.snapshot.pool.present[:, None], self.seen.model.embedding.place_n2, np.nan)
            self.map.show_points(place_n2, colour_n, self.seen.current_batch, legend)

    def _show_image(self, image: int | None) -> None:
        if image is not None:
            self.details.show_image(self.seen, image)

    def _show_count(self) -> None:
        selected, narrowed = len(self.grid.selected), " picked out" * (self._among is not None)
        self.count.setText(f"{len(self.grid.images):,} images{narrowed}" + f", {selected:,} selected" * (selected > 0))
        self.ask.setEnabled(selected > 0)

    def _ask(self) -> None:
        counts: list[int] = []
        self._note_shown(self.grid.selected)  # The filter that found them says as much as their captions.
        self.log_shown()
        if self._live.try_action(lambda: counts.append(self._live.study.ask_next(self.grid.selected.tolist()))):
            self.queued.emit(counts[0])

    def _tile(self, image: int) -> Tile:
        seen = self.seen
        predicted, status, value = (
            seen.predicted[image],
            Status(seen.snapshot.labels.status[image]),
            self._values[image],
        )
        prediction = f"{seen.classes[predicted]} {seen.probs_nc[image, predicted]:.0%}" if predicted >= 0 else ""
        label = (
            f"label: {seen.classes[seen.label[image]]}"
            if seen.label[image] >= 0
            else word(status)
            if status
            else "no label"
        )
        first = "  ·  ".join(filter(None, [prediction, "" if np.isnan(value) else f"{value:.2f}"]))
        lines = ("class hidden",) if seen.blinded[image] else tuple(filter(None, (first, label)))
        return Tile(Wanted(*seen.file_of(image)), lines, "control" * bool(seen.is_control[image]))

    def _small_tile(self, image: int) -> Tile:
        tile = self._tile(image)
        return tile._replace(lines=(tile.lines[-1].removeprefix("label: "),))
