"""Formats with a folder for each pass of a camera: MOTChallenge tracks, and TUM and COLMAP poses."""

import json
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from reefsynth.dataset.exports.detection import write_lines
from reefsynth.dataset.exports.selection import Selection, Shot
from reefsynth.dataset.sample import camera_of, pose_of, read_picture, read_sample

TUM_PER_MM = 5
POINTS_PER_IMAGE = 400


def _spaced(*numbers: float) -> str:
    return " ".join(f"{number:.12g}" for number in numbers)


def mot(selection: Selection, root: Path) -> None:
    for name, shots in selection.sequences():
        first, lines = shots[0].row, []
        folder = root / first["split"] / name
        for number, shot in enumerate(shots, 1):
            shot.put_image(folder / "img1" / f"{number:06}.jpg")
            lines += [  # frames, pixels and classes count from 1
                f"{number},{label['object_id']},{label['x'] + 1},{label['y'] + 1},{label['w']},{label['h']},"
                f"1,{label['class'] + 1},{label['visible_fraction']:.4f}"
                for label in shot.labels.to_pylist()
            ]
        write_lines(folder / "gt" / "gt.txt", lines)
        write_lines(folder / "gt" / "labels.txt", selection.classes)
        rate = max(1, round((len(shots) - 1) / (shots[-1].row["t"] - first["t"] or np.inf)))
        info = {"name": name, "imDir": "img1", "frameRate": rate, "seqLength": len(shots)}
        info |= {"imWidth": first["width"], "imHeight": first["height"], "imExt": ".jpg"}
        write_lines(folder / "seqinfo.ini", ["[Sequence]", *(f"{key}={said}" for key, said in info.items())])


def tum(selection: Selection, root: Path) -> None:
    for name, shots in selection.sequences():
        (folder := root / name).joinpath("depth").mkdir(parents=True)
        poses, images, depths = ["# timestamp tx ty tz qx qy qz qw"], [], []
        for shot in shots:
            time, parts = f"{shot.row['t']:.6f}", ("x", "y", "z", "qx", "qy", "qz", "qw")
            shot.put_image(folder / (image := f"rgb/{shot.name}.jpg"))
            depth = read_picture(shot.root / shot.row["depth"])
            depth = depth * TUM_PER_MM * (depth <= 65535 // TUM_PER_MM)
            cv2.imencode(".png", depth)[1].tofile(folder / f"depth/{shot.name}.png")
            poses.append(f"{time} {_spaced(*(shot.row[f'cam_{part}'] for part in parts))}")
            images.append(f"{time} {image}")
            depths.append(f"{time} depth/{shot.name}.png")
        pairs = map(" ".join, zip(images, depths, strict=True))
        for file, lines in {"groundtruth": poses, "rgb": images, "depth": depths, "associations": pairs}.items():
            write_lines(folder / f"{file}.txt", lines)
        write_lines(folder / "camera.json", [json.dumps(asdict(camera_of(shots[0].row)), indent=1)])


def colmap(selection: Selection, root: Path) -> None:
    """COLMAP's poses are world to camera, and its first pixel's centre is at (0.5, 0.5)."""
    for name, shots in selection.sequences():
        images: list[str] = []
        points: list[str] = []
        for number, shot in enumerate(shots, 1):
            shot.put_image(root / name / "images" / f"{shot.name}.jpg")
            view = np.linalg.inv(pose_of(shot.row))
            turn = Rotation.from_matrix(view[:3, :3]).as_quat(scalar_first=True)
            seen = []
            for place, (pixel, point) in enumerate(_surface_points(shot)):
                points.append(f"{len(points) + 1} {_spaced(*point)} 0 {number} {place}")
                seen.append(_spaced(*pixel, len(points)))
            images += [f"{number} {_spaced(*turn, *view[:3, 3])} 1 {shot.name}.jpg", " ".join(seen)]
        camera = camera_of(shots[0].row)
        model, terms = ("FULL_OPENCV", 8) if camera.distortion[4] else ("OPENCV", 4)
        model, terms = (model, terms) if any(camera.distortion) else ("PINHOLE", 0)
        lens = _spaced(camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5, *(*camera.distortion, 0, 0, 0)[:terms])
        cameras = [f"1 {model} {camera.width} {camera.height} {lens}"]
        for file, lines in {"cameras": cameras, "images": images, "points3D": points}.items():
            write_lines(root / name / "sparse" / "0" / f"{file}.txt", lines)


def _surface_points(shot: Shot) -> list[tuple[np.ndarray, np.ndarray]]:
    """Some pixels, each with its position and colour: Gaussian splatting starts from these."""
    sample = read_sample(shot.root, shot.row, shot.labels)
    hits = np.argwhere(sample.depth > 0)
    hits = np.random.default_rng(shot.row["frame"]).choice(hits, min(len(hits), POINTS_PER_IMAGE), replace=False)
    where = tuple(hits.T)
    return list(zip(hits[:, ::-1] + 0.5, np.c_[sample.points()[where], sample.image[where]], strict=True))
