"""Choosing what to ask again."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Ints, cumcount
from bal_desktop.core.history import UNANSWERED
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.pool import NONE, Pool
from bal_desktop.core.snapshot import SPACING, Snapshot
from bal_desktop.expert.assessment import LAPSE_COST
from bal_desktop.scheduling.monitor import Assessed
from bal_desktop.store.questions import Reason, Role, Slot

TIRED_FROM = 0.3
"""From this chance of tiredness, that is given as the reason for a repeat."""
RANDOM_REPEAT_EVERY = 30
"""One image in this many is asked again whatever its answer was, to measure self-agreement."""
MAX_RANDOM_SHARE = 0.1
"""The most of a batch that such repeats take, when many are due at once."""


class RandomSample(NamedTuple):
    """A reader's answers that were drawn to be asked again, oldest first."""

    image: Ints
    first: Ints
    second: Ints
    """The answer on meeting the image again, or UNANSWERED."""


def drawn_for_repeat(pool: Pool) -> Bools:
    """Mark the images that are asked again at random. The draw is made before any answer, so none can sway it."""
    return np.asarray(pool.draw % np.uint64(RANDOM_REPEAT_EVERY) == 0)


def random_sample(snapshot: Snapshot, expert: int, seen: Collection[int]) -> RandomSample:
    """Return a reader's first blind answers on the drawn images, with their second ones.

    An image is left out if no blind second answer can be had, as when the reader has `seen` its label.
    """
    pool = snapshot.pool
    history = snapshot.history
    is_own = history.answered & (history.expert == expert) & drawn_for_repeat(pool)[history.image]
    own = history.take(is_own)
    earlier_answers = cumcount(own.image)
    first = own.take((earlier_answers == 0) & own.has_role(Role.NEW) & own.blind & (own.answer >= 0))

    is_second = (earlier_answers == 1) & own.blind
    second_answer = np.full(len(pool), UNANSWERED)
    second_answer[own.image[is_second]] = own.answer[is_second]
    answered_again = own.images(earlier_answers > 0, len(pool))
    has_reference = pool.same_lesion(pool.reference != NONE)
    askable = pool.present & ~answered_again & ~has_reference & ~pool.mask(seen)

    first = first.take((askable | (second_answer != UNANSWERED))[first.image])
    return RandomSample(first.image, first.answer, second_answer[first.image])


def random_repeats(snapshot: Snapshot, seen: Collection[int]) -> list[Slot]:
    """Return the present reader's drawn images that are due to be asked again, oldest first."""
    if not snapshot.policy.repeats_at_random:
        return []
    sample = random_sample(snapshot, snapshot.expert, seen)
    due = sample.image[(sample.second == UNANSWERED) & ~snapshot.asked_within(SPACING)[sample.image]]
    most = math.ceil(MAX_RANDOM_SHARE * snapshot.settings.batch_size)
    return [Slot(int(image), Role.REPEAT, reason=Reason.SAMPLED) for image in due[:most]]


def times_asked(snapshot: Snapshot) -> Ints:
    """Count how often each image has been put to the present reader."""
    history = snapshot.history
    own = history.kept & (history.expert == snapshot.expert)
    return np.bincount(history.image[own], minlength=len(snapshot.pool))


def unchanged_since(snapshot: Snapshot, recent: Assessed) -> Bools:
    """Mark the images whose label in the recent assessment still reflects all their answers."""
    now = snapshot.history
    then = recent.history
    changed = np.setxor1d(now.order[now.answered], then.order[then.answered])
    unchanged = np.ones(len(snapshot.pool), dtype=bool)
    for history in (now, then):
        unchanged[history.image[np.isin(history.order, changed)]] = False
    return unchanged


def repeats_in_turn(snapshot: Snapshot, recent: Assessed, spacing: int = SPACING) -> Iterator[Slot]:
    """Yield the labels whose repeat is worth more than the one label that a new image would bring, best first."""
    labels = recent.labels
    worth_it = (labels.status == Status.OPEN) & (labels.overturn_probability * LAPSE_COST > 1)
    allowed = (times_asked(snapshot) < snapshot.policy.max_asks) & ~snapshot.asked_within(spacing)
    images = askable(snapshot, recent, worth_it & allowed)
    for image in images[np.argsort(-labels.overturn_probability[images], kind="stable")]:
        yield Slot(int(image), Role.REPEAT, reason=_reason(recent, image))


def askable(snapshot: Snapshot, recent: Assessed, wanted: Bools) -> Ints:
    """Return those of the wanted images that are present, and whose label comes from answers that are all assessed."""
    own_label = recent.labels.source == Source.EXPERT
    return np.flatnonzero(wanted & own_label & snapshot.pool.present & unchanged_since(snapshot, recent))


def _reason(recent: Assessed, image: int) -> Reason:
    rows = recent.evidence.image == image
    if len(set(recent.evidence.answer[rows])) > 1:
        return Reason.SPLIT
    if recent.assessment.tired_t[rows].max() >= TIRED_FROM:
        return Reason.TIRED
    return Reason.UNEXPECTED
