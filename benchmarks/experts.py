"""Simulated experts under each policy: labels settled, lapses left, the model, break advice and confidence."""

from collections import Counter
from dataclasses import replace

import numpy as np
from common import arguments, one_run_a_core

from bal_desktop.evaluation.scores import calibration_error
from bal_desktop.simulation.experiment import Experiment, simulate
from bal_desktop.simulation.outcome import Outcome

ROWS = ["tiring", "tiring/default/no-breaks", "tiring/trust", "tiring/kolhe", "perfect"]
for name in ("steady", "drifting", "commonest", "last-key", "modest", "struggling", "remembering"):
    ROWS += [name, f"{name}/trust"]
COMMON_SHARE = 0.1
COLUMNS = [
    *("Expert/policy", "Settled", "Lapses", "Model", "AUC", "Delay", "Breaks", "False"),
    *("Calibration", "Worst common answer", "Controls", "Repeats"),
]


def mean(values: list, form: str, scale: float = 1) -> str:
    known = [value for value in values if value is not None]
    return format(scale * np.mean(known), form) if known else ""


def calibration(runs: list[Outcome]) -> list[str]:
    """Over the labels of all seeds together: one run has too few of a class to measure an error of 0.05."""
    rows = [row for run in runs for row in run.confidences]
    common = [name for name, count in Counter(row[0] for row in rows).items() if count >= COMMON_SHARE * len(rows)]
    parts = [rows, *([row for row in rows if row[0] == name] for name in common)]
    errors = [calibration_error([row[1] for row in part], [row[2] for row in part]) for part in parts]
    return [f"{errors[0]:.3f}", f"{max(errors[1:]):.3f}"] if rows else ["", ""]


def cells(runs: list[Outcome]) -> list[str]:
    delays = [np.inf if delay is None else delay for run in runs for delay in run.advice_delays]
    models = [100 * run.balanced_accuracy for run in runs if run.balanced_accuracy]
    return [
        mean([run.settled for run in runs], ".0f"),
        f"{sum(run.lapses for run in runs) / sum(run.settled for run in runs):.1%}",
        f"{np.mean(models):.1f} ± {np.std(models, ddof=1) / len(models) ** 0.5:.1f}" if len(models) > 1 else "",
        mean([run.tired_auc for run in runs], ".3f"),
        f"{np.median(delays):.0f}" if delays and runs[0].tired_auc else "",
        mean([run.breaks_advised for run in runs], ".1f"),
        mean([run.false_advice for run in runs], ".1f"),
        *calibration(runs),
        mean([run.controls for run in runs], ".0f"),
        mean([run.repeats for run in runs], ".0f"),
    ]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--rows", nargs="+", default=ROWS, metavar="EXPERT[/POLICY[/no-breaks]]")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tune", action="store_true", help="other seeds and no test set, for trying out changes")
    options = parser.parse_args()
    data = options.data
    base = Experiment(
        data / "pool", data / "pool_truth.csv", 1000, reference=data / "reference.csv", every=1000, cache=options.cache
    )
    if not options.tune:
        base = replace(base, test_images=data / "test", test_truth=data / "test_truth.csv")
    seeds = [seed + 100 * options.tune for seed in range(options.seeds)]
    simulate(replace(base, answers=1))  # Fills the cache, once.
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    with one_run_a_core() as workers:
        jobs = {}
        for row in options.rows:
            expert, policy, *rest = (row if "/" in row else f"{row}/default").split("/")
            experiment = replace(base, expert=expert, policy=policy, takes_breaks=not rest)
            jobs[row] = [workers.submit(simulate, replace(experiment, seed=seed)) for seed in seeds]
        for row, runs in jobs.items():
            print("|", " | ".join([row, *cells([run.result() for run in runs])]), "|", flush=True)
