"""Opening a large dataset, drawing random samples from it, and exporting it.

    python benchmarks/loading.py [FRAMES]

A real scene of 640x480 frames is built, and its rows are repeated to FRAMES (100,000), all naming the same pictures.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

import reefsynth
from reefsynth.dataset.writer import GROUP_ROWS

SPEC = Path(__file__).parents[1] / "scene_specs" / "oyster_bed.json"
FRAMES, DRAWS = 24, 1000
OPENING = "import sys, time; t = time.perf_counter(); import reefsynth; reefsynth.load(sys.argv[1]); "


def repeat(root: Path, times: int) -> None:
    for name in ("frames", "annotations"):
        table = pq.read_table(path := root / f"{name}.parquet")
        place, table = table.schema.get_field_index("image_id"), table.take(np.tile(np.arange(len(table)), 50))
        ids = table["image_id"].to_numpy() + FRAMES * np.repeat(np.arange(50), len(table) // 50)
        with pq.ParquetWriter(path, table.schema) as writer:
            for first in range(0, times, 50):
                part = table.set_column(place, "image_id", pc.add(ids, first * FRAMES))
                writer.write_table(part, GROUP_ROWS.get(name))
    manifest = json.loads((path := root / "dataset.json").read_text())
    total = pq.read_metadata(root / "frames.parquet").num_rows
    path.write_text(json.dumps(manifest | {"images": {"train": total}, "scenes": manifest["scenes"] * times}, indent=1))


with tempfile.TemporaryDirectory() as work:
    small = reefsynth.build(SPEC, workdir=work, scenes=1, frames=FRAMES)
    for format in ("yolo", "yolo-seg", "yolo-obb", "coco", "semantic", "mot", "tum", "colmap", "huggingface"):
        start = time.perf_counter()
        reefsynth.export(small, format, Path(work) / format)
        print(f"export to {format}: {(time.perf_counter() - start) / FRAMES * 1e3:.1f} ms a frame")

    repeat(small.root, -(-(int(sys.argv[1]) if sys.argv[1:] else 100_000) // FRAMES))
    opening = subprocess.check_output([sys.executable, "-c", OPENING + "print(time.perf_counter() - t)", small.root])
    dataset, start = reefsynth.load(small.root), time.perf_counter()
    dataset[0]
    labels = pq.read_metadata(small.root / "annotations.parquet").num_rows
    print(f"{len(dataset):,} frames and {labels:,} labels: import and load {float(opening):.3f} s")
    print(f"the first sample: {time.perf_counter() - start:.2f} s")
    sampling = decoding = 0.0
    for position in np.random.default_rng(0).integers(len(dataset), size=DRAWS):
        files = [str(dataset.root / dataset.frames[column][position]) for column in ("image", "mask", "depth")]
        start = time.perf_counter()
        assert dataset[position].boxes.size
        middle = time.perf_counter()
        assert all(cv2.imread(file, cv2.IMREAD_UNCHANGED).size for file in files)
        sampling, decoding = sampling + middle - start, decoding + time.perf_counter() - middle
    print(
        f"a random sample: {sampling / DRAWS * 1e3:.1f} ms, {sampling / decoding:.2f} times the decoding of its files"
    )
