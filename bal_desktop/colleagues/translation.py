"""Turning the events that only another folder has into events of this study.

A reader brings their own work and nothing else. Changes of settings, tables and references stay behind, and so does
whatever one reader did there to another's answers.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from bal_desktop.colleagues.matching import Kinship
from bal_desktop.colleagues.other_study import OtherStudy
from bal_desktop.core.state import State
from bal_desktop.store import events
from bal_desktop.store.events import SECOND_CHOICE, Event, new_id
from bal_desktop.store.questions import REVIEW_BATCH, Placement, QuestionRecord, Reason, Role, Slot

_ABOUT_SITTINGS = (events.SittingBegan, events.SittingEnded, events.TargetSet, events.BreakBegan, events.BreakCutShort)


class Matches(NamedTuple):
    """What the other folder's things are in this study."""

    kinship: Kinship
    events: Mapping[str, Event]
    images: Mapping[int, int]
    classes: Mapping[str, str]
    readers: Mapping[str, str]


class Arrival(NamedTuple):
    """An event as it is to be added, apart from its place in the log."""

    event: Event
    origin: str
    moment: int


class Translation:
    """The events and the questions that a merge would add. Nothing is written.

    A class or a reader that has no match keeps its name, so that the caller can see whether any new work needs one.
    """

    def __init__(self, state: State, other: OtherStudy, matches: Matches) -> None:
        self._state = state
        self._other = other
        self._matches = matches
        self.arrivals: list[Arrival] = []
        self.questions: dict[str, Placement] = {}
        """By their new keys."""
        self.answers: Counter[str] = Counter()
        """The new answers of each reader who brings anything, by their name there."""
        self.decisions = 0
        self.classes: Counter[str] = Counter()
        """How many of the new answers name each class, by its name there."""
        self.without_image = 0
        """The answers that stay behind, as this study lacks their images."""
        self.changes_left = 0
        """The changes that stay behind, as they are to the study or to another reader's answers."""

        self._here = dict(matches.events)
        """This study's event for each of theirs that it has or will have."""
        self._their_events = {event.id: event for event in other.state.log.events}
        self._their_answers = {answer.id: answer for answer in other.state.log.answers}
        self._question_keys: dict[tuple[str, str], str] = {}
        self._batches: dict[tuple[int, str], int] = {}
        self._sittings: dict[tuple[str, str], str] = {}
        """These three go by something of theirs and a reader, as two readers never share one."""
        self._last_batch = state.questions.last_batch

        for event_id, own_copy in matches.events.items():
            self._recognise(self._their_events[event_id], own_copy)
        for event in other.timeline.in_order():
            if event.id not in matches.events and not other.timeline.is_discarded(event.id):
                self._translate(event)
        self._drop_idle_readers()

    def _recognise(self, event: Event, own_copy: Event) -> None:
        """Note where the question and the sitting of an event that this study already has are here."""
        if isinstance(own_copy.body, events.SittingBegan):
            self._sittings[event.id, own_copy.author] = own_copy.id
        if isinstance(event.body, events.Answered | events.Decided):
            assert isinstance(own_copy.body, events.Answered | events.Decided)
            self._sittings[event.body.sitting, own_copy.author] = own_copy.body.sitting
        if event.target in self._other.state.questions.id_of_key:
            self._question_keys[event.target, own_copy.author] = own_copy.target
            question = self._state.questions.id_of_key[own_copy.target]
            if question in self._state.log.merged_questions:
                batch = self._state.questions.by_id[question].batch
                self._batches[self._their_question(event).batch, own_copy.author] = batch

    def _translate(self, event: Event) -> None:
        reader = self._reader_of(event)
        match body := event.body:
            case events.Answered() | events.Decided():
                self._add_answer(event, body)
            case events.Flagged() | events.Noted():
                if question := self._question_key(event):
                    self._add(event, body, question)
            case events.Undone() | events.Redone() | events.DiscardLifted():
                for target in self._own([event.target], reader):
                    self._add(event, body, target)
            case events.Discarded():
                self._add_discard(event, body)
            case events.FeedbackGiven():
                if answers := self._own(body.answers, reader):
                    self._add(event, events.FeedbackGiven(answers))
            case events.Revealed():
                # A reference that they saw can still measure everybody else.
                self._add_seen(event, [*body.images, *body.references])
            case events.MissesStudied():
                if images := self._image_keys(body.images):
                    self._add(event, events.MissesStudied(images))
            case events.ReferenceCorrected():
                self._add_seen(event, body.images)
                self.changes_left += 1
            case events.SettingsChanged() | events.TableAdded() | events.Retired():
                self.changes_left += 1
            case events.SittingBegan():
                self._sittings[event.id, reader] = self._add(event, body).id
            case events.SittingEnded() | events.TargetSet() | events.BreakBegan() | events.BreakCutShort():
                self._add(event, body)

    def _add_answer(self, event: Event, body: events.Answered | events.Decided) -> None:
        question = self._question_key(event)
        if question is None:
            self.without_image += 1
            return
        reader = self._reader_of(event)
        answer = self._their_answers[event.id]  # It has the names that their classes have now.
        fields = dict(answer.fields)
        if second_choice := fields.get(SECOND_CHOICE):
            fields[SECOND_CHOICE] = self._class(str(second_choice))
        body = replace(
            body,
            value=self._class(answer.value),
            sitting=self._sitting(body.sitting, reader),
            fields=fields,
            replaces=self._own(body.replaces, reader),
        )
        if isinstance(body, events.Decided):
            body = replace(body, weighed=[self._here[other].id for other in body.weighed if other in self._here])
            self.decisions += 1
        self._add(event, body, question)
        self.answers[self._their_name(event)] += 1

    def _add_discard(self, event: Event, body: events.Discarded) -> None:
        reader = self._reader_of(event)
        answers = self._own(body.answers, reader)
        if not answers:
            return
        if body.sitting:
            self._add(event, events.Discarded(answers, sitting=self._sitting(body.sitting, reader)))
        else:
            self._add(event, events.Discarded(answers, batch=self._batches.get((body.batch or 0, reader), body.batch)))

    def _add_seen(self, event: Event, their_keys: Iterable[str]) -> None:
        if images := self._image_keys(their_keys):
            self._add(event, events.Revealed(images, references=[]))

    def _add(self, event: Event, body: events.Body, target: str = "") -> Event:
        added = event._replace(id=new_id(), author=self._reader_of(event), target=target, body=body)
        timeline = self._other.timeline
        self.arrivals.append(Arrival(added, timeline.origin(event.id), timeline.moments[event.id]))
        self._here[event.id] = added
        if not isinstance(body, _ABOUT_SITTINGS):
            self.answers.setdefault(self._their_name(event), 0)
        return added

    def _drop_idle_readers(self) -> None:
        """Leave out the sittings of those who did nothing else, so that opening a folder gives nothing to merge."""
        active = {self._matches.readers.get(name, name) for name in self.answers}
        self.arrivals = [arrival for arrival in self.arrivals if arrival.event.author in active]

    # What their things are here.

    def _their_name(self, event: Event) -> str:
        # A note may be written before anybody has signed in.
        theirs = self._other.state
        return event.author or next(iter(theirs.log.experts), theirs.settings.expert)

    def _reader_of(self, event: Event) -> str:
        name = self._their_name(event)
        return self._matches.readers.get(name, name)

    def _class(self, name: str) -> str:
        self.classes[name] += 1
        return self._matches.classes.get(name, name)

    def _own(self, their_ids: Iterable[str], reader: str) -> list[str]:
        """Return the ids here of those events that are the reader's own."""
        found = [self._here[event_id] for event_id in their_ids if event_id in self._here]
        own = [event.id for event in found if event.author == reader]
        self.changes_left += len(own) < len(found)
        return own

    def _image_keys(self, their_keys: Iterable[str]) -> list[str]:
        images = self._matches.images
        theirs = dict.fromkeys(self._other.state.catalogue.image_by_hash()[key] for key in their_keys)
        return [self._state.catalogue.keys[images[image]] for image in theirs if image in images]

    def _sitting(self, their_id: str, reader: str) -> str:
        """Return the id of a sitting. One that began before the copy was made, under another name, begins anew."""
        if (their_id, reader) not in self._sittings:
            began = self._their_events[their_id]._replace(id=new_id(), author=reader)
            timeline = self._other.timeline
            self.arrivals.append(Arrival(began, f"{timeline.origin(their_id)}/{reader}", timeline.moments[their_id]))
            self._sittings[their_id, reader] = began.id
        return self._sittings[their_id, reader]

    def _their_question(self, event: Event) -> QuestionRecord:
        questions = self._other.state.questions
        return questions.by_id[questions.id_of_key[event.target]]

    def _question_key(self, event: Event) -> str | None:
        """Return the key of an event's question, or None if this study lacks its image.

        A question that only waited when the copy was made becomes a new one, as it may be answered here too.
        """
        reader = self._reader_of(event)
        if (event.target, reader) not in self._question_keys:
            theirs = self._their_question(event)
            if theirs.image not in self._matches.images:
                return None
            key = new_id()
            self.questions[key] = Placement(self._batch(theirs, reader), theirs.position, self._slot(theirs))
            self._question_keys[event.target, reader] = key
        return self._question_keys[event.target, reader]

    def _batch(self, theirs: QuestionRecord, reader: str) -> int:
        if theirs.batch == REVIEW_BATCH:
            return REVIEW_BATCH
        if (theirs.batch, reader) not in self._batches:
            self._last_batch += 1
            self._batches[theirs.batch, reader] = self._last_batch
        return self._batches[theirs.batch, reader]

    def _slot(self, theirs: QuestionRecord) -> Slot:
        """Say what a question was for, as this study sees it."""
        kinship = self._matches.kinship
        dispatch = self._other.dispatch
        classes = self._state.settings.classes
        image = self._matches.images[theirs.image]
        reference = self._state.pool.reference[image]
        has_same_classes = tuple(map(self._matches.classes.get, self._other.state.settings.classes)) == classes
        slot = Slot(
            image=image,
            role=theirs.role,
            reason=theirs.reason,
            strategy=theirs.strategy,
            rank=theirs.rank,
            turn=theirs.turn,
            prediction=theirs.prediction if has_same_classes else None,
        )
        if kinship == Kinship.SENT and dispatch and theirs.reason == Reason.OVERLAP:
            if reference >= 0:
                return replace(slot, role=Role.CONTROL, expected=classes[reference], reason=Reason.SENT)
            return replace(slot, role=Role.REPEAT, reason=Reason.SECOND_OPINION) if dispatch.only_disputed else slot
        if theirs.role == Role.CONTROL:
            expected = self._matches.classes.get(theirs.expected or "")
            is_only_their_reference = reference < 0 <= self._other.state.pool.reference[theirs.image]
            if expected is None or is_only_their_reference:
                return replace(slot, role=Role.NEW, reason=None)
            return replace(slot, expected=expected)
        if theirs.role == Role.CHECK and kinship == Kinship.OTHER_STUDY:
            return replace(slot, role=Role.NEW)  # It was drawn from another pool.
        return slot
