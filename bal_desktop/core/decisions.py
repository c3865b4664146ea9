"""Which decision or correction holds for each image. The last one on a case outranks every answer about it."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.history import UNUSABLE, History
from bal_desktop.core.pool import NONE, Pool
from bal_desktop.store.questions import Role


class Decisions(NamedTuple):
    """The images that a decision or a correction holds for, as arrays of one length."""

    image: Ints
    answer: Ints
    made_on: Ints
    """The image that it was made on, which may be another view of the lesion."""
    is_correction: Bools
    is_contested: Bools
    """It corrects a reader's own answer, and another reader's last word on the case is something else."""


def standing_decisions(pool: Pool, history: History, unusable: Bools) -> Decisions:
    """Find the last decision or correction on each image. One on another view passes over the `unusable` images."""
    rows = history.take(history.deliberate)
    on_image = _last_of_each(len(pool), rows.image)
    for_case = np.flatnonzero(rows.names_diagnosis | rows.whole_case)
    on_case = _last_of_each(len(pool), pool.lesion[rows.image[for_case]], for_case)[pool.lesion]

    is_unusable = unusable.copy()
    is_unusable[on_image >= 0] = rows.answer[on_image[on_image >= 0]] == UNUSABLE
    holding = np.where(is_unusable, on_image, np.maximum(on_image, on_case))
    images = np.flatnonzero(holding >= 0)
    row = holding[images]
    contested = _contested(pool, history, rows)
    return Decisions(images, rows.answer[row], rows.image[row], rows.corrects[row], contested[row])


def _last_of_each(count: int, owner: Ints, numbers: Ints | None = None) -> Ints:
    """Return, for each of `count` owners, the number of its last entry, or NONE."""
    last = np.full(count, NONE)
    last[owner] = np.arange(len(owner)) if numbers is None else numbers  # The last assignment holds.
    return last


def _contested(pool: Pool, history: History, deliberate: History) -> Bools:
    """Mark the corrections that leave two readers at odds. One who has not answered the case decides it instead."""
    contested = np.zeros(len(deliberate.image), dtype=bool)
    answered = history.take(history.answered)
    lesion = pool.lesion[answered.image]
    for row in np.flatnonzero(deliberate.corrects):
        case = answered.take(lesion == pool.lesion[deliberate.image[row]])
        is_own = case.expert == deliberate.expert[row]
        if not (is_own & ~case.has_role(Role.REVIEW)).any():
            continue
        # A decision has had the last word on all that came before it.
        decided_at = case.order[case.deliberate & ~case.corrects].max(initial=0)
        others = case.take(~is_own & case.names_diagnosis & (case.order >= decided_at))
        last_words = dict(zip(others.expert.tolist(), others.answer.tolist(), strict=True))
        contested[row] = any(answer != deliberate.answer[row] for answer in last_words.values())
    return contested
