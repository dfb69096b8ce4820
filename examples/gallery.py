"""Make the README's gallery from scene_specs/gallery/: each image beside its instance mask."""

from pathlib import Path

import cv2
import numpy as np

import reefsynth

root = Path(__file__).parents[1]
dataset = reefsynth.build(root / "scene_specs" / "gallery", scenes=1, frames=1)
palette = np.random.default_rng(0).integers(50, 256, (2**16, 3), np.uint8)
palette[0] = 18
pairs = [np.hstack([sample.image, palette[sample.mask]]) for sample in (dataset[i] for i in range(len(dataset)))]
sheet = np.vstack([np.hstack(pairs[:2]), np.hstack(pairs[2:])])
cv2.imwrite(str(root / "docs" / "gallery.jpg"), sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
