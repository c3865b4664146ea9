"""What each command does."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from bal_desktop.cli.terminal import progress_bar
from bal_desktop.core.classes import checked_classes, spellings
from bal_desktop.core.scanning import Skipped, list_images
from bal_desktop.errors import InputError, StudyDamagedError
from bal_desktop.exports import EXPORTS
from bal_desktop.paths import absolute
from bal_desktop.store.database import is_study
from bal_desktop.study import Study
from bal_desktop.tables import read_labels
from bal_desktop.text.wording import outlook_line, restored_line, summary_lines

METHOD_OPTIONS = ("strategy", "learner", "backbone", "device", "batch_size", "turn_repeats")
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
    chosen = {name: getattr(options, name) for name in ("reference", "groups", "seed", "cache", *METHOD_OPTIONS)}
    with progress_bar() as progress:
        if options.labels:  # Read now, so that a table that is refused leaves no study behind.
            read_labels(
                options.labels,
                list_images(absolute(options.images), progress),
                spellings(checked_classes(options.classes)),
            )
        study = Study.create(options.study, options.images, options.classes, progress=progress, **chosen)
    with study:
        if options.labels:
            study.edit.import_labels(options.labels)
        print(f"Created {study.path}")
        _print_status(study)


def add(options: Namespace) -> None:
    with progress_bar() as progress:
        study = Study.open(options.study, progress=progress)
    with study:
        edit = study.edit
        steps = {
            "images": edit.add_images,
            "groups": edit.add_groups,
            "reference": edit.add_references,
            "labels": edit.import_labels,
        }
        for name, step in steps.items():
            if given := getattr(options, name):
                step(given)
        _print_status(study)


def share(options: Namespace) -> None:
    with Study.open(options.study, read_only=True, rescan=False) as study:
        study.share(options.group)
    print(f"Shared with {options.group or 'everybody who can log in'}. They must also reach its place and its images.")


def repair(options: Namespace) -> None:
    try:
        study = Study.open(options.study, rescan=False, take_over=options.take_over)
    except StudyDamagedError:
        print(restored_line(Study.restore(options.study, take_over=options.take_over)))
        study = Study.open(options.study, rescan=False)
    with study:
        if options.images:
            study.relocate(options.images)
        study.edit.add_images()
        _print_status(study)


def doctor(options: Namespace) -> int:
    from bal_desktop.doctor import check_up

    with progress_bar() as progress:
        checkup = check_up(progress)
    print(checkup)
    return 0 if checkup.healthy else 1


def status(options: Namespace) -> None:
    with Study.open(options.study, read_only=True) as study:
        if options.json:
            print(json.dumps(_status_fields(study), indent=2))
        else:
            _print_status(study)


def export(options: Namespace) -> None:
    targets = {kind: target for kind in EXPORTS if (target := getattr(options, kind))}
    if not targets or len({target.resolve() for target in targets.values()}) < len(targets):
        raise InputError(f"Say what to export, each to its own place: {', '.join(f'--{kind}' for kind in EXPORTS)}.")
    with Study.open(options.study, read_only=True, rescan=False) as study, progress_bar() as progress:
        for kind, target in targets.items():
            note = study.export(kind, target, overwrite=options.overwrite, progress=progress)
            print(f"Wrote {target}" + f". {note}" * bool(note))
        for warning in study.summary().warnings:
            print(warning, file=sys.stderr)


def predict(options: Namespace) -> None:
    with progress_bar() as progress:
        if is_study(options.source):
            with Study.open(options.source, read_only=True) as study:
                predicted = study.predict(options.folder, options.out, overwrite=options.overwrite, progress=progress)
        else:
            from bal_desktop.study.saved_model import predict_with

            predicted = predict_with(
                options.source, options.folder, options.out, overwrite=options.overwrite, progress=progress
            )
    print(f"Wrote {options.out}, with {predicted.images:,} images. {predicted.note}")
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
        "trained_on": summary.last_round.trained_on if summary.last_round else 0,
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
