"""The expert model on real people's answers: false break advice, and combining readers beside crowd-kit."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from bal_desktop.expert import Evidence, assess
from bal_desktop.expert.advice import condition
from bal_desktop.scheduling.monitor import QUIET_AFTER_DISMISSAL, RELEARN_AFTER, STALE_AFTER

PLANTED_FROM, PLANTED_RATE = 600, 0.35


def advice_in(sitting: pd.DataFrame, classes: list[str], plant_lapses: bool) -> list[int]:
    """Replay one sitting as controls, dismissing each advice as it comes."""
    answer, truth = (sitting[name].map(classes.index).to_numpy() for name in ("label", "truth"))
    if plant_lapses:
        random = np.random.default_rng(answer.sum())
        lapses = (np.arange(len(answer)) >= PLANTED_FROM) & (random.random(len(answer)) < PLANTED_RATE)
        answer = np.where(lapses, random.integers(len(classes), size=len(answer)), answer)
    seconds = sitting["seconds"].to_numpy()
    evidence = Evidence.plain(len(classes), np.arange(len(answer)), answer, reference=truth, seconds=seconds)
    advised, count, learned_at, traits = [], 0, 0, None
    while (count := count + STALE_AFTER) <= len(answer):
        if count - learned_at >= RELEARN_AFTER:
            learned_at, traits = count, None
        reading = assess(evidence.take(np.arange(count)), traits).fits[0]
        traits = {0: reading.traits}
        if condition(reading, evidence.sitting[:count], 0).break_advised:
            advised.append(count)
            count += QUIET_AFTER_DISMISSAL
    return advised


def false_advice(file: Path) -> None:
    trials = pd.read_csv(file).dropna(subset="label")
    sittings = [sitting.sort_values("order") for _, sitting in trials.groupby("sitting")]
    replay = partial(advice_in, classes=sorted(set(trials["truth"])))
    with ProcessPoolExecutor() as workers:
        real, planted = (list(workers.map(partial(replay, plant_lapses=plant), sittings)) for plant in (False, True))
    advised = sum(map(len, real))
    print(f"{file.name}: {advised} advised in {len(trials):,} answers, {1000 * advised / len(trials):.2f} in 1,000")
    # A model that never advises would pass the first figure.
    delays = [min((at - PLANTED_FROM for at in counts if at > PLANTED_FROM), default=np.inf) for counts in planted]
    caught = f"{np.isfinite(delays).sum()} of {len(delays)} sittings"
    print(f"With simulated lapses planted: advised in {caught}, median delay {np.median(delays):.0f}")


def combined(file: Path, readers: int, controls: int, draws: int) -> None:
    votes = pd.read_csv(file).rename(columns={"item": "task"})
    truth = votes.groupby("task")["truth"].first()
    ours, theirs = [], []
    for seed in range(draws):
        random = np.random.default_rng(seed)
        known = truth.loc[random.choice(truth.index, controls, replace=False)]
        own = votes[votes["worker"].isin(random.choice(votes["worker"].unique(), readers, replace=False))]
        # The file is sorted by image, not by time, so the order is shuffled to say nothing of fatigue.
        own = own.sample(frac=1, random_state=seed).sort_values("worker", kind="stable")
        task, worker, label = (own[name].to_numpy() for name in ("task", "worker", "label"))
        reference = own["task"].map(known).fillna(-1).to_numpy(dtype=int)
        found = assess(Evidence.plain(2, task, label, expert=worker, sitting=worker, reference=reference))
        rest = truth.drop(known.index)
        ours.append((pd.Series(found.label, found.images)[rest.index] == rest).mean())
        theirs.append((DawidSkene(n_iter=100).fit_predict(own, true_labels=known)[rest.index] == rest).mean())
    print(f"{file.name}, {readers} readers, {controls} controls: {np.mean(ours):.1%}; crowd-kit {np.mean(theirs):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds geirhos2018.csv and bluebirds.csv")
    folder = parser.parse_args().data
    for readers, controls in ((39, 10), (39, 20), (5, 20), (2, 20)):
        combined(folder / "bluebirds.csv", readers, controls, draws=20)
    false_advice(folder / "geirhos2018.csv")
