"""Near-duplicates on HAM10000: planted copies that join their original's group, and lesions joined that differ."""

import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, column
from PIL import Image

from bal_desktop import Study
from bal_desktop.images import identify
from bal_desktop.progress import silent
from bal_desktop.reports.external.pool_record import PoolRecord

COPIES = 1000


def plant_copies(folder: Path, originals: list[str]) -> None:
    """Save a resized, turned and recompressed copy of each original beside it."""
    random = np.random.default_rng(1)
    for name in originals:
        scale = random.uniform(0.4, 2)
        turn = int(random.integers(8))
        resampling = int(random.integers(1, 4))
        quality = int(random.integers(40, 91))
        with Image.open(folder / name) as image:
            copy = image.resize([round(scale * side) for side in image.size], resampling)
        if turn < 7:  # Pillow numbers the seven other orientations from 0.
            copy = copy.transpose(turn)
        copy.save(folder / f"copy-{name}", quality=quality)


def report_groups(group_of: dict[str, int], lesion_of: dict[str, str], originals: list[str]) -> None:
    """Print how many copies were found, and which groups of the pool's own images join different lesions."""
    in_pool = [name for name in originals if name in group_of]
    found = sum(group_of[name] == group_of[f"copy-{name}"] for name in in_pool)
    print(f"Copies in their original's group: {found} of {len(in_pool)}")

    members = defaultdict(list)
    for name in group_of.keys() & lesion_of.keys():
        members[group_of[name]].append(name)
    joined = [names for names in members.values() if len(names) > 1]
    mixed = [sorted(names) for names in joined if len({lesion_of[name] for name in names}) > 1]
    print(f"Groups among the originals: {len(joined)}; with more than one lesion id: {mixed}")


def report_overlap(data: Path, copies: Path) -> None:
    """Print how many copies, and how many test images, an exported model's record of the pool takes for its own."""
    with tempfile.TemporaryDirectory() as scratch, Study.create(scratch, data / "pool", CLASSES) as study:
        record = PoolRecord.of(study._state.catalogue)
    for title, files in (("Copies", copies.glob("copy-*")), ("Test images", (data / "test").iterdir())):
        fingerprints = b"".join(identify(file.parent, file.name).fingerprint for file in files)
        found = record.has_near_duplicates(fingerprints, silent)
        print(f"{title} that `evaluate` leaves out as near-duplicates: {found.sum()} of {len(found):,}")


def main() -> None:
    """Create a study of the pool with planted copies, and report on its groups."""
    data = arguments(__doc__).parse_args().data
    lesion_of = column(data / "pool_lesions.csv", "lesion_id")
    originals = sorted(lesion_of)[-COPIES:]
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(data / "pool", Path(scratch, "pool"), copy_function=shutil.copyfile)
        folder.chmod(0o700)
        plant_copies(folder, originals)
        start = time.perf_counter()
        with Study.create(Path(scratch, "study"), folder, CLASSES) as study:
            seconds = time.perf_counter() - start
            pool = study.inspect().snapshot.pool
            group_of = dict(zip(pool.paths, pool.group.tolist(), strict=True))
        report_overlap(data, folder)
    report_groups(group_of, lesion_of, originals)
    print(f"Creating the study of {len(group_of):,} images took {seconds:.1f} s")


if __name__ == "__main__":
    main()
