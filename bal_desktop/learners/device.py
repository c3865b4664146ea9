"""Where the model runs, in what precision, and what gives way when memory runs out."""

import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeVar

import torch

from bal_desktop.errors import BalError

FLOAT32_VARIABLE = "BAL_DESKTOP_FLOAT32"
"""Set to anything, it makes every device compute in float32."""
MAX_SHRINK = 32
CPU = torch.device("cpu")

Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass
class Device:
    place: torch.device = CPU
    reason: str = ""
    """Why a GPU that is present is not used."""
    shrink: int = 1
    """Batches are this many times smaller than usual."""

    @classmethod
    def named(cls, setting: str) -> Self:
        return cls() if setting == "cpu" else cls(*_find_gpu())

    @property
    def is_gpu(self) -> bool:
        return self.place != CPU

    @property
    def name(self) -> str:
        if self.place.type == "cuda":
            return torch.cuda.get_device_name(self.place)
        return "Apple GPU" if self.place.type == "mps" else self.place.type.upper()

    @property
    def precision(self) -> torch.dtype:
        if os.environ.get(FLOAT32_VARIABLE):
            return torch.float32
        if self.place.type == "cuda":
            return torch.float16
        # Without these instructions, bfloat16 is emulated and several times slower than float32.
        return torch.bfloat16 if self.place == CPU and torch.cpu._is_avx512_bf16_supported() else torch.float32

    def mixed_precision(self) -> torch.autocast:
        mixed = self.precision != torch.float32
        return torch.autocast(self.place.type if mixed else "cpu", self.precision if mixed else None, enabled=mixed)

    def batch(self, usual: int) -> int:
        return max(1, usual // self.shrink)

    def attempt(self, job: Callable[[], Result], release: Callable[[], None] = lambda: None) -> Result:
        """Out of memory, try again with smaller batches and then on the CPU. `release` drops what `job` has kept."""
        while True:
            try:
                return job()
            except RuntimeError as error:
                if not any(sign in str(error) for sign in ("out of memory", "ALLOC_FAILED", "can't allocate memory")):
                    raise
            # Only out here is the traceback gone, and with it the tensors of the failed attempt.
            release()
            self.free_memory()
            self._give_way()

    def free_memory(self) -> None:
        if self.place.type in ("cuda", "mps"):
            getattr(torch, self.place.type).empty_cache()

    def _give_way(self) -> None:
        log.warning("Out of memory on %s with batches %d times smaller than usual", self.place, self.shrink)
        if self.shrink < MAX_SHRINK:
            self.shrink *= 2
        elif self.is_gpu:
            self.place, self.reason, self.shrink = CPU, "the GPU ran out of memory", 1
        else:
            self.shrink = 1
            raise BalError("The model ran out of memory. Close other programs, or choose a smaller backbone.")


@cache
def _find_gpu() -> tuple[torch.device, str]:
    for name, available in (("cuda", torch.cuda.is_available), ("mps", torch.backends.mps.is_available)):
        try:
            # A card can be listed and still be too old for this build of torch.
            if available() and torch.ones(2, device=name).sum().item():
                return torch.device(name), ""
        except RuntimeError as error:
            log.warning("The %s device is present but unusable", name, exc_info=True)
            return CPU, f"the GPU failed a test ({str(error).splitlines()[0]})"
    if not shutil.which("nvidia-smi"):
        return CPU, ""
    if torch.version.cuda is None:
        return CPU, "to use the NVIDIA card, install the CUDA build, whose installer has “cuda” in its name"
    return CPU, f"CUDA {torch.version.cuda} cannot reach the NVIDIA card; update its driver"
