"""What a build will cost. docs/measurements.md says how far to trust it."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from reefsynth.children import cores
from reefsynth.rendering.shards import Shard
from reefsynth.storage import remote
from reefsynth_library.errors import ReefsynthError

USUAL_PIXELS = 640 * 480
START_S = 15
# Core-seconds and bytes at the usual size: for each pose, and for each water that it is seen in.
POSE_S = {"draft": 0.35, "standard": 0.75, "reference": 0.75}
WATER_S = {"draft": 0.2, "standard": 0.2, "reference": 200}
POSE_BYTES, WATER_BYTES = 230e3, 90e3


@dataclass(frozen=True)
class Estimate:
    seconds: float
    shard_bytes: float
    dataset_bytes: float

    @classmethod
    def of(cls, pending: Sequence[Shard], shards: Sequence[Shard]) -> "Estimate":
        def poses(shard: Shard) -> float:
            return len(shard.frames) * sum(shard.pixels) / USUAL_PIXELS

        def stored(some: Sequence[Shard]) -> float:
            return sum(poses(shard) * (POSE_BYTES + shard.waters * WATER_BYTES) for shard in some)

        work = sum(poses(shard) * (POSE_S[shard.quality] + shard.waters * WATER_S[shard.quality]) for shard in pending)
        return cls(START_S * bool(pending) + work / cores(), stored(pending), stored(shards))

    def __str__(self) -> str:
        time, megabytes = timedelta(seconds=round(self.seconds)), (self.shard_bytes + self.dataset_bytes) / 1e6
        return f"Estimate: {time} on {cores()} cores, and {max(megabytes, 1):,.0f} MB of disk."

    def check_room(self, renders: Path, out: Path) -> None:
        """Refuse a build that would not fit even at half the estimate."""
        for folder, size in ((renders, self.shard_bytes), (out, self.dataset_bytes)):
            if remote(folder):
                continue
            free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
            if size / 2 > free:
                raise ReefsynthError(
                    f"{folder} needs about {size / 1e9:,.1f} GB and has {free / 1e9:,.1f}; "
                    "make room, build less, or put --workdir and --out on another disk"
                )
