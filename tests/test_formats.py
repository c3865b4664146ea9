import shutil

import pytest
from helpers import ROOT, answers_of, labels_of, read_rows

from bal_desktop import Study
from bal_desktop.store.schema import FORMAT_VERSION

FACTS = ("order", "image", "expert", "sitting", "role", "answer", "as_given", "time", "seconds", "note", "withdrawn")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_study_of_every_format_opens_whole_and_goes_on(version, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "formats" / str(version), tmp_path / "fixture")
    with Study.open(folder / "study") as study:
        assert [[row[name] for name in FACTS] for row in answers_of(study)] == [
            [row[name] for name in FACTS] for row in read_rows(folder / "answers.csv")
        ]
        assert [(row["image"], row["label"], row["source"]) for row in labels_of(study).values()] == [
            (row["image"], row["label"], row["source"]) for row in read_rows(folder / "labels.csv")
        ]
        assert (study.classes, study.settings.mix, len(study.rounds())) == (("a", "b", "d"), "pool", 1)
        study.answer(study.next_question(), "d")
