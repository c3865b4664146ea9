"""Using an exported model without its study. Importing this loads torch."""

from collections.abc import Sequence
from functools import partial

from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.reports.external.evaluating import Model, evaluate
from bal_desktop.reports.external.evaluation import Evaluation
from bal_desktop.reports.external.overlap import KnownPool
from bal_desktop.reports.external.pool_record import PoolRecord
from bal_desktop.tables import TableFile
from bal_desktop.training.model_io import predict_with, saved_classes, saved_predictions

__all__ = ["evaluate_with", "predict_with"]


def evaluate_with(
    model: PathLike,
    folder: PathLike,
    truth: PathLike,
    *,
    groups: PathLike | None = None,
    tables: Sequence[TableFile] = (),
    by: Sequence[str] | None = None,
    malignant: Sequence[str] | None = None,
    other_clinic: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Measure an exported model as `Study.evaluate` does. It knows its pool's pictures, but none of their ids."""
    model_folder = absolute(model)
    saved = Model(
        title=f"the exported model “{model_folder.name}”",
        classes=saved_classes(model_folder),
        pool=KnownPool(PoolRecord.load(model_folder)),
        predict=partial(saved_predictions, model_folder),
    )
    return evaluate(
        saved,
        folder,
        truth,
        groups=groups,
        tables=tables,
        by=by,
        malignant=malignant,
        other_clinic=other_clinic,
        progress=progress,
    )
