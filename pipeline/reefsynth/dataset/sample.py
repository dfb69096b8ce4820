"""One image with its labels and geometry, as arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from reefsynth.dataset.overlay import labelled
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.encoding import jpeg
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats

_STACKED = ("image_id", "image", "mask", "depth", "intrinsics", "pose")
_camera = lru_cache(8)(Camera)  # which keeps its rays


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Mapping[str, Any]):
    """As a mapping it has the parts of a fixed size, which PyTorch's DataLoader stacks."""

    row: dict[str, Any]  # of the frames table
    table: pa.Table  # its rows of the annotations table
    image: NDArray[np.uint8]  # RGB
    mask: NDArray[np.uint16]
    depth: NDArray[np.float32]  # planar, in metres; 0 for no hit

    @cached_property
    def frame(self) -> pd.Series:
        return pd.Series(self.row)

    @cached_property
    def labels(self) -> pd.DataFrame:
        return self.table.to_pandas(use_threads=False)

    @property
    def image_id(self) -> int:
        return self.row["image_id"]

    @property
    def boxes(self) -> NDArray[np.int32]:
        """x, y, width and height for each label."""
        return boxes_of(self.table)

    @property
    def masks(self) -> NDArray[np.bool_]:
        """An image for each label."""
        return self.mask == self.table["mask_value"].to_numpy().astype(np.uint16)[:, None, None]

    @property
    def intrinsics(self) -> Floats:
        return camera_of(self.row).matrix

    @property
    def distortion(self) -> Floats:
        return np.array(camera_of(self.row).distortion)

    @property
    def pose(self) -> Floats:
        """4x4, camera to world."""
        return pose_of(self.row)

    def points(self) -> Floats:
        """Where each pixel is in the world, or NaN."""
        pose, depth = self.pose, np.where(self.depth > 0, self.depth, np.nan)
        return (camera_of(self.row).rays * depth[..., None]) @ pose[:3, :3].T + pose[:3, 3]

    def point_cloud(self) -> tuple[Floats, NDArray[np.uint8], NDArray[np.uint16]]:
        """The position, colour and mask value of each pixel that hit something."""
        hit = self.depth > 0
        return self.points()[hit], self.image[hit], self.mask[hit]

    def flow(self, other: "Sample") -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """How far each pixel moves, right and down, to another view of its scene, and whether it shows there."""
        if other.row["scene_id"] != self.row["scene_id"]:
            raise ReefsynthError(f"{self.row['image']} and {other.row['image']} are of two scenes, and have no flow")
        local = (self.points() - other.pose[:3, 3]) @ other.pose[:3, :3]
        local[~(local[..., 2] > 0)] = np.nan
        landed = camera_of(other.row).project(local).astype(np.float32)
        there = cv2.remap(other.depth, np.nan_to_num(landed, nan=-9), None, cv2.INTER_NEAREST)  # type: ignore
        seen = np.abs(there - local[..., 2]) < 0.003 + 0.01 * there
        return landed - np.indices(self.depth.shape[::-1], np.float32).T, seen

    def __getitem__(self, name: str) -> Any:
        if name not in _STACKED:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(_STACKED)

    def __len__(self) -> int:
        return len(_STACKED)

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.table.take(np.arange(len(self.table)))  # a slice would take its whole row group along
        return Sample, (self.row, own, self.image, self.mask, self.depth)

    def __repr__(self) -> str:
        return f"Sample({self.row['image']!r}, {len(self.table)} labels)"

    def _repr_jpeg_(self) -> bytes:
        return jpeg(labelled(self.image, self.labels))


def boxes_of(labels: pa.Table) -> NDArray[np.int32]:
    return np.column_stack([labels[part].to_numpy() for part in "xywh"])


def camera_of(row: Mapping[str, Any]) -> Camera:
    lens = tuple(row[name] for name in ("k1", "k2", "p1", "p2", "k3"))
    return _camera(*(row[name] for name in ("width", "height", "fx", "fy", "cx", "cy")), lens)


def pose_of(row: Mapping[str, Any], of: str = "cam") -> Floats:
    from scipy.spatial.transform import Rotation  # slow to import

    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat([row[f"{of}_q{part}"] for part in "xyzw"]).as_matrix()
    pose[:3, 3] = [row[f"{of}_{axis}"] for axis in "xyz"]
    return pose


def decoded(path: Path) -> Any:
    """RGB for an image, as it is stored for a mask or depth, and None if it is missing or damaged."""
    try:
        content = np.frombuffer(path.read_bytes(), np.uint8)
        return cv2.imdecode(content, cv2.IMREAD_UNCHANGED if path.suffix == ".png" else cv2.IMREAD_COLOR_RGB)
    except (FileNotFoundError, cv2.error):
        return None


def read_picture(path: Path) -> Any:
    if (pixels := decoded(path)) is None:
        raise ReefsynthError(f"{path} is missing or damaged; the command that built it mends it")
    return pixels


def read_sample(root: Path, row: dict[str, Any], labels: pa.Table) -> Sample:
    image, mask, depth = (read_picture(root / row[name]) for name in ("image", "mask", "depth"))
    return Sample(row, labels, image, mask, depth / np.float32(1000))
