"""Draws the demo's map tiles: an invented valley with a landslide across it, cut into 8 x 5 JPEG images."""

from pathlib import Path

import numpy as np
from PIL import Image

COLUMNS, ROWS, TILE = 8, 5, 256
HEIGHT, WIDTH = ROWS * TILE, COLUMNS * TILE
random = np.random.default_rng(2)


def noise(coarsest, finest, roughness=0.5):
    """Octaves of smooth noise, from `coarsest` to `finest` pixels across."""
    total, size, weight = np.zeros((HEIGHT, WIDTH)), coarsest, 1.0
    while size >= finest:
        cells = random.normal(size=(HEIGHT // size + 2, WIDTH // size + 2)).astype(np.float32)
        total += weight * np.asarray(Image.fromarray(cells).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
        size, weight = size // 2, weight * roughness
    return total


def paint(picture, colour, cover):
    return picture + (np.array(colour) - picture) * np.clip(cover, 0, 1)[..., None]


def valley():
    south, east = np.mgrid[:HEIGHT, :WIDTH]
    from_river = south - 0.72 * HEIGHT - 70 * np.sin(east / 230) + 12 * noise(256, 32)
    slide_width = 50 + 0.17 * south
    in_slide = np.minimum(
        slide_width - abs(east - 0.52 * WIDTH + 28 * noise(256, 4, 0.6)), np.minimum(south - 90, 110 - from_river)
    )
    ground = (
        0.45 * abs(from_river) + 45 * noise(512, 4, 0.48) + np.clip(in_slide, 0, 25) * (0.05 * noise(16, 2, 0.7) - 0.6)
    )

    picture = paint(np.full((HEIGHT, WIDTH, 3), (128.0, 150, 84)), (44, 84, 52), 0.5 + noise(256, 2, 0.8))
    picture = paint(picture, (196, 190, 176), 5 - abs(from_river - 75))
    picture = paint(picture, (70, 116, 140), (16 - abs(from_river)) / 3)
    picture = paint(picture, (156, 120, 86), in_slide / 8)
    down, across = np.gradient(ground)
    return picture * np.clip(1 + 0.3 * (down + across) + 0.03 * noise(4, 1, 0.9), 0.45, 1.4)[..., None]


if __name__ == "__main__":
    whole = Image.fromarray(np.clip(valley(), 0, 255).astype(np.uint8))
    for row in range(ROWS):
        for column in range(COLUMNS):
            tile = whole.crop((column * TILE, row * TILE, (column + 1) * TILE, (row + 1) * TILE))
            tile.save(Path(__file__).parents[1] / f"config/landslide/tiles/{'ABCDE'[row]}{column + 1}.jpg", quality=80)
