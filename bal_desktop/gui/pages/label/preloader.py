"""Deciding which images the Label page keeps loaded."""

from collections.abc import Sequence

from PySide6.QtCore import QObject

from bal_desktop.gui.desk.case_page import CasePage
from bal_desktop.gui.image_loader import ImageLoader, thumbnail
from bal_desktop.study import Question, Study, View


class Preloader(QObject):
    """Keeps the views of the questions next to the one on screen, and the thumbnails of two batches."""

    def __init__(self, study: Study, page: CasePage) -> None:
        super().__init__(page)
        self._study = study
        self._page = page
        self.thumbnails = ImageLoader(thumbnail, self)
        self._current: Question | None = None
        self._previous: Question | None = None
        self._batch: list[Question] = []
        self._upcoming: list[Question] = []
        self._next_batch: list[Question] = []
        self._views: dict[Question, Sequence[View]] = {}

    def move_to(self, question: Question | None, batch: Sequence[Question]) -> None:
        """Note the question that is about to be on screen. The one before it stays loaded, for an undo."""
        if question != self._current:
            self._previous = self._current
        self._current = question
        self._batch = list(batch)
        self._load()

    def look_ahead(self) -> None:
        """Load the questions that are planned now, which a round or a new batch may have changed."""
        if self._current is None:
            return
        self._upcoming = self._study.upcoming()
        self._next_batch = self._study.batch_of(self._upcoming[-1]) if self._upcoming else []
        self._views = {question: self.views_of(question) for question in self._batch + self._next_batch}
        self._load()

    def views_of(self, question: Question) -> Sequence[View]:
        """Return a question's views, the one that stands for it first."""
        if question not in self._views:
            self._views[question] = self._page.views_of(question)
        return self._views[question]

    def start_afresh(self) -> None:
        """Forget which views the questions have, and give those that could not be loaded another try."""
        self._views = {}
        self._page.case.pictures.forget_failures()
        self.thumbnails.forget_failures()

    def _load(self) -> None:
        by_urgency = [self._current, *self._upcoming, self._previous]
        cases = [self.views_of(question) for question in by_urgency if question]
        self._page.case.look_ahead(cases)
        self._page.side.views.look_ahead([view for views in cases if len(views) > 1 for view in views])
        self.thumbnails.want([self.views_of(question)[0] for question in self._batch + self._next_batch])
