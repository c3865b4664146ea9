"""Who is answering, what they are asked, and what they answer."""

from collections.abc import Iterable, Mapping

from bal_desktop.core import answering, sittings
from bal_desktop.core.clinical_metadata import ClinicalMetadata
from bal_desktop.core.fields import still_valid
from bal_desktop.expert.advice import Condition
from bal_desktop.reports.presentation import Presentation, present
from bal_desktop.scheduling.queue import Question
from bal_desktop.spelling import writable
from bal_desktop.store import events
from bal_desktop.store.records import Answer
from bal_desktop.study.facets.base import StudyBase
from bal_desktop.study.loop import LOOK_AHEAD
from bal_desktop.study.review import Identified, checked_images, image_of


class Asking(StudyBase):
    """The methods that a reader's work goes through."""

    # Readers

    def begin_sitting(
        self, expert: str | None = None, only_disputed: bool | None = None, overlap: float | None = None
    ) -> None:
        """Start a new sitting, in which the reader counts as rested.

        Args:
            expert: Who answers from now on. Without a name, it is whoever answered last.
            only_disputed: Whether they are given just the disputed images, for a second opinion.
            overlap: Give them just this random share of the cases that others have answered: 1 for all, and 0 to go
                on with the pool. With neither this nor `only_disputed`, a reader who stays keeps what they had.
        """
        log = self._state.log
        earlier_reader = log.expert
        earlier_cases = log.only_disputed, log.overlap
        sittings.begin_sitting(self._state, expert, only_disputed, overlap)
        if earlier_reader not in ("", log.expert) or (log.only_disputed, log.overlap) != earlier_cases:
            self.loop.revise(keep_batch=False)

    @property
    def only_disputed(self) -> bool:
        """Whether the present reader is given just the disputed images."""
        return self._state.log.only_disputed

    @property
    def overlap(self) -> float:
        """The share of other readers' cases that the present reader is given in place of the pool, or 0."""
        return self._state.log.overlap

    @property
    def break_advised(self) -> bool:
        """Whether the reader seems tired. It stays true until the next sitting or a dismissal."""
        return self.break_advice() is not None

    def break_advice(self) -> Condition | None:
        """Return the grounds for a break, if one is advised."""
        return self.loop.break_advice()

    def dismiss_break_advice(self) -> None:
        """Withdraw the advice, and give none for the next 60 answers of this sitting."""
        self.loop.advisor.dismiss()

    # Asking

    def next_question(self) -> Question | None:
        """Return the question to ask, the same one until it is answered, or None when nothing is left.

        It never waits for a round. With a started loop, None is final only once `loop.is_catching_up` is false.
        """
        record = self.loop.next_question()
        return self._queue.to_question(record) if record else None

    def upcoming(self) -> list[Question]:
        """Return the next few questions that are planned, so that their images can be loaded ahead."""
        return [self._queue.to_question(record) for record in self._queue.askable()[:LOOK_AHEAD]]

    def batch_of(self, question: Question) -> list[Question]:
        """Return the questions of the same batch that the present reader may see, in order."""
        return [self._queue.to_question(record) for record in self._queue.batch(question.batch)]

    def ask_next(self, images: Iterable[int]) -> int:
        """Put images, numbered as in an inspection, before all other questions, and return how many were queued."""
        self._state.database.check_writable()
        return self.loop.put_first(checked_images(self._state, images))

    @property
    def metadata(self) -> ClinicalMetadata:
        """The columns that could be shown with a question, and why some must not be."""
        return self._state.metadata

    def presentation(self, case: Identified) -> Presentation:
        """Return what is to be shown of a question or a case: the views of its lesion, and facts such as the age."""
        return present(self._state, image_of(self._state, case), case.turn if isinstance(case, Question) else 0)

    def skip(self, question: Question) -> None:
        """Put a question off until the end of its batch, or of the next one. That is not saved."""
        self._state.database.check_writable()
        self._queue.skip(self._queue.record_of(question))

    # Answering

    def answer(
        self,
        question: Question,
        answer: str,
        seconds: float | None = None,
        fields: Mapping[str, object] | None = None,
        *,
        whole_case: bool = False,
    ) -> None:
        """Record an answer in place of any earlier one. It is on disk when this returns.

        Args:
            question: One of the present reader's questions.
            answer: A class, "other", "unsure" or "unusable".
            seconds: How long the reader looked at the image.
            fields: Values for any of the study's fields, by name. They are saved and undone with the answer.
            whole_case: Whether the reader had every view before them. "unsure" and "unusable" then hold for all.
        """
        record = self._queue.record_of(question)
        answering.record_answer(self._state, record, answer, seconds, fields, whole_case=whole_case)
        self.loop.wake()

    def undo(self) -> Question | None:
        """Withdraw the reader's last answer and return its question, if there is one."""
        return self._take_back_or_again(events.Undone(), self._state.log.undoable)

    def redo(self) -> Question | None:
        """Let the answer that was last undone count again, and return its question, if there is one."""
        return self._take_back_or_again(events.Redone(), self._state.log.redoable)

    @property
    def can_undo(self) -> bool:
        """Whether the reader has an answer to withdraw."""
        return bool(self._state.log.undoable)

    @property
    def can_redo(self) -> bool:
        """Whether an answer was undone and none has been given since."""
        return bool(self._state.log.redoable)

    def flag(self, question: Question, flagged: bool = True) -> None:
        """Flag a question for follow-up, or clear its flag."""
        self._state.log.record(events.Flagged(flagged=bool(flagged)), target=self._queue.record_of(question).key)

    def note(self, question: Question, text: str) -> None:
        """Write a question's note, in place of any earlier one."""
        self._state.log.record(events.Noted(writable(text)), target=self._queue.record_of(question).key)

    def answer_to(self, question: Question) -> str | None:
        """Return the answer that counts for a question, if it has one."""
        answer = answering.last_word(self._state.log, question.id)
        return answer.value if answer else None

    def fields_on(self, question: Question) -> dict[str, events.FieldValue]:
        """Return the fields of a question's answer, or of the one that has just been undone."""
        log = self._state.log
        undone = [answer for answer in map(log.answer, log.redoable) if answer.question == question.id]
        return self.fields_of(answering.last_word(log, question.id) or (undone[0] if undone else None))

    def fields_of(self, answer: Answer | None) -> dict[str, events.FieldValue]:
        """Return those of an answer's fields that could be given again. The study's may have changed since."""
        return still_valid(self.fields, answer.fields) if answer else {}

    def is_flagged(self, question: Question) -> bool:
        """Return whether a question is flagged."""
        return question.id in self._state.log.flagged

    def note_on(self, question: Question) -> str:
        """Return a question's note, which may be empty."""
        return self._state.log.notes.get(question.id, "")

    def _take_back_or_again(self, body: events.Undone | events.Redone, orders: list[int]) -> Question | None:
        if not orders:
            return None
        answer = self._state.log.answer(orders[-1])
        self._state.log.record(body, target=answer.id)
        self.loop.wake()
        return self._queue.to_question(self._state.questions.by_id[answer.question])
