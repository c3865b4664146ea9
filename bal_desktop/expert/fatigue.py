"""The lapse rate as the hidden state of a Markov chain, which drifts within a sitting and recovers with rest.

There are seven states. State 0 is fresh. The others are two levels, slipping and tired, each with three habits of
lapsing: to any class, to the expert's commonest answer, or to the previous key.

Transitions, from one answer to the next:

    fresh to state s                     onset[stage of the sitting] * entry[s]
    slipping to tired, with its habit    WORSENING
    slipping or tired to fresh           recovery

Otherwise the state stays. A sitting starts in state s with the chance STARTS_TIRED * entry[s], and else fresh.

Emission of the answer a, which the rested expert gives with the chance q (see `perception`), among C classes:

    P(a | s) = (1 - key_repeat_rate) * ((1 - rate[s]) * q + rate[s] * h_s(a)) + key_repeat_rate * [a = previous answer]
    h_s(a)   = 0.9 * P(a | the habit of s) + 0.1 / C
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints, cumcount, normalised
from bal_desktop.expert.answer_times import tired_log_ratios
from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.hmm import StatePosterior, forward_backward

# The level and the habit of each state.
LEVEL = np.array([0, 1, 1, 1, 2, 2, 2])
HABIT = np.array([0, 0, 1, 2, 0, 1, 2])
SLIPPING_STATES = np.flatnonzero(LEVEL == 1)
TIRED_STATES = np.flatnonzero(LEVEL == 2)

STAGE_EDGES = [50, 100, 150, 200, 300]
"""The numbers of answers at which a sitting enters its next stage."""

# The learned parameters. A prior count is the evidence that the prior is worth: a number of answers for the two rates,
# and a number of changes of state for onset, entry and recovery.
LAPSE_RATES_PRIOR = np.array([0.02, 0.14, 0.35])
LAPSE_RATES_PRIOR_COUNT = np.array([200, 100, 60])
KEY_REPEAT_PRIOR = 0.002
KEY_REPEAT_PRIOR_COUNT = 40
ONSET_PRIOR = np.array([0.0002, 0.001, 0.002, 0.003, 0.003, 0.002])
ONSET_PRIOR_COUNT = 0.5
ENTRY_PRIOR = np.outer([0.15, 0.85], [0.8, 0.08, 0.12]).ravel()  # By level, and then by habit.
ENTRY_PRIOR_COUNT = 2.0
RECOVERY_PRIOR = 0.001
RECOVERY_PRIOR_COUNT = 1.0

# The fixed parameters.
WORSENING = 0.01
STARTS_TIRED = 0.001
MAX_TIME_ODDS = 3.0
"""However unusual the answer times, they change the odds of being tired by no more than this factor."""


@dataclass(frozen=True)
class Fatigue:
    """The parameters of the chain that are learned for each expert."""

    lapse_rates: Floats
    """The lapse rate of each level."""
    onset: Floats
    """The chance of ceasing to be fresh at an answer, for each stage of a sitting."""
    entry: Floats
    """The chance of each of the six other states on ceasing to be fresh."""
    recovery: float
    """The chance of becoming fresh again at an answer, without a break."""
    key_repeat_rate: float
    """How often the previous key is pressed again in any state, since a standing habit is not tiredness."""


INITIAL_FATIGUE = Fatigue(
    lapse_rates=LAPSE_RATES_PRIOR,
    onset=ONSET_PRIOR,
    entry=ENTRY_PRIOR,
    recovery=RECOVERY_PRIOR,
    key_repeat_rate=0.03,  # Above its prior, as from near zero it would take too many steps to grow.
)


class Attention(NamedTuple):
    """How attentive the expert was at each answer."""

    tired_filtered: Floats
    """The chance of not being fresh, as it looked at the time."""
    tired_smoothed: Floats
    """The chance of not being fresh, with hindsight."""
    rate: Floats
    """The expected lapse rate, with hindsight."""
    no_lapse: Floats
    """The chance of answering as when rested, judged without this answer itself."""
    lapse_to_answer: Floats
    """The chance of a lapse or a repeated key that gives this very class, judged without this answer itself."""


class FatigueChain:
    """The hidden Markov model over one expert's answers.

    In every method, `rested_chance_t` is the q of the emission: the chance that the rested expert gives each answer.
    """

    def __init__(self, evidence: Evidence) -> None:
        answer_t = evidence.answer
        position_t = cumcount(evidence.sitting)
        self._starts_sitting_t = position_t == 0
        self._stage_t = np.searchsorted(STAGE_EDGES, position_t, side="right")
        self._seconds_t = evidence.seconds
        self._same_key_t = answer_t == np.roll(answer_t, 1)

        any_class_t = np.full(len(answer_t), 1 / evidence.classes)
        commonest_t = answer_t == np.bincount(answer_t).argmax()
        by_habit = np.stack([any_class_t, commonest_t, self._same_key_t], axis=1)
        self._lapse_choice_ts = (0.9 * by_habit + 0.1 / evidence.classes)[:, HABIT]  # h_s(a)

    def posterior(self, fatigue: Fatigue, rested_chance_t: Floats) -> StatePosterior:
        """Infer the state at each answer from the answers alone. This is the E step."""
        return forward_backward(self._transitions(fatigue), self._emissions(fatigue, rested_chance_t))

    def add_answer_times(self, fatigue: Fatigue, rested_chance_t: Floats, states: StatePosterior) -> StatePosterior:
        """Return `states` with the odds of being tired moved by what the answer times say, within MAX_TIME_ODDS."""
        log_ratio_t = tired_log_ratios(self._seconds_t, tired_t=1 - states.smoothed_ts[:, 0])
        if log_ratio_t is None:
            return states
        time_ratio_ts = np.where(LEVEL > 0, np.exp(log_ratio_t)[:, None], 1)
        emissions_ts = self._emissions(fatigue, rested_chance_t) * time_ratio_ts
        with_times = forward_backward(self._transitions(fatigue), emissions_ts)
        return states._replace(
            filtered_ts=_move_odds_towards(states.filtered_ts, with_times.filtered_ts),
            smoothed_ts=_move_odds_towards(states.smoothed_ts, with_times.smoothed_ts),
        )

    def attention(self, fatigue: Fatigue, rested_chance_t: Floats, states: StatePosterior) -> Attention:
        """Summarise the posterior of the states for each answer."""
        rate_s = fatigue.lapse_rates[LEVEL]
        no_key_repeat = 1 - fatigue.key_repeat_rate
        key_repeat_t = fatigue.key_repeat_rate * self._same_key_t
        # Dividing by an answer's own emission leaves what the other answers say of its state.
        leave_one_out_ts = normalised(states.smoothed_ts / self._emissions(fatigue, rested_chance_t))
        return Attention(
            tired_filtered=1 - states.filtered_ts[:, 0],
            tired_smoothed=1 - states.smoothed_ts[:, 0],
            rate=states.smoothed_ts @ rate_s,
            no_lapse=(no_key_repeat * leave_one_out_ts) @ (1 - rate_s),
            lapse_to_answer=(no_key_repeat * (leave_one_out_ts * self._lapse_choice_ts)) @ rate_s + key_repeat_t,
        )

    def m_step(self, fatigue: Fatigue, rested_chance_t: Floats, states: StatePosterior) -> Fatigue:
        """Estimate the parameters again from the posterior `states`, which was inferred under `fatigue`.

        Each is (expected events + the prior's events) / (expected opportunities + the prior's opportunities).
        """
        # A term of the emission, times this weight, is the posterior chance of that state and that term together.
        weight_ts = states.smoothed_ts / self._emissions(fatigue, rested_chance_t)
        rate_s = fatigue.lapse_rates[LEVEL]
        lapsed_ts = weight_ts * (1 - fatigue.key_repeat_rate) * rate_s * self._lapse_choice_ts
        key_repeats = (fatigue.key_repeat_rate * weight_ts.sum(1)) @ self._same_key_t
        prior_key_repeats = KEY_REPEAT_PRIOR * KEY_REPEAT_PRIOR_COUNT

        within_sitting = ~self._starts_sitting_t
        pairs_tss = states.pairs_tss[within_sitting]
        moves_ss = pairs_tss.sum(0)
        recoveries = moves_ss[1:, 0].sum() + RECOVERY_PRIOR_COUNT
        chances_to_recover = moves_ss[1:].sum() + RECOVERY_PRIOR_COUNT / RECOVERY_PRIOR
        return Fatigue(
            lapse_rates=_estimate_lapse_rates(lapsed_ts, states.smoothed_ts),
            onset=_estimate_onset(pairs_tss, self._stage_t[within_sitting]),
            entry=normalised(moves_ss[0, 1:] + ENTRY_PRIOR * ENTRY_PRIOR_COUNT),
            recovery=recoveries / chances_to_recover,
            key_repeat_rate=(key_repeats + prior_key_repeats) / (len(rested_chance_t) + KEY_REPEAT_PRIOR_COUNT),
        )

    def _emissions(self, fatigue: Fatigue, rested_chance_t: Floats) -> Floats:
        """Return P(the answer at t | state s) as [T, S]."""
        rate_s = fatigue.lapse_rates[LEVEL]
        without_key_repeat_ts = (1 - rate_s) * rested_chance_t[:, None] + rate_s * self._lapse_choice_ts
        key_repeat_t = fatigue.key_repeat_rate * self._same_key_t
        return np.asarray((1 - fatigue.key_repeat_rate) * without_key_repeat_ts + key_repeat_t[:, None])

    def _transitions(self, fatigue: Fatigue) -> Floats:
        """Return the matrix that leads into each answer, as [T, S, S]."""
        states = len(LEVEL)
        by_stage = np.zeros((len(fatigue.onset), states, states))
        by_stage[:, 0, 1:] = np.outer(fatigue.onset, fatigue.entry)
        by_stage[:, 1:, 0] = fatigue.recovery
        by_stage[:, SLIPPING_STATES, TIRED_STATES] = WORSENING
        staying = 1 - by_stage.sum(2, keepdims=True)
        by_stage += np.eye(states) * staying

        transitions_tss = by_stage[self._stage_t]
        transitions_tss[self._starts_sitting_t] = np.append(1 - STARTS_TIRED, STARTS_TIRED * fatigue.entry)
        return transitions_tss


def _estimate_lapse_rates(lapsed_ts: Floats, smoothed_ts: Floats) -> Floats:
    """Estimate the lapse rate of each level, none of them lower than that of a fresher level."""
    lapses = np.bincount(LEVEL, lapsed_ts.sum(0)) + LAPSE_RATES_PRIOR * LAPSE_RATES_PRIOR_COUNT
    answers = np.bincount(LEVEL, smoothed_ts.sum(0)) + LAPSE_RATES_PRIOR_COUNT
    return np.maximum.accumulate(lapses / answers)


def _estimate_onset(pairs_tss: Floats, stage_t: Ints) -> Floats:
    """Estimate the chance of tiring at each stage.

    Onsets are rare, so the stages share their evidence: the prior is first scaled by how prone this expert is to tiring
    over all stages, and each stage is then held towards that.
    """
    stages = len(ONSET_PRIOR)
    onsets = np.bincount(stage_t, pairs_tss[:, 0, 1:].sum(1), minlength=stages)
    fresh_answers = np.bincount(stage_t, pairs_tss[:, 0].sum(1), minlength=stages)
    proneness = (onsets.sum() + ONSET_PRIOR_COUNT) / (fresh_answers @ ONSET_PRIOR + ONSET_PRIOR_COUNT)
    prior_answers = ONSET_PRIOR_COUNT / (proneness * ONSET_PRIOR)
    return np.asarray((onsets + ONSET_PRIOR_COUNT) / (fresh_answers + prior_answers))


def _move_odds_towards(probs_ts: Floats, target_ts: Floats) -> Floats:
    """Give `probs_ts` the target's odds of not being fresh, as far as MAX_TIME_ODDS allows."""
    factor_t = _tired_odds(target_ts) / _tired_odds(probs_ts).clip(1e-100)
    factor_t = factor_t.clip(1 / MAX_TIME_ODDS, MAX_TIME_ODDS)
    return normalised(probs_ts * np.where(LEVEL > 0, factor_t[:, None], 1))


def _tired_odds(probs_ts: Floats) -> Floats:
    return np.asarray(probs_ts[:, 1:].sum(1) / probs_ts[:, 0].clip(1e-100))
