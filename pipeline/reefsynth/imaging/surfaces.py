"""What the renderer gives for one pose, before any water."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from reefsynth.imaging.camera import Camera
from reefsynth.imaging.rig import Lamps
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Pose

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)


@dataclass(frozen=True)
class Surfaces:
    camera: Camera
    pose: Pose
    lamps: Lamps
    far_m: float
    ids: NDArray[np.int32]  # 0 for the seabed, its dressing and open water
    depth: Floats  # planar; 0 where nothing was hit
    albedo: Floats
    light: Floats  # from the sky and the sun (1 on open, level ground) and the lamps (1 at a metre from one)

    @cached_property
    def range_m(self) -> Floats:
        """Along the ray: light bound for a corner pixel crosses more water than its depth says."""
        return np.where(self.depth > 0, self.depth * self.camera.ray_lengths, np.float32(1e3))

    @cached_property
    def points(self) -> Floats:
        """In the camera's frame."""
        return self.camera.rays * self.depth[..., None]


def blurred(image: Floats, sigma_px: float) -> Floats:
    """A Gaussian blur whose cost does not grow with its width."""
    if sigma_px < 0.05:
        return image
    if (shrink := int(sigma_px / 1.3)) < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma_px)
    height, width = image.shape[:2]
    small = cv2.resize(image, (max(width // shrink, 1), max(height // shrink, 1)), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 0.9 * sigma_px / shrink), (width, height))


def coloured(plane: Floats, colour: Floats) -> Floats:
    """(height, width) times an RGB colour."""
    return cv2.merge([plane * np.float32(part) for part in colour])


def luminance(image: Floats) -> Floats:
    return cv2.transform(image, LUMA[None])
