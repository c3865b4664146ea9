"""Which decision or correction holds for each image. The last one on a case outranks every answer about it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.history import UNUSABLE, History
from bal_desktop.core.pool import NONE, Pool


class Decisions(NamedTuple):
    """The images that a decision or a correction holds for, as arrays of one length."""

    image: Ints
    answer: Ints
    made_on: Ints
    """The image that it was made on, which may be another view of the lesion."""
    is_correction: Bools
    is_contested: Bools
    """Another reader, whom no decision has heard, says something else."""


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
    """Mark the decisions and corrections that leave two readers at odds.

    A decision has the last word only among the readers whose answers it weighed. It is contested by a reader who comes
    later or from another folder, and by a decision or a correction that it did not know.
    """
    lesion_t = pool.lesion[history.image]
    reading_t = lesion_t * (history.expert.max(initial=0) + 1) + history.expert
    was_heard = np.isin(reading_t, reading_t[history.weighed])
    is_decided = np.isin(lesion_t, pool.lesion[deliberate.image])
    unheard = history.take(is_decided & history.names_diagnosis & ~history.weighed & (history.deliberate | ~was_heard))

    last_words: dict[int, dict[int, int]] = defaultdict(dict)
    for lesion, expert, answer in _cases_readers_and_answers(pool, unheard):
        last_words[lesion][expert] = answer
    contested = [
        any(other != expert and word != answer for other, word in last_words[lesion].items())
        for lesion, expert, answer in _cases_readers_and_answers(pool, deliberate)
    ]
    return np.array(contested, dtype=bool)


def _cases_readers_and_answers(pool: Pool, rows: History) -> Iterator[tuple[int, int, int]]:
    return zip(pool.lesion[rows.image].tolist(), rows.expert.tolist(), rows.answer.tolist(), strict=True)
