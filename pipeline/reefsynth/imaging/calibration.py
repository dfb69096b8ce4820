"""Reading a camera calibration as OpenCV or ROS saves it."""

import math
from pathlib import Path

import cv2

from reefsynth.imaging.camera import Camera
from reefsynth_library.errors import ReefsynthError

NAMES = {
    "matrix": ("camera_matrix", "cameramatrix", "k", "mtx", "m"),
    "distortion": ("distortion_coefficients", "dist_coeffs", "distcoeffs", "dist_coeff", "dist", "d"),
    "width": ("image_width", "imagewidth", "width"),
    "height": ("image_height", "imageheight", "height"),
}


def read_calibration(path: Path) -> Camera:
    try:
        text = path.read_text(encoding="utf-8-sig").lstrip()
        # ROS writes OpenCV's layout without the header that OpenCV insists on.
        text = text if text.startswith(("%YAML", "<", "{")) else "%YAML:1.0\n" + text
        storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {key.lower(): storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118 (not a dict)
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}") from None
    except (cv2.error, SystemError, UnicodeDecodeError):
        raise ReefsynthError(f"{path}: not a calibration in OpenCV's YAML, XML or JSON, saved as UTF-8") from None

    found = {}
    for what, names in NAMES.items():
        if (name := next((name for name in names if name in nodes), None)) is None:
            raise ReefsynthError(f"{path}: {names[0]} is missing; add it")
        found[what] = _numbers(nodes[name])
    matrix, terms, size = found["matrix"], found["distortion"], found["width"] + found["height"]
    fisheye = "fisheye_model" in nodes and nodes["fisheye_model"].real()
    model = nodes["distortion_model"].string() if "distortion_model" in nodes else "plumb_bob"
    if fisheye or model not in ("plumb_bob", "rational_polynomial") or len(terms) < 4 or any(terms[5:]):
        raise ReefsynthError(f"{path}: only the distortion terms k1 k2 p1 p2 k3 are supported; calibrate with those")
    if not all(map(math.isfinite, matrix + terms + size)):
        raise ReefsynthError(f"{path}: a value is not a number; write decimals with a point")
    if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0 or matrix[1] or matrix[6:] != [0, 0, 1]:
        raise ReefsynthError(f"{path}: camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1]")
    if len(size) != 2 or not (0 < matrix[2] < size[0] <= 8192 and 0 < matrix[5] < size[1] <= 8192):
        raise ReefsynthError(f"{path}: the image size must hold the principal point, and be at most 8192 a side")
    return Camera(int(size[0]), int(size[1]), matrix[0], matrix[4], matrix[2], matrix[5], (*terms, 0.0)[:5])


def _numbers(node: cv2.FileNode) -> list[float]:
    if node.isMap():
        return _numbers(node.getNode("data"))
    if node.isSeq():
        return [number for index in range(node.size()) for number in _numbers(node.at(index))]
    return [node.real() if node.isReal() or node.isInt() else math.nan]
