"""Putting a batch together from the newest ranking and assessment, without waiting for either."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from bal_desktop.core.history import PREDICTION_TYPE
from bal_desktop.core.labels import Status
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.expert.advice import Condition
from bal_desktop.scheduling.controls import Controls, control_share, probe_share
from bal_desktop.scheduling.repeats import Reason, repeats_in_turn, second_opinions
from bal_desktop.store.questions import Role, Slot

EARLY_CHECKS, CHECK_SHARES = 40, (0.3, 0.1)
HIDDEN_GAP = 2
"""Other questions between two controls."""
LAST_SPACING = 10
"""For repeats once no new images are left to space them with."""
TURNS = (1, 2, 3)
"""Mirrored, flipped, and both. A quarter turn would change the image's shape, and so give it away."""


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


def plan_batch(state: State, recent: Snapshot, condition: Condition) -> list[Slot]:
    """Empty when nothing is left to ask. Controls alone make no batch."""
    snapshot = state.snapshot()
    size = snapshot.settings.batch_size
    random = np.random.default_rng([snapshot.settings.seed, state.batches.last])
    picker, source = Picker(snapshot), Controls(snapshot, recent, state.log.not_for_controls)
    # Rounded at random, so that the expert cannot count on a batch having a control.
    wanted = int(size * control_share(snapshot, condition) + random.random())
    controls = picker.take(chain(source.references(), source.earlier_answers()), wanted)
    probes = round(size * probe_share(condition)) - len(controls)
    controls += picker.take(chain(source.earlier_answers(), source.references()), probes)
    room = size - len(controls)
    if state.log.only_disputed:
        visible = picker.take(second_opinions(snapshot, recent, Status.DISPUTED), room)
    else:
        repeats = 0 if condition.suspect else min(room, round(size * snapshot.policy.repeat_share))
        visible = picker.take(repeats_in_turn(snapshot, recent), repeats)
        visible += _first_asks(snapshot, state.rounds.ranking, picker, room - len(visible))
        if not visible:
            rest = chain(
                _slots(np.flatnonzero(snapshot.unasked), Role.NEW),
                repeats_in_turn(snapshot, recent, LAST_SPACING),
                second_opinions(snapshot, recent, Status.DISPUTED, Status.UNSURE),
            )
            visible, controls = Picker(snapshot).take(rest, size), []
    shuffled = [visible[index] for index in random.permutation(len(visible))]
    batch = _hide_among(shuffled, controls[: len(visible) // 4], random)
    return [with_prediction(state, _turned(snapshot, slot)) for slot in batch]


def new_in_turn(snapshot: Snapshot, ranking: Sequence[int]) -> Iterator[Slot]:
    """The model's choices, then random order."""
    free, shuffled = snapshot.candidates, snapshot.pool.shuffled
    settings = snapshot.settings
    for place, image in enumerate(ranking, start=1):
        if free[image]:
            chosen = f"choice {place} of the {settings.strategy} strategy"
            yield Slot(image, Role.NEW, reason=chosen if place <= settings.batch_size else "among the most uncertain")
    yield from (Slot(int(image), Role.NEW, reason="random order") for image in shuffled[free[shuffled]])


def requested_batches(state: State, images: Sequence[int]) -> list[list[Slot]]:
    snapshot, size = state.snapshot(), state.settings.batch_size
    answered = snapshot.history.images(snapshot.history.answered, len(snapshot.pool))
    slots = [Slot(image, Role.REPEAT if answered[image] else Role.NEW, reason=Reason.REQUESTED) for image in images]
    slots = [with_prediction(state, _turned(snapshot, slot)) for slot in slots]
    return [slots[start : start + size] for start in range(0, len(slots), size)]


def with_prediction(state: State, slot: Slot) -> Slot:
    width = len(state.settings.classes) * PREDICTION_TYPE.itemsize
    return slot._replace(prediction=state.rounds.predictions[slot.image * width : (slot.image + 1) * width] or None)


def _first_asks(snapshot: Snapshot, ranking: Sequence[int], picker: Picker, room: int) -> list[Slot]:
    share = CHECK_SHARES[int(snapshot.checks.sum() >= EARLY_CHECKS)]
    slots = picker.take(
        _slots(snapshot.future_checks, Role.CHECK), min(room, round(snapshot.settings.batch_size * share))
    )
    slots += picker.take(new_in_turn(snapshot, ranking), room - len(slots))
    return slots + picker.take(_slots(snapshot.future_checks, Role.CHECK), room - len(slots))


def _turned(snapshot: Snapshot, slot: Slot) -> Slot:
    """Differently each time that the expert meets the image again."""
    history = snapshot.history
    earlier = int(((history.image == slot.image) & (history.expert == snapshot.expert)).sum())
    if not (earlier and snapshot.settings.turn_repeats):
        return slot
    return slot._replace(turn=TURNS[(int(snapshot.pool.draw[slot.image]) + earlier) % len(TURNS)])


def _hide_among(visible: Sequence[Slot], hidden: Sequence[Slot], random: np.random.Generator) -> list[Slot]:
    """Put the hidden at random places, apart from each other and never first, so also apart from the last batch's."""
    slack = max(0, len(visible) - 1 - HIDDEN_GAP * max(0, len(hidden) - 1))
    offsets = np.sort(random.choice(slack + len(hidden), len(hidden), replace=False))
    mixed = list(visible)
    for count, (offset, index) in enumerate(zip(offsets, random.permutation(len(hidden)), strict=True)):
        mixed.insert(1 + int(offset) + count * HIDDEN_GAP, hidden[index])
    return mixed


def _slots(images: Iterable[int], role: Role) -> Iterator[Slot]:
    return (Slot(int(image), role) for image in images)
