"""A timm model, by name or from a folder. Only safetensors are loaded, which cannot run code.

timm is imported only where it is needed: that takes seconds, and a study whose features are cached never needs it.
"""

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

CONFIG_FILE = "config.json"
SIDE = 224
MAX_TRANSFORMER_SIDE = 256
"""Vision transformers that were trained on more run at `SIDE`: their cost grows quickly, and they adapt well."""
# A checkpoint path would have timm load a second file, which could be a pickle.
IGNORED_ARGUMENTS = ("checkpoint_path", "num_classes", "pretrained_cfg")
SAVED_CONFIG = ("input_size", "fixed_input_size", "mean", "std", "num_classes", "first_conv", "classifier", "license")


class Pretrained:
    """The description of a backbone, from which its model can be built.

    Attributes:
        name: A timm model's name, or the absolute path of its folder.
        side: The side of the square that it takes, in pixels.
        key: Identifies its weights in the name of a feature cache.
    """

    def __init__(self, name: str, progress: Progress) -> None:
        self.name = name
        self.side = SIDE
        self.key = "dinov2-s-224"
        self._architecture = DEFAULT_BACKBONE
        self._arguments: dict[str, Any] = {"img_size": SIDE}
        self._config: dict[str, Any] | None = None
        self._folder: Path | None = None
        if name != DEFAULT_BACKBONE:
            self._folder = _folder_of(name, progress)
            self._read_folder(self._folder)

    def weights_file(self, progress: Progress) -> Path:
        """Return the file of the weights, downloading the default backbone's if need be."""
        if self._folder is None:
            return weights.find_weights(progress)
        return self._folder / weights.FILE

    def create(self, progress: Progress) -> Any:
        """Build the model without its classifier, in float32 on the CPU.

        Raises:
            InputError: The weights do not fit the model, or are no safetensors.
        """
        import timm

        overlay = {"file": str(self.weights_file(progress)), "source": "", "custom_load": False}
        try:
            model = timm.create_model(
                self._architecture,
                pretrained=True,
                num_classes=0,
                pretrained_cfg=self._config,
                pretrained_cfg_overlay=overlay,
                **self._arguments,
            )
        except Exception as error:  # timm and safetensors raise many kinds.
            raise InputError(f"The backbone {self.name} cannot be loaded: {str(error)[:200]}") from error
        return model.eval()

    def save(self, folder: Path, progress: Progress) -> None:
        """Write a new folder that can be named as a backbone, with only the configuration that building it needs."""
        import timm

        config = self._config or timm.get_pretrained_cfg(self._architecture).to_dict()
        saved = {
            "architecture": self._architecture.partition(".")[0],
            "model_args": self._arguments,
            "pretrained_cfg": {name: config[name] for name in SAVED_CONFIG if name in config},
        }
        folder.mkdir()
        shutil.copyfile(self.weights_file(progress), folder / weights.FILE)
        (folder / CONFIG_FILE).write_text(json.dumps(saved, indent=2), "utf-8")

    def _read_folder(self, folder: Path) -> None:
        import timm
        from timm.models._hub import load_model_config_from_path

        try:
            config, architecture, arguments = load_model_config_from_path(folder)
            self.side = int(config.get("input_size", [SIDE])[-1])
            self.key = f"timm-{_digest(folder)[:16]}"
            if not timm.is_model(architecture):
                raise KeyError(architecture)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} is not a timm model ({error}). It needs {weights.FILE} and {CONFIG_FILE}, as "
                "timm.models.save_for_hf writes them."
            ) from error
        self._architecture = architecture
        self._config = config
        self._arguments = {name: value for name, value in arguments.items() if name not in IGNORED_ARGUMENTS}
        if architecture.startswith("vit_") and self.side > MAX_TRANSFORMER_SIDE:
            self.side = SIDE
            self._arguments["img_size"] = SIDE


def checked_backbone(name: str) -> str:
    """Return a backbone's name as a study stores it, which for a folder is its absolute path. Nothing is downloaded.

    Raises:
        InputError: It is neither a folder with a timm model nor a name that timm knows.
    """
    folder = Path(name).expanduser().resolve()
    if folder.is_dir():
        return Pretrained(str(folder), silent).name
    _repository_of(name)
    return name


def output_width(model: Any, side: int) -> int:
    """Count the features that a model gives for an image."""
    with torch.no_grad():
        return int(model(torch.zeros(1, 3, side, side)).shape[1])


def _digest(folder: Path) -> str:
    digest = hashlib.sha256((folder / CONFIG_FILE).read_bytes())
    with (folder / weights.FILE).open("rb") as content:
        return hashlib.file_digest(content, lambda: digest).hexdigest()


def _folder_of(name: str, progress: Progress) -> Path:
    if Path(name).is_absolute():
        return Path(name)
    repository = _repository_of(name)
    weights.from_hub(repository, CONFIG_FILE, progress)
    return weights.from_hub(repository, weights.FILE, progress).parent


def _repository_of(name: str) -> str:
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
