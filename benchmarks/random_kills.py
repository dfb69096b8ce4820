"""Kill a build with -9 at random moments, and compare what it comes to with an undisturbed one.

    python benchmarks/random_kills.py [KILLS]

Each kill hits the build or its Blender child, within two seconds of a finished shard.
The last few are aimed at the export.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import reefsynth
from reefsynth.dataset.verify import faults

KILLS, AT_EXPORT = int(sys.argv[1]) if sys.argv[1:] else 30, 4
OPTIONS = ["--scenes", str(3 * KILLS), "--frames", "6", "--size", "96x72", "--quality", "draft"]


def start(folder: Path) -> psutil.Popen:
    (folder / "bed.json").write_text(json.dumps({"program": [{"function": "oyster_bed", "count": 200}]}))
    command = [sys.executable, "-m", "reefsynth", "build", "bed.json", *OPTIONS]
    return psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def records(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("renders/*/record.json")}


def main(calm: Path, rough: Path) -> None:
    rng, seen, kills, build = random.Random(0), {}, 0, start(rough)
    while kills < KILLS:
        exporting = kills >= KILLS - AT_EXPORT
        while (
            build.poll() is None and not (rough / "datasets/.bed.new/images").exists()
            if exporting
            else records(rough) == seen
        ):
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.3 if exporting else 2) if not exporting else rng.uniform(0, 0.3))
        children = build.children() if build.poll() is None else []
        blenders = [child for child in children if "blender" in str(child.as_dict(["cmdline"]))]
        if build.poll() is None:
            (victim := rng.choice([build, *blenders * (not exporting)])).kill()
            kills += 1
        seen = records(rough) | seen
        if build.poll() is not None or victim is build:
            build.wait()
            build = start(rough)
            time.sleep(1.0 * exporting)
    assert not (build.wait() and start(rough).wait()) and not start(calm).wait()
    one, two = (reefsynth.load(folder / "datasets/bed") for folder in (calm, rough))
    files = [name for column in ("image", "mask", "depth") for name in one.frames[column]]
    differing = sum((one.root / name).read_bytes() != (two.root / name).read_bytes() for name in files)
    differing += sum(
        not getattr(one, table).equals(getattr(two, table)) for table in ("frames", "annotations", "objects")
    )
    twice = len(seen.items() - records(rough).items())
    print(f"{kills} kills: {differing} files differ, {len(list(faults(two)))} faults, {twice} shards rendered twice")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as calm, tempfile.TemporaryDirectory() as rough:
        main(Path(calm), Path(rough))
