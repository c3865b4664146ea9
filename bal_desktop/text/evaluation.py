"""An evaluation on an outside folder as sentences and tables, the same in the window and the terminal."""

from collections.abc import Mapping
from typing import NamedTuple

from bal_desktop.evaluation import MIN_CASES
from bal_desktop.evaluation.performance import Detection, Figure, Performance
from bal_desktop.reports.external.evaluation import Evaluation
from bal_desktop.reports.external.outside_cases import reasons_in_words
from bal_desktop.reports.external.overlap import Overlap
from bal_desktop.text.wording import counted

MALIGNANT = "Any malignant"
OVERALL_TITLES = ("Balanced accuracy", "Accuracy", "Unfamiliar")
DETECTION_TITLES = ("Sensitivity", "Specificity", "PPV", "NPV", "AUC")
LEGEND = (
    f"Intervals are 95%. A figure needs {MIN_CASES} unrelated cases. "
    "PPV and NPV hold only where the classes are as common as here. "
    "An unfamiliar case gets no label, and counts against accuracy, sensitivity and specificity."
)


class Cell(NamedTuple):
    """A figure in words, and the cases behind it."""

    value: str
    basis: str
    """The count that it rests on."""
    figure: Figure


class Row(NamedTuple):
    """One line of a table of figures."""

    subject: str
    """A class or `MALIGNANT`. It is empty for figures that are about all classes."""
    subgroup: str
    cells: list[Cell]


def basis(evaluation: Evaluation) -> str:
    """Say which model was measured, on what and against what."""
    overall = evaluation.overall
    images = sum(len(case.files) for case in evaluation.cases)
    truth = next(report.table for report in evaluation.tables if "classes" in report.columns)
    sentences = [
        f"Measured {evaluation.model} on {counted(overall.cases, 'case')} ({counted(images, 'image')}, "
        f"{counted(overall.groups, 'unrelated group')}) in {evaluation.folder}, against {truth}.",
        f"The rule for a case's label is “{evaluation.decision.label_rule()}”.",
    ]
    if not evaluation.has_ids:
        sentences.append("Without ids, every picture counts as another patient's lesion.")
    return " ".join(sentences)


def left_out_line(evaluation: Evaluation) -> str:
    """Say which images were left out, and which overlap with the pool could not be looked for."""
    left_out = evaluation.left_out
    sought = evaluation.sought
    sentences = [f"Images left out: {reasons_in_words(left_out)}."] if left_out else []
    if not sought.pictures:
        return " ".join([*sentences, "Overlap with the pool was not looked for, as the model has no record of it."])
    if not any(isinstance(reason, Overlap) for reason in left_out.values()):
        sentences.append("No overlap with the pool was found.")
    if sought.lesions and not sought.patients:
        sentences.append("No patient ids could be compared, so other lesions of pool patients would go unnoticed.")
    elif not sought.patients:
        which = "some other photographs" if sought.views else "crops and other photographs"
        sentences.append(f"No ids could be compared, so {which} of the pool's lesions would go unnoticed.")
    return " ".join(sentences)


def malignant_line(evaluation: Evaluation) -> str:
    """Say which classes count as malignant, or what it takes to have that figure."""
    if evaluation.malignant:
        return f"These classes count as malignant: {', '.join(evaluation.malignant)}."
    return "For malignant against benign, name the malignant classes."


def overall_rows(subgroups: Mapping[str, Performance]) -> list[Row]:
    """Return a row for each subgroup, with a cell for each of `OVERALL_TITLES`."""
    rows = []
    for title, performance in subgroups.items():
        cells = [_balanced_cell(performance), _cell(performance.accuracy), _cell(performance.unfamiliar)]
        rows.append(Row("", title, cells))
    return rows


def detection_rows(subgroups: Mapping[str, Performance]) -> list[Row]:
    """Return a row for each class and subgroup, with a cell for each of `DETECTION_TITLES`. Malignancy comes first."""
    rows = [_detection_row(MALIGNANT, title, own.malignant) for title, own in subgroups.items() if own.malignant]
    for name in next(iter(subgroups.values())).classes:
        rows += [_detection_row(name, title, own.classes[name]) for title, own in subgroups.items()]
    return rows


def _detection_row(subject: str, subgroup: str, detection: Detection) -> Row:
    return Row(subject, subgroup, [_cell(figure) for figure in detection])


def _balanced_cell(performance: Performance) -> Cell:
    cell = _cell(performance.balanced_accuracy)
    if cell.figure.estimate is None:
        return cell._replace(basis=f"needs {MIN_CASES} each of two classes")
    if performance.unmeasurable:
        return cell._replace(basis=f"{cell.basis}, without {', '.join(performance.unmeasurable)}")
    return cell


def _cell(figure: Figure) -> Cell:
    estimate = figure.estimate
    cases = counted(len(figure.rows), "case")
    if estimate is None:
        is_share = figure.hits is not None
        return Cell("too few", cases if is_share else f"needs {MIN_CASES} of each kind", figure)
    value = f"{estimate.value:.1%} ({100 * estimate.low:.1f}–{100 * estimate.high:.1f})"
    return Cell(value, cases if figure.hits is None else f"{figure.hits:,} of {len(figure.rows):,}", figure)
