import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bal_desktop.arrays import normalised
from bal_desktop.evaluation.scores import auc
from bal_desktop.expert import POLICIES, Evidence, assess
from bal_desktop.expert.advice import condition
from bal_desktop.expert.hmm import forward_backward
from bal_desktop.expert.metrics import cross_entropy
from bal_desktop.expert.perception import Perception
from bal_desktop.expert.skill import PROBS_FLOOR, Skill

CLASSES = 5
RARE = 4
UNSURE = (0.2,) * CLASSES
SURE_OF_CLASS_0 = (0.9996, 0.0001, 0.0001, 0.0001, 0.0001)
ANSWERS = 300
TIRED_FROM = 200
IS_TIRED = np.arange(ANSWERS) >= TIRED_FROM


def one_sitting(skill=0.9, tires=False, control_every=5, seed=0):
    """Simulate one expert on images that the model mostly predicts."""
    random = np.random.default_rng(seed)
    prediction = random.dirichlet(np.full(CLASSES, 0.12), ANSWERS) * 0.99 + 0.01 / CLASSES
    truth = np.array([random.choice(CLASSES, p=row) for row in prediction])
    right = random.random(ANSWERS) < skill
    another_class = (truth + random.integers(1, CLASSES, ANSWERS)) % CLASSES
    rested = np.where(right, truth, another_class)
    lapses = random.random(ANSWERS) < np.where(IS_TIRED & tires, 0.4, 0.01)
    answer = np.where(lapses, random.integers(CLASSES, size=ANSWERS), rested)
    reference = np.where(np.arange(ANSWERS) % control_every == 0, truth, -1)
    evidence = Evidence.from_answers(np.arange(ANSWERS), answer, CLASSES)
    return replace(evidence, reference=reference, prediction=prediction)


def with_last_image(evidence, answers, prediction=UNSURE, experts=None, is_check=False):
    """Add answers on one further image, which comes last in an assessment. Each expert has their own sitting."""
    count = len(answers)
    expert = np.array(experts or [0] * count)
    more = replace(
        Evidence.from_answers(np.full(count, 10**6), np.array(answers), CLASSES),
        prediction=np.tile(prediction, (count, 1)),
        expert=expert,
        sitting=expert,
        is_check=np.full(count, is_check),
    )
    return evidence.concat(more)


def with_pace_change(evidence, factor):
    """Add answer times that change by `factor` from TIRED_FROM on."""
    seconds = np.random.default_rng(0).lognormal(1, 0.3, ANSWERS)
    return replace(evidence, seconds=seconds * np.where(IS_TIRED, factor, 1))


def break_advised(evidence):
    fit = assess(evidence).fits[0]
    return condition(fit, evidence.sitting, evidence.sitting[-1]).break_advised


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_forward_backward_agrees_with_summing_over_every_path(seed, length):
    random = np.random.default_rng(seed)
    transitions = random.dirichlet(np.ones(3), (length, 3))
    transitions[0] = transitions[0, 0]
    emissions = random.random((length, 3)) + 0.01

    def paths(end):
        for path in itertools.product(range(3), repeat=end):
            steps = [transitions[t, path[t - 1], path[t]] * emissions[t, path[t]] for t in range(end)]
            yield path, np.prod(steps)

    filtered = np.zeros((length, 3))
    pairs = np.zeros((length, 3, 3))
    for t in range(length):
        for path, chance in paths(t + 1):
            filtered[t, path[t]] += chance
        for path, chance in paths(length):
            pairs[t, path[t - 1], path[t]] += chance
    pairs /= pairs.sum((1, 2), keepdims=True)

    posterior = forward_backward(transitions, emissions)
    np.testing.assert_allclose(posterior.filtered_ts, normalised(filtered))
    np.testing.assert_allclose(posterior.smoothed_ts, pairs.sum(1))
    np.testing.assert_allclose(posterior.pairs_tss[1:], pairs[1:])


def test_skill_agrees_with_its_documented_equation():
    random = np.random.default_rng(0)
    skill = Skill(random.random((3, 3)), difficulty_exponent=0.7)
    model_probs = random.dirichlet(np.ones(3), 1)
    truth = random.dirichlet(np.ones(3), 1)
    likelihood = random.dirichlet(np.ones(3), 1)
    matrix = normalised(skill.odds_cc * (model_probs + PROBS_FLOOR) ** 0.7)
    np.testing.assert_allclose(skill.perceived_probs(truth, model_probs), truth @ matrix)
    np.testing.assert_allclose(skill.truth_likelihood(likelihood, model_probs), likelihood @ matrix.T)


def test_perception_agrees_with_its_documented_equation():
    answer = np.array([0, 2, 0])
    prior = np.array([0.2, 0.5, 0.3])
    no_lapse = np.array([0.9, 0.6, 0.8])
    lapse_to_answer = np.array([0.03, 0.15, 0.05])
    perception = Perception(
        answer_t=answer,
        row_t=np.zeros(3, dtype=int),
        prior_jc=prior[None],
        no_lapse_t=no_lapse,
        lapse_to_answer_t=lapse_to_answer,
        resample_rate=0.1,
    )
    # These have an answer in each row, and a perceived class in each column.
    rested = 0.9 * np.eye(3)[answer] + 0.1 * prior[answer, None]
    given = no_lapse[:, None] * rested + lapse_to_answer[:, None]
    by_the_other_answers = normalised(prior * given.prod(0) / given)
    by_all_answers = normalised(prior * given.prod(0))
    changed_by_a_lapse = lapse_to_answer[:, None] * (1 - rested) / given

    np.testing.assert_allclose(perception.likelihood()[0], normalised(given.prod(0)))
    np.testing.assert_allclose(perception.rested_chance(), (by_the_other_answers * rested).sum(1))
    np.testing.assert_allclose(perception.lapse_probability(), changed_by_a_lapse @ by_all_answers)


@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 2), st.booleans()), max_size=40),
    st.sampled_from(list(POLICIES)),
)
def test_a_label_is_always_a_class_that_an_expert_gave(rows, policy):
    image, answer, starts_sitting = np.array(rows, dtype=int).reshape(-1, 3).T
    sitting = np.cumsum(starts_sitting)
    sure_of_a_class_never_given = [0.001, 0.001, 0.001, 0.997]
    evidence = replace(
        Evidence.from_answers(image, answer, classes=4),
        sitting=sitting,
        expert=sitting % 2,
        prediction=np.tile(sure_of_a_class_never_given, (len(rows), 1)),
        reference=np.where(image == 0, 1, -1),
    )
    assessment = POLICIES[policy].assess(evidence, None)
    labels = set(zip(assessment.images, assessment.label, strict=True))
    assert labels <= set(zip(image, answer, strict=True))
    assert not (assessment.settled & assessment.disputed).any()
    assert np.isfinite(assessment.entropy).all()
    assert (assessment.rested_ic.sum(1) <= 1 + 1e-9).all()


def test_a_tired_stretch_is_found_and_only_its_labels_lose_weight():
    assessment = assess(one_sitting(tires=True))
    assert auc(IS_TIRED, assessment.tired_t) > 0.98
    assert assessment.settled[: TIRED_FROM - 20].mean() > 0.9
    assert assessment.settled[TIRED_FROM + 20 :].mean() < 0.9


def test_a_break_is_advised_in_a_tired_stretch_but_not_before_it_or_after_a_rest():
    evidence = one_sitting(tires=True)
    assert break_advised(evidence)
    assert not break_advised(evidence.take(np.arange(TIRED_FROM - 10)))
    last_two_after_a_rest = np.repeat([0, 1], [ANSWERS - 2, 2])
    assert not break_advised(replace(evidence, sitting=last_two_after_a_rest))


def test_modest_skill_is_not_taken_for_tiredness():
    assessments = [assess(one_sitting(skill=0.65, seed=seed)) for seed in range(20)]
    assert np.mean([assessment.tired_t.mean() for assessment in assessments]) < 0.1
    assert np.mean([assessment.settled.mean() for assessment in assessments]) > 0.95


@pytest.mark.parametrize("factor", [0.1, 10])
def test_answer_time_alone_advises_no_break(factor):
    assert not break_advised(with_pace_change(one_sitting(), factor))


def test_answer_time_adds_to_other_evidence():
    evidence = one_sitting(tires=True)
    error_without_times = np.abs(assess(evidence).tired_t - IS_TIRED).sum()
    error_with_times = np.abs(assess(with_pace_change(evidence, 0.4)).tired_t - IS_TIRED).sum()
    assert error_with_times < error_without_times


def test_repeats_lower_entropy_but_cannot_lift_confidence_past_the_experts_skill():
    evidence = one_sitting(skill=0.65, control_every=1)
    right_on_controls = (evidence.reference[evidence.answer == 1] == 1).mean()
    once = assess(with_last_image(evidence, [1]))
    thrice = assess(with_last_image(evidence, [1] * 3))
    often = assess(with_last_image(evidence, [1] * 30))
    assert right_on_controls < 0.75
    assert once.truth_ic[-1, 1] < thrice.truth_ic[-1, 1] < right_on_controls + 0.05
    assert often.truth_ic[-1, 1] == pytest.approx(thrice.truth_ic[-1, 1], abs=0.02)
    assert thrice.entropy[-1] < once.entropy[-1] / 5


def test_a_rare_class_given_once_against_the_model_is_the_label_but_stays_open():
    assessment = assess(with_last_image(one_sitting(skill=1), [RARE], SURE_OF_CLASS_0))
    assert assessment.label[-1] == RARE
    assert not assessment.settled[-1]


@pytest.mark.parametrize("answers", [[RARE, RARE], [RARE, 0, RARE]])
def test_a_rare_class_given_twice_against_the_model_stands(answers):
    assessment = assess(with_last_image(one_sitting(skill=1), answers, SURE_OF_CLASS_0))
    assert assessment.label[-1] == RARE
    assert assessment.settled[-1]


def test_the_model_casts_no_doubt_on_a_check():
    evidence = with_last_image(one_sitting(skill=1), [RARE], SURE_OF_CLASS_0, is_check=True)
    assert assess(evidence).settled[-1]


def test_the_model_breaks_no_tie():
    evidence = with_last_image(one_sitting(skill=1), [RARE, 0], SURE_OF_CLASS_0)
    assert not assess(evidence).settled[-1]


def test_answers_that_are_still_split_after_three_asks_are_disputed():
    assert not assess(with_last_image(one_sitting(), [1, 2])).disputed[-1]
    assert assess(with_last_image(one_sitting(), [1, 2, 3])).disputed[-1]


def test_a_second_reader_settles_a_dispute_only_by_siding_with_an_earlier_answer():
    experts = [0, 0, 0, 1]
    sided = assess(with_last_image(one_sitting(), [1, 2, 3, 2], experts=experts))
    assert sided.label[-1] == 2
    assert sided.settled[-1]
    assert assess(with_last_image(one_sitting(), [1, 2, 3, 0], experts=experts)).disputed[-1]


def test_two_readers_who_differ_make_a_dispute():
    assert assess(with_last_image(one_sitting(), [1, 2], experts=[0, 1])).disputed[-1]


def test_a_second_reader_lifts_confidence_more_than_a_repeat():
    repeated = assess(with_last_image(one_sitting(skill=0.65), [1, 1]))
    seconded = assess(with_last_image(one_sitting(skill=0.65), [1, 1], experts=[0, 1]))
    assert seconded.truth_ic[-1, 1] > repeated.truth_ic[-1, 1] + 0.1


def test_readers_who_share_their_mistakes_do_not_make_them_certain():
    alone = one_sitting(skill=0.65)
    alone = replace(alone, reference=np.where(alone.image < 40, alone.reference, -1))
    twins = assess(alone.concat(replace(alone, expert=alone.expert + 1, sitting=alone.sitting + 1)))
    confidence = twins.truth_ic[np.arange(len(twins.label)), twins.label]
    assert confidence[twins.images >= 40].mean() < 0.85


def test_mistakes_on_hard_controls_lower_confidence_on_hard_images():
    random = np.random.default_rng(0)
    truth = random.integers(CLASSES, size=200)
    rival = (truth + 1) % CLASSES
    hard = np.arange(200) % 4 == 0
    one_hot = np.eye(CLASSES)
    halfway = (one_hot[truth] + one_hot[rival]) / 2
    prediction = np.where(hard[:, None], halfway, one_hot[truth]) * 0.98 + 0.004
    answer = np.where(hard & (random.random(200) < 0.45), rival, truth)
    controls = replace(Evidence.from_answers(np.arange(200), answer, CLASSES), reference=truth, prediction=prediction)
    assert (answer == truth).mean() > 0.85

    between_0_and_1 = prediction[hard & (truth == 0)][0]
    assert assess(with_last_image(controls, [1], between_0_and_1)).truth_ic[-1, 1] < 0.75


def test_without_references_there_is_no_confidence():
    evidence = replace(one_sitting(), reference=np.full(ANSWERS, -1))
    assert np.isnan(assess(evidence).truth_ic).all()


def test_the_interval_of_the_cross_entropy_is_students_over_the_batches():
    evidence = replace(one_sitting(), batch=np.arange(ANSWERS) // 20)
    losses = -np.log(evidence.prediction[np.arange(ANSWERS), evidence.answer])
    expected = stats.ttest_1samp(losses.reshape(-1, 20).mean(1), 0).confidence_interval()
    assert cross_entropy(evidence) == pytest.approx((losses.mean(), *expected, ANSWERS))
    assert cross_entropy(evidence.take(evidence.batch < 2)) is None
