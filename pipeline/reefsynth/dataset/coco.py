"""COCO files, written a shard at a time, and the thresholds that a label must pass to get into them."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from pydantic_core import to_json

from reefsynth_library.kinds import KINDS

FIRST_IMPORTED_ID = 101
LARGE_SHARE = 0.05  # of the frame: a part this large is no sliver, however much more of the object there is


def category_ids(imported: Iterable[str]) -> dict[str, int]:
    """Every built-in kind is listed in every dataset, so that a class has one id wherever it came from."""
    own = {name: number for number, name in enumerate(dict.fromkeys(imported), FIRST_IMPORTED_ID)}
    return {name: kind.number + 1 for name, kind in KINDS.items()} | own


class Thresholds(BaseModel, frozen=True):
    """What a person could confirm in the image."""

    min_visible: float = Field(0.3, ge=0, le=1)
    min_contrast: float = Field(0.1, ge=0, le=1)
    min_area: int = Field(30, ge=0)

    def failures(self, labels: pa.Table, frame_pixels: int | np.ndarray) -> dict[str, NDArray[np.bool_]]:
        """The labels that are left out, each under its first reason."""
        area = labels["area"].to_numpy()
        faint = labels["contrast"].to_numpy() < self.min_contrast
        hidden = (labels["visible_fraction"].to_numpy() < self.min_visible) & (area < LARGE_SHARE * frame_pixels)
        return {"faint": faint, "hidden": hidden & ~faint, "tiny": (area < self.min_area) & ~hidden & ~faint}


class CocoWriter:
    """One split's file, which is put together on leaving the block."""

    def __init__(self, root: Path, split: str, categories: dict[str, int]) -> None:
        self.path, self.categories = root / "annotations" / f"{split}.json", categories
        self._parts = {name: tempfile.TemporaryFile(dir=root) for name in ("images", "annotations")}  # noqa: SIM115

    def add(self, frames: Iterable[dict[str, Any]], labels: Iterable[dict[str, Any]]) -> None:
        images = [
            {"id": row["image_id"], "file_name": row["image"], "width": row["width"], "height": row["height"]}
            for row in frames
        ]
        annotations = [
            {
                "id": label["annotation_id"],
                "image_id": label["image_id"],
                "category_id": self.categories[label["category"]],
                "bbox": [label[part] for part in "xywh"],
                "area": label["area"],
                "iscrowd": 0,
                "segmentation": label["segmentation"],
            }
            for label in labels
        ]
        for part, items in zip(self._parts.values(), (images, annotations), strict=True):
            if items:
                part.write(b"," * bool(part.tell()) + to_json(items)[1:-1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        info = {"description": f"reefsynth synthetic data, {self.path.stem} split"}
        categories = [{"id": number, "name": kind, "supercategory": kind} for kind, number in self.categories.items()]
        with self.path.open("wb") as file:
            file.write(to_json({"info": info, "licenses": [], "categories": categories})[:-1])
            for name, part in self._parts.items():
                file.write(f',"{name}":['.encode())
                part.seek(0)
                shutil.copyfileobj(part, file)
                part.close()
                file.write(b"]")
            file.write(b"}")
