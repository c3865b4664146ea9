"""The questions and their standing answers as arrays, frozen so that another thread can read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bal_desktop.arrays import Bools, Floats, Halves, Ints, Rows
from bal_desktop.core.classes import NoClass
from bal_desktop.store.log import AnswerLog
from bal_desktop.store.questions import QuestionRecord, Questions, Reason, Role
from bal_desktop.store.records import Answer

# What `History.answer` holds in place of a class.
UNANSWERED = -1
OTHER = -2
UNSURE = -3
UNUSABLE = -4
DISCARDED = -5

_ROLE_CODES = {role: code for code, role in enumerate(Role)}


@dataclass(frozen=True)
class History(Rows):
    """One row a question: the answered ones in the order of their answers, and then the rest."""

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
    prediction: Halves
    """[T, C]: the model's probabilities before the question was shown, or NaN."""
    measures_skill: Bools
    """False for an answer that was not blind, was changed after feedback, or has been corrected."""
    blind: Bools
    """False where the expert had seen the image's prediction or label."""
    corrects: Bools
    """Whether the answer is a correction."""
    whole_case: Bools
    """Whether it was given with every view of the lesion on screen."""
    first_order: Ints
    """The order of the first answer that the question ever had."""
    weighed: Bools
    """Whether a decision that counts was made knowing the answer."""

    @property
    def waiting(self) -> Bools:
        """The rows without an answer."""
        return np.equal(self.answer, UNANSWERED)

    @property
    def kept(self) -> Bools:
        """The rows whose answer, if they have one, is not discarded."""
        return np.not_equal(self.answer, DISCARDED)

    @property
    def answered(self) -> Bools:
        """The rows with an answer that counts."""
        return self.kept & ~self.waiting

    @property
    def assessed(self) -> Bools:
        """The rows that the expert model is fitted to."""
        return (self.answer >= 0) & ~self.has_role(Role.REVIEW)

    @property
    def deliberate(self) -> Bools:
        """The decisions and the corrections that count."""
        return self.answered & (self.has_role(Role.REVIEW) | self.corrects)

    @property
    def names_diagnosis(self) -> Bools:
        """The rows whose answer is a class, or "other"."""
        return np.asarray((self.answer >= 0) | (self.answer == OTHER))

    def has_role(self, role: Role) -> Bools:
        """Mark the rows of that role."""
        return np.equal(self.role, _ROLE_CODES[role])

    def images(self, rows: Bools, count: int) -> Bools:
        """Mark which of the pool's `count` images those rows are about."""
        marked = np.zeros(count, dtype=bool)
        marked[self.image[rows]] = True
        return marked


class HistoryIndex:
    """Turns each answer into a row once, so that a history costs little more in a long study than in a short one."""

    def __init__(self, questions: Questions, log: AnswerLog, classes: Sequence[str]) -> None:
        self._questions = questions
        self._log = log
        self._answer_codes: dict[str, int] = {NoClass.OTHER: OTHER, NoClass.UNSURE: UNSURE, NoClass.UNUSABLE: UNUSABLE}
        self._answer_codes |= {name: index for index, name in enumerate(classes)}
        self._no_prediction = np.full(len(classes), np.nan, np.float16)
        self._waiting: list[int] = []
        self._first_orders: dict[int, int] = {}
        self._added_so_far = 0
        self._reopened_so_far = 0
        self._all_answers = self._answered_rows([])

    def history(self) -> History:
        """Return the history as it is now."""
        log = self._log
        if fresh := log.answers[len(self._all_answers.order) :]:
            self._all_answers = self._all_answers.concat(self._answered_rows(fresh))
        standing = np.flatnonzero(np.frombuffer(bytes(log.stands), dtype=bool))
        history = self._all_answers.take(standing).concat(self._waiting_rows())
        history.answer[np.isin(history.order, list(log.discarded))] = DISCARDED

        reported = [order for feedback in log.feedback for order in feedback.controls]
        changed_since = [log.answer(order).question for order in reported if not log.stands[order - 1]]
        history.measures_skill[np.isin(history.question, changed_since)] = False
        history.measures_skill[np.isin(history.order, list(log.replaced))] = False

        decisions = history.order[history.answered & history.has_role(Role.REVIEW)].tolist()
        weighed = [order for decision in decisions for order in log.weighed.get(decision, ())]
        history.weighed[np.isin(history.order, weighed)] = True
        return history

    def waiting(self) -> list[QuestionRecord]:
        """Return the questions without an answer, in the order in which they were chosen."""
        questions = self._questions
        # Only those that are new or reopened since the last call can have joined them.
        ids = {*self._waiting, *questions.added[self._added_so_far :], *self._log.reopened[self._reopened_so_far :]}
        ids = ids.difference(self._log.merged_questions)
        self._added_so_far = len(questions.added)
        self._reopened_so_far = len(self._log.reopened)
        records = (questions.by_id[question] for question in sorted(ids) if question in questions.by_id)
        waiting = [record for record in records if record.role != Role.REVIEW and not self._log.standing(record.id)]
        self._waiting = [record.id for record in waiting]
        return waiting

    def _answered_rows(self, answers: Sequence[Answer]) -> History:
        questions = [self._questions.by_id[answer.question] for answer in answers]
        return self._rows(
            questions,
            answer=[self._answer_codes[answer.value] for answer in answers],
            order=[answer.order for answer in answers],
            expert=[self._log.experts[answer.expert] for answer in answers],
            sitting=[answer.sitting for answer in answers],
            seconds=[answer.seconds for answer in answers],
            blind=[answer.blind for answer in answers],
            corrects=[is_correction(answer, question) for answer, question in zip(answers, questions, strict=True)],
            whole_case=[answer.whole_case for answer in answers],
            first_order=[self._first_orders.setdefault(answer.question, answer.order) for answer in answers],
        )

    def _waiting_rows(self) -> History:
        log = self._log
        questions = self.waiting()
        count = len(questions)
        owners = [log.touched.get(question.id) or log.expert for question in questions]
        return self._rows(
            questions,
            answer=[UNANSWERED] * count,
            order=[0] * count,
            expert=[log.number_of(owner) for owner in owners],
            sitting=[log.sitting] * count,
            seconds=[None] * count,
            blind=[True] * count,
            corrects=[False] * count,
            whole_case=[False] * count,
            first_order=[0] * count,
        )

    def _rows(
        self,
        questions: Sequence[QuestionRecord],
        *,
        answer: Sequence[int],
        order: Sequence[int],
        expert: Sequence[int],
        sitting: Sequence[int],
        seconds: Sequence[float | None],
        blind: Sequence[bool],
        corrects: Sequence[bool],
        whole_case: Sequence[bool],
        first_order: Sequence[int],
    ) -> History:
        predictions = [
            self._no_prediction if question.prediction is None else question.prediction for question in questions
        ]
        return History(
            question=_ints([question.id for question in questions]),
            image=_ints([question.image for question in questions]),
            role=_ints([_ROLE_CODES[question.role] for question in questions]),
            batch=_ints([question.batch for question in questions]),
            answer=_ints(answer),
            order=_ints(order),
            expert=_ints(expert),
            sitting=_ints(sitting),
            seconds=np.array(seconds, dtype=np.float64),
            prediction=np.array(predictions, np.float16).reshape(-1, len(self._no_prediction)),
            measures_skill=np.array(blind, dtype=bool),
            blind=np.array(blind, dtype=bool),
            corrects=np.array(corrects, dtype=bool),
            whole_case=np.array(whole_case, dtype=bool),
            first_order=_ints(first_order),
            weighed=np.zeros(len(questions), dtype=bool),
        )


def is_correction(answer: Answer, question: QuestionRecord) -> bool:
    """Return whether an answer to that question was given on purpose to replace earlier ones."""
    return bool(answer.replaces) or question.reason == Reason.CORRECTION


def _ints(values: Sequence[int]) -> Ints:
    return np.array(values, dtype=np.int64)
