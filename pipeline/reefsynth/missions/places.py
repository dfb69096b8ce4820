"""A mission's scene, and the places in it that plans can name."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from reefsynth.authoring import shorthand
from reefsynth.authoring.checks import validated
from reefsynth.authoring.naming import kinds_named
from reefsynth.missions.ontology import Ontology
from reefsynth.vehicle_file import read_vehicle
from reefsynth.world import build_scene
from reefsynth_library.functions import piloting
from reefsynth_library.kinds import KINDS
from reefsynth_library.objects import Floats, Objects, half_heights, of_kind, rotation_matrices
from reefsynth_library.regions import Region
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec

WATER = "set_water(depth=7)"  # a monopile of the usual size just breaks this surface
WRECK = "put_object(kind=shipwreck, at=(0, 14))"
LAUNCH_WITHIN_M = 20  # of the seabed, where a DVL has a lock
LAUNCH_OFF_M, LAUNCH_DEPTH_M, LEAST_SEARCH_M = 2.5, 1.0, 10


@dataclass(frozen=True, eq=False)
class Place:
    kind: str  # the label of its class in the ontology
    position: Floats
    depth_m: float  # of its lowest point
    body: Objects | None = None  # the one object that it is
    region: Region | None = None


def parked(spec: Spec) -> Scene:
    """The scene before the dive, with the vehicle where it can meet no object."""
    calls = shorthand.parse("set_bot_position(at=(-40, -40, 0.3)); set_yaw(angle=0)")
    return build_scene(spec.extended(validated(calls, spec)), spec.layout_seed(0, 0), fixed=True)


def staged(ontology: Ontology, types: Sequence[str], text: str, own: Spec | None, file: Path, seed: int) -> Spec:
    """The user's scene without its route, or else one for these mission types, with the water and the sensors fixed."""
    calls = dict.fromkeys(chain(*(ontology.mission_types[name].scene.split("; ") for name in types)))
    scene = "; ".join([*filter(None, calls), WATER])
    if "shipwreck" in (named := kinds_named(text, KINDS)):
        alone = "kind=turbine" in scene and not {"turbine", "anode"} & set(named) and "anode_testing" not in types
        scene = scene.replace("kind=turbine", "kind=shipwreck") if alone else f"{scene}; {WRECK}"
    spec = own or Spec(seed=seed, program=validated(shorthand.parse(scene), Spec(program=[])))
    kept = [
        call
        for call in spec.program
        if type(call).__module__ != piloting.__name__ and not isinstance(call, piloting.Move)
    ]
    spec = spec.extended([], program=kept, description=text, track=None, vehicle=file)
    vehicle = read_vehicle(file)

    first = parked(spec)
    water, over_ground = first.variant(0)[0], not of_kind(first.objects, "turbine", "shipwreck").any()
    wanted = {each.type: True for each in vehicle.sensors.values() if each.type != "sonar" or "sonar_search" in types}
    depth_m = water.depth_m if first.said_water.depth else max(water.depth_m, 4)
    visibility_m = water.visibility_m if first.said & {"visibility", "clarity", "jerlov"} else 6
    fixed: list[Any] = [
        {"function": "set_water", "depth": round(depth_m, 2), "visibility": round(visibility_m, 2)},
        {"function": "set_sensors", **wanted},
        {"function": "set_motion", "motion": "dynamic"},
    ]
    fixed += [{"function": "set_lamps", "on": True}] * bool(vehicle.lamps and "on" not in first.said)
    if not first.said & {"tilt", "down", "looking"} and any(
        eye.tilt is None for eye in vehicle.cameras.values() if eye.record
    ):
        fixed.append(
            {"function": "set_camera", "tilt": -70 if over_ground else -25 if "oyster_survey" in types else -10}
        )
    return spec.extended(fixed)


def places_of(scene: Scene, ontology: Ontology) -> dict[str, Place]:
    """The largest structure, each anode, the bed, the whole area and where the vehicle is launched."""
    objects, surface_m, places = scene.objects, scene.sea.depth_m, {}
    kinds = np.array([ontology.place_kinds.get(name, "") for name in scene.kinds])[objects["kind"]]

    def stretch(kind: str, region: Region) -> Place:
        position = np.r_[region.centre, scene.seabed.height(region.centre)]
        return Place(kind, position, surface_m - float(position[2]), region=region)

    for kind in (str(each) for each in np.unique(kinds) if each):
        own = objects[kinds == kind]
        own = own[own["position"][:, 2] < surface_m - LAUNCH_DEPTH_M / 2] if ontology.is_a(kind, "spot") else own
        if ontology.is_a(kind, "bed"):
            places[kind] = stretch(kind, Region.holding(own["position"][:, :2]))
            continue
        one = ontology.is_a(kind, "target")
        for number, i in enumerate([own["size"].argmax()] if one else range(len(own)), 1):
            foot: Any = max(
                own["position"][i, 2] - half_heights(own[[i]])[0], scene.seabed.height(own["position"][i, :2])
            )
            places[kind if one else f"{kind}_{number}"] = Place(
                kind, own["position"][i], surface_m - float(foot), own[[i]]
            )
    loose = objects[kinds == ""] if "structure" in places and (kinds == "").any() else objects
    covered = Region.holding(loose["position"][:, :2] if len(loose) else np.zeros((1, 2)))
    places["area"] = stretch("area", Region.around(covered.centre, *np.maximum(covered.sides, LEAST_SEARCH_M)))

    first = main_target(places)
    if first.body is not None:
        xy = first.position[:2] + rotation_matrices(first.body["attitude"][0] * (1, 0, 0))[:2, 1] * (
            footprint(first.body)[1] + LAUNCH_OFF_M
        )
    else:
        xy = first.position[:2] - (first.region.sides / 2 if first.region else 0)
    ground = float(scene.seabed.height(xy))
    z = min(max(surface_m - LAUNCH_DEPTH_M, (surface_m + ground) / 2), ground + LAUNCH_WITHIN_M)
    return places | {"start": Place("start", np.r_[xy, z], surface_m - z)}


def main_target(places: dict[str, Place]) -> Place:
    return places.get("structure") or places.get("bed") or places["area"]


def footprint(body: Objects) -> Floats:
    """Half its length and half its beam, seen from above."""
    return np.abs(rotation_matrices(body["attitude"][0] * (0, 1, 1))[:2]) @ body["half_extent"][0]
