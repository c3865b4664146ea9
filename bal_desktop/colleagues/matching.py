"""What another folder's images, classes and readers are in this study. Where that is not certain, it is left open."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from itertools import pairwise

from bal_desktop.colleagues.dispatch import Signer, class_changes, study_id
from bal_desktop.colleagues.other_study import OtherStudy
from bal_desktop.core.classes import NoClass, checked_answer
from bal_desktop.core.keys import answer_keys
from bal_desktop.core.settings import checked_reader_name
from bal_desktop.core.sittings import as_known
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.store.events import Event, SettingsChanged
from bal_desktop.store.timeline import Timeline


class Kinship(Enum):
    """What another folder is to this study."""

    COPY = auto()
    SENT = auto()
    OTHER_STUDY = auto()


def kinship_of(state: State, other: OtherStudy) -> Kinship:
    """Tell a copy of this study, and a folder that it sent, from any other study."""
    if study_id(state) and study_id(state) == study_id(other.state):
        return Kinship.COPY
    if other.dispatch and other.dispatch.sender == Signer(state, study_id(other.state)).sender:
        return Kinship.SENT
    return Kinship.OTHER_STUDY


def match_events(state: State, other: OtherStudy, *, anew: bool) -> dict[str, Event]:
    """Return this study's own copy of each event that it already has, by the event's id in the other.

    With `anew`, those of discarded merges are taken for unknown, so that they are brought in once more.
    """
    timeline = Timeline(state.log.events)
    kept = {timeline.origin(event.id): event for event in state.log.events if not timeline.is_discarded(event.id)}
    discarded = {timeline.origin(event.id): event for event in state.log.events if timeline.is_discarded(event.id)}
    by_origin = discarded | kept
    origins = {event.id: other.timeline.origin(event.id) for event in other.state.log.events}
    known = {event_id: by_origin[origin] for event_id, origin in origins.items() if origin in by_origin}
    if not anew:
        return known

    merges = timeline.merges_of(event.id for event in known.values())
    for earlier, later in pairwise(merges):
        # What the later one brought, such as an undo, would still be about the discarded answers.
        if earlier.is_discarded and not later.is_discarded:
            raise InputError(f"Discard merge {later.number} too: it continues the one that is to be merged anew.")
    return {event_id: event for event_id, event in known.items() if not timeline.is_discarded(event.id)}


def match_images(state: State, other: OtherStudy, kinship: Kinship) -> dict[int, int]:
    """Return this study's image for each of the other's that it has: by ticket, file or picture, never by name."""
    if kinship == Kinship.SENT:
        return Signer(state, study_id(other.state)).originals(other.state)
    theirs = other.state.catalogue
    images = {}
    for their_image, (key, picture) in enumerate(zip(theirs.keys, theirs.pictures, strict=True)):
        image = state.catalogue.image_of(key)
        if image is None and picture:
            image = state.catalogue.image_of_picture(picture)
        if image is not None:
            images[their_image] = image
    return images


def match_classes(state: State, other: OtherStudy, kinship: Kinship, chosen: Mapping[str, str]) -> dict[str, str]:
    """Return what each of the other's answers is here, unless that is for the user to say.

    A class that was renamed or merged here since the two parted is followed. One that was renamed, merged or added
    there is taken only if it has come to the same here.
    """
    our_classes = state.settings.classes
    their_classes = other.state.settings.classes
    ours = class_changes(state.log.events)
    theirs = class_changes(other.state.log.events)
    shared = ours.keys() & theirs.keys()
    if kinship == Kinship.SENT and other.dispatch:
        shared = set(other.dispatch.class_changes)
    our_changes = [change for event_id, change in ours.items() if event_id not in shared]
    their_changes = [change for event_id, change in theirs.items() if event_id not in shared]

    # Each class that both had when they parted, under its name there, with its names here.
    became: dict[str, set[str]] = defaultdict(set)
    if kinship != Kinship.OTHER_STUDY:
        for name in their_changes[0].changes["classes"][0] if their_changes else their_classes:
            became[_after(their_changes, name)].add(_after(our_changes, name))
    changed_there = {new for change in their_changes for new in change.renamed.values()}

    matched = {answer.value: answer.value for answer in NoClass if answer not in (*our_classes, *their_classes)}
    for name in their_classes:
        if name not in became:
            if name in our_classes and not any(name in names for names in became.values()):
                matched[name] = name
        elif (name not in changed_there or became[name] == {name}) and became[name] <= set(our_classes):
            (matched[name],) = became[name]

    if unknown := chosen.keys() - {*their_classes, *NoClass}:
        raise InputError(f"{other.state.folder} has no class “{min(unknown)}”. It has: {', '.join(their_classes)}.")
    return matched | {name: checked_answer(our_classes, answer) for name, answer in chosen.items()}


def possible_answers(state: State) -> list[str]:
    """List what another folder's class can be counted as."""
    return list(answer_keys(state.settings.classes, {}))


def match_readers(
    state: State,
    other: OtherStudy,
    kinship: Kinship,
    known: Mapping[str, Event],
    images: Mapping[int, int],
    chosen: Mapping[str, str],
) -> dict[str, str]:
    """Return the name that each of the other's readers has here, unless that is for the user to say.

    That is so when somebody of the same name has answers here which the other folder lacks. They may be one person at
    two computers, or two who both kept the name that was offered. What an earlier merge settled holds.
    """
    their_readers = list(other.state.log.experts) or [other.state.settings.expert]
    merged_here = Timeline(state.log.events).merge_of
    settled = {}
    author_there = {}
    for event in other.state.log.events:
        if own_copy := known.get(event.id):
            author_there[own_copy.id] = event.author.casefold()
            if own_copy.id in merged_here or event.id in other.timeline.merge_of:
                settled[event.author] = own_copy.author
    if kinship == Kinship.SENT and other.dispatch:
        settled.setdefault(other.dispatch.reader, other.dispatch.reader)
    authors_here = ((answer.id, answer.expert.casefold()) for answer in state.log.accepted)
    worked_here = {name for answer_id, name in authors_here if author_there.get(answer_id) != name}

    matched = {name: name for name in their_readers if name.casefold() not in worked_here} | settled
    if kinship == Kinship.SENT:
        # A sent folder has its reader's name, also in a copy of it that somebody else has answered.
        matched = {
            name: ours for name, ours in matched.items() if not _answered_twice(state, other, known, images, name, ours)
        }
    for name, name_here in chosen.items():
        if name not in their_readers:
            raise InputError(f"{other.state.folder} has no reader “{name}”. It has: {', '.join(their_readers)}.")
        matched[name] = checked_reader_name(name_here)
        if not matched[name]:
            raise InputError(f"Give the name under which the answers of “{name}” are to count.")
    return {name: as_known(state.log, name_here) for name, name_here in matched.items()}


def _answered_twice(
    state: State, other: OtherStudy, known: Mapping[str, Event], images: Mapping[int, int], theirs: str, ours: str
) -> bool:
    """Return whether a reader there has a new answer on an image that this one has answered unknown to that folder."""
    in_both = {event.id for event in known.values()}
    only_here = [answer for answer in state.log.accepted if answer.expert == ours and answer.id not in in_both]
    only_there = [answer for answer in other.state.log.answers if answer.expert == theirs and answer.id not in known]
    here = {state.questions.by_id[answer.question].image for answer in only_here}
    there = {images.get(other.state.questions.by_id[answer.question].image) for answer in only_there}
    # A reference can be sent again as a control.
    return any(state.pool.reference[image] < 0 for image in here if image in there)


def _after(changes: Iterable[SettingsChanged], name: str) -> str:
    """Return what a class is called after those changes."""
    for change in changes:
        name = change.renamed.get(name, name)
    return name
