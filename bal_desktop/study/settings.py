"""What is fixed when a study is created."""

import os
from dataclasses import dataclass
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.expert import POLICIES

STRATEGIES = ("batchbald", "random")
DEFAULT_EXPERT = "Expert"
MAX_NAME = 80


@dataclass(frozen=True)
class Settings:
    classes: tuple[str, ...]
    images: str
    images_from_study: str
    """The same folder seen from the study, which still holds when both are moved together."""
    seed: int = 0
    strategy: str = STRATEGIES[0]
    cache: str | None = None
    batch_size: int = 20
    synthetic: bool = False
    turn_repeats: bool = False
    """Whether an image means the same when mirrored or upside down: lesions do, digits do not."""
    expert: str = DEFAULT_EXPERT
    """Who answers until somebody else signs in."""
    policy: str = "default"
    checks: bool = True

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise InputError(f"There is no strategy “{self.strategy}”. Choose from: {', '.join(STRATEGIES)}.")
        if self.policy not in POLICIES:
            raise InputError(f"There is no policy “{self.policy}”. Choose from: {', '.join(POLICIES)}.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}.")

    def image_folder(self, study: Path) -> Path:
        places = [Path(self.images), (study / self.images_from_study).resolve()]
        return next((place for place in places if place.is_dir()), places[0])

    def cache_folder(self, study: Path) -> Path:
        return Path(self.cache) if self.cache else study / "cache"


def checked_name(expert: str) -> str:
    name = " ".join(expert.split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"A reader's name must be plain text of at most {MAX_NAME} characters.")
    return name


def seen_from(study: Path, images: Path) -> str:
    # Windows has no relative path between two drives.
    return Path(os.path.relpath(images, study)).as_posix() if study.drive == images.drive else str(images)
