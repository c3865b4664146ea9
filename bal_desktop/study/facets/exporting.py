"""Taking a study's labels and its model elsewhere."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bal_desktop import exports
from bal_desktop.atomic import check_not_in_anonymous_folder
from bal_desktop.core import scanning
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.reports.external.evaluating import Model, evaluate
from bal_desktop.reports.external.evaluation import Evaluation
from bal_desktop.reports.external.overlap import KnownPool
from bal_desktop.scheduling.feedback import with_all_controls
from bal_desktop.study.facets.base import StudyBase
from bal_desktop.tables import TableFile
from bal_desktop.tables.writing import check_target

if TYPE_CHECKING:
    from bal_desktop.training.predict import Predicted, Predictions


class Exporting(StudyBase):
    """The methods that write exports, or apply the model to other images."""

    def export(
        self,
        kind: str,
        target: PathLike,
        *,
        overwrite: bool = False,
        min_confidence: float | None = None,
        rescan: bool = True,
        progress: Progress = silent,
    ) -> str:
        """Write an export, and return anything that the user should know about it.

        Args:
            kind: One of `EXPORTS`, such as "labels" or "report".
            target: The file or folder to write. An earlier export of the same kind is replaced.
            overwrite: Whether another file of the same type is replaced too.
            min_confidence: For an export of labels: leave out those with a lower confidence, or with none.
            rescan: Whether to look for changed files first, so that no label goes under another picture's name.
            progress: Hears how far it has come.
        """
        if kind not in exports.EXPORTS:
            raise InputError(f"There is no export “{kind}”. Choose from: {', '.join(exports.EXPORTS)}.")
        check_not_in_anonymous_folder(absolute(target))
        if rescan and not self._is_frozen:
            self.loop.scanner.scan(progress=progress)
        job = exports.Job(
            with_all_controls(self._state), self._trainer.get, absolute(target), overwrite, progress, min_confidence
        )
        return exports.writer(kind)(job)

    def export_labels(self, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """Write the labels as CSV. See `export`."""
        return self.export("labels", target, overwrite=overwrite, progress=progress)

    def export_answers(self, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """Write every answer as CSV. See `export`."""
        return self.export("answers", target, overwrite=overwrite, progress=progress)

    def export_scores(self, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """Write the model's scores for the pool as CSV. See `export`."""
        return self.export("scores", target, overwrite=overwrite, progress=progress)

    def predict(
        self, folder: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent
    ) -> "Predicted":
        """Write the model's predictions for a folder of images as CSV, and return what was predicted and skipped."""
        from bal_desktop.training.predict import columns_for, write_predictions  # Loads torch.

        check_not_in_anonymous_folder(absolute(out))
        check_target(absolute(out), columns_for(self.classes), overwrite)
        return write_predictions(self.probabilities(folder, progress), absolute(out), overwrite)

    def probabilities(self, folder: PathLike | scanning.Folder, progress: Progress = silent) -> "Predictions":
        """Return the model's predictions for a folder of images, as arrays."""
        from bal_desktop.training.predict import predict  # Loads torch.

        images = folder if isinstance(folder, scanning.Folder) else scanning.identify_folder(absolute(folder), progress)
        return self.trainer.with_model(
            self.snapshot(), progress, lambda trained: predict(trained.classifier, images, progress)
        )

    def evaluate(
        self,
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
        """Measure the model on other images, case by case, without those that overlap with the pool.

        Args:
            folder: The images. Subfolders are included.
            truth: A table of their true diagnoses.
            groups: A table of their lesion or patient ids. Without it, any ids in `truth` count.
            tables: Any further tables, each for its `uses`.
            by: The columns to keep for dividing the cases, which must exist. By default all are kept.
            malignant: The malignant classes. By default they are known by their names.
            other_clinic: Whether ids that the pool has too are equal only by chance.
            progress: Hears how far it has come.
        """
        model = Model(
            title=f"the study's model, with {self.snapshot().trains.sum():,} training images,",
            classes=self.classes,
            pool=KnownPool.of(self._state.catalogue),
            predict=self.probabilities,
            find_views=self._views_of_pool,
        )
        return evaluate(
            model,
            folder,
            truth,
            groups=groups,
            tables=tables,
            by=by,
            malignant=malignant,
            other_clinic=other_clinic,
            progress=progress,
        )

    def _views_of_pool(self, images: scanning.Folder, progress: Progress) -> list[str] | None:
        from bal_desktop.training.pool_views import views_of_pool  # Loads torch.

        return self.trainer.with_model(
            self.snapshot(), progress, lambda trained: views_of_pool(trained, images, progress)
        )
