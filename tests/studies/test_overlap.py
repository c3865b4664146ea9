"""A further reader on the first one's cases, and what becomes of their differences."""

import pytest
from colleague_helpers import CLASSES, answer, make_clinic, name_of, statuses

from bal_desktop import BalError


@pytest.fixture
def study(tmp_path):
    with make_clinic(tmp_path, expert="Ann") as study:
        yield study


def cases_of(questions):
    return [name_of(question) for question in questions if question.role != "control"]


def test_a_further_reader_gets_the_same_cases_blind_and_in_their_own_order(study):
    first = list(dict.fromkeys(cases_of(answer(study, 24))))
    orders = []
    for reader in ("Ben", "Cy"):
        study.begin_sitting(reader, overlap=1)
        asked = answer(study, 100)
        assert any(question.role == "control" for question in asked)
        orders.append(cases_of(asked))
        assert sorted(orders[-1]) == sorted(first)
    assert first != orders[0] != orders[1]
    assert study.review.disputed() == []
    assert {pair.cases for pair in study.agreement(sample="chosen").pairs} != {0}


def test_a_share_is_the_same_draw_for_each_reader_and_survives_a_new_sitting(study):
    first = set(cases_of(answer(study, 24)))
    study.begin_sitting("Ben", overlap=0.5)
    asked = answer(study, 3)
    study.begin_sitting()
    share = set(cases_of(asked + answer(study, 100)))
    assert share < first
    assert len(share) == (len(first) + 1) // 2
    study.begin_sitting("Cy", overlap=0.5)
    assert set(cases_of(answer(study, 100))) == share
    study.begin_sitting("Ann")
    assert study.overlap == 0
    assert not first.issuperset(cases_of(answer(study, 5)))


@pytest.mark.parametrize("options", [{"overlap": 60}, {"overlap": "all"}, {"overlap": 1, "only_disputed": True}])
def test_a_wrong_share_is_refused(study, options):
    with pytest.raises(BalError, match="share"):
        study.begin_sitting("Ben", **options)


@pytest.mark.parametrize("dissent", ["b", "other"])
def test_no_majority_outvotes_a_reader(study, dissent):
    (question,) = answer(study, 1, "a")
    for reader, value in (("Ben", "a"), ("Cy", "a"), ("Di", dissent)):
        study.begin_sitting(reader, overlap=1)
        answer(study, 1, value)
    assert statuses(study)[name_of(question)] == {"disputed"}
    assert [given.value for given in study.review.disputed()[0].answers] == ["a", "a", "a", dissent]


def test_cannot_tell_is_no_disagreement(study):
    (question,) = answer(study, 1, "a")
    study.begin_sitting("Ben", overlap=1)
    answer(study, 1, "unsure")
    assert statuses(study)[name_of(question)] == {"settled"}


def test_readers_who_differ_on_two_views_of_a_lesion_make_one_dispute(study):
    (question,) = answer(study, 1, "a")
    paths = study.snapshot().pool.paths
    (other_view,) = [view.path for view in study.presentation(question).views if view.path != question.path]
    study.begin_sitting("Ben")
    study.ask_next([paths.index(other_view.name)])
    answer(study, 1, "b")
    assert statuses(study)[name_of(question)] == {"disputed"}
    (case,) = study.review.disputed()
    assert [(given.expert, given.value) for given in case.answers] == [("Ann", "a"), ("Ben", "b")]
    study.review.decide(case, "b")
    assert statuses(study)[name_of(question)] == {"settled"}
    assert study.review.disputed() == []


def test_a_slip_that_repeats_have_put_right_is_no_disagreement(study):
    (question,) = answer(study, 1, "b")
    image = study.snapshot().pool.paths.index(question.path.name)
    for _ in range(3):
        study.ask_next([image])
        answer(study, 1, "a")
    study.begin_sitting("Ben", overlap=1)
    answer(study, 1, "a")
    assert statuses(study)[name_of(question)] == {"settled"}


@pytest.mark.parametrize("third", CLASSES[:2])
def test_a_decision_holds_only_among_the_readers_it_has_heard(study, third):
    (question,) = answer(study, 1, "a")
    study.begin_sitting("Ben", overlap=1)
    answer(study, 1, "b")
    study.review.decide(study.review.disputed()[0], "a")
    study.begin_sitting("Cy", overlap=1)
    answer(study, 1, third)
    assert statuses(study)[name_of(question)] == {"settled" if third == "a" else "disputed"}
    for case in study.review.disputed():
        study.review.decide(case, "a")
    assert statuses(study)[name_of(question)] == {"settled"}
