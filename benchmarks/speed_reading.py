"""Reading a new pool, beside a plain timm and DataLoader loop and the bare forward pass."""

import os
import tempfile
from pathlib import Path

import timm
import torch
from common import arguments, report, timed
from PIL import Image

from bal_desktop.core.scanning import identify_folder
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, Source
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE


class Plain(torch.utils.data.Dataset):
    def __init__(self, files):
        self.files, self.transform = files, timm.data.create_transform(224)

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        return self.transform(Image.open(self.files[index]).convert("RGB"))


@torch.inference_mode()
def forward(model, batches, place):
    for batch in batches:
        model(batch.to(place)).cpu()


def read(backbone, sources):
    with tempfile.TemporaryDirectory() as cache:
        Features(Path(cache), backbone).extract_missing(sources, silent, Stage.READING)


if __name__ == "__main__":
    data, device = arguments(__doc__).parse_args().data, Device.named("auto")
    pretrained = Pretrained(DEFAULT_BACKBONE, silent)
    backbone, model = Backbone(pretrained, device), pretrained.create(silent).to(device.place)
    size, bare = backbone.start(silent), pretrained.create(silent).to(device.place, device.precision)
    folders = [identify_folder(data / name) for name in ("test", "pool")]
    sources = [Source(folder.root / path, sha256) for folder in folders for path, sha256 in folder.hashes.items()]
    sources = sources[: 10_000 if device.is_gpu else 240]
    batches = [torch.rand(size, 3, 224, 224).to(device.precision)] * (len(sources) // size)
    loader = torch.utils.data.DataLoader(Plain([source.file for source in sources]), 32, num_workers=os.cpu_count())
    read(backbone, sources[: 2 * size])
    forward(bare, batches[:2], device.place)
    ours, plain = (
        len(sources) / seconds
        for seconds in (timed(read, backbone, sources, repeats=3), timed(forward, model, loader, device.place))
    )
    ceiling = len(batches) * size / timed(forward, bare, batches, device.place, repeats=3)
    report("Reading a new pool", f"{ours:.0f} images/s", f"timm and DataLoader: {plain:.0f}", ours / plain, "2")
    report(
        "Reading a new pool", f"{ours:.0f} images/s", f"The bare forward pass: {ceiling:.0f}", ours / ceiling, "0.85"
    )
    report(
        "10,000 images on a GPU",
        f"{10_000 / ours:.1f} s on {device.name}" if device.is_gpu else "not measured",
        target="5 s",
    )
