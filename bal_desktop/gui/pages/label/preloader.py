"""Deciding which images the Label page keeps loaded."""

from collections.abc import Sequence

from PySide6.QtCore import QObject

from bal_desktop.gui.image_loader import ImageLoader, Wanted, full_picture, thumbnail
from bal_desktop.study import Question, Study


class Preloader(QObject):
    """Keeps the pictures of the question on screen and its neighbours, and the thumbnails of two batches."""

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self._study = study
        self.pictures = ImageLoader(full_picture, self)
        self.thumbnails = ImageLoader(thumbnail, self)
        self._current: Question | None = None
        self._previous: Question | None = None
        self._batch: list[Question] = []
        self._upcoming: list[Question] = []
        self._next_batch: list[Question] = []

    def move_to(self, question: Question | None, batch: Sequence[Question]) -> None:
        """Load the question on screen first. The one before it stays loaded, for an undo."""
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
        self._load()

    def forget_failures(self) -> None:
        """Give the images that could not be loaded another try, the next time that they are wanted."""
        self.pictures.forget_failures()
        self.thumbnails.forget_failures()

    def _load(self) -> None:
        by_urgency = [self._current, *self._upcoming, self._previous]
        self.pictures.want([Wanted.of(question) for question in by_urgency if question])
        self.thumbnails.want([Wanted.of(question) for question in self._batch + self._next_batch])
