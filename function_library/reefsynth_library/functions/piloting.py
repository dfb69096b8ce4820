"""Functions that command the vehicle."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Angle, Call, Direction, Height, Length, Speed, Tilt, optional
from reefsynth_library.functions.places import Area, Circle, GetPosition, Place, height_of, yaw_of
from reefsynth_library.objects import Floats
from reefsynth_library.quantity import Measure, Quantity, value
from reefsynth_library.regions import Region, unit_vectors
from reefsynth_library.routes import MAX_ROUTE_M, circle, lanes, standoff_m


class Move(Call):
    altitude: Height | None = optional("Height above the seabed.")
    speed: Speed | None = optional("Cruising speed.")

    def fly(
        self, draft: Draft, xy: Floats, to: Place | None = None, facing: Floats | None = None, loose: bool = False
    ) -> None:
        speed = float(self.speed) if self.speed else None
        draft.fly(self.function, xy, facing, loose, altitude=height_of(to, self.altitude), speed=speed)


class SetBotPosition(Move):
    """Put the vehicle at a point: the start of its route or, once it has one, the next waypoint."""

    function: Literal["set_bot_position"] = "set_bot_position"
    at: Place = Field(description="The point.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        self.fly(draft, self.at.xy(draft), self.at)


class Travel(Move):
    """Move the vehicle in a straight line from where it is (at first, the origin)."""

    function: Literal["travel"] = "travel"
    to: Place | None = optional("The destination. It stops short of an object.")
    distance: Length | None = optional("How far, where there is no destination.")
    direction: Direction | Literal["up", "down"] | None = optional("Which way; straight on by default.")
    heading: Angle | None = optional("Compass heading, clockwise from north.")

    alternatives = (
        ("to", "distance"),
        ("to", "direction", "heading"),
    )

    def apply(self, draft: Draft, dice: Dice) -> None:
        here = draft.bot_xy
        if not draft.legs:
            draft.fly(self.function, here)
        if self.direction in ("up", "down"):
            self._climb(draft, value(self.distance, 0.5) * (1 if self.direction == "up" else -1))
        elif self.to:
            self.fly(draft, self._arrival(self.to, draft), self.to)
        elif self.altitude and not (self.distance or self.direction or self.heading):
            self.fly(draft, here)
        else:
            self.fly(draft, here + value(self.distance, 5) * unit_vectors(math.radians(self._yaw(draft))))

    def _climb(self, draft: Draft, rise_m: float) -> None:
        start = draft.legs[-1].holds.setdefault("altitude", draft.holds.get("altitude", 1 + max(0, -rise_m)))
        if (altitude := value(self.altitude, start + rise_m)) < 0:
            raise SceneError(f"going down {-rise_m:g} m from {start:g} m ends below the seabed")
        self.model_copy(update={"altitude": Quantity.of(altitude)}).fly(draft, draft.bot_xy)

    def _arrival(self, to: Place, draft: Draft) -> Floats:
        goal = to.xy(draft)
        if isinstance(to, GetPosition) and not to.direction and len(objects := to.objects(draft)) == 1:
            gap = math.dist(goal, draft.bot_xy)
            return goal + (draft.bot_xy - goal) * min(1, standoff_m(objects["size"][0]) / max(gap, 1e-9))
        return goal

    def _yaw(self, draft: Draft) -> float:
        if self.direction and self.direction != "up" and self.direction != "down":
            return yaw_of(self.direction)
        track = np.diff(np.concatenate([leg.xy for leg in draft.legs]), axis=0)
        dx, dy = next((step for step in track[::-1] if step.any()), (1, 0))
        return 90 - value(self.heading, 90 - draft.holds.get("yaw", math.degrees(math.atan2(dy, dx))))


class Lawnmower(Move, Area):
    """Survey an area in parallel lanes; by default, the area that the objects cover."""

    function: Literal["lawnmower"] = "lawnmower"
    spacing: Length | None = optional("Between lanes.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        covered = Region.holding(draft.objects["position"][:, :2]) if len(draft.objects) > 1 else None
        if draft.region and covered and draft.region.contains(draft.objects["position"][:, :2]).mean() > 0.99:
            covered = draft.region
        region = self.region(draft, covered or draft.region or Region.around(draft.focus, 5, 5))
        altitude = value(self.altitude, draft.holds.get("altitude", 0.8))
        spacing = value(self.spacing, max(1.2 * altitude, 0.3))
        if region.area_m2 / spacing > MAX_ROUTE_M:
            raise SceneError(f"the lanes add up to over {MAX_ROUTE_M:,} m; space them wider or survey less")
        self.fly(draft, lanes(region, spacing), self.centre)


class Orbit(Move, Circle):
    """Fly the vehicle round a circle, facing whatever stands at its centre."""

    function: Literal["orbit"] = "orbit"
    laps: Annotated[Quantity, Measure("", 0.05, 100)] | None = optional("How many times round.")
    turning: Literal["clockwise", "counterclockwise"] | None = optional("Seen from above.")
    facing: Literal["centre", "ahead"] | None = optional("Where the vehicle points.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        centre = self.centre.xy(draft) if self.centre else draft.focus
        distance = np.hypot(*(draft.objects["position"][:, :2] - centre).T)
        central = draft.objects["size"][distance < 0.5]
        radius = self.radius_m(standoff_m(central.max()) if len(central) else 2.0)
        laps = value(self.laps, 1) * (-1 if self.turning == "clockwise" else 1)
        if math.tau * radius * abs(laps) > MAX_ROUTE_M:
            raise SceneError(f"the laps add up to over {MAX_ROUTE_M:,} m; fly fewer or smaller ones")
        dx, dy = draft.bot_xy - centre if draft.legs else (1, 0)
        inward = self.facing == "centre" if self.facing else len(central) > 0
        xy = circle(centre, radius, math.atan2(dy, dx), laps)
        self.fly(draft, xy, self.centre, centre if inward else None, loose=not (self.radius or self.diameter))


class SetYaw(Call):
    """Hold the vehicle's yaw. Without this it faces the way that it is going."""

    function: Literal["set_yaw"] = "set_yaw"
    angle: Angle | None = optional("Counter-clockwise from east.")
    heading: Angle | None = optional("Compass heading, clockwise from north.")
    facing: Direction | None = optional("The way that it points.")

    alternatives = (("angle", "heading", "facing"),)

    @model_validator(mode="after")
    def _one_bearing(self) -> Self:
        if not (self.angle or self.heading or self.facing):
            raise ValueError("give an angle, a heading or a facing")
        return self

    def apply(self, draft: Draft, dice: Dice) -> None:
        draft.hold("yaw", yaw_of(self.facing) if self.facing else value(self.angle, 90 - value(self.heading, 0)))


class SetPitch(Call):
    """Hold the vehicle's pitch."""

    function: Literal["set_pitch"] = "set_pitch"
    angle: Tilt | None = optional("Positive is nose up.")
    down: Annotated[Quantity, Measure("deg", 0, 90)] | None = optional("The same, counted nose down.")

    alternatives = (("angle", "down"),)

    def apply(self, draft: Draft, dice: Dice) -> None:
        draft.hold("pitch", value(self.angle, -value(self.down, 0)))


class SetRoll(Call):
    """Hold the vehicle's roll."""

    function: Literal["set_roll"] = "set_roll"
    angle: Angle = Field(description="Positive is starboard down.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        draft.hold("roll", float(self.angle))


class LookAt(Call):
    """Keep the vehicle and its camera turned toward a place, on whatever route it flies."""

    function: Literal["look_at"] = "look_at"
    target: Place = Field(description="What to keep in view.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        draft.holds.pop("yaw", None)
        draft.trailing.discard("yaw")
        draft.hold("target", len(draft.targets))
        draft.targets.append(self.target.xy(draft))


class Cruise(Move):
    """Hold the altitude or the speed of the vehicle and its camera, on whatever route it flies."""

    function: Literal["cruise"] = "cruise"
    keeping: Literal["low", "high"] | None = optional("Where no altitude is given.")

    alternatives = (("altitude", "keeping"),)

    def apply(self, draft: Draft, dice: Dice) -> None:
        if self.keeping:
            draft.hold("altitude", 0.35 if self.keeping == "low" else 2.0)
        for name, setting in (("altitude", self.altitude), ("speed", self.speed)):
            if setting:
                draft.hold(name, float(setting))
