"""Each of these ends with every accepted answer still on the right image."""

import getpass
import json
import os
import random
import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from helpers import answer_truly, answers_of, labels_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from soak import soak

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.core import sittings
from bal_desktop.errors import OpenElsewhereError, StorageError, StudyDamagedError, StudyInUseError
from bal_desktop.store import database, events


def kept(study):
    return [(row["image"], row["answer"], row["time"], row["withdrawn"], row["note"]) for row in answers_of(study)]


def test_kills_lose_nothing_and_leave_no_lock(tmp_path):
    assert soak(tmp_path, 12, images=30) > 12


STEPS = ["mel", "nv", "nv", "change", "undo", "undo", "redo", "discard", "restore", "reopen", "rescan", "crash"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.sampled_from(STEPS), max_size=30))
def test_any_sequence_of_steps_agrees_with_a_plain_model(create, own_images, steps):
    study, done, undone, given, discarded = create(own_images, policy="trust"), [], [], 0, 0
    for step in steps:
        if step in ("reopen", "crash"):
            if step == "crash" and given:
                study.close()
                (study.path / "study.sqlite").write_bytes(b"damaged")
                Study.restore(study.path)
            study.close()
            study = Study.open(study.path)
        elif step == "rescan":
            first, second = sorted(own_images.iterdir())[given % 11 :][:2]
            aside = first.rename(own_images / "aside")
            second.rename(first)
            aside.rename(second)
            study.edit.add_images()
        elif step == "discard" and given:
            study.review.discard(sitting=1)
            discarded = given
        elif step == "restore" and discarded:
            study.review.restore(sitting=1)
            discarded = 0
        elif step in ("undo", "redo"):
            source, target = (done, undone) if step == "undo" else (undone, done)
            assert getattr(getattr(study, step)(), "id", None) == (source[-1][0].id if source else None)
            target += [source.pop()] if source else []
        elif step in ("mel", "nv", "change") and (
            question := done[0][0] if step == "change" and done else study.next_question()
        ):
            done.append((question, "bcc" if step == "change" else step, given := given + 1))
            undone.clear()
            study.answer(*done[-1][:2])
    standing = sorted({question.id: (order, question.sha256, answer) for question, answer, order in done}.values())
    with study:
        assert len(answers_of(study)) == given
        labels = {row["sha256"]: row["label"] for row in labels_of(study).values()}
    assert labels == {sha256: answer for order, sha256, answer in standing if order > discarded}


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_disk_that_takes_nothing_is_named_and_the_question_stays(fault, create, truth):
    study = create()
    answer_truly(study, truth, 5)
    before, question, limit = kept(study), study.next_question(), resource.getrlimit(resource.RLIMIT_FSIZE)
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
    assert (kept(study), study.next_question()) == (before, question)
    study.answer(question, "nv")
    assert kept(study)[-1][:2] == (question.path.name, "nv")


def scribble(file):
    content = bytearray(file.read_bytes())
    content[4096 : len(content) // 2] = random.Random(0).randbytes(len(content) // 2 - 4096)
    file.write_bytes(content)


DAMAGES = {
    "scribbled": scribble,
    "cut": lambda file: os.truncate(file, 20_000),
    "emptied": lambda file: os.truncate(file, 0),
    "gone": os.unlink,
}


@pytest.fixture
def mid_work(create, own_images, images, truth, cache, tmp_path):
    """A study's folder as a power cut would leave it, with answers newer than any backup."""
    study = create(own_images, cache=cache)
    answer_truly(study, truth, 3)
    study.close()
    shutil.copytree(images, own_images, dirs_exist_ok=True)
    with Study.open(study.path) as study:
        study.change(strategy="bald")
        study.note(answer_truly(study, truth, 12, retrain=True)[0], "痣")
        study.undo()
        return shutil.copytree(study.path, tmp_path / "mid work"), kept(study)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_database_is_kept_and_every_answer_comes_back(damage, mid_work, truth, capsys):
    folder, before = mid_work
    DAMAGES[damage](file := folder / "study.sqlite")
    content = file.read_bytes() if file.exists() else None
    with pytest.raises(StudyDamagedError, match="restored from its backups"):
        Study.open(folder)
    assert main(["repair", str(folder)]) == 0
    assert "with 15 answers" in (said := capsys.readouterr().out)
    assert "No answer is known to be missing" in said
    assert content is None or (folder / "damaged-1" / "study.sqlite").read_bytes() == content
    with Study.open(folder) as study:
        assert (kept(study), study.settings.strategy) == (before, "bald")
        assert len(answer_truly(study, truth, 30, retrain=True)) == 30
    with pytest.raises(BalError, match="not damaged"):
        Study.restore(folder)


def test_what_cannot_be_brought_back_is_counted(mid_work):
    folder, before = mid_work
    journal, newest = folder / "backups" / "journal.jsonl", max((folder / "backups").glob("*.sqlite"))
    lines = journal.read_text().splitlines()
    journal.write_text("\n".join([*lines[:-5], lines[-5][:20], *lines[-4:]]))
    for file in (folder / "study.sqlite", newest):
        scribble(file)
    restored = Study.restore(folder)
    with Study.open(folder) as study:
        assert [row[:3] for row in kept(study)] == [row[:3] for row in before[:12]]
    assert (restored.answers, restored.missing) == (12, 3)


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
    (first := tmp_path / "Ärzte büro").mkdir()
    with Study.create(
        first / "皮肤 镜 #1?", own_images.rename(first / "été 照片"), ["mel", "nv", "bcc", "bkl"]
    ) as study:
        answer_truly(study, truth, 8, retrain=True)
        before = kept(study)
    shutil.copytree(first, tmp_path / "另一台 100%")
    shutil.rmtree(first)
    with Study.open(tmp_path / "另一台 100%" / study.path.name) as study:
        assert (kept(study), study.next_question().path.exists(), study.retrain().answers) == (before, True, 8)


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
        assert (study.undo(), labels_of(study)[asked[0].path.name]["status"]) == (asked[-1], "other")
        assert [row[0] for row in kept(study)] == [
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
        before = kept(ours)
    with pytest.raises(StudyInUseError, match="has since written"):
        theirs.answer(question, "other")
    with Study.open(theirs.path) as later:
        assert kept(later) == before


def test_a_study_is_private_until_it_is_shared(own_images, truth, tiny_backbone, tmp_path):
    (folder := tmp_path / "study").mkdir(mode=0o755)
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
