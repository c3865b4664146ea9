import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, read_rows, write_table

from bal_desktop.cli import main
from bal_desktop.cli.parser import COMMANDS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        block for page in PAGES for block in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.fixture
def clinic(truth, own_images, tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(own_images, "other_photos")
    write_table(
        Path("confirmed.csv"),
        {label: name for name, label in truth.items() if Path("photos", name).exists()}.items(),
        ["label", "image"],
    )
    for name in ("photos", "other_photos"):
        write_table(Path(f"{name}.csv"), truth.items())


def test_the_python_example_runs(clinic, truth):
    (example,) = blocks("python")
    exec(example, {"decide": lambda path: truth[path.name]})
    for name in ("labels.csv", "predictions.csv"):
        assert {row["image"] for row in read_rows(Path(name))} == set(list(truth)[:12])
    assert len(read_rows(Path("answers.csv"))) >= 8


def test_the_commands_in_the_examples_run(clinic):
    lines = [line for block in blocks("sh") for line in block.replace("\\\n", "").splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("bal-desktop ")]
    assert [main(command) for command in commands] == [0] * len(commands)
    assert all(Path(made).exists() for made in ("report.html", "predictions.csv", "comparison/curves.png"))


def test_every_command_and_option_that_the_pages_name_exists(capsys):
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    known = capsys.readouterr().out
    manual = "".join((ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("reference", "research", "files"))
    assert set(re.findall(r"`bal-desktop (\w+)", manual)) == set(COMMANDS) - {"open"}
    assert set(re.findall(r"(?<![-\w])--[a-z][-a-z]+", manual)) <= set(re.findall(r"--[a-z][-a-z]+", known))


def test_links_between_pages_lead_somewhere():
    links = [
        (page, *link.partition("#")[::2])
        for page in PAGES
        for link in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8"))
    ]
    assert links
    for page, file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [title.lower().replace(" ", "-") for title in titles]
