"""A grid of the reader's own cases, newest first. Controls look like the rest, and no file is named."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from bal_desktop.gui import keys
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.pages.my_answers.entries import Entry
from bal_desktop.gui.pages.my_answers.filter_bar import FilterBar
from bal_desktop.gui.pages.my_answers.opened_case import OpenedCase
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import ElidedLabel, button, column, holding, row
from bal_desktop.gui.widgets.grid import Grid, GridTile
from bal_desktop.progress import Progress
from bal_desktop.study import FLAG_KEY, OwnCase, Study
from bal_desktop.text import desk, wording

TILE_WIDTH = 180
NOTHING_YET = "Your answers will be listed here, with their flags and notes."
NOTHING_FITS = "None of your cases fits that."
ADVICE = "Click a case, or press Enter, to open it. F sets or clears its flag."


class MyAnswersPage(QStackedWidget):
    """Shows the grid, or in its place the case that was opened."""

    def __init__(self, model: StudyModel, viewing: Viewing, export_follow_up: Callable[[], object]) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self._reader = self._study.expert
        self.entries: list[Entry] = []
        self._tiles: dict[int, GridTile] = {}

        self.filters = FilterBar(self._study.classes)
        self.grid = Grid(self._tile_of, least_width=TILE_WIDTH, text_lines=3)
        self.grid.setAccessibleName("My answers")
        self.grid.setSelectionMode(Grid.SelectionMode.SingleSelection)
        self.line = ElidedLabel("quiet")
        self.export = button("E&xport the follow-up list…", export_follow_up)
        last_line = row(self.line, self.export)
        last_line.setStretchFactor(self.line, 1)
        self.overview = holding(column(self.filters, self.grid, last_line, margin=8))
        self.opened = OpenedCase(model, viewing)
        self.addWidget(self.overview)
        self.addWidget(self.opened)

        self.filters.changed.connect(self._apply_filter)
        self.filters.search.returnPressed.connect(self.grid.setFocus)
        for tick in (self.filters.flagged, self.filters.noted):
            tick.clicked.connect(lambda: self.grid.setFocus())
        self.grid.clicked.connect(self._open_current)
        self.grid.installEventFilter(self)
        self.opened.changed.connect(self._take_change)
        self.opened.closed.connect(self._close_case)
        model.revised.connect(self._follow_revision)

    def showEvent(self, event: QShowEvent) -> None:
        """List the cases afresh, unless the window has only come back from being minimised."""
        if not event.spontaneous():
            self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take the keys that the grid would swallow: open, flag and search."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent) or event.isAutoRepeat():
            return False
        if event.key() in keys.ENTER:
            self._open_current()
        elif keys.key_name(event) == FLAG_KEY:
            self._toggle_flag()
        elif event.key() in keys.SEARCH:
            self.filters.search.setFocus()
        else:
            return False
        return True

    # The list

    def _follow_revision(self) -> None:
        # The revisions that an opened case causes are taken in one by one.
        if self._reader != self._study.expert or (self.isVisible() and self.currentWidget() is self.overview):
            self._refresh()

    def _refresh(self) -> None:
        self.opened.show_cases([], None)
        self.setCurrentWidget(self.overview)
        if self._reader != self._study.expert:
            self._reader = self._study.expert
            self._show_entries([])
        if self.isVisible():
            self.grid.setFocus()
            self._model.submit(self, _list_entries, self._show_entries)

    def _show_entries(self, entries: list[Entry]) -> None:
        if self.currentWidget() is self.overview:
            is_same_list = len(entries) == len(self.entries)
            self.entries = entries
            self._tiles = {}
            self.filters.offer_days({day for entry in entries for day in entry.days})
            self._apply_filter(keep_place=is_same_list)

    def _apply_filter(self, *, keep_place: bool = False) -> None:
        places = np.array(self.filters.filter.places_in(self.entries), dtype=np.int64)
        self.grid.show_images(places, otherwise=NOTHING_FITS if self.entries else NOTHING_YET, keep_place=keep_place)
        if len(places) and self.grid.current is None:
            self.grid.choose(0)
        total = wording.counted(len(self.entries), "case")
        shown = total if len(places) == len(self.entries) else f"{len(places):,} of {total}"
        self.line.setText(f"{shown}  ·  {ADVICE}" if self.entries else "")
        self.export.setEnabled(self._study.my_answers.flag_count > 0)

    def _tile_of(self, place: int) -> GridTile:
        if place not in self._tiles:
            case = self.entries[place].case
            view = self._study.presentation(case).views[0]
            badge = "Flagged" if case.flagged else ""
            self._tiles[place] = GridTile(view, desk.tile_lines(case, self._study.classes), badge)
        return self._tiles[place]

    # One case

    def _open_current(self) -> None:
        places = self.grid.images.tolist()
        if self.grid.current in places:
            self.opened.show_cases([self.entries[place].case for place in places], places.index(self.grid.current))
            self.setCurrentWidget(self.opened)

    def _close_case(self) -> None:
        if self.opened.place is not None:
            self.grid.choose(self.opened.place)
        self.opened.show_cases([], None)
        self.setCurrentWidget(self.overview)
        self.grid.setFocus()
        self._apply_filter(keep_place=True)

    def _toggle_flag(self) -> None:
        if self.grid.current is None:
            return
        case = self.entries[self.grid.current].case
        if self._model.try_action(lambda: self._study.my_answers.flag(case, flagged=not case.flagged)):
            self._model.flags_changed.emit()
            # The case stays in view whatever the filter says, so that a slip can be put right.
            self._take_change(case._replace(flagged=not case.flagged))
            self.export.setEnabled(self._study.my_answers.flag_count > 0)

    def _take_change(self, case: OwnCase) -> None:
        place = next(place for place, entry in enumerate(self.entries) if entry.case.sha256 == case.sha256)
        self.entries[place] = Entry.of(case, self._study.classes)
        self._tiles.pop(place, None)
        self.grid.viewport().update()


def _list_entries(study: Study, progress: Progress) -> list[Entry]:
    by_last_answer = sorted(
        study.my_answers.cases(), key=lambda case: case.answers[-1].order if case.answers else math.inf
    )
    return [Entry.of(case, study.classes) for case in reversed(by_last_answer)]
