"""What the commands print about a study."""

import json
import sys
from collections.abc import Sequence
from typing import TextIO

from bal_desktop.study import Estimate, Measures, PairAgreement, Skipped, Study, Summary
from bal_desktop.tables import TableReport
from bal_desktop.text import measures, readers, wording
from bal_desktop.text.tables import report_lines

SKIPPED_SHOWN = 20


def printable(text: str) -> str:
    """Return a file's name or a table's cell with any codes that a terminal would act on spelled out."""
    return text if text.isprintable() else repr(text)


def print_recovery(study: Study) -> None:
    """Say on standard error what opening the study had to bring back or leave out, if anything."""
    if study.recovery:
        print(wording.recovery_line(study.recovery), file=sys.stderr)


def other_warnings(study: Study, summary: Summary) -> list[str]:
    """Return a summary's warnings without the one that `print_recovery` has given."""
    told = wording.recovery_line(study.recovery) if study.recovery else None
    return [warning for warning in summary.warnings if warning != told]


def print_imports(reports: Sequence[TableReport], file: TextIO | None = None) -> None:
    """Print which columns of each table were used, and what became of its rows."""
    for report in reports:
        print(*report_lines(report), sep="\n  ", file=file)


def print_status(study: Study) -> None:
    """Print the study's counts and figures, then its warnings and the files that it skipped."""
    summary = study.summary()
    lines = measures.status_lines(summary, study.outlook(), study.classes)
    lines += readers.agreement_lines(study.agreement())
    width = max(len(title) for title, _ in lines)
    for title, text in lines:
        print(f"{title:<{width}}  {text}")
    for warning in other_warnings(study, summary):
        print(warning)
    print_skipped(summary.skipped)


def print_status_json(study: Study) -> None:
    """Print the study's status as one JSON object."""
    summary = study.summary()
    last_round = summary.last_round
    measured = last_round.measures if last_round else Measures()
    outlook = study.outlook()
    feedback = summary.last_feedback
    agreement = study.agreement()
    wrong = study.label_quality().wrong
    expert_measure = "proficiency" if summary.has_references else "consistency"
    status = {
        "classes": study.classes,
        "images": summary.images,
        "skipped": [skipped._asdict() for skipped in summary.skipped],
        "references": summary.references,
        "answers": summary.answers,
        **summary.statuses,
        "same_lesion": summary.same_lesion,
        "trained_on": last_round.trained_on if last_round else 0,
        "accuracy": _as_json(measured.accuracy),
        "left_out": [gap._asdict() for gap in measured.gaps],
        "model_agreement": _as_json(measured.agreement),
        "agreement": [_pair_as_json(pair) for pair in agreement.pairs],
        "alpha": _as_json(agreement.alpha),
        "wrong_share": wrong._asdict() if wrong else None,
        "class_shares": {name: _as_json(share) for name, share in summary.class_shares.items()},
        expert_measure: feedback.overall._asdict() if feedback else None,
        "missed": feedback.missed if feedback else 0,
        "lifted": feedback.lifted if feedback else 0,
        "outlook": outlook.verdict.name.lower().replace("_", "-"),
        "forecast": {"gain": outlook.gain, "margin": outlook.margin} if outlook.margin else None,
        "warnings": summary.warnings,
    }
    print(json.dumps(status, indent=2))


def _as_json(estimate: Estimate | None) -> dict[str, float] | None:
    return estimate._asdict() if estimate else None


def _pair_as_json(pair: PairAgreement) -> dict[str, object]:
    kappa, low, high = pair.kappa[:3] if pair.kappa else (None, None, None)
    return {
        "readers": pair.readers,
        "cases": pair.cases,
        "kappa": kappa,
        "low": low,
        "high": high,
        "samples": pair.samples,
    }


def print_skipped(skipped: Sequence[Skipped]) -> None:
    """Print the first few skipped files with their reasons, and the count of the rest."""
    for path, reason in skipped[:SKIPPED_SHOWN]:
        print(f"Skipped {printable(path)}: {reason}")
    if len(skipped) > SKIPPED_SHOWN:
        print(f"Skipped {len(skipped) - SKIPPED_SHOWN:,} more.")
