"""Write the exported models of the present format, and what they predict. Run it with BAL_DESKTOP_FLOAT32=1.

Run it once for each new format. The fixtures of a released format never change.
"""

import tempfile
from pathlib import Path

from bal_desktop import Study
from bal_desktop.demo.practice import CLASSES, draw_practice_images
from bal_desktop.study.saved_model import predict_with
from bal_desktop.tables import write_csv
from bal_desktop.training.model_io import FORMAT

MODELS = Path(__file__).parent / "models"
BACKBONE = MODELS / "1" / "head" / "backbone"
LABELS = 110

if __name__ == "__main__":
    fixtures = MODELS / str(FORMAT)
    fixtures.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        truth = draw_practice_images(root / "images", 130)
        write_csv(root / "labels.csv", ["image", "label"], list(truth.items())[:LABELS])
        for learner in ("head", "combined", "finetune"):
            with Study.create(root / learner, root / "images", CLASSES, learner=learner, backbone=BACKBONE) as study:
                study.edit.import_labels(root / "labels.csv")
                study.export("model", fixtures / learner)
            predict_with(fixtures / learner, MODELS / "1" / "images", fixtures / f"{learner}.csv")
