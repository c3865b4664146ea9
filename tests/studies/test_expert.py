"""Fatigue, repeats, readers and review, through Study."""

import json
from collections import Counter, defaultdict
from itertools import pairwise
from random import Random

import pytest
from helpers import answer_truly, answers_of, labels_of, make_dispute, read_rows, tire, write_table

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.demo.practice import CLASSES, draw_practice_images


@pytest.fixture
def study(create, reference, cache):
    return create(reference=reference, cache=cache)


@pytest.mark.parametrize("seed", range(3))
def test_a_tired_stretch_brings_advice_and_comes_back_after_the_break(seed, create, reference, cache, truth):
    study = create(reference=reference, cache=cache, seed=seed)
    asked = answer_truly(study, truth, 50, retrain=True)
    assert not study.break_advised
    tired = tire(study, truth)
    assert study.break_advised
    study.begin_sitting()
    assert not study.break_advised
    asked += tired + answer_truly(study, truth, 1000, retrain=True)
    assert {image: row["label"] for image, row in labels_of(study).items()} == truth
    rows = answers_of(study)
    wrong = [row for row in rows if row["answer"] != truth[row["image"]] and row["role"] == "new"]
    assert min(float(row["lapse_probability"]) for row in wrong) > 0.5
    assert {row["sitting"] for row in rows if row["role"] == "repeat"} == {"2"}
    last_first_ask = max(place for place, question in enumerate(asked) if question.role in ("new", "check"))
    seen = defaultdict(list)
    for place, question in enumerate(asked):
        seen[question.path].append((place, question.turn))
    for asks in seen.values():
        assert len({turn for _, turn in asks}) == len(asks) <= 3
        assert asks[0][1] == 0
        for (earlier, _), (later, _) in pairwise(asks):
            assert later - earlier >= (30 if later < last_first_ask else 10)
    report = study.expert_report()
    assert report.sittings[0].tired[:30].max() < 0.5 < report.sittings[0].tired[-1]
    assert "tired" in {repeat.reason for repeat in report.repeats}
    assert report.repeat_curves.log_loss[-1] < report.repeat_curves.log_loss[0] / 2
    assert report.repeat_curves.entropy[-1] < report.repeat_curves.entropy[0]


def test_advice_can_be_dismissed(study, truth):
    answer_truly(study, truth, 40, retrain=True)
    tire(study, truth)
    assert study.break_advised
    study.dismiss_break_advice()
    answer_truly(study, dict.fromkeys(truth, "bcc"), 10)
    assert not study.break_advised


def test_images_that_are_not_lesions_are_never_turned(create, truth):
    digits = {name: str(CLASSES.index(label)) for name, label in truth.items()}
    asked = answer_truly(create(classes=list("0123")), digits, 100)
    assert len({question.path for question in asked}) < len(asked)
    assert {question.turn for question in asked} == {0}


def test_controls_grow_fewer_while_all_is_well(study, truth):
    roles = [question.role for question in answer_truly(study, truth, 120, retrain=True)]
    assert roles[:40].count("control") > roles[80:].count("control")


def test_a_long_pause_starts_a_sitting_and_reopening_does_not(study):
    study.answer(study.next_question(), "nv", seconds=3)
    study.close()
    with Study.open(study.path) as reopened:
        for seconds in (3, 900, 3):
            reopened.answer(reopened.next_question(), "nv", seconds=seconds)
        assert [row["sitting"] for row in answers_of(reopened)] == ["1", "1", "2", "2"]


@pytest.mark.parametrize("part", [{"batch": 2}, {"sitting": 2}])
def test_the_model_follows_a_discard_and_a_restore(study, truth, part):
    answer_truly(study, truth, 20)
    labels_before, trained_before = set(labels_of(study)), study.retrain().trained_on
    study.begin_sitting()
    answer_truly(study, truth, 20)
    labels, trained = labels_of(study), study.retrain().trained_on
    study.review.discard(**part)
    assert (set(labels_of(study)), study.retrain().trained_on) == (labels_before, trained_before)
    assert [row["withdrawn"] for row in answers_of(study)] == ["false"] * 20 + ["true"] * 20
    study.close()
    with Study.open(study.path) as reopened:
        reopened.review.restore(**part)
        assert (labels_of(reopened), reopened.retrain().trained_on) == (labels, trained)


def test_discarded_images_are_asked_again(create, truth):
    study = create()
    answer_truly(study, dict.fromkeys(truth, "bcc"), 20)
    study.review.discard(batch=1)
    answer_truly(study, truth, 1000)
    assert {image: row["label"] for image, row in labels_of(study).items()} == truth
    with pytest.raises(BalError, match="no answers in batch 99"):
        study.review.discard(batch=99)


def test_a_dispute_is_decided_openly(create, truth):
    study = create()
    image, given = make_dispute(study, truth)
    (case,) = study.review.disputed()
    assert (case.path.name, [answer.value for answer in case.answers]) == (image, given)
    assert labels_of(study)[image]["status"] == "disputed"
    answered = study.answers
    for decision in ("other", given[1]):
        study.review.decide(case, decision)
    assert (study.review.disputed(), study.answers) == ([], answered)
    assert [labels_of(study)[image][key] for key in ("label", "status")] == [given[1], "settled"]
    assert [answers_of(study)[-1][key] for key in ("role", "answer")] == ["review", given[1]]
    assert study.undo().role != "review"


def test_a_second_reader_is_given_just_the_disputes_and_sees_no_answer(create, truth):
    study = create()
    image, given = make_dispute(study, truth)
    earlier = answer_truly(study, truth, 1)[0]
    study.begin_sitting("Second reader", only_disputed=True)
    assert study.review.disputed() == []
    assert not study.can_undo
    assert earlier not in study.batch_of(earlier)
    with pytest.raises(BalError, match="Another reader"):
        study.answer(earlier, "nv")
    assert [question.path.name for question in answer_truly(study, {image: given[2]}, 100)] == [image]
    assert [labels_of(study)[image][key] for key in ("label", "status", "answers")] == [given[2], "settled", "4"]
    study.begin_sitting("expert")
    assert study.experts == ["Expert", "Second reader"]
    assert study.next_question().role in ("new", "check")


def test_a_second_reader_gets_what_the_first_could_not_tell_but_not_their_notes(create, own_images, truth):
    study = create(own_images, expert="First reader")
    unsure = answer_truly(study, dict.fromkeys(truth, "unsure"), 3)
    answer_truly(study, truth, 8)
    noted = study.next_question()
    study.note(noted, "looks like melanoma")
    study.begin_sitting("Second reader")
    assert {question.path for question in answer_truly(study, truth, 100)} == {question.path for question in unsure}
    study.begin_sitting("First reader")
    assert (study.next_question(), study.note_on(noted)) == (noted, "looks like melanoma")


def test_counts_for_the_expert_stop_at_the_last_finished_batch(study, truth):
    new = sum(question.role in ("new", "check") for question in answer_truly(study, truth, 20))
    answer_truly(study, truth, 15)
    shown = study.summary(whole_batches=True)
    assert (shown.answers, sum(shown.statuses.values())) == (20, new)


def test_the_confusion_matrix_moves_only_with_feedback(study, truth):
    asked = answer_truly(study, truth, 39)
    assert study.expert_report().confusion.counts.sum() == 0
    asked += answer_truly(study, truth, 16)
    told = Counter(truth[question.path.name] for question in asked[:40] if question.role == "control")
    confusion = study.expert_report().confusion
    assert confusion.counts.diagonal().tolist() == [told[name] for name in CLASSES]
    assert (confusion.specificity(0).value, confusion.specificity(0).cases) == (1, told.total() - told[CLASSES[0]])


def test_a_wrong_reference_is_flagged_and_can_be_corrected(create, truth, reference, tmp_path):
    rows = [tuple(row.values()) for row in read_rows(reference)][::4]
    wrong = rows[0][0]
    study = create(reference=write_table(tmp_path / "r.csv", [(wrong, "bkl"), *rows[1:]]))
    asked = answer_truly(study, truth, 1000)
    assert [case.path.name for case in study.review.references() if case.contradicted] == [wrong]
    assert [case.path.name for case in study.review.references() if case.reference or case.answers] == [wrong]
    assert [question.path.name for question in asked].count(wrong) == 2
    assert wrong in study.summary().warnings[0]
    assert study.feedback()[-1].overall.value < 1
    (case,) = (case for case in study.review.references() if case.contradicted)
    study.review.correct_reference(case, truth[wrong])
    assert study.edit.add_references(reference) == 24
    assert (study.summary().warnings, study.summary().references) == ([], 24)
    assert (labels_of(study)[wrong]["label"], study.feedback()[-1].overall.value) == (truth[wrong], 1)


def test_a_retired_control_is_not_asked(study, truth):
    study.next_question()
    retired = study.review.references()[:18]
    for case in retired:
        study.review.retire(case)
    asked = answer_truly(study, truth, 1000)
    assert "control" in {question.role for question in asked}
    assert {question.path for question in asked}.isdisjoint(case.path for case in retired)


def test_simulate_compares_policies(images, truth, reference, cache, tmp_path, capsys):
    table = write_table(tmp_path / "truth.csv", truth.items())
    test_truth = write_table(tmp_path / "test.csv", draw_practice_images(tmp_path / "test", 30, seed=1).items())

    def simulate(expert, policy, answers=100):
        options = {"images": images, "truth": table, "answers": answers}
        options |= {"test-images": tmp_path / "test", "test-truth": test_truth}
        options |= {"reference": reference, "cache": cache, "expert": expert, "policy": policy}
        assert main(["simulate", "--json", *(f"--{name}={value}" for name, value in options.items())]) == 0
        return json.loads(capsys.readouterr().out)["runs"][0]

    trust, default, kolhe = (simulate("perfect", policy) for policy in ("trust", "default", "kolhe"))
    assert (trust["settled"], trust["controls"], trust["lapses"]) == (100, 0, 0)
    assert trust["settled"] > default["settled"] > kolhe["settled"] == 80
    assert (kolhe["controls"], default["breaks_advised"]) == (20, 0)
    assert default["balanced_accuracy"] > 0.75
    assert default["test_images_in_pool"] == 0
    assert simulate("struggling", "default", 40) == simulate("struggling", "default", 40)


@pytest.mark.parametrize("seed", range(6))
def test_an_erratic_study_ends_and_reopens_the_same(create, truth, reference, cache, tmp_path, seed):
    random = Random(seed)
    ids = [(name, index // 2) for index, name in enumerate(truth)]
    groups = write_table(tmp_path / "g.csv", ids, ["image", "lesion_id"])
    study = create(reference=reference if seed % 2 else None, groups=groups, cache=cache, seed=seed)
    review = study.review
    detours = [
        study.undo,
        study.redo,
        study.retrain,
        study.expert_report,
        lambda: study.begin_sitting(random.choice(["One", "Two"]), only_disputed=False),
        lambda: review.discard(batch=question.batch),
        lambda: [review.decide(case, random.choice(CLASSES)) for case in review.disputed()[:1]],
        lambda: [review.retire(case) for case in review.references()[:3]],
    ]
    while question := study.next_question():
        careless = random.choice([*CLASSES, "other", "unsure", "unusable"])
        study.answer(question, careless if random.random() < 0.3 else truth[question.path.name], seconds=1)
        if random.random() < 0.1:
            random.choice(detours)()
        assert study.answers < 1000
    rows, labels = answers_of(study), labels_of(study)
    standing = [row for row in rows if row["withdrawn"] == "false"]
    assert max(Counter((row["image"], row["expert"]) for row in standing if row["role"] != "review").values()) <= 3
    given = {(row["image"], row["answer"]) for row in standing}
    assert {
        (image, row["label"]) for image, row in labels.items() if row["source"] == "expert" and row["label"]
    } <= given
    study.close()
    with Study.open(study.path) as reopened:
        assert (answers_of(reopened), labels_of(reopened)) == (rows, labels)


def test_a_long_study_advises_a_break_about_as_soon_as_a_short_one(create, truth, reference, cache, monkeypatch):
    def delay():
        study = create(reference=reference, cache=cache)
        answer_truly(study, truth, 60, retrain=True)
        assert not study.break_advised
        return len(tire(study, truth))

    usual = delay()
    for name, value in (("LONG_STUDY", 60), ("LATEST", 50), ("LONG_STUDY_SHARE", 2)):
        monkeypatch.setattr(f"bal_desktop.scheduling.monitor.{name}", value)
    assert delay() <= usual + 6 < 40
