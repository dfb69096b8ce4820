"""How much of each object can be seen, and how well."""

import numba
import numpy as np

from reefsynth.assets.catalogue import packed_proxies
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.surfaces import luminance
from reefsynth.labels.instances import Instances
from reefsynth_library.objects import Floats, Objects, rotation_matrices
from reefsynth_library.poses import Pose

GRID = 40  # samples across each silhouette


def visible_fractions(instances: Instances, objects: Objects, camera: Camera, pose: Pose) -> Floats:
    """Visible area over what each object would cover alone, unburied and uncut by the border."""
    vertices, triangles, offsets = packed_proxies(objects["form"])
    to_camera = pose.rotation.T @ rotation_matrices(objects["attitude"]) * objects["scale"][:, None]
    forms = objects["form"].astype(np.int64)
    alone = _silhouettes(to_camera, pose.into(objects["position"]), forms, vertices, triangles, offsets)
    seen = instances.sums(camera.pixel_areas if any(camera.distortion) else None)
    return seen / np.maximum(alone * camera.fx * camera.fy, seen)


def contrasts(instances: Instances, direct: Floats, radiance: Floats, noise: float) -> Floats:
    """Each object's direct light over that light plus veil and noise."""
    return np.minimum(instances.sums(luminance(direct)) / instances.sums(luminance(radiance) + noise), 1)


@numba.njit(cache=True, nogil=True)
def _silhouettes(
    to_camera: np.ndarray, centres: np.ndarray, forms: np.ndarray,
    vertices: np.ndarray, triangles: np.ndarray, offsets: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Areas on the plane z = 1: each proxy is drawn on a small grid that spans it."""
    areas, covered = np.zeros(len(forms)), np.zeros((GRID, GRID), np.bool_)
    for i, form in enumerate(forms):
        own, m, centre = vertices[offsets[form, 0] : offsets[form + 1, 0]], to_camera[i], centres[i]
        u, v = np.empty(len(own)), np.empty(len(own))
        for k in range(len(own)):
            a, b, c = own[k, 0], own[k, 1], own[k, 2]
            z = max(m[2, 0] * a + m[2, 1] * b + m[2, 2] * c + centre[2], 0.02)
            u[k] = (m[0, 0] * a + m[0, 1] * b + m[0, 2] * c + centre[0]) / z
            v[k] = (m[1, 0] * a + m[1, 1] * b + m[1, 2] * c + centre[1]) / z
        du, dv = (u.max() - u.min()) / GRID, (v.max() - v.min()) / GRID
        u, v = (u - u.min()) / du - 0.5, (v - v.min()) / dv - 0.5
        covered[:] = False
        for t in range(offsets[form, 1], offsets[form + 1, 1]):
            p, q, r = triangles[t, 0], triangles[t, 1], triangles[t, 2]
            for x in range(int(min(u[p], u[q], u[r]) + 1), int(max(u[p], u[q], u[r]) + 1)):
                for y in range(int(min(v[p], v[q], v[r]) + 1), int(max(v[p], v[q], v[r]) + 1)):
                    if not covered[x, y]:
                        pq = (u[q] - u[p]) * (y - v[p]) - (v[q] - v[p]) * (x - u[p])
                        qr = (u[r] - u[q]) * (y - v[q]) - (v[r] - v[q]) * (x - u[q])
                        rp = (u[p] - u[r]) * (y - v[r]) - (v[p] - v[r]) * (x - u[r])
                        covered[x, y] = min(pq, qr, rp) >= 0 or max(pq, qr, rp) <= 0
        areas[i] = covered.sum() * du * dv
    return areas
