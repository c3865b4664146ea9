"""A model as a folder that predicts by itself: safetensors and JSON, with no name, path or id in them."""

import json
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch

from bal_desktop.core.decision_rule import DecisionRule, OperatingPoint
from bal_desktop.core.scanning import Folder, identify_folder
from bal_desktop.core.settings import Settings
from bal_desktop.errors import InputError
from bal_desktop.learners.device import Device
from bal_desktop.learners.familiarity import Familiarity
from bal_desktop.learners.learner import LearnerOptions, frozen_features, make_fine_tuning_learner, make_learner
from bal_desktop.learners.predictor import FineTuned, Predictor
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.registry import Family, PosteriorKind
from bal_desktop.tables.writing import check_target
from bal_desktop.training.classifier import Classifier
from bal_desktop.training.predict import Predicted, Predictions, columns_for, predict, write_predictions

FORMAT = 2
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"
FAMILIARITY_FILE = "familiarity.safetensors"
BACKBONE_FOLDER = "backbone"
# The format's word for fine-tuned is "refined".
FINE_TUNED_FILE = "refined.safetensors"
FINE_TUNED_KEY = "refined"


class _Description(NamedTuple):
    family: Family
    has_fine_tuned: bool
    has_familiarity: bool
    decision: DecisionRule


def save_model(folder: Path, settings: Settings, classifier: Classifier, *, progress: Progress) -> None:
    """Write a classifier into an empty folder."""
    predictor, decision, familiarity = classifier
    family = settings.learner_kind.family
    (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(predictor.learner.tensors(predictor.fitted)))
    if predictor.fine_tuned:
        (folder / FINE_TUNED_FILE).write_bytes(safetensors.torch.save(predictor.fine_tuned.networks.tensors()))
    if familiarity:
        (folder / FAMILIARITY_FILE).write_bytes(safetensors.torch.save(familiarity.tensors()))
    if family != Family.CNN:
        Pretrained(settings.backbone, progress).save(folder / BACKBONE_FOLDER, progress)
    point = decision.operating_point
    description = {
        "format": FORMAT,
        "family": family,
        FINE_TUNED_KEY: predictor.fine_tuned is not None,
        "familiarity": familiarity is not None,
        "preprocessing": {
            "steps": "upright, 8-bit sRGB, central square, bicubic resize, mean and std of backbone/config.json",
            "side": predictor.side,
        },
        "classes": decision.classes,
        "mix_kind": decision.mix_kind,
        "mix": decision.mix,
        "offsets": decision.offsets,
        "balanced": decision.balanced,
        "operating_point": point._asdict() if point else None,
    }
    (folder / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2), "utf-8")


def predict_with(
    model: PathLike, folder: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent
) -> Predicted:
    """Predict a folder of images with an exported model, and write the table that `Study.predict` writes.

    Args:
        model: The exported model's folder. No study and no network are needed.
        folder: The images. Subfolders are included.
        out: The CSV file to write.
        overwrite: Whether to replace a CSV file that is not an earlier table of predictions.
        progress: Hears how far the work has come.

    Raises:
        InputError: The model is damaged or too new, no image can be read, or `out` may not be replaced.
    """
    model_folder = absolute(model)
    check_target(absolute(out), columns_for(saved_classes(model_folder)), overwrite)
    images = identify_folder(absolute(folder), progress)
    return write_predictions(saved_predictions(model_folder, images, progress), absolute(out), overwrite)


def saved_classes(model: Path) -> Sequence[str]:
    """Return an exported model's classes, or raise `InputError` if it is damaged or too new."""
    return _read_description(model).decision.classes


@torch.inference_mode()
def saved_predictions(model: Path, images: Folder, progress: Progress) -> Predictions:
    """Load an exported model, and predict some images with it."""
    description = _read_description(model)
    device = Device.named("auto")
    with tempfile.TemporaryDirectory() as cache:

        def load_and_predict() -> Predictions:
            return predict(_load_classifier(model, description, Path(cache), device), images, progress)

        return device.attempt(load_and_predict)


def _read_description(folder: Path) -> _Description:
    try:
        saved = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if saved["format"] == 1:
            saved |= {"offsets": [math.log(share) for share in saved["mix"]], "balanced": False, "familiarity": False}
        if saved["format"] <= FORMAT:
            decision = DecisionRule(
                classes=saved["classes"],
                mix_kind=saved["mix_kind"],
                mix=saved["mix"],
                offsets=saved["offsets"],
                balanced=saved["balanced"],
                operating_point=OperatingPoint(**saved["operating_point"]) if saved["operating_point"] else None,
            )
            return _Description(Family(saved["family"]), saved[FINE_TUNED_KEY], saved["familiarity"], decision)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is neither a study nor a whole exported model ({error}).") from error
    raise InputError(f"The model {folder} was exported by a newer BAL Desktop. Update the program to use it.")


def _load_classifier(folder: Path, description: _Description, cache: Path, device: Device) -> Classifier:
    # The samples are in the saved tensors, so the kind of posterior plays no part.
    options = LearnerOptions(PosteriorKind.SAMPLED, str(folder / BACKBONE_FOLDER), cache, device)
    try:
        learner = make_learner(description.family, options, silent)
        model = learner.restore(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        fine_tuned = None
        if description.has_fine_tuned:
            network_learner = make_fine_tuning_learner(options, silent)
            networks = network_learner.restore(safetensors.torch.load_file(folder / FINE_TUNED_FILE))
            fine_tuned = FineTuned(network_learner, networks)
        familiarity = None
        features = frozen_features(description.family, learner, options, silent)
        if description.has_familiarity and features:
            familiarity = Familiarity.restore(features, safetensors.torch.load_file(folder / FAMILIARITY_FILE))
        return Classifier(Predictor(learner, model, fine_tuned), description.decision, familiarity)
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise InputError(f"The model {folder} is damaged ({error}). Copy or export it again.") from error
