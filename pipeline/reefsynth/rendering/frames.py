"""One pose of a dive, from rendered surfaces to finished files and table rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
from scipy.spatial.transform import Rotation

from reefsynth.dataset.schema import POSE
from reefsynth.imaging import sensor
from reefsynth.imaging.camera import Camera, Pose, mount
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.snow import snow
from reefsynth.imaging.surfaces import Surfaces
from reefsynth.imaging.water import submerge
from reefsynth.labels.instances import Instances
from reefsynth.labels.outlines import outlines
from reefsynth.labels.visibility import contrasts, visible_fractions
from reefsynth_library.dice import stable_seed
from reefsynth_library.kinds import STATES
from reefsynth_library.objects import Floats, rotation_matrices
from reefsynth_library.scene import Scene

DEFAULT_SIZE = (640, 480)


def camera_for(scene: Scene, size: tuple[int, int] | None = None, calibration: Camera | None = None) -> Camera:
    if calibration:
        return calibration.resized(*size) if size else calibration
    said = scene.said_camera
    size = size or ((int(said.width), int(said.height)) if said.width and said.height else DEFAULT_SIZE)
    return Camera.from_fov(*size, scene.fov_deg, flat_port=said.port == "flat")


def photo_time(scene: Scene, frame: int, of_frames: int) -> float:
    """Photos come at regular intervals, from the start of the route to its end."""
    return float(scene.trajectory.t[-1]) * (frame / (of_frames - 1) if of_frames > 1 else 0.5)


def vehicle_pose(scene: Scene, t: float) -> Pose:
    position, attitude = scene.trajectory.at(np.array(t))
    return Pose(rotation_matrices(attitude), position)


def _mount(scene: Scene) -> Pose:
    return mount(scene.tilt_deg, scene.vehicle.camera_ahead_m)


def camera_pose(scene: Scene, t: float) -> Pose:
    return vehicle_pose(scene, t) @ _mount(scene)


@dataclass(frozen=True)
class Developed:
    files: dict[str, bytes]
    frames: list[dict[str, Any]]  # a row for each water
    annotations: list[dict[str, Any]]  # columns for each water


def develop(scene: Scene, frame: int, t: float, surfaces: Surfaces, traced: Sequence[Floats | None]) -> Developed:
    """`traced` has an entry for each water: its path-traced radiance, or None for the fast water."""
    camera, instances = surfaces.camera, Instances.of(surfaces.ids)
    objects = scene.objects[np.searchsorted(scene.objects["id"], instances.object_ids)]
    area, values = instances.sums(), range(1, len(objects) + 1)
    labels = {
        "object_id": instances.object_ids,
        "mask_value": np.array(values, int),
        "category": np.array(list(scene.kinds))[objects["kind"]],
        "state": np.array(STATES)[objects["state"]],
        **dict(zip("xywh", instances.boxes.T, strict=True)),
        "area": area,
        "visible_fraction": visible_fractions(instances, objects, camera, surfaces.pose),
        "range": instances.sums(surfaces.range_m) / area,
        "cut_by_border": instances.cut_by_border(),
        "segmentation": pa.array(outlines(instances.mask, values, instances.boxes), pa.list_(pa.list_(pa.int16()))),
    }
    shared = {"mask": f"masks/{frame:06}.png", "depth": f"depth/{frame:06}.png"}
    depth_mm = np.rint(surfaces.depth * 1000).astype(np.uint16)  # the far clip keeps it in range
    developed = Developed({shared["mask"]: _png(instances.mask), shared["depth"]: _png(depth_mm)}, [], [])
    shared_row = shared | _geometry(scene, frame, t, surfaces)
    for variant, radiance in enumerate(traced):
        water, settings, draws = scene.variant(variant)
        fast = submerge(surfaces, Optics.of(water), scene.light, t)
        light = fast.radiance if radiance is None else radiance
        light = light + snow(surfaces, water, fast.daylight, scene.light.lamps, t)
        light = sensor.smeared(light, surfaces, camera_pose(scene, t + settings.shutter))
        image, noise = sensor.expose(
            light, fast.cast, settings, np.random.default_rng(stable_seed(scene.seed, variant, t))
        )
        name = f"images/{frame:06}_{variant}.jpg"
        developed.files[name] = sensor.jpeg(image, settings)
        conditions = {"visibility": water.visibility_m, "water_depth": water.depth_m, "colour": water.colour}
        developed.frames.append(shared_row | conditions | {"water": variant, "image": name, "draws": json.dumps(draws)})
        developed.annotations.append(labels | {"contrast": contrasts(instances, fast.direct, fast.radiance, noise)})
    return developed


def _geometry(scene: Scene, frame: int, t: float, surfaces: Surfaces) -> dict[str, Any]:
    camera, vehicle = surfaces.camera, vehicle_pose(scene, t)
    row = {"frame": frame, "t": t, "camera": "main", "seabed": scene.seabed.material}
    row |= {"sky": scene.light.sky, "lamps": scene.light.lamps}
    row |= {"altitude": float(vehicle.position[2] - scene.seabed.height(vehicle.position[:2]))}
    row |= {name: getattr(camera, name) for name in ("width", "height", "fx", "fy", "cx", "cy")}
    row |= dict(zip(("k1", "k2", "p1", "p2", "k3"), camera.distortion, strict=True))
    for name, pose in (("cam", surfaces.pose), ("vehicle", vehicle), ("mount", _mount(scene))):
        parts = np.r_[pose.position, Rotation.from_matrix(pose.rotation).as_quat(canonical=True, scalar_first=True)]
        row |= {f"{name}_{part}": number for part, number in zip(POSE, parts.tolist(), strict=True)}
    return row


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()
