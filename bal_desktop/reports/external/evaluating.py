"""Measuring a model on an outside folder. All that can be refused is refused before the slow predictions start.

Axes: N cases, C classes.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bal_desktop.core.scanning import Folder, identify_files
from bal_desktop.diagnoses import ClassMatcher, is_malignant
from bal_desktop.errors import InputError
from bal_desktop.evaluation.performance import NO_LABEL, Outcomes
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress
from bal_desktop.reports.external.evaluation import Evaluation
from bal_desktop.reports.external.folder_tables import FolderTables, image_files, read_folder_tables
from bal_desktop.reports.external.outside_cases import OutsideCase, Unusable, form_cases, reasons_in_words
from bal_desktop.reports.external.overlap import KnownPool, Overlap
from bal_desktop.store.catalogue import FileRecord
from bal_desktop.tables import TableFile, tables_for

if TYPE_CHECKING:
    from bal_desktop.training.predict import Predictions

OTHER_CLINIC = "--other-clinic"


class Model(NamedTuple):
    """A study's model or an exported one."""

    title: str
    classes: Sequence[str]
    pool: KnownPool
    predict: Callable[[Folder, Progress], "Predictions"]
    find_views: Callable[[Folder, Progress], list[str] | None] = lambda folder, progress: None
    """Returns the paths that look like lesions of the pool, or None if it cannot tell."""


def evaluate(
    model: Model,
    folder: PathLike,
    truth: PathLike,
    *,
    groups: PathLike | None,
    tables: Sequence[TableFile],
    by: Sequence[str] | None,
    malignant: Sequence[str] | None,
    other_clinic: bool,
    progress: Progress,
) -> Evaluation:
    """Measure a model case by case, without the images that overlap with its pool. See `Study.evaluate`."""
    if model.pool.record is None and not other_clinic:
        raise InputError(
            "This model keeps no record of its pool, so images that it was trained on could not be left out. "
            "Export it again, or say that these images come from another clinic.",
            hint=OTHER_CLINIC,
        )
    malignant = malignant_classes(model.classes, malignant)
    root = absolute(folder)
    files, skipped = identify_files(root, progress)
    by = [by] if isinstance(by, str) else by
    others = [*tables_for(groups=groups, reference=None, labels=None), *tables]
    known = read_folder_tables(image_files(root, files, progress), model.classes, truth, others, by)
    pool = model.pool._replace(ids=None) if other_clinic else model.pool
    overlap = pool.overlap(files, known, progress)
    cases, left_out = _usable_cases(files, known, overlap)

    images = Folder(root, {file.path: file.sha256 for case in cases for file in case.views if file.sha256}, skipped=[])
    views = model.find_views(images, progress)
    if views:
        cases, left_out = _usable_cases(files, known, overlap | dict.fromkeys(views, Overlap.LIKELY_VIEW))
    predictions = model.predict(images, progress)
    if predictions.skipped:
        raise InputError(f"{predictions.skipped[0].path} changed while it was being read. Try again.")
    outcomes = _outcomes(cases, predictions)
    return Evaluation(
        folder=root,
        model=model.title,
        decision=predictions.decision,
        cases=cases,
        outcomes=outcomes,
        malignant=malignant,
        overall=outcomes.performance(malignant),
        left_out=left_out,
        sought=pool.sought(files, known, views=views is not None),
        has_ids=bool(known.lesions or known.groups or any(file.patient for file in files)),
        skipped=sorted(skipped),
        tables=known.reports,
        columns=known.columns,
    )


def malignant_classes(classes: Sequence[str], named: Sequence[str] | None = None) -> list[str]:
    """Return the classes that the user named, or else the malignant ones if that is known of every class."""
    if named is None:
        kinds = {name: is_malignant(name) for name in classes}
        divides = set(kinds.values()) == {True, False}
        return [name for name in classes if kinds[name] and divides]
    matcher = ClassMatcher(classes)
    chosen = {matcher.synonym_of(name) for name in (named.split(",") if isinstance(named, str) else named)}
    if None in chosen or len(chosen) == len(classes):
        raise InputError(f"The malignant classes must be some of these, and not all: {', '.join(classes)}.")
    return [name for name in classes if name in chosen]


def _usable_cases(
    files: Sequence[FileRecord], known: FolderTables, overlap: Mapping[str, Overlap]
) -> tuple[list[OutsideCase], dict[str, Overlap | Unusable]]:
    """Do what `form_cases` does, but raise `InputError` if no case is left."""
    cases, left_out = form_cases(files, known, overlap)
    if cases:
        return cases, left_out
    message = f"None of these images can measure the model. Left out: {reasons_in_words(left_out)}."
    if {Overlap.LESION_IN_POOL, Overlap.PATIENT_IN_POOL} & set(left_out.values()):
        raise InputError(f"{message} If the ids are another clinic's, say so.", hint=OTHER_CLINIC)
    raise InputError(message)


def _outcomes(cases: Sequence[OutsideCase], predictions: "Predictions") -> Outcomes:
    """Give each case the mean probabilities of its familiar views, and the label that the model's rule then gives."""
    decision = predictions.decision
    row_of = {path: row for row, path in enumerate(predictions.paths)}
    unfamiliar = set() if predictions.unfamiliar_n is None else set(np.flatnonzero(predictions.unfamiliar_n).tolist())
    probs_nc = np.zeros((len(cases), len(decision.classes)))
    equal_nc = np.zeros_like(probs_nc)
    for number, case in enumerate(cases):
        rows = [row_of[file.path] for file in case.views if row_of[file.path] not in unfamiliar]
        if rows:
            probs_nc[number] = predictions.probs_nc[rows].mean(0)
            equal_nc[number] = predictions.equal_nc[rows].mean(0)
    return Outcomes(
        classes=decision.classes,
        truth_n=np.array([decision.classes.index(case.truth) for case in cases]),
        label_n=np.where(probs_nc.any(1), decision.labels(probs_nc, equal_nc), NO_LABEL),
        probs_nc=probs_nc,
        group_n=np.array([case.group for case in cases]),
    )
