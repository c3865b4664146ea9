"""The model's figures in plain words. Each says what it was measured on, or what it would take to have it."""

from collections.abc import Mapping, Sequence

from bal_desktop.core.measures import FORECAST_ANSWERS, Gap, Measures
from bal_desktop.core.splits import MAX_CHECK_SHARE, MIN_CHECKS
from bal_desktop.diagnoses import full_name
from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.evaluation.diagnostics import Cases
from bal_desktop.reports.stopping import Outlook, Verdict
from bal_desktop.reports.summary import Summary
from bal_desktop.text import wording
from bal_desktop.text.wording import NOT_MEASURABLE, Measure, answer_title, counted, percent

NAMED_AT_MOST = 4
"""A longer list of classes is cut short."""
ONE_CASE = "Only one case has a diagnosis."
SHARES_TITLE = "Share of the pool"
_WITHOUT_FORECAST = {
    Verdict.TOO_EARLY: f"No forecast yet: it needs {FORECAST_ANSWERS} answers, and {MIN_CASES} cases of every class.",
    Verdict.NO_FORECAST: "There is no forecast for this learner.",
    Verdict.FEW_LEFT: "No forecast: too few cases are left to double the answers.",
    Verdict.FINISHED: "Every case has been asked.",
}
VERDICTS = {
    Verdict.HELPS: "More labelling still helps.",
    Verdict.UNCLEAR: "More labelling may still help.",
    Verdict.LEVEL: "More labelling now adds little.",
}


def model_figures(measures: Measures) -> list[Measure]:
    """Word the model's accuracy and its agreement."""
    return [accuracy(measures), agreement(measures)]


def accuracy(measures: Measures) -> Measure:
    """Word the figure against confirmed diagnoses. Its title says so if it leaves a class out."""
    name = "Accuracy"
    value = NOT_MEASURABLE
    if measures.accuracy:
        if measures.gaps:
            name += f" over {measures.classes} of {measures.classes + len(measures.gaps)} classes,"
        value = percent(measures.accuracy)
        basis = f"Balanced, against {measures.accuracy.cases:,} confirmed diagnoses."
    elif measures.sensitivity:
        measured_class, estimate = measures.sensitivity
        name = f"Sensitivity for {full_name(measured_class)},"
        value = percent(estimate)
        basis = f"Against {estimate.cases:,} confirmed diagnoses. Accuracy needs a second class."
    else:
        basis = f"Needs confirmed diagnoses of {MIN_CASES} cases in each of two classes."
    return Measure(f"{name} on cases like your references", value, " ".join([basis, *gap_sentences(measures.gaps)]))


def agreement(measures: Measures) -> Measure:
    """Word the figure against the reader's answers, which is never called accuracy."""
    title = "Agreement with the reader on your pool"
    if measures.agreement:
        return Measure(title, percent(measures.agreement), f"From {measures.agreement.cases:,} random checks.")
    if measures.checks is None:
        needs = f"Needs {MIN_CHECKS} random checks, and this study asks fewer."
        return Measure(title, NOT_MEASURABLE, f"{needs} They take {MIN_CHECKS / MAX_CHECK_SHARE:.0f} unrelated cases.")
    if measures.checks >= MIN_CHECKS:
        return Measure(title, NOT_MEASURABLE, "Needs a model, and so labels of two classes.")
    return Measure(title, NOT_MEASURABLE, f"Needs {MIN_CHECKS} random checks, and has {measures.checks}.")


def gap_sentences(gaps: Sequence[Gap]) -> list[str]:
    """Say why accuracy leaves out those classes."""
    sentences = []
    if foreign := [full_name(gap.name) for gap in gaps if gap.other_source]:
        sentences.append(
            f"Withheld for {_listed(foreign)}: these references look as if they come from another source than the "
            "pool, which the model could learn in place of the diagnosis."
        )
    # Those that lack least come first, in case the list is cut short.
    if short := sorted((gap for gap in gaps if not gap.other_source), key=lambda gap: -gap.groups):
        sentences.append(f"Confirmed cases still needed: {_listed([_shortfall(gap) for gap in short])}.")
    return sentences


def _shortfall(gap: Gap) -> str:
    lacking = f"{MIN_CASES - gap.groups} of {full_name(gap.name)}"
    if gap.references == gap.groups:
        return lacking
    owners = "one patient or lesion" if gap.groups == 1 else f"{gap.groups} patients or lesions"
    return f"{lacking} (its {gap.references} references come from {owners})"


def _listed(items: Sequence[str]) -> str:
    named = ", ".join(items[:NAMED_AT_MOST])
    if len(items) > NAMED_AT_MOST + 1:
        return f"{named}, and {len(items) - NAMED_AT_MOST} more classes"
    return ", ".join(items)


def results_basis(on_references: bool, cross_validated: bool, cases: Cases) -> str:
    """Say which images the figures by class were measured on, and how they were kept from training."""
    images = len(cases.truth)
    if not images:
        return "No image measures the model by class yet."
    groups = len(set(cases.group.tolist()))
    how = "cross-validated by group" if cross_validated else "never trained on"
    if on_references:
        references = f"{counted(images, 'reference')} in {counted(groups, 'group')}"
        return f"By class, against confirmed diagnoses: {references}, {how}."
    return f"By class, against the reader's answers, which can be wrong: {counted(images, 'random check')}, {how}."


def status_lines(summary: Summary, outlook: Outlook, classes: Sequence[str]) -> list[tuple[str, str]]:
    """Word a study's counts, then the model's and the reader's figures where there are any, and the classes' shares."""
    lines = wording.count_lines(summary)
    if summary.last_round:
        figures = model_figures(summary.last_round.measures)
        sentences = [f"{title}: {value}. {basis}" for title, value, basis in figures]
        lines += zip(("Model", ""), sentences, strict=True)
    if feedback := summary.last_feedback:
        detail = wording.expert_detail(feedback, summary.has_references)
        lines.append((wording.expert_title(summary.has_references), f"{percent(feedback.overall)}. {detail}"))
    lines.append(("Outlook", outlook_line(outlook)))
    lines.append((SHARES_TITLE, shares_basis(summary.class_shares)))
    return lines + [(f"  {name}", share) for name, share in share_lines(summary.class_shares, classes)]


def outlook_line(outlook: Outlook) -> str:
    """Say whether more labelling still helps, with the forecast, or why there is none."""
    if outlook.verdict in _WITHOUT_FORECAST:
        return _WITHOUT_FORECAST[outlook.verdict]
    low = points(outlook.gain - outlook.margin)
    high = points(outlook.gain + outlook.margin)
    return (
        f"{VERDICTS[outlook.verdict]} Forecast for twice the answers: {points(outlook.gain)} points "
        f"({low} to {high}) in the model's mean sensitivity."
    )


def points(share: float) -> str:
    """Write a change of a share in whole percentage points, with its sign."""
    whole = round(100 * share)
    return f"{whole:+d}".replace("-", "−") if whole else "0"


def share_lines(shares: Mapping[str, Estimate], classes: Sequence[str]) -> list[tuple[str, str]]:
    """Word each class's share of the pool, as its name and a text."""
    return [(answer_title(name, classes), _share_text(share)) for name, share in shares.items()]


def shares_basis(shares: Mapping[str, Estimate]) -> str:
    """Say what the classes' shares rest on, or what it would take to have them."""
    if not shares:
        return f"Needs {MIN_CHECKS} random checks."
    share = next(iter(shares.values()))
    if share.low == share.high:
        return f"Counted among all {share.cases:,} cases that have a diagnosis." if share.cases > 1 else ONE_CASE
    return f"By case, as the reader would label them, from {share.cases:,} random checks."


def _share_text(share: Estimate) -> str:
    """Write a share to a tenth of a percent, so that a rare class is not written as absent."""
    if share.low == share.high:
        return f"{share.value:.1%}"
    return f"{share.value:.1%} ({share.low * 100:.1f}–{share.high:.1%})"
