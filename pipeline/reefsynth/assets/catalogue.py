"""Every prototype mesh, by number. Objects are stretched and tinted instances of these."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reefsynth.assets import benthos, bivalves, foundation, imported, vessels
from reefsynth.assets.mesh import Mesh
from reefsynth.files import fingerprint
from reefsynth_library.dice import stable_seed
from reefsynth_library.kinds import KINDS, STATES, Kinds
from reefsynth_library.objects import Floats, Objects, of_kind

Maker = Callable[[int, np.random.Generator], Mesh]


def _oyster(state: str, form: int, rng: np.random.Generator) -> Mesh:
    return bivalves.oyster(state, slender=bool(form & 1), fouled=bool(form & 2), rng=rng)


# How many forms each family has, and how to make one. Oysters come in fours: round or slender, clean or barnacled.
OYSTER_FORMS = {"live": 32, "gaping": 4, "box": 8, "valve": 20}
FAMILIES: dict[str, tuple[int, Maker]] = {
    **{state: (count, partial(_oyster, state)) for state, count in OYSTER_FORMS.items()},
    "rock": (8, lambda _, rng: benthos.rock(rng)),
    "grass": (8, lambda _, rng: benthos.grass(rng)),
    "coral": (8, benthos.coral),
    "shipwreck": (2, lambda _, rng: vessels.shipwreck(rng)),
    "bluerov": (1, lambda _, rng: vessels.bluerov()),
    "mussel": (4, lambda _, rng: bivalves.mussel(rng)),
    "clam": (4, lambda _, rng: bivalves.clam(rng)),
    "stone": (8, lambda _, rng: benthos.rock(rng, 28, rng.uniform(0.3, 1))),
    "turbine": (1, lambda _, rng: foundation.turbine(rng)),
    "anode": (3, lambda _, rng: foundation.anode(rng)),
    "pebble": (8, lambda _, rng: benthos.rock(rng, 9, 0.7)),
    "chip": (8, lambda _, rng: benthos.chip(rng)),
    "clod": (4, lambda _, rng: benthos.clod(rng)),
    "alga": (4, benthos.alga),
    "sponge": (2, lambda _, rng: benthos.sponge(rng)),
}
FORMS = [(family, index) for family, (count, _) in FAMILIES.items() for index in range(count)]
FIRST = {family: FORMS.index((family, 0)) for family in FAMILIES}
OPENWORK = ("grass", "coral", "shipwreck", "bluerov", "turbine", "anode")  # too thin to coarsen
SEABED = len(FORMS)  # the seabed's tile is one more prototype

# Imported meshes take the numbers after that, as this process meets them.
_imported: dict[str, tuple[int, Mesh]] = {}
_numbering = threading.Lock()


def _imported_form(path: Path) -> int:
    with _numbering:
        if (key := fingerprint(path)) not in _imported:
            _imported[key] = SEABED + 1 + len(_imported), imported.read_mesh(path).normalised()
        return _imported[key][0]


def prototype(form: int) -> Mesh:
    if form > SEABED:
        return list(_imported.values())[form - SEABED - 1][1]
    family, index = FORMS[form]
    return FAMILIES[family][1](index, np.random.default_rng(stable_seed(family, index))).normalised()


@dataclass(frozen=True)
class Proxy:
    """A prototype's rough shape, for piling and for silhouettes."""

    mesh: Mesh
    half_extent: Floats
    radius: float


@cache
def proxy(form: int) -> Proxy:
    mesh = prototype(form)
    rough = mesh.coarse(1 / 64) if form > SEABED else mesh if FORMS[form][0] in OPENWORK else mesh.coarse(1 / 16)
    return Proxy(rough, mesh.vertices.max(axis=0), float(np.linalg.norm(mesh.vertices, axis=1).max()))


def packed_proxies(forms: NDArray[np.integer]) -> tuple[Floats, NDArray[np.int32], NDArray[np.int64]]:
    """These forms' proxies end to end, for compiled loops: vertices, triangles and (form + 1, 2) offsets into both."""
    meshes = {int(form): proxy(int(form)).mesh for form in np.unique(forms)}
    sizes = np.zeros((max(meshes, default=0) + 2, 2), np.int64)
    for form, mesh in meshes.items():
        sizes[form + 1] = len(mesh.vertices), len(mesh.triangles)
    vertices = np.concatenate([np.zeros((0, 3)), *(mesh.vertices for mesh in meshes.values())])
    triangles = np.concatenate([np.zeros((0, 3), np.int32), *(mesh.triangles for mesh in meshes.values())])
    return vertices, triangles, np.cumsum(sizes, axis=0)


def chance(objects: Objects, stream: int) -> Floats:
    """A number from 0 to 1 for each object that depends on its seed alone."""
    mixed = (objects["seed"].astype(np.uint64) + np.uint64(stream << 32)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(40)) / 2**24


def shape(objects: Objects, fouling: float, kinds: Kinds) -> None:
    """Choose each object's form and stretch, in place."""
    own = {name: (_imported_form(kind.mesh), 1) for name, kind in kinds.items() if kind.mesh}
    families = [own.get(name) or (FIRST[name], FAMILIES[name][0]) for name in [*STATES[1:], *list(kinds)[1:]]]
    family = np.where(objects["state"], objects["state"] - 1, objects["kind"] + (len(STATES) - 2))
    first, count = np.array(families).T[:, family]
    index = (chance(objects, 0) * count).astype(int)
    slender = chance(objects, 1) < np.where(objects["cemented"], 0.85, 0.3)
    barnacled = chance(objects, 2) < 0.55 * fouling
    objects["form"] = first + np.where(objects["state"], index // 4 * 4 + slender + 2 * barnacled, index)
    stretch = np.c_[np.ones(len(objects)), 0.87 + 0.2 * chance(objects, 3), 0.8 + 0.35 * chance(objects, 4)]
    stretch[of_kind(objects, *OPENWORK, "clam") | (objects["kind"] >= len(KINDS))] = 1
    objects["scale"] = objects["size"][:, None] * stretch
    forms, which = np.unique(objects["form"], return_inverse=True)
    shapes = [proxy(int(form)) for form in forms]
    objects["half_extent"] = np.reshape([each.half_extent for each in shapes], (-1, 3))[which] * objects["scale"]
    objects["radius"] = np.array([each.radius for each in shapes])[which] * objects["scale"].max(axis=1)
