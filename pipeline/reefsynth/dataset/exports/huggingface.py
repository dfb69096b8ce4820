"""Parquet shards with the pictures inside, and a card, as Hugging Face's `datasets` reads them."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from reefsynth.dataset import schema
from reefsynth.dataset.exports.selection import Selection, Shot
from reefsynth.dataset.manifest import SPLITS
from reefsynth.dataset.sample import boxes_of

SHARD_BYTES, GROUP_ROWS, GROUP_BYTES = 400e6, 100, 50e6
NAMES = dict(zip(SPLITS, ("train", "validation", "test"), strict=True))
PICTURES = ("image", "mask", "depth")
PLAIN = ("object_id", "mask_value", "state", "area", "visible_fraction", "contrast", "range", "cut_by_border")


def _schema(classes: list[str]) -> pa.Schema:
    objects = [schema.ANNOTATIONS.field(name) for name in PLAIN]
    objects += [pa.field("id", pa.int64()), pa.field("bbox", pa.list_(pa.int32())), pa.field("category", pa.int64())]

    def feature(kind: pa.DataType) -> dict[str, Any]:
        if pa.types.is_list(kind):
            return {"_type": "List", "feature": feature(kind.value_type)}
        return {"_type": "Value", "dtype": str(kind).replace("float", "float32")}

    described = {each.name: feature(pa.list_(each.type)) for each in objects}
    described["category"]["feature"] = {"_type": "ClassLabel", "names": classes}
    features = {name: {"_type": "Image"} for name in PICTURES} | {"objects": described}
    fields = [(name, pa.struct([("bytes", pa.binary()), ("path", pa.string())])) for name in PICTURES]
    fields += [("objects", pa.struct([(each.name, pa.list_(each.type)) for each in objects]))]
    fields += [(each.name, each.type) for each in schema.FRAMES if each.name not in (*PICTURES, "spec")]
    return pa.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})})


def _record(shot: Shot) -> dict[str, Any]:
    objects = {name: shot.column(name) for name in PLAIN} | {"bbox": boxes_of(shot.labels).tolist()}
    objects |= {"id": shot.column("annotation_id"), "category": shot.column("class")}
    files = {name: shot.root / shot.row[name] for name in PICTURES}
    pictures = {name: {"bytes": path.read_bytes(), "path": path.name} for name, path in files.items()}
    return shot.row | pictures | {"objects": objects}


class _Shards:
    def __init__(self, stem: Path, layout: pa.Schema) -> None:
        self.stem, self.layout, self.number, self.held, self.written = stem, layout, 0, 0, 0
        self.records: list[dict[str, Any]] = []
        self.writer: pq.ParquetWriter | None = None

    def add(self, record: dict[str, Any]) -> None:
        self.records.append(record)
        self.held += sum(len(record[name]["bytes"]) for name in PICTURES)
        if len(self.records) == GROUP_ROWS or self.held > GROUP_BYTES:
            self._flush()
        if self.written > SHARD_BYTES:
            self.close()

    def _flush(self) -> None:
        if self.records:
            self.writer = self.writer or pq.ParquetWriter(f"{self.stem}-{self.number:05}.parquet", self.layout)
            self.writer.write_table(pa.Table.from_pylist(self.records, self.layout))
            self.records, self.held, self.written = [], 0, self.written + self.held

    def close(self) -> None:
        self._flush()
        if self.writer:
            self.writer.close()
            self.writer, self.number, self.written = None, self.number + 1, 0


def huggingface(selection: Selection, root: Path) -> None:
    (root / "data").mkdir()
    train, val, test = (_Shards(root / "data" / NAMES[split], _schema(selection.classes)) for split in SPLITS)
    with closing(train), closing(val), closing(test):
        for shot in selection.shots():
            (train, val, test)[SPLITS.index(shot.row["split"])].add(_record(shot))
    files = [{"split": NAMES[split], "path": f"data/{NAMES[split]}-*"} for split in SPLITS if selection.images[split]]
    head = {
        "task_categories": ["object-detection", "image-segmentation", "depth-estimation"],
        "tags": ["synthetic", "underwater"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    card = f"""---
{yaml.safe_dump(head, sort_keys=False)}---

# Synthetic underwater dataset

Rendered by reefsynth. The labels come from the renderer.

- Images: {schema.listed(selection.images)}
- Labels: {schema.listed(selection.kept)}
- Left out of `objects`, but in the masks: {schema.listed(selection.left_out)}

Each row has an image, its mask and depth, its camera and its water. In `objects`, `bbox` is x, y, width and height,
and `mask_value` finds the object in the mask.

{schema.conventions()}"""
    (root / "README.md").write_text(card, encoding="utf-8")
