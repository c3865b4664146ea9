"""Simulated experts. The study sees only their answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats
from bal_desktop.simulation.votes import Votes, draw_votes

SITTING_ANSWERS = 250
"""An expert rests after this many answers at the latest."""
TIRES_BETWEEN = (100, 200)
"""The positions in a sitting between which a tired stretch begins."""
FRESH_LAPSE_RATE = 0.02
TIRED_LAPSE_RATE = 0.35
COUNTS_AS_TIRED = 0.15
"""The lapse rate from which an answer counts as a tired one."""
MEMORY_HALF_LIFE = 100
"""In answers."""

LapseRate = Callable[[int, int], float]
"""The chance of a lapse, from an answer's position in its sitting and the position where a tired stretch begins."""


def _never(position: int, onset: int) -> float:
    return 0


def _steady(position: int, onset: int) -> float:
    return FRESH_LAPSE_RATE


def _sudden(position: int, onset: int) -> float:
    return TIRED_LAPSE_RATE if position >= onset else FRESH_LAPSE_RATE


def _drifting(position: int, onset: int) -> float:
    return FRESH_LAPSE_RATE + (TIRED_LAPSE_RATE - FRESH_LAPSE_RATE) * (position / SITTING_ANSWERS) ** 2


class Habit(Enum):
    """What an expert answers in a lapse."""

    ANY_CLASS = auto()
    COMMONEST = auto()
    LAST_KEY = auto()


@dataclass(frozen=True)
class Temperament:
    """How a simulated expert goes wrong."""

    skill: float = 0.9
    """The share of images that they perceive rightly."""
    lapse_rate: LapseRate = _sudden
    habit: Habit = Habit.ANY_CLASS
    errs_on_hard_images: bool = False
    """Whether their mistakes fall on atypical images, and go to the class that those resemble."""
    follows_votes: bool = False
    """Whether they perceive each image as one real reader did, whatever their `skill`."""
    remembers: bool = False
    """Whether they may repeat their earlier answer on an image from memory."""


EXPERTS = {
    "perfect": Temperament(skill=1, lapse_rate=_never),
    "votes": Temperament(lapse_rate=_never, follows_votes=True),
    "tiring": Temperament(),
    "steady": Temperament(lapse_rate=_steady),
    "drifting": Temperament(lapse_rate=_drifting),
    "commonest": Temperament(habit=Habit.COMMONEST),
    "last-key": Temperament(habit=Habit.LAST_KEY),
    "modest": Temperament(skill=0.65, lapse_rate=_steady),
    "struggling": Temperament(skill=0.65, lapse_rate=_steady, errs_on_hard_images=True),
    "remembering": Temperament(remembers=True),
}


class Reply(NamedTuple):
    """An answer with its time, and the expert's state, which the study must not be told."""

    answer: str
    seconds: float
    tired: bool


class SimulatedExpert:
    """Perceives each image the same way every time, and then gives that class or lapses.

    Args:
        temperament: How they go wrong.
        truth: The true class of each image.
        classes: The names of the classes.
        seed: Together with the images that are asked, it decides every reply.
        model_probs: How much each image looks like each class, for an expert who errs on hard images.
        votes: Real readers' answers, for an expert who follows those.
    """

    def __init__(
        self,
        temperament: Temperament,
        truth: Mapping[str, str],
        classes: Sequence[str],
        seed: int,
        model_probs: Mapping[str, Floats] | None = None,
        votes: Votes | None = None,
    ) -> None:
        self._temperament = temperament
        self._classes = list(classes)
        self._random = np.random.default_rng([seed, 1])
        self._commonest = max(classes, key=list(truth.values()).count)
        self._last_answer = self._commonest
        self._answer_count = 0
        self._memory: dict[str, tuple[int, str]] = {}
        """For each image, the count of answers when it was last asked, and the answer then."""
        self.lapse_rates: list[float] = []
        """The chance of a lapse at each answer so far."""
        self.perceived: dict[str, str]
        """The answer that the rested expert gives each image."""
        if temperament.follows_votes:
            self.perceived = draw_votes(votes or {}, truth, seed)
        else:
            self.perceived = self._perceive(truth, model_probs, np.random.default_rng([seed, 0]))
        self.rest()

    def rest(self) -> None:
        """Start a new sitting, fresh."""
        self.position = 0
        """The count of answers in this sitting."""
        self._onset = int(self._random.integers(*TIRES_BETWEEN))

    def reply(self, image: str) -> Reply:
        """Answer a question about an image, which is named as in the truth."""
        lapse_rate = self._temperament.lapse_rate(self.position, self._onset)
        answer = self.perceived[image]
        if self._random.random() < lapse_rate:
            answer = self._lapse()
        answer = self._recall(image) or answer
        # The same pace tired or fresh, so that answer times flatter no result.
        seconds = float(self._random.lognormal(1.3, 0.5))

        self._memory[image] = (self._answer_count, answer)
        self.lapse_rates.append(lapse_rate)
        self._last_answer = answer
        self._answer_count += 1
        self.position += 1
        return Reply(answer, seconds, tired=lapse_rate >= COUNTS_AS_TIRED)

    def _lapse(self) -> str:
        if self._temperament.habit == Habit.COMMONEST:
            return self._commonest
        if self._temperament.habit == Habit.LAST_KEY:
            return self._last_answer
        return self._classes[self._random.integers(len(self._classes))]

    def _recall(self, image: str) -> str | None:
        """Return the earlier answer on an image, if the expert happens to remember it."""
        if not self._temperament.remembers or image not in self._memory:
            return None
        asked_at, answer = self._memory[image]
        chance = 0.5 ** ((self._answer_count - asked_at) / MEMORY_HALF_LIFE)
        return answer if self._random.random() < chance else None

    def _perceive(
        self, truth: Mapping[str, str], model_probs: Mapping[str, Floats] | None, random: np.random.Generator
    ) -> dict[str, str]:
        """Decide once which images the expert mistakes, and for which class."""
        images = sorted(truth)
        classes = self._classes
        true_n = np.array([classes.index(truth[image]) for image in images])
        error_rate_n = np.full(len(images), 1 - self._temperament.skill)
        mistaken_n = (true_n + random.integers(1, len(classes), len(images))) % len(classes)
        if model_probs is not None:
            probs_nc = np.array([model_probs[image] for image in images])
            rows = np.arange(len(images))
            # From never on the most typical image, to twice the mean rate on the least.
            rank_n = (-probs_nc[rows, true_n]).argsort().argsort()
            error_rate_n *= 2 * rank_n / len(images)
            probs_nc[rows, true_n] = 0
            mistaken_n = probs_nc.argmax(1)
        perceived_n = np.where(random.random(len(images)) < error_rate_n, mistaken_n, true_n)
        return {image: classes[index] for image, index in zip(images, perceived_n, strict=True)}
