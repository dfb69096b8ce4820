"""From a request to the shards that it needs, and the check that each scene can be built."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from reefsynth.authoring.author import slug
from reefsynth.authoring.rows import Row
from reefsynth.dataset.coco import Thresholds
from reefsynth.files import digest
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.rig import camera_of
from reefsynth.rendering.orders import Device, Quality
from reefsynth.rendering.shards import FRAMES_PER_SHARD, Layout, Shard, split_of
from reefsynth.sensors.clock import check_rows, ticks
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.functions.settings import SetDataset
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec

SCENES, FRAMES, MAX_IMAGES = 4, 12, 10_000_000
Side = Annotated[int, Field(ge=16, le=8192)]


class Settings(Thresholds, frozen=True, extra="forbid"):
    """What a build's options may be. `docs/commands.md` says what each one does."""

    scenes: int | None = Field(None, ge=1, le=100_000)
    add_scenes: int | None = Field(None, ge=1, le=100_000)
    frames: int | None = Field(None, ge=1, le=100_000)
    size: tuple[Side, Side] | None = None
    waters: int = Field(1, ge=1, le=100)
    quality: Quality = "standard"
    seed: int = 0
    workers: int | None = Field(None, ge=1)
    device: Device = "cpu"
    farm: bool = False
    batch_frames: int = Field(600, ge=1)
    lost_after: float = Field(180, ge=20)

    how: ClassVar[set[str]] = {"workers", "device", "farm", "batch_frames", "lost_after"}  # and not what is built

    @model_validator(mode="after")
    def _one_number_of_scenes(self) -> Self:
        if self.scenes and self.add_scenes:
            raise ValueError("give scenes or add_scenes, not both")
        return self

    @field_validator("size", mode="before", json_schema_input_type=str | tuple[int, int] | None)
    @classmethod
    def _sides(cls, size: Any) -> Any:
        if isinstance(size, str) and len(size := size.lower().replace("\u00d7", "x").split("x")) != 2:
            raise ValueError("write it as WIDTHxHEIGHT, such as 640x480")
        return size

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(**self.model_dump(include=set(Thresholds.model_fields)))


def safe_name(given: str) -> str:
    """A name as files can carry it. One that loses letters gets a key, which tells it from others."""
    if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,150}", given):
        return given
    letters = [each for each in unicodedata.normalize("NFKD", given) if each.isalnum()]
    whole = len(re.sub("[-_]", "", name := slug(given))) == len(letters) and "".join(letters).isascii()
    return name if whole else f"{name}-{digest(letters or given)[:6]}"


def name_of(path: Path, spec: Spec, taken: set[str]) -> str:
    name = slug(spec.description) + f"-{spec.seed}" if spec.model and len(path.stem) > 16 else slug(path.stem)
    keyed = f"{name}-{digest(spec.dumps())[:6]}"
    return next(each for each in chain((name, keyed), (f"{keyed}-{n}" for n in count(2))) if each not in taken)


def _amounts(spec: Spec, scenes: int | None, frames: int | None, timed: bool) -> tuple[int, int | None]:
    """Scenes, and frames in each. If the cameras are `timed` and no number is given, each dive's length decides."""
    said = {
        name: int(n)
        for call in spec.program
        if isinstance(call, SetDataset)
        for name, n in call
        if n and name != "function"
    }
    scenes, frames = scenes or said.get("scenes"), frames or said.get("frames")
    if timed and not (frames or said.get("images")):
        return scenes or SCENES, None
    if images := said.get("images"):
        # Prefer a number of scenes that divides the total, so that the total is met exactly.
        usual = math.ceil(images / frames) if frames else min(images, max(SCENES, images // FRAMES))
        scenes = scenes or (usual if frames else next(n for n in range(usual, images + 1) if images % n == 0))
        frames = frames or math.ceil(images / scenes)
    return scenes or SCENES, frames or FRAMES


def plan(spec: Spec, name: str, row: Row, settings: Settings, lens: Camera | None, built: int = 0) -> Sequence[Shard]:
    """`built` is how many of its scenes the dataset has. Only the first is checked, unless a rate sets the frames."""
    # A row that names a split gets the numbers that fall in it, so no layout can ever be in two splits.
    numbers, spec = (n for n in count() if row.split in (None, split_of(n))), spec.without_unused_kinds()
    layouts = [Layout(spec, name, next(numbers), settings.seed)]
    timed = bool((first := _checked(layouts[0], settings, lens)).frame_rate)
    scenes, frames = _amounts(spec, row.scenes or settings.scenes, row.frames or settings.frames, timed)
    scenes = built + settings.add_scenes if settings.add_scenes else scenes
    cameras = [camera_of(eye, settings.size, lens) for eye in first.vehicle.cameras.values()]
    if (images := scenes * _frames(first, frames) * settings.waters * len(cameras)) > MAX_IMAGES:
        raise SceneError(f"{images:,} images is above the limit of {MAX_IMAGES:,}; split the build")
    layouts += [Layout(spec, name, number, settings.seed) for number in islice(numbers, scenes - 1)]
    rest = settings.size, lens, settings.waters, settings.quality, tuple(each.width * each.height for each in cameras)
    shards = []
    for layout in layouts:
        own = range(frames or _frames(first if layout is layouts[0] else _checked(layout, settings, lens), None))
        shards += [Shard(layout, own[at : at + FRAMES_PER_SHARD], len(own), *rest) for at in own[::FRAMES_PER_SHARD]]
    return shards


def _frames(scene: Scene, asked: int | None) -> int:
    if not (rate := scene.frame_rate):
        return asked or FRAMES
    if (most := ticks(scene, rate)) < (asked or 0):
        raise SceneError(f"at {rate:g} Hz the dive gives {most:,} frames, not {asked:,}; lengthen it, or ask for fewer")
    return asked or most


def check_scenes(shards: Iterable[Shard], settings: Settings) -> None:
    for shard in {shard.layout.scene_id: shard for shard in shards}.values():
        _frames(_checked(shard.layout, settings, shard.calibration), shard.of_frames)


def _checked(layout: Layout, settings: Settings, lens: Camera | None) -> Scene:
    try:
        scene = build_scene(layout.spec, layout.seed, rough=True)
        # A pile lifts the route, which changes its length and can take the vehicle out of shallow water.
        shallow = scene.said_water.depth and scene.said_water.depth.low < scene.ceiling_m + 1
        if shallow or scene.frame_rate or scene.motion == "dynamic" or layout.spec.track:
            scene = build_scene(layout.spec, layout.seed)
        for eye in scene.vehicle.cameras.values():
            _ = camera_of(eye, settings.size, lens).resized(64, 48).canvas  # refuses an impossible lens
        check_rows(scene)
    except ReefsynthError as error:
        raise SceneError(f"{error} (in scene {layout.number})" if layout.number else str(error)) from None
    return scene
