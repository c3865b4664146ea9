"""The answer log: events that are only ever added, and the state that replaying them gives."""

from collections import Counter
from collections.abc import Iterable, Mapping

from bal_desktop.store import events
from bal_desktop.store.blobs import to_blob
from bal_desktop.store.catalogue import Catalogue
from bal_desktop.store.database import Database, LoadedTable
from bal_desktop.store.events import SECOND_CHOICE, Body, Event
from bal_desktop.store.journal import Entry, JournalQuestion
from bal_desktop.store.questions import Questions
from bal_desktop.store.records import Answer, Change, Discard, FeedbackRecord, Part, ReferenceCorrection, Target
from bal_desktop.store.settings import apply_settings_change
from bal_desktop.store.timeline import Timeline


class AnswerLog(LoadedTable):
    """The events table, replayed. Questions go by their ids here, images by their numbers, answers by their orders."""

    def __init__(self, database: Database, questions: Questions, catalogue: Catalogue) -> None:
        super().__init__(database)
        self._questions = questions
        self._catalogue = catalogue
        self.version = 0

        self.events = [Event.from_row(row) for row in database.rows(events.SELECT_EVENTS)]
        """In the order of the log. They are applied in that of their `Timeline`."""
        timeline = Timeline(self.events)
        self.merges = timeline.merges
        self.merged_questions: set[int] = set()
        """Questions that were put in another folder. They never wait here."""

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
        self.weighed: dict[int, tuple[int, ...]] = {}
        """The orders of the answers that each decision was made between, by its own order."""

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
        self.overlap = 0.0
        self.sitting_ids: list[str] = []
        self.sitting = 0
        """The number of the present sitting. The first is 1."""
        self.sitting_has_answers = False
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

        self._merge_of = timeline.merge_of
        self._in_discarded_merges: set[int] = set()
        self._reported: set[int] = set()
        self._positions: list[int] = []
        """Each answer's place in the log."""
        self._order_of_id: dict[str, int] = {}
        self._sitting_of_id: dict[str, int] = {}
        self._given: dict[int, tuple[int, ...]] = {}
        """For each answered question, its answers that are not withdrawn. The last one counts."""
        self._correcting: list[int] = []
        for event in timeline.in_order():
            self._apply(event)

    def number_of(self, expert: str) -> int:
        """Return a reader's number, or for one who has yet to sign in the next free one."""
        return self.experts.get(expert, len(self.experts))

    @property
    def count(self) -> int:
        """The number of questions answered: the experts' effort, whatever became of the answers."""
        return self.counts.total()

    @property
    def discarded(self) -> frozenset[int]:
        """The orders of all answers that are set aside."""
        return frozenset(self._in_discarded_merges).union(*(discard.orders for discard in self.discards.values()))

    @property
    def accepted(self) -> list[Answer]:
        """Every answer ever given, apart from those of discarded merges, which are no part of the study's story."""
        return [answer for answer in self.answers if answer.order not in self._in_discarded_merges]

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

    def next_event(self, body: Body, *, target: str = "", author: str | None = None) -> Event:
        """Make the event that would continue the log, by default by the present reader."""
        last = self.events[-1] if self.events else None
        return Event.following(last, body, author=self.expert if author is None else author, target=target)

    def record(self, body: Body, *, target: str = "", author: str | None = None) -> None:
        """Add an event, by default by the present reader. It is on disk when the transaction ends."""
        event = self.next_event(body, target=target, author=author)
        with self._database.transaction() as sql:
            events.insert_event(sql, event)
            if isinstance(body, events.SettingsChanged):
                apply_settings_change(sql, body)
            self._database.on_commit(lambda: self.events.append(event))
            self._database.on_commit(lambda: self._apply(event))
            self._database.on_commit(lambda: self._database.note_event(self._entry(event)))

    def complete_journal(self) -> None:
        """Give the journal any events that it lacks, as after a kill, a migration or a merge."""
        if journal := self._database.journal:
            written = journal.sound_ids()
            journal.append(self._entry(event) for event in self.events if event.id not in written)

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
        self.version += 1
        merge = self._merge_of.get(event.id)
        if merge is None:
            self._apply_to_answers(event)
            self._apply_to_present_reader(event)
            self._apply_to_study(event)
        elif merge.is_discarded:
            self._apply_discarded(event)
        else:
            self._apply_to_answers(event)

    def _apply_to_answers(self, event: Event) -> None:
        """Apply what an event says of its author's work, wherever they did it."""
        match body := event.body:
            case events.SittingBegan():
                self.experts.setdefault(event.author, len(self.experts))
                self.sitting_ids.append(event.id)
                self._sitting_of_id[event.id] = len(self.sitting_ids)
            case events.Answered() | events.Decided():
                self._add_answer(event, body)
            case events.Undone():
                self._withdraw(self.answer(self._order_of_id[event.target]))
            case events.Redone():
                self._stand(self.answer(self._order_of_id[event.target]))
            case events.Flagged():
                _set_membership(self.flagged, self._touch(event), member=body.flagged)
            case events.Noted():
                self.notes[self._touch(event)] = body.text
            case events.FeedbackGiven():
                self._add_feedback(event, body)
            case events.Discarded():
                part = Part(body.batch, self._sitting_of_id[body.sitting] if body.sitting else None)
                earlier = self.discards[part].orders if part in self.discards else frozenset()
                self.discards[part] = Discard(event.id, earlier.union(self._orders(body.answers)))
            case events.DiscardLifted():
                self.discards = {part: discard for part, discard in self.discards.items() if discard.id != event.target}
            case events.Revealed():
                self.revealed.update((event.author, self._image(key)) for key in body.images)
                self.exposed.update(self._image(key) for key in body.references)
            case events.MissesStudied():
                pairs = [(event.author, self._image(key)) for key in body.images]
                self.revealed.update(pairs)
                self.studied.update(pairs)

    def _apply_discarded(self, event: Event) -> None:
        """List the sittings and the answers of a discarded merge. What its readers have seen, they still know."""
        match body := event.body:
            case events.Answered() | events.Decided():
                self._in_discarded_merges.add(self._append(event, body).order)
            case events.SittingBegan() | events.Revealed() | events.MissesStudied():
                self._apply_to_answers(event)

    def _apply_to_present_reader(self, event: Event) -> None:
        """Follow who sits at this study: their sitting, target, break and undo."""
        match body := event.body:
            case events.SittingBegan():
                self._begin_sitting(event, body)
            case events.Answered():
                self.undoable.append(len(self.answers))
                self.redoable.clear()
                self.sitting_has_answers = True
                self.last_active = event.time
                self.break_began = None
            case events.Decided():
                self.sitting_has_answers = True
            case events.Undone():
                answer = self.answer(self._order_of_id[event.target])
                if not answer.is_decision:
                    self.redoable.append(answer.order)
            case events.Redone():
                self.undoable.append(self._order_of_id[event.target])
            case events.SittingEnded():
                self.stopped_after[event.author] = len(self.answers)
            case events.TargetSet():
                self.targets[event.author] = Target(body.answers, body.minutes)
                self.target_set_after[event.author] = len(self.answers)
            case events.BreakBegan():
                self.break_began = event.time
            case events.BreakCutShort():
                self.break_began = None

    def _apply_to_study(self, event: Event) -> None:
        """Apply a change of the references or the settings."""
        match body := event.body:
            case events.Retired():
                _set_membership(self.retired, self._image(event.target), member=body.retired)
            case events.ReferenceCorrected():
                self._correct(event, body)
            case events.SettingsChanged():
                for name, (before, after) in body.changes.items():
                    self.changes.append(Change(event.time, self.count, event.author, name, before, after))
                self._rename(body.renamed, before=event.position)

    def _begin_sitting(self, event: Event, body: events.SittingBegan) -> None:
        if event.author != self.expert:
            self.undoable.clear()
            self.redoable.clear()
        self.expert = event.author
        self.only_disputed = body.only_disputed
        self.overlap = body.overlap
        self.sitting = self._sitting_of_id[event.id]
        self.sitting_has_answers = False
        self.last_active = event.time
        self.break_began = None

    def _correct(self, event: Event, body: events.ReferenceCorrected) -> None:
        for image in map(self._image, body.images):
            self.corrections[image] = ReferenceCorrection(body.value, body.reason, event.author, event.time)
            self.revealed.add((event.author, image))

    def _add_feedback(self, event: Event, body: events.FeedbackGiven) -> None:
        """Note the controls that are news. Two copies may each have reported the same ones."""
        orders = self._orders(body.answers)
        controls = tuple(
            order for order in orders if order not in self._reported and order not in self._in_discarded_merges
        )
        if controls:
            self.feedback.append(FeedbackRecord(self.count, event.author, controls, len(self.answers)))
            self._reported.update(controls)

    def _add_answer(self, event: Event, body: events.Answered | events.Decided) -> None:
        answer = self._append(event, body)
        # Undo stops before these. Undoing one would leave its label as it is, and passing over it would surprise.
        outdated = answer.replaces + (self._given.get(answer.question, ()) if answer.is_merged else ())
        if places := [place for place, order in enumerate(self.undoable if outdated else ()) if order in outdated]:
            del self.undoable[: places[-1] + 1]
        if answer.replaces:
            self._correcting.append(answer.order)
        if isinstance(body, events.Decided):
            self.weighed[answer.order] = self._orders(body.weighed)
        self._stand(answer)

    def _append(self, event: Event, body: events.Answered | events.Decided) -> Answer:
        answer = Answer(
            order=len(self.answers) + 1,
            id=event.id,
            question=self._touch(event),
            value=body.value,
            as_given=body.value,
            expert=event.author,
            sitting=self._sitting_of_id[body.sitting],
            time=event.time,
            seconds=body.seconds if isinstance(body, events.Answered) else None,
            blind=isinstance(body, events.Answered) and body.blind,
            fields=body.fields,
            whole_case=body.whole_case,
            replaces=self._orders(body.replaces),
            is_decision=isinstance(body, events.Decided),
            is_merged=event.id in self._merge_of,
        )
        self.answers.append(answer)
        self.stands.append(False)
        self._positions.append(event.position)
        self._order_of_id[event.id] = answer.order
        return answer

    # An answer may be undone or redone in two copies, so the second time changes nothing.

    def _stand(self, answer: Answer) -> None:
        if answer.order not in self._in_discarded_merges:
            self._set_given(answer.question, (*self._others_given(answer), answer.order))
        if answer.order in self.redoable:
            self.redoable.remove(answer.order)

    def _withdraw(self, answer: Answer) -> None:
        self._set_given(answer.question, self._others_given(answer))
        if not answer.is_decision:
            self.reopened.append(answer.question)
        if answer.order in self.undoable:
            self.undoable.remove(answer.order)

    def _others_given(self, answer: Answer) -> tuple[int, ...]:
        return tuple(order for order in self._given.get(answer.question, ()) if order != answer.order)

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

    def _rename(self, classes: Mapping[str, str], *, before: int) -> None:
        """Rename classes up to a place in the log. An answer that was merged after it already has the new names."""
        if classes:
            self.answers = [
                _renamed(answer, classes) if position < before else answer
                for answer, position in zip(self.answers, self._positions, strict=True)
            ]
            for image, correction in self.corrections.items():
                self.corrections[image] = correction._replace(value=classes.get(correction.value, correction.value))

    def _touch(self, event: Event) -> int:
        """Return the id of the event's question, which is now its author's."""
        question = self._questions.id_of_key[event.target]
        if question not in self.touched and event.id in self._merge_of:
            self.merged_questions.add(question)
        self.touched[question] = event.author
        return question

    def _orders(self, ids: Iterable[str]) -> tuple[int, ...]:
        return tuple(self._order_of_id[answer] for answer in ids)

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
