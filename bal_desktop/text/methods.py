"""The lines of a report's methods section that are filled from a study's counts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bal_desktop.core.labels import Source, Status
from bal_desktop.diagnoses import full_name
from bal_desktop.reports.flow import Flow, Size
from bal_desktop.store.questions import Reason, Role
from bal_desktop.text.wording import counted

_UNSETTLED = {
    Status.NONE: "not asked",
    Status.OPEN: "still to be asked again",
    Status.DISPUTED: "disputed",
    Status.OTHER: "with another diagnosis",
    Status.UNSURE: "that the reader could not tell",
    Status.UNUSABLE: "unusable",
}
_SOURCES = {
    Source.EXPERT: "answered by a reader",
    Source.REFERENCE: "with a confirmed diagnosis",
    Source.SAME_LESION: "further views of a labelled lesion",
    Source.IMPORTED: "labelled elsewhere",
}
_CHOSEN = "Chosen by the strategy"
_REPEATED = "Asked again, as the answer may have been a lapse"
_BY_REASON = {
    Reason.STRATEGY: _CHOSEN,
    Reason.UNCERTAIN: _CHOSEN,
    Reason.RANDOM: "Taken in random order",
    Reason.REQUESTED: "Chosen by hand",
    Reason.OVERLAP: "Put to a further reader, as all or a random share of the answered cases",
    Reason.SECOND_OPINION: "Put to a further reader, as the label was in doubt",
    Reason.CORRECTION: "Corrected by the reader, on purpose",
    Reason.SAMPLED: "Asked again at random, to measure self-agreement",
}
_BY_ROLE = {
    Role.NEW: "Taken last, when no other case was left",
    Role.CHECK: "Drawn at random as checks, one for each group",
    Role.CONTROL: "Asked as unmarked controls",
    Role.REPEAT: _REPEATED,
    Role.REVIEW: "Decided in the open, with the earlier answers in view",
}


def flow_boxes(flow: Flow, min_confidence: float | None) -> tuple[list[list[str]], list[list[str]]]:
    """Return the lines of a flow diagram's steps, and of the losses between them."""
    not_images = {"not readable as an image": flow.unreadable, "copies of another file's picture": flow.copies}
    not_labelled = {_UNSETTLED[status]: count for status, count in flow.unsettled.items()}
    if min_confidence is not None:
        not_labelled[f"without a confidence of {100 * min_confidence:g}% or more"] = flow.below_cut
    sources = [f"{count:,} {_SOURCES[source]}" for source, count in flow.sources.items()]
    steps = [
        [f"{counted(flow.files, 'file')} found"],
        [f"{counted(flow.pool.images, 'image')} in the pool", _cases_and_groups(flow.pool)],
        [f"{counted(flow.labelled.images, 'image')} with a label", _cases_and_groups(flow.labelled), *sources],
    ]
    return steps, [_loss_lines("file", not_images), _loss_lines("image", not_labelled)]


def size_phrase(size: Size) -> str:
    """Write a count of images with those of their cases and groups."""
    return f"{counted(size.images, 'image')} {_cases_and_groups(size)}"


def question_lines(counts: Mapping[tuple[Role, Reason | None], int]) -> list[tuple[str, str]]:
    """Say how many answers each way of choosing a case has brought, with the commonest first."""
    by_title: Counter[str] = Counter()
    for (role, reason), count in counts.items():
        by_title[_BY_REASON[reason] if reason in _BY_REASON else _BY_ROLE[role]] += count
    return [(title, f"{count:,}") for title, count in by_title.most_common()]


def duration(seconds: float | None) -> str:
    """Write a reading time in hours, or in minutes while it is under one."""
    if seconds is None:
        return "not recorded"
    return f"{seconds / 3600:.1f} hours" if seconds >= 3600 else counted(round(seconds / 60), "minute")


def period(first_day: str, last_day: str) -> str:
    """Write when something took place."""
    return f"on {first_day}" if first_day == last_day else f"from {first_day} to {last_day}"


def _cases_and_groups(size: Size) -> str:
    return f"of {counted(size.cases, 'case')} in {counted(size.groups, 'group')}"


def _loss_lines(thing: str, counts: Mapping[str, int]) -> list[str]:
    lines = [f"{count:,} {reason}" for reason, count in counts.items() if count]
    return [f"{counted(sum(counts.values()), thing)} left out", *lines] if lines else []


def class_phrases(classes: Sequence[str]) -> list[str]:
    """Name each class, and spell out a code, as in “mel (Melanoma)”."""
    return [name if full_name(name) == name else f"{name} ({full_name(name)})" for name in classes]
