"""Checking a dataset: each file against its checksum, and the labels against the masks."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from scipy.ndimage import find_objects

from reefsynth.dataset import checksums
from reefsynth.dataset.reader import Dataset
from reefsynth.dataset.sample import decoded

_LABEL = ["mask_value", "x", "y", "w", "h", "area"]


def faults(dataset: Dataset) -> Iterator[str]:
    """A line for each thing that is wrong."""
    damaged = set()
    try:
        for name, crc in checksums.read(dataset.root).items() if dataset.manifest.get("checksums") else ():
            if not (path := dataset.root / name).is_file() or checksums.of_file(path) != crc:
                damaged.add(name)
                yield f"{name}: {'differs from its checksum' if path.is_file() else 'missing'}"
    except (OSError, ValueError):
        yield f"{checksums.FILE}: missing or unreadable"
    try:
        yield from _label_faults(dataset, damaged)
    except (OSError, ValueError, KeyError) as error:
        yield f"the tables cannot be read: {error}"


def _rows(path: Path, columns: list[str]) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for batch in pq.ParquetFile(file).iter_batches(columns=columns):
            yield from batch.to_pylist()


def _label_faults(dataset: Dataset, damaged: set[str]) -> Iterator[str]:
    """Both tables are in order of image, so they are walked side by side."""
    root, images = dataset.root, 0
    labelled = groupby(_rows(root / "annotations.parquet", ["image_id", *_LABEL]), itemgetter("image_id"))
    image_id, labels = next(labelled, (None, iter(())))
    for frame in _rows(root / "frames.parquet", ["image_id", "image", "mask", "depth", "width", "height"]):
        images, listed = images + 1, set()
        if image_id == frame["image_id"]:
            listed = set(map(itemgetter(*_LABEL), labels))
            image_id, labels = next(labelled, (None, iter(())))
        for column in ("mask", "image", "depth")[: 1 if dataset.manifest.get("checksums") else 3]:
            if (name := frame[column]) in damaged:
                continue
            pixels = decoded(root / name)
            if pixels is None or pixels.shape[:2] != (frame["height"], frame["width"]):
                yield f"{name}: missing, unreadable or of the wrong size"
            elif column == "mask" and (odd := listed ^ _measured(pixels)):
                yield f"{name}: value {min(odd)[0]} does not match its label in image {frame['image_id']}"
    if image_id is not None:
        yield f"annotations.parquet: image {image_id} is not in frames.parquet, or is out of order"
    if images != len(dataset):
        yield f"frames.parquet: {images:,} rows for {len(dataset):,} images"


def _measured(mask: np.ndarray) -> set[tuple[int, ...]]:
    areas = np.bincount(mask.ravel())
    boxes = [(value, box[0], box[1]) for value, box in enumerate(find_objects(mask), 1) if box]
    return {(value, x.start, y.start, x.stop - x.start, y.stop - y.start, int(areas[value])) for value, y, x in boxes}
