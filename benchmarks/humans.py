"""The expert model on real people's answers: false break advice, and combining readers beside crowd-kit."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from bal_desktop.expert import Evidence, assess
from bal_desktop.expert.advice import condition
from bal_desktop.scheduling.monitor import QUIET_AFTER_DISMISSAL, RELEARN_AFTER, STALE_AFTER

PLANTED_FROM = 600
PLANTED_RATE = 0.35


def replay_sitting(sitting: pd.DataFrame, classes: list[str], plant_lapses: bool) -> list[int]:
    """Replay one sitting as controls, and return the answer counts at which a break is advised and dismissed."""
    answer = sitting["label"].map(classes.index).to_numpy()
    truth = sitting["truth"].map(classes.index).to_numpy()
    position = np.arange(len(answer))
    if plant_lapses:
        random = np.random.default_rng(answer.sum())
        lapses = (position >= PLANTED_FROM) & (random.random(len(answer)) < PLANTED_RATE)
        answer = np.where(lapses, random.integers(len(classes), size=len(answer)), answer)
    evidence = Evidence.from_answers(position, answer, len(classes))
    evidence = replace(evidence, reference=truth, seconds=sitting["seconds"].to_numpy())

    advised_at = []
    traits = None
    learned_at = 0
    count = STALE_AFTER
    while count <= len(answer):
        if count - learned_at >= RELEARN_AFTER:
            traits = None
            learned_at = count
        so_far = evidence.take(np.arange(count))
        fit = assess(so_far, traits).fits[0]
        traits = {0: fit.traits}
        if condition(fit, so_far.sitting, 0).break_advised:
            advised_at.append(count)
            count += QUIET_AFTER_DISMISSAL
        count += STALE_AFTER
    return advised_at


def report_break_advice(file: Path) -> None:
    """Print how often a break is advised on the real answers, and how soon once lapses are planted among them."""
    trials = pd.read_csv(file).dropna(subset="label")
    sittings = [sitting.sort_values("order") for _, sitting in trials.groupby("sitting")]
    replay = partial(replay_sitting, classes=sorted(set(trials["truth"])))
    with ProcessPoolExecutor() as workers:
        real = list(workers.map(partial(replay, plant_lapses=False), sittings))
        planted = list(workers.map(partial(replay, plant_lapses=True), sittings))
    advised = sum(len(counts) for counts in real)
    print(f"{file.name}: {advised} advised in {len(trials):,} answers, {1000 * advised / len(trials):.2f} in 1,000")

    # A model that never advises would pass the first figure.
    delays = []
    for counts in planted:
        after_planting = [count - PLANTED_FROM for count in counts if count > PLANTED_FROM]
        delays.append(min(after_planting, default=np.inf))
    caught = f"{np.isfinite(delays).sum()} of {len(delays)} sittings"
    print(f"With simulated lapses planted: advised in {caught}, median delay {np.median(delays):.0f}")


def report_consensus(file: Path, readers: int, controls: int, draws: int) -> None:
    """Print the accuracy of our labels and of crowd-kit's, over random draws of readers and of controls."""
    all_votes = pd.read_csv(file).rename(columns={"item": "task"})
    truth = all_votes.groupby("task")["truth"].first()
    ours = []
    theirs = []
    for seed in range(draws):
        random = np.random.default_rng(seed)
        known = truth.loc[random.choice(truth.index, controls, replace=False)]
        unknown = truth.drop(known.index)
        workers = random.choice(all_votes["worker"].unique(), readers, replace=False)
        votes = all_votes[all_votes["worker"].isin(workers)]
        # The file is sorted by image, not by time, so the order is shuffled to say nothing of fatigue.
        votes = votes.sample(frac=1, random_state=seed).sort_values("worker", kind="stable")

        evidence = replace(
            Evidence.from_answers(votes["task"].to_numpy(), votes["label"].to_numpy(), classes=2),
            expert=votes["worker"].to_numpy(),
            sitting=votes["worker"].to_numpy(),
            reference=votes["task"].map(known).fillna(-1).to_numpy(dtype=int),
        )
        assessment = assess(evidence)
        our_labels = pd.Series(assessment.label, assessment.images)
        their_labels = DawidSkene(n_iter=100).fit_predict(votes, true_labels=known)
        ours.append((our_labels[unknown.index] == unknown).mean())
        theirs.append((their_labels[unknown.index] == unknown).mean())
    print(f"{file.name}, {readers} readers, {controls} controls: {np.mean(ours):.1%}; crowd-kit {np.mean(theirs):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds geirhos2018.csv and bluebirds.csv")
    folder = parser.parse_args().data
    for readers, controls in ((39, 10), (39, 20), (5, 20), (2, 20)):
        report_consensus(folder / "bluebirds.csv", readers, controls, draws=20)
    report_break_advice(folder / "geirhos2018.csv")
