"""Write the fixture of the present format: a small study with every kind of event, and what it exports.

Run it once for each new format. The fixture of a released format never changes.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from bal_desktop import Study
from bal_desktop.store.database import Database
from bal_desktop.store.schema import FILE_NAME, FORMAT_VERSION
from bal_desktop.tables import write_csv

if __name__ == "__main__":
    target = Path(__file__).parent / str(FORMAT_VERSION)
    with tempfile.TemporaryDirectory() as scratch:
        root, names = Path(scratch), [f"{index:02}.png" for index in range(40)]
        (root / "images").mkdir()
        for index, name in enumerate(names):
            Image.fromarray(np.random.default_rng(index).integers(0, 256, (4, 4, 3), dtype=np.uint8)).save(
                root / "images" / name
            )
        write_csv(
            root / "known.csv", ["image", "label"], [(name, "abc"[index % 3]) for index, name in enumerate(names[:15])]
        )
        write_csv(
            root / "ids.csv",
            ["image", "lesion_id", "age"],
            [(name, index // 2, 40) for index, name in enumerate(names[30:])],
        )
        write_csv(root / "imported.csv", ["image", "label"], [(names[15], "c")])
        tables = {"reference": root / "known.csv", "groups": root / "ids.csv"}
        with Study.create(root / "study", root / "images", list("abc"), batch_size=8, learner="cnn", **tables) as study:
            study.edit.import_labels(root / "imported.csv")
            study.edit.add_columns(root / "ids.csv")
            for count in range(22):
                if count == 12:
                    study.retrain()
                    study.begin_sitting("Second reader")
                study.answer(question := study.next_question(), [*"abcab", "other", "unsure"][count % 7], seconds=3)
            study.flag(question)
            study.note(question, "ruler in view")
            for step in (study.undo, study.undo, study.redo):
                step()
            study.review.discard(batch=1)
            study.review.decide(study.review.references()[0], "a")
            study.review.retire(study.review.references()[1])
            study.review.reveal(range(10))
            study.edit.rename_class("c", "d")
            study.change(mix="pool", shown_columns=["age"])
            for kind in ("labels", "answers"):
                study.export(kind, target / f"{kind}.csv")
        shutil.copytree(root / "images", target / "images", dirs_exist_ok=True)
        with closing(Database.open(root / "study", detached=True)) as copy:
            copy.save_settings({"images": "/images"})
            with copy.transaction() as sql:
                sql.execute("UPDATE files SET signature = ''")
            sql.execute("VACUUM")
            (target / "study").mkdir(exist_ok=True)
            (target / "study" / FILE_NAME).write_bytes(copy.to_bytes())
