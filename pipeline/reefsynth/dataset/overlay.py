"""Labels drawn on an image."""

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reefsynth_library.kinds import KINDS

COLOURS = [(255, 214, 0), (255, 90, 60), (80, 255, 80), (255, 100, 220), (0, 220, 255), (255, 255, 255),
           (150, 130, 255), (255, 160, 40), (130, 190, 255), (190, 255, 190), (200, 120, 60),
           (255, 40, 130)]  # fmt: skip


def colour_of(kind: str) -> tuple[int, int, int]:
    return COLOURS[KINDS[kind].number if kind in KINDS else -1]


def labelled(image: NDArray[np.uint8], labels: pd.DataFrame, scale: float = 1) -> NDArray[np.uint8]:
    """With a box round each label that is in the COCO files."""
    drawn, kept = scaled(image, scale), labels[labels.in_coco]
    boxes = np.rint(kept[["x", "y", "w", "h"]].to_numpy() * scale).astype(int)
    for kind, box in zip(kept.category, boxes.tolist(), strict=True):
        cv2.rectangle(drawn, box, colour_of(kind))
    return drawn


def scaled(image: np.ndarray, scale: float, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    height, width = (max(1, int(side * scale)) for side in image.shape[:2])
    return cv2.resize(image, (width, height), interpolation=interpolation)
