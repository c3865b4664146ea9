"""The names of the strategies and learners. Free of torch, so that forms and `--help` can list them at once."""

from enum import StrEnum
from typing import NamedTuple

STRATEGIES = {
    "default": "Covers the pool first, then BatchBALD among the informative images of rare classes",
    "random": "Random order",
    "max-entropy": "The most uncertain predictions",
    "variation-ratios": "The least probable best class",
    "mean-std": "The widest spread between samples",
    "bald": "The most information about the weights, one image at a time",
    "batchbald": "The most information about the weights, for the batch as a whole",
    "margin": "The closest race between two classes",
    "powerbald": "At random, in proportion to BALD",
    "core-set": "The farthest from any labelled image",
    "badge": "Large and varied gradients",
    "epig": "The most information about other predictions",
}


class Family(StrEnum):
    HEAD = "head"
    CNN = "cnn"
    FINETUNE = "finetune"


class PosteriorKind(StrEnum):
    """Where a learner's samples come from."""

    SAMPLED = "sampled"
    ENSEMBLE = "ensemble"
    DETERMINISTIC = "deterministic"


class Refining(StrEnum):
    """When a fine-tuned backbone is combined with the head."""

    NEVER = "never"
    ON_A_GPU = "on a GPU"
    ALWAYS = "always"


class LearnerKind(NamedTuple):
    summary: str
    family: Family
    doubt: PosteriorKind = PosteriorKind.SAMPLED
    refining: Refining = Refining.NEVER

    @property
    def quick(self) -> bool:
        """Whether it can be refitted for each fold of a cross-validation."""
        return self.family == Family.HEAD


_FAMILIES = {
    Family.HEAD: "A linear head on frozen features",
    Family.CNN: "Gal's small CNN at 28 pixels, trained afresh each round",
    Family.FINETUNE: "The backbone, fine-tuned afresh each round",
}
_DOUBTS = {
    PosteriorKind.SAMPLED: ("", "Bayesian"),
    PosteriorKind.ENSEMBLE: ("-ensemble", "five of them"),
    PosteriorKind.DETERMINISTIC: ("-deterministic", "one network"),
}
LEARNERS = {
    "default": LearnerKind("The head, with a fine-tuned backbone on a GPU", Family.HEAD, refining=Refining.ON_A_GPU),
    "combined": LearnerKind(
        "The head, with a fine-tuned backbone on any device", Family.HEAD, refining=Refining.ALWAYS
    ),
} | {
    f"{family}{suffix}": LearnerKind(f"{what}; {how}", family, doubt)
    for family, what in _FAMILIES.items()
    for doubt, (suffix, how) in _DOUBTS.items()
}
DEVICES = {"auto": "A GPU where there is one", "cpu": "Always the CPU"}
DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
