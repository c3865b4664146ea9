"""The answer log: events that are only ever added, and the state that replaying them gives."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from bal_desktop.store import events
from bal_desktop.store.blobs import to_blob
from bal_desktop.store.catalogue import Catalogue
from bal_desktop.store.database import Database, LoadedTable
from bal_desktop.store.events import SECOND_CHOICE, Body, Event, FieldValue
from bal_desktop.store.journal import Entry, JournalQuestion
from bal_desktop.store.questions import Questions
from bal_desktop.store.settings import apply_settings_change


class Answer(NamedTuple):
    """An answer or a decision."""

    order: int
    """Its place among all answers, from 1."""
    id: str
    """The id of its event."""
    question: int
    value: str
    as_given: str
    """`value` follows a class when it is renamed or merged, and this does not."""
    expert: str
    sitting: int
    time: str
    seconds: float | None
    blind: bool
    fields: Mapping[str, FieldValue]
    whole_case: bool
    replaces: tuple[int, ...]
    """The orders of the answers that it corrects."""
    is_decision: bool
    """Whether it was given outside any batch."""

    @property
    def is_deliberate(self) -> bool:
        """Whether it is a decision or a correction."""
        return self.is_decision or bool(self.replaces)


class Target(NamedTuple):
    """How long a reader wants to work at a time."""

    answers: int | None = None
    minutes: int | None = None


class FeedbackRecord(NamedTuple):
    """The answers on controls that an expert was told about together."""

    answers_so_far: int
    expert: str
    controls: tuple[int, ...]
    """Their orders. Answering one of their questions again does not change the feedback."""
    last_order: int
    """The order of the newest answer at that time."""


class ReferenceCorrection(NamedTuple):
    """A reference's diagnosis as somebody set it on purpose."""

    value: str
    reason: str
    expert: str
    time: str


class Discard(NamedTuple):
    """Answers that were set aside together."""

    id: str
    """The id of its event."""
    orders: frozenset[int]


class Part(NamedTuple):
    """A batch or a sitting, by its number."""

    batch: int | None
    sitting: int | None


class Change(NamedTuple):
    """A change of one setting."""

    time: str
    answers_so_far: int
    expert: str
    name: str
    before: object
    after: object


class AnswerLog(LoadedTable):
    """The events table, replayed. Questions go by their ids here, images by their numbers, answers by their orders."""

    def __init__(self, database: Database, questions: Questions, catalogue: Catalogue) -> None:
        super().__init__(database)
        self._questions = questions
        self._catalogue = catalogue
        self.version = 0

        self.answers: list[Answer] = []
        """Every answer ever given, withdrawn ones too."""
        self.stands = bytearray()
        """For each of them, whether it is the one that counts for its question."""
        self.undoable: list[int] = []
        self.redoable: list[int] = []
        """Both are the present reader's, with the next step last."""
        self.reopened: list[int] = []
        """The question of every undo."""
        self.discards: dict[Part, Discard] = {}
        self.feedback: list[FeedbackRecord] = []

        self.flagged: set[int] = set()
        self.notes: dict[int, str] = {}
        self.touched: dict[int, str] = {}
        """The author of each question that has any event."""

        self.retired: set[int] = set()
        """Images that were taken out of the controls."""
        self.corrections: dict[int, ReferenceCorrection] = {}
        """The last one of each reference that has any."""
        self.revealed: set[tuple[str, int]] = set()
        """Pairs of a reader and an image whose prediction or label they were shown."""
        self.exposed: set[int] = set()
        """References whose class has been shown to anybody."""
        self.studied: set[tuple[str, int]] = set()
        """Pairs of a reader and a reference whose class was shown to them alone."""

        self.expert = ""
        """Who signed in last."""
        self.experts: dict[str, int] = {}
        """Every reader's number, in the order they first signed in."""
        self.only_disputed = False
        self.sitting_ids: list[str] = []
        self.last_active: str | None = None
        self.break_began: str | None = None
        """The time, while the present reader is taking a break."""
        self.targets: dict[str, Target] = {}
        self.target_set_after: dict[str, int] = {}
        self.stopped_after: dict[str, int] = {}
        """Both hold, by reader, the order of the newest answer when they last did that."""
        self.counts: Counter[str] = Counter()
        """The number of questions that each reader has answered."""
        self.changes: list[Change] = []

        self._last: Event | None = None
        self._order_of_id: dict[str, int] = {}
        self._sitting_of_id: dict[str, int] = {}
        self._given: dict[int, tuple[int, ...]] = {}
        """For each answered question, its answers that are not withdrawn. The last one counts."""
        self._correcting: list[int] = []
        self._replay()

    @property
    def sitting(self) -> int:
        """The number of the present sitting. The first is 1."""
        return len(self.sitting_ids)

    @property
    def count(self) -> int:
        """The number of questions answered: the experts' effort, whatever became of the answers."""
        return self.counts.total()

    @property
    def discarded(self) -> frozenset[int]:
        """The orders of all answers that are set aside."""
        return frozenset().union(*(discard.orders for discard in self.discards.values()))

    @property
    def replaced(self) -> dict[int, Answer]:
        """The correction that stands in place of each corrected answer, by that answer's order."""
        discarded = self.discarded if self._correcting else ()
        standing = [order for order in self._correcting if self.stands[order - 1] and order not in discarded]
        return {order: correction for correction in map(self.answer, standing) for order in correction.replaces}

    def answer(self, order: int) -> Answer:
        """Return the answer with that order."""
        return self.answers[order - 1]

    def standing(self, question: int) -> Answer | None:
        """Return the answer that counts for a question, if it has one."""
        given = self._given.get(question)
        return self.answer(given[-1]) if given else None

    def record(self, body: Body, *, target: str = "", author: str | None = None) -> None:
        """Add an event, by default by the present reader. It is on disk when the transaction ends."""
        event = Event.following(self._last, body, author=self.expert if author is None else author, target=target)
        with self._database.transaction() as sql:
            events.insert_event(sql, event)
            if isinstance(body, events.SettingsChanged):
                apply_settings_change(sql, body)
            self._database.on_commit(lambda: self._apply(event))
            self._database.on_commit(lambda: self._database.note_event(self._entry(event)))

    def _replay(self) -> None:
        """Apply the saved events, and give the journal any that it lacks, as after a kill or a migration."""
        saved = [Event.from_row(row) for row in self._database.rows(events.SELECT_EVENTS)]
        for event in saved:
            self._apply(event)
        if journal := self._database.journal:
            written = journal.sound_ids()
            journal.append(self._entry(event) for event in saved if event.id not in written)

    def _entry(self, event: Event) -> Entry:
        if event.target not in self._questions.id_of_key:
            return Entry(event)
        question = self._questions.by_id[self._questions.id_of_key[event.target]]
        described = JournalQuestion(
            key=question.key,
            batch=question.batch,
            position=question.position,
            role=question.role,
            expected=question.expected,
            reason=question.reason,
            strategy=question.strategy,
            rank=question.rank,
            turn=question.turn,
            prediction="" if question.prediction is None else to_blob(question.prediction).hex(),
            image=self._catalogue.keys[question.image],
            picture=self._catalogue.pictures[question.image],
            path=self._catalogue.paths[question.image],
        )
        return Entry(event, described)

    def _apply(self, event: Event) -> None:
        self._last = event
        self.version += 1
        match body := event.body:
            case events.Answered():
                self._add_answer(event, body)
            case events.Decided():
                self._stand(self._append(event, body, seconds=None, blind=False))
            case events.Undone():
                self._undo(self._order_of_id[event.target])
            case events.Redone():
                self._redo(self._order_of_id[event.target])
            case events.Flagged():
                _set_membership(self.flagged, self._touch(event), member=body.flagged)
            case events.Noted():
                self.notes[self._touch(event)] = body.text
            case events.SittingBegan():
                self._begin_sitting(event, body)
            case events.SittingEnded():
                self.stopped_after[event.author] = len(self.answers)
            case events.TargetSet():
                self.targets[event.author] = Target(body.answers, body.minutes)
                self.target_set_after[event.author] = len(self.answers)
            case events.BreakBegan():
                self.break_began = event.time
            case events.BreakCutShort():
                self.break_began = None
            case events.FeedbackGiven():
                controls = tuple(self._order_of_id[answer] for answer in body.answers)
                self.feedback.append(FeedbackRecord(self.count, event.author, controls, len(self.answers)))
            case events.Discarded():
                part = Part(body.batch, self._sitting_of_id[body.sitting] if body.sitting else None)
                orders = frozenset(self._order_of_id[answer] for answer in body.answers)
                self.discards[part] = Discard(event.id, orders)
            case events.DiscardLifted():
                self.discards = {part: discard for part, discard in self.discards.items() if discard.id != event.target}
            case events.Retired():
                _set_membership(self.retired, self._image(event.target), member=body.retired)
            case events.ReferenceCorrected():
                self._correct(event, body)
            case events.Revealed():
                self.revealed.update((event.author, self._image(key)) for key in body.images)
                self.exposed.update(self._image(key) for key in body.references)
            case events.MissesStudied():
                pairs = [(event.author, self._image(key)) for key in body.images]
                self.revealed.update(pairs)
                self.studied.update(pairs)
            case events.SettingsChanged():
                for name, (before, after) in body.changes.items():
                    self.changes.append(Change(event.time, self.count, event.author, name, before, after))
                self._rename(body.renamed)

    def _begin_sitting(self, event: Event, body: events.SittingBegan) -> None:
        if event.author != self.expert:
            self.undoable.clear()
            self.redoable.clear()
        self.expert = event.author
        self.experts.setdefault(event.author, len(self.experts))
        self.only_disputed = body.only_disputed
        self.sitting_ids.append(event.id)
        self._sitting_of_id[event.id] = self.sitting
        self.last_active = event.time
        self.break_began = None

    def _correct(self, event: Event, body: events.ReferenceCorrected) -> None:
        for image in map(self._image, body.images):
            self.corrections[image] = ReferenceCorrection(body.value, body.reason, event.author, event.time)
            self.revealed.add((event.author, image))

    def _add_answer(self, event: Event, body: events.Answered) -> None:
        answer = self._append(event, body, seconds=body.seconds, blind=body.blind)
        self._stand(answer)
        self.undoable.append(answer.order)
        self.redoable.clear()
        self.last_active = event.time
        self.break_began = None

    def _append(
        self, event: Event, body: events.Answered | events.Decided, *, seconds: float | None, blind: bool
    ) -> Answer:
        answer = Answer(
            order=len(self.answers) + 1,
            id=event.id,
            question=self._touch(event),
            value=body.value,
            as_given=body.value,
            expert=event.author,
            sitting=self._sitting_of_id[body.sitting],
            time=event.time,
            seconds=seconds,
            blind=blind,
            fields=body.fields,
            whole_case=body.whole_case,
            replaces=tuple(self._order_of_id[earlier] for earlier in body.replaces),
            is_decision=isinstance(body, events.Decided),
        )
        self.answers.append(answer)
        self.stands.append(False)
        self._order_of_id[event.id] = answer.order
        if answer.replaces:
            self._correcting.append(answer.order)
            # Undoing one of those would seem to work, and leave the label as it was corrected.
            self.undoable = [order for order in self.undoable if order not in answer.replaces]
        return answer

    def _stand(self, answer: Answer) -> None:
        earlier = self._given.get(answer.question, ())
        self._set_given(answer.question, (*earlier, answer.order))

    def _undo(self, order: int) -> None:
        question = self.answer(order).question
        self._set_given(question, tuple(other for other in self._given[question] if other != order))
        if not self.answer(order).is_decision:
            self.reopened.append(question)
            self.undoable.remove(order)
            self.redoable.append(order)

    def _redo(self, order: int) -> None:
        self._stand(self.answer(order))
        self.redoable.remove(order)
        self.undoable.append(order)

    def _set_given(self, question: int, orders: tuple[int, ...]) -> None:
        if earlier := self._given.pop(question, ()):
            self._set_standing(self.answer(earlier[-1]), stands=False)
        if orders:
            self._given[question] = orders
            self._set_standing(self.answer(orders[-1]), stands=True)

    def _set_standing(self, answer: Answer, *, stands: bool) -> None:
        self.stands[answer.order - 1] = stands
        if not answer.is_decision:
            self.counts[answer.expert] += 1 if stands else -1

    def _rename(self, classes: Mapping[str, str]) -> None:
        if classes:
            self.answers = [_renamed(answer, classes) for answer in self.answers]
            for image, correction in self.corrections.items():
                self.corrections[image] = correction._replace(value=classes.get(correction.value, correction.value))

    def _touch(self, event: Event) -> int:
        """Return the id of the event's question, which is now its author's."""
        question = self._questions.id_of_key[event.target]
        self.touched[question] = event.author
        return question

    def _image(self, key: str) -> int:
        image = self._catalogue.image_of(key)
        if image is None:
            raise LookupError("an event names an image that the study lacks")
        return image


def _renamed(answer: Answer, classes: Mapping[str, str]) -> Answer:
    fields = answer.fields
    second_choice = fields.get(SECOND_CHOICE)
    if isinstance(second_choice, str) and second_choice in classes:
        fields = {**fields, SECOND_CHOICE: classes[second_choice]}
    return answer._replace(value=classes.get(answer.value, answer.value), fields=fields)


def _set_membership(members: set[int], item: int, *, member: bool) -> None:
    if member:
        members.add(item)
    else:
        members.discard(item)
