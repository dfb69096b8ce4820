"""Assembling finished shards into a dataset, in one pass."""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reefsynth.assets.imported import save_with_files
from reefsynth.dataset import checksums, schema
from reefsynth.dataset.bucket import uploaded
from reefsynth.dataset.coco import CocoWriter, Thresholds, category_ids
from reefsynth.dataset.contact_sheet import contact_sheet
from reefsynth.dataset.folder import staged
from reefsynth.dataset.index import Index
from reefsynth.dataset.manifest import FORMAT, FORMAT_VERSION, MANIFEST, RECIPE, SPLITS, read_manifest
from reefsynth.dataset.numbering import first_ids
from reefsynth.dataset.schema import ALL, PICTURES, TABLES, listed, with_columns
from reefsynth.rendering.shards import Shard, read_record, versions
from reefsynth.storage import files_under, remote
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.kinds import KINDS

COPIERS = 8  # a bucket or a shared disk answers each file slowly
GROUP_ROWS = {"annotations": 4096}  # few enough to read for one sample, and 65,536 in the other tables


def write_dataset(
    shards: Sequence[Shard], renders: Path, out: Path, thresholds: Thresholds, settings: dict, recipe: dict[str, bytes]
) -> None:
    with (uploaded if remote(out) else staged)(out) as root:
        for folder in ("images", "masks", "depth", "annotations", "specs"):
            (root / folder).mkdir()
        for name, content in recipe.items():
            (root / name).write_bytes(content)
        old = read_manifest(out) or {}
        scenes = _numbered(shards, renders, old.get("scenes", []))
        imported = {name: None for shard in shards for name in shard.layout.spec.kinds}
        categories = category_ids([*old.get("imported_kinds", ()), *imported])
        with pq.ParquetWriter(root / checksums.FILE, checksums.SCHEMA) as crcs:
            with ExitStack() as stack:
                assembly = _Assembly(root, out if remote(out) else root, thresholds, categories, stack)
                for shard in sorted(shards, key=lambda shard: scenes[shard.layout.scene_id]["image_ids"]):
                    copied = assembly.add(shard, shard.folder(renders), scenes[shard.layout.scene_id])
                    crcs.write_table(checksums.table(copied))
            manifest = {
                "format": FORMAT,
                "format_version": FORMAT_VERSION,
                "versions": {"reefsynth": metadata.version("reefsynth"), **versions()},
                "settings": settings,
                "thresholds": dict(thresholds),
                "conventions": schema.CONVENTIONS,
                "checksums": checksums.FILE,
                "images": assembly.images,
                "labels_in_coco": assembly.kept,
                "labels_left_out": assembly.left_out,
                "most_labels_in_an_image": assembly.densest,
                "imported_kinds": [name for name in categories if name not in KINDS],
                "sensors": [name.removeprefix("sensors/") for name in assembly.tables if name not in TABLES],
                "meshes": sorted(path.relative_to(root).as_posix() for path in root.glob("specs/*/*")),
                "scenes": sorted(scenes.values(), key=lambda scene: scene["image_ids"]),
            }
            (root / "contact_sheet.jpg").write_bytes(contact_sheet(Index(root), assembly.pictures))
            (root / "README.md").write_text(_readme(manifest), encoding="utf-8")
            (root / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
            index = [f"{name}.parquet" for name in assembly.tables] + [MANIFEST, *recipe]
            index += [
                f"{folder}/{name}" for folder in ("annotations", "specs") for name, _ in files_under(root / folder)
            ]
            crcs.write_table(checksums.table({name: checksums.of_file(root / name) for name in index}))


def _numbered(shards: Sequence[Shard], renders: Path, earlier: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Each scene's entry in the manifest, with its ids as a first and a count."""
    images, labels = Counter[str](), Counter[str]()
    scenes: dict[str, dict[str, Any]] = {}
    for shard in shards:
        layout, record = shard.layout, read_record(shard.folder(renders))
        images[layout.scene_id] += shard.images
        labels[layout.scene_id] += record["labels"]
        entry = {"scene_id": layout.scene_id, "spec": f"specs/{layout.name}.json", "split": layout.split, "devices": []}
        devices = scenes.setdefault(layout.scene_id, entry | {"key": shard.key})["devices"]
        devices += [record["device"]] * (record["device"] not in devices)
    for field, counts in (("image_ids", images), ("annotation_ids", labels)):
        for scene, first in first_ids(counts, earlier, field).items():
            scenes[scene][field] = first, counts[scene]
    return scenes


class _Table:
    """Row groups of one size, however large or small the shards are."""

    def __init__(self, root: Path, name: str) -> None:
        self.schema, self.rows = ALL[name], GROUP_ROWS.get(name, 65_536)
        (root / name).parent.mkdir(exist_ok=True)
        self.writer, self.held = pq.ParquetWriter(root / f"{name}.parquet", self.schema), self.schema.empty_table()

    def add(self, part: pa.Table) -> None:
        if len(part):
            self.held = pa.concat_tables([self.held, part.select(self.schema.names).cast(self.schema)])
        if whole := len(self.held) // self.rows * self.rows:
            self.writer.write_table(self.held[:whole], self.rows)
            self.held = self.held[whole:]
        if self.held[0].num_chunks > 64:
            self.held = self.held.combine_chunks()

    def close(self) -> None:
        with self.writer:
            if len(self.held):
                self.writer.write_table(self.held)


class _Assembly:
    def __init__(
        self, root: Path, pictures: Path, thresholds: Thresholds, categories: dict[str, int], stack: ExitStack
    ) -> None:
        self.root, self.pictures, self.thresholds = root, pictures, thresholds
        self.stack, self.tables = stack, dict[str, _Table]()
        self.coco = {split: stack.enter_context(CocoWriter(root, split, categories)) for split in SPLITS}
        self.copiers = stack.enter_context(ThreadPoolExecutor(COPIERS))
        self.images = dict.fromkeys(SPLITS, 0)
        self.kept, self.left_out = Counter[str](), Counter[str]()
        self.next_image = self.next_label = self.densest = 0

    def add(self, shard: Shard, folder: Path, scene: dict[str, Any]) -> dict[str, int]:
        """Returns the checksums of the files that it copied."""
        layout, crcs = shard.layout, read_record(folder)["files"]

        def content(name: str) -> bytes:
            if zlib.crc32(found := (folder / name).read_bytes()) != crcs[name]:
                raise ReefsynthError(f"{folder / name} is damaged; the same command renders its shard again")
            return found

        def read(name: str) -> pq.ParquetFile:
            return pq.ParquetFile(pa.BufferReader(content(f"{name}.parquet")))

        frames, labels, objects, route = (read(name).read() for name in TABLES)
        if 0 in shard.frames:
            self.next_image, self.next_label = scene["image_ids"][0], scene["annotation_ids"][0]
            scene["objects"] = {each["values"]: each["counts"] for each in objects["kind"].value_counts().to_pylist()}
        if 0 in shard.frames and not (self.root / scene["spec"]).exists():
            save_with_files(layout.spec, self.root / scene["spec"])

        prefix = f"/{layout.scene_id}_" + f"{shard.key[:8]}_" * remote(self.pictures)
        targets = {name: name.replace("/", prefix) for name in crcs if not name.endswith(".parquet")}
        if "sensors/sonar.parquet" in crcs:
            (self.root / "sonar").mkdir(exist_ok=True)
        # Copies, not links: editing one dataset in place must not change the shards or another dataset.
        list(self.copiers.map(lambda name: (self.pictures / targets[name]).write_bytes(content(name)), targets))

        def placed(name: str, part: pa.Table) -> pa.Table:
            files = {column: [targets[file] for file in part[column].to_pylist()] for column in PICTURES.get(name, ())}
            return with_columns(part, scene_id=layout.scene_id, **files)

        image_ids = self.next_image + np.arange(len(frames))
        frames = placed("frames", with_columns(frames, image_id=image_ids, split=scene["split"], spec=scene["spec"]))
        rows, pixels = labels["row"].to_numpy(), frames["width"].to_numpy() * frames["height"].to_numpy()
        failures = self.thresholds.failures(labels, pixels[rows])
        in_coco = ~np.any(list(failures.values()), axis=0)
        label_ids = self.next_label + np.arange(len(labels))
        labels = with_columns(labels, annotation_id=label_ids, image_id=image_ids[rows], in_coco=in_coco)
        self.coco[layout.split].add(frames.to_pylist(), (kept := labels.filter(in_coco)).to_pylist())
        parts = frames, labels, placed("objects", objects), placed("routes", route)
        for name, part in zip(TABLES, parts, strict=True):
            self._table(name).add(part)
        for name in (name for name in ALL if name not in TABLES and f"{name}.parquet" in crcs):
            table = self._table(name)
            for batch in read(name).iter_batches():
                table.add(placed(name, pa.table(batch)))

        self.next_image += len(frames)
        self.next_label += len(labels)
        self.images[layout.split] += len(frames)
        self.kept.update(kept["category"].to_pylist())
        self.left_out.update({reason: int(failed.sum()) for reason, failed in failures.items()})
        self.densest = max(self.densest, int(np.bincount(rows[in_coco]).max(initial=0)))
        return {target: crcs[name] for name, target in targets.items()}

    def _table(self, name: str) -> _Table:
        if name not in self.tables:
            self.tables[name] = self.stack.enter_context(closing(_Table(self.root, name)))
        return self.tables[name]


def _readme(manifest: dict[str, Any]) -> str:
    sensors = f"\n- Tables in `sensors/`: {', '.join(manifest['sensors'])}" * bool(manifest["sensors"])
    return f"""# Synthetic underwater dataset

Rendered by reefsynth {manifest["versions"]["reefsynth"]} from the specs in `specs/`. The labels come from the renderer.

- Images: {listed(manifest["images"])}
- Labels in the COCO files: {listed(manifest["labels_in_coco"])}
- Left out of them, but in the masks and tables: {listed(manifest["labels_left_out"])}{sensors}

`annotations/` holds a COCO file for each split, with file names relative to this folder. `frames.parquet` has a row
for each image, `annotations.parquet` for each visible object in an image, and `objects.parquet` for each object in a
scene. `contact_sheet.jpg` shows a sample, and `{RECIPE}` builds it all again.

{schema.conventions()}"""
