"""The questions and their standing answers as arrays, frozen so that another thread can read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bal_desktop.arrays import Bools, Floats, Ints, Rows
from bal_desktop.core.classes import NoClass
from bal_desktop.store.log import Answer, AnswerLog
from bal_desktop.store.questions import QuestionRecord, Questions, Role

UNANSWERED, OTHER, UNSURE, UNUSABLE, DISCARDED = -1, -2, -3, -4, -5
PREDICTION_TYPE = np.dtype("<f2")


@dataclass(frozen=True)
class History(Rows):
    """One row a question: the answered in the order of their answers, then the rest."""

    question: Ints
    image: Ints
    role: Ints
    batch: Ints
    answer: Ints
    """A class, or one of the negative codes above."""
    order: Ints
    expert: Ints
    sitting: Ints
    seconds: Floats
    prediction: NDArray[np.float16]
    measures_skill: Bools
    blind: Bools
    """False where the expert had seen the image's prediction or label."""

    @property
    def waiting(self) -> Bools:
        return np.equal(self.answer, UNANSWERED)

    @property
    def kept(self) -> Bools:
        return np.not_equal(self.answer, DISCARDED)

    @property
    def answered(self) -> Bools:
        return self.kept & ~self.waiting

    @property
    def assessed(self) -> Bools:
        """The rows that the expert model reads."""
        return (self.answer >= 0) & ~self.has_role(Role.REVIEW)

    def has_role(self, role: Role) -> Bools:
        return np.equal(self.role, list(Role).index(role))

    def images(self, rows: Bools, count: int) -> Bools:
        """Which of the pool's `count` images those rows are about."""
        marked = np.zeros(count, dtype=bool)
        marked[self.image[rows]] = True
        return marked


class HistoryIndex:
    """Turns each answer into a row once, so that a history costs little more in a long study than in a short one."""

    def __init__(self, batches: Questions, log: AnswerLog, classes: Sequence[str]) -> None:
        self._batches, self._log, self._classes = batches, log, classes
        self._codes: dict[str, int] = {NoClass.OTHER: OTHER, NoClass.UNSURE: UNSURE, NoClass.UNUSABLE: UNUSABLE}
        self._codes |= {name: index for index, name in enumerate(classes)}
        self._waiting: list[int] = []
        self._looked = 0, 0
        self._given = self._rows([], [])
        """Every answer ever given, in order."""

    def history(self) -> History:
        log, questions = self._log, self._batches.questions
        if fresh := log.answers[len(self._given.order) :]:
            self._given = self._given.concat(self._rows([questions[answer.question] for answer in fresh], fresh))
        stands = np.flatnonzero(np.frombuffer(bytes(log.stands), dtype=bool))
        history = self._given.take(stands).concat(self._rows(self.waiting(), []))
        history.answer[np.isin(history.order, list(log.discarded))] = DISCARDED
        told = (control for event in log.feedback for control in event.controls)
        changed = [control.question for control in told if not log.stands[control.order - 1]]
        history.measures_skill[np.isin(history.question, changed) | np.isin(history.image, list(log.retired))] = False
        return history

    def waiting(self) -> list[QuestionRecord]:
        """The questions without an answer, in the order in which they were chosen."""
        questions, log = self._batches.questions, self._log
        # Only those that are new or undone since the last look can have joined them.
        keys = {*self._waiting, *self._batches.added[self._looked[0] :], *log.undone[self._looked[1] :]}
        self._looked = len(self._batches.added), len(log.undone)
        self._waiting = sorted(key for key in keys if key in questions and key not in log.standing)
        return [questions[key] for key in self._waiting if questions[key].role != Role.REVIEW]

    def _rows(self, questions: Sequence[QuestionRecord], answers: Sequence[Answer]) -> History:
        """Of answers with their questions, or of questions alone."""
        log, roles = self._log, {role: index for index, role in enumerate(Role)}
        asked = [(question.id, question.image, roles[question.role], question.batch) for question in questions]
        if answers:
            given = [(self._codes[own.value], own.order, log.experts[own.expert], own.sitting) for own in answers]
            blind = np.array(
                [log.was_blind(own, question.image) for own, question in zip(answers, questions, strict=True)]
            )
        else:
            owners = (log.touched.get(question.id) or log.expert for question in questions)
            given = [(UNANSWERED, 0, log.experts.get(owner, 0), log.sitting) for owner in owners]
            blind = np.ones(len(questions), dtype=bool)
        seconds = np.array([answer.seconds for answer in answers] or [None] * len(questions), dtype=np.float64)
        none = np.full(len(self._classes), np.nan, PREDICTION_TYPE).tobytes()
        prediction = np.frombuffer(b"".join(question.prediction or none for question in questions), PREDICTION_TYPE)
        question, image, role, batch = np.array(asked, dtype=np.int64).reshape(-1, 4).T
        answer, order, expert, sitting = np.array(given, dtype=np.int64).reshape(-1, 4).T
        prediction_tc = prediction.reshape(-1, len(self._classes))
        return History(
            question, image, role, batch, answer, order, expert, sitting, seconds, prediction_tc, blind, blind
        )
