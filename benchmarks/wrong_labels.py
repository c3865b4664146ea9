"""The expected share of wrong labels against the true one, with real dermatologists' votes and a perfect reader."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import arguments, print_table
from splits import SETTINGS, Split, read_collection

from bal_desktop import Study
from bal_desktop.core.labels import Source
from bal_desktop.reports.label_quality import settled_images
from bal_desktop.simulation.votes import draw_votes

CUTS = (None, 0.7, 0.9)
ROUND_ANSWERS = 40
FEWEST_CASES = 20
"""A cut that keeps fewer is not scored, as its true share is then mostly luck."""


class Score(NamedTuple):
    """One study's labels at one cut."""

    cases: int
    expected: float
    true: float
    at_most: float


def answer(study: Study, answers: Mapping[str, str], count: int) -> None:
    """Answer that many questions, and retrain now and then."""
    for done in range(count):
        if done % ROUND_ANSWERS == 0:
            study.retrain()
        question = study.next_question()
        study.answer(question, answers[question.path.name])


def stages(study: Study, first: Mapping[str, str], second: Mapping[str, str] | None) -> Iterator[str]:
    """Work through a study, and yield the name of each stage once it is reached."""
    answer(study, first, 200)
    yield "200 answers"
    answer(study, first, 300)
    yield "500 answers"
    if second:
        study.begin_sitting("Second reader", overlap=1)
        while question := study.next_question():
            study.answer(question, second[question.path.name])
        yield "500, read twice"


def score(study: Study, truth: Mapping[str, str], cut: float | None) -> Score | None:
    """Hold the expected share at a cut against the truth."""
    quality = study.label_quality(cut)
    if quality.wrong is None or quality.by_readers < FEWEST_CASES:
        return None
    snapshot = study.snapshot()
    images = np.flatnonzero(settled_images(snapshot, cut) & (snapshot.labels.source == Source.EXPERT))
    images = images[np.unique(snapshot.pool.lesion[images], return_index=True)[1]]
    wrong = [study.classes[snapshot.labels.label[image]] != truth[snapshot.pool.paths[image]] for image in images]
    return Score(quality.by_readers, quality.wrong.expected, float(np.mean(wrong)), quality.wrong.at_most)


def summarised(scores: list[Score]) -> list[str]:
    """Word the means over the seeds, the usual error of one run, and how often the upper bound held."""
    cases, expected, true, at_most = np.array(scores).T
    error = np.abs(expected - true).mean()
    shares = [f"{100 * share:.0f}" for share in (expected.mean(), true.mean(), error, at_most.mean())]
    return [f"{cases.mean():.0f}", *shares, f"{(true <= at_most).sum()} of {len(scores)}"]


def main() -> None:
    """Run each kind of reader on a fresh split for each seed, and print one table."""
    parser = arguments(__doc__)
    parser.add_argument("metadata", type=Path, help="HAM10000's own table, which says which lesions were biopsied")
    parser.add_argument("votes", type=Path, help="the dermatologists' votes on HAM10000")
    parser.add_argument("--seeds", type=int, default=12)
    options = parser.parse_args()
    collection = read_collection(options.data, options.metadata, options.votes)

    scores = defaultdict(list)
    for seed in range(options.seeds):
        votes = [draw_votes(collection.votes, collection.truth, 2 * seed + reader) for reader in range(2)]
        readers = {
            "Votes, biopsied references": ("biopsied", *votes),
            "Votes, random references": ("random", votes[0], None),
            "Perfect": ("biopsied", collection.truth, None),
        }
        with tempfile.TemporaryDirectory() as scratch:
            split = Split(collection, seed, has_rare_melanoma=False, scratch=Path(scratch), cache=options.cache)
            for name, (setting, first, second) in readers.items():
                with split.study(SETTINGS[setting]) as study:
                    for stage in stages(study, first, second):
                        for cut in CUTS:
                            scores[name, stage, cut or "none"].append(score(study, collection.truth, cut))

    header = ["Reader", "After", "Cut", "Cases", "Expected", "True", "Error", "At most", "Bound held"]
    scored = {row: [score for score in own if score] for row, own in scores.items()}
    print_table(header, [[*row, *summarised(own)] for row, own in scored.items() if own])


if __name__ == "__main__":
    main()
