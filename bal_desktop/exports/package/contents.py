"""What a package says of each image, and of each answer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from bal_desktop.core.classes import NoClass
from bal_desktop.core.labels import Source, word
from bal_desktop.core.state import State
from bal_desktop.exports.package.fields import FieldColumns
from bal_desktop.exports.package.pseudonyms import Pseudonyms
from bal_desktop.exports.package.splits import SHARES
from bal_desktop.exports.package.table import LIST_SEPARATOR, Column, Kind, Table
from bal_desktop.reports.label_quality import LabelQuality
from bal_desktop.reports.readers.first_answers import first_blind_answers
from bal_desktop.store.questions import Reason, Role
from bal_desktop.store.records import Answer
from bal_desktop.tables.writing import Cell
from bal_desktop.text.methods import class_phrases

_CASE_COLUMNS = (
    Column("image_id", Kind.TEXT, "The image's pseudonym."),
    Column("lesion", Kind.TEXT, "The pseudonym of its lesion. An image without a lesion id has one of its own."),
    Column(
        "patient",
        Kind.TEXT,
        "The pseudonym of its group: all images that a patient id, a lesion id or near-duplicates tie together. Where "
        "no patient id was given, one patient can have several.",
    ),
)


def image_table(
    state: State,
    pseudonyms: Pseudonyms,
    file_names: Mapping[int, str],
    splits: Mapping[int, str],
    quality: LabelQuality,
) -> Table:
    """Make the table with a row for each image. Hugging Face's imagefolder knows it by its name and first column."""
    snapshot = state.snapshot()
    labels = snapshot.labels
    classes = state.settings.classes
    fields = FieldColumns(state.settings)
    columns = [
        Column("file_name", Kind.TEXT, "The image's file, from the package's folder."),
        Column("label", Kind.TEXT, f"Its class: {', '.join(class_phrases(classes))}.", classes),
        Column("source", Kind.TEXT, "Where the label comes from.", [word(source) for source in Source]),
        Column(
            "confidence",
            Kind.NUMBER,
            "The estimated chance that the label is the true class: 1 for a confirmed diagnosis, and empty if unknown.",
        ),
        *_CASE_COLUMNS,
        Column("dermoscopic", Kind.BOOLEAN, "Whether it is known to be dermoscopic. Otherwise it may or may not be."),
        Column("split", Kind.TEXT, "Its split. No group is in two.", list(SHARES)),
        Column("readers", Kind.TEXT, "The readers who answered or decided its case, separated by semicolons."),
        Column("answers", Kind.INTEGER, "The count of their answers and decisions."),
        Column("decided", Kind.BOOLEAN, "Whether a reader decided or corrected its case, knowing the answers."),
        Column("trained_on", Kind.BOOLEAN, "Whether the package's model trained on it, whatever its split."),
        Column(
            "expected_share_wrong",
            Kind.NUMBER,
            "The share of all the cases here that readers labelled which is expected to be wrong. It is the same in "
            "every row, and empty if unknown.",
        ),
        *fields.columns("from the last answer on its case that gave this label"),
    ]
    answers_by_lesion: dict[int, list[Answer]] = defaultdict(list)
    for answer, image in _counting_answers(state):
        answers_by_lesion[snapshot.pool.lesion[image]].append(answer)

    rows = []
    for image, file_name in file_names.items():
        answers = answers_by_lesion[snapshot.pool.lesion[image]]
        label = classes[labels.label[image]]
        readers = sorted({pseudonyms.readers[answer.expert] for answer in answers})
        row = {
            "file_name": file_name,
            "label": label,
            "source": word(Source(labels.source[image])),
            "confidence": float(labels.confidence[image]),
            "dermoscopic": state.metadata.is_dermoscopic(image),
            "split": splits[snapshot.pool.group[image]],
            "readers": LIST_SEPARATOR.join(readers),
            "answers": len(answers),
            "decided": any(answer.is_deliberate for answer in answers),
            "trained_on": bool(snapshot.trains[image]),
            "expected_share_wrong": quality.expected_share_wrong,
        }
        in_favour = (answer for answer in answers if answer.value == label)
        rows.append(_case_cells(pseudonyms, image) | row | fields.cells(in_favour))
    return Table("metadata", "A row for each image, with its label.", columns, rows)


def answer_table(state: State, pseudonyms: Pseudonyms, file_names: Mapping[int, str]) -> Table:
    """Make the table of the answers that count. Those on cases that are left out are there too, for agreement."""
    fields = FieldColumns(state.settings)
    possible_answers = list(dict.fromkeys([*state.settings.classes, *NoClass]))
    columns = [
        Column("order", Kind.INTEGER, "The answer's place among all of the study's."),
        *_CASE_COLUMNS,
        Column("in_package", Kind.BOOLEAN, "Whether the package holds the image."),
        Column("reader", Kind.TEXT, "Who answered.", list(pseudonyms.readers.values())),
        Column("answer", Kind.TEXT, "A class, another diagnosis, can't tell, or an unusable image.", possible_answers),
        Column("role", Kind.TEXT, "What the question was for. A review is a decision or a correction.", list(Role)),
        Column("reason", Kind.TEXT, "Why the case was chosen, where its role does not say.", list(Reason)),
        Column("blind", Kind.BOOLEAN, "False if the reader had seen the case's label, prediction or other answers."),
        Column("first_blind", Kind.BOOLEAN, "Whether it is their first blind answer on the case, as agreement takes."),
        Column("withdrawn", Kind.BOOLEAN, "True for a first blind answer that the reader later replaced in the open."),
        Column("corrected", Kind.BOOLEAN, "Whether a correction of the reader's stands in its place."),
        Column("sitting", Kind.INTEGER, "The number of the unbroken stretch of work."),
        Column("seconds", Kind.NUMBER, "How long the answer took, if that was recorded."),
        *fields.columns("as it was given with this answer"),
    ]
    by_reader = first_blind_answers(state, state.snapshot())
    first_blind = {first.answer.order for own in by_reader.values() for first in own.values()}
    replaced = state.log.replaced
    counting = {answer.order for answer, _ in _counting_answers(state)}

    rows = []
    for answer in map(state.log.answer, sorted(counting | first_blind)):
        question = state.questions.by_id[answer.question]
        row: dict[str, Cell] = {
            "order": answer.order,
            "in_package": question.image in file_names,
            "reader": pseudonyms.readers[answer.expert],
            "answer": answer.value,
            "role": question.role,
            "reason": question.reason,
            "blind": answer.blind,
            "first_blind": answer.order in first_blind,
            "withdrawn": answer.order not in counting,
            "corrected": answer.order in replaced,
            "sitting": answer.sitting,
            "seconds": answer.seconds,
        }
        rows.append(_case_cells(pseudonyms, question.image) | row | fields.cells([answer]))
    return Table("answers", "A row for each answer, without those that were undone or discarded.", columns, rows)


def _counting_answers(state: State) -> Iterator[tuple[Answer, int]]:
    """Yield each answer that counts, with its image, in order."""
    history = state.snapshot().history
    rows = history.take(history.answered)
    return zip(map(state.log.answer, rows.order.tolist()), rows.image.tolist(), strict=True)


def _case_cells(pseudonyms: Pseudonyms, image: int) -> dict[str, Cell]:
    return {
        "image_id": pseudonyms.image(image),
        "lesion": pseudonyms.lesion(image),
        "patient": pseudonyms.patient(image),
    }
