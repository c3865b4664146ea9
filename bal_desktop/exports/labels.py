"""The exports that need no model: labels and answers, as tables and as folders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from bal_desktop.arrays import INFORMATION_UNIT
from bal_desktop.atomic import whole_folder
from bal_desktop.core.fields import ANSWER_COLUMNS, FOLLOW_UP_COLUMNS, as_cell
from bal_desktop.core.labels import Source, Status, word
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.exports.job import Job
from bal_desktop.images import copy_plainly
from bal_desktop.progress import Stage
from bal_desktop.reports.label_quality import LabelQuality, confident_images, settled_images
from bal_desktop.reports.own_cases import own_cases
from bal_desktop.tables import write_csv
from bal_desktop.tables.writing import Cell, check_target
from bal_desktop.text.readers import quality_note
from bal_desktop.text.wording import reason_phrase

LABEL_COLUMNS = [
    "image",
    "label",
    "status",
    "source",
    "confidence",
    "answers",
    "flagged",
    "entropy",
    "sha256",
    "entropy_unit",
    "expected_share_wrong",
]
CONFIDENCE_COLUMNS = ["image", "label", "confidence", "expected_share_wrong"]
"""Those of the table that goes with an export whose own form has no room for a confidence."""
ISIC_CODES = ("mel", "nv", "bcc", "akiec", "ak", "bkl", "df", "vasc", "scc", "unk")
MAX_NAME_BYTES = 160
_UNSAFE_IN_NAME = re.compile(
    r"""
    [\x00-\x1f<>:"/\\|?*]                       # a sign that some system refuses
    | ^[. ] | [. ]$                             # a dot or a space at either end
    | ^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))  # the start of a name that Windows keeps for a device
    """,
    re.IGNORECASE | re.VERBOSE,
)

Row = Mapping[str, Cell]


def export_labels(job: Job) -> str:
    """Write a table with a row for each file that has a label, a status or a flag, and say how far to trust it."""
    quality = job.label_quality()
    rows = sorted(_label_rows(job, quality), key=lambda row: str(row["image"]))
    _write_rows(job, LABEL_COLUMNS, rows)
    return quality_note(quality, job.min_confidence)


def export_answers(job: Job) -> str:
    """Write a table of every answer in the order given, withdrawn ones included."""
    names = field_names(job.state)
    _write_rows(job, [*ANSWER_COLUMNS, *names], _answer_rows(job.state, names))
    return ""


def export_follow_up(job: Job) -> str:
    """Write a table of the cases that the present reader has flagged. It says nothing of roles or references."""
    state = job.state
    log = state.log
    names = field_names(state)
    _write_rows(job, [*FOLLOW_UP_COLUMNS, *names], _follow_up_rows(state, names))
    others = sorted({log.touched[question] for question in log.flagged} - {"", log.expert})
    return f"It leaves out the flags of {', '.join(others)}, which the answers export has." if others else ""


def field_names(state: State) -> list[str]:
    """List the study's fields, and then any other that an answer has."""
    present = [field.name for field in state.settings.recorded_fields]
    recorded = [name for answer in state.log.answers for name in answer.fields]
    return list(dict.fromkeys([*present, *recorded]))


def export_isic(job: Job) -> str:
    """Write the settled labels with a column for each class, as ISIC does, and their confidences beside them."""
    if job.target.is_file() and not job.overwrite:
        # An earlier export cannot be told from ISIC's own table of the truth.
        raise InputError(f"{job.target} exists. Choose another name, or overwrite it.", hint="--overwrite")
    confidences = job.target.with_name(f"{job.target.stem}_confidence.csv")
    check_target(confidences, CONFIDENCE_COLUMNS, overwrite=False)
    snapshot = job.state.snapshot()
    classes = snapshot.settings.classes
    copies = job.state.catalogue.copies
    settled = np.flatnonzero(settled_images(snapshot, job.min_confidence)).tolist()
    image_by_path = {path: image for image in settled for path in copies[image]}
    stem_counts = Counter(_stem(path).casefold() for paths in copies for path in paths)
    # ISIC names an image by its file's stem. Where the pool has two of a stem, only the path tells them apart.
    image_by_name = {
        _stem(path) if stem_counts[_stem(path).casefold()] == 1 else path: image
        for path, image in sorted(image_by_path.items())
    }

    header = [name.upper() for name in classes] if set(classes) <= set(ISIC_CODES) else classes
    one_hot = np.where(np.eye(len(classes)), "1.0", "0.0").tolist()
    rows = ([name, *one_hot[snapshot.labels.label[image]]] for name, image in image_by_name.items())
    write_csv(job.target, ["image", *header], rows, overwrite=job.overwrite)
    note = _write_confidences(job, confidences, image_by_name)
    return f"The confidences are in {confidences.name}. {note}"


def export_folders(job: Job) -> str:
    """Copy each image that has a settled label into a folder named after its class, and list their confidences."""
    job.check_outside_pool()
    pool = job.state.pool
    label = job.state.snapshot().labels.label
    images = np.flatnonzero(job.images_to_copy()).tolist()
    table, *class_folders = _safe_names(["confidence.csv", *job.state.settings.classes])
    stems = _safe_names(_stem(pool.paths[image]) for image in images)
    image_by_name = {}
    with whole_folder(job.target, "folders") as root:
        for index, image in enumerate(images):
            job.progress(Stage.COPYING, index, len(images))
            folder = root / class_folders[label[image]]
            folder.mkdir(exist_ok=True)
            with job.original_of(image) as original:
                copy = copy_plainly(original, pool.hashes[image], folder, stems[index])
            image_by_name[copy.relative_to(root).as_posix()] = image
        note = _write_confidences(job, root / table, image_by_name)
    return f"The copies keep their names and metadata. {note}"


def _write_confidences(job: Job, file: Path, image_by_name: Mapping[str, int]) -> str:
    """Write the confidences of those images, and return how far to trust their labels."""
    labels = job.state.snapshot().labels
    classes = job.state.settings.classes
    quality = job.label_quality()
    rows = (
        [name, classes[labels.label[image]], float(labels.confidence[image]), quality.expected_share_wrong]
        for name, image in image_by_name.items()
    )
    write_csv(file, CONFIDENCE_COLUMNS, rows)
    return quality_note(quality, job.min_confidence)


def _write_rows(job: Job, columns: Sequence[str], rows: Iterable[Row]) -> None:
    cells = ([row[column] for column in columns] for row in rows)
    write_csv(job.target, columns, cells, overwrite=job.overwrite)


def _stem(path: str) -> str:
    return PurePosixPath(path).stem


def _safe_names(names: Iterable[str]) -> list[str]:
    """Turn names into ones that every system takes, that differ even without case, and that lead nowhere else."""
    safe_names = []
    taken = set()
    last_number: dict[str, int] = {}
    for name in names:
        shortened = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        base = _UNSAFE_IN_NAME.sub("_", shortened)
        candidate = base
        while candidate.casefold() in taken:
            last_number[base] = last_number.get(base, 1) + 1
            candidate = f"{base} ({last_number[base]})"
        taken.add(candidate.casefold())
        safe_names.append(candidate)
    return safe_names


def _label_rows(job: Job, quality: LabelQuality) -> Iterator[Row]:
    state = job.state
    snapshot = state.snapshot()
    labels = snapshot.labels
    history = snapshot.history
    answer_counts = np.bincount(history.image[history.answered], minlength=len(snapshot.pool)).tolist()
    flagged = {state.questions.by_id[question].image for question in state.log.flagged}
    with_status = np.flatnonzero(labels.status != Status.NONE).tolist()
    passes_cut = confident_images(snapshot, job.min_confidence)
    for image in flagged.union(with_status):
        if not passes_cut[image]:
            continue
        label = labels.label[image]
        status = Status(labels.status[image])
        if status == Status.NONE:  # It is flagged, but not answered.
            status = Status.OPEN
        for path in state.catalogue.copies[image]:
            yield {
                "image": path,
                "label": state.settings.classes[label] if label >= 0 else None,
                "status": word(status),
                "source": word(Source(labels.source[image])),
                "confidence": float(labels.confidence[image]),
                "answers": answer_counts[image],
                "flagged": image in flagged,
                "entropy": float(labels.entropy[image]),
                "sha256": state.catalogue.files[path].sha256,
                "entropy_unit": INFORMATION_UNIT,
                "expected_share_wrong": quality.expected_share_wrong,
            }


def _follow_up_rows(state: State, fields: Sequence[str]) -> Iterator[Row]:
    for case in own_cases(state):
        if not case.flagged:
            continue
        image = state.catalogue.image_of(case.sha256)
        assert image is not None
        yield {
            "case": case.number,
            "image": _path_of(state, image),
            "expert": state.log.expert or state.settings.expert,
            "answer": case.answer,
            "time": case.latest.time if case.latest else None,
            "note": case.note,
            **{name: as_cell(case.fields.get(name)) for name in fields},
        }


def _path_of(state: State, image: int) -> str:
    # Another picture may have taken a lost file's name, and must not seem to be the one answered.
    path = state.catalogue.paths[image]
    return path if state.catalogue.copies[image] else f"{path} (missing)"


def _answer_rows(state: State, fields: Sequence[str]) -> Iterator[Row]:
    log = state.log
    replaced = log.replaced
    catalogue = state.catalogue
    snapshot = state.snapshot()
    discarded = log.discarded
    assessed = snapshot.history.order[snapshot.history.assessed].tolist()
    lapse_probability = dict(zip(assessed, snapshot.assessment.lapse_t.tolist(), strict=True))
    tired_probability = dict(zip(assessed, snapshot.assessment.tired_t.tolist(), strict=True))
    for answer in log.answers:
        question = state.questions.by_id[answer.question]
        yield {
            "order": answer.order,
            "image": _path_of(state, question.image),
            "expert": answer.expert,
            "sitting": answer.sitting,
            "role": question.role,
            "answer": answer.value,
            "time": answer.time,
            "seconds": answer.seconds,
            "lapse_probability": lapse_probability.get(answer.order),
            "note": log.notes.get(question.id),
            "withdrawn": not log.stands[answer.order - 1] or answer.order in discarded,
            "discarded": answer.order in discarded,
            "tired_probability": tired_probability.get(answer.order),
            "reason": reason_phrase(question.reason, question.strategy, question.rank),
            "batch": question.batch,
            "flagged": question.id in log.flagged,
            "sha256": catalogue.hashes[question.image],
            "blind": answer.blind,
            "as_given": answer.as_given,
            "corrected": answer.order in replaced,
            **{name: as_cell(answer.fields.get(name)) for name in fields},
        }
