"""Whether the intervals of kappa and alpha hold, with real dermatologists' votes and with made-up readers.

Each setting is a large population of cases, whose own coefficient is the true one. Patients are drawn from it.

Axes: N cases, R readers, C categories.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from common import print_header, print_row

from bal_desktop.evaluation.agreement import cohens_kappa, krippendorffs_alpha

POPULATION = 60_000
READERS = 3
CASES = (20, 60, 200)


def dermatologists(table: Path, random: np.random.Generator) -> np.ndarray:
    """Draw each reader's answer from the votes on an image."""
    with table.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))[1:]
    votes_nc = np.array([row[1:] for row in rows], dtype=float)
    votes_nc = votes_nc[random.integers(len(votes_nc), size=POPULATION)]
    cumulative_nc = votes_nc.cumsum(1) / votes_nc.sum(1, keepdims=True)
    return (random.random((POPULATION, READERS, 1)) > cumulative_nc[:, None]).sum(2)


def made_up(mix: list[float], error_rate: float, random: np.random.Generator, lesions: int = 1) -> np.ndarray:
    """Let each reader mistake some cases for another category. A patient's `lesions` get the same answers."""
    truth_n = random.choice(len(mix), POPULATION // lesions, p=mix)
    errs_nr = random.random((len(truth_n), READERS)) < error_rate
    answer_nr = (truth_n[:, None] + errs_nr * random.integers(1, len(mix), errs_nr.shape)) % len(mix)
    return answer_nr.repeat(lesions, axis=0)


def coefficients(answer_nr: np.ndarray, group_n: np.ndarray) -> list:
    """Return the first two readers' kappa, and everybody's alpha."""
    votes_nc = np.eye(answer_nr.max() + 1)[answer_nr].sum(1)
    return [cohens_kappa(answer_nr[:, 0], answer_nr[:, 1], group_n), krippendorffs_alpha(votes_nc, group_n)]


def held(answer_nr: np.ndarray, lesions: int, runs: int, random: np.random.Generator) -> list[str]:
    """Return the true kappa, and for each count of cases how often kappa's and alpha's intervals held."""
    group_n = np.arange(len(answer_nr)) // lesions
    true = [estimate.value for estimate in coefficients(answer_nr, group_n)]
    cells = [f"{true[0]:.2f}"]
    for cases in CASES:
        hits = [[], []]
        for _ in range(runs):
            patients = random.choice(group_n[-1] + 1, cases // lesions, replace=False)
            rows = (patients[:, None] * lesions + np.arange(lesions)).ravel()
            for own, value, estimate in zip(hits, true, coefficients(answer_nr[rows], group_n[rows]), strict=True):
                if estimate:
                    own.append(estimate.low <= value <= estimate.high)
        cells.append(", ".join(f"{100 * np.mean(own):.0f}" for own in hits))
    return cells


def main() -> None:
    """Print a row for each setting."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path, help="the dermatologists' votes on HAM10000")
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()

    random = np.random.default_rng(0)
    settings = {
        "Dermatologists' votes, seven classes": (dermatologists(options.votes, random), 1),
        "Two even classes, 2% errors": (made_up([0.5, 0.5], 0.02, random), 1),
        "A class of 5%, 3% errors": (made_up([0.95, 0.05], 0.03, random), 1),
        "Three classes, guessing": (made_up([0.6, 0.3, 0.1], 2 / 3, random), 1),
        "Four like lesions a patient, 15% errors": (made_up([0.6, 0.3, 0.1], 0.15, random, lesions=4), 4),
    }
    print_header(["Readers", "True kappa", *(f"{cases} cases" for cases in CASES)])
    for name, (answer_nr, lesions) in settings.items():
        print_row([name, *held(answer_nr, lesions, options.runs, random)])


if __name__ == "__main__":
    main()
