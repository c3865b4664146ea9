"""A timm model, by name or from a folder. Only safetensors are loaded, which cannot run code."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import torch

from bal_desktop.errors import InputError
from bal_desktop.learners import weights
from bal_desktop.progress import Progress, silent
from bal_desktop.registry import DEFAULT_BACKBONE

CONFIG = "config.json"
_NOT_FROM_A_FILE = ("checkpoint_path", "num_classes")
_DESCRIBING = ("input_size", "fixed_input_size", "mean", "std", "num_classes", "first_conv", "classifier", "license")
SIDE = 224
"""For vision transformers that were trained on more: their cost grows quickly, and they adapt well."""


class Pretrained:
    """timm is imported only when needed: it takes seconds, and a study whose features are cached never needs it."""

    def __init__(self, name: str, progress: Progress) -> None:
        self.name, self.side, self.key = name, SIDE, "dinov2-s-224"
        self._architecture, self._folder = DEFAULT_BACKBONE, None
        self._options: dict[str, Any] = {"img_size": SIDE}
        if name != DEFAULT_BACKBONE:
            self._folder = _folder_of(name, progress)
            self._describe(self._folder)

    def weights_file(self, progress: Progress) -> Path:
        """Return the file of the weights, downloading the default backbone's if need be."""
        if self._folder is None:
            return weights.find_weights(progress)
        return self._folder / weights.FILE

    def create(self, progress: Progress) -> Any:
        """The model without its classifier, in float32 on the CPU."""
        import timm

        source = {"file": str(self.weights_file(progress)), "source": "", "custom_load": False}
        try:
            return timm.create_model(
                self._architecture, pretrained=True, num_classes=0, pretrained_cfg_overlay=source, **self._options
            ).eval()
        except Exception as error:  # timm and safetensors raise many kinds.
            raise InputError(f"The backbone {self.name} cannot be loaded: {str(error)[:200]}") from error

    def save(self, folder: Path, progress: Progress) -> None:
        """As a folder that can be named as a backbone. The configuration keeps only what building the model needs."""
        import timm

        known = self._options.get("pretrained_cfg") or timm.get_pretrained_cfg(self._architecture).to_dict()
        config = {
            "architecture": self._architecture.partition(".")[0],
            "model_args": {name: value for name, value in self._options.items() if name != "pretrained_cfg"},
            "pretrained_cfg": {name: known[name] for name in _DESCRIBING if name in known},
        }
        folder.mkdir()
        shutil.copyfile(self.weights_file(progress), folder / weights.FILE)
        (folder / CONFIG).write_text(json.dumps(config, indent=2), "utf-8")

    def _describe(self, folder: Path) -> None:
        import timm
        from timm.models._hub import load_model_config_from_path

        try:
            config, self._architecture, arguments = load_model_config_from_path(folder)
            self.side = int(config.get("input_size", [SIDE])[-1])
            digest = hashlib.sha256((folder / CONFIG).read_bytes())
            with (folder / weights.FILE).open("rb") as content:
                self.key = "timm-" + hashlib.file_digest(content, lambda: digest).hexdigest()[:16]
            if not timm.is_model(self._architecture):
                raise KeyError(self._architecture)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} is not a timm model ({error}). It needs {weights.FILE} and {CONFIG}, as "
                "timm.models.save_for_hf writes them."
            ) from error
        # A checkpoint path would have timm load a second file, which could be a pickle.
        self._options = {name: value for name, value in arguments.items() if name not in _NOT_FROM_A_FILE}
        self._options["pretrained_cfg"] = config
        if self._architecture.startswith("vit_") and self.side > 256:
            self.side = self._options["img_size"] = SIDE


def checked_backbone(name: str) -> str:
    """A folder as an absolute path, or a name that timm knows. Nothing is downloaded."""
    if (folder := Path(name).expanduser().resolve()).is_dir():
        return Pretrained(str(folder), silent).name
    _repository(name)
    return name


def output_width(model: Any, side: int) -> int:
    with torch.no_grad():
        return int(model(torch.zeros(1, 3, side, side)).shape[1])


def _folder_of(name: str, progress: Progress) -> Path:
    if Path(name).is_absolute():
        return Path(name)
    repository = _repository(name)
    weights.from_hub(repository, CONFIG, progress)
    return weights.from_hub(repository, weights.FILE, progress).parent


def _repository(name: str) -> str:
    import timm

    if name.startswith("hf-hub:"):
        return name.removeprefix("hf-hub:")
    try:
        config = timm.get_pretrained_cfg(name.removeprefix("timm/"))
    except RuntimeError:
        config = None
    if not (config and config.hf_hub_id):
        raise InputError(f"“{name}” is neither a folder nor a pretrained timm model, such as resnet50 or vgg16.")
    return str(config.hf_hub_id)
