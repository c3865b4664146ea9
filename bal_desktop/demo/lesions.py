"""Synthetic dermoscopy pictures: plausible enough to practise on, and of no diagnostic value."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

WIDTH, HEIGHT = 640, 480
Field = NDArray[np.floating[Any]]
Colour = tuple[float, float, float]


class Canvas:
    """Skin with the outline of one lesion. `depth` is 0 at the lesion's centre and 1 on its border."""

    def __init__(self, random: np.random.Generator, irregularity: float) -> None:
        self.random = random
        skin = np.array([228, 184, 168]) * random.uniform(0.94, 1.04) ** np.array([2.5, 3, 3.5]) + random.normal(
            0, 5, 3
        )
        texture = 1 + 0.02 * self.noise(90) + 0.01 * self.noise(5)
        self.pixels = skin.astype(np.float32)[:, None, None] * texture
        self._radius = random.uniform(70, 200)
        self._centre = np.array([WIDTH, HEIGHT]) / 2 + random.normal(0, 14, 2)
        x = (np.arange(WIDTH) - self._centre[0]).astype(np.float32)[None, :]
        y = (np.arange(HEIGHT) - self._centre[1]).astype(np.float32)[:, None]
        turn, stretch = random.uniform(0, np.pi), random.uniform(1, 1.3)
        along, across = (
            x * float(np.cos(turn)) + y * float(np.sin(turn)),
            y * float(np.cos(turn)) - x * float(np.sin(turn)),
        )
        self._distance = np.sqrt(x**2 + y**2)
        self.depth = np.sqrt((along / stretch) ** 2 + across**2) / self._radius
        self.depth += irregularity * (self.noise(130) + 0.4 * self.noise(35)) + 0.02 * self.noise(9)

    def noise(self, scale: int) -> Field:
        coarse = self.random.standard_normal((HEIGHT // scale + 2, WIDTH // scale + 2), dtype=np.float32)
        return np.asarray(Image.fromarray(coarse).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))

    def inside(self, edge: float = 1.0, softness: float = 0.08) -> Field:
        return _step((edge - self.depth) / softness)

    def patches(self, scale: int, above: float) -> Field:
        return _step((self.noise(scale) - above) * 2.5) * self.inside(0.85)

    def paint(self, colour: Colour, opacity: Field) -> None:
        tint = (np.array(colour) + self.random.normal(0, 5, 3)).astype(np.float32)[:, None, None]
        self.pixels += (tint - self.pixels) * opacity.clip(0, 1)

    def network(self, scale: int) -> Field:
        return np.maximum(1 - np.abs(self.noise(scale)) * 1.6, 0)

    def dots(self, count: int, smallest: float, largest: float, blur: float = 1.2) -> Field:
        def draw(pen: ImageDraw.ImageDraw) -> None:
            for _ in range(count):
                x, y = self._centre + self.random.normal(0, 0.45 * self._radius, 2)
                wide, high = self.random.uniform(smallest, largest) * self.random.uniform(0.75, 1.25, 2)
                pen.ellipse((x - wide, y - high, x + wide, y + high), fill=255)

        return _stencil(draw, blur) * self.inside(0.9)

    def strands(self, count: int, steps: int, wiggle: float, branching: float) -> Field:
        def grow(pen: ImageDraw.ImageDraw, start: Field, heading: float, steps: int, width: int) -> None:
            headings = heading + np.cumsum(self.random.normal(0, wiggle, steps))
            points = start + 7 * np.cumsum(np.stack([np.cos(headings), np.sin(headings)], axis=1), axis=0)
            pen.line(points.ravel().tolist(), fill=255, width=width, joint="curve")
            for index in np.flatnonzero(self.random.random(steps) < branching) if width > 1 else ():
                grow(pen, points[index], headings[index] + self.random.choice([-0.8, 0.8]), steps // 2, width - 1)

        def draw(pen: ImageDraw.ImageDraw) -> None:
            for heading in self.random.uniform(0, 2 * np.pi, count):
                start = self._centre - 3.5 * steps * np.array([np.cos(heading), np.sin(heading)])
                grow(pen, start + self.random.normal(0, 55, 2), heading, steps, 3 if branching else 2)

        return _stencil(draw, 0.8)

    def finish(self) -> Image.Image:
        """Add what a camera adds, which misleads a model more than a person."""
        random = self.random
        self.paint((70, 50, 42), 0.6 * self.strands(int(random.geometric(0.25)) - 1, 80, 0.05, 0))
        self.paint((226, 130, 130), self.inside(1.4, 0.4) * random.uniform(-0.3, 0.3))
        self.paint((235, 215, 205), np.full_like(self.depth, random.uniform(-0.2, 0.3)))
        if random.random() < 0.3:
            self.paint((250, 248, 246), self.dots(int(random.integers(3, 14)), 1, 2.5, blur=0.6) * 0.7)
        self.pixels *= 1 - random.uniform(0.05, 0.3) * (self._distance / 400) ** 3
        if random.random() < 0.3:
            self.paint((14, 12, 12), _step((self._distance - random.uniform(290, 350)) / 12))
        image = Image.merge("RGB", [Image.fromarray(band.clip(0, 255).astype(np.uint8)) for band in self.pixels])
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.3) ** 2))
        ImageDraw.Draw(image).text((10, HEIGHT - 22), "SYNTHETIC", fill="white", font=ImageFont.load_default(13))
        return image


def _step(values: Field) -> Field:
    return np.asarray(0.5 + 0.5 * np.tanh(values))


def _stencil(draw: Callable[[ImageDraw.ImageDraw], None], blur: float) -> Field:
    stencil = Image.new("L", (WIDTH, HEIGHT))
    draw(ImageDraw.Draw(stencil))
    return np.asarray(stencil.filter(ImageFilter.GaussianBlur(blur)), dtype=np.float32) / 255


def _pigmented(random: np.random.Generator, atypia: float) -> Canvas:
    """Nevus and melanoma lie on one scale, so that some are hard to tell apart."""
    canvas = Canvas(random, 0.03 + 0.16 * atypia)
    body = canvas.inside(1, 0.16 - 0.09 * atypia)
    canvas.paint((168, 112, 78), body * (0.8 + 0.06 * canvas.noise(25)))
    canvas.paint((104, 60, 40), canvas.network(6) * body * (0.55 + 0.25 * atypia * canvas.noise(70)))
    canvas.paint((105, 62, 44), canvas.inside(0.45, 0.35) * random.uniform(0.2, 0.8))
    canvas.paint((44, 28, 28), canvas.patches(75, 1.3 - 1.5 * atypia) * min(0.9, 1.3 * atypia))
    canvas.paint((128, 140, 164), canvas.patches(60, 0.8) * max(0, atypia - 0.35) * 1.1)
    canvas.paint((50, 30, 26), canvas.dots(int(4 + 40 * atypia), 1.5, 2.5 + 3 * atypia) * 0.7)
    return canvas


def _basal_cell(random: np.random.Generator) -> Canvas:
    canvas = Canvas(random, 0.09)
    canvas.paint((222, 146, 150), canvas.inside(1, 0.2) * 0.75)
    canvas.paint((240, 214, 214), canvas.patches(45, 0.4) * 0.55)
    canvas.paint((92, 94, 120), canvas.dots(int(random.integers(0, 8)), 6, 17, blur=3.5) * 0.8)
    canvas.paint((186, 48, 62), canvas.strands(int(random.integers(2, 5)), 32, 0.3, 0.12) * canvas.inside(1.1) * 0.75)
    return canvas


def _keratosis(random: np.random.Generator) -> Canvas:
    canvas = Canvas(random, 0.07)
    body = canvas.inside(1, 0.025)
    canvas.paint((166, 126, 84), body * (0.85 + 0.05 * canvas.noise(30)))
    canvas.paint((108, 76, 50), canvas.network(17) * body * random.uniform(0.3, 0.8))
    canvas.paint((66, 44, 30), canvas.dots(int(random.integers(4, 18)), 3, 7) * 0.8)
    canvas.paint((248, 238, 210), canvas.dots(int(random.integers(3, 20)), 2, 5, blur=1.8) * 0.9)
    return canvas


PAINTERS: dict[str, Callable[[np.random.Generator], Canvas]] = {
    "mel": lambda random: _pigmented(random, random.uniform(0.35, 1)),
    "nv": lambda random: _pigmented(random, 0.42 * random.uniform(0, 1) ** 1.5),
    "bcc": _basal_cell,
    "bkl": _keratosis,
}


def draw_lesion(name: str, random: np.random.Generator) -> Image.Image:
    return PAINTERS[name](random).finish()
