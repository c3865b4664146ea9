"""Simulated experts. The study sees only their answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats

SITTING = 250
TIRES_BETWEEN = (100, 200)
MEMORY_HALF_LIFE = 100


class Habit(Enum):
    ANY_CLASS = auto()
    COMMONEST = auto()
    LAST_KEY = auto()


def sudden(position: int, onset: int) -> float:
    return 0.35 if position >= onset else 0.02


@dataclass(frozen=True)
class Temperament:
    skill: float = 0.9
    lapse_rate: Callable[[int, int], float] = sudden
    habit: Habit = Habit.ANY_CLASS
    errs_on_hard_images: bool = False
    remembers: bool = False


EXPERTS = {
    "perfect": Temperament(skill=1, lapse_rate=lambda position, onset: 0),
    "tiring": Temperament(),
    "steady": Temperament(lapse_rate=lambda position, onset: 0.02),
    "drifting": Temperament(lapse_rate=lambda position, onset: 0.02 + 0.33 * (position / SITTING) ** 2),
    "commonest": Temperament(habit=Habit.COMMONEST),
    "last-key": Temperament(habit=Habit.LAST_KEY),
    "modest": Temperament(skill=0.65, lapse_rate=lambda position, onset: 0.02),
    "struggling": Temperament(skill=0.65, lapse_rate=lambda position, onset: 0.02, errs_on_hard_images=True),
    "remembering": Temperament(remembers=True),
}


class Reply(NamedTuple):
    answer: str
    seconds: float
    tired: bool


class SimulatedExpert:
    """Perceives each image the same way every time, and then gives that class or lapses."""

    def __init__(
        self,
        temperament: Temperament,
        truth: Mapping[str, str],
        classes: Sequence[str],
        seed: int,
        looks: Mapping[str, Floats] | None = None,
    ) -> None:
        """`looks`, for an expert who errs on hard images, say how much each image looks like each class."""
        self._temperament, self._classes = temperament, list(classes)
        self._random = np.random.default_rng([seed, 1])
        self.perceived = self._perceive(truth, looks, np.random.default_rng([seed, 0]))
        self._commonest = max(classes, key=list(truth.values()).count)
        self._given: dict[str, tuple[int, str]] = {}
        self._answers, self._last = 0, self._commonest
        self.rest()

    def rest(self) -> None:
        self.position = 0
        self._onset = int(self._random.integers(*TIRES_BETWEEN))

    def reply(self, image: str) -> Reply:
        temperament, random = self._temperament, self._random
        rate = temperament.lapse_rate(self.position, self._onset)
        answer = self.perceived[image]
        if random.random() < rate:
            habits = {Habit.COMMONEST: self._commonest, Habit.LAST_KEY: self._last}
            answer = habits.get(temperament.habit) or self._classes[random.integers(len(self._classes))]
        if temperament.remembers and image in self._given:
            then, earlier = self._given[image]
            if random.random() < 0.5 ** ((self._answers - then) / MEMORY_HALF_LIFE):
                answer = earlier
        self._given[image] = self._answers, answer
        self._answers, self.position, self._last = self._answers + 1, self.position + 1, answer
        # The same pace tired or fresh, so that answer times flatter no result.
        return Reply(answer, float(random.lognormal(1.3, 0.5)), tired=rate >= 0.15)

    def _perceive(
        self, truth: Mapping[str, str], looks: Mapping[str, Floats] | None, random: np.random.Generator
    ) -> dict[str, str]:
        images, classes = sorted(truth), self._classes
        true = np.array([classes.index(truth[image]) for image in images])
        chance = np.full(len(images), 1 - self._temperament.skill)
        mistaken = (true + random.integers(1, len(classes), len(images))) % len(classes)
        if looks is not None:
            look = np.array([looks[image] for image in images])
            rows = np.arange(len(images))
            # From never on the most typical image, to twice the mean rate on the least.
            chance *= 2 * (-look[rows, true]).argsort().argsort() / len(images)
            look[rows, true] = 0
            mistaken = look.argmax(1)
        perceived = np.where(random.random(len(images)) < chance, mistaken, true)
        return {image: classes[index] for image, index in zip(images, perceived, strict=True)}
