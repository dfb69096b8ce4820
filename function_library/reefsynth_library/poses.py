"""Poses, and a pose that moves smoothly through time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from reefsynth_library.objects import Floats

NUDGE_S = 1e-3  # for derivatives by central differences


@dataclass(frozen=True)
class Pose:
    """A frame's axes (as columns) and origin in its parent's frame. It may be an array of them."""

    rotation: Floats
    position: Floats

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.rotation @ child.rotation, self.position + self.turned(child.position))

    def __getitem__(self, which: Any) -> "Pose":
        return Pose(self.rotation[which], self.position[which])

    def turned(self, vectors: Floats) -> Floats:
        """Vectors in this frame, along the parent's axes."""
        return np.einsum("...ij,...j->...i", self.rotation, vectors)

    def into(self, points: Floats) -> Floats:
        return (points - self.position) @ self.rotation

    @property
    def inverse(self) -> "Pose":
        back = Pose(np.swapaxes(self.rotation, -1, -2), self.position)
        return Pose(back.rotation, -back.turned(self.position))

    @property
    def numbers(self) -> Floats:
        """x y z qw qx qy qz."""
        turn = Rotation.from_matrix(self.rotation).as_quat(canonical=True, scalar_first=True)
        return np.concatenate([self.position, turn], axis=-1)


CENTRE = Pose(np.eye(3), np.zeros(3))
# A camera's axes (x right, y down, z forward) in those of a device (x forward, y left, z up).
OPTICAL = Pose(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.zeros(3))


@dataclass(frozen=True)
class Motion:
    pose: Pose
    velocity: Floats  # in the world
    acceleration: Floats
    spin: Floats  # in radians a second, about its own axes


@dataclass(frozen=True, eq=False)
class Track:
    """A cubic spline through poses. Cameras and sensors all read it, so they cannot disagree about the motion."""

    t: Floats
    numbers: Floats  # as a Pose has them

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import make_interp_spline  # slow to import

        turn = self.numbers[:, 3:]
        flips = np.cumprod(np.r_[1, np.where((turn[1:] * turn[:-1]).sum(axis=1) < 0, -1, 1)])  # q and -q are one turn
        points = np.c_[self.numbers[:, :3], turn * flips[:, None]]
        return make_interp_spline(self.t, points, k=min(3, len(self.t) - 1))

    def at(self, t: ArrayLike) -> Pose:
        points = self._spline(t)
        return Pose(Rotation.from_quat(points[..., 3:], scalar_first=True).as_matrix(), points[..., :3])

    def quaternions(self, t: Floats) -> Floats:
        """With signs that run on smoothly, so that they can be interpolated."""
        return self._spline(t)[:, 3:]

    def motion(self, t: Floats, mount: Pose = CENTRE) -> Motion:
        """That of a frame which is fixed to this one."""
        before, now, after = (self.at(t + step) @ mount for step in (-NUDGE_S, 0, NUDGE_S))
        turn = before.inverse.rotation @ after.rotation
        return Motion(
            now,
            (after.position - before.position) / (2 * NUDGE_S),
            (after.position - 2 * now.position + before.position) / NUDGE_S**2,
            (turn[:, (2, 0, 1), (1, 2, 0)] - turn[:, (1, 2, 0), (2, 0, 1)]) / (4 * NUDGE_S),
        )
