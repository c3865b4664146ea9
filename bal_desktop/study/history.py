"""The questions and their standing answers as arrays, frozen so that another thread can read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bal_desktop.expert.evidence import Bools, Floats, Ints, Rows
from bal_desktop.store.batches import Batches, Role
from bal_desktop.store.log import AnswerLog
from bal_desktop.study.classes import NoClass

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


def index_history(batches: Batches, log: AnswerLog, classes: Sequence[str]) -> History:
    codes: dict[str, int] = {NoClass.OTHER: OTHER, NoClass.UNSURE: UNSURE, NoClass.UNUSABLE: UNUSABLE}
    codes |= {name: index for index, name in enumerate(classes)}
    roles = {role: index for index, role in enumerate(Role)}
    answers, discarded = sorted(log.standing.values()), log.discarded
    waiting = [batches.questions[key] for key in sorted(batches.questions.keys() - log.standing.keys())]
    waiting = [question for question in waiting if question.role != Role.REVIEW]
    questions = [batches.questions[answer.question] for answer in answers] + waiting
    asked = [(question.id, question.image, roles[question.role], question.batch) for question in questions]
    given = [
        (DISCARDED if order in discarded else codes[value], order, log.experts[expert], sitting)
        for order, _, value, expert, sitting, _, _, _ in answers
    ]
    owners = (log.touched.get(question.id) or log.expert for question in waiting)
    given += [(UNANSWERED, 0, log.experts.get(owner, 0), log.sitting) for owner in owners]
    seconds = np.array([answer.seconds for answer in answers] + [None] * len(waiting), dtype=np.float64)
    none = np.full(len(classes), np.nan, PREDICTION_TYPE).tobytes()
    prediction = np.frombuffer(b"".join(question.prediction or none for question in questions), PREDICTION_TYPE)
    question, image, role, batch = np.array(asked, dtype=np.int64).reshape(-1, 4).T
    answer, order, expert, sitting = np.array(given, dtype=np.int64).reshape(-1, 4).T
    changed = [
        told.question for event in log.feedback for told in event.controls if log.standing.get(told.question) != told
    ]
    blind = np.ones(len(question), dtype=bool)
    if log.revealed:
        blind[: len(answers)] = list(map(log.was_blind, answers, image.tolist()))
    measures_skill = blind & ~np.isin(question, changed) & ~np.isin(image, list(log.retired))
    return History(
        question,
        image,
        role,
        batch,
        answer,
        order,
        expert,
        sitting,
        seconds,
        prediction.reshape(-1, len(classes)),
        measures_skill,
        blind,
    )
