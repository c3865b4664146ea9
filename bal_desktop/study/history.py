"""The questions and their standing answers as arrays, frozen so that another thread can read them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bal_desktop.expert.evidence import Bools, Ints
from bal_desktop.store.batches import Batches, Role
from bal_desktop.store.log import AnswerLog
from bal_desktop.study.classes import NoClass

UNANSWERED, OTHER, UNSURE, UNUSABLE = -1, -2, -3, -4


@dataclass(frozen=True)
class History:
    """One row a question: the answered in the order of their answers, then the rest."""

    question: Ints
    image: Ints
    role: Ints
    answer: Ints
    """A class, or one of the negative codes above."""
    order: Ints

    @property
    def answered(self) -> Bools:
        return np.not_equal(self.answer, UNANSWERED)

    def only(self, rows: Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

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
    rows = []
    for answer in sorted(log.standing.values()):
        question = batches.questions[answer.question]
        rows.append((question.id, question.image, roles[question.role], codes[answer.value], answer.order))
    for key in sorted(batches.questions.keys() - log.standing.keys()):
        question = batches.questions[key]
        rows.append((question.id, question.image, roles[question.role], UNANSWERED, 0))
    return History(*np.array(rows, dtype=np.int64).reshape(-1, 5).T)
