"""The frame of the pages on which the reader goes openly through a list of cases."""

from collections.abc import Sequence

from PySide6.QtCore import Qt

from bal_desktop.gui.desk.answer_page import AnswerPage
from bal_desktop.gui.desk.strip import Strip, StripItem
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.image_loader import ImageLoader, thumbnail
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, scrolling, text
from bal_desktop.gui.widgets.thumbnails import loaded_thumbnail
from bal_desktop.study import Identified, OwnCase
from bal_desktop.text import desk, wording

STRIP_CASES = 20
HISTORY_LINES = 4


class BrowsingPage(AnswerPage):
    """Shows one of `cases` above what has been said about it and a strip of its neighbours.

    The flag and the note are the reader's own, for the whole case. A page overrides `answer_on` and `open_current`.
    """

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__(model, viewing)
        self.cases: Sequence[Identified] = []
        self.place: int | None = None
        self.own: OwnCase | None = None
        """The reader's own entry for the case on screen."""
        self.answers = text(wrap=True)
        self.answers.setAccessibleName("Answers so far")
        history = scrolling(column(self.answers, None, spacing=0))
        history.setFixedHeight(HISTORY_LINES * self.fontMetrics().lineSpacing() + 6)
        self.strip = Strip("Neighbouring cases", STRIP_CASES)
        self.below.addWidget(history)
        self.below.addWidget(self.strip)

        self._thumbnails = ImageLoader(thumbnail, self)
        self._thumbnails.loaded.connect(self._show_strip, Qt.ConnectionType.QueuedConnection)
        self.strip.chosen.connect(self.finish_typing)
        self.strip.chosen.connect(lambda place: self.turn_to(self.strip_places()[place]))

    @property
    def current(self) -> Identified | None:
        """The case on screen."""
        return None if self.place is None else self.cases[self.place]

    def answer_on(self, place: int) -> tuple[str | None, bool]:
        """Return the answer to show for the case at that place, and whether it is flagged."""
        raise NotImplementedError

    def open_current(self) -> None:
        """Fill in the note and the fields of the case that has just come on screen."""
        raise NotImplementedError

    def turn_to(self, place: int | None, otherwise: str = "") -> None:
        """Show the case at that place, or with None the message `otherwise`."""
        if not self.save_note():
            return
        self.place = place
        case = self.current
        self.own = self._study.my_answers.on(case) if case else None
        self.show_case(case, otherwise)
        if place is None:
            self.show_entries("", {})
        else:
            self.open_current()
        following = [] if place is None else self.cases[place + 1 : place + 2]
        self.case.look_ahead([self.views_of(neighbour) for neighbour in following])
        self.show_state()

    def step(self, steps: int) -> None:
        """Turn to the next case, or the one before."""
        if self.place is not None and 0 <= self.place + steps < len(self.cases):
            self.turn_to(self.place + steps)

    def toggle_flag(self) -> None:
        """Flag the case on screen, or clear its flag."""
        case = self.current
        if case:
            flagged = self.own is not None and self.own.flagged
            self._model.try_action(lambda: self._study.my_answers.flag(case, flagged=not flagged))
            self._model.flags_changed.emit()
            self.read_own_entry()
            self.show_state()

    def write_note(self, note: str) -> None:
        """Save the reader's note on the case on screen."""
        if self.current:
            self._study.my_answers.note(self.current, note)
            self.read_own_entry()

    def read_own_entry(self) -> None:
        """Take in a change to the reader's entry for the case on screen."""
        self.own = self._study.my_answers.on(self.current) if self.current else None

    def show_state(self) -> None:
        """Bring the buttons and the strip up to date."""
        given = None if self.place is None else self.answer_on(self.place)[0]
        self.panel.show_state(given, flagged=bool(self.own and self.own.flagged), enabled=self.place is not None)
        self._show_strip()

    def strip_places(self) -> range:
        """Return the places of the cases that the strip shows."""
        first = (self.place or 0) // STRIP_CASES * STRIP_CASES
        return range(first, min(first + STRIP_CASES, len(self.cases)))

    def _show_strip(self) -> None:
        classes = self._study.classes
        views = {place: self.views_of(self.cases[place])[0] for place in self.strip_places()}
        self._thumbnails.want(list(views.values()))
        items = []
        for place, view in views.items():
            given, flagged = self.answer_on(place)
            item = StripItem(
                image=loaded_thumbnail(self._thumbnails, view),
                caption=desk.short_title(given, classes) if given else "",
                tip=wording.answer_title(given, classes) if given else "",
                flagged=flagged,
                current=place == self.place,
            )
            items.append(item)
        self.strip.show_items(items)
