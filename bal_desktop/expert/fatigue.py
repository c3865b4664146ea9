"""The lapse rate as a hidden state that drifts within a sitting and recovers with rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, cumcount, normalised
from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.hmm import ChainPosterior, forward_backward

# State 0 is fresh. The rest are two levels, slipping and tired, each with three habits of lapsing:
# to any class, to the expert's commonest, or to the last key.
LEVEL = np.array([0, 1, 1, 1, 2, 2, 2])
HABIT = np.array([0, 0, 1, 2, 0, 1, 2])

# Priors, each with the evidence that it is worth.
RATES, RATES_WORTH = np.array([0.02, 0.14, 0.35]), np.array([200, 100, 60])
ONSET_EDGES = [50, 100, 150, 200, 300]
ONSET, ONSET_WORTH = np.array([0.0002, 0.001, 0.002, 0.003, 0.003, 0.002]), 0.5
ENTRY, ENTRY_WORTH = np.outer([0.15, 0.85], [0.8, 0.08, 0.12]).ravel(), 2.0
RECOVERY, RECOVERY_WORTH = 0.001, 1.0
STICKY, STICKY_WORTH = 0.002, 40
WORSENING = 0.01
STARTS_TIRED = 0.001

MAX_TIME_ODDS = 3.0
"""However unusual the answer times, they change the odds of being tired by no more than this."""


@dataclass(frozen=True)
class Fatigue:
    rates: Floats
    """The lapse rate of each level."""
    onset: Floats
    """The chance of tiring at an answer, by how far into the sitting it is."""
    entry: Floats
    recovery: float
    sticky: float
    """How often the last key is pressed again in any state: a standing habit is not tiredness."""


# Learning starts from a stickier guess than the prior: from near zero it would take too many steps to grow.
PRIOR_FATIGUE = Fatigue(RATES, ONSET, ENTRY, RECOVERY, sticky=0.03)


class Attention(NamedTuple):
    """For each answer."""

    tired_then: Floats
    """The chance of not being fresh, as it looked at the time."""
    tired: Floats
    """The same with hindsight."""
    rate: Floats
    kept: Floats
    stray: Floats
    """The chances of no lapse, and of a lapse to the class given, judged without this answer itself."""


class Timeline:
    """One expert's answers as a chain."""

    def __init__(self, evidence: Evidence) -> None:
        answer, classes = evidence.answer, evidence.classes
        position = cumcount(evidence.sitting)
        self._starts = position == 0
        self._stage = np.searchsorted(ONSET_EDGES, position, side="right")
        self._log_seconds = np.log(evidence.seconds.clip(0.05))
        habits = [
            np.full(len(answer), 1 / classes),
            answer == np.bincount(answer).argmax(),
            answer == np.roll(answer, 1),
        ]
        self._same_key_t = habits[2]
        self._lapse_to_ts = (0.9 * np.stack(habits, axis=1) + 0.1 / classes)[:, HABIT]

    def infer(self, fatigue: Fatigue, expected_t: Floats) -> ChainPosterior:
        """`expected_t` is the chance that the rested expert would have given each answer."""
        return forward_backward(self._transitions(fatigue), self._emissions(fatigue, expected_t))

    def attention(self, fatigue: Fatigue, expected_t: Floats, chain: ChainPosterior) -> Attention:
        rates = fatigue.rates[LEVEL]
        others_ts = normalised(chain.smoothed_ts / self._emissions(fatigue, expected_t))
        return Attention(
            tired_then=1 - chain.filtered_ts[:, 0],
            tired=1 - chain.smoothed_ts[:, 0],
            rate=chain.smoothed_ts @ rates,
            kept=(1 - fatigue.sticky) * others_ts @ (1 - rates),
            stray=(1 - fatigue.sticky) * (others_ts * self._lapse_to_ts) @ rates + fatigue.sticky * self._same_key_t,
        )

    def with_times(self, fatigue: Fatigue, expected_t: Floats, chain: ChainPosterior) -> ChainPosterior:
        """Add what answer times say, if this expert's pace differs in the stretches that the answers mark as tired."""
        timed = ~np.isnan(self._log_seconds)
        if timed.sum() < 50:
            return chain
        pace = np.nan_to_num(self._log_seconds - np.nanmedian(self._log_seconds))
        pace = (pace / max(0.1, 1.48 * float(np.median(np.abs(pace[timed]))))).clip(-3, 3)
        tired = (1 - chain.smoothed_ts[:, 0]) * timed
        usual, when_tired = (timed - tired) @ pace / ((timed - tired).sum() + 30), tired @ pace / (tired.sum() + 30)
        if abs(when_tired - usual) < 0.2:
            return chain
        # Tempered, as neighbouring answers take similar times for many reasons.
        evidence_t = 0.3 * (when_tired - usual) * (pace - (when_tired + usual) / 2) * timed
        emissions = self._emissions(fatigue, expected_t) * np.exp(np.outer(evidence_t, LEVEL > 0))
        swayed = forward_backward(self._transitions(fatigue), emissions)
        return chain._replace(
            filtered_ts=_bounded(chain.filtered_ts, swayed.filtered_ts),
            smoothed_ts=_bounded(chain.smoothed_ts, swayed.smoothed_ts),
        )

    def learn(self, fatigue: Fatigue, expected_t: Floats, chain: ChainPosterior) -> Fatigue:
        """One step of expectation maximisation, held towards the priors."""
        weight_ts = chain.smoothed_ts / self._emissions(fatigue, expected_t)
        lapsed_ts = weight_ts * (1 - fatigue.sticky) * fatigue.rates[LEVEL] * self._lapse_to_ts
        stuck = fatigue.sticky * weight_ts.sum(1) @ self._same_key_t
        lapses, answers = np.bincount(LEVEL, lapsed_ts.sum(0)), np.bincount(LEVEL, chain.smoothed_ts.sum(0))
        moves, stage = chain.moves_tss[~self._starts], self._stage[~self._starts]
        onsets = np.bincount(stage, moves[:, 0, 1:].sum(1), len(ONSET))
        exposure = np.bincount(stage, moves[:, 0].sum(1), len(ONSET))
        proneness = (onsets.sum() + ONSET_WORTH) / (exposure @ ONSET + ONSET_WORTH)
        total = moves.sum(0)
        return Fatigue(
            rates=np.maximum.accumulate((lapses + RATES * RATES_WORTH) / (answers + RATES_WORTH)),
            onset=(onsets + ONSET_WORTH) / (exposure + ONSET_WORTH / (proneness * ONSET)),
            entry=normalised(total[0, 1:] + ENTRY * ENTRY_WORTH),
            recovery=(total[1:, 0].sum() + RECOVERY_WORTH) / (total[1:].sum() + RECOVERY_WORTH / RECOVERY),
            sticky=(stuck + STICKY * STICKY_WORTH) / (len(expected_t) + STICKY_WORTH),
        )

    def _emissions(self, fatigue: Fatigue, expected_t: Floats) -> Floats:
        rates = fatigue.rates[LEVEL]
        attended_ts = (1 - rates) * expected_t[:, None] + rates * self._lapse_to_ts
        return np.asarray((1 - fatigue.sticky) * attended_ts + fatigue.sticky * self._same_key_t[:, None])

    def _transitions(self, fatigue: Fatigue) -> Floats:
        by_stage = np.zeros((len(ONSET) + 1, len(LEVEL), len(LEVEL)))
        by_stage[:-1, 0, 1:] = np.outer(fatigue.onset, fatigue.entry)
        by_stage[:, 1:, 0] = fatigue.recovery
        by_stage[:, [1, 2, 3], [4, 5, 6]] = WORSENING
        by_stage += np.eye(len(LEVEL)) * (1 - by_stage.sum(2, keepdims=True))
        by_stage[-1] = [1 - STARTS_TIRED, *(STARTS_TIRED * fatigue.entry)]
        return by_stage[np.where(self._starts, -1, self._stage)]


def _bounded(states_ts: Floats, swayed_ts: Floats) -> Floats:
    def odds(probs: Floats) -> Floats:
        return np.asarray(probs[:, 1:].sum(1) / probs[:, 0].clip(1e-100))

    factor = (odds(swayed_ts) / odds(states_ts).clip(1e-100)).clip(1 / MAX_TIME_ODDS, MAX_TIME_ODDS)
    return normalised(states_ts * np.where(LEVEL > 0, factor[:, None], 1))
