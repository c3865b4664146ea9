import json
import os
import subprocess
import sys

from helpers import PROGRAM, answer_truly, labels_of, read_rows, write_table

from bal_desktop import Study
from bal_desktop.cli import main


def run(*arguments, **environment):
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, env=os.environ | environment)


def test_the_commands_start_report_export_and_predict(images, truth, reference, cache, own_images, tmp_path, capsys):
    def command(*arguments):
        assert main(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    folder = tmp_path / "skin"
    command(
        "new", folder, "--images", images, "--classes", "mel,nv,bcc,bkl", "--reference", reference, "--cache", cache
    )
    with Study.open(folder) as study:
        new = sum(question.role == "new" for question in answer_truly(study, truth, 20))
        status = json.loads(command("status", folder, "--json"))
    assert [status[key] for key in ("images", "skipped", "answers", "settled")] == [160, [], 20, new]
    assert f"{new} settled" in command("status", folder)
    command("export", folder, *(f"--{name}={tmp_path / name}" for name in ("labels", "answers", "scores")))
    assert [len(read_rows(tmp_path / name)) for name in ("labels", "answers", "scores")] == [new + 24, 20, 160]
    command("predict", folder, own_images, "--out", tmp_path / "p.csv")
    scores = {row["image"]: row["label"] for row in read_rows(tmp_path / "scores")}
    assert [row["label"] for row in read_rows(tmp_path / "p.csv")] == [scores[name] for name in sorted(truth)[:12]]


def test_bad_input_gets_one_line_and_no_traceback(tmp_path):
    for arguments in (
        ["status", tmp_path],
        ["stauts", "skin"],
        ["new", tmp_path / "s", "--images", tmp_path, "--classes", "a,b"],
    ):
        result = run(*arguments)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)


def test_with_no_network_and_no_weights_it_says_so(create, images, reference, tmp_path):
    study = create(reference=reference)
    result = run(
        "predict", study.path, images, "--out", tmp_path / "p.csv", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)
    )
    assert result.returncode == 1
    assert "could not be downloaded" in result.stderr
    assert "Traceback" not in result.stderr


def test_status_and_labels_need_neither_torch_nor_qt(create, tmp_path):
    program = (
        "import sys; from bal_desktop.cli import main; main(['status', sys.argv[1]]);"
        "main(['export', sys.argv[1], '--labels', sys.argv[2]]); sys.exit(len({'torch', 'PySide6'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program, create().path, tmp_path / "l.csv"]).returncode == 0
    assert (tmp_path / "l.csv").exists()


def test_an_ambiguous_table_asks_for_a_mapping_and_takes_it(own_images, tmp_path, capsys):
    table = write_table(tmp_path / "t.csv", [(file.stem, index % 2) for index, file in enumerate(own_images.iterdir())])
    new = ["new", str(tmp_path / "s"), f"--images={own_images}", "--classes=benign,malignant", f"--labels={table}"]
    assert (main(new), (tmp_path / "s").exists()) == (1, False)
    assert '--map "0=CLASS"' in capsys.readouterr().err
    assert main([*new, "--map", "0=benign", "1="]) == 0
    assert main(["add", str(tmp_path / "s"), f"--reference={table}", "--map=0=", "--map=1=malignant"]) == 0
    with Study.open(tmp_path / "s") as study:
        rows = sorted((row["label"], row["source"]) for row in labels_of(study).values())
    assert rows == [("benign", "imported")] * 6 + [("malignant", "reference")] * 6


def test_the_doctor_runs_a_round_and_names_no_path(tmp_path, capsys, monkeypatch):
    assert main(["doctor"]) == 0
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    assert main(["doctor"]) == 1
    said = capsys.readouterr().out
    assert ("48 demo images" in said, "Weights      FAILED" in said, "/" in said) == (True, True, False)
