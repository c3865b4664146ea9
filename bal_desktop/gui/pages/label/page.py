"""The page where the reader works: one image, one key."""

import time

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from bal_desktop.demo.practice import GUIDE
from bal_desktop.gui import keys
from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.image_loader import Picture, Wanted
from bal_desktop.gui.pages.label.metadata_panel import MetadataPanel
from bal_desktop.gui.pages.label.preloader import Preloader
from bal_desktop.gui.pages.label.strip import Strip, StripItem
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.answers import AnswerPanel
from bal_desktop.gui.widgets.basics import column, row, set_look, text
from bal_desktop.gui.widgets.key_page import KeyPage
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.gui.widgets.viewer import Viewer
from bal_desktop.study import FLAG_KEY, NOTE_KEY, NoClass, Question
from bal_desktop.text import wording

SAVE_NOTE_MS = 800
FEEDBACK_SHOWN_FOR = 3
"""The line about the controls stays for this many answers."""
PLOTS_WIDTH = 300
PLOTS_NEED_WIDTH = 916
"""Unless the user has said otherwise, the plots show where they and the image have this much room together."""
PLOTS_SWITCH = "plots"
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)

FINDING_IMAGES = "Finding images…"
ONE_MOMENT = "One moment…"
LOOKING_FOR_IMAGE = "Looking for this image…"
BLOCKED = "Labelling goes on once the problem above is solved."
NO_DISPUTES = "No disputed image is left for you, and every answer is saved."
FINISHED = "Nothing is left to ask, and every answer is saved.\nExport the labels from the File menu."
REOPENED = "Reopened. Answer again to change it, or press Esc to go on."


class LabelPage(KeyPage):
    """Shows one question, with its batch and the plots, and takes the answer.

    News from the background only ever fills an empty viewer. It leaves alone an image that is on screen, its zoom and
    its note, unless the whole image folder has gone.
    """

    batch_changed = Signal()
    """The question on screen is from another batch than the one before."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        settings = self._study.settings
        self.question: Question | None = None
        """The question on screen. It is the study's next one, unless the reader has reopened another."""
        self._batch: list[Question] = []
        self._file_was_looked_for = False
        self._plots_wanted = layout_memory.saved_switch(PLOTS_SWITCH)
        self.preloader = Preloader(self._study, self)

        self.metadata_panel = MetadataPanel()
        self.viewer = Viewer()
        self.panel = AnswerPanel(settings)
        self.plots = Plots(len(settings.classes), large=False)
        self.plots.setFixedWidth(PLOTS_WIDTH)
        self.plots.hide()
        self.strip = Strip(settings.batch_size)
        self.line = text()
        self.line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

        middle = row(self.metadata_panel, self.viewer, self.panel, self.plots, spacing=4)
        layout = column(middle, self.strip, self.line, spacing=4)
        if settings.synthetic:
            layout.insertWidget(0, text(GUIDE, "quiet", wrap=True))
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretchFactor(middle, 1)
        self.setLayout(layout)

        self._save_note_soon = QTimer(self, singleShot=True, interval=SAVE_NOTE_MS)
        self._connect()

    def _connect(self) -> None:
        self.panel.buttons.answered.connect(self.answer)
        self.panel.flag.clicked.connect(self.toggle_flag)
        self.panel.undo.clicked.connect(self.undo)
        self.panel.redo.clicked.connect(self.redo)
        self.panel.note.editingFinished.connect(self._save_note)
        self.panel.note.textEdited.connect(lambda: self._save_note_soon.start())
        self._save_note_soon.timeout.connect(self._save_note)
        self.strip.chosen.connect(self._reopen)

        queued = Qt.ConnectionType.QueuedConnection
        self.preloader.pictures.loaded.connect(self._show_picture, queued)
        self.preloader.thumbnails.loaded.connect(self._show_strip, queued)
        self.viewer.painted.connect(self.preloader.look_ahead, queued)

        model = self._model
        model.planned.connect(self.preloader.look_ahead)
        model.round_applied.connect(self.preloader.look_ahead)
        model.revised.connect(self._start_afresh)
        model.assessed.connect(self._advance_if_waiting)
        model.loop_failed.connect(self._advance_if_waiting)
        model.pool_changed.connect(self._follow_files)
        model.scan_ended.connect(self._follow_files)

    # Commands

    def advance(self) -> None:
        """Show the study's next question, or say why there is none."""
        self._save_note()
        if self._study.loop.images_are_missing or not self._model.try_action(self._show_next):
            self._show(None)
            self.viewer.show_message(BLOCKED)

    def answer(self, answer: str) -> None:
        """Save an answer to the question on screen and go on, provided that the reader has seen its image."""
        if self._save_answer(answer):
            self.advance()
        else:
            self._show_state()  # A click that gave no answer has still checked its button.

    def undo(self) -> None:
        """Withdraw the last answer, and show its question."""
        if self._can_undo() and self._save_note():
            self._model.try_action(lambda: self._show(self._study.undo()))

    def redo(self) -> None:
        """Let the answer that was undone count again, and go on."""
        if self._study.can_redo and self._save_note() and self._model.try_action(self._study.redo):
            self.advance()

    def toggle_flag(self) -> None:
        """Flag the question on screen, or clear its flag."""
        question = self.question
        if question:
            flagged = self._study.is_flagged(question)
            self._model.try_action(lambda: self._study.flag(question, flagged=not flagged))
            self._show_state()

    def toggle_plots(self) -> None:
        """Show or hide the plots, and remember that."""
        self._plots_wanted = self.plots.isHidden()
        self.plots.setVisible(self._plots_wanted)
        layout_memory.remember_switch(PLOTS_SWITCH, on=self._plots_wanted)

    def shut(self) -> None:
        """Save the note and let go of the question, before the study closes."""
        self._save_note()
        self.question = None
        self._batch = []
        self.preloader.move_to(None, [])

    def _save_answer(self, answer: str) -> bool:
        question = self.question
        shown_at = self.viewer.shown_at
        if question is None or shown_at is None:
            return False
        # An image that cannot be shown can only be passed over, and not while a scan may still find it.
        if self.viewer.picture.problem and (answer != NoClass.UNUSABLE or self._study.loop.is_scanning):
            return False
        seconds = round(time.monotonic() - shown_at, 3)
        return self._save_note() and self._model.try_action(lambda: self._study.answer(question, answer, seconds))

    def _save_note(self) -> bool:
        """Save the note if it has changed, and return whether it is now saved."""
        question = self.question
        note = self.panel.note.text().strip()
        if question is None or note == self._study.note_on(question):
            return True
        return self._model.try_action(lambda: self._study.note(question, note))

    def _can_undo(self) -> bool:
        return self._study.can_undo and not self._study.loop.images_are_missing

    def _reopen(self, place: int) -> None:
        """Show the batch's question at that place if it is answered, or else the next one to answer."""
        if not 0 <= place < len(self._batch) or not self._save_note():
            return
        if self._study.answer_to(self._batch[place]):
            self._show(self._batch[place])
        else:
            self.advance()

    # Events

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the plots if the user wants them, or if they have not said, where there is room."""
        has_room = self.width() - self.panel.width() >= PLOTS_NEED_WIDTH
        self.plots.setVisible(has_room if self._plots_wanted is None else self._plots_wanted)

    def showEvent(self, event: QShowEvent) -> None:
        """Take the keyboard, and time the answer from the next paint."""
        self.viewer.shown_at = None
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Act on a key. While the note or the search has the keyboard, only the keys that leave it count."""
        key = event.key()
        name = keys.key_name(event)
        search = self.panel.buttons.search
        if self.panel.note.hasFocus():
            if key in (*ENTER_KEYS, Qt.Key.Key_Escape):
                self.setFocus()
        elif search.hasFocus():
            self._press_in_search(key)
        elif key == Qt.Key.Key_Slash and search.isVisible():
            search.setFocus()
        elif name:
            self._press_character(name)
        else:
            self._press_other(key)

    def _press_in_search(self, key: int) -> None:
        found = self.panel.buttons.best_match() if key in ENTER_KEYS else None
        if found or key == Qt.Key.Key_Escape:
            self.panel.buttons.search.clear()
            self.setFocus()
        if found:
            self.answer(found)

    def _press_character(self, name: str) -> None:
        answer = self.panel.buttons.answer_of(name)
        if answer:
            self.answer(answer)
        elif name == FLAG_KEY:
            self.toggle_flag()
        elif name == NOTE_KEY:
            self.panel.note.setFocus()

    def _press_other(self, key: int) -> None:
        place = self._place_in_batch()
        if key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
            self.viewer.zoom_by(1)
        elif key == Qt.Key.Key_Minus:
            self.viewer.zoom_by(-1)
        elif key == Qt.Key.Key_Space:
            self.viewer.toggle_zoom()
        elif key == Qt.Key.Key_Backspace:
            self.undo()
        elif key == Qt.Key.Key_Escape:
            self.advance()
        elif key == Qt.Key.Key_Left and place is not None:
            self._reopen(place - 1)
        elif key == Qt.Key.Key_Right and place is not None:
            self._reopen(place + 1)

    # News from the study

    def _start_afresh(self) -> None:
        """Ask again, after the user has changed elsewhere what is asked, or of whom."""
        self._save_note()
        self.question = None
        self.advance()

    def _advance_if_waiting(self) -> None:
        if self.question is None or self._study.loop.images_are_missing:
            self.advance()

    def _follow_files(self) -> None:
        """Take in what a scan has found: files may have come back, moved, changed or gone."""
        self.preloader.forget_failures()
        if self.question is None or self._study.loop.images_are_missing:
            self.advance()
            return
        self._batch = self._study.batch_of(self.question)
        place = self._place_in_batch()
        if self.viewer.picture.levels:
            self.preloader.move_to(self.question, self._batch)
            self._show_state()
        elif place is not None:
            self._show(self._batch[place])
        elif not self._study.loop.is_scanning:  # A scan loses a file that has moved before it finds it again.
            self.advance()

    # Showing

    def _show_next(self) -> None:
        question = self._study.next_question()
        self._show(question)
        if question is None:
            self._say_why_nothing_is_asked()

    def _show(self, question: Question | None) -> None:
        """Put a question on screen. If it is there already, its image, zoom and note stay as they are."""
        before = self.question
        is_same = before is not None and question is not None and before.id == question.id
        self.question = question
        self._batch = self._study.batch_of(question) if question else []
        self.preloader.move_to(question, self._batch)
        if not is_same:
            self._file_was_looked_for = False
            self.viewer.show_message("")
            self.panel.note.setText(self._study.note_on(question) if question else "")
            self._show_metadata()
            if self.isVisible():
                self.setFocus()
        self._show_picture()
        self._show_state()
        if _batch_number(before) != _batch_number(question):
            self.batch_changed.emit()

    def _say_why_nothing_is_asked(self) -> None:
        loop = self._study.loop
        if loop.is_catching_up:
            self.viewer.show_message(FINDING_IMAGES if loop.is_scanning else ONE_MOMENT)
        elif self._study.only_disputed:
            self.viewer.show_message(NO_DISPUTES)
        else:
            self.viewer.show_message(FINISHED)
            self._model.submit(self, lambda study, _: len(study.review.disputed()), self._mention_disputes)

    def _mention_disputes(self, count: int) -> None:
        if count and self.viewer.message == FINISHED:
            self.viewer.show_message(f"{FINISHED}\nDisputed images still to decide on the Review page: {count:,}.")

    def _show_metadata(self) -> None:
        settings = self._study.settings
        self.metadata_panel.setVisible(bool(settings.shown_columns))
        views, cells, _ = self._study.presentation(self.question) if self.question else ((), (), False)
        self.metadata_panel.show_metadata(cells, views[1:])

    def _show_picture(self) -> None:
        """Show the question's picture, if it has just become ready."""
        if self.question is None or self.viewer.picture.levels:
            return
        picture = self.preloader.pictures.get(Wanted.of(self.question))
        if picture is None or picture is self.viewer.picture:
            return
        if picture.problem:
            self._show_picture_problem(picture)
        else:
            self.viewer.show_picture(picture)

    def _show_picture_problem(self, picture: Picture) -> None:
        """Say that an image cannot be shown, but only once a scan has looked for it: it may just have moved."""
        loop = self._study.loop
        if not self._file_was_looked_for and not loop.is_scanning:
            loop.rescan()
        self._file_was_looked_for = True
        if loop.is_scanning:
            self.viewer.show_message(LOOKING_FOR_IMAGE)
        else:
            message = f"This image cannot be shown: {picture.problem}.\nAnswer “Unusable image” to pass over it."
            self.viewer.show_picture(picture, message)

    def _show_state(self) -> None:
        """Bring the buttons, the strip and the line below it up to date."""
        study = self._study
        question = self.question
        given = study.answer_to(question) if question else None
        flagged = question is not None and study.is_flagged(question)
        self.panel.show_state(given, flagged=flagged, enabled=question is not None)
        self.panel.undo.setEnabled(self._can_undo())
        self.panel.redo.setEnabled(study.can_redo)
        self._show_strip()
        notice = REOPENED if given else self._recent_feedback()
        self.line.setText(notice or self._count_line())
        set_look(self.line, "notice" if notice else "quiet")

    def _recent_feedback(self) -> str:
        feedback = self._study.last_feedback()
        if feedback and 0 <= self._study.answers - feedback.answers < FEEDBACK_SHOWN_FOR:
            return wording.feedback_line(feedback, self._study.has_references)
        return ""

    def _count_line(self) -> str:
        saved = f"{self._study.answers:,} answered and saved"
        place = self._place_in_batch()
        return saved if place is None else f"Image {place + 1} of {len(self._batch)}  ·  {saved}"

    def _show_strip(self) -> None:
        current = self._place_in_batch()
        items = []
        for place, question in enumerate(self._batch):
            picture = self.preloader.thumbnails.get(Wanted.of(question))
            item = StripItem(
                image=picture.levels[0] if picture and picture.levels else None,
                answered=self._study.answer_to(question) is not None,
                flagged=self._study.is_flagged(question),
                current=place == current,
            )
            items.append(item)
        self.strip.show_items(items)

    def _place_in_batch(self) -> int | None:
        """Return where the question on screen stands in its batch, which it has left if its file has gone."""
        ids = [question.id for question in self._batch]
        if self.question is None or self.question.id not in ids:
            return None
        return ids.index(self.question.id)


def _batch_number(question: Question | None) -> int | None:
    return question.batch if question else None
