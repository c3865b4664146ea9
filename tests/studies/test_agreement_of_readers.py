import json

import pytest
from helpers import answer_truly, write_table, wrong_class
from sklearn.metrics import cohen_kappa_score

from bal_desktop import BalError
from bal_desktop.cli import main
from bal_desktop.demo.practice import first_of_each_class
from bal_desktop.study import Field, Sample


def read_again(study, reader, questions, answer_of):
    """Have a reader answer the images of those questions, and return their answers by file name."""
    paths = study.snapshot().pool.paths
    study.begin_sitting(reader)
    count = study.ask_next(paths.index(question.path.name) for question in questions)
    answers = {}
    for _ in range(count):
        question = study.next_question()
        answers[question.path.name] = answer_of(question.path.name)
        study.answer(question, answers[question.path.name])
    return answers


@pytest.fixture
def first_read(create, truth):
    """A study, and the questions on the 20 cases that Ana has answered."""
    study = create(expert="Ana")
    return study, answer_truly(study, truth, 20)


def test_status_gives_the_kappa_of_first_blind_answers(first_read, truth, capsys):
    study, asked = first_read
    disagrees = {question.path.name for question in asked[:6]}
    bo = read_again(study, "Bo", asked, lambda name: wrong_class(truth[name], int(name in disagrees)))
    read_again(study, "Bo", asked[:6], truth.get)

    assert main(["status", str(study.path), "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    (pair,) = status["agreement"]
    assert (pair["readers"], pair["cases"]) == (["Ana", "Bo"], 20)
    assert pair["kappa"] == pytest.approx(cohen_kappa_score([truth[name] for name in bo], list(bo.values())))
    assert pair["low"] < pair["kappa"] < pair["high"]
    assert status["alpha"]["value"] == pytest.approx(pair["kappa"], abs=0.03)

    assert main(["status", str(study.path)]) == 0
    assert "no random sample" in capsys.readouterr().out


def test_what_was_not_blind_or_was_passed_over_or_discarded_does_not_count(first_read, truth):
    study, asked = first_read
    paths = study.snapshot().pool.paths
    study.begin_sitting("Bo")
    study.review.reveal([paths.index(question.path.name) for question in asked[:3]])
    read_again(study, "Bo", asked[:12], lambda name: "unsure" if name == asked[3].path.name else truth[name])
    read_again(study, "Bo", asked[12:], truth.get)
    study.review.discard(sitting=4)

    (pair,) = study.agreement().pairs
    assert (pair.cases, pair.same, len(pair.shared)) == (8, 8, 9)


def test_giving_in_after_seeing_the_other_answer_does_not_raise_agreement(first_read, truth):
    study, asked = first_read
    image = study.snapshot().pool.paths.index(asked[0].path.name)
    study.begin_sitting("Bo")
    study.ask_next([image])
    question = study.next_question()
    study.answer(question, wrong_class(truth[question.path.name], 1))
    study.review.reveal([image])
    study.answer(question, truth[question.path.name])

    (pair,) = study.agreement().pairs
    assert (pair.cases, pair.same, pair.kappa) == (1, 0, None)


def test_checks_that_were_asked_for_by_hand_are_no_random_sample(first_read, truth):
    study, asked = first_read
    assert any(question.role == "check" for question in asked)
    read_again(study, "Bo", asked, truth.get)
    assert study.agreement().samples == {Sample.CHOSEN: 20}
    assert study.agreement(sample="random").pairs == []
    with pytest.raises(BalError, match="no sample"):
        study.agreement(sample="easy")
    with pytest.raises(BalError, match="cannot be compared"):
        study.agreement("colour")


def test_only_checks_stand_for_the_pool_and_a_third_opinion_does_not_thin_them_out(create, truth):
    study = create(expert="Ana")
    asked = answer_truly(study, truth, 60)
    checks = [question.path.name for question in asked if question.role == "check"]
    study.begin_sitting("Bo", overlap=1)
    answer_truly(study, {name: wrong_class(label, int(name in checks[:3])) for name, label in truth.items()}, 100)
    before = study.agreement(sample="random")
    assert (before.pairs[0].cases, before.pairs[0].same) == (len(checks), len(checks) - 3)

    study.begin_sitting("Cy", only_disputed=True)
    answer_truly(study, truth, 10)
    assert study.agreement(sample="random").alpha == before.alpha
    assert study.agreement().samples[Sample.DISPUTED] == 3
    assert [pair.samples for pair in study.agreement().pairs[1:]] == [{Sample.DISPUTED: 3}] * 2


def test_each_choice_and_each_tick_box_is_compared_where_both_filled_it_in(create):
    study = create(expert="Ana", fields=["management", "seven-point", Field("remark", "text")])
    paths = sorted(study.files())
    for reader, overlap, every in (("Ana", 0, 2), ("Bo", 1, 3)):
        study.begin_sitting(reader, overlap=overlap)
        for _ in range(20):
            question = study.next_question()
            is_worried = paths.index(question.path.name) % every == 0
            fields = {"management": "excise" if is_worried else "monitor"}
            if question.role != "check":
                fields["seven-point"] = ["blue-white veil"] if is_worried else []
            study.answer(question, "nv", fields=fields)

    (on_management,) = study.agreement("management").pairs
    said = [(case.first, case.second) for case in on_management.shared]
    assert on_management.kappa.value == pytest.approx(cohen_kappa_score(*zip(*said, strict=True)))
    assert 0 < on_management.same < on_management.cases == 20
    (on_veil,) = study.agreement("seven-point: blue-white veil").pairs
    assert 0 < on_veil.same < on_veil.cases < 20
    assert "remark" not in study.agreement().fields


def test_controls_count_and_stay_hidden(create, truth, tmp_path):
    study = create(expert="Ana", reference=write_table(tmp_path / "few.csv", first_of_each_class(truth, 2)))
    answer_truly(study, truth, 60)
    study.begin_sitting("Bo")
    answer_truly(study, truth, 65)

    (pair,) = study.agreement(sample="controls").pairs
    assert pair.cases >= 5
    assert not any(case.views for case in pair.shared)
    assert [(score.reader, score.own.value) for score in study.on_references()] == [("Ana", 1), ("Bo", 1)]


def test_the_batch_on_screen_can_be_left_out(first_read, truth):
    study, asked = first_read
    paths = study.snapshot().pool.paths
    study.begin_sitting("Bo")
    study.ask_next(paths.index(question.path.name) for question in asked)
    answer_truly(study, truth, 19)
    assert study.agreement().pairs[0].cases == 19
    assert study.agreement(whole_batches=True).pairs == []
    answer_truly(study, truth, 1)
    assert study.agreement(whole_batches=True).pairs[0].cases == 20
