"""From a request to the shards that it needs, with every scene checked before any is rendered."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from reefsynth.authoring.author import slug
from reefsynth.dataset.coco import Thresholds
from reefsynth.files import digest
from reefsynth.imaging.camera import Camera
from reefsynth.rendering.frames import camera_for
from reefsynth.rendering.orders import Device, Quality
from reefsynth.rendering.shards import FRAMES_PER_SHARD, Layout, Shard
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.functions.settings import SetDataset
from reefsynth_library.spec import Spec

SCENES, FRAMES, MAX_IMAGES = 4, 12, 10_000_000
Side = Annotated[int, Field(ge=16, le=8192)]


class Settings(BaseModel, frozen=True, extra="forbid"):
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
    min_visible: float = Field(Thresholds.min_visible, ge=0, le=1)
    min_contrast: float = Field(Thresholds.min_contrast, ge=0, le=1)
    min_area: int = Field(Thresholds.min_area, ge=0)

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
        return Thresholds(self.min_visible, self.min_contrast, self.min_area)


def name_of(path: Path, spec: Spec, taken: set[str]) -> str:
    name = slug(spec.description) + f"-{spec.seed}" if spec.model and len(path.stem) > 16 else slug(path.stem)
    return f"{name}-{digest(spec.dumps())[:6]}" if name in taken else name


def _amounts(spec: Spec, settings: Settings) -> tuple[int, int]:
    """Scenes, and frames in each."""
    said = {
        name: int(n)
        for call in spec.program
        if isinstance(call, SetDataset)
        for name, n in call
        if n and name != "function"
    }
    scenes, frames = settings.scenes or said.get("scenes"), settings.frames or said.get("frames")
    if images := said.get("images"):
        # Prefer a number of scenes that divides the total, so that the total is met exactly.
        usual = math.ceil(images / frames) if frames else min(images, max(SCENES, images // FRAMES))
        scenes = scenes or (usual if frames else next(n for n in range(usual, images + 1) if images % n == 0))
        frames = frames or math.ceil(images / scenes)
    return scenes or SCENES, frames or FRAMES


def plan(spec: Spec, name: str, settings: Settings, calibration: Camera | None, built: int = 0) -> Sequence[Shard]:
    """`built` is how many of its scenes the dataset has already."""
    scenes, frames = _amounts(spec, settings)
    scenes = built + settings.add_scenes if settings.add_scenes else scenes
    if (images := scenes * frames * settings.waters) > MAX_IMAGES:
        raise SceneError(f"{images:,} images is above the limit of {MAX_IMAGES:,}; split the build")
    shards, spec = [], spec.without_unused_kinds()
    for layout in (Layout(spec, name, number, settings.seed) for number in range(scenes)):
        try:
            scene = build_scene(spec, layout.seed, rough=True)
            if scene.said_water.depth and scene.said_water.depth.low < scene.ceiling_m + 1:
                build_scene(spec, layout.seed)  # a pile could lift the vehicle out of water this shallow
            camera = camera_for(scene, settings.size, calibration)
            _ = camera.resized(64, 48).canvas  # refuses an impossible lens
        except ReefsynthError as error:
            raise SceneError(f"{error} (in scene {layout.number})" if layout.number else str(error)) from None
        for first in range(0, frames, FRAMES_PER_SHARD):
            part = range(first, min(first + FRAMES_PER_SHARD, frames))
            size = camera.width, camera.height
            shards.append(Shard(layout, part, frames, size, calibration, settings.waters, settings.quality))
    return shards
