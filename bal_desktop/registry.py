"""The tables of strategies, learners and devices.

Nothing here imports torch or a plug-in, so that forms and `--help` can list the names at once.
"""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from bal_desktop.errors import BalError, InputError

STRATEGY_GROUP = "bal_desktop.strategies"
"""The group of entry points by which an installed package adds strategies."""


@dataclass(frozen=True)
class StrategyKind:
    """A strategy whose code is imported only when it is run. As text, it is its summary."""

    name: str
    summary: str
    function: str
    """Where its code is, as `module:function`."""
    uses_model: bool = True
    """A strategy that does not needs no ranking from a round: the study's own random order serves."""

    def __str__(self) -> str:
        return self.summary

    def load(self) -> Callable[..., Any]:
        """Import the strategy's function.

        Raises:
            BalError: It cannot be imported, or is no function.
        """
        remedy = "Repair its package, or choose another strategy."
        try:
            function: Callable[..., Any] = pkgutil.resolve_name(self.function)
        except Exception as error:  # Importing a plug-in runs its code, which can raise anything.
            cause = f"{type(error).__name__}: {error}"
            raise BalError(f"The strategy “{self.name}” cannot be loaded ({cause}). {remedy}") from error
        if not callable(function):
            raise BalError(f"The strategy “{self.name}” cannot be loaded ({self.function} is no function). {remedy}")
        return function


def _built_in(name: str, summary: str, *, uses_model: bool = True) -> StrategyKind:
    function = f"bal_desktop.acquisition.strategies:choose_{name.replace('-', '_')}"
    return StrategyKind(name, summary, function, uses_model)


class StrategyTable(Mapping[str, StrategyKind]):
    """The built-in strategies by name, followed by those of installed packages, which cannot replace them."""

    def __init__(self, *built_in: StrategyKind) -> None:
        self._built_in = {kind.name: kind for kind in built_in}

    def __getitem__(self, name: str) -> StrategyKind:
        if name in self._built_in:
            return self._built_in[name]
        return self._with_plug_ins()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._with_plug_ins())

    def __len__(self) -> int:
        return len(self._with_plug_ins())

    def _with_plug_ins(self) -> dict[str, StrategyKind]:
        from importlib.metadata import entry_points  # Slow to import, and most runs name only built-in strategies.

        kinds = dict(self._built_in)
        for entry in sorted(entry_points(group=STRATEGY_GROUP), key=lambda entry: entry.name):
            package = entry.dist.name if entry.dist else entry.value
            kinds.setdefault(entry.name, StrategyKind(entry.name, f"From the package {package}", entry.value))
        return kinds


STRATEGIES = StrategyTable(
    _built_in("default", "Covers the pool first, then BatchBALD among the informative images of rare classes"),
    _built_in("random", "Random order", uses_model=False),
    _built_in("max-entropy", "The most uncertain predictions"),
    _built_in("variation-ratios", "The least probable best class"),
    _built_in("mean-std", "The widest spread between samples"),
    _built_in("bald", "The most information about the weights, one image at a time"),
    _built_in("batchbald", "The most information about the weights, for the batch as a whole"),
    _built_in("margin", "The closest race between two classes"),
    _built_in("powerbald", "At random, in proportion to BALD"),
    _built_in("core-set", "The farthest from any labelled image"),
    _built_in("badge", "Large and varied gradients"),
    _built_in("epig", "The most information about other predictions"),
)


def find_strategy(name: str) -> StrategyKind:
    """Look a strategy up by its name.

    Raises:
        InputError: It is neither built in nor installed.
    """
    kind = STRATEGIES.get(name)
    if kind is None:
        raise InputError(
            f"There is no strategy “{name}”. Install the package that provides it, or choose another strategy: "
            f"{', '.join(STRATEGIES)}."
        )
    return kind


class Family(StrEnum):
    """What a learner trains. An exported model records the value."""

    HEAD = "head"
    CNN = "cnn"
    FINETUNE = "finetune"


class PosteriorKind(StrEnum):
    """Where a learner's samples come from."""

    SAMPLED = "sampled"
    ENSEMBLE = "ensemble"
    DETERMINISTIC = "deterministic"


@dataclass(frozen=True)
class LearnerKind:
    """A learner as the settings name it. As text, it is its summary."""

    summary: str
    family: Family
    posterior: PosteriorKind = PosteriorKind.SAMPLED
    adds_fine_tuned: bool = False
    """Whether its predictions average the head with a fine-tuned backbone."""

    def __str__(self) -> str:
        return self.summary

    @property
    def quick(self) -> bool:
        """Whether the whole of it can be refitted for each fold of a cross-validation."""
        return self.family == Family.HEAD and not self.adds_fine_tuned


_HEAD = "A linear head on frozen features"
_CNN = "Gal's small CNN at 28 pixels, trained afresh each round"
_FINETUNE = "The backbone, fine-tuned afresh each round"
_BAYESIAN_HEAD = LearnerKind(f"{_HEAD}; Bayesian", Family.HEAD)

LEARNERS = {
    "default": _BAYESIAN_HEAD,
    "combined": LearnerKind(
        "The Bayesian head, averaged with a fine-tuned backbone", Family.HEAD, adds_fine_tuned=True
    ),
    "head": _BAYESIAN_HEAD,
    "head-ensemble": LearnerKind(f"{_HEAD}; five of them", Family.HEAD, PosteriorKind.ENSEMBLE),
    "head-deterministic": LearnerKind(f"{_HEAD}; one network", Family.HEAD, PosteriorKind.DETERMINISTIC),
    "cnn": LearnerKind(f"{_CNN}; Bayesian", Family.CNN),
    "cnn-ensemble": LearnerKind(f"{_CNN}; five of them", Family.CNN, PosteriorKind.ENSEMBLE),
    "cnn-deterministic": LearnerKind(f"{_CNN}; one network", Family.CNN, PosteriorKind.DETERMINISTIC),
    "finetune": LearnerKind(f"{_FINETUNE}; Bayesian", Family.FINETUNE),
    "finetune-ensemble": LearnerKind(f"{_FINETUNE}; five of them", Family.FINETUNE, PosteriorKind.ENSEMBLE),
    "finetune-deterministic": LearnerKind(f"{_FINETUNE}; one network", Family.FINETUNE, PosteriorKind.DETERMINISTIC),
}
DEVICES = {"auto": "A GPU where there is one", "cpu": "Always the CPU"}
DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
