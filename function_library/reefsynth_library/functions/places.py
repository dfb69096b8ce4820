"""Arguments that say where: points, references that resolve as the program runs, and areas."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Discriminator, Field, Tag, model_serializer, model_validator

from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Arguments, Coordinate, Direction, Height, Length, optional
from reefsynth_library.objects import Floats, Objects
from reefsynth_library.quantity import Measure, Quantity, value
from reefsynth_library.regions import Region, unit_vectors


def yaw_of(direction: Direction) -> float:
    return 45.0 * get_args(Direction).index(direction)


class Point(Arguments):
    """A position, written [x, y] or [x, y, z], where z is height above the seabed."""

    x: Coordinate
    y: Coordinate
    z: Height | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, written: Any) -> Any:
        if not isinstance(written, list | tuple):
            return written
        if len(written) not in (2, 3):
            raise ValueError("a point is [x, y] or [x, y, z]")
        return dict(zip("xyz", written, strict=False))

    @model_serializer
    def _to_list(self) -> list[Any]:
        return [part.written() for part in (self.x, self.y, self.z) if part is not None]

    def xy(self, draft: Draft) -> Floats:
        return np.array([float(self.x), float(self.y)])


class Reference(Arguments):
    distance: Length | None = optional("How far from it.")
    direction: Direction | None = optional("Which way from it.")

    @model_validator(mode="after")
    def _offset_is_whole(self) -> Self:
        if self.distance and not self.direction:
            raise ValueError("a distance needs a direction")
        return self

    def shifted(self, xy: Floats, default_m: float) -> Floats:
        if self.direction is None:
            return xy
        return xy + value(self.distance, default_m) * unit_vectors(math.radians(yaw_of(self.direction)))


class GetPosition(Reference):
    """The position of something already placed, or a spot some way from it."""

    function: Literal["get_position"] = "get_position"
    name: str = Field(max_length=80, description="A kind, which means those placed last, or an object's name.")
    which: Literal["first", "last"] | None = optional("Among those of a kind.")

    def objects(self, draft: Draft) -> Objects:
        name, objects = self.name.casefold(), draft.objects
        if name in draft.names:
            objects = objects[objects["call"] == draft.names[name]]
        else:
            objects = objects[objects["kind"] == (draft.kinds[name].number if name in draft.kinds else -1)]
        if not len(objects):
            raise SceneError(f"there is no {self.name} in the scene yet; place it first")
        return objects[objects["call"] == objects["call"][0 if self.which == "first" else -1]]

    def xy(self, draft: Draft) -> Floats:
        objects = self.objects(draft)
        region = Region.holding(objects["position"][:, :2])
        return self.shifted(region.centre, 1 + (region.sides.max() + objects["size"].max()) / 2)


class GetBotPosition(Reference):
    """The position of the vehicle, or a spot some way from it."""

    function: Literal["get_bot_position"] = "get_bot_position"
    when: Literal["now", "start"] | None = optional("start is where its route began.")

    def xy(self, draft: Draft) -> Floats:
        return self.shifted(draft.legs[0].xy[0] if self.when == "start" and draft.legs else draft.bot_xy, 1)


def _place_tag(place: Any) -> Any:
    return place.get("function", "point") if isinstance(place, dict) else getattr(place, "function", "point")


Place = Annotated[
    Annotated[Point, Tag("point")]
    | Annotated[GetPosition, Tag("get_position")]
    | Annotated[GetBotPosition, Tag("get_bot_position")],
    Discriminator(_place_tag),
]


def height_of(place: Place | None, height: Quantity | None) -> float | None:
    """Height above the seabed, from an argument of its own or from the place's z."""
    z = place.z if isinstance(place, Point) else None
    if height and z and height.low != z.low:
        raise SceneError(f"z is {float(z):g} m but the altitude is {float(height):g} m; give one")
    return float(given) if (given := height or z) else None


class Circle(Arguments):
    centre: Place | None = optional("Its centre.")
    radius: Length | None = optional("Radius of a circle.")
    diameter: Length | None = optional("Diameter of a circle.")

    alternatives: ClassVar[tuple[tuple[str, ...], ...]] = (("radius", "diameter"),)

    def radius_m(self, default: float) -> float:
        return value(self.radius, value(self.diameter, 2 * default) / 2)


class Area(Circle):
    side: Length | None = optional("Side of a square.")
    width: Length | None = optional("East-west extent of a rectangle or strip.")
    length: Length | None = optional("North-south extent of a rectangle or strip.")
    area: Annotated[Quantity, Measure("m2", 0.01, 1e7)] | None = optional("Area of a square.")
    x_min: Coordinate | None = optional("West edge.")
    x_max: Coordinate | None = optional("East edge.")
    y_min: Coordinate | None = optional("South edge.")
    y_max: Coordinate | None = optional("North edge.")
    start: Place | None = optional("A corner of a rectangle or, with a width, one end of a strip.")
    end: Place | None = optional("The opposite corner, or the strip's other end.")

    alternatives = (
        *(
            ("radius", "diameter", "side", "area", *pair)
            for pair in (("width", "x_min"), ("width", "x_max"), ("length", "y_min"), ("length", "y_max"))
        ),
        *(
            (point, other)
            for point in ("start", "end")
            for other in ("centre", "radius", "diameter", "side", "area", "length", "x_min", "x_max", "y_min", "y_max")
        ),
    )

    @property
    def sized(self) -> bool:
        return any(getattr(self, name) is not None for name in Area.model_fields if name != "centre")

    def region(self, draft: Draft, default: Region) -> Region:
        """The area as given, with `default` supplying the centre and extents that are not."""
        if self.start or self.end:
            return self._between(draft)
        centre = self.centre.xy(draft) if self.centre else default.centre
        if across := 2 * self.radius_m(0):
            return Region.around(centre, across, across, disc=True)
        side = value(self.side, math.sqrt(value(self.area, 0)))
        width, length = (side, side) if side else default.sides
        box = Region.around(centre, value(self.width, width), value(self.length, length))
        x, y = _span(self.x_min, self.x_max, box, 0), _span(self.y_min, self.y_max, box, 1)
        return Region((x[0], y[0]), (x[1], y[1]), default.disc and not self.sized, 0 if self.sized else default.yaw_rad)

    def _between(self, draft: Draft) -> Region:
        if not (self.start and self.end):
            raise SceneError("an area with a start or an end needs both")
        ends = np.array([self.start.xy(draft), self.end.xy(draft)])
        region = Region.strip(ends[0], ends[1], float(self.width)) if self.width else Region.holding(ends)
        if not region.area_m2:
            raise SceneError("its start and end enclose no area; give a width")
        return region


def _span(low: Quantity | None, high: Quantity | None, box: Region, axis: int) -> list[float]:
    start, end = value(low, box.low[axis]), value(high, box.high[axis])
    if low and not high and end <= start:
        end = start + box.sides[axis]
    if high and not low and end <= start:
        start = end - box.sides[axis]
    return sorted([start, end])
