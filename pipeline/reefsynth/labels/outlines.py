"""An instance's shape as polygons, run lengths or a turned box. All run along pixel edges."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools.mask import frPyObjects

from reefsynth_library.objects import Floats

Polygon = NDArray[np.int16]  # x, y, x, y, ...


def outlines(mask: NDArray[np.uint16], values: Sequence[int], boxes: NDArray[np.int32]) -> list[list[Polygon]]:
    """For each value, a polygon round each of its parts."""
    # Contours run through pixel centres. At double size, those round to the original pixels' corners.
    doubled = cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    found = []
    for value, (x, y, w, h) in zip(values, (2 * boxes).tolist(), strict=True):
        own = (doubled[y : y + h, x : x + w] == value).view(np.uint8)
        contours, tree = cv2.findContours(own, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=(x + 1, y + 1))
        rings = [_without_repeats(contour[:, 0] >> 1) for contour in contours]
        parents = tree[0, :, 3].tolist()
        for hole, parent in enumerate(parents):
            if parent >= 0:
                rings[parent] = _bridged(rings[parent], rings[hole])
        found.append([ring.astype(np.int16).ravel() for ring, up in zip(rings, parents, strict=True) if up < 0])
    return found


def _without_repeats(ring: NDArray[np.int32]) -> NDArray[np.int32]:
    code = ring[:, 0] << 16 | ring[:, 1]
    return ring[code != np.concatenate((code[-1:], code[:-1]))]


def _bridged(ring: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One ring of two: a slit of no width leads to the other, round it and back."""
    near = int(np.abs(ring - other[0]).sum(axis=1).argmin())
    bend = [[ring[near, 0], other[0, 1]]]
    return np.concatenate([ring[: near + 1], bend, other, other[:1], bend, ring[near:]])


def joined(parts: Sequence[Polygon]) -> np.ndarray:
    """One polygon for them all. Readers that fill a polygon's edge draw the slits, so these are kept short."""
    ring, *others = sorted((part.reshape(-1, 2) for part in parts), key=len, reverse=True)
    for other in others:
        gaps = np.abs(ring[:: len(ring) // 200 + 1, None] - other).sum(axis=2)
        ring = _bridged(ring, np.roll(other, -gaps.min(axis=0).argmin(), axis=0))
    return ring


def oriented_box(parts: Sequence[Polygon], width: int, height: int) -> Floats:
    """The corners of the smallest rectangle that holds them and lies inside the image, as Ultralytics needs."""
    hull = cv2.convexHull(np.concatenate(parts).reshape(-1, 2).astype(np.int32))[:, 0] @ (1, 1j)
    edges = np.r_[1, hull - np.roll(hull, 1)]  # the smallest lies along an edge, and an upright one always fits
    turns = (edges / np.abs(edges))[:, None]
    along, across = (hull / turns).real, (hull / turns).imag
    left, right, top, bottom = along.min(axis=1), along.max(axis=1), across.min(axis=1), across.max(axis=1)
    corners = np.c_[left + 1j * top, right + 1j * top, right + 1j * bottom, left + 1j * bottom] * turns
    xy = np.stack([corners.real, corners.imag], axis=2).round(6) + 0.0
    fits = ((xy >= 0) & (xy <= (width, height))).all(axis=(1, 2))
    return xy[np.where(fits, (right - left) * (bottom - top), np.inf).argmin()]


def run_lengths(mask: NDArray[np.uint16], values: Sequence[int]) -> list[dict[str, Any]]:
    """COCO's compressed encoding of each value, from one pass down the columns."""
    flat = mask.ravel("F")
    edges = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1, flat.size]
    order = flat[edges[:-1]].argsort(kind="stable")
    owners, runs = flat[edges[order]], np.c_[edges[order], edges[order + 1]]
    found = []
    for first, last in zip(owners.searchsorted(values), owners.searchsorted(values, "right"), strict=True):
        counts = np.diff(runs[first:last].ravel(), prepend=0, append=flat.size)
        encoded = frPyObjects({"size": mask.shape, "counts": np.trim_zeros(counts, "b").tolist()}, *mask.shape)
        found.append({"size": list(mask.shape), "counts": encoded["counts"].decode()})
    return found
