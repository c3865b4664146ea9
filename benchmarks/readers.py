"""Whether each 95% interval about a reader holds what it names, and how far its figure is off."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import arguments, column, mean_and_error, one_run_a_core, print_header, print_row

from bal_desktop import Study
from bal_desktop.core.labels import Source, Status
from bal_desktop.simulation.experiment import STUDY_FOLDER, Experiment, simulate
from bal_desktop.simulation.experts import SimulatedExpert
from bal_desktop.study import MIN_CASES, Confusion, Estimate, Role

ANSWERS = 500
POOL_IMAGES = 1000
REFERENCES_A_CLASS = 10
ROWS = ["perfect", "votes", "tiring", "tiring/no-references"]


class Scored(NamedTuple):
    """A figure that the product shows, beside the true value of what it names."""

    name: str
    shown: Estimate
    true: float

    @classmethod
    def from_saved(cls, saved: Sequence) -> "Scored":
        """Make a score from its values as JSON has them."""
        name, shown, true = saved
        return cls(name, Estimate(*shown), true)

    @property
    def holds(self) -> bool:
        """Whether the interval holds the true value."""
        return self.shown.low - 1e-9 <= self.true <= self.shown.high + 1e-9


def score_reader(study: Study, expert: SimulatedExpert, truth: Mapping[str, str]) -> list[Scored]:
    """Hold each share that a finished study shows about its reader against the simulated expert's secrets.

    `truth` is by path in the pool. The expert gave every answer of the study, and lapses to any class alike.
    """
    report = study.expert_report()
    secrets = _Secrets(study, expert, truth)
    scored = []
    if report.self_agreement:
        scored.append(Scored("self-agreement", report.self_agreement, secrets.self_agreement()))
    if report.on_controls and not report.has_references:
        scored.append(Scored("consistency", report.on_controls, secrets.consistency()))
    if report.on_controls and report.has_references:
        scored += _on_references(report.on_controls, report.confusion, secrets.confusion())
    return scored


def _on_references(proficiency: Estimate, confusion: Confusion, true_cc: np.ndarray) -> list[Scored]:
    """Score the figures on references. Each names cases like them, in the mix of classes that was asked."""
    asked_c = confusion.counts.sum(1)
    scored = [Scored("proficiency", proficiency, np.average(true_cc.diagonal(), weights=asked_c))]
    for index in range(len(asked_c)):
        sensitivity = confusion.sensitivity(index)
        if sensitivity and sensitivity.cases >= MIN_CASES:
            scored.append(Scored("reader's sensitivity", sensitivity, true_cc[index, index]))
        specificity = confusion.specificity(index)
        if specificity and specificity.cases >= MIN_CASES:
            false_alarms = np.average(np.delete(true_cc[:, index], index), weights=np.delete(asked_c, index))
            scored.append(Scored("reader's specificity", specificity, 1 - false_alarms))
    return scored


class _Secrets:
    """What the expert would answer on every image, and not only on those that were asked."""

    def __init__(self, study: Study, expert: SimulatedExpert, truth: Mapping[str, str]) -> None:
        self._snapshot = study.snapshot()
        self._answers = self._snapshot.history.take(self._snapshot.history.answered)
        self._lapse_rate = np.mean(expert.lapse_rates)
        self._classes = len(study.classes)
        paths = self._snapshot.pool.paths
        index_of = {name: index for index, name in enumerate(study.classes)}
        self._perceived_n = np.array([index_of.get(expert.perceived[path], -1) for path in paths])
        self._names_a_diagnosis_n = np.array([expert.perceived[path] != "unsure" for path in paths])
        self._true_n = np.array([index_of.get(truth[path], -1) for path in paths])

    def self_agreement(self) -> float:
        """Return the share of all first answers that a repeat would bring again, in the expert's average state."""
        first = self._answers.take(self._answers.has_role(Role.NEW) & (self._answers.answer >= 0))
        return self._with_lapses(np.mean(first.answer == self._perceived_n[first.image]))

    def consistency(self) -> float:
        """Return the share of all settled labels that the expert would give again, in their average state."""
        labels = self._snapshot.labels
        settled = (labels.status == Status.SETTLED) & (labels.source == Source.EXPERT)
        return self._with_lapses(np.mean(labels.label[settled] == self._perceived_n[settled]))

    def confusion(self) -> np.ndarray:
        """Return the chance of each answer on each class's references, in the expert's average state."""
        is_reference = (self._snapshot.pool.reference >= 0) & self._names_a_diagnosis_n
        shares_cc = np.zeros((self._classes, self._classes))
        for index in np.unique(self._true_n[is_reference]):
            perceived = self._perceived_n[is_reference & (self._true_n == index)]
            shares_cc[index] = (perceived[:, None] == np.arange(self._classes)).mean(0)
        return self._with_lapses(shares_cc)

    def _with_lapses(self, rested_share):
        return (1 - self._lapse_rate) * rested_share + self._lapse_rate / self._classes


def run(experiment: Experiment) -> tuple[list[Scored], Estimate | None]:
    """Run an experiment on a fresh sample of its images, and return the reader's scores and cross entropy."""
    truth = column(Path(experiment.truth))
    shuffled = np.random.default_rng(experiment.seed).permutation(sorted(truth)).tolist()
    # A quarter of the rarest classes is always taken, so that each has its references.
    rare = [image for name in ("df", "vasc") for image in shuffled if truth[image] == name]
    sample = dict.fromkeys(rare[::4] + shuffled)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "pool").mkdir()
        for image in list(sample)[:POOL_IMAGES]:
            (folder / "pool" / image).write_bytes((experiment.images / image).read_bytes())
        outcome = simulate(replace(experiment, images=folder / "pool"), folder=folder)
        with Study.open(folder / STUDY_FOLDER, read_only=True, rescan=False) as study:
            return score_reader(study, outcome.expert, truth), study.expert_report().cross_entropy


def print_scores(row: str, runs: Sequence[Sequence[Scored]]) -> None:
    """Print a line for each figure: how often its interval held, its bias, and its mean count of cases."""
    by_name = defaultdict(list)
    for scores in runs:
        for scored in scores:
            by_name[scored.name].append(scored)
    for name, scores in sorted(by_name.items()):
        held = sum(scored.holds for scored in scores)
        errors = [scored.shown.value - scored.true for scored in scores]
        bias = mean_and_error(errors) if len(errors) > 1 else ""
        cases = np.mean([scored.shown.cases for scored in scores])
        print_row([row, name, f"{held} of {len(scores)}", bias, f"{cases:.0f}"])


def print_cross_entropy(row: str, estimates: Sequence[Estimate]) -> None:
    """Print how often the interval held the mean of the other runs, as no one run knows the true value."""
    values = np.array([estimate.value for estimate in estimates])
    held = sum(estimate.low <= np.delete(values, run).mean() <= estimate.high for run, estimate in enumerate(estimates))
    cases = np.mean([estimate.cases for estimate in estimates])
    print_row([row, "cross entropy", f"{held} of {len(estimates)}", "", f"{cases:.0f}"])


def main() -> None:
    """Run every row with every seed, and print each row as it is finished."""
    parser = arguments(__doc__)
    parser.add_argument("votes", type=Path, help="the dermatologists' votes on HAM10000")
    parser.add_argument("--rows", nargs="+", default=ROWS, metavar="EXPERT[/no-references]")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--answers", type=int, default=ANSWERS)
    options = parser.parse_args()

    print_header(["Expert", "Figure", "Intervals that held", "Bias, points", "Cases"])
    with one_run_a_core() as workers:
        for row in options.rows:
            expert, _, no_references = row.partition("/")
            base = Experiment(
                images=options.data / "pool",
                truth=options.data / "pool_truth.csv",
                answers=options.answers,
                groups=options.data / "pool_lesions.csv",
                start=0 if no_references else REFERENCES_A_CLASS,
                expert=expert,
                votes=options.votes if expert == "votes" else None,
                cache=options.cache,
            )
            experiments = [replace(base, seed=seed) for seed in range(options.seeds)]
            scores, cross_entropies = zip(*workers.map(run, experiments), strict=True)
            print_scores(row, scores)
            print_cross_entropy(row, [estimate for estimate in cross_entropies if estimate])


if __name__ == "__main__":
    main()
