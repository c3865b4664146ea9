"""Where the model runs, and in what precision."""

import logging
from functools import cache

import torch

log = logging.getLogger(__name__)


@cache
def best_device() -> torch.device:
    for name, available in (("cuda", torch.cuda.is_available), ("mps", torch.backends.mps.is_available)):
        try:
            # A card can be listed and still be too old for this build of torch.
            if available() and torch.ones(2, device=name).sum().item():
                return torch.device(name)
        except RuntimeError:
            log.warning("The %s device is present but unusable", name, exc_info=True)
    return torch.device("cpu")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else "CPU"


def backbone_precision(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # Without these instructions, bfloat16 is emulated and several times slower than float32.
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32
