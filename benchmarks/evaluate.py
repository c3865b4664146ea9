"""How often the 95% intervals of `evaluate` hold what they name, on test sets drawn from real lesions."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import answered_pool, arguments, print_header, print_row
from unfamiliar import copy_dermoscopy

from bal_desktop import TableFile
from bal_desktop.evaluation.performance import Detection, Figure, Outcomes, Performance
from bal_desktop.text.evaluation import left_out_line
from bal_desktop.text.wording import percent

ANSWERS = 500
OTHER_MILK_CLASSES = ("SCCKA", "INF", "BEN_OTH", "MAL_OTH")
DRAWS = 1000
SIZES = (100, 300, 1000)
LESIONS_A_PATIENT = 3
"""On average. A few simulated patients have many."""
MIN_SHOWN = 200
"""A figure's own coverage is judged only if it is shown in this many draws, as chance would otherwise decide."""


def figures_of(performance: Performance) -> Iterator[tuple[str, str, Figure]]:
    """Yield each figure, with its kind and with what it is about."""
    yield "Accuracy", "", performance.accuracy
    yield "Unfamiliar", "", performance.unfamiliar
    for name, detection in {"malignant": performance.malignant, **performance.classes}.items():
        for kind, figure in zip(Detection._fields, detection, strict=True):
            yield kind.upper() if len(kind) == 3 else kind.capitalize(), name, figure


def with_patients(outcomes: Outcomes, rng: np.random.Generator) -> Outcomes:
    """Give the lesions to simulated patients, within whom the model tends to be right or wrong together."""
    difficulty_n = (outcomes.label_n != outcomes.truth_n) + rng.normal(0, 0.3, len(outcomes.truth_n))
    sizes = rng.geometric(1 / LESIONS_A_PATIENT, len(difficulty_n))
    patient_of_rank = np.repeat(np.arange(len(sizes)), sizes)
    return replace(outcomes, group_n=patient_of_rank[difficulty_n.argsort().argsort()])


def draw(outcomes: Outcomes, members: list[np.ndarray], cases: int, rng: np.random.Generator) -> Outcomes:
    """Draw whole groups with replacement, so that the figures of all the lesions are the true ones."""
    drawn = rng.integers(len(members), size=round(cases * len(members) / len(outcomes.truth_n)))
    rows = np.concatenate([members[group] for group in drawn])
    group_n = np.repeat(np.arange(len(drawn)), [len(members[group]) for group in drawn])
    return Outcomes(outcomes.classes, outcomes.truth_n[rows], outcomes.label_n[rows], outcomes.probs_nc[rows], group_n)


def coverage(outcomes: Outcomes, malignant: list[str], cases: int, rng: np.random.Generator) -> dict[str, list]:
    """Return, for each figure of each kind, whether its interval held the truth in each draw that showed it."""
    whole = outcomes.performance(malignant)
    truth = {(kind, name): figure.estimate.value for kind, name, figure in figures_of(whole)}
    members = [np.flatnonzero(outcomes.group_n == group) for group in np.unique(outcomes.group_n)]
    held = defaultdict(lambda: defaultdict(list))
    for _ in range(DRAWS):
        performance = draw(outcomes, members, cases, rng).performance(malignant)
        if estimate := performance.balanced_accuracy.estimate:
            named = [name for name in outcomes.classes if name not in performance.unmeasurable]
            true_value = np.mean([truth["Sensitivity", name] for name in named])
            held["Balanced accuracy"][""].append(estimate.low <= true_value <= estimate.high)
        for kind, name, figure in figures_of(performance):
            if figure.estimate:
                held[kind][name].append(figure.estimate.low <= truth[kind, name] <= figure.estimate.high)
    return {kind: list(by_name.values()) for kind, by_name in held.items()}


def coverage_text(held: list[list[bool]]) -> str:
    """Write the coverage of all figures of a kind, with that of the worst one."""
    worst = min(np.mean(own) for own in held if len(own) >= MIN_SHOWN)
    overall = f"{100 * np.mean(np.concatenate(held)):.1f}"
    return f"{overall} ({100 * worst:.1f})" if len(held) > 1 else overall


def print_coverage(outcomes: Outcomes, malignant: list[str]) -> None:
    """Print a row for each kind of figure, and a column for each kind of test set."""
    rng = np.random.default_rng(0)
    columns = {f"{size:,} lesions": coverage(outcomes, malignant, size, rng) for size in SIZES}
    patients = with_patients(outcomes, rng)
    columns |= {f"{size:,}, by patient": coverage(patients, malignant, size, rng) for size in SIZES[1:]}
    print_header(["Intervals that held, in percent", *columns])
    for kind in next(iter(columns.values())):
        print_row([kind, *(coverage_text(held[kind]) for held in columns.values())])


def main(options: argparse.Namespace) -> None:
    """Evaluate a study of HAM10000's pool on two other sets, and draw test sets from the outcomes of the first."""
    data = options.data
    with tempfile.TemporaryDirectory() as scratch, answered_pool(data, options.cache, ANSWERS) as study:
        evaluation = study.evaluate(data / "test", data / "test_truth.csv", groups=options.metadata)
        copy_dermoscopy(options.milk, Path(scratch, "milk"))
        truth = TableFile(options.milk / "truth.csv", mapping=dict.fromkeys(OTHER_MILK_CLASSES, ""))
        milk = study.evaluate(Path(scratch, "milk"), truth, groups=options.milk / "metadata.csv")
    for title, own in (("HAM10000's test images", evaluation), ("MILK10k", milk)):
        accuracy = percent(own.overall.balanced_accuracy.estimate)
        print(f"{title}: {accuracy} on {own.overall.cases:,} cases. {left_out_line(own)}")
    print_coverage(evaluation.outcomes, evaluation.malignant)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("metadata", type=Path, help="HAM10000_metadata.csv, for the lesion ids")
    parser.add_argument("milk", type=Path, help="MILK10k, with images/, truth.csv and metadata.csv")
    main(parser.parse_args())
