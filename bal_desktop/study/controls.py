"""Choosing controls, and hiding them in a batch."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from bal_desktop.store.batches import Role, Slot
from bal_desktop.study.labels import Source, Status
from bal_desktop.study.snapshot import Snapshot

MAX_ASKS = 3
SAME_GROUP_GAP = 30
"""Answers before an image, or another of its group, comes back."""
HIDDEN_GAP = 2
"""Other questions between two hidden ones."""

Item = TypeVar("Item")


def controls_in_turn(snapshot: Snapshot) -> Iterator[Slot]:
    """References while any is free, then settled answers. The class with the fewest controls so far goes next."""
    pool, history, labels = snapshot.pool, snapshot.history, snapshot.labels
    asks = np.bincount(history.image, minlength=len(pool))
    last_asked = np.full(len(pool), -1)
    last_asked[history.image] = np.arange(len(history.image))
    recent = pool.same_group(last_asked >= max(0, len(history.image) - SAME_GROUP_GAP))
    free = pool.present & (asks < MAX_ASKS) & ~recent & (labels.status == Status.SETTLED)
    given = labels.label[history.image[history.has_role(Role.CONTROL)]]
    turns = np.bincount(given[given >= 0], minlength=len(snapshot.settings.classes))
    for source in (Source.REFERENCE, Source.EXPERT):
        images = np.flatnonzero(free & (labels.source == source) & ~(snapshot.held_out & (source == Source.EXPERT)))
        images = images[np.lexsort((pool.draw[images], last_asked[images], asks[images]))]
        while len(images):
            image = images[turns[labels.label[images]].argmin()]
            turns[labels.label[image]] += 1
            yield Slot(int(image), Role.CONTROL, snapshot.settings.classes[labels.label[image]])
            images = images[pool.group[images] != pool.group[image]]


def hide_among(visible: Sequence[Item], hidden: Sequence[Item], random: np.random.Generator) -> list[Item]:
    """Put the hidden at random places, apart from each other and never first, so also apart from the last batch's."""
    gap = min(HIDDEN_GAP, len(visible) // max(1, len(hidden)))
    lead = min(1, gap)
    slack = len(visible) - lead - gap * max(0, len(hidden) - 1)
    offsets = np.sort(random.choice(slack + len(hidden), len(hidden), replace=False))
    mixed = list(visible)
    for count, (offset, index) in enumerate(zip(offsets, random.permutation(len(hidden)), strict=True)):
        mixed.insert(lead + int(offset) + count * gap, hidden[index])
    return mixed
