"""How often a class's references are taken to come from another source than the pool, rightly and wrongly."""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, column, print_table
from torch import Tensor

from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, ImageFile
from bal_desktop.learners.learner import LearnerOptions, make_head_learner
from bal_desktop.progress import Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE, PosteriorKind
from bal_desktop.training.likeness import SOURCE_IMAGES, SourceTest

POOL_SIZES = (100, SOURCE_IMAGES)
REFERENCES = (5, 10)
DRAWS = 50
OUTSIDE_IMAGES = 40


def features_of(features: Features, paths: Sequence[Path]) -> Tensor:
    """Return the backbone's features of some files."""
    files = [ImageFile(path, hashlib.sha256(path.read_bytes()).hexdigest()) for path in paths]
    features.extract_missing(files, silent, Stage.READING)
    return features.load([file.sha256 for file in files])


def outside_melanomas(melanoma: Path, milk10k: Path) -> dict[str, list[Path]]:
    """List dermoscopic melanomas of two other archives. Every other one was left for trying out the method."""
    uda = [melanoma / "images" / name for name, label in column(melanoma / "truth.csv").items() if label == "malignant"]
    with (milk10k / "truth.csv").open() as truth, (milk10k / "metadata.csv").open() as metadata:
        lesions = {row["lesion_id"] for row in csv.DictReader(truth) if float(row["MEL"])}
        rows = [row for row in csv.DictReader(metadata) if row["lesion_id"] in lesions]
    milk = [milk10k / "images" / f"{row['isic_id']}.jpg" for row in rows if row["image_type"] == "dermoscopic"]
    return {"UDA-1's melanomas": uda[1::2][:OUTSIDE_IMAGES], "MILK10k's melanomas": milk[1::2][:OUTSIDE_IMAGES]}


def main() -> None:
    """Draw pools and references, and print the share of the classes that would be withheld."""
    parser = arguments(__doc__)
    parser.add_argument("melanoma", type=Path, help="UDA-1, as for melanoma.py")
    parser.add_argument("milk10k", type=Path, help="MILK10k's images/, truth.csv and metadata.csv")
    options = parser.parse_args()
    learner = make_head_learner(
        LearnerOptions(PosteriorKind.SAMPLED, DEFAULT_BACKBONE, options.cache, Device()), silent
    )
    truth = column(options.data / "pool_truth.csv")
    lesions = column(options.data / "pool_lesions.csv", "lesion_id")
    one_a_lesion = list({lesion: image for image, lesion in lesions.items()}.values())
    class_n = np.array([truth[image] for image in one_a_lesion])
    own_nd = features_of(learner.features, [options.data / "pool" / image for image in one_a_lesion])
    outside = outside_melanomas(options.melanoma, options.milk10k)
    outside_nd = {name: features_of(learner.features, paths) for name, paths in outside.items()}

    random = np.random.default_rng(1)
    withheld = defaultdict(lambda: defaultdict(list))
    for size, _ in product(POOL_SIZES, range(DRAWS)):
        pool, rest = np.split(random.permutation(len(own_nd)), [size])
        test = SourceTest(own_nd[pool])
        for count in REFERENCES:
            for name in CLASSES:
                references_nd = own_nd[rest[class_n[rest] == name][:count]]
                withheld["The pool's own, of every class"][size, count].append(test.is_other_source(references_nd))
            for name, features_nd in outside_nd.items():
                references_nd = features_nd[random.permutation(len(features_nd))[:count]]
                withheld[name][size, count].append(test.is_other_source(references_nd))
    titles = [f"{count} references, pool of {size}" for size, count in product(POOL_SIZES, REFERENCES)]
    rows = [[name, *(f"{100 * np.mean(own):.0f}" for own in by_size.values())] for name, by_size in withheld.items()]
    print_table(["Withheld, in percent", *titles], rows)


if __name__ == "__main__":
    main()
