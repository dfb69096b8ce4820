"""One pose of a dive, from rendered surfaces to finished files and table rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reefsynth.dataset.schema import POSE, spread
from reefsynth.imaging import sensor
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.encoding import jpeg, png
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.rig import camera_of
from reefsynth.imaging.snow import snow
from reefsynth.imaging.surfaces import Surfaces, blurred
from reefsynth.imaging.water import Underwater, submerge
from reefsynth.labels.instances import Instances
from reefsynth.labels.outlines import outlines
from reefsynth.labels.visibility import contrasts, visible_fractions
from reefsynth_library.dice import stable_seed
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Pose
from reefsynth_library.scene import Scene


def camera_for(scene: Scene, size: tuple[int, int] | None = None) -> Camera:
    """The first one."""
    return camera_of(scene.vehicle.eye, size)


def camera_pose(scene: Scene, t: float, mount: Pose | None = None) -> Pose:
    return scene.flight.track.at(t) @ (mount or scene.vehicle.eye.mount)


def photo_time(scene: Scene, frame: int, of_frames: int) -> float:
    """Photos come at the cameras' rate, or else at even intervals from the start of the route to its end."""
    if scene.frame_rate:
        return frame / scene.frame_rate
    return float(scene.trajectory.t[-1]) * (frame / (of_frames - 1) if of_frames > 1 else 0.5)


@dataclass(frozen=True)
class Developed:
    files: dict[str, bytes]
    frames: list[dict[str, Any]]  # a row for each water
    annotations: list[dict[str, Any]]  # columns for each water


def develop(
    scene: Scene, eye: str, frame: int, t: float, surfaces: Surfaces, traced: Sequence[Floats | None]
) -> Developed:
    """`eye` names the camera. `traced` has each water's path-traced radiance, or None for the fast water."""
    camera, instances = surfaces.camera, Instances.of(surfaces.ids)
    objects, labels = instances.objects(scene), instances.columns(scene)
    area, values = labels["area"], range(1, len(objects) + 1)
    labels |= {
        "visible_fraction": visible_fractions(instances, objects, camera, surfaces.pose),
        "range": instances.sums(surfaces.range_m) / area,
        "cut_by_border": instances.cut_by_border(),
        "segmentation": pa.array(outlines(instances.mask, values, instances.boxes), pa.list_(pa.list_(pa.int16()))),
    }
    stem = f"{frame:06}" + f"-{eye}" * (eye != "main")
    shared = {"mask": f"masks/{stem}.png", "depth": f"depth/{stem}.png"}
    depth_mm = np.rint(surfaces.depth * 1000).astype(np.uint16)  # the far clip keeps it in range
    developed = Developed({shared["mask"]: png(instances.mask), shared["depth"]: png(depth_mm)}, [], [])
    shared_row = shared | _geometry(scene, eye, frame, t, surfaces)
    for variant, radiance in enumerate(traced):
        water, settings, draws = scene.variant(variant)
        image, fast, noise = photo(scene, eye, t, surfaces, variant, radiance)
        name = f"images/{stem}_{variant}.jpg"
        developed.files[name] = jpeg(image, settings.jpeg)
        conditions = {"visibility": water.visibility_m, "water_depth": water.depth_m, "colour": water.colour}
        developed.frames.append(shared_row | conditions | {"water": variant, "image": name, "draws": json.dumps(draws)})
        developed.annotations.append(labels | {"contrast": contrasts(instances, fast.direct, fast.radiance, noise)})
    return developed


def photo(
    scene: Scene, eye: str, t: float, surfaces: Surfaces, variant: int = 0, traced: Floats | None = None
) -> tuple[NDArray[np.uint8], Underwater, float]:
    """The sRGB image, the fast water's light, and the radiance that the noise is worth."""
    water, settings, _ = scene.variant(variant)
    fast = submerge(surfaces, Optics.of(water), scene.light, t)
    light = fast.radiance if traced is None else traced
    light = light + snow(surfaces, water, fast.daylight, scene.light.lamps, t, scene.flight.sea.current)
    light = sensor.smeared(light, surfaces, camera_pose(scene, t + settings.shutter, scene.vehicle.cameras[eye].mount))
    rng, fog = np.random.default_rng(stable_seed(scene.seed, variant, t, eye)), scene.fault.of(eye, t, "fogged_camera")
    if fog:  # mist on the port spreads most of the light over the whole picture
        light = np.float32(fog) * blurred(light, light.shape[1] / 6) + np.float32(1 - fog) * light
        fast = replace(fast, direct=np.float32(1 - fog) * fast.direct)
    image, noise = sensor.expose(light, fast.cast, settings, rng)
    return image, fast, noise


def _geometry(scene: Scene, eye: str, frame: int, t: float, surfaces: Surfaces) -> dict[str, Any]:
    camera, vehicle = surfaces.camera, scene.flight.track.at(t)
    row = {"frame": frame, "t": t, "camera": eye, "seabed": scene.seabed.material}
    row |= {"exact": scene.flight.exact, "current": scene.flight.sea.current_m_s, "swell": scene.flight.sea.swell_m}
    row |= {"action": scene.action_at(t), "fault": (fault := scene.fault).kind, "fault_part": fault.part}
    row |= {"fault_onset": fault.onset_s if fault.kind else None}
    row |= {"sky": scene.light.sky, "lamps": scene.light.lamps}
    row |= {"altitude": float(vehicle.position[2] - scene.seabed.height(vehicle.position[:2]))}
    row |= {name: getattr(camera, name) for name in ("width", "height", "fx", "fy", "cx", "cy")}
    row |= dict(zip(("k1", "k2", "p1", "p2", "k3"), camera.distortion, strict=True))
    poses = {"cam": surfaces.pose, "vehicle": vehicle, "mount": scene.vehicle.cameras[eye].mount}
    for name, pose in (poses | {"commanded": scene.trajectory.track.at(t)}).items():
        row |= spread(f"{name}_", POSE, pose.numbers)
    return row
