"""Turning a user's glTF, OBJ, STL or PLY file into the mesh of a new kind."""

import codecs
import io
from pathlib import Path

import numpy as np
import trimesh

from reefsynth.assets.imported import FOLDER
from reefsynth.files import replacing
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.quantity import Measure
from reefsynth_library.spec import new_kind_name

Axis = str  # such as "y" or "-z"
# Each format's usual up and forward. glTF lays them down, and OBJ is as Blender and most modellers write it.
USUAL_AXES: dict[str, tuple[Axis, Axis]] = {
    ".glb": ("y", "z"),
    ".gltf": ("y", "z"),
    ".obj": ("y", "z"),
    ".stl": ("z", "x"),
    ".ply": ("z", "x"),
}
SIZE = Measure("m", 0.005, 50, fixed=True)
MAX_BYTES, MAX_TRIANGLES = 500_000_000, 3_000_000
FINE_ENOUGH = 150_000  # triangles
EDGES_ACROSS = 100  # colours live at the vertices, so edges are cut to this share of the model


def import_model(source: Path, specs: Path, name: str, size: str | None, up: Axis | None, forward: Axis | None) -> Path:
    """Write it under the folder of specs. `size` is its longest side, which only glTF, in metres, may leave out."""
    try:
        suffix, name = source.suffix.lower(), new_kind_name(name)
        if suffix not in USUAL_AXES:
            raise ValueError(f"a model has to be one of {', '.join(USUAL_AXES)}")
        if not (size or suffix in (".glb", ".gltf")):
            raise ValueError('this format has no units; give its longest side, such as --size "30 cm"')
        rotation = _to_body(up or USUAL_AXES[suffix][0], forward, USUAL_AXES[suffix][1])
        size_m = float(SIZE.parse(size)) if size else None
        mesh = _read(source)
        if not (size_m or SIZE.least <= mesh.extents.max() <= SIZE.most):
            raise ValueError(f"it is {mesh.extents.max():g} m long, outside {SIZE.least} to {SIZE.most}; give --size")
    except ValueError as error:
        raise ReefsynthError(f"{source}: {error}") from None
    scale = size_m / mesh.extents.max() if size_m else 1
    mesh.vertices = (mesh.vertices - mesh.bounds.mean(axis=0)) @ rotation.T * scale
    with replacing(target := specs / FOLDER / f"{name}.ply") as scratch:
        mesh.export(scratch, file_type="ply")
    return target


def _to_body(up: Axis, forward: Axis | None, usual: Axis) -> np.ndarray:
    forward = forward or (usual if usual != up[-1] else "x" if usual != "x" else "y")
    if up[-1] == forward[-1]:
        raise ValueError("--up and --forward have to be different axes")
    z, x = (np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1) for axis in (up, forward))
    return np.array([x, np.cross(z, x), z])


def _read(source: Path) -> trimesh.Trimesh:
    if source.stat().st_size > MAX_BYTES:
        raise ValueError(f"over {MAX_BYTES:,} bytes; decimate it first")
    try:
        content, kind = source.read_bytes(), source.suffix[1:].lower()
        if kind == "obj":  # the parser skips a line with a byte-order mark or tabs, which renumbers the vertices
            content = content.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ")
        parts = trimesh.load_scene(io.BytesIO(content), kind, trimesh.resolvers.FilePathResolver(str(source))).dump()
    except Exception as error:  # the parsers raise whatever they trip on
        raise ValueError(f"cannot be read ({error!r}); export it again, with its .bin or .mtl beside it") from None
    meshes = [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces) and part.area > 0]
    if not meshes:
        raise ValueError("it holds no surface; export it as triangles, with no compression, and not as points")
    if (count := sum(len(mesh.faces) for mesh in meshes)) > MAX_TRIANGLES:
        raise ValueError(f"{count:,} triangles is above the limit of {MAX_TRIANGLES:,}; decimate it first")
    edge = np.ptp(np.concatenate([mesh.bounds for mesh in meshes]), axis=0).max() / EDGES_ACROSS
    while sum(len(mesh.faces) for mesh in meshes) < FINE_ENOUGH and any(len(_coarse(mesh, edge)) for mesh in meshes):
        meshes = [_refined(mesh, edge) for mesh in meshes]
    return trimesh.util.concatenate([_painted(mesh) for mesh in meshes])


def _coarse(mesh: trimesh.Trimesh, edge: float) -> np.ndarray:
    lengths = np.linalg.norm(mesh.triangles - np.roll(mesh.triangles, 1, axis=1), axis=2)
    return np.flatnonzero(lengths.max(axis=1) > edge)


def _refined(mesh: trimesh.Trimesh, edge: float) -> trimesh.Trimesh:
    """With each long triangle cut in four, and its texture coordinates or colours kept."""
    uv = getattr(mesh.visual, "uv", None)
    carried = uv if uv is not None else _painted(mesh).visual.vertex_colors
    columns, faces = trimesh.remesh.subdivide(np.c_[mesh.vertices, carried], mesh.faces, _coarse(mesh, edge))
    if uv is None:
        return trimesh.Trimesh(columns[:, :3], faces, vertex_colors=columns[:, 3:].astype(np.uint8), process=False)
    visual = trimesh.visual.TextureVisuals(columns[:, 3:], mesh.visual.material)
    return trimesh.Trimesh(columns[:, :3], faces, visual=visual, process=False)


def _painted(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """With an sRGB colour at each vertex, from its texture, its material or its own colours."""
    if not isinstance(mesh.visual, trimesh.visual.TextureVisuals):
        colours = mesh.visual.vertex_colors
    elif (colours := mesh.visual.material.to_color(mesh.visual.uv)) is None:
        colours = mesh.visual.material.main_color
    colours = np.broadcast_to(colours, (len(mesh.vertices), 4)).copy()
    return trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=colours, process=False)
