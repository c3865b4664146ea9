"""Which question comes next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bal_desktop.core import blinding
from bal_desktop.core.settings import MAX_BATCH
from bal_desktop.core.snapshot import RoundResult, Snapshot
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.scheduling.monitor import AssessmentCache
from bal_desktop.scheduling.planner import Picker, new_in_turn, plan_batch, requested_batches, with_prediction
from bal_desktop.store.questions import Placement, QuestionRecord, Reason, Role

MAX_REQUESTED = 2000


@dataclass(frozen=True)
class Question:
    """One image put to the reader."""

    id: int
    path: Path
    """The original file."""
    sha256: str
    """The hash of that file."""
    batch: int
    role: Role
    turn: int = 0
    """How to show the file: 0 as it is, 1 mirrored, 2 flipped, 3 both."""


class QuestionQueue:
    """The questions that wait for the present reader, and the one that was last handed out."""

    def __init__(self, state: State, assessments: AssessmentCache) -> None:
        self._state = state
        self._assessments = assessments
        self._current: QuestionRecord | None = None
        self._shown_batches: set[int] = set()
        self._skipped: dict[int, tuple[int, int]] = {}
        """The batch and the position at which each skipped question now waits."""

    def advance(self) -> QuestionRecord | None:
        """Make the first waiting question the current one, and return it. A batch is planned if none waits."""
        waiting = self.plan_ahead(1)
        self._current = waiting[0] if waiting else None
        self._shown_batches.add(self._batch_on_screen())
        return self._current

    def plan_ahead(self, count: int) -> list[QuestionRecord]:
        """Return the next `count` questions. If fewer wait, one more batch is planned first."""
        waiting = self.askable()
        if len(waiting) < count:
            slots = plan_batch(self._state, self._assessments.recent(), self._assessments.condition())
            batch = self._state.questions.last_batch + 1
            waiting += self._state.questions.save([Placement(batch, place, slot) for place, slot in enumerate(slots)])
        return waiting[:count]

    def skip(self, record: QuestionRecord) -> None:
        """Ask a question after the rest of its batch or, if nothing else is left of that, after the next batch."""
        batch, _ = self._place_of(record)
        others = [other for other in self.askable() if other.id != record.id]
        if all(other.id in self._skipped or other.batch != batch for other in others):
            waiting = self.plan_ahead(len(others) + 2) if all(other.batch <= batch for other in others) else others
            batch = min((other.batch for other in waiting if other.batch > batch), default=batch)
        last_position = max((position for _, position in self._skipped.values()), default=MAX_BATCH)
        self._skipped[record.id] = (batch, last_position + 1)

    def askable(self) -> list[QuestionRecord]:
        """Return the waiting questions that the present reader can be asked, in order."""
        waiting = [record for record in self._waiting() if self._can_show(record)]
        if self._state.log.only_disputed:
            roles = (Role.REPEAT, Role.CONTROL)
            return [record for record in waiting if record.role in roles or record.reason == Reason.REQUESTED]
        return waiting

    def left_in_batch(self) -> int:
        """Count the questions of the batch on screen that are still to be answered."""
        batch = self._batch_on_screen()
        return sum(record.batch == batch for record in self.askable())

    def batch(self, number: int) -> list[QuestionRecord]:
        """Return those questions of a batch that the present reader may see."""
        return [record for record in self._state.questions.in_batch(number) if self._can_show(record)]

    def to_question(self, record: QuestionRecord) -> Question:
        """Return the public form of a question."""
        catalogue = self._state.catalogue
        return Question(
            id=record.id,
            path=self._state.image_folder / catalogue.paths[record.image],
            sha256=catalogue.hashes[record.image],
            batch=record.batch,
            role=record.role,
            turn=record.turn,
        )

    def record_of(self, question: Question) -> QuestionRecord:
        """Return the saved form of a question, or raise `InputError` unless it is the present reader's."""
        record = self._state.questions.by_id.get(question.id) if isinstance(question, Question) else None
        if record is None or self._state.catalogue.image_of(question.sha256) != record.image:
            raise InputError("That is not one of this study's questions. Ask for the next one.")
        if not blinding.is_own(self._state.log, record.id):
            raise InputError("Another reader worked on that question. Ask for the next one.")
        return record

    def put_first(self, images: Sequence[int]) -> int:
        """Ask these images before anything else, and return how many that is. References need no asking."""
        state = self._state
        pool = state.pool
        wanted = dict.fromkeys(image for image in images if pool.present[image] and pool.reference[image] < 0)
        if len(wanted) > MAX_REQUESTED:
            raise InputError(f"Ask for at most {MAX_REQUESTED:,} images at a time, not {len(wanted):,}.")
        placements = [
            Placement(batch, place, slot)
            for batch, slots in enumerate(requested_batches(state, list(wanted)), start=state.questions.last_batch + 1)
            for place, slot in enumerate(slots)
        ]
        state.questions.save(placements, replacing=[record for record in self._untouched() if record.image in wanted])
        return len(placements)

    def drop_plans(self, *, keep_batch: bool) -> None:
        """Forget the questions ahead, which were chosen for another reader or from labels that have changed."""
        last_kept = self._current.batch if keep_batch and self._current else 0
        unfit = blinding.unfit_as_controls(self._state, self._state.log.expert)
        stale = []
        for record in self._untouched():
            # A control that cannot measure any more goes even from the batch on screen, unless it is being shown.
            spoilt = record.role == Role.CONTROL and record.image in unfit and not self._is_current(record)
            if record.reason != Reason.REQUESTED and (record.batch > last_kept or spoilt):
                stale.append(record)
        self._state.questions.save([], replacing=stale)
        # The numbers of batches that are gone are used again.
        self._shown_batches = {batch for batch in self._shown_batches if batch <= self._state.questions.last_batch}

    def snapshot_for_round(self, *, keep_batch: bool) -> Snapshot:
        """Return the study without the questions that a round may choose again, so that it can choose among them."""
        replaceable = filter(_is_replaceable, self._unseen(keep_batch=keep_batch))
        return self._state.snapshot(without=[record.id for record in replaceable])

    def apply_round(self, result: RoundResult, *, keep_batch: bool) -> None:
        """Save a round, and let it choose the new questions that the reader has not seen.

        With `keep_batch`, the batch on screen stays: if only its new images changed, the rest would be the controls.
        Controls, checks and repeats always keep their places, so that their spacing holds.
        """
        state = self._state
        state.rounds.add(result.round._asdict(), result.ranking, result.predictions, result.uncertainty)
        unseen = self._unseen(keep_batch=keep_batch)
        staying = [record for record in unseen if not _is_replaceable(record)]
        state.questions.set_predictions({record.id: state.rounds.prediction_for(record.image) for record in staying})
        replaceable = [record for record in unseen if _is_replaceable(record)]
        for batch in sorted({record.batch for record in replaceable}):
            self._choose_again(batch, [record for record in replaceable if record.batch == batch])

    def _choose_again(self, batch: int, stale: Sequence[QuestionRecord]) -> None:
        state = self._state
        stale_ids = {record.id for record in stale}
        snapshot = state.snapshot(without=stale_ids)
        staying = [record.image for record in state.questions.in_batch(batch) if record.id not in stale_ids]
        slots = Picker(snapshot, staying).take(new_in_turn(snapshot, state.rounds.ranking), len(stale))
        placements = [
            Placement(batch, record.position, with_prediction(state, slot))
            for record, slot in zip(stale, slots, strict=False)
        ]
        state.questions.save(placements, replacing=stale)

    def _unseen(self, *, keep_batch: bool) -> list[QuestionRecord]:
        """Return the waiting questions that the reader has not seen; with `keep_batch`, not even as a thumbnail."""
        if keep_batch:
            # An undo, or a file that returns, can lead back from a batch that has been seen.
            waiting = self._untouched()
            unseen = {batch for batch in {record.batch for record in waiting} if not self._was_shown(batch)}
            return [record for record in waiting if record.batch in unseen]
        return [record for record in self._untouched() if not self._is_current(record)]

    def _was_shown(self, batch: int) -> bool:
        if batch in self._shown_batches or batch == self._batch_on_screen():
            return True
        return any(record.id in self._state.log.touched for record in self._state.questions.in_batch(batch))

    def _batch_on_screen(self) -> int:
        """Return the current question's batch, or just after opening the one that was on screen before."""
        if self._current:
            return self._current.batch
        return next((record.batch for record in self.askable()), 0)

    def _is_current(self, record: QuestionRecord) -> bool:
        return self._current is not None and self._current.id == record.id

    def _can_show(self, record: QuestionRecord) -> bool:
        return bool(self._state.catalogue.present[record.image]) and blinding.is_own(self._state.log, record.id)

    def _untouched(self) -> list[QuestionRecord]:
        return [record for record in self._waiting() if record.id not in self._state.log.touched]

    def _waiting(self) -> list[QuestionRecord]:
        """Return every question without an answer: those that were asked for first, and then by batch."""

        def turn_of(record: QuestionRecord) -> tuple[bool, int, int]:
            comes_first = record.reason == Reason.REQUESTED and record.id not in self._skipped
            return not comes_first, *self._place_of(record)

        return sorted(self._state.index.waiting(), key=turn_of)

    def _place_of(self, record: QuestionRecord) -> tuple[int, int]:
        return self._skipped.get(record.id, (record.batch, record.position))


def _is_replaceable(record: QuestionRecord) -> bool:
    return record.role == Role.NEW and record.reason not in (Reason.REQUESTED, Reason.OVERLAP)
