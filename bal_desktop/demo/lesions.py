"""Synthetic dermoscopy pictures: plausible enough to practise on, and of no diagnostic value."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

WIDTH = 640
HEIGHT = 480
STEP_LENGTH = 7
"""The pixels in one step of a hair or a vessel."""
Field = NDArray[np.floating[Any]]
"""A number for each pixel, as [HEIGHT, WIDTH]. Most are opacities between 0 and 1."""
Colour = tuple[float, float, float]


class Canvas:
    """Skin with the outline of one lesion. `depth` is 0 at the lesion's centre and 1 on its border."""

    def __init__(self, random: np.random.Generator, irregularity: float) -> None:
        self.random = random
        # Darker skin loses more blue than red.
        tone = random.uniform(0.94, 1.04) ** np.array([2.5, 3, 3.5])
        skin = np.array([228, 184, 168]) * tone + random.normal(0, 5, 3)
        texture = 1 + 0.02 * self.noise(90) + 0.01 * self.noise(5)
        self.pixels = skin.astype(np.float32)[:, None, None] * texture

        self._radius = random.uniform(70, 200)
        self._centre = np.array([WIDTH, HEIGHT]) / 2 + random.normal(0, 14, 2)
        x = (np.arange(WIDTH) - self._centre[0]).astype(np.float32)[None, :]
        y = (np.arange(HEIGHT) - self._centre[1]).astype(np.float32)[:, None]
        self._distance = np.sqrt(x**2 + y**2)

        # The outline is a turned ellipse, made ragged by noise.
        angle = random.uniform(0, np.pi)
        stretch = random.uniform(1, 1.3)
        along = x * float(np.cos(angle)) + y * float(np.sin(angle))
        across = y * float(np.cos(angle)) - x * float(np.sin(angle))
        self.depth = np.sqrt((along / stretch) ** 2 + across**2) / self._radius
        self.depth += irregularity * (self.noise(130) + 0.4 * self.noise(35)) + 0.02 * self.noise(9)

    def noise(self, scale: int) -> Field:
        """Draw smooth noise around 0, whose features are about `scale` pixels wide."""
        coarse = self.random.standard_normal((HEIGHT // scale + 2, WIDTH // scale + 2), dtype=np.float32)
        return np.asarray(Image.fromarray(coarse).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))

    def inside(self, edge: float = 1.0, softness: float = 0.08) -> Field:
        """Return the opacity of the region within the depth `edge`, fading out over `softness`."""
        return _step((edge - self.depth) / softness)

    def patches(self, scale: int, above: float) -> Field:
        """Draw blotches inside the lesion, where noise of that scale is `above` a level."""
        return _step((self.noise(scale) - above) * 2.5) * self.inside(0.85)

    def paint(self, colour: Colour, opacity: Field) -> None:
        """Blend a slight random variation of an RGB colour into the picture."""
        tint = (np.array(colour) + self.random.normal(0, 5, 3)).astype(np.float32)[:, None, None]
        self.pixels += (tint - self.pixels) * opacity.clip(0, 1)

    def network(self, scale: int) -> Field:
        """Draw a mesh of lines like a pigment network, along which noise of that scale crosses 0."""
        return np.maximum(1 - np.abs(self.noise(scale)) * 1.6, 0)

    def dots(self, count: int, smallest: float, largest: float, blur: float = 1.2) -> Field:
        """Draw oval dots inside the lesion, with radii from about `smallest` to `largest` pixels."""

        def draw(pen: ImageDraw.ImageDraw) -> None:
            for _ in range(count):
                x, y = self._centre + self.random.normal(0, 0.45 * self._radius, 2)
                radius = self.random.uniform(smallest, largest)
                x_radius, y_radius = radius * self.random.uniform(0.75, 1.25, 2)
                pen.ellipse((x - x_radius, y - y_radius, x + x_radius, y + y_radius), fill=255)

        return _stencil(draw, blur) * self.inside(0.9)

    def strands(self, count: int, steps: int, wiggle: float, branching: float) -> Field:
        """Draw hairs or vessels, as random walks across the lesion.

        `wiggle` is the spread of the turn at each step, in radians, and `branching` the chance of a branch there.
        """

        def grow(pen: ImageDraw.ImageDraw, start: Field, heading: float, steps: int, width: int) -> None:
            headings = heading + np.cumsum(self.random.normal(0, wiggle, steps))
            directions = np.stack([np.cos(headings), np.sin(headings)], axis=1)
            points = start + STEP_LENGTH * np.cumsum(directions, axis=0)
            pen.line(points.ravel().tolist(), fill=255, width=width, joint="curve")
            if width <= 1:
                return
            for index in np.flatnonzero(self.random.random(steps) < branching):
                branch_heading = headings[index] + self.random.choice([-0.8, 0.8])
                grow(pen, points[index], branch_heading, steps=steps // 2, width=width - 1)

        def draw(pen: ImageDraw.ImageDraw) -> None:
            for heading in self.random.uniform(0, 2 * np.pi, count):
                direction = np.array([np.cos(heading), np.sin(heading)])
                half_length = STEP_LENGTH / 2 * steps
                start = self._centre - half_length * direction + self.random.normal(0, 55, 2)
                grow(pen, start, heading, steps=steps, width=3 if branching else 2)

        return _stencil(draw, 0.8)

    def finish(self) -> Image.Image:
        """Return the picture with the artefacts of a photograph, which mislead a model more than a person."""
        random = self.random
        hairs = self.strands(int(random.geometric(0.25)) - 1, steps=80, wiggle=0.05, branching=0)
        self.paint((70, 50, 42), 0.6 * hairs)
        redness = self.inside(1.4, 0.4) * random.uniform(-0.3, 0.3)
        self.paint((226, 130, 130), redness)
        haze = np.full_like(self.depth, random.uniform(-0.2, 0.3))
        self.paint((235, 215, 205), haze)
        if random.random() < 0.3:
            bubbles = self.dots(int(random.integers(3, 14)), 1, 2.5, blur=0.6)
            self.paint((250, 248, 246), bubbles * 0.7)
        vignette = random.uniform(0.05, 0.3) * (self._distance / 400) ** 3
        self.pixels *= 1 - vignette
        if random.random() < 0.3:
            black_ring = _step((self._distance - random.uniform(290, 350)) / 12)
            self.paint((14, 12, 12), black_ring)

        bands = [Image.fromarray(band.clip(0, 255).astype(np.uint8)) for band in self.pixels]
        image = Image.merge("RGB", bands)
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.3) ** 2))
        ImageDraw.Draw(image).text((10, HEIGHT - 22), "SYNTHETIC", fill="white", font=ImageFont.load_default(13))
        return image


def _step(values: Field) -> Field:
    """Rise smoothly from 0 to 1 as the values pass 0."""
    return np.asarray(0.5 + 0.5 * np.tanh(values))


def _stencil(draw: Callable[[ImageDraw.ImageDraw], None], blur: float) -> Field:
    """Return what `draw` draws in white on black, blurred, as an opacity."""
    stencil = Image.new("L", (WIDTH, HEIGHT))
    draw(ImageDraw.Draw(stencil))
    return np.asarray(stencil.filter(ImageFilter.GaussianBlur(blur)), dtype=np.float32) / 255


def _pigmented(random: np.random.Generator, atypia: float) -> Canvas:
    """Paint a nevus or a melanoma. They lie on one scale of `atypia`, so that some are hard to tell apart."""
    canvas = Canvas(random, irregularity=0.03 + 0.16 * atypia)
    body = canvas.inside(1, 0.16 - 0.09 * atypia)
    canvas.paint((168, 112, 78), body * (0.8 + 0.06 * canvas.noise(25)))
    network = canvas.network(6) * body * (0.55 + 0.25 * atypia * canvas.noise(70))
    canvas.paint((104, 60, 40), network)
    dark_centre = canvas.inside(0.45, 0.35) * random.uniform(0.2, 0.8)
    canvas.paint((105, 62, 44), dark_centre)
    black_blotches = canvas.patches(75, 1.3 - 1.5 * atypia) * min(0.9, 1.3 * atypia)
    canvas.paint((44, 28, 28), black_blotches)
    blue_veil = canvas.patches(60, 0.8) * max(0, atypia - 0.35) * 1.1
    canvas.paint((128, 140, 164), blue_veil)
    globules = canvas.dots(int(4 + 40 * atypia), 1.5, 2.5 + 3 * atypia)
    canvas.paint((50, 30, 26), globules * 0.7)
    return canvas


def _basal_cell(random: np.random.Generator) -> Canvas:
    canvas = Canvas(random, irregularity=0.09)
    body = canvas.inside(1, 0.2)
    canvas.paint((222, 146, 150), body * 0.75)
    white_areas = canvas.patches(45, 0.4)
    canvas.paint((240, 214, 214), white_areas * 0.55)
    grey_nests = canvas.dots(int(random.integers(0, 8)), 6, 17, blur=3.5)
    canvas.paint((92, 94, 120), grey_nests * 0.8)
    vessels = canvas.strands(int(random.integers(2, 5)), steps=32, wiggle=0.3, branching=0.12)
    canvas.paint((186, 48, 62), vessels * canvas.inside(1.1) * 0.75)
    return canvas


def _keratosis(random: np.random.Generator) -> Canvas:
    canvas = Canvas(random, irregularity=0.07)
    body = canvas.inside(1, 0.025)
    canvas.paint((166, 126, 84), body * (0.85 + 0.05 * canvas.noise(30)))
    fissures = canvas.network(17) * body * random.uniform(0.3, 0.8)
    canvas.paint((108, 76, 50), fissures)
    dark_openings = canvas.dots(int(random.integers(4, 18)), 3, 7)
    canvas.paint((66, 44, 30), dark_openings * 0.8)
    white_cysts = canvas.dots(int(random.integers(3, 20)), 2, 5, blur=1.8)
    canvas.paint((248, 238, 210), white_cysts * 0.9)
    return canvas


PAINTERS: dict[str, Callable[[np.random.Generator], Canvas]] = {
    "mel": lambda random: _pigmented(random, atypia=random.uniform(0.35, 1)),
    "nv": lambda random: _pigmented(random, atypia=0.42 * random.uniform(0, 1) ** 1.5),
    "bcc": _basal_cell,
    "bkl": _keratosis,
}


def draw_lesion(name: str, random: np.random.Generator) -> Image.Image:
    """Draw a random lesion of the class `name`, which is a key of PAINTERS."""
    canvas = PAINTERS[name](random)
    return canvas.finish()
