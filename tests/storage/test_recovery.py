"""A database that is damaged, older than its journal, of another history, or merely unfamiliar."""

import json
import shutil

import numpy as np
import pytest
from helpers import DAMAGES, answer_truly, draw_noise, facts_of, labels_of, run_sql, scribble, tag_jpeg, write_table

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.errors import InputError, NewerStudyError, StudyDamagedError

CLASSES = ["mel", "nv", "bcc"]


@pytest.fixture
def folder(tmp_path):
    """A closed study of 60 images with five answers."""
    for index in range(60):
        draw_noise(tmp_path / "pool" / f"{index}.jpg", index)
    with Study.create(tmp_path / "study", tmp_path / "pool", CLASSES) as study:
        answer(study, 5)
    return study.path


def answer(study, count):
    for index in range(count):
        study.answer(study.next_question(), study.classes[index % 2], seconds=index)


def work(folder, count):
    with Study.open(folder) as study:
        answer(study, count)
        return facts_of(study)


def remove_backups(folder):
    for backup in (folder / "backups").glob("*.sqlite"):
        backup.unlink()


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
        return shutil.copytree(study.path, tmp_path / "mid work"), facts_of(study)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_database_is_kept_and_every_answer_comes_back(damage, mid_work, truth, capsys):
    folder, before = mid_work
    file = folder / "study.sqlite"
    DAMAGES[damage](file)
    content = file.read_bytes() if file.exists() else None
    with pytest.raises(StudyDamagedError, match="restored from its backups"):
        Study.open(folder)

    assert main(["repair", str(folder)]) == 0
    said = capsys.readouterr().out
    assert "with 15 answers" in said
    assert "No answer is known to be missing" in said
    assert content is None or (folder / "damaged-1" / "study.sqlite").read_bytes() == content
    with Study.open(folder) as study:
        assert facts_of(study) == before
        assert study.settings.strategy == "bald"
        assert len(answer_truly(study, truth, 30, retrain=True)) == 30
    with pytest.raises(BalError, match="not damaged"):
        Study.restore(folder)


def test_what_cannot_be_brought_back_is_counted_once(mid_work):
    folder, before = mid_work
    journal = folder / "backups" / "journal.jsonl"
    lines = journal.read_text().splitlines()
    journal.write_text("\n".join([*lines[:-5], lines[-5][:20], *lines[-4:]]))
    scribble(folder / "study.sqlite")
    scribble(max((folder / "backups").glob("*.sqlite")))

    restored = Study.restore(folder)
    assert restored.answers == 12
    assert restored.missing == 3
    with Study.open(folder) as study:
        assert study.recovery is None
        assert [row["time"] for row in facts_of(study)] == [row["time"] for row in before[:12]]
        assert [row["image"] for row in facts_of(study)] == [row["image"] for row in before[:12]]


@pytest.mark.parametrize("survives", ["journal", "backups", "both"])
def test_an_older_database_is_noticed_and_its_missing_answers_come_back(survives, folder):
    older = (folder / "study.sqlite").read_bytes()
    before = work(folder, 30)
    (folder / "study.sqlite").write_bytes(older)
    if survives == "journal":
        remove_backups(folder)
    elif survives == "backups":
        (folder / "backups" / "journal.jsonl").unlink()

    with Study.open(folder, read_only=True) as reader:
        assert facts_of(reader) == before
    assert (folder / "study.sqlite").read_bytes() == older

    with Study.open(folder) as study:
        assert facts_of(study) == before
        assert study.recovery.recovered == 30
        assert "brought back: 30" in study.summary().warnings[0]
        assert (study.recovery.kept_in / "study.sqlite").read_bytes() == older
        answer(study, 3)
    with Study.open(folder) as study:
        assert study.recovery is None
        assert study.answers == 38


@pytest.mark.parametrize("backups_survive", [True, False])
def test_changes_since_an_older_database_come_back_or_are_named(backups_survive, folder, tmp_path):
    older = (folder / "study.sqlite").read_bytes()
    draw_noise(tmp_path / "pool" / "late.jpg", 100)
    with Study.open(folder) as study:
        study.review.reveal([60])
        study.ask_next([60])
        answer(study, 2)
        study.edit.merge_classes("nv", "bcc")
        study.edit.add_references(write_table(tmp_path / "known.csv", [("59.jpg", "mel")]))
        answer(study, 2)
        before = facts_of(study)
    (folder / "study.sqlite").write_bytes(older)
    if not backups_survive:
        remove_backups(folder)

    with Study.open(folder) as study:
        assert facts_of(study) == before
        assert study.classes == ("mel", "bcc")
        assert study.summary().references == int(backups_survive)
        assert ("Add them again" in study.summary().warnings[0]) != backups_survive


def test_two_histories_are_never_replayed_onto_each_other(folder, tmp_path):
    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    with Study.open(elsewhere) as study:
        study.ask_next(range(30, 50))
    theirs = work(elsewhere, 8)
    work(folder, 20)
    shutil.copyfile(elsewhere / "study.sqlite", folder / "study.sqlite")

    with Study.open(folder) as study:
        assert facts_of(study) == theirs
        assert study.recovery.recovered == 0
        assert study.recovery.missing == 20
        assert "up to 20 answers" in study.summary().warnings[0]
        kept = [json.loads(line) for line in (study.recovery.kept_in / "journal.jsonl").read_text().split("\n")[1:]]
        assert sum(entry["kind"] == "answer" for entry in kept) == 25
        answer(study, 4)
        before = facts_of(study)

    # The journal now holds both, and the longer one is not the study's. Only a backup from before the fork is left.
    scribble(folder / "study.sqlite")
    remove_backups(folder)
    shutil.copy(min((elsewhere / "backups").glob("*.sqlite")), folder / "backups")
    Study.restore(folder)
    with Study.open(folder) as study:
        assert facts_of(study) == before


def test_the_journal_of_another_study_is_not_replayed(folder, tmp_path):
    Study.create(tmp_path / "other", tmp_path / "pool", CLASSES).close()
    shutil.copyfile(tmp_path / "other" / "study.sqlite", folder / "study.sqlite")
    with Study.open(folder) as study:
        assert study.answers == 0
        assert study.recovery.missing == 5


def test_a_journal_that_missed_events_is_completed_on_opening(folder):
    older = (folder / "study.sqlite").read_bytes()
    work(folder, 4)
    journal = folder / "backups" / "journal.jsonl"
    lines = journal.read_text().splitlines()
    journal.write_text("\n".join([*lines[:-3], *lines[-2:]]))
    before = work(folder, 0)

    remove_backups(folder)
    (folder / "study.sqlite").write_bytes(older)
    assert work(folder, 0) == before


def test_every_event_has_an_id_an_author_and_a_target(folder):
    with Study.open(folder) as study:
        study.begin_sitting("Second reader")
        answer(study, 1)
        study.undo()
    lines = (folder / "backups" / "journal.jsonl").read_text().split("\n")[1:]
    entries = [json.loads(line) for line in lines]
    sitting, answered, undone = entries[-3:]
    assert len({entry["id"] for entry in entries}) == len(entries)
    assert {entry["author"] for entry in entries[-3:]} == {"Second reader"}
    assert answered["target"] == answered["question"]["key"]
    assert answered["payload"]["sitting"] == sitting["id"]
    assert undone["target"] == answered["id"]


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        ("""UPDATE settings SET value = '"uninstalled"' WHERE name = 'strategy'""", "“uninstalled” is not installed"),
        ("INSERT INTO settings VALUES ('from_the_future', '1')", "does not use them: from_the_future"),
        ("ALTER TABLE questions ADD COLUMN extra; ALTER TABLE events ADD COLUMN extra", None),
    ],
)
def test_something_unfamiliar_is_not_damage(script, warning, folder):
    run_sql(folder / "study.sqlite", script)
    with pytest.raises(InputError, match="not damaged"):
        Study.restore(folder)
    with Study.open(folder) as study:
        study.change(batch_size=10)
        answer(study, 20)
    with Study.open(folder) as study:
        assert study.answers == 25
        assert [warning in line for line in study.summary().warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    "script",
    [
        "PRAGMA user_version = 999",
        """UPDATE settings SET value = '"unheard-of"' WHERE name = 'learner'""",
        "INSERT INTO events VALUES (99, 'x', 'y', '2030', '', 'unheard-of', '', '{}')",
        """INSERT INTO events VALUES (99, 'x', 'y', '2030', '', 'sitting', '', '{"only_disputed": false, "new": 1}')""",
    ],
)
def test_a_study_from_a_newer_version_is_refused_untouched(script, folder):
    run_sql(folder / "study.sqlite", script)
    before = (folder / "study.sqlite").read_bytes()
    for attempt in (Study.open, Study.restore):
        with pytest.raises(NewerStudyError, match="Update the program"):
            attempt(folder)
    assert (folder / "study.sqlite").read_bytes() == before


def test_a_value_that_cannot_be_parsed_is_damage(folder):
    run_sql(folder / "study.sqlite", "UPDATE settings SET value = '[\"mel' WHERE name = 'classes'")
    with pytest.raises(StudyDamagedError):
        Study.open(folder)
    assert Study.restore(folder).answers == 5


def test_numpy_arguments_work_and_wrong_ones_are_named(folder):
    with Study.open(folder) as study:
        study.change(batch_size=np.int64(5), turn_repeats=np.True_)
        study.review.reveal(np.array([1, 2]))
        assert study.ask_next(np.array([7])) == 1
        study.answer(study.next_question(), np.str_("nv"), seconds=np.float32(2))
        study.review.discard(batch=np.int64(1))
        study.note(study.undo(), "cut \ud83d")
        assert facts_of(study)[-1]["note"] == "cut ?"
        for wrong in ([-1], [60], [1.5], ["7.jpg"], np.array([True, False])):
            with pytest.raises(InputError, match="not an image's number"):
                study.ask_next(wrong)
        with pytest.raises(InputError, match="seconds"):
            study.answer(study.next_question(), "nv", seconds="quick")
        labels = labels_of(study)
    with Study.open(folder) as study:
        assert labels_of(study) == labels
        assert study.settings.batch_size == 5


def test_a_backup_with_a_bad_value_is_passed_over(folder):
    before = work(folder, 4)
    for file in (folder / "study.sqlite", max((folder / "backups").glob("*.sqlite"))):
        run_sql(file, "UPDATE questions SET role = 'nev' WHERE id = 1")
    Study.restore(folder)
    assert work(folder, 0) == before


def test_a_journal_line_with_one_wrong_letter_is_not_believed(folder):
    older = (folder / "study.sqlite").read_bytes()
    before = work(folder, 4)
    journal = folder / "backups" / "journal.jsonl"
    *lines, last = journal.read_text().splitlines()
    assert '"value": "nv"' in last
    journal.write_text("\n".join([*lines, last.replace('"value": "nv"', '"value": "nw"')]))
    remove_backups(folder)
    (folder / "study.sqlite").write_bytes(older)
    with Study.open(folder) as study:
        assert facts_of(study) == before[:-1]
        assert study.recovery.missing == 1


def test_a_payload_that_lost_a_part_is_damage(folder):
    run_sql(
        folder / "study.sqlite",
        "DROP TRIGGER events_are_never_changed; UPDATE events SET payload = replace(payload, 'seconds', 'secnnds')",
    )
    assert Study.restore(folder).answers == 5


def test_an_older_database_that_became_the_newest_backup_hides_no_other(folder, tmp_path):
    older = (folder / "study.sqlite").read_bytes()
    with Study.open(folder) as study:
        study.edit.add_references(write_table(tmp_path / "known.csv", [("59.jpg", "mel")]))
    before = work(folder, 8)
    for file in (folder / "study.sqlite", folder / "backups" / "study-00000099.sqlite"):
        file.write_bytes(older)
    (folder / "backups" / "journal.jsonl").unlink()
    with Study.open(folder) as study:
        assert facts_of(study) == before
        assert study.summary().references == 1


def test_a_sync_programs_conflict_copy_stops_no_backup(folder):
    newest = max((folder / "backups").glob("*.sqlite"))
    shutil.copyfile(newest, newest.with_suffix(".sync-conflict-20270102.sqlite"))
    work(folder, 3)
    (folder / "backups" / "journal.jsonl").unlink()
    scribble(folder / "study.sqlite")
    assert Study.restore(folder).answers == 8


def test_another_copys_answers_are_counted_once(folder, tmp_path):
    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    work(folder, 1)
    for answers in (20, 1):
        work(elsewhere, answers)
        with (folder / "backups" / "journal.jsonl").open("a") as journal:
            journal.write((elsewhere / "backups" / "journal.jsonl").read_text())
        with Study.open(folder) as study:
            assert study.recovery.missing == answers


def test_a_recovered_answer_finds_its_picture_in_a_file_with_other_metadata(folder, tmp_path):
    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    late = draw_noise(tmp_path / "pool" / "late.jpg", 100)
    with Study.open(elsewhere) as study:
        study.ask_next([60])
        answer(study, 1)
    tag_jpeg(late, "follow up")
    work(folder, 0)
    shutil.copy(elsewhere / "backups" / "journal.jsonl", folder / "backups")
    assert work(folder, 0)[-1]["image"] == "late.jpg"


def test_a_file_that_is_replaced_while_the_study_is_open_is_named_and_loses_nothing(folder, tmp_path):
    older = shutil.copyfile(folder / "study.sqlite", tmp_path / "older")
    with Study.open(folder) as study:
        answer(study, 3)
        before = facts_of(study)
        older.replace(folder / "study.sqlite")
        with pytest.raises(BalError, match="Close the study and open it again"):
            answer(study, 1)
    assert work(folder, 0) == before
