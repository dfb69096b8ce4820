"""Time and peak memory of indexing and COCO export, on generated shards of 100 labels a frame.

    python benchmarks/export_scale.py [FRAMES]

One real shard is rendered, its labels are repeated to 100 a frame, and it is linked under every key. The export runs
on a tenth of FRAMES (100,000) and on all, each in a process of its own.
"""

import json
import resource
import sys
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reefsynth.dataset.coco import Thresholds
from reefsynth.dataset.writer import write_dataset
from reefsynth.rendering.farm import Farm
from reefsynth.rendering.shards import FRAMES_PER_SHARD, RECORD, Layout, Shard
from reefsynth_library.spec import Spec

LABELS = 100
SPEC = Spec.model_validate({"program": [{"function": "oyster_bed", "density": 60, "side": 3}]})


def shard(number: int) -> Shard:
    return Shard(
        Layout(SPEC, "bed", number, 0),
        range(FRAMES_PER_SHARD),
        FRAMES_PER_SHARD,
        (160, 120),
        None,
        1,
        "draft",
        (160 * 120,),
    )


def make_template(renders: Path) -> Path:
    with Farm(renders, 1, "cpu", 1, lambda _: None) as farm:
        farm.render(shard(0))
    folder, count = shard(0).folder(renders), LABELS * FRAMES_PER_SHARD
    labels = pq.read_table(path := folder / "annotations.parquet")
    labels = labels.take(np.arange(count) % len(labels))
    pq.write_table(labels.set_column(0, "row", pa.array(np.arange(count, dtype=np.int32) // LABELS)), path)
    record = json.loads((folder / RECORD).read_text()) | {"labels": count}
    record["files"][path.name] = zlib.crc32(path.read_bytes())
    (folder / RECORD).write_text(json.dumps(record))
    return folder


def export(template: Path, frames: int) -> tuple[float, float]:
    shards = [shard(number) for number in range(-(-frames // FRAMES_PER_SHARD))]
    for folder in (each.folder(template.parent) for each in shards):
        if not folder.exists():
            folder.symlink_to(template)
    start = time.perf_counter()
    write_dataset(
        shards,
        template.parent,
        template.parents[1] / str(frames),
        Thresholds(min_visible=0, min_contrast=0, min_area=0),
        {},
        {},
    )
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    most, times = int(sys.argv[1]) if sys.argv[1:] else 100_000, []
    with tempfile.TemporaryDirectory() as work:
        template = make_template(Path(work) / "renders")
        for frames in (most // 10, most):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, gigabytes = fresh.submit(export, template, frames).result()
            times.append(seconds)
            print(f"{frames:,} frames, {frames * LABELS:,} labels: {seconds:.0f} s, {gigabytes:.2f} GB", flush=True)
    print(f"ten times the frames take {times[1] / times[0]:.1f} times as long")
