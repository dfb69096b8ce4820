"""Shards: runs of frames, each in a folder that is keyed by its inputs and has its record written last."""

import inspect
import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import reefsynth_library
from reefsynth.dataset import checksums
from reefsynth.files import digest, fingerprint
from reefsynth.imaging.camera import Camera
from reefsynth.rendering.orders import Quality
from reefsynth_library.functions.table import PLUGINS
from reefsynth_library.spec import Spec, as_data

FRAMES_PER_SHARD = 24
RECORD = "record.json"
_SHAPES_FRAMES = (
    "assets",
    "imaging",
    "labels",
    "rendering",
    "sensors",
    "sites",
    "world.py",
    "vehicle_file.py",
    "dataset/schema.py",
)


@dataclass(frozen=True)
class Layout:
    """One seeded scene of one spec."""

    spec: Spec
    name: str  # of the spec, unique in the build
    number: int
    build_seed: int

    @property
    def scene_id(self) -> str:
        return f"{self.name}-{self.number:04}"

    @property
    def seed(self) -> int:
        return self.spec.layout_seed(self.build_seed, self.number)

    @property
    def split(self) -> str:
        return split_of(self.number)


def split_of(number: int) -> str:
    """By a scene's number alone, so that adding scenes moves none and two scenes fill train and val."""
    return {1: "val", 9: "test"}.get(number % 10, "train")


@dataclass(frozen=True)
class Shard:
    layout: Layout
    frames: range
    of_frames: int  # the scene's poses in all
    size: tuple[int, int] | None  # that replaces each camera's own
    calibration: Camera | None
    waters: int
    quality: Quality
    pixels: tuple[int, ...]  # of each camera

    @property
    def images(self) -> int:
        return len(self.frames) * self.waters * len(self.pixels)

    @cached_property
    def key(self) -> str:
        spec = self.layout.spec.without_unused_kinds()
        program = [*map(as_data, spec.program), spec.bathymetry_values, *map(fingerprint, spec.files)]
        program += [_source(type(call)) for call in spec.program if call.function in PLUGINS]
        camera = self.size, self.calibration and asdict(self.calibration)
        return digest(
            program, self.layout.seed, self.frames, self.of_frames, camera, self.waters, self.quality, versions()
        )

    def folder(self, renders: Path) -> Path:
        return renders / self.key


def _source(plugin: type) -> str:
    return fingerprint(Path(inspect.getfile(plugin)))


@cache
def versions() -> dict[str, str]:
    """What made a frame. The code is hashed, so that no change to it can leave a stale shard in use."""
    product, library = Path(__file__).parents[1], Path(reefsynth_library.__file__).parent
    roots = [library, *(product / part for part in _SHAPES_FRAMES)]
    sources = [file for root in roots for file in ([root] if root.is_file() else sorted(root.rglob("*.py")))]
    sources += sorted(library.glob("vehicles/*.yaml"))
    found = {"code": digest([file.read_text(encoding="utf-8") for file in sources])}
    return found | {name: each.version for name in ("bpy", "numpy") for each in metadata.distributions(name=name)}


def read_record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / RECORD).read_bytes())


def finished(folder: Path) -> bool:
    """Whether the shard's record is there, and every file is as it says."""
    try:
        return all(checksums.of_file(folder / name) == crc for name, crc in read_record(folder)["files"].items())
    except (OSError, ValueError, KeyError, TypeError):
        return False
