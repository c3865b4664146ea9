"""Whether each figure that a study shows holds what it names, on fresh splits of the pool.

Half of the lesions are a study's pool. The model's true figures are measured on the other half.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from common import arguments, mean_and_error, one_run_a_core, print_table
from readers import Scored, score_reader
from splits import SETTINGS, Collection, Split, read_collection
from true_figures import TrueFigures

from bal_desktop.core.scanning import identify_folder
from bal_desktop.progress import silent
from bal_desktop.reports.stopping import WORTHWHILE, Verdict
from bal_desktop.simulation.driver import LoopDriver
from bal_desktop.simulation.experts import EXPERTS, SITTING_ANSWERS, SimulatedExpert

EXPERT_NAMES = ("perfect", "votes")
STOPS = (125, 250, 500)
"""The counts of answers at which the figures are scored. Each is twice the last, so that it tests its forecast."""
FULL_STOP = 500
"""Here the figures of the Results page and those about the reader are scored too."""
COUNT_TOLERANCE = 0.25
LAST_OF_BATCH = 4

Run = dict[str, Any]


# Running


def run_study(split: Split, hashes: dict[str, str], *, setting: str, expert_name: str, stops: Sequence[int]) -> Run:
    """Answer one study through the window's loop, and score what it shows at each stop."""
    collection = split.collection
    truth = collection.truth
    expert = SimulatedExpert(EXPERTS[expert_name], truth, collection.classes, split.seed, votes=collection.votes)
    true_figures = TrueFigures(split, SETTINGS[setting], expert, hashes)
    run: Run = {"setting": setting, "expert": expert_name, "seed": split.seed, "stops": []}
    with split.study(SETTINGS[setting]) as study:
        driver = LoopDriver(study)
        for stop in stops:
            while study.answers < stop:
                # Only the work at the end of a batch decides the next, so the rest waits, as for a very fast reader.
                is_batch_ending = study.loop.queue.left_in_batch() <= LAST_OF_BATCH
                question = driver.next_question() if is_batch_ending else study.next_question()
                if expert.position >= SITTING_ANSWERS or study.break_advised:
                    expert.rest()
                    study.begin_sitting()
                reply = expert.reply(question.path.name)
                study.answer(question, reply.answer, reply.seconds)
            in_full = stop == FULL_STOP and SETTINGS[setting].has_checks
            score = partial(true_figures.score, in_full=in_full)
            found = study.trainer.with_model(study.snapshot(), silent, score)
            if in_full:
                found["scored"] += score_reader(study, expert, truth)
                found["cross_entropy"] = study.expert_report().cross_entropy
            run["stops"].append(found)
    return run


def run_split(options: Any, seed: int) -> None:
    """Run every setting with every expert on one split, apart from the runs that are already saved."""
    collection, hashes = _read(options.data, options.metadata, options.votes)
    with tempfile.TemporaryDirectory() as scratch:

        @cache
        def split_for(has_rare_melanoma: bool) -> Split:
            folder = Path(scratch, str(has_rare_melanoma))
            return Split(
                collection, seed, has_rare_melanoma=has_rare_melanoma, scratch=folder, cache=options.cache.absolute()
            )

        for setting, expert in product(options.settings, options.experts):
            file = _file_of(options, setting, expert, seed)
            if not file.exists():
                split = split_for(SETTINGS[setting].has_rare_melanoma)
                run = run_study(split, hashes, setting=setting, expert_name=expert, stops=options.stops)
                file.write_text(json.dumps(run))


@cache
def _read(data: Path, metadata: Path, votes: Path) -> tuple[Collection, dict[str, str]]:
    return read_collection(data, metadata, votes), identify_folder(data / "pool").hashes


def _file_of(options: Any, setting: str, expert: str, seed: int) -> Path:
    return options.out / "coverage" / f"{setting}-{expert}-{seed}-{options.stops[-1]}.json"


# Printing


def scores_of(runs: Iterable[Run], name: str, answers: int | None = None) -> list[Scored]:
    """Gather the scores of one figure, at one count of answers or at all."""
    stops = [stop for run in runs for stop in run["stops"] if answers in (None, stop["answers"])]
    return [Scored.from_saved(saved) for stop in stops for saved in stop["scored"] if saved[0] == name]


def held(scores: Sequence[Scored]) -> str:
    """Write how many of the intervals held their true value."""
    return f"{100 * np.mean([scored.holds for scored in scores]):.0f} ({len(scores)})" if scores else ""


def bias(scores: Sequence[Scored]) -> str:
    """Write by how many points the figure was too high."""
    return mean_and_error([scored.shown.value - scored.true for scored in scores]) if len(scores) > 1 else ""


def print_live_figures(by_row: dict[tuple[str, str], list[Run]], answers: int) -> None:
    """Print the two figures of the live plot at one count of answers."""
    rows = []
    for (setting, expert), runs in by_row.items():
        accuracy = scores_of(runs, "accuracy", answers)
        agreement = scores_of(runs, "agreement", answers)
        half_widths = [50 * (scored.shown.high - scored.shown.low) for scored in agreement]
        width = f"{np.mean(half_widths):.1f}, {max(half_widths):.1f}" if half_widths else ""
        rows.append([setting, expert, held(accuracy), bias(accuracy), held(agreement), bias(agreement), width])
    titles = ["Accuracy held", "Bias", "Agreement held", "Bias", "Half width: mean, most"]
    print_table([f"At {answers} answers", "Expert", *titles], rows)


def print_all_intervals(by_row: dict[tuple[str, str], list[Run]]) -> None:
    """Print how often each kind of interval held: in all, and in the setting and with the expert where least often."""
    all_runs = [run for runs in by_row.values() for run in runs]
    names = dict.fromkeys(saved[0] for run in all_runs for stop in run["stops"] for saved in stop["scored"])
    scorers = {name: partial(scores_of, name=name) for name in names}
    scorers |= {"forecast": forecast_scores, "cross entropy": cross_entropy_scores}
    rows = []
    for name, scorer in scorers.items():
        own = {row: scores for row, runs in by_row.items() if (scores := scorer(runs))}
        if own:
            every = [scored for scores in own.values() for scored in scores]
            worst = min(own, key=lambda row: np.mean([scored.holds for scored in own[row]]))
            rows.append([name, held(every), bias(every), f"{held(own[worst])}: {', '.join(worst)}"])
    print_table(["Figure", "Held", "Bias", "Held least often"], rows)


def doublings(runs: Iterable[Run]) -> Iterator[tuple[dict[str, Any], float]]:
    """Yield each stop that has a later one, with the balanced accuracy that was gained until then."""
    for run in runs:
        for earlier, later in zip(run["stops"], run["stops"][1:], strict=False):
            yield earlier, later["balanced_accuracy"] - earlier["balanced_accuracy"]


def forecast_scores(runs: Iterable[Run]) -> list[Scored]:
    """Hold each forecast against the gain that followed."""
    forecasts = [(stop["forecast"], gained) for stop, gained in doublings(runs) if stop["forecast"]]
    return [
        Scored.from_saved(["forecast", (gain, gain - margin, gain + margin, 0), gained])
        for (gain, margin), gained in forecasts
    ]


def cross_entropy_scores(runs: Iterable[Run]) -> list[Scored]:
    """Hold each cross entropy against the mean of the other runs', as no one run knows the true value."""
    shown = [stop["cross_entropy"] for run in runs for stop in run["stops"] if stop.get("cross_entropy")]
    values = [value for value, *_ in shown]
    others = [np.delete(values, index).mean() for index in range(len(values))] if len(values) > 1 else []
    return [Scored.from_saved(["cross entropy", *pair]) for pair in zip(shown, others, strict=False)]


def print_forecasts(by_row: dict[tuple[str, str], list[Run]]) -> None:
    """Print how the forecasts did, and how often "adds little" came before a gain."""
    rows = []
    for row, runs in by_row.items():
        scores = forecast_scores(runs)
        after_level = [gained for stop, gained in doublings(runs) if stop["verdict"] == Verdict.LEVEL.name]
        wrong = sum(gained > WORTHWHILE for gained in after_level)
        rows.append([*row, held(scores), bias(scores), len(after_level), wrong])
    print_table(["Forecasts", "Expert", "Held", "Bias", "Adds little", "Then over 3 points"], rows)


def print_counts(by_row: dict[tuple[str, str], list[Run]]) -> None:
    """Print the sum of each class's probabilities over its count, with a perfect expert."""
    rows = []
    for (setting, expert), runs in by_row.items():
        stops = [stop for run in runs for stop in run["stops"] if "counts" in stop]
        for images in ("pool", "fresh") if expert == "perfect" and stops else ():
            ratios = np.array([stop["counts"][images] for stop in stops])
            within = (abs(ratios - 1) <= COUNT_TOLERANCE).mean(0)
            cells = [f"{mean:.2f} ({100 * share:.0f})" for mean, share in zip(ratios.mean(0), within, strict=True)]
            rows.append([setting, images, *cells])
    print_table(["Sum over count (runs within 25%)", "Images", "mel", "nv", "bcc", "akiec", "bkl", "df", "vasc"], rows)


def print_cost_of_checks(by_row: dict[tuple[str, str], list[Run]], answers: int) -> None:
    """Print the true balanced accuracy with and without checks, on the splits that have both."""
    rows = []
    for expert in EXPERT_NAMES:
        asked, spared = (
            {
                run["seed"]: stop["balanced_accuracy"]
                for run in by_row.get((setting, expert), [])
                for stop in run["stops"]
                if stop["answers"] == answers
            }
            for setting in ("biopsied", "no-checks")
        )
        pairs = [(asked[seed], spared[seed], spared[seed] - asked[seed]) for seed in asked.keys() & spared.keys()]
        if len(pairs) > 1:
            rows.append([expert, len(pairs), *(mean_and_error(shares) for shares in zip(*pairs, strict=True))])
    print_table([f"At {answers} answers", "Splits", "With checks", "Without", "Cost"], rows)


def main() -> None:
    """Run split after split, so that a run that is cut short covers all settings alike, and print the tables."""
    parser = arguments(__doc__)
    parser.add_argument("metadata", type=Path, help="HAM10000_metadata.csv, which says which lesions were biopsied")
    parser.add_argument("votes", type=Path, help="the dermatologists' votes on HAM10000")
    parser.add_argument("--splits", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--settings", nargs="+", default=list(SETTINGS), choices=SETTINGS)
    parser.add_argument("--experts", nargs="+", default=EXPERT_NAMES, choices=EXPERT_NAMES)
    parser.add_argument("--stops", nargs="+", type=int, default=STOPS, help="counts of answers, each twice the last")
    parser.add_argument("--print-only", action="store_true", help="print the tables of the runs that are saved")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.splits)
    (options.out / "coverage").mkdir(parents=True, exist_ok=True)
    if not options.print_only:
        with one_run_a_core() as workers:
            list(workers.map(partial(run_split, options), seeds))

    by_row = defaultdict(list)
    for setting, expert, seed in product(options.settings, options.experts, seeds):
        if (file := _file_of(options, setting, expert, seed)).exists():
            by_row[setting, expert].append(json.loads(file.read_text()))
    print_cost_of_checks(by_row, FULL_STOP)
    by_row = {row: runs for row, runs in by_row.items() if SETTINGS[row[0]].has_checks}
    with_total = by_row | {("all", "both"): [run for runs in by_row.values() for run in runs]}
    for answers in options.stops:
        print_live_figures(with_total, answers)
    print_all_intervals(by_row)
    print_forecasts(with_total)
    print_counts(by_row)


if __name__ == "__main__":
    main()
