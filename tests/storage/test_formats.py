"""Studies that earlier formats saved. `formats/1/unclosed` is one that was copied in mid-work, with its backups."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import ROOT, answers_of, draw_noise, labels_of, read_rows, run_sql, scribble, tag_jpeg

from bal_desktop import Study
from bal_desktop.errors import StudyDamagedError
from bal_desktop.store.schema import FORMAT_VERSION

FORMATS = ROOT / "tests" / "formats"
WORKED_OUT = ("entropy_unit", "lapse_probability", "tired_probability", "confidence", "entropy")


def recorded(rows):
    return [{name: cell for name, cell in row.items() if name not in WORKED_OUT} for row in rows]


def assert_whole(study, fixture):
    for rows, name in ((answers_of(study), "answers.csv"), (labels_of(study).values(), "labels.csv")):
        as_released = read_rows(fixture / name)
        # A later release may add columns.
        assert recorded({column: row[column] for column in as_released[0]} for row in rows) == recorded(as_released)


def copy_of(version, tmp_path):
    fixture = shutil.copytree(FORMATS / str(version), tmp_path / f"format {version}")
    shutil.copytree(FORMATS / "1" / "images", fixture / "images", dirs_exist_ok=True)
    return fixture


@pytest.fixture
def unclosed(tmp_path):
    return copy_of(1, tmp_path) / "unclosed"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_study_of_every_format_opens_whole_and_goes_on(version, tmp_path):
    fixture = copy_of(version, tmp_path)
    with Study.open(fixture / "study") as study:
        assert_whole(study, fixture)
        assert study.recovery is None
        assert study.classes == ("a", "b", "d")
        assert study.settings.mix == "pool"
        assert len(study.rounds()) == 1
        assert study.review.is_discarded(batch=1)
        assert sum(case.retired for case in study.review.references()) == 1
        assert study.redo() is not None
        study.answer(study.next_question(), "d")
        answers = answers_of(study)
    with Study.open(fixture / "study") as study:
        assert answers_of(study) == answers


@pytest.mark.parametrize(("chosen", "mix"), [(False, "pool"), (True, "equal")])
def test_a_migrated_study_gets_calibrated_probabilities_unless_its_mix_was_chosen(chosen, mix, tmp_path):
    study_folder = copy_of(1, tmp_path) / "study"
    script = """UPDATE settings SET value = '"equal"' WHERE name = 'mix';"""
    if not chosen:
        script += """DROP TRIGGER events_are_never_changed; UPDATE events SET value = replace(value, '"mix"', '"x"');"""
    run_sql(study_folder / "study.sqlite", script)
    with Study.open(study_folder, read_only=True) as study:
        assert study.settings.mix == mix


def test_a_migrated_study_has_the_tables_of_a_new_one(tmp_path):
    fixture = copy_of(1, tmp_path)
    Study.open(fixture / "study").close()
    Study.create(tmp_path / "new", fixture / "images", ["a", "b"]).close()

    def layout(folder):
        with closing(sqlite3.connect(folder / "study.sqlite")) as database:
            parts = database.execute("SELECT type, name FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
            return {(kind, name): database.execute(f"PRAGMA table_info({name})").fetchall() for kind, name in parts}

    assert layout(fixture / "study") == layout(tmp_path / "new")


def test_reading_leaves_an_old_study_as_it_is_and_writing_keeps_a_copy_first(unclosed):
    folder = unclosed / "study"
    before = {file.name: file.read_bytes() for file in (folder / "study.sqlite", folder / "backups" / "journal.jsonl")}
    with Study.open(folder, read_only=True) as study:
        assert_whole(study, unclosed)
    assert (folder / "study.sqlite").read_bytes() == before["study.sqlite"]

    with Study.open(folder) as study:
        assert_whole(study, unclosed)
        assert study.recovery is None
    assert {file.name: file.read_bytes() for file in (folder / "before-upgrade-1").iterdir()} == before


def test_a_damaged_old_study_comes_back_from_its_old_backups_and_journal(unclosed):
    scribble(unclosed / "study" / "study.sqlite")
    assert Study.restore(unclosed / "study").missing == 0
    with Study.open(unclosed / "study") as study:
        assert_whole(study, unclosed)
        assert study.settings.strategy == "bald"


@pytest.mark.parametrize("was_migrated", [False, True])
@pytest.mark.parametrize("has_backups", [False, True])
def test_an_older_database_of_the_old_format_catches_up(was_migrated, has_backups, unclosed):
    folder = unclosed / "study"
    if was_migrated:
        Study.open(folder).close()
    if not has_backups:
        for backup in (folder / "backups").glob("*.sqlite"):
            backup.unlink()
    shutil.copyfile(unclosed / "older.sqlite", folder / "study.sqlite")
    with Study.open(folder) as study:
        assert_whole(study, unclosed)
        assert study.recovery.recovered == 15
        assert study.recovery.missing == 0


def test_an_old_journal_of_another_history_is_not_replayed(unclosed):
    folder = unclosed / "study"
    shutil.copyfile(unclosed / "older.sqlite", folder / "study.sqlite")
    # The older database was worked on elsewhere, so its next event has a number that the journal also uses.
    run_sql(
        folder / "study.sqlite",
        "INSERT INTO events SELECT max(id) + 1, '2027-01-03T09:00:00.000+00:00', 'answer', max(question) + 1, 'c', 1 "
        "FROM events",
    )
    with Study.open(folder) as study:
        assert study.answers == 5
        assert study.recovery.recovered == 0
        assert study.recovery.missing == 15
    with Study.open(folder) as study:
        assert study.recovery is None


def test_two_copies_that_are_migrated_apart_give_their_events_the_same_ids(unclosed, tmp_path):
    def ids(folder):
        Study.open(folder, rescan=False).close()
        lines = (folder / "backups" / "journal.jsonl").read_text().split("\n")[1:]
        return [entry["id"] for entry in map(json.loads, lines) if "parent" in entry]

    elsewhere = shutil.copytree(unclosed / "study", tmp_path / "elsewhere")
    assert ids(elsewhere) == ids(unclosed / "study") != []


def test_a_file_that_was_tagged_before_its_picture_was_hashed_keeps_its_label(create, tmp_path):
    tagged = draw_noise(tmp_path / "pool" / "tagged.jpg", 0)
    replaced = draw_noise(tmp_path / "pool" / "replaced.jpg", 1)
    study = create(tagged.parent)
    while question := study.next_question():
        study.answer(question, "nv")
    study.close()
    run_sql(study.path / "study.sqlite", "UPDATE images SET picture = NULL")  # As a migration leaves them.
    tag_jpeg(tagged, "follow up")
    draw_noise(replaced, 2)
    with Study.open(study.path) as reopened:
        assert list(labels_of(reopened)) == ["tagged.jpg"]


def test_an_old_study_with_a_bad_value_is_not_written_and_comes_back_from_a_backup(unclosed):
    folder = unclosed / "study"
    run_sql(folder / "study.sqlite", "UPDATE questions SET role = 'nev' WHERE id = 1")
    backups = sorted((folder / "backups").iterdir())
    with pytest.raises(StudyDamagedError):
        Study.open(folder)
    assert sorted((folder / "backups").iterdir()) == backups
    Study.restore(folder)
    with Study.open(folder) as study:
        assert_whole(study, unclosed)


def test_answers_from_a_computer_that_was_not_upgraded_are_told_of_once(unclosed):
    folder = unclosed / "study"
    journal = folder / "backups" / "journal.jsonl"
    theirs = journal.read_bytes()
    shutil.rmtree(folder / "backups")
    shutil.copyfile(unclosed / "older.sqlite", folder / "study.sqlite")
    Study.open(folder).close()
    journal.write_bytes(theirs)
    with Study.open(folder) as study:
        assert study.recovery.missing == 15
    with Study.open(folder) as study:
        assert study.recovery is None


@pytest.mark.parametrize(("fingerprint", "keeps_label"), [("01", True), ("02", False)])
def test_a_label_that_format_1_lost_to_a_metadata_edit_comes_back(fingerprint, keeps_label, tmp_path):
    fixture = copy_of(1, tmp_path)
    name = next(row["image"] for row in read_rows(fixture / "labels.csv") if row["source"] == "expert")
    file = fixture / "images" / name
    file.write_bytes(file.read_bytes() + b"tag")
    # What a scan by format 1 then saved: another image under the same name.
    run_sql(
        fixture / "study" / "study.sqlite",
        f"""
        INSERT INTO sketches SELECT id, x'{"01" * 256}' FROM images WHERE last_path = '{name}';
        INSERT INTO images VALUES (40, '{hashlib.sha256(file.read_bytes()).hexdigest()}', '{name}');
        INSERT INTO sketches VALUES (40, x'{fingerprint * 256}');
        UPDATE files SET image = 40 WHERE path = '{name}';
        """,
    )
    with Study.open(fixture / "study") as study:
        assert (name in labels_of(study)) == keeps_label
