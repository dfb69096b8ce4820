"""The scene while a program is still writing it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reefsynth_library.errors import SceneError
from reefsynth_library.kinds import Kinds
from reefsynth_library.objects import MAX_OBJECTS, OBJECT, Floats, Objects
from reefsynth_library.regions import Region


@dataclass(frozen=True)
class Leg:
    """A stretch of the commanded route."""

    label: str  # names the call in messages
    xy: Floats  # (n, 2) corners; the vehicle travels to the first from wherever it is
    holds: dict[str, float]  # altitude, speed, yaw, pitch, roll and target, where the user gave them
    facing: Floats | None = None  # the camera's subject, as x, y
    stated: bool = True  # false for the default route, which may bend round anything
    may_close_in: bool = False  # it circles its subject at a distance that the user left open


@dataclass
class Draft:
    kinds: Kinds
    home: Floats  # where the first objects go if they are given no place
    objects: Objects = field(default_factory=lambda: np.zeros(0, OBJECT))
    placed: int = 0
    calls: int = 0
    names: dict[str, int] = field(default_factory=dict)  # the call that placed each named thing
    region: Region | None = None  # the last area that the user gave for objects
    legs: list[Leg] = field(default_factory=list)
    holds: dict[str, float] = field(default_factory=dict)
    trailing: set[str] = field(default_factory=set)  # holds that were set after the last leg
    targets: list[Floats] = field(default_factory=list)  # what the hold "target" is an index into
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # what was said, by function
    notes: list[str] = field(default_factory=list)

    def make_room(self, count: int) -> None:
        if self.placed + count > MAX_OBJECTS:
            raise SceneError(f"{self.placed + count:,} objects is above the limit of {MAX_OBJECTS:,}; use fewer")

    def add(self, objects: Objects, name: str | None = None) -> None:
        objects["id"] = self.placed + 1 + np.arange(len(objects))
        objects["call"] = self.calls
        self.objects = np.concatenate([self.objects, objects])
        self.placed += len(objects)
        if name:
            self.names[name.casefold()] = self.calls

    def hold(self, name: str, setting: float) -> None:
        self.holds[name] = setting
        self.trailing.add(name)

    def fly(
        self, label: str, xy: Floats, facing: Floats | None = None, loose: bool = False, **own: float | None
    ) -> None:
        """Add a leg. What it sets for itself (altitude, speed) holds for later legs too.

        A `loose` one circles its subject at a distance that the user left open.
        """
        self.holds |= {name: setting for name, setting in own.items() if setting is not None}
        label = f"call {self.calls} ({label})"
        self.legs.append(Leg(label, np.atleast_2d(xy), dict(self.holds), facing, may_close_in=loose))
        self.trailing.clear()

    @property
    def bot_xy(self) -> Floats:
        return self.legs[-1].xy[-1] if self.legs else np.zeros(2)

    @property
    def focus(self) -> Floats:
        """Where things go when no place is given: amid what is there already."""
        if self.region:
            return self.region.centre
        return Region.holding(self.objects["position"][:, :2]).centre if len(self.objects) else self.home
