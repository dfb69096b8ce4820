"""The tables of a dataset. Every part is written with one of these schemas, so that none is ever inferred."""

import pyarrow as pa

POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")


def _schema(*groups: tuple[str, pa.DataType]) -> pa.Schema:
    return pa.schema([(name, kind) for names, kind in groups for name in names.split()])


FRAMES = _schema(
    ("image_id", pa.int64()),
    ("scene_id", pa.string()),
    ("frame water", pa.int32()),
    ("split", pa.string()),
    ("t", pa.float64()),
    ("image mask depth camera", pa.string()),
    ("width height", pa.int32()),
    ("fx fy cx cy k1 k2 p1 p2 k3", pa.float64()),
    (" ".join(f"{frame}_{part}" for frame in ("cam", "vehicle", "mount") for part in POSE), pa.float64()),
    ("altitude visibility water_depth", pa.float64()),
    ("colour seabed sky", pa.string()),
    ("lamps", pa.bool_()),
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
ROUTES = _schema(("scene_id", pa.string()), ("t x y z yaw pitch roll", pa.float64()))
TABLES = {"frames": FRAMES, "annotations": ANNOTATIONS, "objects": OBJECTS, "routes": ROUTES}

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
    "depth": "16-bit PNG of planar z in millimetres; 0 is no hit or out of range",
    "mask": "16-bit PNG of mask_value, numbered afresh in each frame; 0 is background",
    "boxes": "x y w h in whole pixels round the visible part; boxes and polygons run along pixel edges",
}


def conventions() -> str:
    """For a dataset's README."""
    return "## Conventions\n\n" + "".join(f"- {name}: {meaning}\n" for name, meaning in CONVENTIONS.items())


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"
