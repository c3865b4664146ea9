"""The exports that need no model: labels and answers, as tables and as folders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np

from bal_desktop.arrays import INFORMATION_UNIT
from bal_desktop.atomic import whole_folder
from bal_desktop.core.fields import ANSWER_COLUMNS, FOLLOW_UP_COLUMNS, as_cell
from bal_desktop.core.labels import Source, Status, word
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, UnreadableImageError
from bal_desktop.exports.job import Job
from bal_desktop.images import copy_plainly
from bal_desktop.progress import Stage
from bal_desktop.reports.own_cases import own_cases
from bal_desktop.tables import write_csv
from bal_desktop.tables.writing import Cell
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
]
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
    """Write a table with a row for each file that has a label, a status or a flag."""
    rows = sorted(_label_rows(job.state), key=lambda row: str(row["image"]))
    _write_rows(job, LABEL_COLUMNS, rows)
    return ""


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
    """Write the settled labels as a table with a column for each class, as the ISIC challenges give theirs."""
    if job.target.is_file() and not job.overwrite:
        # An earlier export cannot be told from ISIC's own table of the truth.
        raise InputError(f"{job.target} exists. Choose another name, or overwrite it.", hint="--overwrite")
    classes = job.state.settings.classes
    copies = job.state.catalogue.copies
    label_by_path = {path: label for image, label in _settled_labels(job.state).items() for path in copies[image]}
    stem_counts = Counter(_stem(path).casefold() for paths in copies for path in paths)

    rows = []
    for path, label in sorted(label_by_path.items()):
        # ISIC names an image by its file's stem. Where the pool has two of a stem, only the path tells them apart.
        stem = _stem(path)
        name = stem if stem_counts[stem.casefold()] == 1 else path
        one_hot = ["1.0" if index == label else "0.0" for index in range(len(classes))]
        rows.append([name, *one_hot])
    header = [name.upper() for name in classes] if set(classes) <= set(ISIC_CODES) else classes
    write_csv(job.target, ["image", *header], rows, overwrite=job.overwrite)
    return ""


def export_folders(job: Job) -> str:
    """Copy each image that has a settled label into a folder named after its class."""
    job.check_outside_pool()
    state = job.state
    catalogue = state.catalogue
    settled = _settled_labels(state)
    if not settled:
        raise InputError("No label is settled yet, so there is nothing to put in folders.")
    class_folders = _safe_names(state.settings.classes)
    stems = _safe_names(_stem(catalogue.paths[image]) for image in settled)
    with whole_folder(job.target, "folders") as root:
        for index, (image, label) in enumerate(settled.items()):
            job.progress(Stage.COPYING, index, len(settled))
            folder = root / class_folders[label]
            folder.mkdir(exist_ok=True)
            path = catalogue.paths[image]
            try:
                copy_plainly(state.image_folder / path, catalogue.hashes[image], folder, stems[index])
            except UnreadableImageError as error:
                raise InputError(f"Nothing was exported, as {path} is needed: {error}.") from error
    return "The copies keep their names and metadata."


def _write_rows(job: Job, columns: Sequence[str], rows: Iterable[Row]) -> None:
    cells = ([row[column] for column in columns] for row in rows)
    write_csv(job.target, columns, cells, overwrite=job.overwrite)


def _stem(path: str) -> str:
    return PurePosixPath(path).stem


def _settled_labels(state: State) -> dict[int, int]:
    """Return the class of each image that is settled and still has a file."""
    labels = state.snapshot().labels
    images = np.flatnonzero((labels.status == Status.SETTLED) & state.pool.present)
    return dict(zip(images.tolist(), labels.label[images].tolist(), strict=True))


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


def _label_rows(state: State) -> Iterator[Row]:
    snapshot = state.snapshot()
    labels = snapshot.labels
    history = snapshot.history
    answer_counts = np.bincount(history.image[history.answered], minlength=len(snapshot.pool)).tolist()
    flagged = {state.questions.by_id[question].image for question in state.log.flagged}
    with_status = np.flatnonzero(labels.status != Status.NONE).tolist()
    for image in flagged.union(with_status):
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
