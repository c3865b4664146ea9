"""Uses every name, keyword and option of docs/reference.md. The last test holds the page to this file."""

import ast
import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import torch
from helpers import ROOT, answer_truly, answers_of, labels_of, make_dispute, read_rows, tire, write_table

import bal_desktop
import bal_desktop.study.saved_model
from bal_desktop import Study, preferences
from bal_desktop.acquisition import Candidates
from bal_desktop.cli import main
from bal_desktop.cli.parser import COMMANDS
from bal_desktop.demo.practice import CLASSES
from bal_desktop.study import DeferredRunner, Listener


@pytest.fixture
def command(capsys):
    def command(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr().out

    return command


@pytest.fixture
def names(own_images):
    return sorted(file.name for file in own_images.iterdir())


@pytest.fixture
def patients(names, tmp_path):
    rows = [(name, index // 2) for index, name in enumerate(names)]
    return write_table(tmp_path / "patients.csv", rows, ["image", "patient_id"])


@pytest.fixture
def more_images(images, truth, tmp_path):
    """A folder with one image that is not among `own_images`."""
    folder = tmp_path / "more"
    folder.mkdir()
    shutil.copy(images / list(truth)[-1], folder)
    return folder


@pytest.fixture
def labelled(create, own_images, truth, tiny_backbone):
    """A study of twelve answered images, with a model that is quick to run and to export."""
    study = create(own_images, backbone=tiny_backbone)
    answer_truly(study, truth, 12)
    return study


def table_of(names, truth, file):
    return write_table(file, [(name, truth[name]) for name in names])


def other_csv(file):
    """Write a table that is no earlier export, so that only overwriting replaces it."""
    return write_table(file, [(1, 2)], ["x", "y"])


def leave_open_on_another_computer(study):
    study.close()
    (study.path / "study.holder").write_text(json.dumps(["another-computer", "colleague"]))


def damage(study):
    study.close()
    (study.path / "study.sqlite").write_bytes(b"not a database")


# Commands


def test_each_command_has_help(capsys):
    for name in COMMANDS:
        with pytest.raises(SystemExit, match="0"):
            main([name, "--help"])
        assert f"usage: bal-desktop {name}" in capsys.readouterr().out


def test_evaluate_as_a_command_and_in_python(command, labelled, more_images, truth, tmp_path):
    (name,) = (file.name for file in more_images.iterdir())
    table = table_of([name], truth, tmp_path / "truth.csv")
    details = write_table(tmp_path / "details.csv", [(name, "P17", "back")], ["image", "patient_id", "site"])
    cases = other_csv(tmp_path / "cases.csv")
    printed = command(
        "evaluate",
        labelled.path,
        more_images,
        f"--truth={table}",
        f"--groups={details}",
        f"--columns={details}",
        "--by=site",
        "--malignant=mel",
        "--other-clinic",
        f"--cases={cases}",
        "--overwrite",
        "--json",
    )
    assert json.loads(printed)["by"]["site"]["back"]["cases"] == 1
    assert read_rows(cases)[0]["by_site"] == "back"

    evaluation = labelled.evaluate(
        more_images, table, groups=details, tables=(), by=["site"], malignant=["mel"], other_clinic=False
    )
    assert [(case.files[0].path, case.truth) for case in evaluation.cases] == [(name, truth[name])]
    assert (evaluation.left_out, len(evaluation.tables), list(evaluation.columns)) == ({}, 2, ["site"])
    overall = evaluation.overall
    own = evaluation.by("site")["back"].classes[truth[name]]
    figures = [overall.balanced_accuracy, overall.accuracy, overall.unfamiliar, overall.malignant.auc]
    figures += [own.sensitivity, own.specificity, own.ppv, own.npv]
    assert [figure.estimate for figure in figures] == [None] * 8
    assert own.sensitivity.rows.tolist() == [0]
    evaluation.write_cases(tmp_path / "again.csv", by=["site"], overwrite=False)
    assert read_rows(tmp_path / "again.csv")[0]["label"] == read_rows(cases)[0]["label"]

    labelled.export("model", tmp_path / "model")
    assert bal_desktop.study.saved_model.evaluate_with(tmp_path / "model", more_images, table).overall.cases == 1


def test_the_windows_commands_launch_it(command, own_images, monkeypatch):
    launches = []
    monkeypatch.setattr("bal_desktop.gui.launch", lambda path=None, demo=False: launches.append((path, demo)))
    command()
    command(own_images)
    command("demo")
    assert launches == [(None, False), (own_images, False), (None, True)]


def test_new_takes_its_tables_and_method(command, own_images, names, truth, patients, tiny_backbone, tmp_path):
    folder = tmp_path / "skin"
    command(
        "new",
        folder,
        f"--images={own_images}",
        "--classes=mel,nv,bcc,bkl",
        f"--reference={table_of(names[:2], truth, tmp_path / 'reference.csv')}",
        f"--labels={table_of(names[2:5], truth, tmp_path / 'labels.csv')}",
        f"--groups={patients}",
        "--strategy=bald",
        "--learner=head-ensemble",
        f"--backbone={tiny_backbone}",
        "--device=cpu",
        "--batch-size=7",
        "--seed=3",
        f"--cache={tmp_path / 'features'}",
        "--no-turn-repeats",
    )
    with Study.open(folder) as study:
        assert study.summary().references == 2
        assert study.summary().imported == 3
        assert len(set(study.snapshot().pool.group)) == 6
        settings = study.settings
    assert settings.strategy == "bald"
    assert settings.learner == "head-ensemble"
    assert Path(settings.backbone) == tiny_backbone
    assert settings.device == "cpu"
    assert settings.batch_size == 7
    assert settings.seed == 3
    assert Path(settings.cache) == tmp_path / "features"
    assert not settings.turn_repeats


def test_new_turns_the_repeats_of_other_classes_when_asked(command, own_images, tmp_path):
    command("new", tmp_path / "cells", f"--images={own_images}", "--classes=round,long", "--turn-repeats")
    with Study.open(tmp_path / "cells") as study:
        assert study.settings.turn_repeats


def test_add_takes_images_and_tables(command, create, own_images, more_images, names, truth, patients, tmp_path):
    study = create(own_images)
    study.close()
    command(
        "add",
        study.path,
        f"--images={more_images}",
        f"--reference={table_of(names[:2], truth, tmp_path / 'reference.csv')}",
        f"--labels={table_of(names[2:5], truth, tmp_path / 'labels.csv')}",
        f"--groups={patients}",
    )
    with Study.open(study.path) as reopened:
        summary = reopened.summary()
        assert len(set(reopened.snapshot().pool.group)) == 7
    assert summary.images == 13
    assert summary.references == 2
    assert summary.imported == 3


def test_status_counts_a_study_that_is_open(command, create, own_images, names):
    shutil.copy(own_images / names[0], own_images / "copy.jpg")
    study = create(own_images)
    for answer in ("nv", "mel", "other", "unsure", "unusable"):
        study.answer(study.next_question(), answer)
    assert "2 settled" in command("status", study.path)
    status = json.loads(command("status", study.path, "--json"))
    counts = {
        "images": 12,
        "answers": 5,
        "settled": 2,
        "open": 0,
        "disputed": 0,
        "other": 1,
        "unsure": 1,
        "unusable": 1,
    }
    assert {name: status[name] for name in counts} == counts
    assert status["accuracy"] is status["model_agreement"] is status["forecast"] is None
    assert "proficiency" not in status
    assert (status["consistency"], status["missed"], status["lifted"]) == (None, 0, 0)
    assert (status["left_out"], status["class_shares"], status["outlook"]) == ([], {}, "too-early")


def test_export_and_predict_replace_another_table_only_when_told_to(command, labelled, own_images, tmp_path):
    labels = other_csv(tmp_path / "labels.csv")
    command("export", labelled.path, "--labels", labels, status=1)
    command("export", labelled.path, "--labels", labels, "--model", tmp_path / "model", "--overwrite")
    assert len(read_rows(labels)) == 12
    for source in (labelled.path, tmp_path / "model"):
        out = other_csv(tmp_path / "predictions.csv")
        command("predict", source, own_images, "--out", out, status=1)
        command("predict", source, own_images, "--out", out, "--overwrite")
        assert len(read_rows(out)) == 12


def test_simulate_prints_a_table(command, own_images, more_images, truth, tiny_backbone, tmp_path):
    table = write_table(tmp_path / "truth.csv", truth.items())
    printed = command(
        "simulate",
        f"--images={own_images}",
        f"--truth={table}",
        f"--test-images={more_images}",
        f"--test-truth={table}",
        "--answers=10",
        f"--backbone={tiny_backbone}",
    )
    assert re.search(r"\| Seeds +\| 10 ", printed)


def test_the_doctor_follows_the_variables_and_the_weights_option(command, tmp_path, monkeypatch):
    monkeypatch.setenv("BAL_DESKTOP_FLOAT32", "1")
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    printed = command("doctor", status=1)
    assert "float32, as BAL_DESKTOP_FLOAT32 is set" in printed
    assert re.search("Weights +FAILED", printed)
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", "")
    assert re.search("Weights +FAILED", command("doctor", "--weights", tmp_path, status=1))


def test_the_home_variable_says_where_preferences_go(tmp_path, monkeypatch):
    monkeypatch.setenv("BAL_DESKTOP_HOME", str(tmp_path))
    preferences.remember_study(tmp_path / "skin")
    assert (tmp_path / "preferences.json").is_file()


@pytest.mark.skipif(sys.platform == "win32", reason="it reads POSIX permissions")
def test_a_study_is_shared_with_a_group_or_with_everybody(command, create, own_images):
    study = create(own_images)
    group = study.path.group()

    def permissions():
        return study.path.stat().st_mode & 0o777

    command("share", study.path, "--group", group)
    assert permissions() == 0o770
    study.share()
    assert permissions() == 0o777
    study.share(group=group)
    assert permissions() == 0o770
    command("share", study.path)
    assert permissions() == 0o777


def test_repair_restores_takes_over_and_relocates(command, create, own_images, truth, tmp_path):
    study = create(own_images)
    answer_truly(study, truth, 3)
    damage(study)
    assert "restored, with 3 answers" in command("repair", study.path)
    leave_open_on_another_computer(study)
    moved = own_images.rename(tmp_path / "moved")
    command("repair", study.path, status=1)
    command("repair", study.path, "--take-over", "--images", moved)
    with Study.open(study.path) as repaired:
        assert repaired.next_question().path.parent == moved


# Opening and closing


def test_importing_study_loads_neither_qt_nor_torch():
    program = "import sys; from bal_desktop import Study; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "PySide6"} & set(loaded)


def test_create_takes_every_option(own_images, names, truth, patients, tiny_backbone, tmp_path):
    study = Study.create(
        tmp_path / "skin",
        own_images,
        CLASSES,
        reference=table_of(names[:2], truth, tmp_path / "reference.csv"),
        groups=patients,
        seed=3,
        strategy="bald",
        learner="head-ensemble",
        backbone=tiny_backbone,
        device="cpu",
        batch_size=4,
        cache=tmp_path / "features",
        turn_repeats=False,
        expert="Ada",
    )
    with study:
        study.retrain()
        assert any((tmp_path / "features").iterdir())
        assert study.summary().references == 2
        assert len(set(study.snapshot().pool.group)) == 6
        assert len(study.batch_of(study.next_question())) == 4
        assert study.expert == "Ada"
        settings = study.settings
    assert settings.seed == 3
    assert settings.strategy == "bald"
    assert settings.learner == "head-ensemble"
    assert Path(settings.backbone) == tiny_backbone
    assert settings.device == "cpu"
    assert not settings.turn_repeats


def test_one_program_writes_while_others_read(create, own_images):
    study = create(own_images)
    study.answer(study.next_question(), "nv")
    with Study.open(study.path, read_only=True) as reader:
        assert reader.answers == 1
    with pytest.raises(bal_desktop.BalError, match="already open"):
        Study.open(study.path)
    leave_open_on_another_computer(study)
    with Study.open(study.path, take_over=True) as taken:
        assert taken.recovery is None


def test_an_older_file_is_caught_up_and_a_damaged_one_restored(create, own_images, truth):
    study = create(own_images)
    file = study.path / "study.sqlite"
    older = file.read_bytes()
    answer_truly(study, truth, 3)
    study.close()
    file.write_bytes(older)
    with Study.open(study.path) as reopened:
        assert reopened.recovery.recovered == 3
        assert reopened.recovery.missing == 0
    damage(reopened)
    restored = Study.restore(study.path)
    assert restored.answers == 3
    assert (restored.kept_in / "study.sqlite").read_bytes() == b"not a database"


def test_relocate_follows_the_images(create, own_images, tmp_path):
    study = create(own_images)
    moved = own_images.rename(tmp_path / "moved")
    study.relocate(moved)
    assert study.next_question().path.parent == moved


# Asking and answering


def test_an_answer_is_given_undone_and_redone_with_its_flag_and_note(create, own_images):
    study = create(own_images)
    question = study.next_question()
    assert question.path.parent == own_images
    assert question.role in ("new", "check")
    assert question.turn == 0
    assert study.undo() is None
    study.answer(question, "nv", seconds=4.2)
    study.flag(question)
    study.note(question, "Look again")
    assert study.undo() == question
    assert study.redo() == question
    assert study.redo() is None
    (row,) = answers_of(study)
    assert row["batch"] == str(question.batch)
    assert row["seconds"] == "4.2"
    assert row["withdrawn"] == "false"
    assert row["flagged"] == "true"
    assert row["note"] == "Look again"


def test_break_advice_is_given_and_dismissed(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60, retrain=True)
    assert not study.break_advised
    tire(study, truth)
    assert study.break_advised
    study.dismiss_break_advice()
    assert not study.break_advised


def test_the_reports_describe_the_answers_and_the_model(create, truth, reference, cache):
    study = create(reference=reference, cache=cache, expert="Ada")
    answer_truly(study, truth, 40)
    study.next_question()  # Feedback comes between two batches.
    last = study.retrain()
    assert last.answers == 40
    assert last.trained_on > 24
    assert last.accuracy.low <= last.accuracy.value <= last.accuracy.high
    assert last.accuracy.cases == 24
    assert last.agreement is None  # Eight checks are too few.
    assert last.measures.gaps == ()
    assert study.rounds() == [last]

    summary = study.summary()
    assert summary.class_shares == {}
    assert summary.images == 160
    assert summary.answers == 40
    assert summary.statuses["disputed"] == 0
    assert summary.warnings == []

    outlook = study.outlook()
    assert outlook.verdict.name == "TOO_EARLY"
    assert outlook.gain == outlook.margin == 0

    (feedback,) = study.feedback()
    assert feedback.matched == feedback.controls > 0
    report = study.expert_report(expert="Ada")
    assert report.on_controls == feedback.overall
    assert report.self_agreement is None
    assert [sitting.answers for sitting in report.sittings] == [40]
    assert report.repeats == []

    results = study.results()
    assert results.on_references
    assert results.measures.accuracy == last.accuracy
    assert results.cases.truth.shape == (24,)
    assert results.cases.probs.shape == (24, 4)


def test_two_readers_are_compared_and_their_labels_are_cut(command, create, truth, reference, tmp_path):
    study = create(reference=reference, expert="Ada", fields=["confidence"])
    asked = answer_truly(study, truth, 60)
    paths = study.snapshot().pool.paths
    study.begin_sitting("Ben")
    answer_truly(study, truth, study.ask_next(paths.index(q.path.name) for q in asked[:20] if q.role != "control"))

    agreement = study.agreement()
    (pair,) = agreement.pairs
    assert (pair.readers, pair.kappa.value, agreement.alpha.value) == (("Ada", "Ben"), 1, 1)
    assert pair.samples == study.agreement(sample="chosen").samples
    assert not any(study.agreement(sample=sample).pairs for sample in ("random", "disputed", "controls"))
    assert study.agreement(field=agreement.fields[0]).alpha is None
    ada, _ = study.on_references(results=None)
    assert (ada.reader, ada.own.value, ada.model) == ("Ada", 1, None)

    status = json.loads(command("status", study.path, "--json"))
    (printed,) = status["agreement"]
    assert (printed["readers"], printed["cases"], printed["samples"]) == (["Ada", "Ben"], pair.cases, pair.samples)
    assert printed["low"] < printed["kappa"] == printed["high"] == status["alpha"]["value"]
    wrong = study.label_quality().wrong
    assert status["wrong_share"]["expected"] == wrong.expected < wrong.at_most

    study.export("labels", tmp_path / "certain.csv", min_confidence=1)
    assert len(read_rows(tmp_path / "certain.csv")) == study.label_quality(min_confidence=1).images == 24
    command("export", study.path, "--package", tmp_path / "package", "--min-confidence=2", status=1)


# Exports and predictions


def test_each_export_method_overwrites_when_told_to(labelled, tmp_path):
    assert "isic_confidence.csv" in labelled.export("isic", other_csv(tmp_path / "isic.csv"), overwrite=True)
    labelled.export_labels(other_csv(tmp_path / "labels.csv"), overwrite=True)
    labelled.export_answers(other_csv(tmp_path / "answers.csv"), overwrite=True)
    labelled.export_scores(other_csv(tmp_path / "scores.csv"), overwrite=True)
    for name in ("isic", "labels", "answers", "scores"):
        assert len(read_rows(tmp_path / f"{name}.csv")) == 12


def test_a_study_and_its_exported_model_predict_a_folder(labelled, own_images, names, tmp_path):
    labelled.export("model", tmp_path / "model")
    predicted = labelled.predict(own_images, other_csv(tmp_path / "by_study.csv"), overwrite=True)
    assert predicted.images == 12
    assert predicted.skipped == []
    assert bal_desktop.study.saved_model.predict_with(tmp_path / "model", own_images, tmp_path / "p.csv") == predicted
    predictions = labelled.probabilities(own_images)
    assert predictions.paths == names
    assert predictions.probs_nc.shape == (12, 4)
    assert predictions.label_n.shape == (12,)
    assert predictions.unfamiliar_n is None


# Changing a study


def test_a_reader_records_fields_corrects_and_ends_a_sitting(create, own_images, command, tmp_path):
    signs = bal_desktop.Field(name="Signs", kind="ticks", options=["ulcer"])
    study = create(own_images, fields=["confidence", "second-choice", "management", "seven-point"])
    study.change(
        fields=["confidence", signs, bal_desktop.Field("Size", "text"), bal_desktop.Field("Q", "choice", ["a", "b"])]
    )
    study.sitting.set_target(answers=None, minutes=1)
    study.skip(study.next_question())
    question = study.next_question()
    shown = study.presentation(question)
    assert ([view.path for view in shown.views], shown.facts, shown.is_whole_case) == ([question.path], (), False)
    study.answer(question, "other", 60, fields={"other-diagnosis": "Poroma", "Signs": ["ulcer"]}, whole_case=False)
    left = study.sitting.workload()
    assert (left.answers_left, left.seconds_left, left.is_reached) == (None, 0, True)
    study.sitting.begin_break()
    assert not study.sitting.end_break()
    summary = study.sitting.end()
    assert (summary.answers, summary.seconds, summary.by_answer) == (1, 60, {"other": 1})
    assert [miss.diagnosis for miss in study.sitting.study_misses()] == []

    study.review.correct(path=question.path.name, answer="nv", fields=None)
    study.my_answers.flag(question, flagged=True)
    study.my_answers.note(case=question, text="6 mm")
    (case,) = study.my_answers.cases()
    assert (case.answer, case.fields, case.note, case.flagged) == ("nv", {"Signs": ["ulcer"]}, "6 mm", True)
    assert study.review.undo(correction=True) == question.path

    command("new", tmp_path / "new", "--images", own_images, "--classes", "a,b", "--fields", "management")
    command("export", tmp_path / "new", "--follow-up", tmp_path / "list.csv")
    assert (tmp_path / "list.csv").read_text().strip().endswith("note,management")


def test_every_setting_is_changed_and_logged(create, reference, truth, tiny_backbone, tmp_path):
    study = create(reference=reference, device="auto")
    ages = write_table(tmp_path / "ages.csv", [(name, 40) for name in truth], ["image", "age"])
    assert study.edit.add_columns(ages) == ["age"]
    study.change(
        strategy="bald", learner="head", backbone=tiny_backbone, device="cpu", batch_size=5, turn_repeats=False
    )
    study.change(test_references=True)
    study.change(keys={"mel": "m"})
    study.change(operating_point=("mel", 0.95))
    study.change(shown_columns=["age"], show_views=False)
    for mix in ("pool", dict.fromkeys(CLASSES, 1), "equal"):
        study.change(mix=mix)
    assert {change.name for change in study.changes} == {
        "strategy",
        "learner",
        "backbone",
        "device",
        "batch_size",
        "turn_repeats",
        "test_references",
        "keys",
        "operating_point",
        "shown_columns",
        "show_views",
        "mix",
    }
    study.change(operating_point=None)
    assert study.changes[-1].before == ["mel", 0.95]
    assert study.changes[-1].after is None


def test_images_and_tables_are_added(create, own_images, more_images, names, truth, patients, tmp_path):
    study = create(own_images)
    study.edit.add_images(folder=more_images)
    assert study.summary().images == 13
    assert study.edit.add_groups(patients) == 12
    assert study.edit.add_references(table_of(names[:2], truth, tmp_path / "reference.csv")) == 2
    coded = write_table(tmp_path / "coded.csv", [(names[2], 0, 1)], ["image", "first", "second"])
    table = bal_desktop.TableFile(coded, label_column="first", mapping={"0": "bkl"})
    assert study.edit.import_labels(table) == 1
    assert labels_of(study)[names[2]]["label"] == "bkl"


def test_tables_serve_several_uses_and_are_accounted_for(create, own_images, more_images, names, truth, tmp_path):
    rows = [(names[0], "mel", "IL_4711", 50), (names[1], "", "IL_4712", 60), ("lost.jpg", "nv", "IL_4713", 70)]
    file = write_table(tmp_path / "all.csv", rows, ["image", "dx", "lesion_id", "age"])
    table = bal_desktop.TableFile(file, uses=["ids", "references", "columns"], shown_columns=["age"])
    study = create(own_images, labels=table_of(names[2:4], truth, tmp_path / "labels.csv"), tables=[table])
    assert [account.matched for account in study.imports] == [2, 1, 2, 2]
    account = study.imports[1]
    assert (account.rows, account.columns["classes"]) == (3, "dx")
    assert (account.unmatched.total, account.unmatched.examples) == (1, ("row 4 (“lost.jpg”)",))
    assert [rows.total for rows in account.left_out.values()] == [1]

    later = table_of(list(truth)[-1:], truth, tmp_path / "later.csv")
    (account,) = study.edit.add_tables([bal_desktop.TableFile(later, uses=["labels"])], images=more_images)
    assert (account.matched, study.summary().imported) == (1, 3)


def test_classes_are_added_renamed_and_merged(create, own_images):
    study = create(own_images, ["a", "b"])
    study.edit.add_class("c")
    study.edit.rename_class("a", "d")
    study.edit.merge_classes("b", "c")
    assert study.classes == ("d", "c")


# Reviewing


def test_an_inspected_image_is_asked_next_and_its_answer_is_not_blind(create, own_images):
    study = create(own_images)
    file, _ = study.inspect().file_of(5)
    study.review.reveal([5])
    assert study.ask_next([5]) == 1
    study.answer(study.next_question(), "nv")
    (row,) = answers_of(study)
    assert row["image"] == file.name
    assert row["blind"] == "false"


def test_a_dispute_goes_to_a_second_reader_and_is_decided(create, truth):
    study = create()
    name, given = make_dispute(study, truth)
    (case,) = study.review.disputed()
    assert case.path.name == name
    assert [answer.value for answer in case.answers] == given
    study.begin_sitting(expert="Second reader", only_disputed=True)
    assert study.next_question().path.name == name
    study.review.decide(case, "bcc", fields=None)
    assert labels_of(study)[name]["label"] == "bcc"


def test_a_batch_and_a_sitting_are_discarded_and_restored(create, own_images):
    study = create(own_images)
    study.answer(study.next_question(), "nv")
    (row,) = answers_of(study)
    study.review.discard(batch=int(row["batch"]))
    assert len(labels_of(study)) == 0
    study.review.restore(batch=int(row["batch"]))
    assert len(labels_of(study)) == 1
    study.review.discard(sitting=int(row["sitting"]))
    assert len(labels_of(study)) == 0
    study.review.restore(sitting=int(row["sitting"]))
    assert len(labels_of(study)) == 1


def test_a_reference_is_retired(create, reference):
    study = create(reference=reference)
    first = study.review.references()[0]
    study.review.retire(first)
    assert [case.path for case in study.review.references() if case.retired] == [first.path]


def test_a_reference_is_corrected(create, reference):
    study = create(reference=reference)
    first = study.review.references()[0]
    study.review.correct_reference(first, diagnosis="bkl", reason="Amended report")
    assert study.review.references()[0].reference == "bkl"


# The loop, and what needs no study


def test_the_loop_asks_the_same_with_fewer_rounds_when_it_does_not_plot(create, truth, reference, cache):
    class RoundCounter(Listener):
        rounds = 0

        def round_applied(self):
            self.rounds += 1

    def ask(listener, *, plot_rounds):
        study = create(reference=reference, cache=cache)
        runner = DeferredRunner()
        study.loop.start(runner, listener, plot_rounds=plot_rounds)
        asked = []
        for _ in range(25):
            study.next_question()
            runner.run_pending()
            question = study.next_question()
            study.answer(question, truth[question.path.name])
            asked.append(question.path)
        return asked, len(study.rounds())

    counter = RoundCounter()
    asked_with_plots, plotted = ask(counter, plot_rounds=True)
    asked_without, unplotted = ask(Listener(), plot_rounds=False)
    assert asked_without == asked_with_plots
    assert 0 < unplotted < plotted <= counter.rounds


def test_strategies_run_on_tensors():
    # The two samples agree on the first image, and disagree ever more on the others.
    first_sample = torch.tensor([[0.5, 0.5], [0.7, 0.3], [0.99, 0.01]])
    probs = torch.stack([first_sample, 1 - first_sample], dim=1)
    candidates = Candidates.of(probs, torch.eye(3), torch.ones(1, 3), torch.ones(2))
    assert bal_desktop.acquisition.choose("bald", candidates, 2) == [2, 1]
    assert bal_desktop.acquisition.batchbald(probs, 2, joint_samples=100, seed=1, groups=[0, 1, 1]) == [2, 0]


def test_sending_and_merging(labelled, command, tmp_path):
    colleagues = labelled.colleagues
    sent = colleagues.send(tmp_path / "sent", "Ben", cases="answered")
    assert (sent.cases, sent.controls, sent.images) == (12, 0, 12)
    with Study.open(sent.folder) as colleague:
        colleague.answer(colleague.next_question(), "other")
    preview = colleagues.preview(sent.folder)
    assert [(match.theirs, match.ours) for match in preview.readers + preview.classes] == [("Ben",) * 2, ("other",) * 2]
    report = colleagues.merge(sent.folder, readers={"Ben": "Bea"}, classes={}, other_study=False, anew=False)
    assert (report.answers, report.known, report.without_image) == (1, 0, 0)
    colleagues.discard(1)
    assert [(merge.number, merge.answers, merge.is_discarded) for merge in colleagues.merges] == [(1, {"Bea": 1}, True)]
    colleagues.restore(1)
    labelled.begin_sitting(expert="Cy", only_disputed=False, overlap=0.5)
    assert labelled.next_question().role == "new"

    home = labelled.path
    assert "Wrote 1 case" in command("send", home, tmp_path / "disputed", "--reader", "Di", "--cases", "disputed")
    labelled.close()
    assert "nothing new" in command(
        "merge", home, sent.folder, "--reader", "Ben=Bea", "--class", "nv=nv", "--other-study", "--anew"
    )
    assert "discarded" in command("merge", home, "--discard", 1)
    assert "counts" in command("merge", home, "--restore", 1)


def test_an_image_is_loaded(own_images, names):
    assert bal_desktop.images.load(own_images / names[0]).mode == "RGB"


# The page against this file

NOT_NAMES = {"None", "python3 packaging/run.py", "bal-desktop", "huggingface.co/timm/vit_small_patch14_dinov2.lvd142m"}
OPTION = re.compile(r"--[a-z][-a-z]*")


def code_spans(line):
    return [span for span in re.findall(r"`([^`]+)`", line) if span not in NOT_NAMES]


def uses_in(tree):
    """Return the names and constants in some code, each call as "name()", and each keyword as "name(keyword=)"."""
    uses = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func).rpartition(".")[2]
            uses.add(f"{name}()")
            for keyword in node.keywords:
                uses.add(keyword.arg)
                uses.add(f"{name}({keyword.arg}=)")
        elif isinstance(node, ast.Attribute):
            uses.add(node.attr)
        elif isinstance(node, ast.FunctionDef | ast.alias):
            uses.add(node.name)
        elif isinstance(node, ast.Constant):
            uses.add(node.value)
    return uses


def options_by_command(tree):
    """Return the options that are written out in the calls of `command`."""
    options = defaultdict(set)
    for node in ast.walk(tree):
        is_command = isinstance(node, ast.Call) and ast.unparse(node.func) == "command"
        if is_command and node.args and isinstance(node.args[0], ast.Constant):
            options[node.args[0].value].update(OPTION.findall(ast.unparse(node)))
    return options


def promised_by(span):
    """Return what the tests must use for a span of Python. The page's values and positional names are examples."""
    if "(" in span:
        uses = uses_in(ast.parse(span.replace("…", "...")))
        return {use for use in uses if str(use).endswith(")")}
    if span.startswith('"'):
        return {span.strip('"')}
    if span.startswith(("bal_desktop.", "Study.")):
        return {span.rpartition(".")[2]}
    return {span}


def unused_in(page):
    """List the names, keywords, commands and options of a page that no test in this file uses."""
    tree = ast.parse(Path(__file__).read_text("utf-8"))
    used = uses_in(tree)
    options = options_by_command(tree)
    any_option = {"--help"}.union(*options.values())
    unused = []
    # The fenced examples are run whole, by test_docs.py.
    for line in re.sub(r"```.*?```", "", page, flags=re.DOTALL).splitlines():
        spans = code_spans(line)
        row = re.match(r"\| `bal-desktop (\w+)", line)
        if row and row[1] not in options:
            unused.append(row[1])
        allowed = options.get(row[1], set()) if row else any_option
        unused += [option for option in OPTION.findall(" ".join(spans)) if option not in allowed]
        for span in spans:
            if "--" not in span and not span.startswith("bal-desktop"):
                unused += sorted(promised_by(span) - used)
    return unused


def test_these_tests_use_everything_on_the_page():
    assert unused_in((ROOT / "docs" / "reference.md").read_text("utf-8")) == []


@pytest.mark.parametrize(
    "line",
    [
        "| `bal-desktop forget STUDY` |",
        "| `bal-desktop status STUDY` | Takes `--overwrite` |",
        "With `--quietly`",
        "| `review.forget(case)` |",
        "| `undo(overwrite=False)` |",
        "It has a `colour`",
    ],
)
def test_something_new_on_the_page_is_noticed(line):
    assert len(unused_in(line)) == 1
