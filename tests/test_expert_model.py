import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from bal_desktop.evaluation.scores import auc, calibration_error
from bal_desktop.expert import POLICIES, Evidence, assess
from bal_desktop.expert.advice import condition
from bal_desktop.expert.hmm import forward_backward
from bal_desktop.expert.skill import Skill

CLASSES = 5
RARE = 4


def sitting(count=300, skill=0.9, tired_from=None, control_every=5, seed=0):
    """One expert on images that the model mostly foresees."""
    random = np.random.default_rng(seed)
    prediction = random.dirichlet(np.full(CLASSES, 0.12), count) * 0.99 + 0.01 / CLASSES
    truth = np.array([random.choice(CLASSES, p=row) for row in prediction])
    answer = np.where(random.random(count) < skill, truth, (truth + random.integers(1, CLASSES, count)) % CLASSES)
    lapses = random.random(count) < np.where(np.arange(count) >= (tired_from or count), 0.4, 0.01)
    answer = np.where(lapses, random.integers(CLASSES, size=count), answer)
    reference = np.where(np.arange(count) % control_every == 0, truth, -1)
    return Evidence.plain(CLASSES, np.arange(count), answer, reference=reference, prediction=prediction)


def concat(evidence, answers, prediction=(0.2,) * CLASSES, **columns):
    """More answers on one further image, which is the last in an assessment."""
    count = len(answers)
    more = Evidence.plain(
        CLASSES, np.full(count, 10**6), np.array(answers), prediction=np.tile(prediction, (count, 1)), **columns
    )
    return Evidence(**{name: np.concatenate([values, vars(more)[name]]) for name, values in vars(evidence).items()})


def advised(evidence):
    return condition(assess(evidence).fits[0], evidence.sitting, evidence.sitting[-1]).break_advised


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_the_chain_agrees_with_summing_over_every_path(seed, length):
    random = np.random.default_rng(seed)
    transitions, emissions = random.dirichlet(np.ones(3), (length, 3)), random.random((length, 3)) + 0.01
    transitions[0] = transitions[0, 0]

    def paths(end):
        for path in itertools.product(range(3), repeat=end):
            yield path, np.prod([transitions[t, path[t - 1], path[t]] * emissions[t, path[t]] for t in range(end)])

    filtered, moves = np.zeros((length, 3)), np.zeros((length, 3, 3))
    for t in range(length):
        for path, chance in paths(t + 1):
            filtered[t, path[t]] += chance
        for path, chance in paths(length):
            moves[t, path[t - 1], path[t]] += chance
    moves /= moves.sum((1, 2), keepdims=True)
    found = forward_backward(transitions, emissions)
    np.testing.assert_allclose(found.filtered_ts, filtered / filtered.sum(1, keepdims=True))
    np.testing.assert_allclose(found.smoothed_ts, moves.sum(1))
    np.testing.assert_allclose(found.moves_tss[1:], moves[1:])


def test_skill_agrees_with_its_full_matrix():
    random = np.random.default_rng(0)
    skill, (look, truth, likelihood) = Skill(random.random((3, 3)), 0.7), random.dirichlet(np.ones(3), (3, 1))
    matrix = skill.odds_cc * (look + 0.01) ** 0.7
    matrix /= matrix.sum(1, keepdims=True)
    np.testing.assert_allclose(skill.perceives(truth, look), truth @ matrix)
    np.testing.assert_allclose(skill.truth_likelihood(likelihood, look), likelihood @ matrix.T)


@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 2), st.booleans()), max_size=40),
    st.sampled_from(list(POLICIES)),
)
def test_a_label_is_always_a_class_that_an_expert_gave(rows, policy):
    image, answer, switches = np.array(rows, dtype=int).reshape(-1, 3).T
    sittings = np.cumsum(switches)
    model = np.tile([0.001, 0.001, 0.001, 0.997], (len(rows), 1))
    evidence = Evidence.plain(
        4, image, answer, sitting=sittings, expert=sittings % 2, prediction=model, reference=np.where(image == 0, 1, -1)
    )
    found = POLICIES[policy].assess(evidence, None)
    assert set(zip(found.images, found.label, strict=True)) <= set(zip(image, answer, strict=True))
    assert not (found.settled & found.disputed).any()
    assert np.isfinite(found.entropy).all()
    assert (found.rested_ic.sum(1) <= 1 + 1e-9).all()


def test_a_tired_stretch_is_found_and_only_its_labels_lose_weight():
    evidence = sitting(tired_from=200)
    found = assess(evidence)
    assert auc(np.arange(300) >= 200, found.tired_t) > 0.98
    assert found.settled[:180].mean() > 0.9 > found.settled[220:].mean()
    assert advised(evidence)
    assert not advised(evidence.take(np.arange(190)))
    assert not advised(replace(evidence, sitting=(np.arange(300) >= 298).astype(int)))


def test_modest_skill_is_not_taken_for_tiredness():
    found = [assess(sitting(skill=0.65, seed=seed)) for seed in range(20)]
    assert np.mean([assessment.tired_t.mean() for assessment in found]) < 0.1
    assert np.mean([assessment.settled.mean() for assessment in found]) > 0.95


@pytest.mark.parametrize("factor", [0.1, 10])
def test_answer_time_alone_advises_no_break(factor):
    seconds = np.random.default_rng(0).lognormal(1, 0.3, 300) * np.where(np.arange(300) >= 200, factor, 1)
    assert not advised(replace(sitting(), seconds=seconds))


def test_answer_time_adds_to_other_evidence():
    evidence = sitting(tired_from=200)
    seconds = np.random.default_rng(0).lognormal(1, 0.3, 300) * np.where(np.arange(300) >= 200, 0.4, 1)
    tired = np.arange(300) >= 200
    errors = [np.abs(assess(given).tired_t - tired).sum() for given in (evidence, replace(evidence, seconds=seconds))]
    assert errors[1] < errors[0]


def test_repeats_cannot_lift_confidence_past_the_experts_skill():
    evidence = sitting(skill=0.65, control_every=1)
    on_controls = (evidence.reference[evidence.answer == 1] == 1).mean()
    found = [assess(concat(evidence, [1] * asks)) for asks in (1, 3, 30)]
    once, thrice, often = (assessment.truth_ic[-1, 1] for assessment in found)
    assert once < thrice < on_controls + 0.05 < 0.8
    assert often == pytest.approx(thrice, abs=0.02)
    assert found[1].entropy[-1] < found[0].entropy[-1] / 5


def test_a_rare_class_given_twice_against_the_model_stands():
    sure_of_another = [0.9996, 0.0001, 0.0001, 0.0001, 0.0001]
    once = assess(concat(sitting(skill=1), [RARE], sure_of_another))
    assert (once.label[-1], once.settled[-1]) == (RARE, False)
    for answers in ([RARE, RARE], [RARE, 0, RARE]):
        twice = assess(concat(sitting(skill=1), answers, sure_of_another))
        assert (twice.label[-1], twice.settled[-1]) == (RARE, True)


def test_the_model_casts_no_doubt_on_a_check_and_breaks_no_tie():
    sure = [0.9996, 0.0001, 0.0001, 0.0001, 0.0001]
    assert assess(concat(sitting(skill=1), [RARE], sure, is_check=np.array([True]))).settled[-1]
    assert not assess(concat(sitting(skill=1), [RARE, 0], sure)).settled[-1]


def test_what_stays_split_is_disputed_until_a_second_reader_sides():
    assert not assess(concat(sitting(), [1, 2])).disputed[-1]
    assert assess(concat(sitting(), [1, 2, 3])).disputed[-1]
    readers = np.array([0, 0, 0, 1])
    sided = assess(concat(sitting(), [1, 2, 3, 2], expert=readers, sitting=readers))
    assert (sided.label[-1], sided.settled[-1]) == (2, True)
    assert assess(concat(sitting(), [1, 2, 3, 0], expert=readers, sitting=readers)).disputed[-1]
    assert assess(concat(sitting(), [1, 2], expert=readers[2:], sitting=readers[2:])).disputed[-1]


def test_a_second_reader_does_lift_confidence():
    readers = np.array([0, 1])
    alone = assess(concat(sitting(skill=0.65), [1, 1]))
    together = assess(concat(sitting(skill=0.65), [1, 1], expert=readers, sitting=readers))
    assert together.truth_ic[-1, 1] > alone.truth_ic[-1, 1] + 0.1


def test_mistakes_on_hard_controls_lower_confidence_on_hard_images():
    random = np.random.default_rng(0)
    truth, hard = random.integers(CLASSES, size=200), np.arange(200) % 4 == 0
    rival = (truth + 1) % CLASSES
    eye = np.eye(CLASSES)
    look = np.where(hard[:, None], (eye[truth] + eye[rival]) / 2, eye[truth]) * 0.98 + 0.004
    answer = np.where(hard & (random.random(200) < 0.45), rival, truth)
    controls = Evidence.plain(CLASSES, np.arange(200), answer, reference=truth, prediction=look)
    assert (answer == truth).mean() > 0.85
    assert assess(concat(controls, [1], look[hard & (truth == 0)][0])).truth_ic[-1, 1] < 0.75


def test_without_references_there_is_no_confidence():
    assert np.isnan(assess(replace(sitting(), reference=np.full(300, -1))).truth_ic).all()


def test_the_scores_of_the_benchmarks():
    random = np.random.default_rng(0)
    positive, score = random.random(200) < 0.3, random.integers(6, size=200).astype(float)
    assert auc(positive, score) == pytest.approx(roc_auc_score(positive, score))
    assert calibration_error([0.95, 0.95, 0.25, 0.25], [True, False, True, False]) == pytest.approx(0.35)
