"""Fresh splits of HAM10000's pool, and the studies that `coverage.py` starts on them."""

import csv
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import CLASSES, column

from bal_desktop import Study
from bal_desktop.learners.model import Inputs
from bal_desktop.simulation.votes import Votes, read_votes
from bal_desktop.tables import ImageFiles, write_csv

REFERENCES_A_CLASS = 10
SHORT_CLASS = "df"
SHORT_REFERENCES = 4
MELANOMA_SHARE = 0.02
TWO_CLASSES = ["mel", "not mel"]


class Setting(NamedTuple):
    """What a study is given."""

    references: str | None = "biopsied"
    """Whether they are "biopsied" or "random", if there are any."""
    has_short_class: bool = False
    has_rare_melanoma: bool = False
    """Whether there are two classes, of which melanoma is rare."""
    has_ids: bool = True
    has_checks: bool = True
    """Without checks, the references also have a say in the choice of images, as in `simulate`."""


SETTINGS = {
    "biopsied": Setting(),
    "random": Setting(references="random"),
    "none": Setting(references=None),
    "short": Setting(has_short_class=True),
    "rare-melanoma": Setting(has_rare_melanoma=True),
    "no-ids": Setting(has_ids=False),
    "no-checks": Setting(has_checks=False),
}


class Collection(NamedTuple):
    """All that is known of the images, by file name."""

    folder: Path
    classes: list[str]
    truth: dict[str, str]
    lesion: dict[str, str]
    biopsied: set[str]
    votes: Votes

    def lesions(self, images: Sequence[str]) -> list[list[str]]:
        """Gather images by lesion, in the order that the lesions first appear."""
        views = defaultdict(list)
        for image in images:
            views[self.lesion[image]].append(image)
        return list(views.values())


def read_collection(data: Path, metadata: Path, votes: Path) -> Collection:
    """Read the pool's tables. `metadata` is HAM10000's own, which says how each diagnosis was confirmed."""
    truth = column(data / "pool_truth.csv")
    with metadata.open(newline="", encoding="utf-8-sig") as rows:
        biopsied = {f"{row['image_id']}.jpg" for row in csv.DictReader(rows) if row["dx_type"] == "histo"}
    lesion = column(data / "pool_lesions.csv", "lesion_id")
    counts = read_votes(votes, ImageFiles(data / "pool", truth), CLASSES)
    return Collection(data / "pool", CLASSES, truth, lesion, biopsied, counts)


def with_two_classes(collection: Collection) -> Collection:
    """Merge all classes but melanoma into one."""
    melanoma, rest = TWO_CLASSES
    truth = {image: name if name == melanoma else rest for image, name in collection.truth.items()}
    votes = {
        image: Counter({melanoma: counts[melanoma], rest: counts.total() - counts[melanoma]})
        for image, counts in collection.votes.items()
    }
    return collection._replace(classes=TWO_CLASSES, truth=truth, votes=votes)


class Split:
    """Half of the lesions as a study's pool, and the other half as new cases like them.

    The pool's files are identified once, in `scratch`, and each study starts from a copy of that work.
    """

    def __init__(
        self, collection: Collection, seed: int, *, has_rare_melanoma: bool, scratch: Path, cache: Path
    ) -> None:
        collection = with_two_classes(collection) if has_rare_melanoma else collection
        self.collection = collection
        self.seed = seed
        self._scratch = scratch
        self._cache = cache
        lesions = collection.lesions(np.random.default_rng([seed, 1]).permutation(sorted(collection.truth)).tolist())
        lesions = [lesions[index] for index in np.random.default_rng([seed, 2]).permutation(len(lesions))]
        # Dealing them in turn gives both halves the same classes, and the same share of biopsies.
        by_kind = sorted(lesions, key=lambda views: (collection.truth[views[0]], views[0] in collection.biopsied))
        self.fresh = [image for views in by_kind[1::2] for image in views]
        is_fresh = set(self.fresh)
        self.pool = [image for views in lesions for image in views if image not in is_fresh]
        """In random order."""
        self.fresh_weight = np.ones(len(self.fresh))
        """Under these weights, the fresh images have the pool's mix of classes."""
        if has_rare_melanoma:
            self._make_melanoma_rare()
        self.fresh_inputs: Inputs | None = None
        """What the head takes for the fresh images. It depends on the pool alone, so the first study leaves it here."""

        (scratch / "pool").mkdir(parents=True)
        for image in self.pool:
            shutil.copyfile(collection.folder / image, scratch / "pool" / image)

    def like_references(self, setting: Setting, images: Sequence[str]) -> list[str]:
        """Return the images that the references could have been drawn from."""
        return [image for image in images if setting.references == "random" or image in self.collection.biopsied]

    @contextmanager
    def study(self, setting: Setting) -> Iterator[Study]:
        """Give a new study of the pool, with every other setting at its default."""
        blank = self._scratch / f"blank, checks {setting.has_checks}"
        if not blank.exists():
            options = {"seed": self.seed, "cache": self._cache, "checks": setting.has_checks}
            Study.create(blank, self._scratch / "pool", self.collection.classes, **options).close()
        folder = self._scratch / "study"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(blank, folder)
        with Study.open(folder) as study:
            if setting.has_ids:
                study.edit.add_groups(self._table("lesion_id", self.collection.lesion, self.pool))
            if setting.references:
                study.edit.add_references(self._table("label", self.collection.truth, self._references(setting)))
            yield study

    def _make_melanoma_rare(self) -> None:
        """Drop melanomas from the pool. The fresh ones only lose weight, as few would measure the model badly."""
        truth = self.collection.truth
        melanomas = [image for image in self.pool if truth[image] == TWO_CLASSES[0]]
        odds = MELANOMA_SHARE / (1 - MELANOMA_SHARE)
        dropped = set(melanomas[round(odds * (len(self.pool) - len(melanomas))) :])
        self.pool = [image for image in self.pool if image not in dropped]
        is_melanoma = np.array([truth[image] == TWO_CLASSES[0] for image in self.fresh])
        self.fresh_weight[is_melanoma] = odds * (~is_melanoma).sum() / is_melanoma.sum()

    def _references(self, setting: Setting) -> list[str]:
        """Draw lesions of each class, and one view of each."""
        cases = [views[0] for views in self.collection.lesions(self.like_references(setting, self.pool))]
        drawn = []
        for name in self.collection.classes:
            count = SHORT_REFERENCES if setting.has_short_class and name == SHORT_CLASS else REFERENCES_A_CLASS
            drawn += [image for image in cases if self.collection.truth[image] == name][:count]
        return drawn

    def _table(self, title: str, values: dict[str, str], images: Sequence[str]) -> Path:
        file = self._scratch / f"{title}.csv"
        write_csv(file, ["image", title], [(image, values[image]) for image in images], overwrite=True)
        return file
