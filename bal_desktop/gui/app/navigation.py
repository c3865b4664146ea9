"""Going from page to page, and the one step between the clinician's side and the researcher's."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from bal_desktop.gui.app.page_table import FLAGS, PAGES, Page, Side, pages_of
from bal_desktop.gui.app.top_bar import TopBar
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.confirmation import Confirmation
from bal_desktop.progress import Progress
from bal_desktop.study import Study

COUNT_AFTER_MS = 100
"""Counting waits this long, so that the next image is painted first."""
ASK_TO_ENTER = "Open the researcher’s side?"
WHAT_IT_UNBLINDS = (
    "It shows what is hidden from you while you label: which images are controls, what the model thinks of each "
    "image, and what other readers answered. The study’s settings are there too.",
    "What you see there can sway your later answers. So the study records each image whose label or prediction you "
    "are shown, and your later answers on it no longer count as blind. A control whose diagnosis you see is not "
    "asked again.",
    "To find your own answers, flags and notes, you do not need it.",
)


class Navigation(QObject):
    """Turns the pages. Every way to a researcher's page leads through `go_to`, which asks first."""

    page_changed = Signal()

    def __init__(self, model: StudyModel, build: Callable[[Page], QWidget], parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._build = build
        self._parent = parent
        self.current = PAGES[0]
        self._last_researchers = pages_of(Side.RESEARCHER)[0]
        self._reader = model.study.expert
        """Who was signed in when the page in view was chosen."""
        self.bar = TopBar()
        self.pages = QStackedWidget()
        self._count_soon = QTimer(self, singleShot=True, interval=COUNT_AFTER_MS)

        self.bar.page_chosen.connect(self.go_to)
        self.bar.switch_asked.connect(self.switch_side)
        self._count_soon.timeout.connect(self._count)
        model.revised.connect(self._follow_revision)

    @property
    def side(self) -> Side:
        """The side in view."""
        return self.current.side

    def go_to(self, page: Page, then: Callable[[], object] | None = None) -> None:
        """Turn to a page, and call `then`. From the clinician's side to the researcher's, ask first."""
        if page.side is Side.RESEARCHER and self.side is Side.CLINICIAN:
            question = Confirmation(ASK_TO_ENTER, WHAT_IT_UNBLINDS, go_on="&Open it", stay="Stay", parent=self._parent)
            question.ask(partial(self.turn_to, page, then))
        else:
            self.turn_to(page, then)

    def turn_to(self, page: Page, then: Callable[[], object] | None = None) -> None:
        """Turn to a page without asking, as the user has already agreed to its side."""
        widget = self._build(page)
        if self.pages.indexOf(widget) < 0:
            self.pages.addWidget(widget)
        if page.side is not self.side:
            for dialog in self.pages.findChildren(QDialog):
                dialog.reject()  # Or what it shows would stay on screen.
        self.current = page
        self._reader = self._model.study.expert
        if page.side is Side.RESEARCHER:
            self._last_researchers = page
        self.pages.setCurrentWidget(widget)
        self.bar.show_current(page)
        self.page_changed.emit()
        if then:
            then()

    def step(self, steps: int) -> None:
        """Turn that many pages on, or back, round the side in view."""
        pages = pages_of(self.side)
        self.go_to(pages[(pages.index(self.current) + steps) % len(pages)])

    def switch_side(self) -> None:
        """Go to the researcher's page that was last in view, or from there back to labelling."""
        self.go_to(self._last_researchers if self.side is Side.CLINICIAN else PAGES[0])

    def count_soon(self) -> None:
        """Count what waits on each page. Never call it for one answer, which a change could mark as a repeat."""
        self._count_soon.start()

    def count_flags(self) -> None:
        """Count the reader's flags alone, which may be done at any time."""
        for page in PAGES:
            if page.waiting is FLAGS:
                self.bar.buttons[page.title].show_count(FLAGS.of(self._model.study))

    def _follow_revision(self) -> None:
        self.count_soon()
        if self.side is Side.RESEARCHER and self._model.study.expert != self._reader:
            self.turn_to(PAGES[0])

    def _count(self) -> None:
        self._model.submit(self, _count_waiting, self._show_counts)

    def _show_counts(self, counts: dict[str, int]) -> None:
        for title, count in counts.items():
            self.bar.buttons[title].show_count(count)


def _count_waiting(study: Study, progress: Progress) -> dict[str, int]:
    return {page.title: page.waiting.of(study) for page in PAGES if page.waiting}
