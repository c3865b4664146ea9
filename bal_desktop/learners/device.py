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
OUT_OF_MEMORY_SIGNS = ("out of memory", "ALLOC_FAILED", "can't allocate memory")

Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass
class Device:
    """The processor in use. Running out of memory changes it: to smaller batches, and then to the CPU."""

    place: torch.device = CPU
    reason: str = ""
    """Why a GPU that is present is not used."""
    shrink: int = 1
    """Batches are this many times smaller than usual."""

    @classmethod
    def named(cls, setting: str) -> Self:
        """Return the device that a setting asks for: "cpu", or "auto" for a GPU where one works."""
        if setting == "cpu":
            return cls()
        place, reason = find_gpu()
        return cls(place, reason)

    @property
    def is_gpu(self) -> bool:
        """Whether the work runs anywhere but on the CPU."""
        return self.place != CPU

    @property
    def name(self) -> str:
        """The name to show to users."""
        if self.place.type == "cuda":
            return torch.cuda.get_device_name(self.place)
        if self.place.type == "mps":
            return "Apple GPU"
        return self.place.type.upper()

    @property
    def precision(self) -> torch.dtype:
        """The type that backbones and networks compute in. The head always uses float32."""
        if float32_is_forced():
            return torch.float32
        if self.place.type == "cuda":
            return torch.float16
        # Without these instructions, bfloat16 is emulated and several times slower than float32.
        if self.place == CPU and torch.cpu._is_avx512_bf16_supported():
            return torch.bfloat16
        return torch.float32

    def mixed_precision(self) -> torch.autocast:
        """Return a context in which float32 networks compute in this device's precision."""
        if self.precision == torch.float32:
            return torch.autocast("cpu", enabled=False)
        return torch.autocast(self.place.type, self.precision)

    def batch(self, usual: int) -> int:
        """Return the size of batch to use in place of the usual one."""
        return max(1, usual // self.shrink)

    def attempt(self, job: Callable[[], Result], release: Callable[[], None] = lambda: None) -> Result:
        """Run a job. Out of memory, run it again with smaller batches, and then on the CPU.

        Args:
            job: The work. It must ask this device for its place and its batch sizes each time that it runs.
            release: Drops what a failed run of `job` has kept.

        Raises:
            BalError: Even the CPU ran out of memory at the smallest batches.
        """
        while True:
            try:
                return job()
            except RuntimeError as error:
                if not any(sign in str(error) for sign in OUT_OF_MEMORY_SIGNS):
                    raise
            # Only out here is the traceback gone, and with it the tensors of the failed attempt.
            release()
            self.free_memory()
            self._give_way()

    def free_memory(self) -> None:
        """Hand back the GPU memory that torch holds in reserve."""
        if self.place.type == "cuda":
            torch.cuda.empty_cache()
        elif self.place.type == "mps":
            torch.mps.empty_cache()

    def _give_way(self) -> None:
        log.warning("Out of memory on %s with batches %d times smaller than usual", self.place, self.shrink)
        if self.shrink < MAX_SHRINK:
            self.shrink *= 2
            return
        self.shrink = 1
        if not self.is_gpu:
            raise BalError("The model ran out of memory. Close other programs, or choose a smaller backbone.")
        self.place = CPU
        self.reason = "the GPU ran out of memory"


def float32_is_forced() -> bool:
    """Tell whether the environment asks for float32 on every device."""
    return bool(os.environ.get(FLOAT32_VARIABLE))


@cache
def find_gpu() -> tuple[torch.device, str]:
    """Return a GPU that works, or else the CPU with the reason why a GPU that is present is not used."""
    for name, is_available in (("cuda", torch.cuda.is_available), ("mps", torch.backends.mps.is_available)):
        try:
            # A card can be listed and still be too old for this build of torch.
            if is_available() and torch.ones(2, device=name).sum().item():
                return torch.device(name), ""
        except RuntimeError as error:
            log.warning("The %s device is present but unusable", name, exc_info=True)
            return CPU, f"the GPU failed a test ({str(error).splitlines()[0]})"
    if not shutil.which("nvidia-smi"):
        return CPU, ""
    if torch.version.cuda is None:
        return CPU, "to use the NVIDIA card, install the CUDA build, whose installer has “cuda” in its name"
    return CPU, f"CUDA {torch.version.cuda} cannot reach the NVIDIA card; update its driver"
