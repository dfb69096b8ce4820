"""The images and labels that go into an export, from one dataset or several, with ids and names that cannot clash."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tqdm import tqdm

from reefsynth.dataset.coco import Thresholds, category_ids
from reefsynth.dataset.reader import Dataset
from reefsynth.dataset.sample import boxes_of, read_picture
from reefsynth.dataset.schema import with_columns
from reefsynth.labels.outlines import outlines
from reefsynth.storage import remote
from reefsynth_library.errors import ReefsynthError

LIVE, DEAD, DEAD_ID = "oyster_live", "oyster_dead", 100


@dataclass(frozen=True)
class Shot:
    dataset: Dataset
    scene: str  # its id there
    row: dict[str, Any]  # of the frames table, with the export's ids
    name: str  # for its files
    labels: pa.Table  # those to export, with the export's ids and a `class` that counts from 0
    unwanted: NDArray[np.int32]  # the mask values of other classes
    copied: bool

    @property
    def root(self) -> Path:
        return self.dataset.root

    @cached_property
    def mask(self) -> NDArray[np.uint16]:
        return read_picture(self.root / self.row["mask"])

    def column(self, name: str) -> list[Any]:
        return self.labels[name].to_pylist()

    def outlines(self) -> list[list[NDArray[np.int16]]]:
        return outlines(self.mask, self.column("mask_value"), boxes_of(self.labels)) if len(self.labels) else []

    def put_image(self, target: Path) -> None:
        """A hard link where it can be: that takes no room, and outlives the dataset."""
        source = self.root / self.row["image"]
        target.parent.mkdir(parents=True, exist_ok=True)
        if not (self.copied or remote(source)):
            with suppress(OSError):
                return os.link(source, target)
        target.write_bytes(source.read_bytes())


class Selection:
    def __init__(
        self, datasets: Sequence[Dataset], classes: Sequence[str], live_dead: bool, limits: dict[str, Any], copied: bool
    ) -> None:
        """`limits` replace some of each dataset's own thresholds."""
        self.datasets, self.live_dead, self.limits, self.copied = datasets, live_dead, limits, copied
        ids = category_ids(name for each in datasets for name in each.manifest.get("imported_kinds", ()))
        if live_dead:
            ids = {LIVE if name == "oyster" else name: number for name, number in ids.items()} | {DEAD: DEAD_ID}
            ids = dict(sorted(ids.items(), key=lambda pair: pair[1]))
            classes = [each for name in classes for each in ((LIVE, DEAD) if name == "oyster" else (name,))]
        if unknown := [name for name in classes if name not in ids]:
            raise ReefsynthError(f"there is no class {unknown[0]!r}; use {', '.join(ids)}")
        self.coco_ids = {name: ids[name] for name in classes or ids}
        self.classes = list(self.coco_ids)
        self.images, self.kept, self.left_out = Counter[str](), Counter[str](), Counter[str]()

    def shots(self) -> Iterator[Shot]:
        last_image = last_label = 0
        with tqdm(desc="Exporting", total=sum(map(len, self.datasets)), disable=None, leave=False) as bar:
            for number, dataset in enumerate(self.datasets, 1):
                prefix, offsets = f"{number}-" * (len(self.datasets) > 1), (last_image, last_label)
                thresholds = Thresholds(**dataset.manifest["thresholds"] | self.limits)
                for position in np.unique(dataset.frames.image_id, return_index=True)[1].tolist():
                    yield (shot := self._shot(dataset, position, thresholds, prefix, *offsets))
                    last_image, last_label = shot.row["image_id"], max([last_label, *shot.column("annotation_id")])
                    bar.update()

    def _shot(self, dataset: Dataset, position: int, thresholds: Thresholds, prefix: str, *offsets: int) -> Shot:
        row = dataset.index.row(position)
        labels = dataset.index.labels_of(row["image_id"])
        names = labels["category"].to_pylist()
        if self.live_dead:
            states = zip(names, labels["state"].to_pylist(), strict=True)
            names = [name if name != "oyster" else LIVE if state == "live" else DEAD for name, state in states]
        classes = np.array([self.classes.index(name) if name in self.coco_ids else -1 for name in names], int)
        failures = thresholds.failures(labels, row["width"] * row["height"])
        kept = (classes >= 0) & ~np.any(list(failures.values()), axis=0)
        self.images[row["split"]] += 1
        self.kept.update(self.classes[each] for each in classes[kept])
        self.left_out.update({reason: int(failed[classes >= 0].sum()) for reason, failed in failures.items()})

        row |= {"image_id": row["image_id"] + offsets[0], "scene_id": prefix + (scene := row["scene_id"])}
        own = {"annotation_id": labels["annotation_id"].to_numpy() + offsets[1], "class": classes}
        own["image_id"] = np.full(len(labels), row["image_id"])
        exported = with_columns(labels, **own).filter(kept)
        name, unwanted = prefix + PurePosixPath(row["image"]).stem, labels["mask_value"].to_numpy()[classes < 0]
        return Shot(dataset, scene, row, name, exported, unwanted, self.copied)

    def sequences(self, by: Sequence[str] = ("camera", "water")) -> Iterator[tuple[str, list[Shot]]]:
        """A folder's name, and the shots through a scene that agree in these columns."""
        for scene, shots in groupby(self.shots(), lambda shot: shot.row["scene_id"]):
            sequences = defaultdict(list)
            for shot in shots:
                sequences["-".join([scene, *(str(shot.row[column]) for column in by)])].append(shot)
            yield from sequences.items()
