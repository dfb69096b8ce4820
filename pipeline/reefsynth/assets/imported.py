"""The meshes of imported kinds: PLY files in metres, with x forward, z up and a colour at each vertex."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np

from reefsynth.assets.mesh import Mesh
from reefsynth.files import fingerprint, replacing, write_text
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.kinds import KINDS, Kinds, imported_kind
from reefsynth_library.spec import Spec

FOLDER = "kinds"
GRIP = 0.35  # silt and fouling take less hold than on shell, so that a model keeps its own look


def read_mesh(path: Path) -> Mesh:
    return _read_mesh(path, fingerprint(path))


@cache
def _read_mesh(path: Path, _version: str) -> Mesh:
    import trimesh  # slow to import, and most scenes have no use for it

    try:
        mesh = trimesh.load_mesh(path, file_type="ply", process=False, skip_materials=True)
        if not (len(mesh.faces) and 0 < mesh.extents.max() < np.inf):
            raise ValueError("it has no surface")
    except Exception as error:  # the parser raises whatever it trips on
        raise ReefsynthError(f"{path}: not a mesh from `reefsynth import` ({error}); import it again") from None
    colours = np.full((len(mesh.vertices), 5), (0, 0, 0, GRIP, 1), np.float32)
    colours[:, :3] = np.clip((mesh.visual.vertex_colors[:, :3] / 255) ** 2.2, 0.004, 0.9)
    return Mesh(np.asarray(mesh.vertices), np.asarray(mesh.faces, np.int32), colours)


def kinds_of(meshes: dict[str, Path]) -> Kinds:
    return KINDS | {
        name: imported_kind(number, name, path, tuple(np.ptp(read_mesh(path).vertices, axis=0).tolist()))
        for number, (name, path) in enumerate(meshes.items(), len(KINDS))
    }


def library(specs: Path) -> dict[str, Path]:
    """The kinds that have been imported into a folder of specs."""
    meshes = sorted((specs / FOLDER).glob("[a-z]*.ply"))
    return {path.stem: path.resolve() for path in meshes if "-" not in path.stem}


def save_with_files(spec: Spec, path: Path) -> None:
    """Write a spec with copies of its meshes and other files beside it, so that its folder can be moved."""

    def copied(name: str, file: Path) -> Path:
        folder = FOLDER if spec.kinds.get(name) == file else "files"
        if not (copy := path.parent / folder / f"{name}-{fingerprint(file)}{file.suffix}").exists():
            with replacing(copy) as scratch:
                shutil.copyfile(file, scratch)
        return copy

    write_text(path, spec.without_unused_kinds().relinked(copied).dumps(path.parent))
