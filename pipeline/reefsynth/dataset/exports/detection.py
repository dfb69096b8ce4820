"""COCO, YOLO and class masks."""

import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from reefsynth.dataset.coco import CocoWriter
from reefsynth.dataset.exports.selection import Selection, Shot
from reefsynth.dataset.manifest import SPLITS
from reefsynth.dataset.sample import boxes_of
from reefsynth.labels.outlines import joined, oriented_box, run_lengths

IGNORED = 255


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def coco(selection: Selection, root: Path, *, rle: bool = False) -> None:
    (root / "annotations").mkdir()
    with ExitStack() as stack:
        writers = {split: stack.enter_context(CocoWriter(root, split, selection.coco_ids)) for split in SPLITS}
        for shot in selection.shots():
            shot.put_image(root / (file := f"images/{shot.name}.jpg"))
            shapes: list[Any] = (
                run_lengths(shot.mask, shot.column("mask_value"))
                if rle
                else [[part.tolist() for part in parts] for parts in shot.outlines()]
            )
            labels = [
                label | {"category": selection.classes[label["class"]], "segmentation": shape}
                for label, shape in zip(shot.labels.to_pylist(), shapes, strict=True)
            ]
            writers[shot.row["split"]].add([shot.row | {"image": file}], labels)


def centred_boxes(shot: Shot) -> list[np.ndarray]:
    boxes = boxes_of(shot.labels)
    return list(np.c_[boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]])


def polygons(shot: Shot) -> list[np.ndarray]:
    return [joined(parts) for parts in shot.outlines()]


def oriented_boxes(shot: Shot) -> list[np.ndarray]:
    return [oriented_box(parts, shot.row["width"], shot.row["height"]) for parts in shot.outlines()]


def yolo(selection: Selection, root: Path, shapes: Callable[[Shot], list[np.ndarray]]) -> None:
    for shot in selection.shots():
        split, size = shot.row["split"], (shot.row["width"], shot.row["height"])
        shot.put_image(root / "images" / split / f"{shot.name}.jpg")
        scaled = ((shape.reshape(-1, 2) / size).ravel().tolist() for shape in shapes(shot))
        lines = (f"{k}{' %.6f' * len(xy) % tuple(xy)}" for k, xy in zip(shot.column("class"), scaled, strict=True))
        write_lines(root / "labels" / split / f"{shot.name}.txt", lines)
    folders = {split: f"images/{split}" for split in SPLITS if selection.images[split]}
    # Ultralytics wants both keys. An empty one stops training, where a stand-in would score the training images.
    data = {"train": None, "val": None} | folders | {"names": dict(enumerate(selection.classes))}
    (root / "data.yaml").write_text(yaml.safe_dump(data, sort_keys=False), encoding="utf-8")


def semantic(selection: Selection, root: Path) -> None:
    for shot in selection.shots():
        shot.put_image(root / "images" / shot.row["split"] / f"{shot.name}.jpg")
        classes = np.full(int(shot.mask.max()) + 1, IGNORED, np.uint8)
        classes[0] = classes[shot.unwanted] = 0
        classes[shot.labels["mask_value"].to_numpy()] = shot.labels["class"].to_numpy() + 1
        (folder := root / "masks" / shot.row["split"]).mkdir(parents=True, exist_ok=True)
        cv2.imencode(".png", classes[shot.mask])[1].tofile(folder / f"{shot.name}.png")
    names = dict(enumerate(["background", *selection.classes])) | {IGNORED: "ignored"}
    (root / "classes.json").write_text(json.dumps(names, indent=1), encoding="utf-8")
