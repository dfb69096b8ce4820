"""The camera's geometry, in OpenCV's conventions: x right, y down, z forward, the first pixel's centre at (0, 0)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats

WATER_INDEX = 1.34
MAX_CANVAS = 6  # pinhole pixels rendered for each pixel of a distorted image


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5  # k1 k2 p1 p2 k3

    @classmethod
    def from_fov(cls, width: int, height: int, fov_deg: float, *, flat_port: bool = False) -> "Camera":
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        camera = cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        if not flat_port:
            return camera
        # Snell's law at the port, fitted by OpenCV's radial terms out to the corner.
        air = np.linspace(0.01, math.hypot(width, height) / 2 / focal, 50)
        water = np.tan(np.arcsin(np.sin(np.arctan(air)) / WATER_INDEX))
        k1, k2, k3 = np.linalg.lstsq(water[:, None] ** (3, 5, 7), air / WATER_INDEX - water, rcond=None)[0].tolist()
        return replace(camera, fx=focal * WATER_INDEX, fy=focal * WATER_INDEX, distortion=(k1, k2, 0.0, 0.0, k3))

    def resized(self, width: int, height: int) -> "Camera":
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Camera(width, height, self.fx * across, self.fy * down, cx, cy, self.distortion)

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @cached_property
    def rays(self) -> Floats:
        """(height, width, 3): through each pixel's centre, with z = 1."""
        pixels = np.dstack(np.meshgrid(np.arange(self.width, dtype=float), np.arange(self.height, dtype=float)))
        xy = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if any(self.distortion):
            xy = self._undistorted(pixels.reshape(-1, 1, 2)).reshape(pixels.shape)
        return np.dstack([xy, np.ones(xy.shape[:2])]).astype(np.float32)

    def project(self, points: Floats) -> Floats:
        """The pixel of each point in the camera's frame."""
        bent, _ = self._distorted((points[..., 0] + 1j * points[..., 1]) * (1 / points[..., 2]))
        return np.stack([bent.real * self.fx + self.cx, bent.imag * self.fy + self.cy], axis=-1)

    def _distorted(self, z: np.ndarray) -> tuple[np.ndarray, Floats]:
        """Where the lens puts x + iy, and its radial gain there."""
        k1, k2, p1, p2, k3 = self.distortion
        r2 = z.real**2 + z.imag**2
        gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        return z * gain + 2 * r2 * complex(p2, p1) + z**2 * complex(p2, -p1), gain

    def _undistorted(self, pixels: Floats) -> Floats:
        """OpenCV's own inverse diverges on the strong pincushion of a wide flat port, so use Newton's method."""
        k1, k2, *_, k3 = self.distortion
        wanted = ((pixels[:, 0] - (self.cx, self.cy)) / (self.fx, self.fy)) @ (1, 1j)
        z = wanted / np.maximum(np.abs(wanted), 1)  # x + iy
        for _ in range(40):
            r2 = z.real**2 + z.imag**2
            bent, gain = self._distorted(z)
            miss = bent - wanted
            if settled := np.abs(miss).max() * self.fx < 1e-3:
                break
            outward, slope = z / np.maximum(np.abs(z), 1e-12), 1 + r2 * (3 * k1 + r2 * (5 * k2 + r2 * 7 * k3))
            local = miss * outward.conj()
            z = z - outward * (local.real / np.maximum(slope, 0.05) + 1j * local.imag / gain)
        xy = np.c_[z.real, z.imag]
        if not settled:
            raise ReefsynthError("the lens model folds over inside the image; narrow the view or calibrate again")
        return xy

    @cached_property
    def ray_lengths(self) -> Floats:
        return np.linalg.norm(self.rays, axis=2)

    @cached_property
    def canvas(self) -> "Camera":
        """The pinhole camera that is rendered, wide enough for the lens to be sampled from it."""
        if not any(self.distortion):
            return self
        spots = self.rays[..., :2].reshape(-1, 2) * (self.fx, self.fy)
        low, high = np.floor(spots.min(axis=0)), np.ceil(spots.max(axis=0))
        width, height = (high - low + 1).astype(int).tolist()
        if width * height > MAX_CANVAS * self.width * self.height:
            raise ReefsynthError("the lens is too wide to render through a pinhole; use one under about 140 degrees")
        return Camera(width, height, self.fx, self.fy, -float(low[0]), -float(low[1]))

    @cached_property
    def lookup(self) -> Floats:
        """(height, width, 2): where each pixel lies on the canvas."""
        return (self.rays[..., :2] * (self.fx, self.fy) + (self.canvas.cx, self.canvas.cy)).astype(np.float32)

    @cached_property
    def pixel_areas(self) -> Floats:
        """How many canvas pixels each pixel covers."""
        (du_dy, dv_dy), (du_dx, dv_dx) = np.moveaxis(np.array(np.gradient(self.lookup, axis=(0, 1))), -1, 1)
        return np.abs(du_dx * dv_dy - du_dy * dv_dx)

    def sample(self, canvas: np.ndarray) -> np.ndarray:
        """A pass as the lens sees it. Nearest neighbour, so that no id or depth is blended."""
        return cv2.remap(canvas, self.lookup, None, cv2.INTER_NEAREST) if any(self.distortion) else canvas  # type: ignore

    def may_see(self, centres: Floats, radii: Floats, far_m: float) -> np.ndarray:
        """Which spheres, in the camera's frame, reach into its view."""
        c = self.canvas
        left, right, top, bottom = (
            (c.cx + 1) / c.fx,
            (c.width - c.cx) / c.fx,
            (c.cy + 1) / c.fy,
            (c.height - c.cy) / c.fy,
        )
        inward = np.array([[1, 0, left], [-1, 0, right], [0, 1, top], [0, -1, bottom]])
        inward /= np.linalg.norm(inward, axis=1, keepdims=True)
        return ((inward @ centres.T).min(axis=0) > -radii) & (centres[:, 2] - radii < far_m)
