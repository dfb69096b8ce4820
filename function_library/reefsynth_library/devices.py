"""What a vehicle file can mount: cameras, lamps and sensors. docs/vehicles.md lists the fields."""

from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from reefsynth_library.objects import rotation_matrices
from reefsynth_library.poses import OPTICAL, Pose
from reefsynth_library.quantity import Measure


def within(unit: str, least: float, most: float, *, whole: bool = False) -> Any:
    """Reads one figure, which may have its unit."""
    return BeforeValidator(partial(_figure, Measure(unit, least, most, whole=whole, fixed=True)))


def _figure(measure: Measure, written: object) -> float:
    return float(measure.parse(written))


Offset = Annotated[float, within("m", -20, 20)]
Vector = tuple[Offset, Offset, Offset]
Angle = Annotated[float, within("deg", -360, 360)]
Range = Annotated[float, within("m", 0, 200)]
Rate = Annotated[float, within("Hz", 0.01, 1000)]
Side = Annotated[int, within("px", 16, 8192, whole=True)]
Focal = Annotated[float, within("px", 1, 1e6)]
Term = Annotated[float, within("", -1e3, 1e3)]
Spread = Annotated[float, within("", 0, 1e4)]
Grade = Literal["stock", "low", "mid", "high"]

# Gyro noise (deg/sqrt h) and bias (deg/h), accelerometer noise (m/s/sqrt h) and bias (m/s2).
IMU_ERRORS = ("gyro_noise", "gyro_bias", "accel_noise", "accel_bias")
GRADES: dict[Grade, tuple[float, ...]] = {
    "stock": (0.24, 30, 0.059, 1e-3),  # ICM-20602; its biases are estimates
    "low": (0.75, 10, 0.05, 2e-4),  # AHRS380
    "mid": (0.25, 3.5, 0.03, 5e-5),  # IMU381
    "high": (0.002, 0.1, 2.5e-5, 3.6e-6),  # HG9900
}


class Part(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """A block of a vehicle file."""


class Mounted(Part, frozen=True):
    """With no angles it faces forward, and its axes are the vehicle's."""

    at: Vector = (0, 0, 0)
    yaw: Angle = 0
    tilt: Angle | None = None
    roll: Angle = 0

    @property
    def mount(self) -> Pose:
        return Pose(rotation_matrices((self.yaw, self.tilt or 0, self.roll)), np.array(self.at, float))


class Device(Mounted, frozen=True):
    record: bool = True


class Eye(Device, frozen=True):
    """A camera. What it leaves open, the description sets."""

    width: Side | None = None
    height: Side | None = None
    fov: Annotated[float, within("deg", 10, 140)] | None = None
    port: Literal["dome", "flat"] | None = None
    fx: Focal | None = None
    fy: Focal | None = None
    cx: Focal | None = None
    cy: Focal | None = None
    distortion: tuple[Term, Term, Term, Term, Term] = (0, 0, 0, 0, 0)

    @property
    def mount(self) -> Pose:
        return super().mount @ OPTICAL

    @model_validator(mode="after")
    def _one_lens(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height")
        if self.fx or self.fy or self.cx or self.cy or any(self.distortion):
            if not (self.fx and self.fy and self.cx and self.cy and self.width and self.height):
                raise ValueError("a calibration needs width, height, fx, fy, cx and cy")
            if self.fov or self.port or self.cx > self.width or self.cy > self.height:
                raise ValueError("a calibration takes no fov or port, and its cx and cy lie in the image")
        return self


class Lamp(Mounted, frozen=True):
    """With no tilt of its own it tilts with its camera."""

    camera: str | None = None  # it is fitted only when that one records; by default, with the first that does
    lumens: Annotated[float, within("", 1, 1e6)] = 1500
    beam: Annotated[float, within("deg", 5, 180)] = 135


class Imu(Device, frozen=True):
    type: Literal["imu"]
    rate: Rate = 100
    grade: Grade = "stock"
    gyro_noise: Spread | None = None  # these four replace the grade's
    gyro_bias: Spread | None = None
    accel_noise: Spread | None = None
    accel_bias: Spread | None = None
    bias_time: Annotated[float, within("s", 0.1, 1e6)] = 100

    @property
    def errors(self) -> dict[str, float]:
        usual = zip(IMU_ERRORS, GRADES[self.grade], strict=True)
        return {name: figure if getattr(self, name) is None else getattr(self, name) for name, figure in usual}


class Pressure(Device, frozen=True):
    type: Literal["pressure"]
    rate: Rate = 10
    noise: Spread = 20  # pascals
    offset: Spread = 1000  # the spread of an error that is fixed through a dive


class Ranging(Device, frozen=True):
    """Its beams point along -z."""

    rate: Rate = 10
    min_range: Range = 0.05
    max_range: Range = 50
    range_noise: Range = 0.005

    @model_validator(mode="after")
    def _some_reach(self) -> Self:
        if self.min_range >= self.max_range:
            raise ValueError("min_range has to be less than max_range")
        return self


class Altimeter(Ranging, frozen=True):
    type: Literal["altimeter"]


class Dvl(Ranging, frozen=True):
    type: Literal["dvl"]
    beam_angle: Annotated[float, within("deg", 5, 60)] = 22.5
    noise: Annotated[float, within("m/s", 0, 1)] = 0.003  # along each beam
    scale_error: Annotated[float, within("share", 0, 0.5)] = 0.01


class Multibeam(Ranging, frozen=True):
    type: Literal["multibeam"]
    swath: Annotated[float, within("deg", 1, 170)] = 80
    beams: Annotated[int, within("", 2, 1024, whole=True)] = 64


class Sonar(Device, frozen=True):
    """It looks along +x, and pings with each photo."""

    type: Literal["sonar"]
    fan: Annotated[float, within("deg", 1, 170)] = 130
    aperture: Annotated[float, within("deg", 1, 60)] = 20
    beams: Annotated[int, within("", 16, 1024, whole=True)] = 256
    bins: Annotated[int, within("", 16, 4096, whole=True)] = 512
    max_range: Annotated[float, within("m", 0.5, 120)] | None = None  # by default it suits the altitude
    speckle: Annotated[float, within("share", 0, 1)] = 0.7


class Telemetry(Device, frozen=True):
    """What each thruster and lamp was told to do, and what it reports."""

    type: Literal["telemetry"]
    rate: Rate = 10
    noise: Annotated[float, within("share", 0, 1)] = 0.006  # of full scale


Instrument = Imu | Pressure | Dvl | Altimeter | Multibeam | Sonar | Telemetry
AnyInstrument = Annotated[Instrument, Field(discriminator="type")]
TYPES = ("imu", "pressure", "dvl", "altimeter", "multibeam", "sonar", "telemetry")
ERRORS = (*IMU_ERRORS, "noise", "offset", "range_noise", "scale_error", "speckle")
