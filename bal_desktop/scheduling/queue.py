"""Which question comes next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bal_desktop.core.scanning import verify
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.scheduling.monitor import Watch
from bal_desktop.scheduling.planner import Picker, new_in_turn, plan_batch, requested_batches, with_prediction
from bal_desktop.scheduling.repeats import Reason
from bal_desktop.store.questions import QuestionRecord, Role

MAX_REQUESTED = 2000


@dataclass(frozen=True)
class Question:
    id: int
    path: Path
    sha256: str
    batch: int
    role: Role
    turn: int = 0
    """How to show the file: 0 as it is, 1 mirrored, 2 flipped, 3 both."""


class QuestionQueue:
    def __init__(self, state: State, watch: Watch) -> None:
        self._state, self._watch = state, watch
        self._shown: QuestionRecord | None = None

    def next(self) -> Question | None:
        while waiting := self._waiting(1):
            if verify(self._state, waiting[0].image):
                self._shown = waiting[0]
                return self.public(waiting[0])
        self._shown = None
        return None

    def upcoming(self, count: int) -> list[Question]:
        return [self.public(record) for record in self._waiting(count)]

    def batch(self, number: int) -> list[Question]:
        members = self._state.batches.members(number)
        return [
            self.public(record)
            for record in members
            if self._state.catalogue.copies[record.image] and self.is_own(record)
        ]

    def is_own(self, record: QuestionRecord) -> bool:
        """Another reader's answers, notes and flags are neither shown nor changed."""
        return self._state.log.touched.get(record.id, "") in ("", self._state.log.expert)

    def drop_plans(self, *, keep_batch: bool) -> None:
        """Forget the questions ahead, which were chosen for another reader or from labels that have changed."""
        log, after = self._state.log, self._shown.batch if keep_batch and self._shown else 0
        retired = log.not_for_controls
        # A retired control goes even from the batch on screen, unless it is the very image shown.
        stale = [
            record
            for record in self._in_order()
            if record.id not in log.touched
            and record.reason != Reason.REQUESTED
            and (
                record.batch > after
                or (record.role == Role.CONTROL and record.image in retired and record != self._shown)
            )
        ]
        self._state.batches.save([], replacing=stale)

    def put_first(self, images: Sequence[int]) -> int:
        """Ask these before anything else, and return how many that is. References need no asking."""
        state, pool = self._state, self._state.pool
        wanted = dict.fromkeys(image for image in images if pool.present[image] and pool.reference[image] < 0)
        if len(wanted) > MAX_REQUESTED:
            raise InputError(f"Ask for at most {MAX_REQUESTED:,} images at a time, not {len(wanted):,}.")
        waiting = [
            record for record in self._in_order() if record.image in wanted and record.id not in state.log.touched
        ]
        batches = enumerate(requested_batches(state, list(wanted)), start=state.batches.last + 1)
        placed = [(number, position, slot) for number, slots in batches for position, slot in enumerate(slots)]
        state.batches.save(placed, replacing=waiting)
        return len(placed)

    def record(self, question: Question) -> QuestionRecord:
        record = self._state.batches.questions.get(question.id) if isinstance(question, Question) else None
        if record is None or self._state.catalogue.hashes[record.image] != question.sha256:
            raise InputError("That is not one of this study's questions. Ask for the next one.")
        if not self.is_own(record):
            raise InputError("Another reader worked on that question. Ask for the next one.")
        return record

    def public(self, record: QuestionRecord) -> Question:
        catalogue = self._state.catalogue
        path = self._state.image_folder / catalogue.path[record.image]
        return Question(record.id, path, catalogue.hashes[record.image], record.batch, record.role, record.turn)

    def replaceable(self, *, keep_batch: bool) -> list[QuestionRecord]:
        """New questions that the expert has not seen; with `keep_batch`, not even in the strip."""
        state, shown = self._state, self._shown
        return [
            record
            for record in self._in_order()
            if record.role == Role.NEW
            and record.reason != Reason.REQUESTED
            and record.id not in state.log.touched
            and not (shown and (record.batch <= shown.batch if keep_batch else record.id == shown.id))
        ]

    def choose_again(self, records: list[QuestionRecord]) -> None:
        """Fill their places from the newest ranking. Controls and checks stay, so their spacing holds."""
        state = self._state
        for batch in sorted({record.batch for record in records}):
            stale = [record for record in records if record.batch == batch]
            snapshot = state.snapshot(without=[record.id for record in stale])
            picker = Picker(snapshot, (record.image for record in state.batches.members(batch) if record not in stale))
            slots = picker.take(new_in_turn(snapshot, state.rounds.ranking), len(stale))
            placed = [
                (batch, record.position, with_prediction(state, slot))
                for record, slot in zip(stale, slots, strict=False)
            ]
            state.batches.save(placed, replacing=stale)

    def _waiting(self, count: int) -> list[QuestionRecord]:
        state = self._state
        waiting = [
            record for record in self._in_order() if state.catalogue.copies[record.image] and self.is_own(record)
        ]
        if state.log.only_disputed:
            waiting = [
                record
                for record in waiting
                if record.role in (Role.REPEAT, Role.CONTROL) or record.reason == Reason.REQUESTED
            ]
        if len(waiting) < count:
            number = state.batches.last + 1
            slots = plan_batch(state, self._watch.recent(), self._watch.condition())
            if not slots and not waiting:
                # Only the very latest labels can say that nothing is left.
                self._watch.forget()
                slots = plan_batch(state, self._watch.recent(), self._watch.condition())
            if slots:
                planned = state.batches.save([(number, position, slot) for position, slot in enumerate(slots)])
                waiting += planned
        return waiting[:count]

    def _in_order(self) -> list[QuestionRecord]:
        records = self._state.index.waiting()
        return sorted(records, key=lambda record: (record.reason != Reason.REQUESTED, record.batch, record.position))
