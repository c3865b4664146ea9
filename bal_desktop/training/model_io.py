"""A model as a folder that predicts by itself: safetensors and JSON, with no name, path or id in them."""

import json
import tempfile
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from bal_desktop.core.decision_rule import DecisionRule, OperatingPoint
from bal_desktop.core.scanning import identify_folder
from bal_desktop.core.settings import Settings
from bal_desktop.errors import InputError
from bal_desktop.learners.device import Device
from bal_desktop.learners.learner import NetworkLearner, make_learner
from bal_desktop.learners.predictor import FineTuned, Predictor
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.learners.training import restore_networks
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.registry import Family, PosteriorKind
from bal_desktop.tables.writing import check_target
from bal_desktop.training.predict import Predicted, columns_for, predict, write_predictions

FORMAT = 1
DESCRIPTION, WEIGHTS, REFINED, BACKBONE = "model.json", "model.safetensors", "refined.safetensors", "backbone"


def save_model(
    folder: Path, settings: Settings, predictor: Predictor, decision: DecisionRule, progress: Progress
) -> None:
    family = settings.learner_kind.family
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(predictor.learner.tensors(predictor.fitted)))
    if predictor.refinement:
        (folder / REFINED).write_bytes(safetensors.torch.save(predictor.refinement.networks.tensors()))
    if family != Family.CNN:
        Pretrained(settings.backbone, progress).save(folder / BACKBONE, progress)
    description = {
        "format": FORMAT,
        "family": family,
        "refined": predictor.refinement is not None,
        "preprocessing": {
            "steps": "upright, 8-bit sRGB, central square, bicubic resize, mean and std of backbone/config.json",
            "side": predictor.learner.features.encoder.side,
        },
    }
    point = decision.operating_point
    description |= decision._asdict() | {"operating_point": point._asdict() if point else None}
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2), "utf-8")


@torch.inference_mode()
def predict_with(
    model: PathLike, folder: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent
) -> Predicted:
    """Like `Study.predict`, from an exported model's folder alone."""
    source, device = absolute(model), Device.named("auto")
    description, decision = _described(source)
    check_target(absolute(out), columns_for(decision.classes), overwrite)
    images = identify_folder(absolute(folder), progress)
    with tempfile.TemporaryDirectory() as cache:
        found = device.attempt(
            lambda: predict(_loaded(source, description, Path(cache), device), decision, images, progress)
        )
    return write_predictions(found, absolute(out), overwrite)


def _described(folder: Path) -> tuple[dict[str, Any], DecisionRule]:
    try:
        saved = json.loads((folder / DESCRIPTION).read_bytes())
        if saved["format"] > FORMAT:
            raise InputError(f"The model {folder} was exported by a newer BAL Desktop. Update the program to use it.")
        point = saved["operating_point"] and OperatingPoint(**saved["operating_point"])
        return saved, DecisionRule(saved["classes"], saved["mix_kind"], saved["mix"], point)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is neither a study nor a whole exported model ({error}).") from error


def _loaded(folder: Path, description: dict[str, Any], cache: Path, device: Device) -> Predictor:
    def learner_of(family: Family) -> Any:
        return make_learner(family, PosteriorKind.SAMPLED, str(folder / BACKBONE), cache, device, silent, turns=False)

    try:
        learner, refinement = learner_of(Family(description["family"])), None
        if description["refined"]:
            second: NetworkLearner = learner_of(Family.FINETUNE)
            refinement = FineTuned(
                second, restore_networks(second.design, safetensors.torch.load_file(folder / REFINED), device)
            )
        return Predictor(learner, learner.restore(safetensors.torch.load_file(folder / WEIGHTS)), refinement)
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise InputError(f"The model {folder} is damaged ({error}). Copy or export it again.") from error
