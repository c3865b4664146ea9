"""The researcher's page: the whole pool, with what the model makes of it. What it shows is logged."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from bal_desktop.arrays import Ints
from bal_desktop.gui.pages.inspect.colouring import COLOURINGS, colours_by
from bal_desktop.gui.pages.inspect.details import Details
from bal_desktop.gui.pages.inspect.filters import Filters
from bal_desktop.gui.pages.inspect.pool_map import PoolMap
from bal_desktop.gui.pages.inspect.source import InspectionSource
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, holding, named, row, scrolling, splitter, text
from bal_desktop.gui.widgets.grid import Grid, GridTile
from bal_desktop.study import Inspection, Order, View, select
from bal_desktop.text import inspection as wording

LOG_AFTER_MS = 300
FILTERS_WIDTH = 230
WARNING = "Answers on images seen here no longer count as blind."


class InspectPage(QWidget):
    """The filters, the grid with its map, and the details of one image."""

    queued = Signal(int)
    """With the number of images that were put before all other questions."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self.source = InspectionSource(model, self)
        self._picked_out: Ints | None = None
        self._scores_on_tiles = np.empty(0)
        self._unlogged: set[int] = set()
        self._log_soon = QTimer(self, singleShot=True, interval=LOG_AFTER_MS)

        self.filters = Filters(model.study.classes)
        self.grid = Grid(self._tile)
        self.details = Details(model, self._small_tile)
        self.map = PoolMap(self._source_of)
        self.colouring = named("Colour by", choice({key: wording.sort_title(key) for key in COLOURINGS}))
        self._map_pane = holding(column(row(text("Colour by", "quiet"), self.colouring, None), self.map, spacing=2))
        self._map_pane.hide()

        self.count = text(look="heading")
        self.count.setMinimumWidth(1)  # So that a long count does not widen the pane.
        self.show_map = QCheckBox("Map")
        self.show_map.setObjectName("map")
        self.select_all = button("Select all", self.grid.selectAll)
        self.ask = button("Ask these next", self._ask_selected, "primary")
        self.ask.setEnabled(False)
        self._note = text(WARNING, "small", wrap=True)

        self.panes = self._arrange()
        self.setLayout(column(self.panes, margin=8))
        self._connect()

    @property
    def inspection(self) -> Inspection:
        """The inspection that is shown. There is none until the source has first changed."""
        assert self.source.inspection is not None
        return self.source.inspection

    def show_only(self, images: Ints) -> None:
        """Clear the filters, and narrow the grid to these images."""
        self.filters.reset()
        self._pick_out(images)

    def unblind(self, images: Iterable[int]) -> None:
        """Unblind these images, which retires the controls among them for good."""
        images = list(images)
        if self._model.try_action(lambda: self._model.study.review.reveal(images, with_references=True)):
            self.source.unblind(images)

    def log_shown(self) -> None:
        """Log now what has been on screen, which otherwise happens a moment later."""
        if self._unlogged and self._model.try_action(lambda: self._model.study.review.reveal(self._unlogged)):
            self._unlogged.clear()

    def showEvent(self, event: QShowEvent) -> None:
        """Inspect the study as it is now."""
        self.source.refresh()
        self.grid.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        """Log what was shown, before another answer can be given."""
        self.log_shown()

    def _arrange(self) -> QSplitter:
        top = row(self.count, None, self.show_map, self.select_all, self.ask)
        stack = splitter("map and grid", Qt.Orientation.Vertical, {self._map_pane: 300, self.grid: 300})
        middle = column(top, stack, self._note, spacing=4)
        middle.setStretchFactor(stack, 1)
        filters = scrolling(column(self.filters))
        filters.setMinimumWidth(FILTERS_WIDTH)
        widths = {filters: FILTERS_WIDTH, holding(middle): 740, self.details: 380}
        return splitter("inspect", Qt.Orientation.Horizontal, widths)

    def _connect(self) -> None:
        self.source.changed.connect(self._show_inspection)
        self.filters.changed.connect(self._show_grid)
        self.filters.clear.clicked.connect(lambda: self._pick_out(None))
        self.map.selected.connect(self._pick_out)
        self.show_map.toggled.connect(self._map_pane.setVisible)
        self.colouring.currentIndexChanged.connect(self._show_map)
        self.grid.image_chosen.connect(self._show_image)
        self.grid.selection_changed.connect(self._show_count)
        self.details.image_chosen.connect(self._show_image)
        self.details.unblind_asked.connect(self.unblind)
        for part in (self.grid, self.map, self.details):
            part.shown.connect(self._note_shown)
        self._log_soon.timeout.connect(self.log_shown)

    def _note_shown(self, images: Iterable[int]) -> None:
        would_unblind = self.inspection.would_unblind
        self._unlogged.update(int(image) for image in images if would_unblind[image])
        if not self._log_soon.isActive():
            self._log_soon.start()

    def _show_inspection(self) -> None:
        self._note.setText(f"{self.source.status} {WARNING}")
        self.filters.offer(self.inspection)
        self._show_grid(keep_place=True)
        self._show_map()
        if self.details.image is not None:
            self.details.show_image(self.inspection, self.details.image)

    def _pick_out(self, images: Ints | None) -> None:
        self._picked_out = images
        if images is None:
            self.map.clear_box()
        self._show_grid()

    def _show_grid(self, *, keep_place: bool = False) -> None:
        if self.source.inspection is None:
            return
        query = replace(self.filters.query(), among=self._picked_out)
        found = select(self.inspection, query)
        is_score = not isinstance(query.order, Order)
        self._scores_on_tiles = found.values if is_score else np.full(len(found.values), np.nan)
        self.grid.show_images(found.images, leading=found.controls, otherwise="No image fits.", keep_place=keep_place)

    def _show_map(self) -> None:
        inspection = self.source.inspection
        if inspection is not None and inspection.has_scores:
            colours = colours_by(inspection, self.colouring.currentData())
            self.map.show_points(inspection.places_n2, colours, ringed=inspection.current_batch)

    def _show_image(self, image: int) -> None:
        if image != self.details.image:
            self.details.show_image(self.inspection, image)

    def _show_count(self) -> None:
        selected = len(self.grid.selected)
        self.count.setText(wording.count_line(len(self.grid.images), selected, picked_out=self._picked_out is not None))
        self.ask.setEnabled(selected > 0)

    def _ask_selected(self) -> None:
        images = self.grid.selected.tolist()
        self._note_shown(images)  # The filter that found them says as much as their captions.
        self.log_shown()

        def put_first() -> None:
            count = self._model.study.ask_next(images)
            self.queued.emit(count)

        self._model.try_action(put_first)

    def _source_of(self, image: int) -> View:
        return View(*self.inspection.file_of(image))

    def _badge_of(self, image: int) -> str:
        return "control" if self.inspection.is_control[image] else ""

    def _tile(self, image: int) -> GridTile:
        lines = wording.tile_lines(self.inspection, image, self._scores_on_tiles[image])
        return GridTile(self._source_of(image), lines, self._badge_of(image))

    def _small_tile(self, image: int) -> GridTile:
        lines = [wording.short_label(self.inspection, image)]
        return GridTile(self._source_of(image), lines, self._badge_of(image))
