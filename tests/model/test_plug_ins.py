import re
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import torch
from helpers import ROOT, answer_truly, write_table

from bal_desktop import BalError, Study
from bal_desktop.acquisition import Candidates, choose
from bal_desktop.cli import main
from bal_desktop.registry import STRATEGIES

MODULE = "my_strategies"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a package on the path as pip would, and return its metadata folder."""

    def install(code, entry_points, group="bal_desktop.strategies"):
        site = tmp_path / "site"
        metadata = site / "my_strategies-1.0.dist-info"
        metadata.mkdir(parents=True)
        (site / f"{MODULE}.py").write_text(code, "utf-8")
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: my-strategies\nVersion: 1.0\n")
        lines = [f"{name} = {function}" for name, function in entry_points.items()]
        (metadata / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
        monkeypatch.syspath_prepend(site)
        return metadata

    yield install
    sys.modules.pop(MODULE, None)


@pytest.fixture
def example(install):
    """Install the manual's example, whose strategy is called first-class."""
    manual = (ROOT / "docs" / "research.md").read_text("utf-8")
    (code,) = re.findall(r"```py\n(.*?)```", manual, re.DOTALL)
    (project,) = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    ((group, entry_points),) = tomllib.loads(project)["project"]["entry-points"].items()
    return install(code, entry_points, group)


def candidates_of(groups=None):
    """Six images, each likelier to be of the first class than the one before."""
    first_class = torch.linspace(0.1, 0.9, 6)
    probs = torch.stack([first_class, 1 - first_class], dim=1)[:, None]
    return Candidates.of(probs, torch.eye(6), torch.eye(6)[:0], torch.zeros(2), groups)


def returning(picks):
    return f"def pick(candidates, size, generator):\n    return {picks}\n"


def test_the_manuals_example_chooses_on_tensors(example):
    assert choose("first-class", candidates_of(), 3) == [5, 4, 3]
    assert list(STRATEGIES)[-1] == "first-class"
    assert str(STRATEGIES["first-class"]) == "From the package my-strategies"


def test_the_manuals_example_decides_the_questions_of_a_study(example, create, cache, truth):
    study = create(strategy="first-class", policy="trust", checks=False, cache=cache, batch_size=5)
    answer_truly(study, truth, 60)
    study.retrain()
    asked = answer_truly(study, truth, 5)
    assert np.mean([truth[question.path.name] == study.classes[0] for question in asked]) >= 0.8


def test_simulate_runs_a_plug_in(example, images, truth, cache, tmp_path, capsys):
    table = write_table(tmp_path / "truth.csv", truth.items())
    options = [f"--images={images}", f"--truth={table}", f"--cache={cache}", "--answers=25", "--policy=trust"]
    options += [f"--test-images={images}", f"--test-truth={table}"]
    assert main(["simulate", *options, "--strategy=first-class", "--json"]) == 0
    assert "first-class" in capsys.readouterr().out
    assert MODULE in sys.modules


def test_help_lists_a_plug_in_without_importing_it_or_torch(install):
    site = install("import torch", {"slow": f"{MODULE}:pick"}).parent
    program = f"""
import contextlib, sys
sys.path.insert(0, {str(site)!r})
from bal_desktop.cli import main
for command in ("new", "simulate"):
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
assert "torch" not in sys.modules
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert len(re.findall(r"epig,\s+slow", shown)) == 2


def test_a_plug_in_cannot_replace_a_built_in_strategy(install):
    names = list(STRATEGIES)
    picks = choose("margin", candidates_of(), 2)
    install(returning([0, 5]), {"margin": f"{MODULE}:pick"})
    assert list(STRATEGIES) == names
    assert choose("margin", candidates_of(), 2) == picks


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("import a_missing_library", "cannot be loaded.*a_missing_library"),
        ("def pick(", "cannot be loaded.*SyntaxError"),
        ("", "cannot be loaded.*no attribute"),
        ("pick = 3", "cannot be loaded.*no function"),
        (returning([0, 6]), "outside the range 0 to 5"),
        (returning([-1]), "outside the range 0 to 5"),
        (returning([2, 2]), "same pick twice"),
        (returning([0, 1, 2]), "3 picks where 2"),
        (returning([0.5]), "whole numbers"),
        (returning(None), "whole numbers"),
    ],
)
def test_a_faulty_plug_in_is_named_with_its_fault(code, fault, install):
    install(code, {"faulty": f"{MODULE}:pick"})
    with pytest.raises(BalError, match=f"“faulty”.*{fault}"):
        choose("faulty", candidates_of(), 2)


def test_only_the_first_pick_of_a_group_is_kept(install):
    install("import torch\n" + returning("torch.tensor([3, 2, 0])"), {"greedy": f"{MODULE}:pick"})
    assert choose("greedy", candidates_of(groups=torch.arange(6) // 2), 3) == [3, 0]


def test_without_its_plug_in_a_study_refuses_rounds_and_still_reports(example, create, cache, truth, tmp_path):
    study = create(strategy="first-class", cache=cache)
    answer_truly(study, truth, 30, retrain=True)
    study.close()
    shutil.rmtree(example)
    with Study.open(study.path) as reopened:
        with pytest.raises(BalError, match=r"“first-class”\. Install the package .* or choose another strategy"):
            reopened.retrain()
        reopened.export("report", tmp_path / "report.html")
        assert "no longer installed" in (tmp_path / "report.html").read_text("utf-8")
        reopened.change(strategy="bald")
        assert reopened.retrain().answers == 30
