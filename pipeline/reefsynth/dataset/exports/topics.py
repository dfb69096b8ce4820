"""A scene's images and sensor tables as standard ROS messages. docs/exports.md lists the topics."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reefsynth.dataset.exports.selection import Shot
from reefsynth.dataset.sample import camera_of, pose_of, read_picture
from reefsynth.dataset.schema import POSE
from reefsynth.sensors.beams import dvl_beams, multibeam_beams

EPOCH_S = 1000  # is added to every time, since tf takes a stamp of zero to mean "the latest"
WORLD, BODY, STATIC = "map", "base_link", "/tf_static"
FLOAT32, ULTRASOUND = 7, 0
DOWN = dict.fromkeys(POSE, 0.0) | dict.fromkeys(("qw", "qy"), 0.5**0.5)  # a Range is measured along x
Row = Mapping[str, Any]
Fields = dict[str, Any]
Stream = Iterator[tuple[float, str, str, Fields]]  # in order of time, each with its topic and type


def nanoseconds(t: float) -> int:
    return round((t + EPOCH_S) * 1e9)


def streams(shots: Sequence[Shot]) -> list[Stream]:
    dataset, scene = shots[0].dataset, shots[0].scene
    tables = {name: dataset.index.of_scenes(f"sensors/{name}", [scene]) for name in dataset.sensors if name in _READ}
    mounts = _rows(tables["mounts"]) if "mounts" in tables else iter(())
    cameras, sensors = {shot.row["camera"]: shot.row for shot in shots}, {row["sensor"]: row for row in mounts}
    links = {f"{name}_optical": row for name, row in cameras.items()} | sensors
    fixed = [_link(0, BODY, child, row, "mount_") for child, row in links.items()]
    fixed += [_link(0, name, f"{name}_down", DOWN, "") for name, row in sensors.items() if row["type"] == "altimeter"]
    found: list[Stream] = [iter([(0.0, STATIC, "tf2_msgs/TFMessage", {"transforms": fixed})])]
    found += [_flight(tables.get("poses"), shots), _photos(shots, cameras)]
    for name, mount in ((name, mount) for name, mount in sensors.items() if mount["type"] in _SENSORS):
        table, settings = tables[mount["type"]], json.loads(mount["settings"]) | {"root": dataset.root}
        found.append(_SENSORS[mount["type"]](name, table[table.sensor == name], settings))
    return found


def _rows(table: pd.DataFrame) -> Iterator[Row]:
    names = list(table.columns)
    return (dict(zip(names, cells, strict=True)) for cells in table.itertuples(index=False, name=None))


def _header(t: float, frame: str) -> Fields:
    return {
        "header": {
            "stamp": dict(zip(("sec", "nanosec"), divmod(nanoseconds(t), 10**9), strict=True)),
            "frame_id": frame,
        }
    }


def _vector(row: Row, prefix: str, axes: str = "xyz") -> Fields:
    return {axis: row[prefix + axis] for axis in axes}


def _pose(row: Row, prefix: str) -> Fields:
    return {"position": _vector(row, prefix), "orientation": _vector(row, f"{prefix}q", "xyzw")}


def _link(t: float, parent: str, child: str, row: Row, prefix: str) -> Fields:
    transform = dict(zip(("translation", "rotation"), _pose(row, prefix).values(), strict=True))
    return _header(t, parent) | {"child_frame_id": child, "transform": transform}


def _flight(poses: pd.DataFrame | None, shots: Sequence[Shot]) -> Stream:
    """At the rate of the poses table, and at each photo."""
    frames = pd.DataFrame([shot.row for shot in shots]).rename(columns=lambda name: name.replace("vehicle_", "true_"))
    both = pd.concat([frames, poses]).filter(regex="^(t$|(true|commanded)_q?.$)").sort_values("t", kind="stable")
    for row in _rows(both[~both.t.map(nanoseconds).duplicated().to_numpy()]):
        yield row["t"], "/tf", "tf2_msgs/TFMessage", {"transforms": [_link(row["t"], WORLD, BODY, row, "true_")]}
        for topic, prefix in (("/ground_truth", "true_"), ("/commanded", "commanded_")):
            if f"{prefix}x" in row:
                yield (
                    row["t"],
                    topic,
                    "geometry_msgs/PoseStamped",
                    _header(row["t"], WORLD) | {"pose": _pose(row, prefix)},
                )


def _image(pixels: np.ndarray, encoding: str) -> Fields:
    height, width = pixels.shape
    return {
        "height": height,
        "width": width,
        "encoding": encoding,
        "step": pixels.strides[0],
        "data": pixels.view("u1"),
    }


def _photos(shots: Sequence[Shot], cameras: Mapping[str, Row]) -> Stream:
    for shot in shots:
        row, name = shot.row, shot.row["camera"]
        t, header, camera = row["t"], _header(row["t"], f"{name}_optical"), camera_of(row)
        jpeg = {
            "format": "rgb8; jpeg compressed bgr8",
            "data": np.frombuffer((shot.root / row["image"]).read_bytes(), "u1"),
        }
        shift = _baseline_m(cameras["left"], row) if name == "right" and "left" in cameras else 0
        info = {"height": camera.height, "width": camera.width, "distortion_model": "plumb_bob", "d": camera.distortion}
        info |= {"k": camera.matrix, "r": np.eye(3), "p": np.c_[camera.matrix, (-camera.fx * shift, 0, 0)]}
        yield t, f"/{name}/image_raw/compressed", "sensor_msgs/CompressedImage", header | jpeg
        yield t, f"/{name}/camera_info", "sensor_msgs/CameraInfo", header | info
        yield t, f"/{name}/depth", "sensor_msgs/Image", header | _image(read_picture(shot.root / row["depth"]), "16UC1")
        yield (
            t,
            f"/{name}/instances",
            "sensor_msgs/Image",
            header | _image(read_picture(shot.root / row["mask"]), "mono16"),
        )


def _baseline_m(left: Row, right: Row) -> float:
    """0 unless the pair is rectified as it stands."""
    between = np.linalg.inv(pose_of(left, "mount")) @ pose_of(right, "mount")
    baseline, between[0, 3] = between[0, 3], 0
    return float(baseline) if np.allclose(between, np.eye(4), atol=1e-6) and camera_of(left) == camera_of(right) else 0


def _imu(name: str, table: pd.DataFrame, settings: Fields) -> Stream:
    gyro, accel = (
        noise**2 * settings["rate"] / 3600 * np.eye(3)
        for noise in (math.radians(settings["gyro_noise"]), settings["accel_noise"])
    )
    fixed = {"angular_velocity_covariance": gyro, "linear_acceleration_covariance": accel}
    fixed |= {"orientation": {"w": 1}, "orientation_covariance": np.diag([-1, 0, 0])}  # it gives none
    for row in _rows(table):
        read = {"angular_velocity": _vector(row, "gyro_"), "linear_acceleration": _vector(row, "accel_")}
        yield row["t"], f"/{name}/data_raw", "sensor_msgs/Imu", _header(row["t"], name) | read | fixed


def _pressure(name: str, table: pd.DataFrame, settings: Fields) -> Stream:
    for row in _rows(table):
        read = {"fluid_pressure": row["pressure"], "variance": settings["noise"] ** 2}
        yield row["t"], f"/{name}", "sensor_msgs/FluidPressure", _header(row["t"], name) | read


def _range(range_m: float, settings: Fields) -> Fields:
    limits = {name: settings[name] for name in ("min_range", "max_range")} | {"variance": settings["range_noise"] ** 2}
    return {"radiation_type": ULTRASOUND, "range": range_m} | limits


def _altimeter(name: str, table: pd.DataFrame, settings: Fields) -> Stream:
    for row in _rows(table):
        yield (
            row["t"],
            f"/{name}",
            "sensor_msgs/Range",
            _header(row["t"], f"{name}_down") | _range(row["range"], settings),
        )


def _dvl(name: str, table: pd.DataFrame, settings: Fields) -> Stream:
    beams, covariance = dvl_beams(settings["beam_angle"]), np.zeros((6, 6))
    covariance[:3, :3] = settings["noise"] ** 2 * np.linalg.inv(beams.T @ beams)
    for row in _rows(table):
        t, points = row["t"], beams * [[row[f"range_{beam}"]] for beam in "1234"]
        if row["valid"]:
            twist = {"twist": {"twist": {"linear": _vector(row, "v")}, "covariance": covariance}}
            yield t, f"/{name}/twist", "geometry_msgs/TwistWithCovarianceStamped", _header(t, name) | twist
        yield t, f"/{name}/beams", "sensor_msgs/PointCloud2", _header(t, name) | _cloud(points)


def _cloud(points: np.ndarray) -> Fields:
    fields = [{"name": axis, "offset": 4 * i, "datatype": FLOAT32, "count": 1} for i, axis in enumerate("xyz")]
    shape = {"height": 1, "width": len(points), "point_step": 12, "row_step": 12 * len(points)}
    return shape | {"fields": fields, "data": np.ascontiguousarray(points, "<f4").view("u1")}


def _multibeam(name: str, table: pd.DataFrame, settings: Fields) -> Stream:
    points = multibeam_beams(table.angle.to_numpy()) * table[["range"]].to_numpy()
    for t, ping in zip(table.t[:: settings["beams"]], points.reshape(-1, settings["beams"], 3), strict=True):
        yield t, f"/{name}/points", "sensor_msgs/PointCloud2", _header(t, name) | _cloud(ping)


def _sonar(name: str, table: pd.DataFrame, settings: Fields) -> Stream:
    for row in _rows(table):
        for column, topic, encoding in (("image", "image", "mono8"), ("mask", "instances", "mono16")):
            picture = _image(read_picture(settings["root"] / row[column]), encoding)
            yield row["t"], f"/{name}/{topic}", "sensor_msgs/Image", _header(row["t"], name) | picture


_SENSORS: dict[str, Callable[[str, pd.DataFrame, Fields], Stream]] = {
    each.__name__.removeprefix("_"): each for each in (_imu, _pressure, _altimeter, _dvl, _multibeam, _sonar)
}
_READ = ("mounts", "poses", *_SENSORS)
