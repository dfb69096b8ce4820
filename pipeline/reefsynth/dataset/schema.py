"""The tables of a dataset. Every part is written with one of these schemas, so that none is ever inferred."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")
COURSE = ("x", "y", "z", "yaw", "pitch", "roll")


def _schema(*groups: tuple[str, pa.DataType]) -> pa.Schema:
    return pa.schema([(name, kind) for names, kind in groups for name in names.split()])


def _each(prefixes: str, parts: Iterable[str]) -> str:
    return " ".join(prefix + part for prefix in prefixes.split(",") for part in parts)


FRAMES = _schema(
    ("image_id", pa.int64()),
    ("scene_id", pa.string()),
    ("frame water", pa.int32()),
    ("split", pa.string()),
    ("t", pa.float64()),
    ("image mask depth camera", pa.string()),
    ("width height", pa.int32()),
    ("fx fy cx cy k1 k2 p1 p2 k3", pa.float64()),
    (_each("cam_,vehicle_,mount_,commanded_", POSE), pa.float64()),
    ("altitude visibility water_depth current swell", pa.float64()),
    ("colour seabed sky", pa.string()),
    ("lamps exact", pa.bool_()),
    ("action fault fault_part", pa.string()),
    ("fault_onset", pa.float64()),
    ("spec draws", pa.string()),
)
ANNOTATIONS = _schema(
    ("annotation_id image_id", pa.int64()),
    ("object_id mask_value", pa.int32()),
    ("category state", pa.string()),
    ("x y w h area", pa.int32()),
    ("visible_fraction contrast range", pa.float32()),
    ("cut_by_border in_coco", pa.bool_()),
)
OBJECTS = _schema(
    ("scene_id", pa.string()),
    ("object_id", pa.int32()),
    ("kind state", pa.string()),
    ("x y z radius yaw pitch roll size", pa.float64()),
    ("clumped", pa.bool_()),
)
ROUTES = _schema(("scene_id", pa.string()), ("t " + _each(",true_", COURSE), pa.float64()))
TABLES = {"frames": FRAMES, "annotations": ANNOTATIONS, "objects": OBJECTS, "routes": ROUTES}

_SOURCE, _TIME = ("scene_id sensor", pa.string()), ("t", pa.float64())
# Each is sensors/NAME.parquet, in a dataset that records it.
SENSORS = {
    "mounts": _schema(_SOURCE, ("type settings", pa.string()), (_each("mount_", POSE), pa.float64())),
    "poses": _schema(
        ("scene_id", pa.string()),
        _TIME,
        (f"{_each('true_,commanded_', POSE)} {_each('true_v,true_w', 'xyz')}", pa.float64()),
    ),
    "imu": _schema(
        _SOURCE,
        _TIME,
        (_each("gyro_,accel_,true_gyro_,true_accel_,bias_gyro_,bias_accel_", "xyz"), pa.float64()),
        (f"{_each('true_', POSE)} {_each('true_v', 'xyz')}", pa.float64()),
    ),
    "pressure": _schema(_SOURCE, _TIME, (_each(",true_", ("pressure", "depth")), pa.float64())),
    "dvl": _schema(
        _SOURCE,
        _TIME,
        ("valid", pa.bool_()),
        (f"altitude {_each('v,true_v', 'xyz')} {_each('range_,true_range_', '1234')}", pa.float64()),
    ),
    "altimeter": _schema(_SOURCE, _TIME, ("range true_range", pa.float64()), ("object_id", pa.int32())),
    "multibeam": _schema(
        _SOURCE, _TIME, ("beam object_id", pa.int32()), ("angle range true_range true_x true_y true_z", pa.float64())
    ),
    "telemetry": _schema(_SOURCE, _TIME, ("part kind", pa.string()), ("command feedback true_output", pa.float64())),
    "sonar": _schema(
        _SOURCE,
        _TIME,
        ("frame beams bins", pa.int32()),
        ("image true_image mask", pa.string()),
        ("fan aperture max_range " + _each("true_", POSE), pa.float64()),
        ("true_range", pa.list_(pa.float32())),
    ),
    "sonar_labels": _schema(
        _SOURCE,
        ("frame object_id mask_value", pa.int32()),
        ("category state", pa.string()),
        ("x y w h area", pa.int32()),
    ),
}
ALL = TABLES | {f"sensors/{name}": layout for name, layout in SENSORS.items()}
PICTURES = {"frames": ("image", "mask", "depth"), "sensors/sonar": ("image", "true_image", "mask")}  # their columns

# A shard knows nothing of the dataset that it will go into.
SHARD_FRAMES = pa.schema([field for field in FRAMES if field.name not in ("image_id", "scene_id", "split", "spec")])
SHARD_ANNOTATIONS = pa.schema(
    [
        ("row", pa.int32()),  # of the shard's frames
        *(field for field in ANNOTATIONS if field.name not in ("annotation_id", "image_id", "in_coco")),
        ("segmentation", pa.list_(pa.list_(pa.int16()))),
    ]
)

CONVENTIONS = {
    "units": "metres, seconds, degrees",
    "world": "right-handed; x east, y north, z up; the mean seabed is at z = 0",
    "camera": "OpenCV: x right, y down, z forward; the centre of the top-left pixel is (0, 0)",
    "vehicle": "x forward, y to port, z up, from its centre",
    "poses": "cam_* is camera to world, vehicle_* vehicle to world, mount_* camera to vehicle; quaternions are w x y z",
    "commanded": "commanded_* is where the route wanted the vehicle, and vehicle_* where it was",
    "sensors": "on the frames' clock t; axes as the vehicle's, turned by a mount; turn rates in rad/s, pressure in Pa",
    "depth": "16-bit PNG of planar z in millimetres; 0 is no hit or out of range",
    "mask": "16-bit PNG of mask_value, numbered afresh in each frame; 0 is background",
    "boxes": "x y w h in whole pixels round the visible part; boxes and polygons run along pixel edges",
}


def spread(prefix: str, names: Iterable[str], array: Any) -> dict[str, Any]:
    """An array's last axis as named columns."""
    return {prefix + name: column for name, column in zip(names, array.T, strict=True)}


def with_columns(table: pa.Table, **columns: Any) -> pa.Table:
    """With these added or replaced. A string fills its column."""
    filled = {name: pa.repeat(v, len(table)) if isinstance(v, str) else v for name, v in columns.items()}
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | filled)


def conventions() -> str:
    """For a dataset's README."""
    return "## Conventions\n\n" + "".join(f"- {name}: {meaning}\n" for name, meaning in CONVENTIONS.items())


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"
