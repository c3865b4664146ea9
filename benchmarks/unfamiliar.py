"""How many pictures that are no lesions are called unfamiliar, and how many real lesions are."""

import argparse
import csv
import random
import shutil
import string
import tempfile
from pathlib import Path

import numpy as np
from common import answered_pool, arguments, print_header, print_row
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from bal_desktop.evaluation import proportion

ANSWERS = 500
DRAWN = 30
"""This many documents are drawn, and as many blanks."""
TUNING_IMAGES = 200
"""Of MILK10k's dermoscopy in a fixed random order, the first served to design the rule, and the rest are reported."""


def draw_document(rng: random.Random) -> Image.Image:
    """Draw a form or a letter, as a scanner or a camera would give it."""
    paper = tuple(rng.randint(225, 255) - dimming for dimming in (0, 0, rng.randint(0, 25)))
    page = Image.new("RGB", (620, 877), paper)
    pen = ImageDraw.Draw(page)
    size = rng.randint(10, 24)
    font = ImageFont.load_default(size)
    is_form = rng.random() < 0.5
    for top in range(40, rng.randint(500, 840), size * rng.randint(2, 3)):
        words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(rng.randint(2, 14))]
        pen.text((50, top), " ".join(words).capitalize(), fill=(20, 20, rng.choice([20, 120])), font=font)
        if is_form:
            pen.rectangle((40, top - 4, 580, top + size + 6), outline="grey")
    if rng.random() < 0.5:
        return page
    desk = tuple(rng.randint(40, 200) for _ in range(3))
    photographed = page.rotate(rng.uniform(-15, 15), Image.Resampling.BICUBIC, expand=True, fillcolor=desk)
    return photographed.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.5)))


def draw_blank(rng: random.Random) -> Image.Image:
    """Draw a black, white, grey or coloured frame, which may have a sensor's noise and darker corners."""
    shades = [[rng.randint(0, 12)] * 3, [rng.randint(243, 255)] * 3, [rng.randint(40, 220)] * 3]
    colour = rng.choice([*shades, [rng.randint(0, 255) for _ in range(3)]])
    down, across = np.mgrid[-1:1:450j, -1:1:600j]
    light = 1 - rng.choice([0, 0, 0.2]) * (down**2 + across**2)
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.choice([0, 2, 6]), (450, 600, 3))
    return Image.fromarray((light[..., None] * colour + noise).clip(0, 255).astype(np.uint8))


def write_drawn(folder: Path, seed: int) -> None:
    """Fill the subfolders `documents` and `blanks`."""
    rng = random.Random(seed)
    for name, draw in (("documents", draw_document), ("blanks", draw_blank)):
        (folder / name).mkdir(parents=True)
        for number in range(DRAWN):
            draw(rng).save(folder / name / f"{number}.jpg", quality=90)


def copy_dermoscopy(milk: Path, folder: Path) -> None:
    """Copy those of MILK10k's dermoscopic images that are reported."""
    with (milk / "metadata.csv").open(newline="", encoding="utf-8-sig") as rows:
        names = sorted(row["isic_id"] for row in csv.DictReader(rows) if row["image_type"] == "dermoscopic")
    random.Random(0).shuffle(names)
    folder.mkdir()
    for name in names[TUNING_IMAGES:]:
        shutil.copy(milk / "images" / f"{name}.jpg", folder)


def main(options: argparse.Namespace) -> None:
    """Print the share of each kind of picture that a study of HAM10000's pool calls unfamiliar."""
    with tempfile.TemporaryDirectory() as scratch, answered_pool(options.data, options.cache, ANSWERS) as study:
        write_drawn(Path(scratch), seed=0)
        copy_dermoscopy(options.milk, Path(scratch, "milk"))
        folders = {
            "Photographs": options.photographs,
            "Documents": Path(scratch, "documents"),
            "Blanks": Path(scratch, "blanks"),
            "HAM10000, the pool": options.data / "pool",
            "HAM10000, other lesions": options.data / "test",
            "MILK10k, dermoscopy": Path(scratch, "milk"),
        }
        print_header(["Pictures", "Images", "Unfamiliar", "Share, in percent"])
        for title, folder in folders.items():
            unfamiliar_n = study.probabilities(folder).unfamiliar_n
            share = proportion(unfamiliar_n.sum(), len(unfamiliar_n))
            interval = f"{100 * share.value:.1f} ({100 * share.low:.1f}–{100 * share.high:.1f})"
            print_row([title, f"{share.cases:,}", unfamiliar_n.sum(), interval])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("milk", type=Path, help="MILK10k, with images/ and metadata.csv")
    parser.add_argument("photographs", type=Path, help="a folder of photographs of anything but skin")
    main(parser.parse_args())
