"""Choosing cases for a further reader. Each function gives one image a case, and none that the reader has met."""

import math
import zlib

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.labels import Status
from bal_desktop.core.pool import NONE, Pool, scrambled
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.scheduling.monitor import Assessed
from bal_desktop.scheduling.repeats import askable
from bal_desktop.store.questions import Role

_SHARE_SALT = np.uint64(1)


def shared_cases(snapshot: Snapshot, share: float = 1.0) -> Ints:
    """Return a random share of the cases that other readers have answered, in an order that no answer has swayed.

    The draw is the same for every reader, so several further readers share their cases with each other too.
    """
    pool = snapshot.pool
    history = snapshot.history
    by_others = history.answered & (history.expert != snapshot.expert) & ~history.has_role(Role.REVIEW)
    has_reference = pool.same_lesion(pool.reference != NONE)
    images = history.image[by_others & (pool.present & ~has_reference)[history.image]]
    cases = pool.first_views(images)
    # By the lesion's own draw, made afresh, as the first one has had a say in which images were asked.
    drawn = cases[np.argsort(scrambled(pool.draw[pool.lesion[cases]] ^ _SHARE_SALT))]
    drawn = drawn[: math.ceil(round(share * len(drawn), 6))]
    return drawn[~_met(snapshot)[drawn]]


def doubtful_cases(snapshot: Snapshot, recent: Assessed, *statuses: Status) -> Ints:
    """Return the cases that other readers left with one of those statuses."""
    wanted = np.isin(recent.labels.status, statuses) & ~_met(snapshot)
    return snapshot.pool.first_views(askable(snapshot, recent, wanted))


def sent_cases(snapshot: Snapshot) -> Ints:
    """Return the cases of a sent folder. The first view of each is the one that the sender was asked."""
    pool = snapshot.pool
    return pool.first_views(np.flatnonzero(pool.present & ~_met(snapshot)))


def in_own_order(pool: Pool, images: Ints, reader: str) -> Ints:
    """Shuffle images in a way of the reader's own, so that two readers do not tire on the same cases."""
    own_draw = scrambled(pool.draw[images] ^ np.uint64(zlib.crc32(reader.encode())))
    return images[np.argsort(own_draw)]


def _met(snapshot: Snapshot) -> Bools:
    """Mark the lesions that have been put to the present reader."""
    history = snapshot.history
    own = history.kept & (history.expert == snapshot.expert)
    return snapshot.pool.same_lesion(history.images(own, len(snapshot.pool)))
