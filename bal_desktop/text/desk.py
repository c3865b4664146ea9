"""The words around a case, and around a sitting, for a clinician."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

from bal_desktop.core.classes import NoClass
from bal_desktop.core.fields import OTHER_DIAGNOSIS, as_cell
from bal_desktop.diagnoses import definition, full_name, short_name
from bal_desktop.reports.cases import Case
from bal_desktop.reports.own_cases import OwnCase
from bal_desktop.reports.workload import SittingSummary, Workload
from bal_desktop.scheduling.feedback import Feedback
from bal_desktop.store.events import SECOND_CHOICE, FieldValue
from bal_desktop.store.records import Answer, Target
from bal_desktop.text.wording import answer_title, case_sentences, control_standard, counted

UNDER_A_MINUTE = "under a minute"
_SHORT_TITLES = {NoClass.OTHER: "Other", NoClass.UNSURE: "Can't tell", NoClass.UNUSABLE: "Unusable"}
_DEFINITIONS = {
    NoClass.OTHER: "You can name a diagnosis, and none of the classes covers it.",
    NoClass.UNSURE: "The picture is good enough, but you cannot choose a diagnosis.",
    NoClass.UNUSABLE: "The picture is too poor to judge, or does not show what is asked about.",
}
_FIELD_TITLES = {SECOND_CHOICE: "Second choice", "seven-point": "Seven-point checklist"}


def short_title(answer: str, classes: Sequence[str]) -> str:
    """Name an answer where there is little room."""
    return short_name(answer) if answer in classes else _SHORT_TITLES[NoClass(answer)]


def definition_of(answer: str, classes: Sequence[str]) -> str:
    """Say when to give an answer. It is empty for a class that is no known diagnosis."""
    return definition(answer, classes) if answer in classes else _DEFINITIONS[NoClass(answer)]


def field_title(name: str) -> str:
    """Name a field on screen."""
    return _FIELD_TITLES.get(name, option_title(name))


def option_title(option: str) -> str:
    """Start an option with a capital, and leave the rest as it is."""
    return option[:1].upper() + option[1:]


def fact_lines(facts: Sequence[tuple[str, str]]) -> list[str]:
    """Write what the tables say of a case, a line for each column."""
    return [f"{title}: {cell.replace('_', ' ') or 'unknown'}" for title, cell in facts]


def diagnosis_title(answer: str, fields: Mapping[str, FieldValue], classes: Sequence[str]) -> str:
    """Name an answer in full, after any diagnosis that the reader named with it."""
    named = fields.get(OTHER_DIAGNOSIS.name)
    title = answer_title(answer, classes)
    return f"{named} ({title})" if named else title


def _field_list(fields: Mapping[str, FieldValue]) -> str:
    """Write the values of fields, as in “confidence: low; management: excise”. A named diagnosis is left out."""
    entries = []
    for name, value in fields.items():
        cell = full_name(str(value)) if name == SECOND_CHOICE else as_cell(value)
        if name != OTHER_DIAGNOSIS.name:
            entries.append(f"{field_title(name).lower()}: {cell}")
    return "; ".join(entries)


def answer_in_full(answer: Answer, classes: Sequence[str]) -> str:
    """Write an answer with its fields, as in “Melanoma [confidence: low]”."""
    title = diagnosis_title(answer.value, answer.fields, classes)
    details = _field_list(answer.fields)
    return f"{title} [{details}]" if details else title


def local_time(time: str) -> datetime:
    """Return a time from the log as this computer's clock would have shown it."""
    return datetime.fromisoformat(time).astimezone()


def day_title(day: date) -> str:
    """Name a day, as in “Yesterday” or “3 Jan 2027”."""
    days_ago = (date.today() - day).days
    return {0: "Today", 1: "Yesterday"}.get(days_ago, f"{day.day} {day:%b %Y}")


def when(time: str) -> str:
    """Write a time from the log, as in “Yesterday 14:05”."""
    moment = local_time(time)
    return f"{day_title(moment.date())} {moment:%H:%M}"


def duration(seconds: float) -> str:
    """Write a length of time in whole minutes, or in hours once it is long."""
    minutes = round(seconds / 60)
    if seconds < 60:
        return UNDER_A_MINUTE
    return counted(minutes, "minute") if minutes < 120 else counted(round(minutes / 60), "hour")


def workload_line(workload: Workload, target: Target) -> str:
    """Say how many cases and how much time are left of a target."""
    cases = None if workload.answers_left is None else counted(workload.answers_left, "case")
    time = None if workload.seconds_left is None else duration(workload.seconds_left)
    exact, estimated = (cases, time) if target.answers else (time, cases)
    if estimated is None:
        return f"{exact} left"
    return f"{exact} left ({estimated if estimated == UNDER_A_MINUTE else f'about {estimated}'})"


def sitting_totals(summary: SittingSummary) -> str:
    """Say how much the reader did in a sitting."""
    if not summary.answers:
        return "You have answered no case since you last stopped."
    flags = f", and flagged {summary.flagged:,} for follow-up" if summary.flagged else ""
    return f"You answered {counted(summary.answers, 'case')} in {duration(summary.seconds)}{flags}. All is saved."


def controls_so_far(feedback: Feedback | None, *, has_references: bool) -> str:
    """Say how the reader has done on the controls of all their sittings, as far as they have been told."""
    if feedback is None:
        return "It is too early to say how you are doing on the hidden controls."
    standard = control_standard(has_references)
    overall = feedback.overall
    matched = overall.cases - feedback.missed
    return (
        f"Of {counted(overall.cases, 'hidden control')} so far, {matched:,} matched {standard}. That is "
        f"{overall.value:.0%}; over many more, it would probably be between {overall.low:.0%} and {overall.high:.0%}."
    )


def tile_lines(case: OwnCase, classes: Sequence[str]) -> list[str]:
    """Write the lines under a case's thumbnail: its answer, its number with the time, and its note."""
    if case.latest is None:
        return ["Not answered", f"No. {case.number:,}", case.note]
    title = diagnosis_title(case.latest.value, case.fields, classes)
    return [title, f"No. {case.number:,} · {when(case.times[-1])}", case.note]


def own_history(case: OwnCase, classes: Sequence[str]) -> str:
    """List a reader's answers on a case, a line each and the newest first."""
    lines = []
    for answer in sorted([*case.answers, *case.corrected], reverse=True):
        remark = ", corrected since" if answer in case.corrected else ""
        lines.append(f"{when(answer.time)}: {answer_in_full(answer, classes)}{remark}")
    return "\n".join(lines) or "You have not answered this case."


def said_so_far(case: Case, classes: Sequence[str], reader: str) -> str:
    """Say what tables and each reader have said about a case, with the notes of all but `reader`."""

    def title_of(answer: Answer) -> str:
        title = answer_in_full(answer, classes)
        return f"then chose {title}" if answer.is_decision else title

    lines = case_sentences(case, title_of)
    lines += [f"{author}’s note: {note}" for author, note in case.notes if author not in ("", reader)]
    return "\n".join(lines)
