"""Extracting a new pool's features, beside a plain timm and DataLoader loop and the bare forward pass."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import timm
import torch
from common import arguments, report, timed
from PIL import Image

from bal_desktop.core.scanning import identify_folder
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, ImageFile
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE

SIDE = 224
GPU_IMAGES = 10_000
CPU_IMAGES = 240
TITLE = "Reading a new pool"


class PlainDataset(torch.utils.data.Dataset):
    """Images as timm's own transform prepares them."""

    def __init__(self, files: list[ImageFile]) -> None:
        self.files = files
        self.transform = timm.data.create_transform(SIDE)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> torch.Tensor:
        return self.transform(Image.open(self.files[index].file).convert("RGB"))


@torch.inference_mode()
def forward(model: torch.nn.Module, batches: Iterable[torch.Tensor], place: torch.device) -> None:
    """Pass each batch through the model, and fetch the result."""
    for batch in batches:
        model(batch.to(place)).cpu()


def extract(backbone: Backbone, files: list[ImageFile]) -> None:
    """Extract the files' features into an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        Features(Path(cache), backbone).extract_missing(files, silent, Stage.READING)


def image_files(data: Path) -> list[ImageFile]:
    """List the test images, and then the pool's."""
    files = []
    for name in ("test", "pool"):
        folder = identify_folder(data / name)
        files += [ImageFile(folder.root / path, sha256) for path, sha256 in folder.hashes.items()]
    return files


def main() -> None:
    """Print the speed table's rows on extracting features, in images a second."""
    options = arguments(__doc__).parse_args()
    device = Device.named("auto")
    count = GPU_IMAGES if device.is_gpu else CPU_IMAGES
    files = image_files(options.data)[:count]
    pretrained = Pretrained(DEFAULT_BACKBONE, silent)

    backbone = Backbone(pretrained, device)
    batch_size = backbone.start(silent)
    extract(backbone, files[: 2 * batch_size])  # Warms up.
    ours = len(files) / timed(extract, backbone, files, repeats=3)

    model = pretrained.create(silent).to(device.place)
    loader = torch.utils.data.DataLoader(PlainDataset(files), batch_size=32, num_workers=os.cpu_count())
    plain = len(files) / timed(forward, model, loader, device.place)

    model = pretrained.create(silent).to(device.place, device.precision)
    batch = torch.rand(batch_size, 3, SIDE, SIDE).to(device.precision)
    batches = [batch] * (len(files) // batch_size)
    forward(model, batches[:2], device.place)  # Warms up.
    bare = len(batches) * batch_size / timed(forward, model, batches, device.place, repeats=3)

    report(TITLE, f"{ours:.0f} images/s", f"timm and DataLoader: {plain:.0f}", ratio=ours / plain, target="2")
    report(TITLE, f"{ours:.0f} images/s", f"The bare forward pass: {bare:.0f}", ratio=ours / bare, target="0.85")
    on_gpu = f"{GPU_IMAGES / ours:.1f} s on {device.name}" if device.is_gpu else "not measured"
    report("10,000 images on a GPU", on_gpu, target="5 s")


if __name__ == "__main__":
    main()
