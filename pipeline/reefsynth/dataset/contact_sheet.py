"""A page of frames with their labels drawn on."""

import math
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reefsynth.dataset.reader import Sample, read_sample
from reefsynth_library.kinds import KINDS

COLUMNS, ROWS, TILE_PX = 4, 4, 480
COLOURS = [(255, 214, 0), (255, 90, 60), (80, 255, 80), (255, 100, 220), (0, 220, 255), (255, 255, 255),
           (150, 130, 255), (255, 160, 40), (130, 190, 255), (255, 40, 130)]  # fmt: skip


def labelled(sample: Sample, width: int, height: int) -> NDArray[np.uint8]:
    """The image, fitted into a tile, with a box round each label that is in the COCO files."""
    scale = min(width / sample.frame.width, height / sample.frame.height)
    size = max(1, int(sample.frame.width * scale)), max(1, int(sample.frame.height * scale))
    tile = np.zeros((height, width, 3), np.uint8)
    tile[: size[1], : size[0]] = cv2.resize(sample.image, size, interpolation=cv2.INTER_AREA)
    kept = sample.labels[sample.labels.in_coco]
    for kind, box in zip(
        kept.category, np.rint(kept[["x", "y", "w", "h"]].to_numpy() * scale).astype(int), strict=True
    ):
        cv2.rectangle(tile, box.tolist(), COLOURS[KINDS[kind].number if kind in KINDS else -1])
    counts = ", ".join(f"{count} {kind}" for kind, count in kept.category.value_counts().items())
    caption = f"{sample.frame.image_id} {sample.frame.split}: {counts or 'no labels'}"
    tile[-18:] //= 3
    cv2.putText(tile, caption, (5, height - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
    return tile


def write_contact_sheet(root: Path, pictures: Path) -> None:
    """The tables are in `root`, and the files that they name are under `pictures`."""
    frames = pd.read_parquet(
        root / "frames.parquet", columns=["image_id", "split", "width", "height", "image", "mask", "depth"]
    )
    frames = frames.iloc[np.unique(np.linspace(0, len(frames) - 1, COLUMNS * ROWS).astype(int))]
    labels = pd.read_parquet(root / "annotations.parquet", filters=[("image_id", "in", frames.image_id.tolist())])
    height = int(np.clip(TILE_PX * frames.height.iloc[0] / frames.width.iloc[0], 120, 2 * TILE_PX))
    columns = min(COLUMNS, len(frames))
    sheet = np.zeros((math.ceil(len(frames) / columns), height + 4, columns, TILE_PX + 4, 3), np.uint8)
    for index, (_, frame) in enumerate(frames.iterrows()):
        sample = read_sample(pictures, frame, labels[labels.image_id == frame.image_id])
        sheet[index // columns, 2:-2, index % columns, 2:-2] = labelled(sample, TILE_PX, height)
    page = sheet.reshape(-1, columns * (TILE_PX + 4), 3)
    cv2.imencode(".jpg", page[..., ::-1])[1].tofile(root / "contact_sheet.jpg")
