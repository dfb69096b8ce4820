"""A page of frames with their labels drawn on."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reefsynth.dataset.index import Index
from reefsynth.dataset.overlay import labelled
from reefsynth.dataset.sample import Sample
from reefsynth.imaging.encoding import jpeg

COLUMNS, ROWS, TILE_PX = 4, 4, 480


def spread(total: int, most: int) -> list[int]:
    """Up to `most` positions, evenly through `total`."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int).tolist()


def contact_sheet(index: Index, pictures: Path | None = None) -> bytes:
    """A JPEG. `pictures` is where the files are, if not beside the tables."""
    samples = [index.sample(position, pictures) for position in spread(len(index.frames), COLUMNS * ROWS)]
    height = int(np.clip(TILE_PX * samples[0].row["height"] / samples[0].row["width"], 120, 2 * TILE_PX))
    columns = min(COLUMNS, len(samples))
    sheet = np.zeros((math.ceil(len(samples) / columns), height + 4, columns, TILE_PX + 4, 3), np.uint8)
    for place, sample in enumerate(samples):
        sheet[place // columns, 2:-2, place % columns, 2:-2] = _tile(sample, TILE_PX, height)
    return jpeg(sheet.reshape(-1, columns * (TILE_PX + 4), 3))


def _tile(sample: Sample, width: int, height: int) -> NDArray[np.uint8]:
    drawn = labelled(sample.image, sample.labels, min(width / sample.row["width"], height / sample.row["height"]))
    tile = np.zeros((height, width, 3), np.uint8)
    tile[: drawn.shape[0], : drawn.shape[1]] = drawn
    kinds = sample.labels.category[sample.labels.in_coco].value_counts()
    counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    caption = f"{sample.image_id} {sample.row['split']}: {counts or 'no labels'}"
    tile[-18:] //= 3
    cv2.putText(tile, caption, (5, height - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
    return tile
