"""How a study is set up."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bal_desktop.errors import InputError
from bal_desktop.expert import POLICIES
from bal_desktop.registry import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES, LearnerKind

MIXES = ("equal", "pool")
MAX_BATCH = 1000
DEFAULT_EXPERT = "Expert"
MAX_NAME = 80


@dataclass(frozen=True)
class Settings:
    classes: tuple[str, ...]
    images: str
    images_from_study: str
    """The same folder seen from the study, which still holds when both are moved together."""
    seed: int = 0
    strategy: str = "default"
    learner: str = "default"
    backbone: str = DEFAULT_BACKBONE
    """A timm model's name, or the absolute path of its folder."""
    device: str = "auto"
    cache: str | None = None
    batch_size: int = 20
    synthetic: bool = False
    turn_repeats: bool = False
    """Whether an image means the same when mirrored or upside down: lesions do, digits do not."""
    expert: str = DEFAULT_EXPERT
    """Who answers until somebody else signs in."""
    policy: str = "default"
    checks: bool = True
    test_references: bool = False
    """Whether the references are kept from training, as a test set."""
    later_classes: Sequence[str] = field(default_factory=list)
    """Added since the start. Their lack of references does not stop references from measuring the rest."""
    more_images: Sequence[str] = field(default_factory=list)
    keys: Mapping[str, str] = field(default_factory=dict)
    mix: str | Mapping[str, float] = MIXES[0]
    """The class mix that reported probabilities assume."""
    operating_point: Sequence[Any] | None = None
    """A class and its wanted sensitivity."""
    shown_columns: Sequence[str] = field(default_factory=list)
    show_views: bool = False

    def __post_init__(self) -> None:
        for name, known in (("strategy", STRATEGIES), ("learner", LEARNERS), ("device", DEVICES), ("policy", POLICIES)):
            if getattr(self, name) not in known:
                raise InputError(f"There is no {name} “{getattr(self, name)}”. Choose from: {', '.join(known)}.")
        if not (isinstance(self.batch_size, int) and 1 <= self.batch_size <= MAX_BATCH):
            raise InputError(f"The batch size must be a whole number from 1 to {MAX_BATCH:,}.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}.")

    @property
    def learner_kind(self) -> LearnerKind:
        return LEARNERS[self.learner]

    def image_folder(self, study: Path) -> Path:
        cumcount = [Path(self.images), (study / self.images_from_study).resolve()]
        return next((place for place in cumcount if place.is_dir()), cumcount[0])

    def cache_folder(self, study: Path) -> Path:
        return Path(self.cache) if self.cache else study / "cache"


def checked_name(expert: str) -> str:
    name = " ".join(expert.split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"A reader's name must be plain text of at most {MAX_NAME} characters.")
    return name


def checked_backbone(name: str | os.PathLike[str]) -> str:
    if name == DEFAULT_BACKBONE:
        return DEFAULT_BACKBONE
    from bal_desktop.learners import pretrained  # Loads torch, which takes seconds.

    return pretrained.checked_backbone(os.fspath(name))


def seen_from(study: Path, images: Path) -> str:
    # Windows has no relative path between two drives.
    return Path(os.path.relpath(images, study)).as_posix() if study.drive == images.drive else str(images)
