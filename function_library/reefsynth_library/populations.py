"""How objects differ from each other: size, state, attitude and clumps."""

import math

import numpy as np

from reefsynth_library.dice import Dice
from reefsynth_library.kinds import STATES, Kind
from reefsynth_library.objects import OBJECT, Floats, Objects
from reefsynth_library.quantity import Quantity
from reefsynth_library.regions import Region, unit_vectors

# Eastern oysters by year class: share of the bed, and mean shell height in metres.
YEAR_CLASSES = ((0.08, 0.04), (0.2, 0.062), (0.32, 0.082), (0.26, 0.103), (0.14, 0.128))
ANODE_OUT, ANODE_HEIGHTS = 0.173, (0.16, 0.24, 0.32, 0.4)  # in heights of their foundation
GOLDEN_ANGLE_RAD = math.pi * (3 - math.sqrt(5))


def population(kind: Kind, xy: Floats, size: Quantity | None, dice: Dice) -> Objects:
    """Objects of one kind at these points, each with its own size, heading and looks."""
    objects = np.zeros(len(xy), OBJECT)
    objects["kind"] = kind.number
    objects["state"] = STATES.index("live" if kind.name == "oyster" else "")
    objects["position"][:, :2] = xy
    objects["attitude"][:, 0] = dice.rng("yaw").uniform(-180, 180, len(xy))
    objects["seed"] = dice.rng("seed").integers(2**32, size=len(xy))
    objects["size"] = _sizes(kind, len(xy), size, dice.rng("size"))
    objects["burial"] = {"rock": 0.3, "shipwreck": 0.16, "turbine": 0.04, "bluerov": 0.0}.get(
        kind.name, 0.0 if kind.mesh else 0.06
    )
    return objects


def _sizes(kind: Kind, count: int, size: Quantity | None, rng: np.random.Generator) -> Floats:
    if size:
        return rng.uniform(size.low, size.high, count)
    if kind.name != "oyster":
        least, most = np.log(kind.size_m)
        return np.exp(rng.uniform(least, most, count))
    shares, heights = zip(*YEAR_CLASSES, strict=True)
    return np.minimum(rng.choice(heights, count, p=shares) * rng.lognormal(0, 0.11, count), 0.178)


def anodes_of(turbines: Objects, kind: Kind, dice: Dice) -> Objects:
    """Those that an upright foundation carries: bars that stand off its four sides, each higher than the last."""
    own = turbines[~turbines["attitude"][:, 1:].any(axis=1)].repeat(len(ANODE_HEIGHTS))
    side = np.arange(len(own)) % len(ANODE_HEIGHTS)
    yaw = own["attitude"][:, 0] + 90 * side
    xy = own["position"][:, :2] + ANODE_OUT * own["size"][:, None] * unit_vectors(np.radians(yaw))
    anodes = population(kind, xy, None, dice)
    anodes["position"][:, 2] = own["position"][:, 2] + np.take(ANODE_HEIGHTS, side) * own["size"]
    anodes["attitude"][:, 0], anodes["size"], anodes["burial"], anodes["posed"] = yaw, 0.12 * own["size"], 0, True
    return anodes


def kill(oysters: Objects, dead_share: float, clumped_share: float, rng: np.random.Generator) -> None:
    dead = rng.permutation(len(oysters))[: round(dead_share * len(oysters))]
    states = [STATES.index(state) for state in ("gaping", "box", "valve")]
    oysters["state"][dead] = rng.choice(states, len(dead), p=(0.1, 0.25, 0.65))
    # A loose valve cannot stand in a clump, so there are no more of them than the clumps leave room for.
    valves = np.flatnonzero(oysters["state"] == STATES.index("valve"))
    oysters["state"][valves[len(oysters) - round(clumped_share * len(oysters)) :]] = STATES.index("box")


def clump(oysters: Objects, share: float, region: Region, rng: np.random.Generator) -> None:
    """Gather some oysters into clumps of 2 to 15, hinges together and bills fanning up and outward."""
    paired = np.flatnonzero(oysters["state"] != STATES.index("valve"))
    members = paired[: round(share * len(oysters))]
    if not (count := len(members)):
        return
    firsts = np.r_[0, np.cumsum(np.clip(rng.poisson(7, count), 2, 15))]
    owner = np.searchsorted(firsts, np.arange(count), side="right") - 1
    rank = np.arange(count) - firsts[owner]
    # Seeds of a sunflower: each shell gets room of its own, and the outer ones lean most.
    outward = rng.uniform(0, math.tau, count)[owner] + rank * GOLDEN_ANGLE_RAD + rng.normal(0, 0.2, count)
    pitch = np.clip(88 - 13 * np.sqrt(rank) + rng.normal(0, 8, count), 25, 88)
    reach = 0.017 * np.sqrt(rank) + oysters["size"][members] / 2 * np.cos(np.radians(pitch))
    centre = oysters["position"][members[firsts[owner]], :2]
    offset = reach[:, None] * unit_vectors(outward)
    # A clump at the edge leans inward, so that the bed keeps to its area.
    inside = region.contains(centre + offset)
    mirrored = region.contains(centre - offset) & ~inside
    outward += math.pi * mirrored
    oysters["position"][members, :2] = centre + offset * (inside * 1.0 - mirrored)[:, None]
    roll = rng.normal(0, 35, count) + 180 * rng.integers(2, size=count)
    oysters["attitude"][members] = np.c_[np.degrees(outward), pitch, roll]
    oysters["cemented"][members] = True
