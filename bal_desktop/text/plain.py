"""A study's figures for a clinician who knows no statistics. The exports and the commands keep the usual terms."""

from collections.abc import Mapping

from bal_desktop.core.measures import FORECAST_ANSWERS, Measures
from bal_desktop.core.splits import MIN_CHECKS
from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.reports.stopping import Outlook, Verdict
from bal_desktop.reports.summary import Summary
from bal_desktop.scheduling.feedback import MIN_POOLED, Feedback
from bal_desktop.text import measures
from bal_desktop.text.wording import Measure, control_standard, counted, expert_title, percent

NOT_YET = "not yet"
_STATUSES = {
    "settled": "Clear",
    "open": "May be asked again",
    "disputed": "Answers differ: see Review",
    "other": "Other diagnosis",
    "unsure": "Can't tell",
    "unusable": "Unusable image",
}
_WITHOUT_FORECAST = {
    Verdict.TOO_EARLY: (
        "It is too early for a forecast.",
        f"After {FORECAST_ANSWERS} answers, with {MIN_CASES} cases of every class, this says if more labelling helps.",
    ),
    Verdict.NO_FORECAST: ("There is no forecast.", "This kind of model cannot say if more labelling helps."),
    Verdict.FEW_LEFT: ("Most cases have been asked.", "Too few are left for a forecast."),
    Verdict.FINISHED: ("Every case has been asked.", ""),
}


def accuracy(newest: Measures) -> Measure:
    """Word how often the model names the confirmed diagnosis. The title says so if that leaves a class out."""
    exact = measures.accuracy(newest)
    title = "Accuracy"
    if newest.accuracy:
        if newest.gaps:
            title += f", {newest.classes} of {newest.classes + len(newest.gaps)} classes"
        cases = counted(newest.accuracy.cases, "case")
        basis = f"How often it names the confirmed diagnosis, in {cases}. Every class counts equally."
        return Measure(title, exact.value, " ".join([basis, *measures.gap_sentences(newest.gaps)]))
    if newest.sensitivity:
        return Measure(exact.title.partition(", on cases")[0], exact.value, exact.basis)
    return Measure(title, NOT_YET, exact.basis)


def agreement(newest: Measures) -> Measure:
    """Word how often the model gives the reader's answer."""
    if newest.agreement:
        basis = f"How often it gives the reader's answer, in {counted(newest.agreement.cases, 'case')} drawn at random."
        return Measure("Agreement", percent(newest.agreement), basis)
    if newest.checks is None:
        return Measure("Agreement", NOT_YET, "This study draws too few cases at random to measure it.")
    if newest.checks >= MIN_CHECKS:
        return Measure("Agreement", NOT_YET, "Needs answers of two classes.")
    return Measure("Agreement", NOT_YET, f"Needs {MIN_CHECKS} cases drawn at random, and has {newest.checks}.")


def on_controls(last: Feedback | None, has_references: bool) -> Measure:
    """Word how the reader's controls went."""
    title = expert_title(has_references)
    standard = control_standard(has_references)
    if last is None:
        return Measure(title, NOT_YET, f"Appears between batches, once {MIN_POOLED} hidden controls are answered.")
    controls = counted(last.overall.cases, "hidden control")
    sentences = [f"How often you gave {standard}, in {controls}: {last.missed:,} differed."]
    if last.lifted:
        sentences.append(f"Misses lifted by a corrected diagnosis: {last.lifted:,}.")
    if last.declined:
        sentences.append(f"Passed over without a diagnosis: {last.declined:,} more.")
    return Measure(title, percent(last.overall), " ".join(sentences))


def outlook_lines(outlook: Outlook) -> tuple[str, str]:
    """Say in a few words whether more labelling helps, and in a second sentence what that rests on."""
    if outlook.verdict in _WITHOUT_FORECAST:
        return _WITHOUT_FORECAST[outlook.verdict]
    gain = measures.points(outlook.gain)
    low = measures.points(outlook.gain - outlook.margin)
    high = measures.points(outlook.gain + outlook.margin)
    forecast = f"Twice the answers should change the model's mean sensitivity by {gain} points ({low} to {high})."
    return measures.VERDICTS[outlook.verdict], forecast


def label_counts(summary: Summary) -> list[tuple[str, int]]:
    """Name each kind of label that the study has, with its count of images."""
    counts = [(_STATUSES.get(status, status.capitalize()), count) for status, count in summary.statuses.items()]
    counts.append(("Other views of these lesions", summary.same_lesion))
    counts.append(("Labelled elsewhere", summary.imported))
    return [(title, count) for title, count in counts if count]


def shares_basis(shares: Mapping[str, Estimate]) -> str:
    """Say what the classes' shares rest on, or what it would take to have them."""
    if not shares:
        return f"Appears once {MIN_CHECKS} cases that were drawn at random are answered."
    share = next(iter(shares.values()))
    if share.low == share.high:
        return f"Counted in the {counted(share.cases, 'case')} with a diagnosis."
    return f"As the reader would label them all, estimated from {counted(share.cases, 'case')} drawn at random."
