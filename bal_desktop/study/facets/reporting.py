"""What a study can say about its labels, its readers and its model."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from bal_desktop.arrays import Bools, Floats
from bal_desktop.core import blinding
from bal_desktop.core.pool import CONFLICT
from bal_desktop.core.snapshot import Round, curve_of
from bal_desktop.errors import InputError
from bal_desktop.progress import Progress, silent
from bal_desktop.reports.expert import ExpertReport, report_on
from bal_desktop.reports.inspection import Inspection
from bal_desktop.reports.label_quality import LabelQuality, label_quality
from bal_desktop.reports.readers.agreement import Agreement, ReaderComparison
from bal_desktop.reports.readers.on_references import OnReferences, readers_on_references
from bal_desktop.reports.results import ResultsReport, report_results
from bal_desktop.reports.stopping import Outlook, outlook
from bal_desktop.reports.summary import Summary, summarise
from bal_desktop.scheduling.feedback import Feedback, feedback_so_far, last_feedback
from bal_desktop.store.rounds import Uncertainty
from bal_desktop.study.facets.base import StudyBase
from bal_desktop.study.review import checked_images

if TYPE_CHECKING:
    from bal_desktop.training.results import Results


class Reporting(StudyBase):
    """The methods that only read, and return figures or arrays."""

    @property
    def answers(self) -> int:
        """The number of questions answered."""
        return self._state.log.count

    @property
    def own_answer_count(self) -> int:
        """The number of those that the present reader answered."""
        return self._state.log.counts[self.expert]

    @property
    def has_references(self) -> bool:
        """Whether controls measure proficiency. Otherwise they measure consistency."""
        return self._state.pool.has_references

    @property
    def tables_disagree(self) -> bool:
        """Whether tables have given any lesion different classes."""
        pool = self._state.pool
        return CONFLICT in pool.reference or CONFLICT in pool.imported

    @property
    def can_predict(self) -> bool:
        """Whether the model has labels of two classes to train on."""
        return self.snapshot().can_predict

    def files(self) -> list[str]:
        """List the paths that a table can name."""
        return list(self._state.catalogue.hash_by_path())

    def summary(self, *, whole_batches: bool = False) -> Summary:
        """Count the images, answers and labels. With `whole_batches` the counts give no control away to a reader."""
        return summarise(self._state, self.snapshot(), whole_batches=whole_batches)

    def rounds(self) -> list[Round]:
        """Return the points of the live plots, by rising count of answers."""
        return curve_of(self._state.rounds.summaries)

    def outlook(self) -> Outlook:
        """Judge from the newest round's forecast whether more labelling still helps."""
        return outlook(self.snapshot(), self._state.rounds.summaries)

    def feedback(self) -> list[Feedback]:
        """Return what the present reader has been told about their controls, oldest first."""
        return feedback_so_far(self._state, self.expert)

    def last_feedback(self) -> Feedback | None:
        """Return the last of `feedback`, if there is any. It is quick enough to ask after every answer."""
        return last_feedback(self._state, self.expert, as_told=True)

    def expert_report(self, expert: str | None = None) -> ExpertReport:
        """Report on a reader's skill, fatigue and repeats. Without a name, it is the present one."""
        if expert and expert not in (self.expert, *self.experts):
            raise InputError(f"Nobody called “{expert}” has signed in to this study.")
        return report_on(self._state, expert or self.expert)

    def agreement(
        self, field: str | None = None, *, sample: str | None = None, whole_batches: bool = False
    ) -> Agreement:
        """Compare the readers' first blind answers: kappa for each pair, and alpha for all.

        Args:
            field: One of the result's `fields`. Without it, they are compared on the class.
            sample: Only the cases that were "random", "chosen", "disputed" or "controls".
            whole_batches: Leave out the batch on screen and the controls that await feedback, to give none away.
        """
        snapshot = blinding.disclosed(self._state) if whole_batches else self.snapshot()
        return ReaderComparison(self._state, snapshot).agreement(field, sample)

    def on_references(self, results: "Results | None" = None) -> list[OnReferences]:
        """Score each reader on their references, and with its `results` the model on the same cases."""
        return readers_on_references(self._state, results)

    def label_quality(self, min_confidence: float | None = None) -> LabelQuality:
        """Count the settled labels with at least that confidence, and say what share is expected to be wrong."""
        return label_quality(self.snapshot(), min_confidence)

    def results(self, progress: Progress = silent) -> "Results":
        """Measure the model of every answer so far, on the references or else on the checks."""
        return self.trainer.with_model(self.snapshot(), progress, lambda trained: trained.results)

    def results_report(self, *, background: str, ink: str, dpi: float, progress: Progress = silent) -> ResultsReport:
        """Return `results` with all their figures, and with their plots rendered in those two colours."""
        from bal_desktop.exports.description import case_plots  # These load torch and matplotlib.
        from bal_desktop.figures.style import recolour, rendered

        results = self.results(progress)
        plots = {}
        for name, figure in case_plots(results).items():
            plots[name] = rendered(recolour(figure, background, ink), "png", dpi)
        return report_results(results, plots, self._blinded_images())

    def inspect(
        self, *, with_model: bool = False, earlier: Inspection | None = None, progress: Progress = silent
    ) -> Inspection:
        """Return what is known of each image, to sort and filter.

        Args:
            with_model: Add the scores of the model of every answer so far, and the map of the pool.
            earlier: An inspection that lends its map, if the features are still the same.
            progress: Hears how far the model has come.
        """
        inspection = Inspection.of(self._state)
        if not with_model:
            return inspection
        from bal_desktop.reports.inspection.model_view import view_pool  # Loads torch.

        earlier_view = earlier.model if earlier else None
        view = self.trainer.with_model(inspection.snapshot, progress, lambda trained: view_pool(trained, earlier_view))
        return replace(inspection, model=view)

    def samples_of(self, inspection: Inspection, image: int, progress: Progress = silent) -> Floats:
        """Return the samples behind an image's probabilities in an inspection, as [K, C].

        Raises `InputError` for an image that is blinded or has no prediction, as `heat_map` does.
        """
        from bal_desktop.reports.inspection.model_view import samples_of  # Loads torch.

        self._check_prediction_is_shown(inspection, image)
        rule = inspection.decision_rule
        assert rule
        return self.trainer.with_model(inspection.snapshot, progress, lambda trained: samples_of(trained, rule, image))

    def heat_map(self, inspection: Inspection, image: int, progress: Progress = silent) -> Floats:
        """Return how much each place of an image's central square speaks for its predicted class, in log odds."""
        from bal_desktop.reports.inspection.model_view import heat_map  # Loads torch.

        self._check_prediction_is_shown(inspection, image)
        work = partial(heat_map, image=image, predicted=int(inspection.predicted[image]))
        return self.trainer.with_model(inspection.snapshot, progress, work)

    def uncertainty_history(self, image: int) -> list[Uncertainty]:
        """Return an image's uncertainty in earlier rounds. Images are numbered as in an inspection."""
        (number,) = checked_images(self._state, [image])
        return self._state.rounds.uncertainty_of(number)

    def _blinded_images(self) -> Bools:
        return blinding.blinded_images(self._state.pool, self._state.log.exposed)

    def _check_prediction_is_shown(self, inspection: Inspection, image: int) -> None:
        checked_images(self._state, [image])
        # The log decides, since an inspection can be unblinded without that being logged.
        if self._blinded_images()[image]:
            raise InputError("That image can still serve as a control, so its prediction is hidden.")
        if image >= len(inspection) or inspection.predicted[image] < 0:
            raise InputError("That inspection has no prediction for the image. Inspect the study with its model.")
