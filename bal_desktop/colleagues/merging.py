"""Merging: saying what another folder would bring, asking what is not certain, and writing it in one transaction."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bal_desktop.colleagues import matching
from bal_desktop.colleagues.matching import Kinship
from bal_desktop.colleagues.other_study import OtherStudy, refusing_wrong_values
from bal_desktop.colleagues.translation import Matches, Translation
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, MergeQuestionError
from bal_desktop.store import events
from bal_desktop.store.questions import insert_placement
from bal_desktop.store.timeline import Merge, Timeline


class Match(NamedTuple):
    """A reader or a class of the other folder that has new work."""

    theirs: str
    ours: str | None
    """Its name in this study. It is None until the user has said."""
    answers: int


class MergeReport(NamedTuple):
    """What a merge brings, and what it leaves behind."""

    source: Path
    is_other_study: bool
    """Whether the folder is neither a copy of this study nor one that it sent."""
    readers: list[Match]
    """It is empty if there is nothing new."""
    classes: list[Match]
    decisions: int
    """How many of the answers are decisions or corrections."""
    known: int
    """The answers that this study had already."""
    known_in_discarded: list[int]
    """The numbers of the discarded merges that some of those came with."""
    without_image: int
    """The answers that stay behind, as this study lacks their images."""
    changes_left: int
    """The changes that stay behind: to settings, tables, references, or another reader's answers."""
    lost: int
    """The answers that the folder itself has lost, at most."""

    @property
    def answers(self) -> int:
        """The number of new answers."""
        return sum(reader.answers for reader in self.readers)


class Choices(NamedTuple):
    """What the user has said about a merge, as `Colleagues.merge` describes it."""

    readers: Mapping[str, str]
    classes: Mapping[str, str]
    other_study: bool
    anew: bool


def plan_merge(state: State, other: OtherStudy, choices: Choices) -> tuple[MergeReport, Translation]:
    """Work out a merge without writing anything."""
    folder = other.state.folder
    if folder.resolve() == state.folder.resolve():
        raise InputError("That is this study itself. Choose the folder that came back, or a copy.")
    kinship = matching.kinship_of(state, other)
    if state.settings.is_sent and kinship != Kinship.COPY:
        raise InputError("This is a sent folder. Open the study that sent it, and merge this folder into that.")
    known = matching.match_events(state, other, anew=choices.anew)
    images = matching.match_images(state, other, kinship)
    matches = Matches(
        kinship=kinship,
        events=known,
        images=images,
        classes=matching.match_classes(state, other, kinship, choices.classes),
        readers=matching.match_readers(state, other, kinship, known, images, choices.readers),
    )
    with refusing_wrong_values(folder):
        translation = Translation(state, other, matches)

    known_answers = [event.id for event in known.values() if event.is_answer]
    earlier_merges = Timeline(state.log.events).merges_of(known_answers)
    recovery = other.state.recovery
    report = MergeReport(
        source=folder,
        is_other_study=kinship == Kinship.OTHER_STUDY,
        readers=[Match(name, matches.readers.get(name), count) for name, count in translation.answers.items()],
        classes=[Match(name, matches.classes.get(name), count) for name, count in translation.classes.items()],
        decisions=translation.decisions,
        known=len(known_answers),
        known_in_discarded=[merge.number for merge in earlier_merges if merge.is_discarded],
        without_image=translation.without_image,
        changes_left=translation.changes_left,
        lost=(recovery.missing or 0) if recovery else 0,
    )
    return report, translation


def merge(state: State, other: OtherStudy, choices: Choices) -> MergeReport:
    """Add what only the other folder has, all or none. Raise `MergeQuestionError` for anything that is not certain."""
    report, translation = plan_merge(state, other, choices)
    _ask_what_is_open(state, report, other_study=choices.other_study)
    if translation.arrivals:
        _write(state, report.source, translation)
    return report


def set_discarded(state: State, merge: Merge, *, discarded: bool) -> None:
    """Set aside all that a merge brought, or let it count again."""
    if not discarded:
        _check_not_merged_anew(state, merge)
    with state.changing_past() as sql:
        events.insert_event(sql, state.log.next_event(events.MergeDiscarded(discarded), target=merge.id))


def _check_not_merged_anew(state: State, merge: Merge) -> None:
    timeline = Timeline(state.log.events)
    brought = {timeline.origin(event_id) for event_id, own in timeline.merge_of.items() if own.number == merge.number}
    for other in timeline.merges_of(event_id for event_id in timeline.merge_of if timeline.origin(event_id) in brought):
        if not other.is_discarded:
            raise InputError(f"Merge {other.number} has brought the same answers, and they cannot count twice.")


def _ask_what_is_open(state: State, report: MergeReport, *, other_study: bool) -> None:
    source = report.source
    if report.is_other_study and not (report.readers or report.known):
        raise InputError(
            f"{source} is another study, and has no answer on any picture of this one. Nothing was merged."
        )
    if report.is_other_study and report.readers and not other_study:
        raise MergeQuestionError(
            f"{source} is another study: it is no copy of this one, and was not sent from it. {report.answers:,} of "
            "its answers are on pictures that this study has too. Should they count here? Nothing was merged.",
            hint="--other-study",
        )
    for reader in report.readers:
        if reader.ours is None:
            raise MergeQuestionError(
                f"Somebody called “{reader.theirs}” has worked both here and in {source}. Is that one person? If so, "
                "keep the name, and if not, give the one there another. Nothing was merged.",
                hint=f'--reader "{reader.theirs}={reader.theirs}" or --reader "{reader.theirs}=NAME"',
            )
    for match in report.classes:
        if match.ours is None:
            raise MergeQuestionError(
                f"The classes of {source} differ from this study's. What does its “{match.theirs}” count as here? "
                f"Choose from {', '.join(matching.possible_answers(state))}, or add that class first. "
                "Nothing was merged.",
                hint=f'--class "{match.theirs}=CLASS"',
            )


def _write(state: State, source: Path, translation: Translation) -> None:
    origins = {arrival.event.id: [arrival.origin, arrival.moment] for arrival in translation.arrivals}
    last = state.log.next_event(events.Merged(source.name, origins))
    with refusing_wrong_values(source), state.changing_past() as sql:
        for key, placement in translation.questions.items():
            insert_placement(sql, key, placement)
        events.insert_event(sql, last)
        for arrival in translation.arrivals:
            last = arrival.event._replace(position=last.position + 1, parent=last.id)
            events.insert_event(sql, last)
