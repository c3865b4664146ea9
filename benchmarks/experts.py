"""Simulated experts under each policy: labels settled, lapses left, the model, break advice and confidence."""

from collections import Counter
from dataclasses import replace

import numpy as np
from common import arguments, ham_experiment, mean_and_error, one_run_a_core, print_header, print_row

from bal_desktop.simulation.experiment import Experiment, simulate
from bal_desktop.simulation.outcome import Outcome, calibration_error_of

ANSWERS = 1000
ROWS = ["tiring", "tiring/default/no-breaks", "tiring/trust", "tiring/kolhe", "perfect"]
for name in ("steady", "drifting", "commonest", "last-key", "modest", "struggling", "remembering"):
    ROWS += [name, f"{name}/trust"]
COLUMNS = [
    "Expert/policy",
    "Settled",
    "Lapses",
    "Model",
    "AUC",
    "Delay",
    "Breaks",
    "False",
    "Calibration",
    "Worst common answer",
    "Controls",
    "Repeats",
]
COMMON_SHARE = 0.1
"""A class with this share of the labels is a common answer."""
FIRST_TUNING_SEED = 100


def mean(values: list[float | None], digits: int) -> str:
    """Write the mean of the values that are known, or nothing if none is."""
    known = [value for value in values if value is not None]
    return f"{np.mean(known):.{digits}f}" if known else ""


def calibration(runs: list[Outcome]) -> list[str]:
    """Write the calibration error of all labels, and the worst among the common answers.

    The labels of all seeds are pooled, as one run has too few of a class to measure an error of 0.05.
    """
    labels = [rated for run in runs for rated in run.confidences]
    if not labels:
        return ["", ""]
    class_errors = []
    for name, count in Counter(rated.label for rated in labels).items():
        if count >= COMMON_SHARE * len(labels):
            class_errors.append(calibration_error_of([rated for rated in labels if rated.label == name]))
    return [f"{calibration_error_of(labels):.3f}", f"{max(class_errors):.3f}"]


def median_delay(runs: list[Outcome]) -> str:
    """Write the median answers until a break was advised. A stretch that was missed counts as endless."""
    delays = [delay for run in runs for delay in run.advice_delays]
    if not delays or not runs[0].tired_auc:
        return ""
    median = np.median([np.inf if delay is None else delay for delay in delays])
    return f"{median:.0f}"


def cells(runs: list[Outcome]) -> list[str]:
    """Write the runs of one row, in the order of the columns."""
    lapse_share = sum(run.lapses for run in runs) / sum(run.settled for run in runs)
    accuracies = [run.balanced_accuracy for run in runs if run.balanced_accuracy]
    return [
        mean([run.settled for run in runs], digits=0),
        f"{lapse_share:.1%}",
        mean_and_error(accuracies) if len(accuracies) > 1 else "",
        mean([run.tired_auc for run in runs], digits=3),
        median_delay(runs),
        mean([run.breaks_advised for run in runs], digits=1),
        mean([run.false_advice for run in runs], digits=1),
        *calibration(runs),
        mean([run.controls for run in runs], digits=0),
        mean([run.repeats for run in runs], digits=0),
    ]


def experiment_for(row: str, base: Experiment) -> Experiment:
    """Return the experiment that a row names as EXPERT[/POLICY[/no-breaks]]."""
    expert, _, rest = row.partition("/")
    policy, _, no_breaks = rest.partition("/")
    return replace(base, expert=expert, policy=policy or "default", takes_breaks=not no_breaks)


def main() -> None:
    """Run every row with every seed, and print each row as it is finished."""
    parser = arguments(__doc__)
    parser.add_argument("--rows", nargs="+", default=ROWS, metavar="EXPERT[/POLICY[/no-breaks]]")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tune", action="store_true", help="other seeds and no test set, for trying out changes")
    options = parser.parse_args()
    base = ham_experiment(options.data, options.cache, ANSWERS)
    base = replace(base, reference=options.data / "reference.csv", every=ANSWERS)
    seeds = range(options.seeds)
    if options.tune:
        base = replace(base, test_images=None, test_truth=None)
        seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + options.seeds)
    simulate(replace(base, answers=1))  # Fills the cache, once.

    print_header(COLUMNS)
    with one_run_a_core() as workers:
        jobs = {}
        for row in options.rows:
            experiment = experiment_for(row, base)
            jobs[row] = [workers.submit(simulate, replace(experiment, seed=seed)) for seed in seeds]
        for row, seed_jobs in jobs.items():
            runs = [job.result() for job in seed_jobs]
            print_row([row, *cells(runs)])


if __name__ == "__main__":
    main()
