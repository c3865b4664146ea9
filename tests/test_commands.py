import json
import os
import subprocess
import sys

import pytest
from helpers import PROGRAM, answer_truly, labels_of, read_rows, write_table

from bal_desktop import Study
from bal_desktop.cli import main

SLOW_TO_IMPORT = {"torch", "PySide6", "sklearn", "matplotlib"}


def run_program(*words, **environment):
    return subprocess.run([*PROGRAM, *words], capture_output=True, text=True, env=os.environ | environment)


def run(*words):
    return main([str(word) for word in words])


@pytest.fixture
def older_file_in_place(create, own_images, truth, cache):
    """The folder of a study whose database lacks the twelve answers that its journal has."""
    study = create(own_images, cache=cache)
    file = study.path / "study.sqlite"
    older = file.read_bytes()
    answer_truly(study, truth, 12)
    study.close()
    file.write_bytes(older)
    return study.path


def test_the_commands_start_report_export_and_predict(images, truth, reference, cache, own_images, tmp_path, capsys):
    def printed_by(*words):
        assert run(*words) == 0
        return capsys.readouterr().out

    folder = tmp_path / "skin"
    printed_by(
        "new", folder, "--images", images, "--classes=mel,nv,bcc,bkl", "--reference", reference, "--cache", cache
    )
    with Study.open(folder) as study:
        asked = answer_truly(study, truth, 20)
        status = json.loads(printed_by("status", folder, "--json"))
    new = sum(question.role in ("new", "check") for question in asked)
    assert status["images"] == 160
    assert status["skipped"] == []
    assert status["answers"] == 20
    assert status["settled"] == new
    assert f"{new} settled" in printed_by("status", folder)

    labels = tmp_path / "labels.csv"
    answers = tmp_path / "answers.csv"
    scores = tmp_path / "scores.csv"
    printed_by("export", folder, "--labels", labels, "--answers", answers, "--scores", scores)
    assert len(read_rows(labels)) == new + 24
    assert len(read_rows(answers)) == 20
    assert len(read_rows(scores)) == 160

    printed_by("predict", folder, own_images, "--out", tmp_path / "predictions.csv")
    scored = {row["image"]: row["label"] for row in read_rows(scores)}
    predicted = [row["label"] for row in read_rows(tmp_path / "predictions.csv")]
    assert predicted == [scored[name] for name in sorted(truth)[:12]]


@pytest.mark.parametrize("line", ["status .", "stauts skin", "new skin --images . --classes a,b"])
def test_bad_input_gets_one_line_and_no_traceback(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_program(*line.split())
    assert result.returncode == 1
    assert result.stdout == ""
    assert result.stderr.startswith("bal-desktop: ")
    assert result.stderr.count("\n") == 1


def test_with_no_network_and_no_weights_it_says_so(create, images, reference, tmp_path):
    study = create(reference=reference)
    out = tmp_path / "predictions.csv"
    result = run_program("predict", study.path, images, "--out", out, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert result.returncode == 1
    assert "could not be downloaded" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("line", ["--help", "status STUDY", "export STUDY --labels labels.csv"])
def test_the_quick_commands_import_nothing_slow(line, create, truth, reference, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = create(reference=reference)
    answer_truly(study, truth, 20)
    words = [study.path if word == "STUDY" else word for word in line.split()]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bal_desktop", *words], capture_output=True, text=True, check=True
    )
    imported = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & SLOW_TO_IMPORT


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("status STUDY", 0),
        ("status STUDY --json", 0),
        ("export STUDY --labels labels.csv", 0),
        ("predict STUDY photos --out predictions.csv", 0),
        ("share STUDY", 0),
        ("repair STUDY", 0),
        ("add STUDY", 0),
        ("add STUDY --labels absent.csv", 1),
    ],
)
def test_a_command_tells_once_of_answers_brought_back(line, status, older_file_in_place, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = [older_file_in_place if word == "STUDY" else word for word in line.split()]
    assert run(*words) == status
    printed = capsys.readouterr()
    sentence = "brought back: 12"
    assert printed.err.count(sentence) == 1
    # The JSON has it too, among its warnings.
    assert (sentence in printed.out) == ("--json" in words)


def test_an_ambiguous_table_asks_for_a_mapping_and_takes_it(own_images, tmp_path, capsys):
    rows = [(file.stem, index % 2) for index, file in enumerate(own_images.iterdir())]
    table = write_table(tmp_path / "coded.csv", rows)
    folder = tmp_path / "skin"
    new = ["new", folder, "--images", own_images, "--classes", "benign,malignant", "--labels", table]
    assert run(*new) == 1
    assert not folder.exists()
    assert '--map "0=CLASS"' in capsys.readouterr().err
    assert run(*new, "--map", "0=benign", "1=") == 0
    assert run("add", folder, "--reference", table, "--map=0=", "--map=1=malignant") == 0
    with Study.open(folder) as study:
        labels = sorted((row["label"], row["source"]) for row in labels_of(study).values())
    assert labels == [("benign", "imported")] * 6 + [("malignant", "reference")] * 6


def test_the_doctor_names_a_decoder_that_is_missing(capsys, monkeypatch):
    monkeypatch.setattr("PIL.features.check_module", lambda name: False)
    assert run("doctor") == 1
    assert "FAILED: AVIF cannot be read" in capsys.readouterr().out


def test_the_doctor_runs_a_round_and_names_no_path(tmp_path, capsys, monkeypatch):
    assert run("doctor") == 0
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    assert run("doctor") == 1
    printed = capsys.readouterr().out
    assert "48 demo images" in printed
    assert "Weights      FAILED" in printed
    assert "/" not in printed
