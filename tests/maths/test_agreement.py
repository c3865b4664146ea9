from itertools import combinations, permutations

import numpy as np
import pytest
from helpers import read_rows
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from bal_desktop.evaluation.agreement import cohens_kappa, krippendorffs_alpha


def alpha_by_definition(cases):
    """Compare every ordered pair of votes within a case, and then of all votes."""
    cases = [votes for votes in cases if len(votes) > 1]
    within = sum(sum(a != b for a, b in permutations(votes, 2)) / (len(votes) - 1) for votes in cases)
    pooled = np.concatenate(cases)
    between = (pooled[:, None] != pooled).sum() / (len(pooled) - 1)
    return 1 - within / between


def alpha_of(cases):
    votes_nc = np.array([np.bincount(votes, minlength=5) for votes in cases], dtype=float)
    return krippendorffs_alpha(votes_nc, np.arange(len(cases)))


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=5), max_size=20))
def test_alpha_is_as_defined_where_readers_skip_cases(cases):
    cases = [*cases, [0, 1], [0, 0], [1, 1], [2, 2, 1], [3, 3]]
    alpha = alpha_of(cases)
    assert alpha.value == pytest.approx(alpha_by_definition(cases))
    assert alpha.low <= alpha.value <= alpha.high <= 1
    assert alpha.cases == sum(len(votes) > 1 for votes in cases)


@pytest.mark.parametrize("name", ["bluebirds.csv", "dawid_skene1979.csv"])
def test_both_agree_with_other_implementations_on_real_readers(name, data):
    rows = [row for row in read_rows(data / "humans" / name) if row.get("repeat", "1") == "1"]
    labels = {(row["item"], row["worker"]): int(row["label"]) for row in rows}
    items, workers = (sorted(set(keys)) for keys in zip(*labels, strict=True))
    answer_rn = np.array([[labels[item, worker] for item in items] for worker in workers])
    for first_n, second_n in combinations(answer_rn[:6], 2):
        kappa = cohens_kappa(first_n, second_n, np.arange(len(items)))
        assert kappa.value == pytest.approx(cohen_kappa_score(first_n, second_n))
    assert alpha_of(answer_rn.T).value == pytest.approx(alpha_by_definition(answer_rn.T))


def test_full_agreement_on_few_cases_leaves_doubt():
    answers = np.arange(20) % 2
    kappa = cohens_kappa(answers, answers, np.arange(20))
    assert kappa.value == kappa.high == 1
    assert 0.5 < kappa.low < 0.8


def test_more_lesions_of_the_same_patients_do_not_narrow_the_interval():
    first_n, second_n = np.random.default_rng(0).integers(3, size=(2, 30))
    patient_n = np.arange(30)
    once = cohens_kappa(first_n, second_n, patient_n)
    four_times = cohens_kappa(first_n.repeat(4), second_n.repeat(4), patient_n.repeat(4))
    assert four_times[:3] == pytest.approx(once[:3])


def test_there_is_no_figure_for_few_patients_or_a_single_category():
    answers = np.arange(20) % 2
    assert cohens_kappa(answers, answers, np.arange(20) % 4) is None
    assert cohens_kappa(answers * 0, answers * 0, np.arange(20)) is None
    assert alpha_of([[0, 0]] * 20) is None
