"""Figures in plain words, the same in the window and the terminal."""

from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.study.classes import full_name
from bal_desktop.study.feedback import MIN_POOLED, Feedback
from bal_desktop.study.snapshot import Round
from bal_desktop.study.summary import Summary

MIX_NOTE = "Probabilities assume that all classes are equally common."
NAMED_AT_MOST = 4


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


def expert_title(has_references: bool) -> str:
    return "Proficiency" if has_references else "Consistency"


def expert_detail(last: Feedback | None, has_references: bool) -> str:
    if last is None:
        return f"Appears between batches, once {MIN_POOLED} controls are answered."
    return f"On {last.overall.cases} controls, against {_standard(has_references)}."


def feedback_line(feedback: Feedback, has_references: bool) -> str:
    return f"{feedback.matched} of your last {feedback.controls} controls matched {_standard(has_references)}."


def count_lines(summary: Summary) -> list[tuple[str, str]]:
    lines = [
        ("Images", f"{summary.images:,}"),
        ("References", f"{summary.references:,}"),
        ("Answers", f"{summary.answers:,}"),
        ("Labels", ", ".join(f"{count:,} {name}" for name, count in summary.statuses.items() if count) or "none yet"),
    ]
    if summary.same_lesion:
        lines.append(("Same lesion", f"{summary.same_lesion:,} more images share a label"))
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
