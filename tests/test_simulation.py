import gzip
import json
import struct
from collections import Counter

import numpy as np
import pytest
from helpers import write_table
from PIL import Image

from bal_desktop.cli import main
from bal_desktop.errors import InputError
from bal_desktop.progress import Stage
from bal_desktop.simulation.comparison import compare
from bal_desktop.simulation.curves import answers_to_reach
from bal_desktop.simulation.experiment import Experiment
from bal_desktop.simulation.votes import draw_votes, read_votes
from bal_desktop.tables import ImageFiles


@pytest.fixture
def table(truth, tmp_path):
    return write_table(tmp_path / "truth.csv", truth.items())


@pytest.fixture
def command(images, table, cache):
    """It is measured on its own pool, whose features are at hand, so no test may judge its accuracy."""
    return [
        "simulate",
        f"--images={images}",
        f"--truth={table}",
        f"--test-images={images}",
        f"--test-truth={table}",
        f"--cache={cache}",
        "--answers=40",
        "--policy=trust",
    ]


def write_stripes(folder, name, *, seed, packed):
    """Write 60 noisy images, whose class is the place of a bright stripe, as two IDX files."""
    labels = np.arange(60, dtype=np.uint8) % 3
    pixels = np.random.default_rng(seed).integers(0, 60, (60, 28, 28), dtype=np.uint8)
    for image, label in zip(pixels, labels, strict=True):
        image[9 * label : 9 * label + 9] += 150
    content = struct.pack(">4I", 0x803, 60, 28, 28) + pixels.tobytes()
    images = folder / (f"{name}-images.gz" if packed else f"{name}-images")
    images.write_bytes(gzip.compress(content) if packed else content)
    truth = folder / f"{name}-labels"
    truth.write_bytes(struct.pack(">2I", 0x801, 60) + labels.tobytes())
    return images, truth


def test_one_call_compares_strategies_and_seeds_and_repeats_nothing(command, tmp_path, capsys, monkeypatch):
    out = tmp_path / "out"
    command += ["--strategy=default,random", "--seeds=2", f"--out={out}"]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert printed.out == (out / "table.md").read_text("utf-8")
    assert "also in the pool, which flatters the figures: 160." in printed.err
    assert "160 of 160 rows used" in printed.err
    assert Image.open(out / "curves.png").width > 1000

    results = json.loads((out / "results.json").read_bytes())
    assert {curve["name"]: curve["answers"] for curve in results["curves"]} == {"default": [20, 40], "random": [20, 40]}
    first, second = [run["balanced_accuracy"] for run in results["runs"] if run["strategy"] == "random"]
    curve = results["curves"][1]
    assert curve["balanced_accuracy"][-1] == pytest.approx((first + second) / 2)
    assert curve["balanced_accuracy_error"][-1] == pytest.approx(abs(first - second) / 2)

    monkeypatch.setattr("bal_desktop.simulation.comparison.simulate", lambda *_: pytest.fail("a run was repeated"))
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == results


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--strategy=best", "no strategy “best”"),
        ("--seed=-1", "whole number from 0"),
        ("--level=150", "must be a balanced accuracy"),
        ("--every=0", "must be 1 or more"),
        ("--expert=votes", "--votes TABLE together"),
        ("--votes=votes.csv", "--votes TABLE together"),
    ],
)
def test_a_bad_option_is_refused(option, cause, command, capsys):
    assert main([*command, option]) == 1
    assert cause in capsys.readouterr().err


def test_results_never_go_into_a_folder_of_other_things(command, own_images, capsys):
    assert main([*command, f"--out={own_images}"]) == 1
    assert "already holds other things" in capsys.readouterr().err


# The 59th answer is followed by the round that chooses the next batch, and the 60th by a measurement.
@pytest.mark.parametrize("stops", [(47,), (59, 60)])
def test_a_run_that_was_cut_short_ends_as_if_it_had_not_been(stops, images, table, cache, tmp_path):
    experiment = Experiment(
        images,
        table,
        answers=70,
        test_images=images,
        test_truth=table,
        start=1,
        expert="modest",
        policy="trust",
        cache=cache,
    )
    given = []

    def interrupt(stage, done, total):
        if stage == Stage.SIMULATING:
            given.append(done)
            if done in stops:
                raise KeyboardInterrupt

    for _ in stops:
        with pytest.raises(KeyboardInterrupt):
            compare([experiment], tmp_path / "out", progress=interrupt)
    assert compare([experiment], tmp_path / "out", progress=interrupt) == compare([experiment])
    assert given == list(range(1, 71))


def test_a_run_with_repeats_that_was_cut_short_starts_again_and_ends_the_same(images, table, cache, tmp_path):
    experiment = Experiment(images, table, answers=120, start=6, expert="modest", cache=cache)
    given = []

    def interrupt_once(stage, done, total):
        if stage == Stage.SIMULATING:
            given.append(done)
            if len(given) == 47:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare([experiment], tmp_path / "out", progress=interrupt_once)
    assert compare([experiment], tmp_path / "out", progress=interrupt_once) == compare([experiment])
    assert given == [*range(1, 48), *range(1, 121)]


def test_the_voting_expert_answers_from_the_votes_and_never_from_the_truth(command, truth, tmp_path, capsys):
    classes = sorted(set(truth.values()))
    lines = [",".join(["image", *classes])]
    for image in sorted(truth)[::2]:
        lines.append(",".join([image, *("0" if name == truth[image] else "1" for name in classes)]))
    votes = tmp_path / "votes.csv"
    votes.write_text("\n".join(lines))
    assert main([*command, "--expert=votes", f"--votes={votes}", "--json"]) == 0
    printed = capsys.readouterr()
    (run,) = json.loads(printed.out)["runs"]
    assert run["unsure"] > 0
    assert run["settled"] + run["unsure"] == 40
    assert run["lapses"] == 0
    assert f"up to {run['unsure']} in a run" in printed.err

    drawn = draw_votes(read_votes(votes, ImageFiles(votes.parent, truth), classes), truth, seed=0)
    assert all(drawn[image] != truth[image] for image in truth)
    assert {drawn[image] for image in sorted(truth)[1::2]} == {"unsure"}


def test_votes_are_drawn_in_proportion_and_alike_in_any_pool(tmp_path):
    paths = [f"{index}.jpg" for index in range(2000)]
    table = tmp_path / "votes.csv"
    table.write_text("image,Melanoma,nv,bcc,df\n" + "".join(f"{path},6,3,1,0\n" for path in paths))
    votes = read_votes(table, ImageFiles(table.parent, paths), ["mel", "nv"])
    drawn = draw_votes(votes, paths, seed=0)
    assert Counter(drawn.values()) == pytest.approx({"mel": 1200, "nv": 600, "other": 200}, abs=70)
    assert draw_votes(votes, paths[::-7], seed=0).items() <= drawn.items()
    assert draw_votes(votes, paths, seed=1) != drawn


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image,mel,nv,total\n1.jpg,1,2,3", "“total” of votes.csv is no class"),
        ("image,mel,bcc\n1.jpg,1,2", "no column of votes for “nv”"),
        ("image,mel,nv\n1.jpg,0.4,0.6", "Give a whole number"),
    ],
)
def test_a_table_that_is_not_one_of_votes_is_refused(content, cause, tmp_path):
    table = tmp_path / "votes.csv"
    table.write_text(content)
    with pytest.raises(InputError, match=cause):
        read_votes(table, ImageFiles(table.parent, ["1.jpg"]), ["mel", "nv"])


def test_idx_files_are_read_packed_or_not(tmp_path, capsys):
    images, truth = write_stripes(tmp_path, "pool", seed=0, packed=True)
    test_images, test_truth = write_stripes(tmp_path, "test", seed=1, packed=False)
    command = [
        "simulate",
        f"--images={images}",
        f"--truth={truth}",
        f"--test-images={test_images}",
        f"--test-truth={test_truth}",
        "--answers=5",
        "--start=2",
        "--learner=cnn",
        "--json",
    ]
    assert main(command) == 0
    (run,) = json.loads(capsys.readouterr().out)["runs"]
    assert run["test_images_in_pool"] == 0
    assert run["balanced_accuracy"] > 0.95
    truth.write_bytes(truth.read_bytes()[:-1])
    assert main(command) == 1
    assert "not a whole IDX file of labels" in capsys.readouterr().err


@pytest.mark.parametrize(("level", "answers"), [(0.4, 10), (0.7, 40), (0.95, None)])
def test_a_level_counts_as_reached_once_the_curve_stays_there(level, answers):
    assert answers_to_reach([10, 20, 30, 40], [0.5, 0.8, 0.6, 0.9], level) == answers
