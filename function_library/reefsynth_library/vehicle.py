"""A vehicle, as its file describes it. Its axes are x forward, y to port and z up, from its centre of mass."""

import re
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from reefsynth_library.devices import AnyInstrument, Eye, Lamp, Mounted, Part, Rate, Vector, within
from reefsynth_library.kinds import Kind
from reefsynth_library.objects import Floats

DENSITY_KG_M3, GRAVITY_M_S2 = 1029.0, 9.80665
MARGIN_M = 0.008  # kept between the body and anything solid


def _plain(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,30}", name):
        raise ValueError(f"{name!r} cannot name a part; use small letters, digits and underscores")
    return name


Name = Annotated[str, AfterValidator(_plain)]
Length = Annotated[float, within("m", 0.05, 20)]
Positive = Annotated[float, within("", 1e-4, 1e6)]
Size = Annotated[float, within("", 0, 1e6)]
SixSizes = tuple[Size, Size, Size, Size, Size, Size]  # surge, sway, heave, roll, pitch, yaw


class Body(Part, frozen=True):
    size: tuple[Length, Length, Length]
    mass: Positive
    volume: Positive
    centre_of_buoyancy: Vector
    inertia: tuple[Positive, Positive, Positive]
    added_mass: SixSizes
    linear_damping: SixSizes
    quadratic_damping: SixSizes

    @property
    def buoyancy_n(self) -> float:
        return DENSITY_KG_M3 * GRAVITY_M_S2 * self.volume


class Thruster(Part, frozen=True):
    at: Vector
    direction: Vector  # of its thrust when it runs ahead
    ahead: Positive  # newtons
    astern: Size

    @model_validator(mode="after")
    def _points_somewhere(self) -> Self:
        if not any(self.direction):
            raise ValueError("its direction is all zeros; give one such as [1, 0, 0]")
        return self


class Vehicle(Part, frozen=True):
    name: str = Field(max_length=80)
    body: Body
    thrusters: dict[Name, Thruster] = Field(min_length=1, max_length=32)
    cameras: dict[Name, Eye] = Field(min_length=1, max_length=16)
    frame_rate: Rate | None = None
    lamps: dict[Name, Lamp] = Field(default={}, max_length=16)
    sensors: dict[Name, AnyInstrument] = Field(default={}, max_length=32)
    equipment: dict[Name, dict[Name, Length]] = Field(default={}, max_length=64)  # each with its figures, such as reach
    software: tuple[Name, ...] = Field(default=(), max_length=64)
    depth_rating: Annotated[float, within("m", 1, 11_000)] = 100

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if strays := {lamp.camera for lamp in self.lamps.values()} - {None, *self.cameras}:
            raise ValueError(f"a lamp names the camera {strays.pop()!r}; use one of {', '.join(self.cameras)}")
        if twins := self.cameras.keys() & self.sensors.keys():
            raise ValueError(f"{twins.pop()} names a camera and a sensor; rename one")
        if not any(eye.record for eye in self.cameras.values()):
            raise ValueError("no camera records; set record: true on one")
        return self

    @property
    def _reach(self) -> Floats:
        """How far the body, or anything that looks out from it, reaches along each axis."""
        mounts = [part.at for part in (*self.cameras.values(), *self.sensors.values()) if part.record]
        return np.abs(np.vstack([np.divide(self.body.size, 2), *mounts])).max(axis=0) + MARGIN_M

    @property
    def half_height_m(self) -> float:
        return float(self._reach[2])

    @property
    def half_length_m(self) -> float:
        return float(self._reach[:2].max())

    @property
    def eye(self) -> Eye:
        """The first camera, which routes and previews are laid out for."""
        return next(eye for eye in self.cameras.values() if eye.record)

    @property
    def camera_ahead_m(self) -> float:
        return self.eye.at[0]

    @property
    def allocation(self) -> Floats:
        """(6, thrusters): the force and moment of one newton from each."""
        at, along = np.array([(each.at, each.direction) for each in self.thrusters.values()], float).swapaxes(0, 1)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        return np.c_[along, np.cross(at, along)].T

    def shaped_as(self, kind: Kind) -> "Vehicle":
        """With the size of an imported model, and its first camera on that model's nose."""
        length, _, height = kind.extent_m
        stretch = length / 2 / max(self.camera_ahead_m, self.body.size[0] / 4), 1, height / self.body.size[2]

        def moved(parts: dict[str, Mounted]) -> dict[str, Mounted]:
            return {name: p.model_copy(update={"at": tuple(np.multiply(p.at, stretch))}) for name, p in parts.items()}

        groups = {group: moved(getattr(self, group)) for group in ("cameras", "lamps", "sensors")}
        return self.model_copy(update=groups | {"body": self.body.model_copy(update={"size": kind.extent_m})})
