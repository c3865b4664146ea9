"""The model's results with every figure worked out, so that a page has only to show them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from bal_desktop.arrays import Bools, Ints
from bal_desktop.evaluation.diagnostics import ClassFigures

if TYPE_CHECKING:
    from bal_desktop.training.results import Results


class ResultsReport(NamedTuple):
    """How the model does on the cases that measure it."""

    results: "Results"
    confusion: Ints
    by_class: list[ClassFigures]
    plots: Mapping[str, bytes]
    """The plots "roc" and "reliability" as PNG files. There are none until an image measures the model."""
    blinded: Bools
    """Which images of the pool can still serve as controls."""

    def cell(self, true: int, predicted: int) -> tuple[Ints, int]:
        """Return the images in a cell of the confusion matrix, and how many of them are blinded."""
        cases = self.results.cases
        images = self.results.images[(cases.truth == true) & (cases.predicted == predicted)]
        return images, int(self.blinded[images].sum())


def report_results(results: "Results", plots: Mapping[str, bytes], blinded: Bools) -> ResultsReport:
    """Work out the figures of some results. The first call is slow, as it imports scikit-learn."""
    cases = results.cases
    return ResultsReport(
        results=results,
        confusion=cases.confusion(),
        by_class=[cases.of_class(index) for index in range(cases.classes)],
        plots=plots,
        blinded=blinded,
    )
