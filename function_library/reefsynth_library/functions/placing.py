"""Functions that add objects."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import (
    Angle,
    Call,
    Count,
    Direction,
    Height,
    KindName,
    Length,
    Share,
    Size,
    Tilt,
    optional,
)
from reefsynth_library.functions.places import Area, Circle, Place, Point, height_of, yaw_of
from reefsynth_library.objects import Floats, Objects
from reefsynth_library.populations import clump, kill, population
from reefsynth_library.quantity import Measure, Quantity, value
from reefsynth_library.regions import Region, unit_vectors

MAX_COVER = 25  # objects' squared sizes over their area: a pile about ten shells deep


class Single(Call):
    at: Place | None = optional("Where it goes.")
    altitude: Height | None = optional("Height of its underside above the seabed.")
    yaw: Angle | None = optional("Counter-clockwise from east.")
    heading: Angle | None = optional("Compass heading, clockwise from north.")
    facing: Direction | None = optional("The way that it points.")
    pitch: Tilt | None = optional("Positive is nose up.")
    roll: Angle | None = optional("Positive is starboard down.")
    name: str | None = optional("What get_position can call it.")

    alternatives = (("yaw", "heading", "facing"),)

    def put(self, kind: KindName, size: Quantity | None, draft: Draft, dice: Dice) -> None:
        draft.make_room(1)
        item = population(draft.kinds[kind], (self.at.xy(draft) if self.at else draft.focus)[None], size, dice)
        if not self.at:
            _step_aside(item, draft.objects, dice.rng("aside"))
        yaw = yaw_of(self.facing) if self.facing else 90 - value(self.heading, 90 - item["attitude"][0, 0])
        lists = kind == "shipwreck"  # a hull does not balance on its keel
        roll = value(self.roll, dice.rng("roll").uniform(8, 18) * dice.pick("side", [-1, 1]) if lists else 0)
        item["attitude"] = value(self.yaw, yaw), value(self.pitch, 0), roll
        if height := height_of(self.at, self.altitude):
            item["position"][:, 2], item["burial"] = height, 0
        item["posed"] = any((height, self.pitch, self.roll, self.yaw, self.heading, self.facing))
        draft.add(item, self.name)


def _step_aside(item: Objects, objects: Objects, rng: np.random.Generator) -> None:
    """Move an object that was given no place off whatever stands there already."""
    standing = objects[objects["size"] >= min(0.2, item["size"][0])]
    step = (0.1 + item["size"][0] / 2) * unit_vectors(rng.uniform(0, math.tau))
    while np.any(np.hypot(*(standing["position"] - item["position"])[:, :2].T) < (standing["size"] + item["size"]) / 2):
        item["position"][0, :2] += step


class PutObject(Single):
    """Place one object."""

    function: Literal["put_object"] = "put_object"
    kind: KindName = Field(description="What to place.")
    size: Size | None = optional("Its longest side.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        self.put(self.kind, self.size, draft, dice)


class PutBotSwitch(Single):
    """Add a second BlueROV as scenery. It does not move and carries no camera."""

    function: Literal["put_bot_switch"] = "put_bot_switch"

    def apply(self, draft: Draft, dice: Dice) -> None:
        self.put("bluerov", None, draft, dice)


class Many(Call):
    def on_the_seabed(self) -> None:
        if any(isinstance(place, Point) and value(place.z, 0) for _, place in self):
            raise SceneError("these lie on the seabed, so their place takes no z; only put_object can float one")


class Spread(Many, Area):
    count: Count | None = optional("How many.")
    density: Annotated[Quantity, Measure("/m2", 1e-4, 5000)] | None = optional("How many a square metre.")
    amount: Literal["few", "some", "many"] | None = optional("How many, where no number is given.")
    size: Size | None = optional("Longest side of each; a range is spread over the objects.")

    @model_validator(mode="after")
    def _one_amount(self) -> Self:
        if self.count and self.density and self.sized:
            raise ValueError("count, density and an area contradict each other; give two of them")
        return self

    def spread(self, kind: KindName, draft: Draft, dice: Dice) -> tuple[Objects, Region]:
        self.on_the_seabed()
        usual = draft.kinds[kind].density_per_m2 * {"few": 0.15, "some": 1, "many": 3}[self.amount or "some"]
        density = value(self.density, usual)
        count = int(self.count) if self.count else 5 if self.amount == "few" and not self.density else None
        side = math.sqrt(count / density) if count else 3.0 if draft.kinds[kind].loose else 4.0
        default = Region.around(draft.focus, side, side)
        if not (self.centre or self.sized or (self.count and self.density)):
            default = self._shared(kind, default, draft)
        region = self.region(draft, default)
        if self.sized:
            draft.region = region
        if count is None:
            count = round(density * region.area_m2) if self.density else int(np.clip(density * region.area_m2, 3, 5e4))
        if not count:
            raise SceneError(f"{density:g} a square metre on {region.area_m2:g} m2 is no {kind} at all; raise one")
        draft.make_room(count)
        # Crowded shells slide into each other's gaps.
        crowded = draft.kinds[kind].loose and count > 150 * region.area_m2
        objects = population(draft.kinds[kind], region.sample(count, dice.rng("places"), even=crowded), self.size, dice)
        if (objects["size"] ** 2).sum() > MAX_COVER * max(region.area_m2, objects["size"].max() ** 2):
            raise SceneError(f"{count:,} of {kind} do not fit on {region.area_m2:.3g} m2; use fewer or a larger area")
        return objects, region

    @staticmethod
    def _shared(kind: KindName, alone: Region, draft: Draft) -> Region:
        """With no area of their own, things mingle with what is there. Oysters follow only a stated area."""
        if draft.region:
            return draft.region
        if kind != "oyster" and len(draft.objects):
            others = Region.holding(draft.objects["position"][:, :2])
            return max(others, alone, key=lambda region: region.area_m2)
        return alone


class Scatter(Spread):
    """Scatter objects of one kind at random over an area."""

    function: Literal["scatter"] = "scatter"
    kind: KindName = Field(description="What to scatter.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        draft.add(self.spread(self.kind, draft, dice)[0])


class OysterBed(Spread):
    """Lay a natural bed of oysters over an area: singles, upright clumps and dead shell."""

    function: Literal["oyster_bed"] = "oyster_bed"
    clumped: Share | None = optional("Share that grows upright in clumps.")
    dead: Share | None = optional("Share that is dead: gapers, boxes and loose valves.")
    buried: Share | None = optional("How deep the lowest shells lie, as a share of their height.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        oysters, region = self.spread("oyster", draft, dice)
        crowded = len(oysters) >= 30 and len(oysters) >= 10 * region.area_m2
        clumped = dice.draw("clumped", self.clumped or Quantity(0, 0.5 * crowded))
        dead = dice.draw("dead", self.dead or Quantity(0.05, 0.3))
        buried = dice.draw("buried", self.buried or Quantity(0.05, 0.3))
        kill(oysters, dead, clumped, dice.rng("deaths"))
        clump(oysters, clumped, region, dice.rng("clumps"))
        oysters["burial"] = np.minimum(buried * dice.rng("burial").uniform(0.5, 1.5, len(oysters)), 0.85)
        draft.add(oysters)


class Pattern(Many):
    kind: KindName = Field(description="What to place.")
    size: Size | None = optional("Longest side of each.")

    def usual_spacing_m(self, draft: Draft) -> float:
        return 2 * (self.size.high if self.size else draft.kinds[self.kind].size_m[1])

    def points(self, draft: Draft) -> Floats:
        raise NotImplementedError

    def apply(self, draft: Draft, dice: Dice) -> None:
        self.on_the_seabed()
        draft.add(population(draft.kinds[self.kind], self.points(draft), self.size, dice))


class Ring(Pattern, Circle):
    """Space objects evenly round the edge of a circle."""

    function: Literal["ring"] = "ring"
    count: Count | None = optional("How many.")

    def points(self, draft: Draft) -> Floats:
        draft.make_room(count := int(value(self.count, 12)))
        radius = self.radius_m(max(1.0, count * self.usual_spacing_m(draft) / math.tau))
        centre = self.centre.xy(draft) if self.centre else draft.focus
        return centre + radius * unit_vectors(np.linspace(0, math.tau, count, endpoint=False))


class Grid(Pattern):
    """Place objects in rows and columns."""

    function: Literal["grid"] = "grid"
    count: Count | None = optional("How many in all; alone, they form a square.")
    columns: Count | None = optional("How many along x.")
    rows: Count | None = optional("How many along y.")
    spacing: Length | None = optional("Between neighbours.")
    centre: Place | None = optional("Its centre.")

    def points(self, draft: Draft) -> Floats:
        columns, rows, count = (int(value(given, 0)) for given in (self.columns, self.rows, self.count))
        columns = columns or (5 if not count else count // rows if rows else math.isqrt(count))
        shape = np.array([columns, rows or (count // max(columns, 1) if count else 5)])
        if count and shape.prod() != count:
            raise SceneError(f"{count} objects do not fill that grid; give its rows and columns")
        draft.make_room(int(shape.prod()))
        steps = np.indices(tuple(shape)).reshape(2, -1).T - (shape - 1) / 2
        centre = self.centre.xy(draft) if self.centre else draft.focus
        return centre + steps * value(self.spacing, self.usual_spacing_m(draft))


class Line(Pattern):
    """Space objects evenly along a straight line."""

    function: Literal["line"] = "line"
    count: Count | None = optional("How many.")
    start: Place | None = optional("Where the first goes.")
    end: Place | None = optional("Where the last goes.")
    spacing: Length | None = optional("Between neighbours.")
    direction: Direction | None = optional("The way that it runs, where no end is given.")

    def points(self, draft: Draft) -> Floats:
        start = self.start.xy(draft) if self.start else draft.focus
        spacing, count = value(self.spacing, self.usual_spacing_m(draft)), int(value(self.count, 10))
        end = start + (count - 1) * spacing * unit_vectors(math.radians(yaw_of(self.direction or "east")))
        if self.end:
            end = self.end.xy(draft)
            length = math.dist(start, end)
            fitting = int(length / spacing + 1e-6) + 1
            if self.count and self.spacing and fitting != count:
                raise SceneError(f"{count} objects {spacing:g} m apart do not span {length:g} m; drop one figure")
            if self.spacing:
                count, end = fitting, start + (end - start) * (fitting - 1) * spacing / max(length, 1e-9)
        draft.make_room(count)
        return np.linspace(start, end, count)
