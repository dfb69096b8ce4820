"""Route shapes, and the route that is flown when the user gives none."""

import math
from dataclasses import replace
from itertools import takewhile

import numpy as np

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft, Leg
from reefsynth_library.errors import SceneError
from reefsynth_library.kinds import KINDS
from reefsynth_library.objects import Floats, Objects, of_kind
from reefsynth_library.regions import Region, unit_vectors

MAX_ROUTE_M = 50_000
TOUR_STOPS = 12


def standoff_m(size_m: float) -> float:
    """The distance from an object's centre at which it is seen whole and the vehicle is clear of it."""
    return 0.6 + 0.85 * float(size_m)


def circle(centre: Floats, radius_m: float, start_rad: float, laps: float) -> Floats:
    steps = math.ceil(abs(laps) * max(72, math.tau * radius_m / 0.05))
    return centre + radius_m * unit_vectors(start_rad + np.linspace(0, math.tau * laps, steps + 1))


def lanes(region: Region, spacing_m: float) -> Floats:
    """The corners of a lawnmower pattern, with lanes along the longer side."""
    along = int(region.sides[1] > region.sides[0])
    count = int(region.sides[1 - along] / spacing_m + 1e-6) + 1
    offsets = np.repeat((np.arange(count) - (count - 1) / 2) * spacing_m, 2)
    half = region.sides[along] / 2
    reach = np.sqrt(np.maximum(half**2 - offsets**2, 0)) if region.disc else half
    corners = np.c_[reach * np.resize([-1, 1, 1, -1], 2 * count), offsets]
    return region.turned(region.centre + (corners[:, ::-1] if along else corners))


def landmark(objects: Objects) -> Objects:
    """The object that a default route circles, if one outweighs the rest: an array of one or none."""
    large = objects[of_kind(objects, "shipwreck", "bluerov", "turbine")]
    lone = objects if len(objects) == 1 else large
    star = lone[np.argsort(-lone["size"])[:1]]
    if len(star) and (oysters := of_kind(objects, "oyster")).any():
        away = np.median(np.hypot(*(objects["position"][oysters, :2] - star["position"][0, :2]).T))
        return star[: int(away <= standoff_m(star["size"][0]))]  # circling it would miss oysters that lie elsewhere
    return star


def subjects(objects: Objects) -> Objects:
    """What the photos are of: oysters where there are any."""
    oysters = objects[of_kind(objects, "oyster")]
    return oysters if len(oysters) else objects


def default_leg(draft: Draft, lead_m: float, rng: np.random.Generator) -> Leg:
    """A leg that looks at the objects. The camera's axis meets the seabed `lead_m` ahead of the vehicle."""
    label, holds, start_rad = "the default route", dict(draft.holds), rng.uniform(0, math.tau)
    if len(star := landmark(draft.objects)):
        centre, size = star["position"][0, :2], star["size"][0]
        small = size < KINDS["coral"].size_m[0]
        radius = max(lead_m, 0.05) if small else standoff_m(size)
        return Leg(label, circle(centre, radius, start_rad, 0.97), holds, centre, stated=False, may_close_in=True)
    if not len(draft.objects):
        return Leg(label, draft.bot_xy + np.outer([0, 5], unit_vectors(start_rad)), holds, stated=False)
    xy = subjects(draft.objects)["position"][:, :2]
    region = Region.holding(xy)
    if region.sides.max() < max(1.0, 2.5 * lead_m):
        radius = max(lead_m, region.sides.max() / 4, 0.05)
        return Leg(label, circle(region.centre, radius, start_rad, 0.97), holds, region.centre, stated=False)
    if len(xy) > 5 * TOUR_STOPS:  # keep off the edge of a bed, where the camera would look out of it
        inner = Region.around(region.centre, *np.maximum(region.sides - 2 * lead_m - 0.3, region.sides / 2))
        xy = xy[inner.contains(xy)] if inner.contains(xy).sum() >= TOUR_STOPS else xy
    stops = _nearest_first(xy[rng.permutation(len(xy))[:TOUR_STOPS]])
    approach = (stops[0] - stops[1]) / max(math.dist(*stops[:2]), 1e-9)
    return Leg(label, np.vstack([stops[0] + lead_m * approach, stops]), holds, stated=False)


def _nearest_first(points: Floats) -> Floats:
    order, left = [int(points[:, 0].argmin())], set(range(len(points)))
    while left := left - {order[-1]}:
        order.append(min(left, key=lambda index: math.dist(points[index], points[order[-1]])))
    return points[order]


def legs_of(draft: Draft, lead_m: float, dice: Dice) -> list[Leg]:
    # "From A to B, at 2 m": a hold that comes after the last leg, or on the first move, reaches back.
    starts_at_a_point = len(draft.legs) > 1 and len(draft.legs[0].xy) == 1
    first_move = draft.legs[1].holds if starts_at_a_point else {}
    late = {name: draft.holds[name] for name in draft.trailing}
    legs = [replace(leg, holds=late | first_move | leg.holds) for leg in draft.legs]
    for name in late.keys() & (legs[0].holds.keys() if legs else set()):
        if all(leg.holds[name] != late[name] for leg in legs):  # each has its own, so this corrects the last
            corrected = legs[-1].holds[name]
            for leg in takewhile(lambda leg: leg.holds[name] == corrected, reversed(legs)):  # noqa: B023
                leg.holds[name] = late[name]
    parked = len(legs) == 1 and len(legs[0].xy) == 1
    if not legs or (parked and not {"yaw", "target"} & draft.holds.keys()):
        legs.append(default_leg(draft, lead_m, dice.rng("route")))
    return [_with_target(leg, draft) for leg in legs]


def logged_leg(draft: Draft, xy: Floats) -> Leg:
    if draft.legs:
        raise SceneError(f"{draft.legs[0].label} sets a route, and so does the logged track; leave out one")
    return _with_target(Leg("the track", xy, draft.holds), draft)


def _with_target(leg: Leg, draft: Draft) -> Leg:
    return replace(leg, facing=draft.targets[int(leg.holds["target"])]) if "target" in leg.holds else leg
