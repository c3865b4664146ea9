"""The command `evaluate`: its options, and its figures as text and as JSON."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from bal_desktop.cli import printing
from bal_desktop.study import Detection, Evaluation, Figure, Overlap, Performance
from bal_desktop.tables import TableReport
from bal_desktop.text import evaluation as words


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that only `evaluate` has."""
    add = parser.add_argument
    add("--truth", type=Path, required=True, metavar="TABLE", help="the true diagnoses, or a folder a class")
    add("--groups", type=Path, metavar="TABLE", help="lesion or patient ids, unless the truth has them")
    add("--columns", type=Path, metavar="TABLE", help="columns for --by that the other tables lack")
    add("--by", nargs="+", action="extend", default=[], metavar="COLUMN", help="give the figures by age, site…")
    add("--malignant", metavar="A,B", help="the malignant classes, where their names do not tell")
    add("--other-clinic", action="store_true", help="ids that the pool has too are equal only by chance")
    add("--cases", type=Path, metavar="CSV", help="gets the cases behind the figures")
    add("--json", action="store_true", help="print JSON, for programs")


def print_evaluation(evaluation: Evaluation) -> None:
    """Print what was measured, the figures for all cases, and those by each column that was asked for."""
    printing.print_imports(evaluation.tables)
    printing.print_skipped(evaluation.skipped)
    print(words.basis(evaluation), words.left_out_line(evaluation), sep="\n")
    print(words.malignant_line(evaluation) + ("" if evaluation.malignant else " (--malignant)"))
    print(words.LEGEND)
    _print_figures("", {"": evaluation.overall})
    _print_confusion(evaluation.overall)
    for column in evaluation.columns:
        _print_figures(f"By {column}", evaluation.by(column))


def print_evaluation_json(evaluation: Evaluation) -> None:
    """Print an evaluation as one JSON object."""
    result = {
        "basis": f"{words.basis(evaluation)} {words.left_out_line(evaluation)}",
        "images": sum(len(case.files) for case in evaluation.cases),
        **_performance_json(evaluation.overall),
        "malignant_classes": evaluation.malignant,
        "label_rule": evaluation.decision.label_rule(),
        "by": {
            column: {value: _performance_json(own) for value, own in evaluation.by(column).items()}
            for column in evaluation.columns
        },
        "overlap": sum(isinstance(reason, Overlap) for reason in evaluation.left_out.values()),
        "overlap_sought": evaluation.sought._asdict(),
        "left_out": [{"path": path, "reason": reason.name.lower()} for path, reason in evaluation.left_out.items()],
        "tables": [_table_json(report) for report in evaluation.tables],
        "skipped": [skipped._asdict() for skipped in evaluation.skipped],
    }
    print(json.dumps(result, indent=2))


def _print_figures(title: str, subgroups: Mapping[str, Performance]) -> None:
    _print_rows(title, words.OVERALL_TITLES, words.overall_rows(subgroups))
    _print_rows(title, words.DETECTION_TITLES, words.detection_rows(subgroups))


def _print_rows(title: str, header: Sequence[str], rows: Sequence[words.Row]) -> None:
    lines = [[title, *header]]
    for row in rows:
        lines.append([", ".join(filter(None, [row.subject, row.subgroup])), *(cell.value for cell in row.cells)])
        lines.append(["", *(cell.basis for cell in row.cells)])
    _print_table(lines)


def _print_confusion(performance: Performance) -> None:
    lines = [["Truth down, label across", *performance.classes, "none"]]
    for name, counts in zip(performance.classes, performance.confusion.tolist(), strict=True):
        lines.append([name, *(f"{count:,}" for count in counts)])
    _print_table(lines)


def _print_table(lines: Sequence[Sequence[str]]) -> None:
    lines = [[printing.printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _table_json(report: TableReport) -> dict[str, object]:
    return {
        "table": report.table,
        "use": report.use,
        "rows": report.rows,
        "matched": report.matched,
        "unmatched": report.unmatched.total,
        "left_out": {fate.name.lower(): rows.total for fate, rows in report.left_out.items()},
    }


def _performance_json(performance: Performance) -> dict[str, object]:
    return {
        "cases": performance.cases,
        "groups": performance.groups,
        "balanced_accuracy": _figure_json(performance.balanced_accuracy),
        "unmeasurable": performance.unmeasurable,
        "accuracy": _figure_json(performance.accuracy),
        "unfamiliar": _figure_json(performance.unfamiliar),
        "malignant": _detection_json(performance.malignant) if performance.malignant else None,
        "classes": {name: _detection_json(detection) for name, detection in performance.classes.items()},
        "confusion": performance.confusion.tolist(),
    }


def _detection_json(detection: Detection) -> dict[str, object]:
    return {name: _figure_json(figure) for name, figure in detection._asdict().items()}


def _figure_json(figure: Figure) -> dict[str, object] | None:
    if figure.estimate is None:
        return None
    hits = {} if figure.hits is None else {"hits": figure.hits}
    return figure.estimate._asdict() | hits
