"""The page where the reader works: one case, one key."""

import time
from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent

from bal_desktop.demo.practice import GUIDE
from bal_desktop.gui.desk.answer_page import AnswerPage
from bal_desktop.gui.desk.strip import Strip, StripItem
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.image_loader import Picture
from bal_desktop.gui.pages.label.plot_fold import PlotFold
from bal_desktop.gui.pages.label.preloader import Preloader
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import text
from bal_desktop.gui.widgets.thumbnails import loaded_thumbnail
from bal_desktop.study import Feedback, FieldValue, NoClass, Question
from bal_desktop.text import desk, wording

FEEDBACK_SHOWN_FOR = 3
"""The line about the controls stays for this many answers."""

FINDING_IMAGES = "Finding images…"
ONE_MOMENT = "One moment…"
LOOKING_FOR_IMAGE = "Looking for this image…"
BLOCKED = "Labelling goes on once the problem below is solved."
OTHER_CASES = "For other cases, click Reader at the top."
NO_DISPUTES = f"No disputed image is left for you, and every answer is saved.\n{OTHER_CASES}"
SHARE_DONE = f"You have answered your share of the other readers’ cases, and every answer is saved.\n{OTHER_CASES}"
SEND_BACK = "You have answered every case, and every answer is saved.\nClose the study, and send its whole folder back."
FINISHED = "Nothing is left to ask, and every answer is saved.\nExport the labels from the File menu."
REOPENED = "Reopened. Answer again to change it, or press Esc to go on."


class LabelPage(AnswerPage):
    """Shows one question, with its batch and the plots, and takes the answer.

    News from the background only ever fills an empty viewer. It leaves alone a case that is on screen, its zoom, its
    fields and its note, unless the whole image folder has gone.
    """

    batch_changed = Signal()
    """The question on screen is from another batch than the one before."""
    answered = Signal()
    """An answer is saved, and the next question has not been painted yet."""

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__(model, viewing)
        settings = self._study.settings
        self.question: Question | None = None
        """The question on screen. It is the study's next one, unless the reader has reopened another."""
        self._reader = self._study.expert
        self._batch: list[Question] = []
        self._feedback: Feedback | None = None
        """It is given only between batches."""
        self._file_was_looked_for = False
        self._seconds_before_skip: dict[int, float] = {}
        self._drafts: dict[int, Mapping[str, FieldValue]] = {}
        """The fields that are set on questions which have no answer yet."""
        self.preloader = Preloader(self._study, self)

        self.fold = PlotFold(len(settings.classes), self, has_model=not settings.is_sent)
        self.plots = self.fold.plots
        self.side.parts.addWidget(self.plots, stretch=2)
        self.last_line.insertWidget(1, self.fold.button)
        self.strip = Strip("This batch", settings.batch_size)
        if settings.synthetic:
            self.below.addWidget(text(GUIDE, "quiet", wrap=True))
        self.below.addWidget(self.strip)
        self.redo_button = self.panel.add_command("Redo", "Ctrl+Y")
        self.skip_button = self.panel.add_command("Skip", "Right")
        self._connect()

    def _connect(self) -> None:
        self.redo_button.clicked.connect(self.redo)
        self.skip_button.clicked.connect(self.skip)
        self.panel.fields.edited.connect(self._keep_fields)
        self.strip.chosen.connect(self.finish_typing)
        self.strip.chosen.connect(self._reopen)
        self.fold.toggled.connect(self.fit_side)

        queued = Qt.ConnectionType.QueuedConnection
        self.case.view_failed.connect(self._look_for_file)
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
        self.save_note()
        if self._study.loop.images_are_missing or not self._model.try_action(self._show_next):
            self._show(None)
            self.viewer.show_message(BLOCKED)

    def may_answer(self, answer: str) -> bool:
        """Return whether the reader has seen the case. One that cannot be shown can only be passed over."""
        if self.viewer.picture.problem and self.case_was_seen():
            return answer == NoClass.UNUSABLE and not self._study.loop.is_scanning
        return self.question is not None and super().may_answer(answer)

    def record(self, answer: str, fields: Mapping[str, FieldValue]) -> None:
        """Save an answer to the question on screen, and go on."""
        question = self.question
        assert question
        seconds = self._seconds_on(question)
        whole_case = self.presentation.is_whole_case
        if self._model.try_action(lambda: self._study.answer(question, answer, seconds, fields, whole_case=whole_case)):
            self._seconds_before_skip.pop(question.id, None)
            self._drafts.pop(question.id, None)
            self.advance()
            self.answered.emit()
        else:
            self.show_state()

    def skip(self) -> None:
        """Put the question on screen off for now, and go on."""
        question = self.question
        if question and self.case_was_seen() and not self._study.answer_to(question) and self.save_note():
            self._seconds_before_skip[question.id] = self._seconds_on(question)
            if self._model.try_action(lambda: self._study.skip(question)):
                self.advance()

    def undo(self) -> None:
        """Withdraw the last answer, and show its question."""
        if self._can_undo() and self.save_note():
            self._model.try_action(lambda: self._show(self._study.undo()))

    def redo(self) -> None:
        """Let the answer that was undone count again, and go on."""
        if self._study.can_redo and self.save_note() and self._model.try_action(self._study.redo):
            self.advance()

    def toggle_flag(self) -> None:
        """Flag the question on screen, or clear its flag."""
        question = self.question
        if question:
            flagged = self._study.is_flagged(question)
            self._model.try_action(lambda: self._study.flag(question, flagged=not flagged))
            self._model.flags_changed.emit()
            self.show_state()

    def write_note(self, note: str) -> None:
        """Save the note of the question on screen."""
        if self.question and note != self._study.note_on(self.question):
            self._study.note(self.question, note)

    def step(self, steps: int) -> None:
        """Reopen the nearest answered case of the batch on that side. To the right of an unanswered one, skip it."""
        place = self._place_in_batch()
        if place is None:
            return
        if steps > 0 and not self._study.answer_to(self._batch[place]):
            self.skip()
            return
        places = range(place + 1, len(self._batch)) if steps > 0 else reversed(range(place))
        nearest = next((other for other in places if self._study.answer_to(self._batch[other])), None)
        if nearest is not None:
            self._reopen(nearest)
        elif steps > 0:
            self.advance()

    def go_back(self) -> None:
        """Go on from a reopened case."""
        self.advance()

    def shut(self) -> None:
        """Let go of the question, before the study closes."""
        self.question = None
        self._batch = []
        self.preloader.move_to(None, [])

    def _keep_fields(self) -> None:
        """Save a changed field of a reopened case at once. Of any other case, keep it for when that comes back."""
        study = self._study
        question = self.question
        if question is None:
            return
        given = study.answer_to(question)
        if given is None:
            self._drafts[question.id] = self.panel.fields.values
        elif (fields := self.entered_fields()) != study.fields_on(question):
            whole_case = self.presentation.is_whole_case
            self._model.try_action(lambda: study.answer(question, given, None, fields, whole_case=whole_case))
            self.show_state()

    def _seconds_on(self, question: Question) -> float:
        looked = time.monotonic() - self.viewer.shown_at if self.viewer.shown_at else 0
        return round(looked + self._seconds_before_skip.get(question.id, 0), 3)

    def _can_undo(self) -> bool:
        return self._study.can_undo and not self._study.loop.images_are_missing

    def _reopen(self, place: int) -> None:
        """Show the batch's question at that place if it is answered, or else the next one to answer."""
        if not self.save_note():
            return
        if self._study.answer_to(self._batch[place]):
            self._show(self._batch[place])
        else:
            self.advance()

    # News from the study

    def _start_afresh(self) -> None:
        """Ask again, after the user has changed elsewhere what is asked, how it is shown, or of whom."""
        self.preloader.start_afresh()
        if self._reader != self._study.expert:
            self._reader = self._study.expert
            self._seconds_before_skip = {}
            self._drafts = {}
            self._show(None)
        self.advance()
        if self.question and self._study.presentation(self.question) != self.presentation:
            self.show_case(self.question)

    def _advance_if_waiting(self) -> None:
        if self.question is None or self._study.loop.images_are_missing:
            self.advance()

    def _follow_files(self) -> None:
        """Take in what a scan has found: files may have come back, moved, changed or gone."""
        self.preloader.start_afresh()
        if self.question is None or self._study.loop.images_are_missing:
            self.advance()
            return
        self._batch = self._study.batch_of(self.question)
        place = self._place_in_batch()
        if place is not None:
            self._show(self._batch[place])
            self._follow_views(self._batch[place])
        elif self.viewer.picture.levels:
            self.show_state()
        elif not self._study.loop.is_scanning:  # A scan loses a file that has moved before it finds it again.
            self.advance()

    def _follow_views(self, question: Question) -> None:
        """Show a case again if a view of it has failed, or if the scan has found another."""
        if self.case.has_failures or len(self.views_of(question)) > len(self.presentation.views):
            self.show_case(question)

    def _look_for_file(self) -> None:
        if not self._file_was_looked_for and not self._study.loop.is_scanning:
            self._study.loop.rescan()
        self._file_was_looked_for = True

    # Showing

    def showEvent(self, event: QShowEvent) -> None:
        """Show any flag or note that has been changed on another page."""
        super().showEvent(event)
        self.show_state()

    def fit_side(self) -> None:
        """Give the side panel the width that the case or the plots need."""
        room = self.side_room()
        self.side.setFixedWidth(max(self.fold.fit(room), room if self.side.shows_case else 0))

    def show_failure(self, picture: Picture) -> None:
        """Say that a case cannot be shown, but only once a scan has looked for it: it may just have moved."""
        if self._study.loop.is_scanning:
            self.viewer.show_message(LOOKING_FOR_IMAGE)
        else:
            message = f"This image cannot be shown: {picture.problem}.\nAnswer “Unusable” to pass over it."
            self.viewer.show_picture(picture, message)

    def show_state(self) -> None:
        """Bring the buttons, the strip and the line below it up to date."""
        study = self._study
        question = self.question
        given = study.answer_to(question) if question else None
        flagged = question is not None and study.is_flagged(question)
        self.panel.show_state(given, flagged=flagged, enabled=question is not None)
        if not self.panel.note.isModified() and not self.panel.note.hasFocus():
            self.panel.note.setText(study.note_on(question) if question else "")
        self.panel.undo.setEnabled(self._can_undo())
        self.redo_button.setEnabled(study.can_redo)
        self.skip_button.setEnabled(question is not None and not given)
        self._show_strip()
        notice = REOPENED if given else self._recent_feedback()
        self.show_line(notice or self._count_line(), stands_out=bool(notice))

    def _show_next(self) -> None:
        question = self._study.next_question()
        self._show(question)
        if question is None:
            self._say_why_nothing_is_asked()

    def _show(self, question: Question | None) -> None:
        """Put a question on screen. If it is there already, its image, zoom, fields and note stay as they are."""
        study = self._study
        before = self.question
        self.question = question
        self._batch = study.batch_of(question) if question else []
        self.preloader.move_to(question, self._batch)
        if before is None or question is None or before.id != question.id:
            self._file_was_looked_for = False
            self.show_case(question)
            if question:
                self.show_entries(study.note_on(question), self._drafts.get(question.id, study.fields_on(question)))
            else:
                self.show_entries("", {})
            if self.isVisible():
                self.setFocus()
        if _batch_number(before) != _batch_number(question):
            self._feedback = study.last_feedback()
            self.batch_changed.emit()
        self.show_state()

    def _say_why_nothing_is_asked(self) -> None:
        loop = self._study.loop
        if loop.is_catching_up:
            self.viewer.show_message(FINDING_IMAGES if loop.is_scanning else ONE_MOMENT)
        elif self._study.only_disputed:
            self.viewer.show_message(NO_DISPUTES)
        elif self._study.settings.is_sent:
            self.viewer.show_message(SEND_BACK)
        elif self._study.overlap:
            self.viewer.show_message(SHARE_DONE)
        else:
            self.viewer.show_message(FINISHED)
            self._model.submit(self, lambda study, _: len(study.review.disputed()), self._mention_disputes)

    def _mention_disputes(self, count: int) -> None:
        if count and self.viewer.message == FINISHED:
            self.viewer.show_message(
                f"{FINISHED}\nThe Review page has {wording.counted(count, 'case')} still to decide."
            )

    def _recent_feedback(self) -> str:
        feedback = self._feedback
        if feedback and 0 <= self._study.answers - feedback.answers < FEEDBACK_SHOWN_FOR:
            return wording.feedback_line(feedback, self._study.has_references)
        return ""

    def _count_line(self) -> str:
        place = self._place_in_batch()
        sitting = self._study.sitting
        parts = [
            "" if place is None else f"Case {place + 1} of {len(self._batch)}",
            f"{self._study.own_answer_count:,} answered and saved",
            desk.workload_line(sitting.workload(), sitting.target) if any(sitting.target) else "",
        ]
        return "  ·  ".join(part for part in parts if part)

    def _show_strip(self) -> None:
        study = self._study
        current = self._place_in_batch()
        items = []
        for place, question in enumerate(self._batch):
            given = study.answer_to(question)
            item = StripItem(
                image=loaded_thumbnail(self.preloader.thumbnails, self.preloader.views_of(question)[0]),
                caption=desk.short_title(given, study.classes) if given else "",
                tip=f"{wording.answer_title(given, study.classes)}. Click to reopen it." if given else "",
                flagged=study.is_flagged(question),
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
