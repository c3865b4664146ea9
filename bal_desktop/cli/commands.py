"""What each command does. Those that need Qt or torch import them only when they run."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bal_desktop.cli import printing
from bal_desktop.cli.evaluation import print_evaluation, print_evaluation_json
from bal_desktop.cli.terminal import progress_bar
from bal_desktop.errors import InputError, StudyDamagedError
from bal_desktop.study import EXPORTS, Study, check_cases_target, is_study
from bal_desktop.tables import Use, tables_for, used_for
from bal_desktop.text import wording


def open_window(options: Namespace) -> int:
    """Open the window, on a study or a folder of images if one is named."""
    if options.path and not options.path.exists():
        raise InputError(f"“{options.path}” is not a study, a folder or a command. See bal-desktop --help.")
    from bal_desktop.gui import launch

    return launch(options.path)


def demo(options: Namespace) -> int:
    """Open the window on a new practice study."""
    from bal_desktop.gui import launch

    return launch(demo=True)


def new(options: Namespace) -> None:
    """Start a study, and print its status."""
    with progress_bar() as progress:
        study = Study.create(
            options.study,
            options.images,
            options.classes,
            reference=options.reference,
            groups=options.groups,
            labels=options.labels,
            fields=options.fields,
            seed=options.seed,
            strategy=options.strategy,
            learner=options.learner,
            backbone=options.backbone,
            device=options.device,
            batch_size=options.batch_size,
            cache=options.cache,
            turn_repeats=options.turn_repeats,
            progress=progress,
        )
    with study:
        print(f"Created {study.path}")
        printing.print_imports(study.imports)
        printing.print_status(study)


def add(options: Namespace) -> None:
    """Add images and tables to a study, and print its status."""
    with open_study(options.study) as study:
        tables = tables_for(groups=options.groups, reference=options.reference, labels=options.labels)
        with progress_bar() as progress:
            study.edit.add_tables(tables, images=options.images, progress=progress)
        printing.print_imports(study.imports)
        printing.print_status(study)


def status(options: Namespace) -> None:
    """Print how far a study has come."""
    with open_study(options.study, read_only=True) as study:
        if options.json:
            printing.print_status_json(study)
        else:
            printing.print_status(study)


def export(options: Namespace) -> None:
    """Write each export that was asked for."""
    targets = _export_targets(options)
    with open_study(options.study, read_only=True) as study, progress_bar() as progress:
        for kind, target in targets.items():
            note = study.export(
                kind,
                target,
                overwrite=options.overwrite,
                min_confidence=options.min_confidence,
                rescan=False,
                progress=progress,
            )
            print(f"Wrote {target}. {note}" if note else f"Wrote {target}")
        for warning in printing.other_warnings(study, study.summary()):
            print(warning, file=sys.stderr)


def predict(options: Namespace) -> None:
    """Apply a study's model, or an exported one, to a folder of images."""
    if is_study(options.source):
        with open_study(options.source, read_only=True) as study, progress_bar() as progress:
            predicted = study.predict(options.folder, options.out, overwrite=options.overwrite, progress=progress)
    else:
        from bal_desktop.study.saved_model import predict_with

        with progress_bar() as progress:
            predicted = predict_with(
                options.source, options.folder, options.out, overwrite=options.overwrite, progress=progress
            )
    print(f"Wrote {options.out}, with {predicted.images:,} images. {predicted.note}")
    printing.print_skipped(predicted.skipped)


def evaluate(options: Namespace) -> None:
    """Measure a study's model, or an exported one, on a folder of images with known diagnoses."""
    if options.cases:
        check_cases_target(options.cases, options.overwrite)
    with ExitStack() as resources:
        if is_study(options.source):
            measure = resources.enter_context(open_study(options.source, read_only=True)).evaluate
        else:
            from bal_desktop.study.saved_model import evaluate_with

            measure = partial(evaluate_with, options.source)
        evaluation = measure(
            options.folder,
            options.truth,
            groups=options.groups,
            tables=[used_for(options.columns, Use.COLUMNS)] if options.columns else [],
            by=options.by,
            malignant=options.malignant,
            other_clinic=options.other_clinic,
            progress=resources.enter_context(progress_bar()),
        )
    if options.cases:
        evaluation.write_cases(options.cases, by=options.by, overwrite=options.overwrite)
    if options.json:
        print_evaluation_json(evaluation)
    else:
        print_evaluation(evaluation)


def share(options: Namespace) -> None:
    """Let other logins open a study."""
    with open_study(options.study, read_only=True, rescan=False) as study:
        study.share(options.group)
    who = options.group or "everybody who can log in"
    print(f"Shared with {who}. They must also reach its place and its images.")


def repair(options: Namespace) -> None:
    """Restore a study if it is damaged, take it over or relocate its images if asked to, and print its status."""
    try:
        study = open_study(options.study, rescan=False, take_over=options.take_over)
    except StudyDamagedError:
        recovery = Study.restore(options.study, take_over=options.take_over)
        print(wording.restored_line(recovery))
        study = open_study(options.study, rescan=False)
    with study:
        if options.images:
            study.relocate(options.images)
        study.edit.add_images()
        printing.print_status(study)


def doctor(options: Namespace) -> int:
    """Check that the program works on this computer, and fail if it does not."""
    from bal_desktop.doctor import check_up

    with progress_bar() as progress:
        checkup = check_up(progress)
    print(checkup)
    return 0 if checkup.healthy else 1


def open_study(path: Path, *, read_only: bool = False, rescan: bool = True, take_over: bool = False) -> Study:
    """Open a study, and tell of any recovery at once: the command may yet fail, and the next finds nothing amiss."""
    with progress_bar() as progress:
        study = Study.open(path, read_only=read_only, rescan=rescan, take_over=take_over, progress=progress)
    printing.print_recovery(study)
    return study


def _export_targets(options: Namespace) -> dict[str, Path]:
    targets: dict[str, Path] = {kind: getattr(options, kind) for kind in EXPORTS if getattr(options, kind)}
    places = {target.resolve() for target in targets.values()}
    if not targets or len(places) < len(targets):
        known = ", ".join(f"--{kind}" for kind in EXPORTS)
        raise InputError(f"Say what to export, each to its own place: {known}.")
    with_labels = [kind for kind, export in EXPORTS.items() if export.holds_labels]
    if options.min_confidence is not None and targets.keys().isdisjoint(with_labels):
        raise InputError(f"--min-confidence needs one of: {', '.join(f'--{kind}' for kind in with_labels)}.")
    return targets
