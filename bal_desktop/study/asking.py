"""Which question comes next."""

from dataclasses import dataclass
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.store.batches import QuestionRecord, Role
from bal_desktop.study.planning import Picker, new_in_turn, plan_batch
from bal_desktop.study.scanning import verify
from bal_desktop.study.state import State


@dataclass(frozen=True)
class Question:
    id: int
    path: Path
    sha256: str
    batch: int
    role: Role


class Asking:
    def __init__(self, state: State) -> None:
        self._state = state
        self._unanswered = state.batches.questions.keys() - state.log.standing.keys()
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
        copies = self._state.catalogue.copies
        return [self.public(record) for record in self._state.batches.members(number) if copies[record.image]]

    def record(self, question: Question) -> QuestionRecord:
        record = self._state.batches.questions.get(question.id) if isinstance(question, Question) else None
        if record is None or self._state.catalogue.hashes[record.image] != question.sha256:
            raise InputError("That is not one of this study's questions. Ask for the next one.")
        return record

    def public(self, record: QuestionRecord) -> Question:
        catalogue = self._state.catalogue
        path = self._state.image_folder / catalogue.path[record.image]
        return Question(record.id, path, catalogue.hashes[record.image], record.batch, record.role)

    def answer_changed(self, question: int) -> None:
        if question in self._state.log.standing:
            self._unanswered.discard(question)
        else:
            self._unanswered.add(question)

    def replaceable(self, *, keep_batch: bool) -> list[QuestionRecord]:
        """New questions that the expert has not seen; with `keep_batch`, not even in the strip."""
        state, shown = self._state, self._shown
        return [
            record
            for record in self._in_order()
            if record.role == Role.NEW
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
            placed = [(batch, record.position, slot) for record, slot in zip(stale, slots, strict=False)]
            self._unanswered |= {record.id for record in state.batches.save(placed, replacing=stale)}
            self._unanswered -= {record.id for record in stale}

    def _waiting(self, count: int) -> list[QuestionRecord]:
        state = self._state
        waiting = [record for record in self._in_order() if state.catalogue.copies[record.image]]
        if len(waiting) < count:
            number = state.batches.last + 1
            if slots := plan_batch(state.snapshot(), state.rounds.ranking, number):
                planned = state.batches.save([(number, position, slot) for position, slot in enumerate(slots)])
                self._unanswered |= {record.id for record in planned}
                waiting += planned
        return waiting[:count]

    def _in_order(self) -> list[QuestionRecord]:
        records = (self._state.batches.questions[key] for key in self._unanswered)
        return sorted(records, key=lambda record: (record.batch, record.position))
