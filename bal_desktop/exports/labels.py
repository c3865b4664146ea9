"""Labels and answers, as tables and as folders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import numpy as np

from bal_desktop.atomic import whole_folder
from bal_desktop.core.labels import Source, Status, word
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, UnreadableImageError
from bal_desktop.exports.job import Job
from bal_desktop.images import copy_plainly
from bal_desktop.progress import Stage
from bal_desktop.tables import write_csv
from bal_desktop.tables.writing import Cell
from bal_desktop.text.wording import reason_phrase

LABEL_COLUMNS = ["image", "label", "status", "source", "confidence", "answers", "flagged", "entropy", "sha256"]
ISIC_CODES = ("mel", "nv", "bcc", "akiec", "ak", "bkl", "df", "vasc", "scc", "unk")
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)
ANSWER_COLUMNS = [
    *("order", "image", "expert", "sitting", "role", "answer", "time", "seconds", "lapse_probability", "note"),
    *("withdrawn", "discarded", "tired_probability", "reason", "batch", "flagged", "sha256"),
    *("blind", "as_given"),
]


def export_labels(job: Job) -> str:
    write_csv(
        job.target, LABEL_COLUMNS, sorted(_label_rows(job.state), key=lambda row: str(row[0])), overwrite=job.overwrite
    )
    return ""


def export_answers(job: Job) -> str:
    write_csv(job.target, ANSWER_COLUMNS, _answer_rows(job.state), overwrite=job.overwrite)
    return ""


def export_isic(job: Job) -> str:
    classes, copies = job.state.settings.classes, job.state.catalogue.copies
    labels = {path: label for image, label in _settled(job.state) for path in copies[image]}
    # ISIC names an image by its file's stem. Where the pool has two of a stem, only the path tells them apart.
    stems = Counter(PurePosixPath(path).stem.casefold() for paths in copies for path in paths)
    names = {path: stem if stems[(stem := PurePosixPath(path).stem).casefold()] == 1 else path for path in labels}
    rows = (
        [names[path], *(f"{index == label:.1f}" for index in range(len(classes)))]
        for path, label in sorted(labels.items())
    )
    header = [name.upper() for name in classes] if set(classes) <= set(ISIC_CODES) else classes
    if job.target.is_file() and not job.overwrite:
        # An earlier export cannot be told from ISIC's own table of the truth.
        raise InputError(f"{job.target} exists. Choose another name, or overwrite it (--overwrite).")
    write_csv(job.target, ["image", *header], rows, overwrite=job.overwrite)
    return ""


def export_folders(job: Job) -> str:
    state, settled = job.state, _settled(job.state)
    job.check_outside_pool()
    if not settled:
        raise InputError("No label is settled yet, so there is nothing to put in folders.")
    folders = _safe_names(state.settings.classes)
    stems = _safe_names(PurePosixPath(state.catalogue.paths[image]).stem for image, _ in settled)
    with whole_folder(job.target, "folders") as root:
        for done, ((image, label), stem) in enumerate(zip(settled, stems, strict=True)):
            job.progress(Stage.COPYING, done, len(settled))
            (root / folders[label]).mkdir(exist_ok=True)
            path = state.catalogue.paths[image]
            try:
                copy_plainly(state.image_folder / path, state.catalogue.hashes[image], root / folders[label], stem)
            except UnreadableImageError as error:
                raise InputError(f"Nothing was exported, as {path} is needed: {error}.") from error
    return "The copies keep their names and metadata."


def _settled(state: State) -> list[tuple[int, int]]:
    labels = state.snapshot().labels
    images = np.flatnonzero((labels.status == Status.SETTLED) & state.pool.present)
    return list(zip(images.tolist(), labels.label[images].tolist(), strict=True))


def _safe_names(names: Iterable[str]) -> list[str]:
    """Different names that every system takes, and that lead nowhere else."""
    safe: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for name in names:
        base = candidate = _UNSAFE.sub("_", name.encode()[:160].decode(errors="ignore"))
        while candidate.casefold() in safe:
            taken[base] += 1
            candidate = f"{base} ({taken[base] + 1})"
        safe[candidate.casefold()] = candidate
    return list(safe.values())


def _label_rows(state: State) -> Iterator[list[Cell]]:
    snapshot = state.snapshot()
    labels, history = snapshot.labels, snapshot.history
    answers = np.bincount(history.image[history.answered], minlength=len(snapshot.pool)).tolist()
    flagged = {state.questions.by_id[question].image for question in state.log.flagged}
    for image in flagged.union(np.flatnonzero(labels.status != Status.NONE).tolist()):
        for path in state.catalogue.copies[image]:
            yield [
                path,
                state.settings.classes[labels.label[image]] if labels.label[image] >= 0 else None,
                word(Status(labels.status[image]) or Status.OPEN),
                word(Source(labels.source[image])),
                float(labels.confidence[image]),
                answers[image],
                image in flagged,
                float(labels.entropy[image]),
                state.catalogue.files[path].sha256,
            ]


def _answer_rows(state: State) -> Iterator[list[Cell]]:
    log, catalogue = state.log, state.catalogue
    snapshot, discarded = state.snapshot(), log.discarded
    assessed = snapshot.history.order[snapshot.history.assessed].tolist()
    lapse_probability = dict(zip(assessed, snapshot.assessment.lapse_t.tolist(), strict=True))
    tired_probability = dict(zip(assessed, snapshot.assessment.tired_t.tolist(), strict=True))
    for answer in log.answers:
        question = state.questions.by_id[answer.question]
        # Another picture may have taken a lost file's name, and must not seem to be the one answered.
        suffix = "" if catalogue.copies[question.image] else " (missing)"
        yield [
            answer.order,
            catalogue.paths[question.image] + suffix,
            answer.expert,
            answer.sitting,
            question.role,
            answer.value,
            answer.time,
            answer.seconds,
            lapse_probability.get(answer.order),
            log.notes.get(question.id),
            not log.stands[answer.order - 1] or answer.order in discarded,
            answer.order in discarded,
            tired_probability.get(answer.order),
            reason_phrase(question.reason, question.strategy, question.rank),
            question.batch,
            question.id in log.flagged,
            catalogue.hashes[question.image],
            answer.blind,
            answer.as_given,
        ]
