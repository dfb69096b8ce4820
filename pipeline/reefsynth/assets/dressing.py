"""What is drawn for a scene: its objects, and the unlabelled chips, pebbles, mounds and growth that dress them."""

from functools import lru_cache

import numpy as np

from reefsynth.assets.catalogue import FAMILIES, FIRST, FORMS, chance, proxy
from reefsynth.assets.mesh import noise
from reefsynth_library.dice import stable_seed
from reefsynth_library.objects import OBJECT, Floats, Objects, half_heights, of_kind, rotation_matrices
from reefsynth_library.seabed import Seabed

# Pieces of seabed are real geometry only this near the vehicle. Farther off, the seabed's texture stands in.
NEAR_M = 2
LITTER_FORMS = [form for form, (family, _) in enumerate(FORMS) if family in ("chip", "pebble", "clod")]


def growth(objects: Objects, seabed: Seabed) -> Objects:
    """Tufts of alga and sponge on shells, rocks and wrecks."""
    hosts = objects[of_kind(objects, "oyster", "rock", "stone")]
    tufted = hosts[chance(hosts, 10) < 0.3 * seabed.fouling**3]
    tufts = tufted.copy()
    tufts["position"][:, 2] += half_heights(tufted) * np.where(tufted["cemented"], 0.1, 0.6)
    tufts["position"][:, :2] += (np.c_[chance(tufted, 11), chance(tufted, 12)] - 0.5) * 0.7 * tufted["size"][:, None]
    sponge = chance(tufted, 13) < 0.08
    # One alga dominates a site.
    alga = FIRST["alga"] + (seabed.seed + (chance(tufted, 14) < 0.2)) % FAMILIES["alga"][0]
    size = np.where(sponge, 0.6, 1) * (0.04 + 0.12 * chance(tufted, 15) ** 2)
    tufts = _pieces(tufts, np.where(sponge, FIRST["sponge"] + tufted["seed"] % 2, alga), size)
    return np.concatenate([tufts, *(_overgrowth(wreck, seabed) for wreck in objects[of_kind(objects, "shipwreck")])])


def _overgrowth(wreck: Objects, seabed: Seabed) -> Objects:
    """Weed and sponge in patches on a wreck's timbers."""
    rng, mesh = np.random.default_rng(wreck["seed"]), proxy(int(wreck["form"])).mesh
    corners = mesh.vertices[mesh.triangles]
    area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    weight = area * np.exp(1.3 * noise(corners[:, 0], 9, rng) + 7 * corners[:, 0, 2])
    tufts: Objects = np.zeros(int(1100 * seabed.fouling), OBJECT)
    chosen = corners[rng.choice(len(corners), len(tufts), p=weight / weight.sum())]
    spots = (chosen * rng.dirichlet((1, 1, 1), len(tufts))[..., None]).sum(axis=1)
    tufts["position"] = spots * wreck["scale"] @ rotation_matrices(wreck["attitude"]).T + wreck["position"]
    tufts["seed"] = rng.integers(2**32, size=len(tufts))
    form = np.where(chance(tufts, 13) < 0.2, FIRST["sponge"], FIRST["alga"] + tufts["seed"] % FAMILIES["alga"][0])
    return _pieces(tufts, form, wreck["size"] * 0.027 * rng.lognormal(0, 0.4, len(tufts)))


def squares_near(vehicle: Floats) -> list[tuple[int, int]]:
    x, y = (
        np.floor(vehicle[:2] + 1e-9).astype(int).tolist()
    )  # so that rounding cannot part two cameras at a whole metre
    steps = range(-NEAR_M, NEAR_M + 1)
    return [(x + east, y + north) for east in steps for north in steps]


def litter(bed: Seabed, vehicle: Floats) -> Objects:
    return np.concatenate([square_metre(bed, *square) for square in squares_near(vehicle)])


@lru_cache(maxsize=256)
def square_metre(bed: Seabed, x: int, y: int) -> Objects:
    # By family: pieces a square metre, their usual size, and how far their centre stands up, in sizes.
    recipe = {
        "chip": (260 * bed.shell_hash**2, 0.013, 0.06),
        "pebble": (420 if bed.material == "gravel" else 3, 0.017, 0.1),
        "clod": (30 if bed.material == "mud" else 6, 0.13, 0.035),
    }
    found, rng = [], np.random.default_rng(stable_seed(bed.seed, x, y))
    for family, (density, usual_m, proud) in recipe.items():
        pieces: Objects = np.zeros(rng.poisson(density), OBJECT)
        xy, size = rng.random((len(pieces), 2)) + np.array([x, y]), usual_m * rng.lognormal(0, 0.35, len(pieces))
        pieces["position"] = np.c_[xy, bed.height(xy) + proud * size]
        pieces["seed"] = rng.integers(2**32, size=len(pieces))
        found.append(_pieces(pieces, FIRST[family] + pieces["seed"] % FAMILIES[family][0], size))
    return np.concatenate(found)


def _pieces(pieces: Objects, form: np.ndarray, size: Floats) -> Objects:
    pieces["id"], pieces["form"], pieces["size"], pieces["radius"] = 0, form, size, size
    pieces["scale"] = size[:, None]
    pieces["attitude"] = np.outer(chance(pieces, 16), (360, 0, 0))
    return pieces
