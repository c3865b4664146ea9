"""Near-duplicates on HAM10000: planted copies that join their original's group, and lesions joined that differ."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, column
from PIL import Image

from bal_desktop import Study

COPIES = 1000

if __name__ == "__main__":
    data, random = arguments(__doc__).parse_args().data, np.random.default_rng(1)
    lesion = column(data / "pool_lesions.csv", "lesion_id")
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(data / "pool", Path(scratch, "pool"), copy_function=shutil.copyfile)
        folder.chmod(0o700)
        originals = sorted(lesion)[-COPIES:]
        for name in originals:
            with Image.open(folder / name) as image:
                scale, turn = random.uniform(0.4, 2), int(random.integers(8))
                copy = image.resize([round(scale * side) for side in image.size], int(random.integers(1, 4)))
            (copy.transpose(turn) if turn < 7 else copy).save(
                folder / f"copy-{name}", quality=int(random.integers(40, 91))
            )
        start = time.perf_counter()
        with Study.create(Path(scratch, "study"), folder, CLASSES) as study:
            seconds, pool = time.perf_counter() - start, study.inspect().snapshot.pool
            group = dict(zip(pool.paths, pool.group.tolist(), strict=True))
    known = [name for name in originals if name in group]
    found = sum(group[name] == group[f"copy-{name}"] for name in known)
    print(f"Copies in their original's group: {found} of {len(known)}")
    members = {}
    for name in group.keys() & lesion.keys():
        members.setdefault(group[name], []).append(name)
    joined = [own for own in members.values() if len(own) > 1]
    mixed = [sorted(own) for own in joined if len({lesion[name] for name in own}) > 1]
    print(f"Groups among the originals: {len(joined)}; with more than one lesion id: {mixed}")
    print(f"Creating the study of {len(group):,} images took {seconds:.1f} s")
