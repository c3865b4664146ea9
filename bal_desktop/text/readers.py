"""The readers' agreement and the quality of their labels in plain words."""

from collections.abc import Mapping

from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.reports.label_quality import LabelQuality
from bal_desktop.reports.readers.agreement import Agreement, PairAgreement
from bal_desktop.reports.readers.first_answers import Sample
from bal_desktop.text.wording import NOT_MEASURABLE, Measure, counted, percent

SAMPLE_TITLES = {
    Sample.RANDOM: "drawn at random",
    Sample.CHOSEN: "chosen for labelling",
    Sample.DISPUTED: "asked because of a dispute",
    Sample.CONTROLS: "asked as controls",
}
ALPHA_TITLE = "Krippendorff's alpha"
NEEDS_CASES = f"Needs cases of {MIN_CASES} patients that two readers have answered blind, with more than one answer."
_SAMPLE_CAUTIONS = {
    Sample.RANDOM: "They are a random sample of the pool, with one case for each patient.",
    Sample.CHOSEN: "They are no random sample, so agreement on the whole pool can differ.",
    Sample.DISPUTED: "They are no random sample: readers tend to agree far less on such cases than on the pool.",
    Sample.CONTROLS: "They are no random sample: controls are references, drawn evenly from the classes.",
}
_MIXED_CAUTION = "Together they are no random sample of the pool."


def coefficient(estimate: Estimate | None) -> str:
    """Write kappa or alpha with its interval, as in “0.62 (0.45 to 0.76)”."""
    if estimate is None:
        return NOT_MEASURABLE
    value, low, high = (f"{number:z.2f}".replace("-", "−") for number in estimate[:3])
    return f"{value} ({low} to {high})"


def share_of_cases(estimate: Estimate | None) -> str:
    """Write a share with its interval and its count of cases."""
    return f"{percent(estimate)} of {estimate.cases:,}" if estimate else NOT_MEASURABLE


def alpha(agreement: Agreement) -> Measure:
    """Word the agreement of all readers."""
    basis = cases_basis(agreement.samples) if agreement.alpha else NEEDS_CASES
    return Measure(ALPHA_TITLE, coefficient(agreement.alpha), basis)


def kappa(pair: PairAgreement) -> Measure:
    """Word the agreement of two readers."""
    basis = cases_basis(pair.samples) if pair.kappa else NEEDS_CASES
    if passed := len(pair.shared) - pair.cases:
        basis += f" Passed over by one of the two, and left out: {passed:,}."
    return Measure(" and ".join(pair.readers), coefficient(pair.kappa), basis)


def same_answer(pair: PairAgreement) -> str:
    """Say on how many of their cases two readers said the same."""
    return f"{pair.same:,} of {pair.cases:,}"


def cases_basis(samples: Mapping[Sample, int]) -> str:
    """Say how many cases a figure rests on, how they came to be read, and whether they stand for the pool."""
    cases = counted(sum(samples.values()), "case")
    if len(samples) == 1:
        (sample,) = samples
        return f"On {cases}, {SAMPLE_TITLES[sample]}. {_SAMPLE_CAUTIONS[sample]}"
    return f"On {cases}: {sample_counts(samples)}. {_MIXED_CAUTION}"


def sample_counts(samples: Mapping[Sample, int]) -> str:
    """List the counts of cases by how they came to be read."""
    return ", ".join(f"{count:,} {SAMPLE_TITLES[sample]}" for sample, count in samples.items())


def agreement_lines(agreement: Agreement) -> list[tuple[str, str]]:
    """Word each pair's kappa and everybody's alpha, as a title and a text each. Without a pair there is nothing."""
    if not agreement.pairs:
        return []
    _, value, basis = alpha(agreement)
    lines = [("Readers", f"{ALPHA_TITLE}: {value}. {basis}")]
    for readers, value, basis in map(kappa, agreement.pairs):
        lines.append(("", f"Cohen's kappa of {readers}: {value}. {basis}"))
    return lines


def quality_line(quality: LabelQuality) -> str:
    """Say what share of the readers' settled labels is expected to be wrong, or what it would take to know."""
    if not quality.by_readers:
        return "No label here comes from a reader."
    cases = counted(quality.by_readers, "case")
    if quality.wrong is None:
        return (
            f"Settled does not mean correct. How many of the {cases} that readers settled are wrong is unknown, as "
            f"that needs {MIN_CASES} confirmed diagnoses that the readers have answered as controls."
        )
    expected, at_most, controls = quality.wrong
    return (
        f"Settled does not mean correct. Of the {cases} that readers settled, about {expected:.0%} are expected to be "
        f"wrong, and at most {at_most:.0%} (95% interval), judging by {controls:,} answers on references."
    )


def quality_note(quality: LabelQuality, min_confidence: float | None) -> str:
    """Say what share of an export's labels is expected to be wrong, and what any cut at a confidence leaves out."""
    if min_confidence is None:
        return quality_line(quality)
    images = counted(quality.below_cut, "settled image")
    left_out = f"Left out for a confidence below {100 * min_confidence:g}%, or for having none: {images}."
    return f"{quality_line(quality)} {left_out}"
