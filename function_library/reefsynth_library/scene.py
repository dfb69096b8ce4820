"""A finished scene: objects, seabed, light, vehicle and the dive through it."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from reefsynth_library import conditions, flight, outfit, routes, sea, sight, site
from reefsynth_library.conditions import Light, Sensor, Water
from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.faults import Fault, draw_fault
from reefsynth_library.flight import Flight
from reefsynth_library.functions.base import Call
from reefsynth_library.functions.settings import (
    Frame,
    SetCamera,
    SetFault,
    SetMotion,
    SetSeabed,
    SetSensors,
    SetVehicle,
    SetWater,
)
from reefsynth_library.kinds import Kind, Kinds
from reefsynth_library.objects import Floats, Objects, half_heights
from reefsynth_library.program import run
from reefsynth_library.quantity import Quantity, value
from reefsynth_library.sea import Sea
from reefsynth_library.seabed import Seabed
from reefsynth_library.site import Log, Site
from reefsynth_library.trajectory import CRUISE_M_S, Trajectory, fly
from reefsynth_library.vehicle import Vehicle

HOVER_S = 30  # of a parked vehicle, if anything depends on time
TILTS_DEG = {"down": -90.0, "oblique": -45.0, "ahead": 0.0}


@dataclass(frozen=True)
class Given:
    """What a program is run with, besides its seed."""

    kinds: Kinds
    settle: Callable[[Objects, Seabed, Kinds], Objects]  # it knows the objects' shapes, and rests them
    shipped: Callable[[Frame], Vehicle]
    vehicle: Vehicle | None  # from the user's own file
    site: Site


@dataclass(frozen=True)
class Scene:
    seed: int
    kinds: Kinds
    objects: Objects
    vehicle: Vehicle  # with only the devices that record, and nothing left open
    hull: Kind  # what the vehicle looks like
    seabed: Seabed
    light: Light
    trajectory: Trajectory  # as commanded
    sea: Sea
    fault: Fault
    log: Log | None
    motion: str | None  # None for dynamic if the vehicle can do it, and else exact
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

    @cached_property
    def flight(self) -> Flight:
        if self.motion == "exact":
            return flight.exactly(self.trajectory, self.sea)
        try:
            return flight.by_thrusters(self.trajectory, self.vehicle, self.sea, self.fault, self.seabed, self.objects)
        except SceneError as error:
            if self.motion:
                raise SceneError(f"{error}; ask less of it, or ask for exact motion") from None
            return flight.exactly(self.trajectory, self.sea, f"the route is followed exactly, since otherwise {error}")

    @property
    def tilt_deg(self) -> float:
        return self.vehicle.eye.tilt or 0

    def action_at(self, t: float) -> str:
        log = self.log
        return log.actions[log.t.searchsorted(t - 1e-6)] if log and log.actions and log.t is not None else ""

    @property
    def frame_rate(self) -> float | None:
        return float(self.said_camera.rate) if self.said_camera.rate else self.vehicle.frame_rate


def compose(program: Sequence[Call], seed: int, given: Given, fixed: bool) -> Scene:
    """Run a program and fill in what it left unsaid. If it is `fixed`, no object moves to meet the route."""
    log = given.site.log
    planned = fixed or (log and log.actions)  # a mission's track was laid round the objects as they are
    first = log.xy[len(log.xy) // 2] if log and not planned else np.zeros(2)
    scene = _compose(program, seed, given, first)
    if scene.unseen_m and not planned:  # objects that were given no place go under the route
        home = scene.trajectory.position[len(scene.trajectory.t) // 2, :2]
        with suppress(SceneError):
            before, after = (run(program, Dice(seed), given.kinds, xy).objects["position"] for xy in (first, home))
            if not np.array_equal(before, after) and not (mended := _compose(program, seed, given, home)).unseen_m:
                scene = mended
    if scene.motion == "dynamic":
        _ = scene.flight  # which refuses what the vehicle cannot do
    return scene


def _compose(program: Sequence[Call], seed: int, given: Given, home: Floats) -> Scene:
    dice, log = Dice(seed), given.site.log
    draft = run(program, dice, given.kinds, home)
    draft.notes += given.site.notes
    if given.site.depth_m:
        draft.settings.setdefault("set_water", {}).setdefault("depth", Quantity.of(given.site.depth_m))
    depth = SetWater.said(draft).depth
    seabed = conditions.draw_seabed(SetSeabed.said(draft), depth, given.site.survey, dice.under("set_seabed"))
    if log and log.depth is not None:  # which needs one surface for all waters
        said = dice.under("set_water").draw("depth", depth) if depth else site.depth_needed_m(log, seabed)
        draft.settings.setdefault("set_water", {})["depth"] = Quantity.of(said)
    draft.objects = objects = given.settle(draft.objects, seabed, given.kinds)
    (vehicle, hull), motion = _vehicle(draft, given), _motion(draft, given)
    water, camera, lens = SetWater.said(draft), SetCamera.said(draft), dice.under("set_camera")
    visibility = conditions.stated_visibility(water)

    surface_m = water.depth.low if water.depth else math.inf
    chosen = Dice(seed, drawn={})  # kept apart, as the route may have no use for these two
    usual = {"altitude": min(_usual_altitude(objects, visibility, chosen), surface_m / 2), "speed": CRUISE_M_S}
    outfit.check_open(vehicle, camera, tilt := _stated_tilt(camera, lens))
    tilt = site.camera_tilt(log) if log and tilt is None else tilt
    usual_tilt = chosen.draw("tilt", Quantity(-80, -45)) if tilt is None else tilt
    if log:
        legs = [routes.logged_leg(draft, log.xy)]
        trajectory, notes = site.follow(log, legs[0], usual, seabed, objects, surface_m, vehicle)
        draft.notes += notes
    else:
        dip = max(-(usual_tilt if vehicle.eye.tilt is None else vehicle.eye.tilt), 20)
        lead_m = min(draft.holds.get("altitude", usual["altitude"]) / math.tan(math.radians(dip)), 3)
        legs = routes.legs_of(draft, lead_m + vehicle.camera_ahead_m, dice)
        legs = [sight.closed_in(leg, objects, visibility.low, vehicle) if visibility else leg for leg in legs]
        trajectory = fly(legs, usual, seabed, objects, surface_m, vehicle)
    if len(trajectory.t) == 1 and (vehicle.sensors or camera.rate or vehicle.frame_rate or motion == "dynamic"):
        trajectory = trajectory.hovering(HOVER_S)
    range_m, aim_deg = sight.view(legs, trajectory, objects, vehicle)
    if trajectory.lifted_m > 0.05:
        draft.notes.append(f"the vehicle rises by up to {trajectory.lifted_m:.2f} m to clear the bottom and objects")
    tilt = aim_deg if tilt is None and aim_deg is not None else usual_tilt
    sonar_m = min(math.ceil(max(5 * float(np.median(trajectory.altitude)), 1.5 * range_m, 3)), 60)
    vehicle = outfit.aimed(vehicle, camera, tilt, lens.draw("fov", camera.fov or Quantity.of(80)), sonar_m)

    highest_m = max(trajectory.position[:, 2].max() + vehicle.half_height_m, 0)
    visibility = visibility or Quantity(min(max(3, 3.5 * range_m), 40), min(max(8, 6 * range_m), 60))
    nearest_m = sight.nearest_approach_m(trajectory.position, objects) if len(objects) else trajectory.altitude.min()
    light = _light(draft, vehicle, dice.under("set_light"))
    scene = Scene(
        seed=seed,
        kinds=given.kinds,
        objects=objects,
        vehicle=vehicle,
        hull=hull,
        seabed=seabed,
        light=light,
        trajectory=trajectory,
        sea=Sea(0),
        fault=draw_fault(
            SetFault.said(draft) if "set_fault" in draft.settings else None,
            vehicle,
            light.lamps,
            dice.under("set_fault"),
        ),
        log=log,
        motion=motion,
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
    return _at_sea(scene, SetMotion.said(draft), dice.under("set_motion"))


def _vehicle(draft: Draft, given: Given) -> tuple[Vehicle, Kind]:
    said = SetVehicle.said(draft)
    if said.frame and given.vehicle:
        draft.notes.append(f"the vehicle file's {given.vehicle.name} takes the place of the {said.frame}")
    vehicle = outfit.chosen(given.vehicle or given.shipped(said.frame or "heavy"), SetSensors.said(draft))
    hull = given.kinds[said.kind or "bluerov"]
    return vehicle.shaped_as(hull) if hull.mesh else vehicle, hull


def _motion(draft: Draft, given: Given) -> str | None:
    """To choose a vehicle, a current or a swell is to ask for dynamics. A log is a real motion already."""
    said = SetMotion.said(draft)
    sensors, fault = SetSensors.said(draft), draft.settings.get("set_fault", {}).get("fault", "")
    if (pushed := sea.disturbs(said) or "thruster" in fault or sensors.telemetry) and said.motion == "exact":
        raise SceneError("exact motion feels no current, swell or thruster; leave out one or the other")
    if said.motion or pushed:
        return said.motion or "dynamic"
    return "exact" if given.site.log else "dynamic" if given.vehicle or SetVehicle.said(draft).frame else None


def _at_sea(scene: Scene, said: SetMotion, dice: Dice) -> Scene:
    """The first water sets the depth. If a sensor or a stated swell depends on that, every water has it."""
    swell = sea.asked(said)[1]
    scene = replace(
        scene, ceiling_m=scene.ceiling_m + (1.5 * swell.high if swell and not scene.said_water.depth else 0)
    )
    depth_m = scene.variant(0)[0].depth_m
    if (swell and swell.high) or any(each.type == "pressure" for each in scene.vehicle.sensors.values()):
        scene = replace(scene, said_water=scene.said_water.model_copy(update={"depth": Quantity.of(depth_m)}))
    return replace(scene, sea=Sea(depth_m) if scene.motion == "exact" else sea.draw_sea(said, depth_m, dice))


def _light(draft: Draft, vehicle: Vehicle, dice: Dice) -> Light:
    sky, lamps = draft.settings.get("set_light", {}).get("sky"), draft.settings.get("set_lamps", {}).get("on")
    water = SetWater.said(draft)
    if lamps is None and value(water.depth, 0) > 5 * value(conditions.stated_visibility(water), 5):
        lamps = bool(vehicle.lamps)  # little daylight gets this deep
    light = conditions.draw_light(sky, lamps, dice)
    if light.lamps and not vehicle.lamps:
        raise SceneError(f"the {vehicle.name} has no lamps; add some to its file, or dive by day without")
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
