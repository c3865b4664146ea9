"""A study's numbers and codes in plain words, the same in the window, the terminal and the exports."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bal_desktop.core.classes import NoClass
from bal_desktop.core.clinical_metadata import Objection
from bal_desktop.core.keys import answer_keys
from bal_desktop.diagnoses import full_name
from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.expert.advice import Condition
from bal_desktop.expert.metrics import MIN_BATCHES
from bal_desktop.reports.cases import Case
from bal_desktop.reports.expert import ExpertReport
from bal_desktop.reports.summary import Summary
from bal_desktop.reports.warnings import recovery_line as recovery_line
from bal_desktop.scheduling.feedback import MIN_POOLED, Feedback
from bal_desktop.scheduling.repeats import RANDOM_REPEAT_EVERY
from bal_desktop.store.questions import Reason
from bal_desktop.store.records import Answer, Change
from bal_desktop.store.recovery import Recovery

NOT_MEASURABLE = "Not yet measurable"
NO_CLASS_TITLES = {NoClass.OTHER: "Other diagnosis", NoClass.UNSURE: "Can't tell", NoClass.UNUSABLE: "Unusable image"}
_REASONS = {
    Reason.UNCERTAIN: "among the most uncertain",
    Reason.RANDOM: "random order",
    Reason.TIRED: "a tired stretch",
    Reason.UNEXPECTED: "an unexpected answer",
    Reason.SAMPLED: "a random draw",
    Reason.SPLIT: "answers that differed",
    Reason.SECOND_OPINION: "another reader's doubt",
    Reason.OVERLAP: "another reader's case",
    Reason.SENT: "sent along to a colleague",
    Reason.REQUESTED: "asked for on the Inspect page",
    Reason.CORRECTION: "a correction",
}
_OBJECTIONS = {
    Objection.GIVES_CLASS_AWAY: "it gives the class away",
    Objection.MAY_IDENTIFY: "it may identify a patient or a lesion",
    Objection.MARKS_CONTROLS: "it would show which images are controls",
}


def percent(estimate: Estimate) -> str:
    """Write a share with its interval, as in “81% (74–88%)”."""
    return f"{estimate.value:.0%} ({estimate.low * 100:.0f}–{estimate.high:.0%})"


class Measure(NamedTuple):
    """One number about an expert or a model, ready to be shown."""

    title: str
    value: str
    basis: str
    """What it was measured on, or what it would take to measure it."""


# The expert


def expert_title(has_references: bool) -> str:
    """Name the expert's figure on the controls. Without references the truth is unknown, so it is only consistency."""
    return "Proficiency" if has_references else "Consistency"


def expert_detail(last: Feedback | None, has_references: bool) -> str:
    """Say what the expert's figure was measured on, or when it will appear."""
    if last is None:
        return f"Appears between batches, once {MIN_POOLED} controls are answered."
    against = f"against {control_standard(has_references)}"
    if has_references:
        sentences = [f"On {last.overall.cases:,} references, {against}: {last.missed:,} missed."]
    else:
        sentences = [f"On {last.overall.cases:,} settled labels, {against}: {last.missed:,} differed."]
    if last.lifted:
        sentences.append(f"Misses lifted by a corrected diagnosis: {last.lifted:,}.")
    if last.changed:
        sentences.append(f"Left out, as the answer was corrected afterwards: {last.changed:,}.")
    if last.declined:
        sentences.append(f"Passed over without a diagnosis: {last.declined:,} more.")
    return " ".join(sentences)


def feedback_line(feedback: Feedback, has_references: bool) -> str:
    """Tell the reader how their latest controls went, and all so far."""
    controls = counted(feedback.controls, "control")
    latest = f"{feedback.matched} of your last {controls} matched {control_standard(has_references)}."
    return f"{latest} So far: {percent(feedback.overall)} of {feedback.overall.cases:,} cases."


def break_reason(condition: Condition) -> str:
    """Advise the reader to take a break, and say why."""
    return (
        f"This may be a good moment for a break. After {condition.answers} answers, your latest ones seem less steady "
        "than usual. Doubtful ones will be asked again."
    )


def expert_figures(report: ExpertReport) -> list[Measure]:
    """Word the three headline numbers of a report on an expert."""
    return [_on_controls(report), _self_agreement(report), _cross_entropy(report)]


def _on_controls(report: ExpertReport) -> Measure:
    title = expert_title(report.has_references)
    feedback = report.feedback
    if feedback is None:
        return Measure(title, NOT_MEASURABLE, f"Needs {MIN_POOLED} controls.")
    return Measure(title, percent(feedback.overall), expert_detail(feedback, report.has_references))


def _self_agreement(report: ExpertReport) -> Measure:
    title = "Self-agreement"
    estimate = report.self_agreement
    if estimate is None:
        needs = (
            f"Needs {MIN_CASES} repeats drawn at random. One new image in {RANDOM_REPEAT_EVERY} comes back for that."
        )
        return Measure(title, NOT_MEASURABLE, needs)
    return Measure(title, percent(estimate), f"On {estimate.cases} answers, drawn at random and asked again.")


def _cross_entropy(report: ExpertReport) -> Measure:
    title = "Cross entropy with the model"
    estimate = report.cross_entropy
    if estimate is None:
        return Measure(title, NOT_MEASURABLE, f"Needs {MIN_BATCHES} batches that the model chose.")
    value = f"{estimate.value:.2f} ({estimate.low:.2f}–{estimate.high:.2f})"
    basis = f"In nats, on {estimate.cases:,} first answers, mostly on chosen images. Lower is closer to the model."
    return Measure(title, value, basis)


def control_standard(has_references: bool) -> str:
    """Name what an answer on a control is compared with."""
    return "the confirmed diagnosis" if has_references else "your earlier answer"


# Questions and answers


def answer_title(answer: str, classes: Sequence[str]) -> str:
    """Name an answer in full, whether or not it is a class."""
    return full_name(answer) if answer in classes else NO_CLASS_TITLES[NoClass(answer)]


def answer_titles(classes: Sequence[str]) -> dict[str, str]:
    """Name every answer that a study with these classes offers."""
    return {answer: answer_title(answer, classes) for answer in answer_keys(classes, {})}


def counted(count: int, thing: str) -> str:
    """Write a count with its noun, such as "1 file" or "1,200 files"."""
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"


def answers_so_far(case: Case, classes: Sequence[str]) -> str:
    """Say what each reader has answered about an image."""
    return " ".join(case_sentences(case, lambda answer: answer_title(answer.value, classes)))


def case_sentences(case: Case, title_of: Callable[[Answer], str]) -> list[str]:
    """Say whether tables disagree on a case, and then what each reader has answered."""
    sentences = []
    if case.tables_disagree:
        sentences.append(f"Tables disagree on this lesion: {' or '.join(map(full_name, case.tables_disagree))}.")
    by_expert: dict[str, list[str]] = {}
    for answer in case.answers:
        by_expert.setdefault(answer.expert, []).append(title_of(answer))
    return sentences + [f"{expert} answered: {', '.join(titles)}." for expert, titles in by_expert.items()]


def reason_phrase(reason: Reason | None, strategy: str | None = None, rank: int | None = None) -> str:
    """Say why a question was chosen. It is empty where its role says that."""
    if reason == Reason.STRATEGY:
        return f"choice {rank} of the {strategy} strategy"
    return _REASONS[reason] if reason else ""


def objection_phrase(objection: Objection) -> str:
    """Say why a column, or the other views, must stay hidden."""
    return _OBJECTIONS[objection]


# The study


def count_lines(summary: Summary) -> list[tuple[str, str]]:
    """Word a study's counts, as a title and a text each."""
    labels = [f"{count:,} {status}" for status, count in summary.statuses.items() if count]
    lines = [
        ("Images", f"{summary.images:,}"),
        ("References", f"{summary.references:,}"),
        ("Answers", f"{summary.answers:,}"),
        ("Labels", ", ".join(labels) or "none yet"),
    ]
    if summary.imported:
        lines.append(("Imported", f"{counted(summary.imported, 'label')} made elsewhere"))
    if summary.same_lesion:
        lines.append(("Same lesion", f"{summary.same_lesion:,} labelled through their lesion id"))
    return lines


def restored_line(restored: Recovery) -> str:
    """Say what restoring a damaged study brought back, and what may be missing."""
    answers = counted(restored.answers, "answer")
    if restored.last_answer:
        time = restored.last_answer[: len("YYYY-MM-DDThh:mm:ss")].replace("T", " at ")
        sentences = [f"The study is restored, with {answers}, the last from {time}."]
    else:
        sentences = [f"The study is restored, with {answers}."]
    if restored.missing is None:
        sentences.append("Any later answers are missing.")
    elif restored.missing == 0:
        sentences.append("No answer is known to be missing.")
    elif restored.missing == 1:
        sentences.append("One later answer may be missing, and its image can be asked again.")
    else:
        sentences.append(f"Up to {restored.missing} later answers are missing, and their images can be asked again.")
    if restored.tables_missing:
        sentences.append("Tables that were added lately may be missing.")
    sentences.append(f"The damaged file is kept in {restored.kept_in}.")
    return " ".join(sentences)


def change_line(change: Change) -> str:
    """Say how a setting changed, as in “batch size: 20 → 10”."""
    before = _setting_text(change.before, compared_with=change.after)
    after = _setting_text(change.after, compared_with=change.before)
    return f"{change.name.replace('_', ' ')}: {before or 'not set'} → {after or 'not set'}"


def _setting_text(value: object, *, compared_with: object) -> str:
    """Write a setting's value. Of a mapping, write only the entries that differ from the other's."""
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict):
        other = compared_with if isinstance(compared_with, dict) else {}
        return ", ".join(_entry_text(name, entry) for name, entry in value.items() if other.get(name) != entry)
    return str(value)


def _entry_text(name: str, entry: object) -> str:
    return f"{name} {entry:.1%}" if isinstance(entry, float) else f"{name} {entry}"
