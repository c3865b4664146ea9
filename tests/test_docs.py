import re
import shutil
from pathlib import Path

from helpers import ROOT, read_rows


def test_the_python_example_runs(truth, own_images, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(own_images, "other_photos")
    Path("confirmed.csv").write_text(f"image,label\n{next(iter(truth))},{next(iter(truth.values()))}\n")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "reference.md").read_text("utf-8"), re.DOTALL)
    exec(example, {"decide": lambda path: truth[path.name]})
    for name in ("labels.csv", "predictions.csv"):
        assert {row["image"] for row in read_rows(Path(name))} == set(list(truth)[:12])
    assert len(read_rows(Path("answers.csv"))) >= 11


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert [link for link in links if not link.exists()] == []
