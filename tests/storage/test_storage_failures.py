"""Kills, full disks, moves, clocks and second writers. None of them costs an accepted answer."""

import getpass
import json
import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from helpers import DAMAGES, answer_truly, facts_of, labels_of, write_table
from soak import soak

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.core import sittings
from bal_desktop.errors import OpenElsewhereError, StorageError, StudyInUseError
from bal_desktop.store import database, events


def test_kills_lose_nothing_and_leave_no_lock(tmp_path):
    assert soak(tmp_path, 12, images=30) > 12


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_disk_that_takes_nothing_is_named_and_the_question_stays(fault, create, truth):
    study = create()
    answer_truly(study, truth, 5)
    before = facts_of(study)
    question = study.next_question()
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    connection = study._state.database._connection
    try:
        if fault == "full":
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limit[1]))
        else:
            connection.execute("PRAGMA query_only = ON")  # Permissions would not stop a test that runs as root.
        for change in (lambda: study.answer(question, "nv"), lambda: study.edit.rename_class("nv", "mole")):
            with pytest.raises(StorageError, match=r"could not be saved.*writable and not full"):
                change()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        connection.execute("PRAGMA query_only = OFF")
    assert facts_of(study) == before
    assert study.next_question() == question
    study.answer(question, "nv")
    last = facts_of(study)[-1]
    assert last["image"] == question.path.name
    assert last["answer"] == "nv"


@pytest.mark.parametrize("damage", ["scribbled", "cut", "gone"])
def test_a_damaged_cache_is_rebuilt(damage, create, truth, tiny_backbone):
    study = create(backbone=tiny_backbone)
    answer_truly(study, truth, 20)
    expected = study.retrain()
    for reopened in (False, True):
        DAMAGES[damage](next((study.path / "cache").glob("*.sqlite")))
        if reopened:
            study.close()
            study = Study.open(study.path)
        assert len(study.probabilities(study.settings.images).paths) == 160
        assert study.retrain().model_entropy == pytest.approx(expected.model_entropy, abs=0.01)
    study.close()


def test_a_study_moves_with_its_images_to_a_path_in_any_script(own_images, truth, cache, tmp_path):
    first = tmp_path / "Ärzte büro"
    first.mkdir()
    with Study.create(
        first / "皮肤 镜 #1?", own_images.rename(first / "été 照片"), ["mel", "nv", "bcc", "bkl"]
    ) as study:
        answer_truly(study, truth, 8, retrain=True)
        before = facts_of(study)
    shutil.copytree(first, tmp_path / "另一台 100%")
    shutil.rmtree(first)
    with Study.open(tmp_path / "另一台 100%" / study.path.name) as study:
        assert facts_of(study) == before
        assert study.next_question().path.exists()
        assert study.retrain().answers == 8


@pytest.mark.parametrize("days", [-400, 400])
def test_a_clock_that_jumps_changes_no_order(days, create, truth, monkeypatch):
    class Jumped(datetime):
        @classmethod
        def now(cls):
            return datetime.now() + timedelta(days=days)

    study = create()
    asked = answer_truly(study, truth, 4)
    for module in (events, sittings):
        monkeypatch.setattr(module, "datetime", Jumped)
    study.answer(asked[0], "other")
    asked += answer_truly(study, truth, 3)
    study.close()
    with Study.open(study.path) as study:
        assert study.undo() == asked[-1]
        assert labels_of(study)[asked[0].path.name]["status"] == "other"
        assert [row["image"] for row in facts_of(study)] == [
            question.path.name for question in (*asked[:4], asked[0], *asked[4:])
        ]


def test_another_computers_study_is_taken_over_only_when_asked_and_then_it_stops_writing(create, truth):
    theirs = create()
    answer_truly(theirs, truth, 3)
    question = theirs.next_question()
    (theirs.path / "study.holder").write_text(json.dumps(["ward-3", getpass.getuser()]))
    with pytest.raises(OpenElsewhereError, match="on the computer ward-3"):
        Study.open(theirs.path)
    with Study.open(theirs.path, take_over=True) as ours:
        answer_truly(ours, truth, 2)
        before = facts_of(ours)
    with pytest.raises(StudyInUseError, match="has since written"):
        theirs.answer(question, "other")
    with Study.open(theirs.path) as later:
        assert facts_of(later) == before


def test_a_study_is_private_until_it_is_shared(own_images, truth, tiny_backbone, tmp_path):
    folder = tmp_path / "study"
    folder.mkdir(mode=0o755)
    with Study.create(folder, own_images, ["mel", "nv", "bcc", "bkl"], backbone=tiny_backbone) as study:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert main(["share", str(folder), "--group", folder.group()]) == 0
        answer_truly(study, truth, 5, retrain=True)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in [folder, *folder.rglob("*")]}
    assert modes == {(True, 0o770), (False, 0o660)}


def test_the_images_are_only_read(create, own_images, truth, cache, tmp_path):
    before = {file: (file.stat().st_ctime_ns, file.read_bytes()) for file in own_images.iterdir()}
    study = create(own_images, cache=cache)
    answer_truly(study, truth, 12, retrain=True)
    for kind, target in (
        ("folders", own_images / "sorted"),
        ("model", own_images),
        ("samples", min(before)),
        ("report", min(before)),
    ):
        with pytest.raises(BalError):
            study.export(kind, target, overwrite=True)
    study.export("folders", tmp_path / "sorted")
    assert {file: (file.stat().st_ctime_ns, file.read_bytes()) for file in own_images.iterdir()} == before


def test_reading_works_while_another_program_is_in_the_middle_of_a_write(create, truth, monkeypatch):
    study = create()
    answer_truly(study, truth, 3)
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(study.path / "study.sqlite")) as writer:
        writer.execute("DELETE FROM ranking")
        with Study.open(study.path, read_only=True) as reader:
            assert reader.answers == 3


def test_closing_a_study_whose_folder_was_moved_leaves_nothing_at_the_old_place(create, truth, tmp_path):
    study = create()
    answer_truly(study, truth, 3)
    study.edit.add_references(write_table(tmp_path / "known.csv", list(truth.items())[:1]))  # Waits for the backups.
    answer_truly(study, truth, 1)
    study.path.rename(tmp_path / "moved")
    study.close()
    assert not study.path.exists()
    with Study.open(tmp_path / "moved") as moved:
        assert moved.answers == 4


def test_a_second_writer_is_refused_and_a_reader_is_not(create, truth):
    study = create()
    answer_truly(study, truth, 3)
    with pytest.raises(StudyInUseError, match="already open"):
        Study.open(study.path)
    with Study.open(study.path, read_only=True) as reader:
        assert reader.answers == 3
        with pytest.raises(BalError, match="read-only"):
            reader.undo()
