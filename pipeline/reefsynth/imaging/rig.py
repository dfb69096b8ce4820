"""A vehicle's cameras and lamps, as the renderer needs them."""

from dataclasses import dataclass

import numpy as np

from reefsynth.imaging.camera import Camera
from reefsynth_library.devices import Eye
from reefsynth_library.objects import Floats
from reefsynth_library.poses import OPTICAL, Pose
from reefsynth_library.scene import Scene

DEFAULT_SIZE = (640, 480)
USUAL_LUMENS, USUAL_BEAM_DEG = 1500, 135


@dataclass(frozen=True)
class Lamps:
    """In a camera's frame."""

    poses: Pose  # each shines along its z
    beams_deg: Floats
    strengths: Floats  # on their axes, against a Lumen light's 1


@dataclass(frozen=True)
class Rig:
    """Where a camera is on the vehicle, and the lamps from there."""

    mount: Pose
    lamps: Lamps


def rig_of(scene: Scene, eye: str, t: float) -> Rig:
    vehicle, mount = scene.vehicle, scene.vehicle.cameras[eye].mount
    working = [1 - scene.fault.of(name, t, "lamp_failure") for name in vehicle.lamps]
    lamps = list(vehicle.lamps.values())
    rotations, positions = [lamp.mount.rotation for lamp in lamps], [lamp.at for lamp in lamps]
    poses = mount.inverse @ Pose(np.reshape(rotations, (-1, 3, 3)), np.reshape(positions, (-1, 3))) @ OPTICAL
    lumens, beams = np.reshape([(lamp.lumens, lamp.beam) for lamp in lamps], (-1, 2)).T
    cones = 1 - np.cos(np.radians(np.r_[USUAL_BEAM_DEG, beams] / 2))
    return Rig(mount, Lamps(poses, beams, lumens * working / USUAL_LUMENS * cones[0] / cones[1:]))


def camera_of(eye: Eye, size: tuple[int, int] | None = None, calibration: Camera | None = None) -> Camera:
    """`calibration` is for a camera that has none of its own."""
    if eye.width and eye.height and eye.fx and eye.fy and eye.cx and eye.cy:
        calibration = Camera(eye.width, eye.height, eye.fx, eye.fy, eye.cx, eye.cy, tuple(map(float, eye.distortion)))
    if calibration:
        return calibration.resized(*size) if size else calibration
    size = size or ((eye.width, eye.height) if eye.width and eye.height else DEFAULT_SIZE)
    return Camera.from_fov(*size, eye.fov or 0, flat_port=eye.port == "flat")
