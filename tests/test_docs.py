import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, read_rows, write_table

from bal_desktop.cli import main
from bal_desktop.cli.parser import COMMANDS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def find_in_pages(pattern):
    """Yield each match of a pattern's group, with its page."""
    for page in PAGES:
        for match in re.findall(pattern, page.read_text("utf-8"), re.DOTALL):
            yield page, match


def code_blocks(language):
    return [block for _, block in find_in_pages(f"```{language}\n(.*?)```")]


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^-\w ]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.fixture
def clinic(truth, images, own_images, tmp_path, monkeypatch):
    """A working folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(own_images, "other_photos")
    one_of_each_class = {label: name for name, label in truth.items() if Path("photos", name).exists()}
    write_table(Path("confirmed.csv"), one_of_each_class.items(), ["label", "image"])
    write_table(Path("photos.csv"), truth.items())
    write_table(Path("other_photos.csv"), truth.items())
    shutil.copytree(images, "test_photos", ignore=lambda *_: list(truth)[:-2])
    write_table(Path("test_photos.csv"), [(*row, 50) for row in truth.items()], ["image", "label", "age"])


def test_the_python_examples_run(clinic, truth):
    for example in code_blocks("python"):
        exec(example, {"decide": lambda path: truth[path.name]})
    for name in ("labels.csv", "predictions.csv", "looped.csv"):
        assert {row["image"] for row in read_rows(Path(name))} == set(list(truth)[:12])
    assert len(read_rows(Path("answers.csv"))) >= 8


def test_the_commands_in_the_examples_run(clinic):
    script = "".join(code_blocks("sh")).replace("\\\n", "")
    for line in script.splitlines():
        if line.startswith("bal-desktop "):
            assert main(shlex.split(line, comments=True)[1:]) == 0, line
    for made in ("report.html", "predictions.csv", "comparison/curves.png"):
        assert Path(made).exists()


def test_every_command_and_option_that_the_pages_name_exists(capsys):
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    known_options = set(re.findall(r"--[a-z][-a-z]+", capsys.readouterr().out))
    manual = "".join(
        (ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("reference", "research", "files", "tables")
    )
    assert set(re.findall(r"`bal-desktop (\w+)", manual)) == set(COMMANDS) - {"open"}
    assert set(re.findall(r"(?<![-\w])--[a-z][-a-z]+", manual)) <= known_options


def test_links_between_pages_lead_somewhere():
    links = list(find_in_pages(r"\]\(([^)]+)\)"))
    assert links
    for page, link in links:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name}: {link}"
        if anchor:
            assert anchor in anchors_of(target), f"{page.name}: {link}"
