"""Assembling finished shards into a dataset, in one pass."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reefsynth.assets.imported import save_with_meshes
from reefsynth.dataset import schema
from reefsynth.dataset.coco import CocoWriter, Thresholds, category_ids
from reefsynth.dataset.contact_sheet import write_contact_sheet
from reefsynth.dataset.folder import staged
from reefsynth.dataset.reader import MANIFEST
from reefsynth.rendering.shards import Shard, versions

TABLES = {"frames": schema.FRAMES, "annotations": schema.ANNOTATIONS, "objects": schema.OBJECTS}


def write_dataset(shards: Sequence[Shard], renders: Path, out: Path, thresholds: Thresholds, settings: dict) -> None:
    with staged(out) as root:
        for folder in ("images", "masks", "depth", "annotations", "specs"):
            (root / folder).mkdir()
        with ExitStack() as stack:
            tables = {n: stack.enter_context(pq.ParquetWriter(root / f"{n}.parquet", s)) for n, s in TABLES.items()}
            categories = category_ids(name for shard in shards for name in shard.layout.spec.kinds)
            assembly = _Assembly(root, tables, thresholds, categories)
            for split, coco in assembly.coco.items():
                stack.callback(coco.close, {"description": f"reefsynth synthetic data, {split} split"})
            for shard in shards:
                assembly.add(shard, shard.folder(renders))
        manifest = {
            "format": schema.FORMAT,
            "format_version": schema.FORMAT_VERSION,
            "versions": {"reefsynth": metadata.version("reefsynth"), **versions()},
            "settings": settings,
            "thresholds": asdict(thresholds),
            "conventions": schema.CONVENTIONS,
            "images": assembly.images,
            "labels_in_coco": assembly.kept,
            "labels_left_out": assembly.left_out,
            "most_labels_in_an_image": assembly.densest,
            "scenes": assembly.scenes,
            "meshes": sorted(path.relative_to(root).as_posix() for path in root.glob("specs/*/*")),
        }
        write_contact_sheet(root)
        (root / "README.md").write_text(_readme(manifest), encoding="utf-8")
        (root / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


class _Assembly:
    def __init__(
        self, root: Path, tables: dict[str, pq.ParquetWriter], thresholds: Thresholds, categories: dict[str, int]
    ) -> None:
        self.root, self.tables, self.thresholds = root, tables, thresholds
        self.coco = {split: CocoWriter(root / "annotations" / f"{split}.json", categories) for split in schema.SPLITS}
        self.images = dict.fromkeys(schema.SPLITS, 0)
        self.kept, self.left_out = Counter[str](), Counter[str]()
        self.labels = self.densest = 0
        self.scenes: list[dict[str, Any]] = []

    def add(self, shard: Shard, folder: Path) -> None:
        layout, spec = shard.layout, f"specs/{shard.layout.name}.json"
        frames, labels, objects = (pq.read_table(folder / f"{name}.parquet") for name in TABLES)
        image_ids = sum(self.images.values()) + 1 + np.arange(len(frames))
        files = {column: self._copy(folder, frames[column].to_pylist(), layout.scene_id) for column in _FILES}
        frames = _with(frames, image_id=image_ids, scene_id=layout.scene_id, split=layout.split, spec=spec, **files)

        failures = self.thresholds.failures(labels, frames["width"][0].as_py() * frames["height"][0].as_py())
        in_coco, rows = ~np.any(list(failures.values()), axis=0), labels["row"].to_numpy()
        label_ids = self.labels + 1 + np.arange(len(labels))
        labels = _with(labels, annotation_id=label_ids, image_id=image_ids[rows], in_coco=in_coco)
        self.coco[layout.split].add(frames, kept := labels.filter(in_coco))
        for name, table in zip(TABLES, (frames, labels, _with(objects, scene_id=layout.scene_id)), strict=True):
            if len(table):
                self.tables[name].write_table(table.select(TABLES[name].names).cast(TABLES[name]))

        self.images[layout.split] += len(frames)
        self.labels += len(labels)
        self.kept.update(kept["category"].to_pylist())
        self.left_out.update({reason: int(failed.sum()) for reason, failed in failures.items()})
        self.densest = max(self.densest, int(np.bincount(rows[in_coco]).max(initial=0)))
        if 0 in shard.frames:
            save_with_meshes(layout.spec, self.root / spec)
            placed = Counter(objects["kind"].to_pylist())
            self.scenes.append({"scene_id": layout.scene_id, "spec": spec, "split": layout.split, "objects": placed})

    def _copy(self, folder: Path, names: list[str], scene_id: str) -> list[str]:
        """Copies, not links: editing one dataset in place must not change the shards or another dataset."""
        targets = {name: name.replace("/", f"/{scene_id}_") for name in names}
        for name, target in targets.items():
            shutil.copyfile(folder / name, self.root / target)
        return [targets[name] for name in names]


_FILES = ("image", "mask", "depth")


def _with(table: pa.Table, **columns: Any) -> pa.Table:
    filled = {name: pa.repeat(v, len(table)) if isinstance(v, str) else v for name, v in columns.items()}
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | filled)


def _readme(manifest: dict[str, Any]) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"

    conventions = "\n".join(f"- {name}: {meaning}" for name, meaning in schema.CONVENTIONS.items())
    return f"""# Synthetic underwater dataset

Rendered by reefsynth {manifest["versions"]["reefsynth"]} from the specs in `specs/`. The labels come from the renderer.

- Images: {listed(manifest["images"])}
- Labels in the COCO files: {listed(manifest["labels_in_coco"])}
- Left out of them, but in the masks and tables: {listed(manifest["labels_left_out"])}

`annotations/` holds a COCO file for each split, with file names relative to this folder. `frames.parquet` has a row
for each image, `annotations.parquet` for each visible object in an image, and `objects.parquet` for each object in a
scene. `contact_sheet.jpg` shows a sample.

## Conventions

{conventions}
"""
