"""Looking back at one's own answers, and keeping their flags and notes."""

from bal_desktop.core import sittings
from bal_desktop.core.state import State
from bal_desktop.reports.own_cases import OwnCase, own_case, own_cases, own_questions
from bal_desktop.spelling import writable
from bal_desktop.store import events
from bal_desktop.study.review import Identified, Review, image_of, review_question


class OwnAnswers:
    """The methods of `Study.my_answers`. A `case` is any case or question, and stands for its whole lesion."""

    def __init__(self, state: State, review: Review) -> None:
        self._state = state
        self._review = review

    def cases(self) -> list[OwnCase]:
        """List what the present reader has answered, flagged or noted, oldest first. Controls are like the rest."""
        return own_cases(self._state)

    def on(self, case: Identified) -> OwnCase | None:
        """Return the reader's entry for a case as it is now, if they have one."""
        return own_case(self._state, image_of(self._state, case))

    @property
    def flag_count(self) -> int:
        """The number of cases that the reader has flagged."""
        state = self._state
        own = [question for question in state.log.flagged if state.log.touched[question] in ("", state.log.expert)]
        return len({state.pool.lesion[state.questions.by_id[question].image] for question in own})

    def note_opened(self, *cases: Identified) -> None:
        """Log that the reader has seen cases beside answers on them. Their later answers on those are not blind."""
        pool = self._state.pool
        self._review.reveal(view for case in cases for view in pool.views_of(image_of(self._state, case)))

    def flag(self, case: Identified, flagged: bool = True) -> None:
        """Flag a case for follow-up, or clear all the reader's flags on it."""
        log = self._state.log
        raised = [question for question in self._questions_on(case) if question in log.flagged]
        if flagged and not raised:
            self._record(events.Flagged(flagged=True), self._question_to_write_on(case))
        if not flagged:
            for question in raised:
                self._record(events.Flagged(flagged=False), question)

    def note(self, case: Identified, text: str) -> None:
        """Write a case's note, in place of all that the reader has written on it."""
        log = self._state.log
        noted = [question for question in self._questions_on(case) if log.notes.get(question)]
        first = noted[0] if noted else self._question_to_write_on(case)
        self._record(events.Noted(writable(text)), first)
        for question in noted[1:]:
            self._record(events.Noted(""), question)

    def _questions_on(self, case: Identified) -> list[int]:
        lesion = self._state.pool.lesion[image_of(self._state, case)]
        return own_questions(self._state).get(int(lesion), [])

    def _question_to_write_on(self, case: Identified) -> int:
        """Return the first time that the reader met the case. A repeat that still waits must stay blank."""
        state = self._state
        if not state.log.expert:
            sittings.begin_sitting(state)
        questions = self._questions_on(case)
        return questions[0] if questions else review_question(state, image_of(state, case)).id

    def _record(self, body: events.Flagged | events.Noted, question: int) -> None:
        self._state.log.record(body, target=self._state.questions.by_id[question].key)
