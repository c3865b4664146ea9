"""The captions and sentences of the Inspect page."""

import math
from collections.abc import Sequence

from bal_desktop.core.labels import Status, word
from bal_desktop.diagnoses import full_name
from bal_desktop.reports.inspection import Inspection, Order, ProbabilityOf, ReadyList, Score, SortKey
from bal_desktop.reports.inspection.image_details import AnswerDetails, Chances, LabelDetails, QuestionDetails
from bal_desktop.store.questions import Role
from bal_desktop.text.wording import answer_title, counted, reason_phrase

CLASS_HIDDEN = "class hidden"
UNFAMILIAR = "Unfamiliar: this picture is so unlike the pool that the model gives it no class."
LIKELY_CLASSES = 3
LIKELY_FROM = 0.005
"""A smaller chance would be written as 0%."""

LIST_TITLES = {
    ReadyList.WHOLE_POOL: "Whole pool",
    ReadyList.FLAGGED: "Flagged for follow-up",
    ReadyList.OTHER_DIAGNOSIS: "Other diagnosis",
    ReadyList.LIKELY_WRONG: "Likely wrong labels",
    ReadyList.TIRED: "Given while tired",
    ReadyList.DISPUTED: "Disputed",
    ReadyList.NEAR_DUPLICATES: "Near-duplicates",
    ReadyList.NOVEL: "Unlike anything else",
    ReadyList.UNFAMILIAR: "Unfamiliar",
}
_SORT_TITLES = {
    Score.ENTROPY: "Total uncertainty (entropy, in nats)",
    Score.BALD: "The model's part (BALD, in nats)",
    Score.ALEATORIC: "The image's part (in nats)",
    Score.VARIATION_RATIO: "Variation ratio",
    Score.MARGIN: "Margin",
    Score.MEAN_STD: "Mean STD",
    Score.NOVELTY: "Unlike the pool",
    Score.LABEL_ERROR: "Doubt of the label",
    Score.LABEL_CONFIDENCE: "Label confidence",
    Score.LABEL_ENTROPY: "Label entropy (in nats)",
    Score.LAPSE: "Lapse probability",
    Score.TIRED: "Tired probability",
    Order.PREDICTED: "Predicted class",
    Order.LABEL: "Label",
    Order.STATUS: "Status",
    Order.ROLE: "Role",
    Order.BATCH: "Batch",
    Order.EXPERT: "Expert",
    Order.GROUP: "Group",
    Order.PATH: "File name",
}
_ROLE_REASONS = {
    Role.CONTROL: "to measure the expert",
    Role.CHECK: "drawn at random, to measure the model",
    Role.REVIEW: "decided openly",
}


def sort_title(key: SortKey) -> str:
    """Return the caption of something to sort by."""
    if isinstance(key, ProbabilityOf):
        return f"Probability of {key.name}"
    return _SORT_TITLES[key]


def status_title(status: Status) -> str:
    """Return the caption of a label's status."""
    return "no label" if status == Status.NONE else word(status)


def count_line(images: int, selected: int, *, picked_out: bool) -> str:
    """Say how many images the grid holds. `picked_out` says that they were chosen on the map or another page."""
    line = counted(images, "image")
    if picked_out:
        line += " picked out"
    if selected:
        line += f", {selected:,} selected"
    return line


def tile_lines(inspection: Inspection, image: int, score: float) -> list[str]:
    """Return the lines under a tile: its prediction with `score`, which may be NaN, and then its label."""
    if inspection.blinded[image]:
        return [CLASS_HIDDEN]

    figures = []
    predicted = inspection.predicted[image]
    if predicted >= 0:
        figures.append(f"{inspection.classes[predicted]} {inspection.probs_nc[image, predicted]:.0%}")
    if inspection.unfamiliar[image]:
        figures.append("unfamiliar")
    if not math.isnan(score):
        figures.append(f"{score:.2f}")

    label = short_label(inspection, image)
    if inspection.label[image] >= 0:
        label = f"label: {label}"
    return ["  ·  ".join(figures), label] if figures else [label]


def short_label(inspection: Inspection, image: int) -> str:
    """Return an image's class, or a word or two on why none is shown."""
    if inspection.blinded[image]:
        return CLASS_HIDDEN
    if inspection.label[image] < 0:
        return status_title(Status(inspection.status[image]))
    return inspection.classes[int(inspection.label[image])]


def prediction_line(inspection: Inspection, image: int) -> str:
    """Name the predicted class of an image that has one."""
    line = f"Predicted: {full_name(inspection.classes[inspection.predicted[image]])}"
    if inspection.trained_on[image]:
        line += " (it trained on this image)"
    return line


def rule_lines(inspection: Inspection, image: int) -> list[str]:
    """Say why an image's predicted class is not its most probable one, if it is not."""
    rule = inspection.decision_rule
    predicted = inspection.predicted[image]
    most_probable = int(inspection.probs_nc[image].argmax())
    if rule is None or predicted == most_probable:
        return []
    point = rule.operating_point
    if point and point.name in (inspection.classes[predicted], inspection.classes[most_probable]):
        why = f"the operating point gives {point.name} from {point.threshold:.1%}"
    else:
        why = "the prediction treats all classes as equally common, so that rare ones are not lost"
    return [f"{full_name(inspection.classes[most_probable])} is more probable, but {why}."]


def uncertainty_line(inspection: Inspection, image: int) -> str:
    """Say how a prediction's uncertainty splits into the model's part and the image's."""
    total = inspection.entropy[image]
    models_part = inspection.bald[image]
    most = math.log(len(inspection.classes))
    return (
        f"Uncertainty is {total:.2f} of at most {most:.2f} nats. The model's part, which more labels would reduce, "
        f"is {models_part:.2f}. The image's part is {total - models_part:.2f}."
    )


def label_lines(label: LabelDetails) -> list[str]:
    """Say what an image's label is, where it comes from and how sure it is."""
    if label.status == Status.NONE:
        return ["No label yet."]
    if label.name is None:
        return [f"No label: {word(label.status)}."]

    source = word(label.source).replace("-", " ")
    lines = [f"{full_name(label.name)}: {word(label.status)}, from {source}."]
    for opening, chances in (("Rested, the expert would say", label.rested), ("The true class is", label.truth)):
        likely = [(name, chance) for name, chance in chances[:LIKELY_CLASSES] if chance >= LIKELY_FROM]
        if likely:
            lines.append(f"{opening} {_listed(likely)}.")
    return lines


def question_line(question: QuestionDetails) -> str:
    """Say why an image was asked, and what the model made of it then."""
    why = reason_phrase(question.reason, question.strategy, question.rank)
    if not why:
        why = _ROLE_REASONS.get(question.role, "the last images left")
    line = f"Batch {question.batch}, {question.role}: {why}."
    if question.prediction:
        line += f" The model then gave {_listed(question.prediction[:2])}."
    return line


def answer_line(details: AnswerDetails, classes: Sequence[str]) -> str:
    """Say who gave an answer and when, with all that bears on it."""
    answer = details.answer
    remarks = [str(details.role)]
    if answer.seconds:
        remarks.append(f"{answer.seconds:.1f} s")
    if details.lapse_probability is not None:
        remarks.append(f"lapse {details.lapse_probability:.0%}")
    if not details.counts:
        remarks.append("withdrawn")
    if not answer.blind:
        remarks.append("not blind")
    if details.note:
        remarks.append(f"“{details.note}”")
    when = answer.time[:16].replace("T", " at ")
    return f"{answer_title(answer.value, classes)}, by {answer.expert} on {when} ({', '.join(remarks)})"


def _listed(chances: Chances) -> str:
    return ", ".join(f"{name} {chance:.0%}" for name, chance in chances)
