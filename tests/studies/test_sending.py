"""The folder that goes to a colleague, and its way back."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from colleague_helpers import (
    CLASSES,
    REFERENCES,
    answer,
    draw_view,
    make_clinic,
    name_of,
    outcome,
    statuses,
    true_class,
)
from helpers import DAMAGES, answers_of, draw_noise, labels_of, run_sql, tag_jpeg, write_dicom, write_table
from PIL import Image

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.errors import MergeQuestionError, StudyDamagedError
from bal_desktop.images import load
from bal_desktop.study import DeferredRunner, Listener

NAME = "Quenneville"


@pytest.fixture
def study(tmp_path):
    with make_clinic(tmp_path, expert="Ann", fields=["confidence", "second-choice"]) as study:
        answer(study, 28)
        yield study


@pytest.fixture
def folder(study, tmp_path):
    return study.colleagues.send(tmp_path / "for Ben", "Ben").folder


def work_in(folder, count=100, value=None, **options):
    with Study.open(folder) as sent:
        return answer(sent, count, value, **options)


def test_a_planted_name_is_in_no_byte_of_a_sent_folder(tmp_path):
    root = tmp_path / NAME
    images = root / f"{NAME} photos"
    exif = Image.Exif()
    exif[0x013B] = NAME
    for index in range(4):
        Image.open(draw_noise(images / NAME / f"{NAME}{index}.png", index)).save(images / f"{index}.jpg", exif=exif)
        tag_jpeg(images / f"{index}.jpg", NAME)
        pixels = np.array(Image.open(draw_noise(images / NAME / f"{NAME}{index}.png", index + 10)))
        write_dicom(images / f"{NAME} scan {index}.dcm", pixels[::-1, :50].copy(), PatientName=NAME, PatientID=NAME)
    files = sorted(file.relative_to(images).as_posix() for file in images.rglob("*.*"))
    rows = [(file, f"{NAME}{index // 2}", NAME, 40, f"back of {NAME}", NAME) for index, file in enumerate(files)]
    table = write_table(root / "ids.csv", rows, ["image", "lesion_id", "patient_id", "age", "site", f"By {NAME}"])
    with Study.create(root / NAME, images, CLASSES, groups=table, expert=NAME, cache=root / "cache") as study:
        study.change(shown_columns=study.edit.add_columns(table))
        while question := study.next_question():
            study.note(question, NAME)
            study.answer(question, "other", fields={"other-diagnosis": NAME})
        sent = study.colleagues.send(root / "sent", "Ben")
        hashes = [row["sha256"] for name, row in labels_of(study).items() if not name.endswith(".png")]
        secrets = [NAME, *hashes, *(event.id for event in study._state.log.events)]
    assert (sent.cases, sent.images) == (6, 12)
    assert "Site" in sent.withheld

    originals = sorted(load(images / file).tobytes() for file in files)
    assert sorted(Image.open(copy).convert("RGB").tobytes() for copy in (sent.folder / "images").iterdir()) == originals
    shutil.move(sent.folder, tmp_path / "elsewhere")
    shutil.rmtree(root)
    with Study.open(tmp_path / "elsewhere") as colleague:
        assert colleague.presentation(colleague.next_question()).facts == (("Age", "40"),)
        colleague.answer(colleague.next_question(), "a")
    written = [file for file in (tmp_path / "elsewhere").rglob("*") if file.is_file()]
    assert {"study.sqlite", "journal.jsonl", "study-00000001.sqlite"} <= {file.name for file in written}
    for file in written:
        content = (file.name.encode() + file.read_bytes()).lower()
        assert NAME.lower().encode("utf-16-le") not in content
        assert not any(secret.lower().encode() in content for secret in secrets), file.name


def test_the_colleague_gets_whole_cases_and_nothing_that_marks_a_control(study, tmp_path):
    sent = study.colleagues.send(tmp_path / "sent", "Ben", 20)
    assert (sent.cases, sent.images) == (20, 2 * (20 + sent.controls))
    with Study.open(sent.folder) as colleague:
        colleague.loop.start(runner := DeferredRunner(), Listener())
        assert (colleague.expert, colleague.answers, colleague.fields) == ("Ben", 0, study.fields)
        asked = []
        while runner.run_pending() or (question := colleague.next_question()):
            shown = colleague.presentation(question)
            assert [Image.open(view.path).getpixel((0, 0))[:2] for view in shown.views] == [
                (name_of(question), 1),
                (name_of(question), 0),
            ]
            assert shown.facts == (("Age", str(30 + 5 * (name_of(question) % 2))), ("Site", "lower extremity"))
            asked += answer(colleague, 1)
            assert colleague.colleagues.cases_left == 20 + sent.controls - len(asked)
        assert colleague.rounds() == []
        assert colleague.review.references() == []
    assert not (sent.folder / "cache").exists()
    assert len({name_of(question) for question in asked}) == len(asked) == 20 + sent.controls
    assert sum(name_of(question) < REFERENCES for question in asked) == sent.controls > 0
    assert {question.role for question in asked} == {"new"}


def test_answers_come_back_on_their_own_images_with_all_that_was_recorded(study, folder):
    def odd_ones_wrong(lesion):
        return true_class(lesion + lesion % 2)

    asked_of_ann = {row["image"] for row in answers_of(study)}
    with Study.open(folder) as sent:
        asked = answer(sent, 10, odd_ones_wrong, fields={"confidence": "low"}, whole_case=True)
        sent.note(asked[0], "hair")
        sent.flag(asked[0])
        sent.begin_sitting()
        asked += answer(sent, 100, odd_ones_wrong)
        there = answers_of(sent)
    assert study.colleagues.merge(folder).answers == len(asked)

    here = [row for row in answers_of(study) if row["expert"] == "Ben"]
    for column in ("answer", "time", "seconds", "confidence", "note", "flagged", "blind"):
        assert [row[column] for row in here] == [row[column] for row in there]
    assert [int(row["image"].split("_")[0]) for row in here] == [name_of(question) for question in asked]
    assert [row["role"] for row in here] == ["control" if name_of(one) < REFERENCES else "new" for one in asked]
    assert {row["image"] for row in here if row["role"] == "new"} <= asked_of_ann
    assert [sitting.answers for sitting in study.expert_report("Ben").sittings] == [10, len(asked) - 10]
    differing = {lesion for lesion in map(name_of, asked) if lesion % 2 and lesion >= REFERENCES}
    assert {name_of(case) for case in study.review.disputed()} == differing


def test_a_colleague_is_measured_on_the_controls_that_went_along(study, tmp_path):
    answer(study, 100)
    sent = study.colleagues.send(tmp_path / "sent", "Ben")
    work_in(sent.folder)
    study.colleagues.merge(sent.folder)
    assert study.expert_report("Ben").on_controls.cases == sent.controls >= 5
    with pytest.raises(BalError, match="no answered case that “Ben” has yet to see"):
        study.colleagues.send(tmp_path / "again", "ben")
    assert [score.reader for score in study.on_references()] == ["Ann", "Ben"]
    study.colleagues.discard(1)
    assert [score.reader for score in study.on_references()] == ["Ann"]
    assert study.expert_report("Ben").on_controls is None


def test_disputed_cases_are_sent_as_second_opinions(study, folder, tmp_path):
    work_in(folder, 8, "c")
    study.colleagues.merge(folder)
    disputed = {name_of(case) for case in study.review.disputed()}
    sent = study.colleagues.send(tmp_path / "for Cy", "Cy", "disputed")
    assert {name_of(question) for question in work_in(sent.folder)} - set(range(REFERENCES)) == disputed
    study.colleagues.merge(sent.folder)
    assert {pair.cases for pair in study.agreement(sample="disputed").pairs} - {0} == {len(disputed)}


def test_a_colleagues_correction_does_not_overrule_the_sender(study, folder):
    with Study.open(folder) as sent:
        question = next(question for question in answer(sent, 10) if name_of(question) >= REFERENCES)
        sent.review.correct(question, true_class(name_of(question) + 1))
    study.colleagues.merge(folder)
    assert statuses(study)[name_of(question)] == {"disputed"}


def test_classes_that_were_renamed_meanwhile_are_followed(study, folder):
    work_in(folder, fields={"second-choice": "a"})
    for old, new in (("a", "x"), ("b", "a"), ("x", "b")):
        study.edit.rename_class(old, new)
    study.colleagues.merge(folder)
    assert study.review.disputed() == []
    assert {row["second-choice"] for row in answers_of(study)} == {"", "b"}
    before = outcome(study)
    study.close()
    with Study.open(study.path) as reopened:
        assert outcome(reopened) == before


def test_another_picture_under_a_sent_name_gets_no_answer_of_the_study(study, folder):
    first, second, third = sorted((folder / "images").glob("*-1.png"))[:3]
    first.rename(folder / "swap")
    second.rename(first)
    (folder / "swap").rename(second)
    draw_view(third, lesion=100, view=0)
    work_in(folder)
    assert study.colleagues.merge(folder).without_image == 1
    assert study.review.disputed() == []


def test_tickets_that_changed_places_are_not_trusted(study, folder):
    asked = work_in(folder)
    run_sql(folder / "study.sqlite", "UPDATE facts SET image = (image + 2) % 40 WHERE kind = 'ticket' AND image < 40")
    report = study.colleagues.merge(folder)
    assert (report.answers, report.without_image) == (len(asked) - 20, 20)
    assert study.review.disputed() == []


def test_a_colleague_who_signs_in_as_the_sender_is_asked_about(study, folder):
    with Study.open(folder) as sent:
        sent.begin_sitting("ann")
        answer(sent, 3)
    with pytest.raises(MergeQuestionError, match="Somebody called “ann”"):
        study.colleagues.merge(folder)
    assert study.colleagues.merges == []


def test_sending_changes_nothing_and_replaces_nothing(study, folder, tmp_path):
    commits = study.loop.commits
    for target, reader, cases, message in [
        (folder, "Cy", 5, "already a study"),
        (tmp_path, "Cy", 5, "holds other things"),
        (tmp_path / "photos" / "sent", "Cy", 5, "among the study's images"),
        (tmp_path / "new", " ", 5, "Give the name"),
        (tmp_path / "new", "Cy", 0, "a number from 1"),
        (tmp_path / "new", "Cy", "disputed", "no disputed case"),
    ]:
        with pytest.raises(BalError, match=message):
            study.colleagues.send(target, reader, cases)
    changed = next(row["image"] for row in answers_of(study) if row["role"] == "new")
    draw_view(tmp_path / "photos" / changed, lesion=100, view=0)
    sent = study.colleagues.send(tmp_path / "new", "Cy")
    assert sent.unreadable == 1
    assert len(list((sent.folder / "images").iterdir())) == sent.images
    assert study.loop.commits == commits


def change_event(folder, kind, **parts):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database, database:
        database.execute("DROP TRIGGER events_are_never_changed")
        database.execute("UPDATE events SET payload = json_patch(payload, ?) WHERE kind = ?", (json.dumps(parts), kind))


def link_outside(folder):
    (folder / "images" / "more").symlink_to(folder.parent / "photos")


SPOILT = {
    "a path above it": lambda folder: run_sql(folder / "study.sqlite", "UPDATE files SET path = '../../' || path"),
    "an absolute path": lambda folder: run_sql(folder / "study.sqlite", "UPDATE images SET last_path = 'C:\\x.png'"),
    "a link": link_outside,
    "a huge file": lambda folder: os.truncate(folder / "backups" / "journal.jsonl", 2 * 10**9),
    "an unknown class": lambda folder: change_event(folder, "answer", value="z"),
    "a negative time": lambda folder: change_event(folder, "answer", seconds=-1),
    "a long field": lambda folder: change_event(folder, "answer", fields={"confidence": "x" * 5000}),
    "a field for a column": lambda folder: change_event(folder, "answer", fields={"image": "x"}),
    "damage": lambda folder: DAMAGES["cut"](folder / "study.sqlite"),
}


def test_a_spoilt_folder_is_refused_and_changes_nothing(study, folder, tmp_path):
    work_in(folder, 3)
    commits = study.loop.commits
    for name, spoil in SPOILT.items():
        spoil(shutil.copytree(folder, tmp_path / name))
        with pytest.raises(BalError, match=r"cannot be merged|Open it to restore it") as refusal:
            study.colleagues.merge(tmp_path / name)
        assert not isinstance(refusal.value, StudyDamagedError), name
    assert study.loop.commits == commits


def test_the_commands_send_merge_discard_and_restore(study, tmp_path, capsys):
    home = str(study.path)
    folder = tmp_path / "sent"
    assert main(["send", home, str(folder), "--reader", "Ben", "--cases", "8"]) == 0
    assert "Wrote 8 cases and 1 hidden control for Ben" in capsys.readouterr().out
    work_in(folder, value="other")
    before = labels_of(study)
    study.close()
    assert main(["merge", str(folder), home]) == 1
    assert "Open the study that sent it" in capsys.readouterr().err
    for words, said in [
        (
            [str(folder), "--reader", "Ben=Benjamin"],
            "Merged 9 answers by Benjamin.\nThat was merge 1. The Review page has 8",
        ),
        ([str(folder)], "nothing new"),
        (["--discard", "1"], "discarded"),
        (["--restore", "1"], "9 by Benjamin  counts"),
        (["--discard", "1"], "discarded"),
        ([str(folder)], "only if it is restored"),
    ]:
        assert main(["merge", home, *words]) == 0
        assert said in capsys.readouterr().out
    with Study.open(home) as reopened:
        assert labels_of(reopened) == before


def test_a_sent_folder_that_two_people_answered_gets_the_question_about_its_name(tmp_path):
    with make_clinic(tmp_path) as home:
        answer(home, 20)
        home.colleagues.send(tmp_path / "first", "Bob", 6)
        shutil.copytree(tmp_path / "first", tmp_path / "second")
        for name, value in (("first", None), ("second", "a")):
            with Study.open(tmp_path / name) as sent:
                answer(sent, 20, value)
        home.colleagues.merge(tmp_path / "first")
        with pytest.raises(BalError, match="Is that one person"):
            home.colleagues.merge(tmp_path / "second")
        home.colleagues.merge(tmp_path / "second", readers={"Bob": "Cy"})
        assert home.review.disputed()
        assert not home.colleagues.merge(tmp_path / "first").answers


def test_nothing_is_exported_into_a_folder_that_leaves_the_clinic(tmp_path):
    with make_clinic(tmp_path) as home:
        answer(home, 10)
        home.colleagues.send(tmp_path / "sent", "Bob")
        for kind in ("labels", "package"):
            with pytest.raises(BalError, match="leave the clinic"):
                home.export(kind, tmp_path / "sent" / "images" / "more")
