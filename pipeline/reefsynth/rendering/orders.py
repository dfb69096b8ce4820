"""What the renderer asks of its Blender child."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from numpy.typing import NDArray

from reefsynth.assets.mesh import Mesh
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.rig import Lamps
from reefsynth_library.conditions import Light
from reefsynth_library.objects import Objects
from reefsynth_library.poses import Pose
from reefsynth_library.seabed import Seabed

Quality = Literal["draft", "standard", "reference"]
Device = Literal["auto", "cpu", "cuda", "optix", "hip", "metal"]
GREY = 0.25  # the albedo of every surface in the light passes


@dataclass(frozen=True)
class Use:
    device: Device
    index: int  # among the GPUs of that kind


@dataclass(frozen=True)
class Load:
    seabed: Seabed
    light: Light
    forms: NDArray
    imported: dict[int, Mesh]  # the forms that the child cannot make for itself


@dataclass(frozen=True)
class Shoot:
    objects: Objects
    camera: Camera  # a pinhole
    pose: Pose
    lamps: Lamps
    far_m: float
    seed: int
    path: Path  # an EXR to render to, or a .blend to save
    denoise: bool
    optics: Optics | None = None  # path-trace this water, instead of the passes
    samples: int = 1
