"""Putting a batch together from the newest ranking, without waiting for a round."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from bal_desktop.store.batches import Role, Slot
from bal_desktop.study.controls import controls_in_turn, hide_among
from bal_desktop.study.snapshot import Snapshot

# Shares of a batch. Both start high, so that the first figures come soon.
EARLY_CONTROLS, CONTROL_SHARES = 6, (0.15, 0.1)
EARLY_CHECKS, CHECK_SHARES = 40, (0.3, 0.1)


class Picker:
    """Takes slots from several lists for one batch, at most one a group."""

    def __init__(self, snapshot: Snapshot, taken: Iterable[int] = ()) -> None:
        self._group = snapshot.pool.group
        self._used = {self._group[image] for image in taken}

    def take(self, slots: Iterable[Slot], count: int) -> list[Slot]:
        picked: list[Slot] = []
        for slot in slots if count > 0 else ():
            if self._group[slot.image] not in self._used:
                self._used.add(self._group[slot.image])
                picked.append(slot)
                if len(picked) == count:
                    break
        return picked


def plan_batch(snapshot: Snapshot, ranking: Sequence[int], number: int) -> list[Slot]:
    """Empty when nothing is left to ask. Controls alone make no batch."""
    size, history = snapshot.settings.batch_size, snapshot.history
    random = np.random.default_rng([snapshot.settings.seed, number])
    picker = Picker(snapshot)
    control_share = CONTROL_SHARES[int(history.has_role(Role.CONTROL).sum() >= EARLY_CONTROLS)]
    check_share = CHECK_SHARES[int(snapshot.checks.sum() >= EARLY_CHECKS)]
    controls = picker.take(controls_in_turn(snapshot), round(size * control_share))
    room = size - len(controls)
    checks = picker.take(_slots(snapshot.future_checks, Role.CHECK), round(size * check_share))
    new = picker.take(new_in_turn(snapshot, ranking), room - len(checks))
    checks += picker.take(_slots(snapshot.future_checks, Role.CHECK), room - len(checks) - len(new))
    if not new and not checks:
        # The rest of the checks' groups: they get labels like any image, but never train.
        rest = np.flatnonzero(snapshot.unasked)
        new = Picker(snapshot).take(_slots(rest, Role.NEW), size)
        controls = []
    visible = hide_among(new, checks, random)
    return hide_among(visible, controls[: len(visible) // 4], random)


def new_in_turn(snapshot: Snapshot, ranking: Sequence[int]) -> Iterator[Slot]:
    """The model's choices, then random order."""
    free = snapshot.candidates
    shuffled = snapshot.pool.shuffled
    return _slots(chain((image for image in ranking if free[image]), shuffled[free[shuffled]]), Role.NEW)


def _slots(images: Iterable[int], role: Role) -> Iterator[Slot]:
    return (Slot(int(image), role) for image in images)
