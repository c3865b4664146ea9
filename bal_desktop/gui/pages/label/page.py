"""Where the expert works: one image, one key."""

import time

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from bal_desktop import preferences
from bal_desktop.core.classes import NoClass
from bal_desktop.core.keys import FLAG_KEY, NOTE_KEY
from bal_desktop.demo.practice import GUIDE
from bal_desktop.gui import keys
from bal_desktop.gui.image_loader import ImageLoader, Wanted, full_picture, thumbnail
from bal_desktop.gui.pages.label.metadata_panel import MetadataPanel
from bal_desktop.gui.pages.label.strip import Strip, Tile
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.answers import AnswerPanel
from bal_desktop.gui.widgets.basics import column, row, set_look, text
from bal_desktop.gui.widgets.key_page import KeyPage
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.gui.widgets.viewer import Viewer
from bal_desktop.study import Question
from bal_desktop.text import wording

SAVE_NOTE_MS = 800
FEEDBACK_SHOWN_FOR = 3
PLOTS_WIDTH, PLOTS_NEED_WIDTH = 300, 916
NO_DISPUTES = "No disputed image is left for you, and every answer is saved."
FINISHED = "Nothing is left to ask, and every answer is saved.\nExport the labels from the File menu."


class LabelPage(KeyPage):
    batch_changed = Signal()

    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self.question: Question | None = None
        self._batch: list[Question] = []
        self._upcoming: list[Question] = []
        self._previous: Question | None = None
        self._plots_wanted = {"on": True, "": False}.get(preferences.layout().get("plots", "unset"))
        self._pictures, self._thumbnails = ImageLoader(full_picture, self), ImageLoader(thumbnail, self)
        self.viewer, self.strip = Viewer(), Strip(self._study.settings.batch_size)
        self.panel = AnswerPanel(self._study.settings)
        self.metadata_for = MetadataPanel()
        self.plots = Plots(len(self._study.classes), large=False)
        self.plots.setFixedWidth(PLOTS_WIDTH)
        self.plots.hide()
        self.line = text()
        self.line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._note_soon = QTimer(self, singleShot=True, interval=SAVE_NOTE_MS)
        self._after_paint = QTimer(self, singleShot=True, interval=0)
        layout = column(
            row(self.metadata_for, self.viewer, self.panel, self.plots, spacing=4), self.strip, self.line, spacing=4
        )
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretch(0, 1)
        if self._study.settings.synthetic:
            layout.insertWidget(0, text(GUIDE, "quiet", wrap=True))
            layout.setStretch(1, 1)
        self.setLayout(layout)
        self._connect()

    def _connect(self) -> None:
        self.panel.buttons.answered.connect(self.answer)
        self.panel.flag.clicked.connect(self.toggle_flag)
        self.panel.undo.clicked.connect(self.undo)
        self.panel.redo.clicked.connect(self.redo)
        self.panel.note.editingFinished.connect(self._save_note)
        self.panel.note.textEdited.connect(lambda: self._note_soon.start())
        self._note_soon.timeout.connect(self._save_note)
        self.strip.chosen.connect(self._reopen)
        self._pictures.loaded.connect(self._show_picture, Qt.ConnectionType.QueuedConnection)
        self._thumbnails.loaded.connect(self._show_strip, Qt.ConnectionType.QueuedConnection)
        self.viewer.painted.connect(self._after_paint.start)
        self._after_paint.timeout.connect(self._catch_up)
        self._live.round_applied.connect(self._after_paint.start)
        self._live.pool_changed.connect(self._pool_changed)
        self._live.assessed.connect(self._pool_changed)
        self._live.model_idle.connect(self._after_paint.start)
        self._live.scan_ended.connect(self._pool_changed)

    def shut(self) -> None:
        self._save_note()
        self.question, self._batch = None, []
        self._after_paint.stop()

    def advance(self) -> None:
        if not self._live.try_action(lambda: self._show(self._study.next_question())):
            self._show(None)
            self.viewer.show_message("Labelling goes on once the problem above is solved.")

    def start_afresh(self) -> None:
        """After a change elsewhere to what is asked, or of whom."""
        self._save_note()
        self.question = self._previous = None
        self._upcoming = []
        self._pictures.forget()
        self.advance()

    def answer(self, answer: str) -> None:
        question, shown_at = self.question, self.viewer.shown_at
        # No answer for an image that has not been on screen.
        seen = shown_at is not None and (self.viewer.picture.levels or answer == NoClass.UNUSABLE)
        if question and shown_at and seen and self._save_note():
            seconds = round(time.monotonic() - shown_at, 3)
            if self._live.try_action(lambda: self._study.answer(question, answer, seconds)):
                self.advance()
                return
        # A click that gave no answer has still checked its button.
        self._show_state()

    def undo(self) -> None:
        if self._study.can_undo and self._save_note():
            self._live.try_action(lambda: self._show(self._study.undo()))

    def redo(self) -> None:
        if self._study.can_redo and self._save_note() and self._live.try_action(self._study.redo):
            self.advance()

    def toggle_flag(self) -> None:
        if question := self.question:
            self._live.try_action(lambda: self._study.flag(question, not self._study.is_flagged(question)))
            self._show_state()

    def toggle_plots(self) -> None:
        self._plots_wanted = self.plots.isHidden()
        self.plots.setVisible(self._plots_wanted)
        self._live.try_action(lambda: preferences.remember_layout({"plots": "on" * bool(self._plots_wanted)}))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plots.setVisible(
            self.width() - self.panel.width() >= PLOTS_NEED_WIDTH if self._plots_wanted is None else self._plots_wanted
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.viewer.shown_at = None
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        name, key = keys.key_name(event), event.key()
        if self.panel.note.hasFocus():
            if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
                self.setFocus()
        elif self.panel.buttons.search.hasFocus():
            self._end_search(key)
        elif key == Qt.Key.Key_Slash and self.panel.buttons.search.isVisible():
            self.panel.buttons.search.setFocus()
        elif not name and key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.viewer.zoom_by(-1 if key == Qt.Key.Key_Minus else 1)
        elif answer := self.panel.buttons.answer_of(name):
            self.answer(answer)
        elif action := {FLAG_KEY: self.toggle_flag, NOTE_KEY: self.panel.note.setFocus}.get(name):
            action()
        elif not name:
            self._navigate(key)

    def _end_search(self, key: int) -> None:
        found = self.panel.buttons.best_match() if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) else None
        if found or key == Qt.Key.Key_Escape:
            self.panel.buttons.search.clear()
            self.setFocus()
        if found:
            self.answer(found)

    def _navigate(self, key: int) -> None:
        if key == Qt.Key.Key_Backspace:
            self.undo()
        elif key == Qt.Key.Key_Space:
            self.viewer.toggle_zoom()
        elif key == Qt.Key.Key_Escape:
            self.advance()
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self.question in self._batch:
            self._reopen(self._batch.index(self.question) + (1 if key == Qt.Key.Key_Right else -1))

    def _reopen(self, index: int) -> None:
        if 0 <= index < len(self._batch) and self._save_note():
            if self._study.answer_to(self._batch[index]):
                self._show(self._batch[index])
            else:
                self.advance()

    def _show(self, question: Question | None) -> None:
        moved_on = (question and question.batch) != (self.question and self.question.batch)
        if question is None or question != self.question:
            self._previous, self.question = self.question, question
            self._batch = self._study.batch_of(question) if question else []
            self.viewer.show_message("" if question else self._nothing_to_ask())
            self.panel.note.setText(self._study.note_on(question) if question else "")
            self._show_beside()
            self._load_ahead()
            self._show_picture()
        self._show_state()
        if self.isVisible():
            self.setFocus()
        if moved_on:
            self.batch_changed.emit()

    def _nothing_to_ask(self) -> str:
        if self._study.loop.is_catching_up:
            return "Finding images…"
        if self._study.only_disputed:
            return NO_DISPUTES
        disputed = len(self._study.review.disputed())
        return FINISHED + (f"\nDisputed images still to decide on the Review page: {disputed:,}." if disputed else "")

    def _show_beside(self) -> None:
        settings = self._study.settings
        self.metadata_for.setVisible(bool(settings.shown_columns or settings.show_views))
        self.metadata_for.show_context(*self._study.metadata_for(self.question) if self.question else ([], []))

    def _show_picture(self) -> None:
        picture = self._pictures.get(Wanted.of(self.question)) if self.question else None
        if picture and picture is not self.viewer.picture:
            self.viewer.show_picture(
                picture, f"This image cannot be shown: {picture.problem}.\nAnswer “Unusable image” to pass over it."
            )

    def _show_state(self) -> None:
        study, question = self._study, self.question
        given = study.answer_to(question) if question else None
        self.panel.show_state(given, flagged=bool(question and study.is_flagged(question)), enabled=bool(question))
        self.panel.undo.setEnabled(study.can_undo)
        self.panel.redo.setEnabled(study.can_redo)
        self._show_strip()
        feedback = study.feedback()
        if given:
            self._say("Reopened. Answer again to change it, or press Esc to go on.", "notice")
        elif feedback and 0 <= study.answers - feedback[-1].answers < FEEDBACK_SHOWN_FOR:
            self._say(wording.feedback_line(feedback[-1], study.has_references), "notice")
        else:
            place = (
                f"Image {self._batch.index(question) + 1} of {len(self._batch)}  ·  " if question in self._batch else ""
            )
            self._say(f"{place}{study.answers:,} answered and saved", "quiet")

    def _say(self, message: str, look: str) -> None:
        self.line.setText(message)
        set_look(self.line, look)

    def _show_strip(self) -> None:
        study, tiles = self._study, []
        for question in self._batch:
            picture = self._thumbnails.get(Wanted.of(question))
            image = picture.levels[0] if picture and picture.levels else None
            tiles.append(
                Tile(image, bool(study.answer_to(question)), study.is_flagged(question), question == self.question)
            )
        self.strip.show_tiles(tiles)

    def _catch_up(self) -> None:
        """The work that can wait until the image is on screen."""
        if self.question:
            self._look_ahead()

    def _look_ahead(self) -> None:
        self._upcoming = self._study.upcoming()
        self._load_ahead()

    def _load_ahead(self) -> None:
        wanted = self.question, *self._upcoming, self._previous
        self._pictures.want([Wanted.of(question) for question in wanted if question])
        next_batch = self._study.batch_of(self._upcoming[-1]) if self._upcoming else []
        self._thumbnails.want([Wanted.of(question) for question in self._batch + next_batch])

    def _pool_changed(self) -> None:
        if self.question is None or self.viewer.picture.problem:
            self.start_afresh()

    def _save_note(self) -> bool:
        question, note = self.question, self.panel.note.text().strip()
        if question is None or note == self._study.note_on(question):
            return True
        return self._live.try_action(lambda: self._study.note(question, note))
