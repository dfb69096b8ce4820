"""A finished scene: objects, seabed, light, camera and the dive through it."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, takewhile

import numpy as np

from reefsynth_library import conditions, routes, sight
from reefsynth_library.conditions import Light, Sensor, Water
from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft, Leg
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Call
from reefsynth_library.functions.settings import SetCamera, SetSeabed, SetWater
from reefsynth_library.kinds import Kinds
from reefsynth_library.objects import Floats, Objects, half_heights
from reefsynth_library.program import run
from reefsynth_library.quantity import Quantity, value
from reefsynth_library.seabed import Seabed
from reefsynth_library.trajectory import CRUISE_M_S, Trajectory, fly
from reefsynth_library.vehicle import Vehicle

Settle = Callable[[Objects, Seabed, Kinds], Objects]
TILTS_DEG = {"down": -90.0, "oblique": -45.0, "ahead": 0.0}


@dataclass(frozen=True)
class Scene:
    seed: int
    kinds: Kinds
    objects: Objects
    vehicle: Vehicle
    seabed: Seabed
    light: Light
    trajectory: Trajectory
    tilt_deg: float
    fov_deg: float
    far_m: float  # nothing beyond it is drawn or labelled
    said_camera: SetCamera
    said_water: SetWater
    visibility: Quantity
    ceiling_m: float
    unseen_m: float  # how close the route comes to its subject, if that is farther than it can see; else 0
    said: frozenset[str]  # the settings and holds that the program gave, and "route" if it gave one
    drawn: dict[str, float]
    notes: tuple[str, ...]

    def variant(self, index: int) -> tuple[Water, Sensor, dict[str, float]]:
        """One water variant and all its draws. What the description fixed is the same in each."""
        dice = Dice(self.seed, f"variant{index}", {})
        water = conditions.draw_water(self.said_water, self.visibility, self.ceiling_m, dice.under("set_water"))
        sensor = conditions.draw_sensor(self.said_camera, dice.under("set_camera"))
        return water, sensor, self.drawn | {name.partition(".")[2]: outcome for name, outcome in dice.drawn.items()}


def compose(program: Sequence[Call], seed: int, kinds: Kinds, settle: Settle) -> Scene:
    """Run a program and fill in what it left unsaid. `settle` knows the objects' shapes and rests them."""
    scene = _compose(program, seed, kinds, settle, home=np.zeros(2))
    if scene.unseen_m:  # objects that were given no place go under the route
        home = scene.trajectory.position[len(scene.trajectory.t) // 2, :2]
        with suppress(SceneError):
            before, after = (run(program, Dice(seed), kinds, xy).objects["position"] for xy in (np.zeros(2), home))
            if (
                not np.array_equal(before, after)
                and not (mended := _compose(program, seed, kinds, settle, home)).unseen_m
            ):
                return mended
    return scene


def _compose(program: Sequence[Call], seed: int, kinds: Kinds, settle: Settle, home: Floats) -> Scene:
    dice = Dice(seed)
    draft = run(program, dice, kinds, home)
    seabed = conditions.draw_seabed(SetSeabed.said(draft), SetWater.said(draft).depth, dice.under("set_seabed"))
    draft.objects = objects = settle(draft.objects, seabed, kinds)
    vehicle = Vehicle.of(kinds[draft.settings.get("set_vehicle", {}).get("kind", "bluerov")])
    water, camera, lens = SetWater.said(draft), SetCamera.said(draft), dice.under("set_camera")
    visibility = conditions.stated_visibility(water)

    surface_m = water.depth.low if water.depth else math.inf
    chosen = Dice(seed, drawn={})  # kept apart, as the route may have no use for these two
    altitude = min(_usual_altitude(objects, visibility, chosen), surface_m / 2)
    tilt = _stated_tilt(camera, lens)
    usual_tilt = chosen.draw("tilt", Quantity(-80, -45)) if tilt is None else tilt
    lead_m = min(draft.holds.get("altitude", altitude) / math.tan(math.radians(max(-usual_tilt, 20))), 3)
    legs = _legs(draft, lead_m + vehicle.camera_ahead_m, dice)
    legs = [sight.closed_in(leg, objects, visibility.low, vehicle) if visibility else leg for leg in legs]
    trajectory = fly(legs, {"altitude": altitude, "speed": CRUISE_M_S}, seabed, objects, surface_m, vehicle)
    range_m, aim_deg = sight.view(legs, trajectory, objects, vehicle)
    if trajectory.lifted_m > 0.05:
        draft.notes.append(f"the vehicle rises by up to {trajectory.lifted_m:.2f} m to clear the bottom and objects")

    highest_m = trajectory.position[:, 2].max() + vehicle.half_height_m
    visibility = visibility or Quantity(min(max(3, 3.5 * range_m), 40), min(max(8, 6 * range_m), 60))
    nearest_m = sight.nearest_approach_m(trajectory.position, objects) if len(objects) else trajectory.altitude.min()
    return Scene(
        seed=seed,
        kinds=kinds,
        objects=objects,
        vehicle=vehicle,
        seabed=seabed,
        light=_light(draft, dice.under("set_light")),
        trajectory=trajectory,
        tilt_deg=aim_deg if tilt is None and aim_deg is not None else usual_tilt,
        fov_deg=lens.draw("fov", camera.fov or Quantity.of(80)),
        far_m=float(np.clip(max(2 * visibility.high, 3 * range_m), 16, 60)),
        said_camera=camera,
        said_water=water,
        visibility=visibility,
        ceiling_m=float((objects["position"][:, 2] + half_heights(objects)).max(initial=highest_m)),
        unseen_m=float(nearest_m) if nearest_m > visibility.high else 0,
        said=frozenset(chain(*draft.settings.values(), *(leg.holds for leg in legs), ["route"] * legs[-1].stated)),
        drawn=dice.drawn,
        notes=tuple(draft.notes),
    )


def _light(draft: Draft, dice: Dice) -> Light:
    sky, lamps = draft.settings.get("set_light", {}).get("sky"), draft.settings.get("set_lamps", {}).get("on")
    water = SetWater.said(draft)
    if lamps is None and value(water.depth, 0) > 5 * value(conditions.stated_visibility(water), 5):
        lamps = True  # little daylight gets this deep
    light = conditions.draw_light(sky, lamps, dice)
    if light.sky == "night" and not light.lamps:
        raise SceneError("at night with the lamps off every image is black; turn the lamps on")
    return light


def _stated_tilt(camera: SetCamera, dice: Dice) -> float | None:
    if camera.tilt:
        return dice.draw("tilt", camera.tilt)
    if camera.down:
        return -dice.draw("down", camera.down)
    return TILTS_DEG[camera.looking] if camera.looking else None


def _usual_altitude(objects: Objects, visibility: Quantity | None, dice: Dice) -> float:
    """Near enough for the subject to be large in the frame and clear through the water."""
    seen = star if len(star := routes.landmark(objects)) else routes.subjects(objects)
    size = float(np.median(seen["size"])) if len(seen) else 0.3
    best = min(0.3 + 2 * size, 1.2 + 0.15 * size, max(value(visibility, 100) / 5, 0.25))
    return dice.draw("altitude", Quantity(0.8 * best, 1.2 * best))


def _legs(draft: Draft, lead_m: float, dice: Dice) -> list[Leg]:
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
        legs.append(routes.default_leg(draft, lead_m, dice.rng("route")))
    return [
        replace(leg, facing=draft.targets[int(leg.holds["target"])]) if "target" in leg.holds else leg for leg in legs
    ]
