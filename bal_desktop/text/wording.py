"""Figures in plain words, the same in the window and the terminal."""

from collections.abc import Sequence

from bal_desktop.core.classes import NoClass, full_name
from bal_desktop.core.clinical_metadata import Objection
from bal_desktop.core.snapshot import Round
from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.evaluation.diagnostics import Cases
from bal_desktop.expert.advice import Condition
from bal_desktop.reports.cases import Case
from bal_desktop.reports.expert import ExpertReport
from bal_desktop.reports.stopping import Outlook, Verdict
from bal_desktop.reports.summary import Summary
from bal_desktop.reports.warnings import recovery_line as recovery_line
from bal_desktop.scheduling.feedback import MIN_POOLED, Feedback
from bal_desktop.store.log import Change
from bal_desktop.store.questions import Reason
from bal_desktop.store.recovery import Recovery

NAMED_AT_MOST = 4
NO_CLASS_TITLES = {NoClass.OTHER: "Other diagnosis", NoClass.UNSURE: "Can't tell", NoClass.UNUSABLE: "Unusable image"}
_REASONS = {
    Reason.UNCERTAIN: "among the most uncertain",
    Reason.RANDOM: "random order",
    Reason.TIRED: "a tired stretch",
    Reason.UNEXPECTED: "an unexpected answer",
    Reason.SPLIT: "answers that differed",
    Reason.SECOND_OPINION: "another reader's doubt",
    Reason.REQUESTED: "asked for on the Inspect page",
}
_OBJECTIONS = {
    Objection.GIVES_CLASS_AWAY: "it gives the class away",
    Objection.MAY_IDENTIFY: "it may identify a patient or a lesion",
    Objection.MARKS_CONTROLS: "it would show which images are controls",
}


def percent(estimate: Estimate) -> str:
    return f"{estimate.value:.0%} ({estimate.low * 100:.0f}–{estimate.high:.0%})"


def accuracy_title(on_references: bool) -> str:
    return "Model accuracy" if on_references else "Model agreement"


def accuracy_detail(last: Round | None) -> str:
    if last is None:
        return "Appears after the model's first round."
    names = [full_name(name) for name in last.unmeasurable]
    more = f" and {len(names) - NAMED_AT_MOST} more" if len(names) > NAMED_AT_MOST else ""
    if last.accuracy is None:
        return f"Not yet measurable: it needs {MIN_CASES} cases each of two classes."
    basis = "references, cross-validated" if last.on_references else "of your answers, drawn at random"
    missing = f" Not yet measurable: {', '.join(names[:NAMED_AT_MOST])}{more}." if names else ""
    return f"Balanced, on {last.accuracy.cases} {basis}.{missing}"


def restored_line(restored: Recovery) -> str:
    last = f", the last from {restored.last_answer[:19].replace('T', ' at ')}" if restored.last_answer else ""
    missing = {None: "Any later answers are missing.", 0: "No answer is known to be missing."}.get(
        restored.missing, f"Up to {restored.missing} later answers are missing, and their images can be asked again."
    )
    tables = "Tables that were added lately may be missing. " if restored.tables_missing else ""
    return (
        f"The study is restored, with {restored.answers:,} answers{last}. {missing} {tables}"
        f"The damaged file is kept in {restored.kept_in}."
    )


def reason_phrase(reason: Reason | None, strategy: str | None = None, rank: int | None = None) -> str:
    """Say why a question was chosen. It is empty where its role says that."""
    if reason == Reason.STRATEGY:
        return f"choice {rank} of the {strategy} strategy"
    return _REASONS[reason] if reason else ""


def objection_phrase(objection: Objection) -> str:
    """Say why a column, or the other views, must stay hidden."""
    return _OBJECTIONS[objection]


def change_line(change: Change) -> str:
    before, after = _plainly(change.before, change.after), _plainly(change.after, change.before)
    return f"{change.name.replace('_', ' ')}: {before} → {after}"


def _plainly(value: object, other: object) -> str:
    """Of a mapping, only what differs from the other."""
    if isinstance(value, dict):
        differing = (
            (name, own) for name, own in value.items() if not isinstance(other, dict) or other.get(name) != own
        )
        value = [f"{name} {own:.1%}" if isinstance(own, float) else f"{name} {own}" for name, own in differing]
    return (", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)) or "not set"


def results_basis(on_references: bool, cross_validated: bool, cases: Cases) -> str:
    if not len(cases.truth):
        return "No image measures the model yet."
    how = "cross-validated by group" if cross_validated else "never trained on"
    what = "references" if on_references else "randomly drawn images, against the expert's answers"
    return f"Measured on {len(cases.truth):,} {what}, in {len(set(cases.group.tolist())):,} groups, {how}."


def outlook_line(outlook: Outlook) -> str:
    low, high = (round(100 * (outlook.gain + side * outlook.margin)) for side in (-1, 1))
    trend = f"Doubling the answers has changed the figure by {low:+d} to {high:+d} points"
    return {
        Verdict.TOO_EARLY: "It is too early to tell whether more labelling helps.",
        Verdict.HELPS: f"More labelling still helps. {trend}.",
        Verdict.LEVEL: f"More labelling now adds little to the model. {trend}.",
        Verdict.UNCLEAR: f"It is too early to tell whether more labelling still helps. {trend}; "
        f"{outlook.cases} cases cannot say it more closely.",
    }[outlook.verdict]


def expert_title(has_references: bool) -> str:
    return "Proficiency" if has_references else "Consistency"


def expert_detail(last: Feedback | None, has_references: bool) -> str:
    if last is None:
        return f"Appears between batches, once {MIN_POOLED} controls are answered."
    return f"On {last.overall.cases} controls, against {_standard(has_references)}."


def feedback_line(feedback: Feedback, has_references: bool) -> str:
    return f"{feedback.matched} of your last {feedback.controls} controls matched {_standard(has_references)}."


def answer_title(answer: str, classes: Sequence[str]) -> str:
    return full_name(answer) if answer in classes else NO_CLASS_TITLES[NoClass(answer)]


def answers_so_far(case: Case, classes: Sequence[str]) -> str:
    by_expert: dict[str, list[str]] = {}
    for answer in case.answers:
        by_expert.setdefault(answer.expert, []).append(answer_title(answer.value, classes))
    return " ".join(f"{expert} answered: {', '.join(titles)}." for expert, titles in by_expert.items())


def break_reason(condition: Condition) -> str:
    return (
        f"This may be a good moment for a break. After {condition.answers} answers in this sitting, your latest ones "
        "fit the controls, your earlier answers and the model less well than usual. Doubtful ones will be asked again."
    )


def expert_figures(report: ExpertReport) -> list[tuple[str, str, str]]:
    """A title, a figure and its basis each."""

    def share(title: str, estimate: Estimate | None, basis: str, otherwise: str) -> tuple[str, str, str]:
        if estimate is None or estimate.cases < MIN_CASES:
            return title, "Not yet measurable", otherwise
        return title, percent(estimate), basis.format(estimate.cases)

    needs = f"Needs {MIN_POOLED} controls."
    score = report.cross_entropy
    return [
        share(
            expert_title(report.has_references),
            report.on_controls,
            f"On {{}} controls, against {_standard(report.has_references)}.",
            needs,
        ),
        share(
            "Expected on the labels",
            report.on_labels,
            "From {} controls, allowing for how hard the chosen images are.",
            needs if report.has_references else "Needs confirmed diagnoses.",
        ),
        share(
            "Self-agreement",
            report.self_agreement,
            "On {} images seen twice. Doubtful ones come back most.",
            f"Needs {MIN_CASES} images seen twice.",
        ),
        (
            "Cross entropy with the model",
            f"{score.value:.2f} ({score.low:.2f}–{score.high:.2f})" if score else "Not yet measurable",
            f"In nats, on {score.cases:,} answers. Lower is closer to the model."
            if score
            else "Needs a batch that the model chose.",
        ),
    ]


def count_lines(summary: Summary) -> list[tuple[str, str]]:
    lines = [
        ("Images", f"{summary.images:,}"),
        ("References", f"{summary.references:,}"),
        ("Answers", f"{summary.answers:,}"),
        ("Labels", ", ".join(f"{count:,} {name}" for name, count in summary.statuses.items() if count) or "none yet"),
    ]
    if summary.imported:
        lines.append(("Imported", f"{summary.imported:,} labels made elsewhere"))
    if summary.same_lesion:
        lines.append(("Same lesion", f"{summary.same_lesion:,} labelled through their lesion id"))
    return lines


def summary_lines(summary: Summary) -> list[tuple[str, str]]:
    lines, last, feedback = count_lines(summary), summary.last_round, summary.last_feedback
    if last and last.accuracy:
        lines.append((accuracy_title(last.on_references), f"{percent(last.accuracy)}. {accuracy_detail(last)}"))
    if feedback:
        detail = expert_detail(feedback, summary.has_references)
        lines.append((expert_title(summary.has_references), f"{percent(feedback.overall)}. {detail}"))
    return lines


def _standard(has_references: bool) -> str:
    return "the confirmed diagnosis" if has_references else "your earlier answer"
