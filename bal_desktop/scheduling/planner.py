"""Putting a batch together from the newest ranking and assessment, without waiting for either."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from bal_desktop.arrays import Ints
from bal_desktop.core import blinding
from bal_desktop.core.labels import Status
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.expert.advice import Condition
from bal_desktop.scheduling.controls import Controls, control_share, probe_share
from bal_desktop.scheduling.monitor import Assessed
from bal_desktop.scheduling.overlap import doubtful_cases, in_own_order, sent_cases, shared_cases
from bal_desktop.scheduling.repeats import random_repeats, repeats_in_turn
from bal_desktop.store.questions import Reason, Role, Slot

# Checks are a high share of the questions until agreement is known to ten points, and then a low one.
EARLY_CHECKS = 100
EARLY_CHECK_SHARE = 0.2
LATE_CHECK_SHARE = 0.05
MOST_CHECK_SHARE = 0.3
"""The most of a batch that checks take when they have fallen behind."""
QUESTIONS_A_CONTROL = 4
"""A batch has at least this many other questions for each control."""
CONTROL_GAP = 2
"""Other questions between two controls."""
LAST_SPACING = 10
"""Answers before a repeat, once no new images are left to space them with."""
TURNS = (1, 2, 3)
"""Mirrored, flipped, and both. A quarter turn would change the image's shape, and so give it away."""


class Picker:
    """Takes slots from several lists for one batch, at most one a group. `taken` are images that it already has."""

    def __init__(self, snapshot: Snapshot, taken: Iterable[int] = ()) -> None:
        self._group = snapshot.pool.batch_group
        self._used = {self._group[image] for image in taken}

    def take(self, slots: Iterable[Slot], count: int) -> list[Slot]:
        """Return the first `count` slots whose groups are still free."""
        picked: list[Slot] = []
        if count <= 0:
            return picked
        for slot in slots:
            if self._group[slot.image] not in self._used:
                self._used.add(self._group[slot.image])
                picked.append(slot)
                if len(picked) == count:
                    break
        return picked


def plan_batch(state: State, recent: Assessed, condition: Condition) -> list[Slot]:
    """Choose the next batch. It is empty when nothing is left to ask, as controls alone make no batch."""
    snapshot = state.snapshot()
    size = snapshot.settings.batch_size
    random = np.random.default_rng([snapshot.settings.seed, state.questions.last_batch])
    picker = Picker(snapshot)
    reader = state.log.expert or snapshot.settings.expert
    if snapshot.settings.is_sent and not state.log.only_disputed:
        # Its controls are among its cases, and only the study that sent it knows which they are.
        return picker.take(_overlap(snapshot, sent_cases(snapshot), reader), size)

    source = Controls(snapshot, recent, unfit=blinding.unfit_as_controls(state, state.log.expert))
    # Rounded at random, so that the expert cannot count on a batch having a control.
    wanted = int(size * control_share(snapshot, condition) + random.random())
    controls = picker.take(chain(source.references(), source.earlier_answers()), wanted)
    probes = round(size * probe_share(condition)) - len(controls)
    controls += picker.take(chain(source.earlier_answers(), source.references()), probes)

    room = size - len(controls)
    if state.log.only_disputed:
        others = picker.take(_second_opinions(snapshot, recent, reader, Status.DISPUTED), room)
    elif state.log.overlap:
        others = picker.take(_overlap(snapshot, shared_cases(snapshot, state.log.overlap), reader), room)
    else:
        # Repeats wait until the expert is fresh.
        repeats = 0 if condition.suspect else min(room, round(size * snapshot.policy.repeat_share))
        at_random = random_repeats(snapshot, seen=blinding.seen_by(state.log, state.log.expert))
        others = picker.take(chain(at_random, repeats_in_turn(snapshot, recent)), repeats)
        others += _first_asks(snapshot, state.rounds.ranking, picker, room - len(others))
        if not others:
            others = Picker(snapshot).take(_leftovers(snapshot, recent, reader), size)
            controls = []

    shuffled = [others[index] for index in random.permutation(len(others))]
    batch = _hide_among(shuffled, controls[: len(others) // QUESTIONS_A_CONTROL], random)
    return [with_prediction(state, _turned(snapshot, slot)) for slot in batch]


def new_in_turn(snapshot: Snapshot, ranking: Sequence[int]) -> Iterator[Slot]:
    """Yield the candidates in the order of the model's ranking, and then in random order."""
    settings = snapshot.settings
    for rank, image in enumerate(ranking, start=1):
        if not snapshot.candidates[image]:
            continue
        if rank <= settings.batch_size:
            yield Slot(image, Role.NEW, reason=Reason.STRATEGY, strategy=settings.strategy, rank=rank)
        else:
            yield Slot(image, Role.NEW, reason=Reason.UNCERTAIN)
    shuffled = snapshot.pool.shuffled
    for candidate in shuffled[snapshot.candidates[shuffled]]:
        yield Slot(int(candidate), Role.NEW, reason=Reason.RANDOM)


def requested_batches(state: State, images: Sequence[int]) -> list[list[Slot]]:
    """Make batches of the images that somebody asked for."""
    snapshot = state.snapshot()
    answered = snapshot.history.images(snapshot.history.answered, len(snapshot.pool))
    slots = [Slot(image, Role.REPEAT if answered[image] else Role.NEW, reason=Reason.REQUESTED) for image in images]
    slots = [with_prediction(state, _turned(snapshot, slot)) for slot in slots]
    size = state.settings.batch_size
    return [slots[start : start + size] for start in range(0, len(slots), size)]


def with_prediction(state: State, slot: Slot) -> Slot:
    """Give a slot the newest round's prediction for its image."""
    return replace(slot, prediction=state.rounds.prediction_for(slot.image))


def _first_asks(snapshot: Snapshot, ranking: Sequence[int], picker: Picker, room: int) -> list[Slot]:
    """Fill the room with checks and new images."""
    slots = picker.take(_slots(snapshot.future_checks, Role.CHECK), min(room, _checks_due(snapshot)))
    slots += picker.take(new_in_turn(snapshot, ranking), room - len(slots))
    slots += picker.take(_slots(snapshot.future_checks, Role.CHECK), room - len(slots))
    return slots


def _checks_due(snapshot: Snapshot) -> int:
    """Count the checks that the next batch needs to keep up with their share of all questions."""
    size = snapshot.settings.batch_size
    questions = int((~snapshot.history.has_role(Role.REVIEW)).sum()) + size
    early_questions = min(questions, EARLY_CHECKS / EARLY_CHECK_SHARE)
    due = early_questions * EARLY_CHECK_SHARE + (questions - early_questions) * LATE_CHECK_SHARE
    return min(round(due) - int(snapshot.checks.sum()), math.ceil(size * MOST_CHECK_SHARE))


def _leftovers(snapshot: Snapshot, recent: Assessed, reader: str) -> Iterator[Slot]:
    """Yield what is left once no candidate is: held-out images, repeats that were too close, and others' doubts."""
    yield from _slots(np.flatnonzero(snapshot.unasked), Role.NEW)
    yield from repeats_in_turn(snapshot, recent, LAST_SPACING)
    yield from _second_opinions(snapshot, recent, reader, Status.DISPUTED, Status.UNSURE)


def _second_opinions(snapshot: Snapshot, recent: Assessed, reader: str, *statuses: Status) -> Iterator[Slot]:
    images = doubtful_cases(snapshot, recent, *statuses)
    return _slots(in_own_order(snapshot.pool, images, reader), Role.REPEAT, Reason.SECOND_OPINION)


def _overlap(snapshot: Snapshot, images: Ints, reader: str) -> Iterator[Slot]:
    return _slots(in_own_order(snapshot.pool, images, reader), Role.NEW, Reason.OVERLAP)


def _turned(snapshot: Snapshot, slot: Slot) -> Slot:
    """Turn an image differently each time that the expert meets it again."""
    history = snapshot.history
    earlier = int(((history.image == slot.image) & (history.expert == snapshot.expert)).sum())
    if not (earlier and snapshot.settings.turn_repeats):
        return slot
    first_turn = int(snapshot.pool.draw[slot.image])
    return replace(slot, turn=TURNS[(first_turn + earlier) % len(TURNS)])


def _hide_among(others: Sequence[Slot], controls: Sequence[Slot], random: np.random.Generator) -> list[Slot]:
    """Put controls at random places, apart from each other and never first, so also apart from the last batch's."""
    gaps = CONTROL_GAP * max(0, len(controls) - 1)
    slack = max(0, len(others) - 1 - gaps)
    offsets = np.sort(random.choice(slack + len(controls), len(controls), replace=False))
    shuffled = [controls[index] for index in random.permutation(len(controls))]
    mixed = list(others)
    for placed, (offset, control) in enumerate(zip(offsets, shuffled, strict=True)):
        mixed.insert(1 + int(offset) + placed * CONTROL_GAP, control)
    return mixed


def _slots(images: Iterable[int], role: Role, reason: Reason | None = None) -> Iterator[Slot]:
    return (Slot(int(image), role, reason=reason) for image in images)
