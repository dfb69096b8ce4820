"""Opening a dataset."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reefsynth.dataset.schema import FORMAT, FORMAT_VERSION
from reefsynth.storage import locate
from reefsynth_library.errors import ReefsynthError

MANIFEST = "dataset.json"


def read_manifest(root: Path) -> dict[str, Any] | None:
    """The manifest, if this folder is a reefsynth dataset."""
    try:
        manifest = json.loads((root / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


@dataclass(frozen=True)
class Sample:
    frame: pd.Series  # its row of the frames table
    labels: pd.DataFrame  # its rows of the annotations table
    image: NDArray[np.uint8]  # RGB
    mask: NDArray[np.uint16]
    depth: NDArray[np.float32]  # planar, in metres; 0 for no hit


class Dataset:
    """A built dataset. Each table is read when it is first used; `dataset[i]` is the i-th image with its labels."""

    def __init__(self, root: str | Path) -> None:
        self.root = locate(root)
        if (manifest := read_manifest(self.root)) is None:
            raise ReefsynthError(f"{root} is not a finished reefsynth dataset: it has no readable {MANIFEST}")
        if manifest["format_version"] > FORMAT_VERSION:
            raise ReefsynthError(f"{root} has format version {manifest['format_version']}; upgrade reefsynth")
        if manifest.get("incomplete"):
            raise ReefsynthError(f"{root} is incomplete; the command that was building it finishes it")
        self.manifest = manifest

    @cached_property
    def frames(self) -> pd.DataFrame:
        return read_table(self.root, "frames")

    @cached_property
    def annotations(self) -> pd.DataFrame:
        return read_table(self.root, "annotations")

    @cached_property
    def objects(self) -> pd.DataFrame:
        return read_table(self.root, "objects")

    def __len__(self) -> int:
        return sum(self.manifest["images"].values())

    def __getitem__(self, index: int) -> Sample:
        frame = self.frames.iloc[index]
        first, last = self.annotations.image_id.searchsorted([frame.image_id, frame.image_id + 1])
        return read_sample(self.root, frame, self.annotations.iloc[first:last])

    def __repr__(self) -> str:
        return f"Dataset({str(self.root)!r}, images={self.manifest['images']})"


def load(root: str | Path) -> Dataset:
    """Open the dataset in a folder, or at an s3:// URL."""
    return Dataset(root)


def read_table(root: Path, name: str) -> pd.DataFrame:
    with (root / f"{name}.parquet").open("rb") as file:
        return pd.read_parquet(file)


def read_sample(root: Path, frame: pd.Series, labels: pd.DataFrame) -> Sample:
    images: list[Any] = [
        cv2.imdecode(np.frombuffer((root / frame[name]).read_bytes(), np.uint8), cv2.IMREAD_UNCHANGED)
        for name in ("image", "mask", "depth")
    ]
    image, mask, depth = images
    return Sample(frame, labels, np.ascontiguousarray(image[..., ::-1]), mask, depth / np.float32(1000))
