"""What each command does."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from bal_desktop.cli.terminal import progress_bar
from bal_desktop.errors import InputError
from bal_desktop.study import Study
from bal_desktop.study.scanning import Skipped
from bal_desktop.study.settings import CHANGEABLE
from bal_desktop.study.wording import MIX_NOTE, outlook_line, summary_lines

SKIPPED_SHOWN = 20


def open_window(options: Namespace) -> int:
    if options.path and not options.path.exists():
        raise InputError(f"“{options.path}” is not a study, a folder or a command. See bal-desktop --help.")
    from bal_desktop.gui import launch

    return launch(options.path)


def demo(options: Namespace) -> int:
    from bal_desktop.gui import launch

    return launch(demo=True)


def new(options: Namespace) -> None:
    chosen = {name: getattr(options, name) for name in ("reference", "groups", "seed", "cache", *CHANGEABLE)}
    with progress_bar() as progress:
        study = Study.create(options.study, options.images, options.classes, progress=progress, **chosen)
    with study:
        print(f"Created {study.path}")
        _print_status(study)


def status(options: Namespace) -> None:
    with Study.open(options.study, read_only=True) as study:
        if options.json:
            print(json.dumps(_status_fields(study), indent=2))
        else:
            _print_status(study)


def export(options: Namespace) -> None:
    files = [file.resolve() for file in (options.labels, options.answers, options.scores) if file]
    if not files or len(set(files)) < len(files):
        raise InputError("Say what to export, each to its own file: --labels CSV, --answers CSV or --scores CSV.")
    with Study.open(options.study, read_only=True, rescan=False) as study, progress_bar() as progress:
        if options.labels:
            study.export_labels(options.labels, overwrite=options.overwrite)
            print(f"Wrote {options.labels}")
        if options.answers:
            study.export_answers(options.answers, overwrite=options.overwrite)
            print(f"Wrote {options.answers}")
        if options.scores:
            study.export_scores(options.scores, overwrite=options.overwrite, progress=progress)
            print(f"Wrote {options.scores}. {MIX_NOTE}")
        for warning in study.summary().warnings:
            print(warning, file=sys.stderr)


def predict(options: Namespace) -> None:
    with Study.open(options.study, read_only=True) as study, progress_bar() as progress:
        predicted = study.predict(options.folder, options.out, overwrite=options.overwrite, progress=progress)
    print(f"Wrote {options.out}, with {predicted.images:,} images. {MIX_NOTE}")
    _print_skipped(predicted.skipped)


def _status_fields(study: Study) -> dict[str, object]:
    summary = study.summary()
    accuracy = summary.last_round.accuracy if summary.last_round else None
    feedback = summary.last_feedback
    return {
        "classes": study.classes,
        "images": summary.images,
        "skipped": [skipped._asdict() for skipped in summary.skipped],
        "references": summary.references,
        "answers": summary.answers,
        **summary.statuses,
        "same_lesion": summary.same_lesion,
        "accuracy": accuracy._asdict() if accuracy else None,
        "proficiency" if summary.has_references else "consistency": feedback.overall._asdict() if feedback else None,
        "outlook": study.outlook().verdict.name.lower().replace("_", "-"),
        "warnings": summary.warnings,
    }


def _print_status(study: Study) -> None:
    summary = study.summary()
    lines = [*summary_lines(summary), ("Outlook", outlook_line(study.outlook()))]
    width = max(len(name) for name, _ in lines)
    print(*(f"{name:<{width}}  {value}" for name, value in lines), *summary.warnings, sep="\n")
    _print_skipped(summary.skipped)


def _print_skipped(skipped: Sequence[Skipped]) -> None:
    for path, reason in skipped[:SKIPPED_SHOWN]:
        print(f"Skipped {path if path.isprintable() else repr(path)}: {reason}")
    if len(skipped) > SKIPPED_SHOWN:
        print(f"Skipped {len(skipped) - SKIPPED_SHOWN:,} more.")
