import gzip
import json
import struct

import numpy as np
import pytest
from helpers import write_table
from PIL import Image

from bal_desktop.cli import main
from bal_desktop.core.snapshot import Round
from bal_desktop.evaluation import proportion
from bal_desktop.progress import Stage
from bal_desktop.reports.stopping import Verdict, outlook
from bal_desktop.simulation import comparison
from bal_desktop.simulation.curves import answers_to_reach
from bal_desktop.simulation.experiment import Experiment


@pytest.fixture
def table(truth, tmp_path):
    return write_table(tmp_path / "truth.csv", truth.items())


def test_one_call_compares_strategies_and_seeds_and_repeats_nothing(
    images, table, cache, tmp_path, capsys, monkeypatch
):
    out = tmp_path / "out"
    words = f"--images {images} --test-images {images} --truth {table} --test-truth {table} --cache {cache} --out {out}"
    command = ["simulate", *words.split(), "--answers=40", "--policy=trust", "--strategy=default,random", "--seeds=2"]
    assert main(command) == 0
    printed, results = capsys.readouterr().out, json.loads((out / "results.json").read_bytes())
    assert printed == (out / "table.md").read_text("utf-8")
    assert [(curve["name"], curve["answers"]) for curve in results["curves"]] == [
        ("default", [20, 40]),
        ("random", [20, 40]),
    ]
    finals = [run["balanced_accuracy"] for run in results["runs"][2:]]
    assert results["curves"][1]["balanced_accuracy"][-1] == pytest.approx(np.mean(finals))
    assert results["curves"][1]["balanced_accuracy_error"][-1] == pytest.approx(abs(finals[0] - finals[1]) / 2)
    assert Image.open(out / "curves.png").width > 1000
    monkeypatch.setattr(comparison, "simulate", None)
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == results
    assert main([*command, "--strategy=best"]) == main([*command, f"--out={images}"]) == 1


def test_a_run_that_was_cut_short_ends_as_if_it_had_not_been(images, table, cache, tmp_path):
    runs = [Experiment(images, table, 70, images, table, start=1, expert="modest", policy="trust", cache=cache)]
    given = []

    def interrupt_once(stage, done, total):
        given.extend([done] * (stage == Stage.SIMULATING))
        if given[-1:] == [47] and stage == Stage.SIMULATING:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        comparison.compare(runs, tmp_path / "out", progress=interrupt_once)
    assert comparison.compare(runs, tmp_path / "out", progress=interrupt_once) == comparison.compare(runs)
    assert given == list(range(1, 71))


def test_idx_files_are_read_packed_or_not(tmp_path, capsys):
    labels = np.arange(60, dtype=np.uint8) % 3
    pixels = np.random.default_rng(0).integers(0, 60, (60, 28, 28), dtype=np.uint8)
    for image, label in zip(pixels, labels, strict=True):
        image[9 * label : 9 * label + 9] += 150
    (images := tmp_path / "images.gz").write_bytes(
        gzip.compress(struct.pack(">4I", 0x803, 60, 28, 28) + pixels.tobytes())
    )
    (truth := tmp_path / "labels").write_bytes(struct.pack(">2I", 0x801, 60) + labels.tobytes())
    words = f"--images {images} --test-images {images} --truth {truth} --test-truth {truth} --answers 5 --start 2"
    command = ["simulate", *words.split(), "--learner=cnn", "--json"]
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["runs"][0]["balanced_accuracy"] == 1
    truth.write_bytes(truth.read_bytes()[:-1])
    assert main(command) == 1
    assert "not a whole IDX file of labels" in capsys.readouterr().err


def test_a_level_counts_as_reached_once_the_curve_stays_there():
    assert [answers_to_reach([10, 20, 30, 40], [0.5, 0.8, 0.6, 0.9], level) for level in (0.4, 0.7, 0.95)] == [
        10,
        40,
        None,
    ]


@pytest.mark.parametrize(
    ("accuracy", "answers", "cases", "verdict"),
    [
        (lambda count: 0.1 * np.log2(count) - 0.1, 80, 500, Verdict.TOO_EARLY),
        (lambda count: 0.1 * np.log2(count) - 0.1, 400, 70, Verdict.HELPS),
        (lambda count: 0.02 * np.log2(count) + 0.5, 400, 40, Verdict.UNCLEAR),
        (lambda count: 0.7, 400, 40, Verdict.UNCLEAR),
        (lambda count: 0.7, 400, 500, Verdict.LEVEL),
        (lambda count: min(0.8, count / 250), 400, 500, Verdict.UNCLEAR),
    ],
)
def test_the_outlook_follows_the_curve_and_its_interval(accuracy, answers, cases, verdict):
    counts = range(20, answers + 1, 20)
    rounds = [Round(count, count, proportion(accuracy(count) * cases, cases), (), True, None, 1) for count in counts]
    assert outlook(rounds).verdict == verdict
