"""The cameras, lamps and sensors of one dive: those of the vehicle's file, as the description chose and aimed them."""

from typing import Any, TypeVar

from reefsynth_library.devices import ERRORS, IMU_ERRORS, TYPES, Eye, Instrument, Part
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.settings import SetCamera, SetSensors
from reefsynth_library.vehicle import Vehicle

P = TypeVar("P", bound=Part)
CAMERAS = {"stereo": ("left", "right"), "forward_camera": ("forward",), "down_camera": ("down",)}
SUITES = {None: (), "navigation": TYPES[:4], "all": TYPES}
# Each argument of set_sensors that sets a field, and so asks for its sensor.
ADJUSTS = {"grade": ("imu", "grade"), "sonar_range": ("sonar", "max_range"), "imu_rate": ("imu", "rate")}


def changed(part: P, **fields: Any) -> P:
    return part.model_copy(update=fields)


def chosen(vehicle: Vehicle, said: SetSensors) -> Vehicle:
    """With only what records."""
    cameras = _cameras(vehicle, said)
    lamps = {name: lamp for name, lamp in vehicle.lamps.items() if lamp.camera in (None, *cameras)}
    return changed(vehicle, cameras=cameras, lamps=lamps, sensors=_sensors(vehicle, said))


def _cameras(vehicle: Vehicle, said: SetSensors) -> dict[str, Eye]:
    flags = {flag: getattr(said, flag) for flag in CAMERAS} | ({"stereo": True} if said.baseline else {})
    wanted = {name: on for flag, on in flags.items() if on is not None for name in CAMERAS[flag]}
    if absent := [name for name, on in wanted.items() if on and name not in vehicle.cameras]:
        raise SceneError(f"the {vehicle.name} has no camera called {absent[0]}; add one to its file")
    wanted |= {"main": False} if flags["stereo"] or flags["forward_camera"] else {}
    cameras = {name: changed(eye, record=True) for name, eye in vehicle.cameras.items() if wanted.get(name, eye.record)}
    if not cameras:
        raise SceneError(f"that leaves the {vehicle.name} with no camera; keep one")
    if said.baseline:
        x, y, z = ((a + b) / 2 for a, b in zip(cameras["left"].at, cameras["right"].at, strict=True))
        for name, side in (("left", 0.5), ("right", -0.5)):
            cameras[name] = changed(cameras[name], at=(x, y + side * float(said.baseline), z))
    return cameras


def _sensors(vehicle: Vehicle, said: SetSensors) -> dict[str, Instrument]:
    adjusted = {place: argument for name, place in ADJUSTS.items() if (argument := getattr(said, name))}
    wanted = dict.fromkeys([*SUITES[said.suite], *(kind for kind, _ in adjusted)], True)
    wanted |= {kind: getattr(said, kind) for kind in TYPES if getattr(said, kind) is not None}
    if absent := {kind for kind, on in wanted.items() if on} - {each.type for each in vehicle.sensors.values()}:
        raise SceneError(f"the {vehicle.name} has no {min(absent)}; add one to its file")
    sensors = {}
    for name, sensor in vehicle.sensors.items():
        if wanted.get(sensor.type, sensor.record):
            own: dict[str, Any] = {
                f: a if isinstance(a, str) else float(a) for (kind, f), a in adjusted.items() if kind == sensor.type
            }
            own |= dict.fromkeys(IMU_ERRORS) if "grade" in own else {}
            own |= {error: 0 for error in ERRORS if said.noiseless and hasattr(sensor, error)}
            sensors[name] = changed(sensor, record=True, **own)
    return sensors


def check_open(vehicle: Vehicle, said: SetCamera, tilt_deg: float | None) -> None:
    """Refuse a setting that no camera is free to take, and does not have already."""
    figures = {name: float(figure) for name in ("fov", "width", "height") if (figure := getattr(said, name))}
    for field, setting in (figures | {"tilt": tilt_deg, "port": said.port}).items():
        eyes = [eye for eye in vehicle.cameras.values() if not (eye.fx and field in ("fov", "port"))]
        if setting is not None and not any(getattr(eye, field) in (None, setting) for eye in eyes):
            raise SceneError(f"each camera in use on the {vehicle.name} has a fixed {field}; leave it out")


def aimed(vehicle: Vehicle, said: SetCamera, tilt_deg: float, fov_deg: float, sonar_range_m: float) -> Vehicle:
    """With all that its file left open filled in."""
    usual = {"tilt": tilt_deg, "fov": fov_deg, "port": said.port}
    usual |= {"width": int(said.width), "height": int(said.height)} if said.width and said.height else {}
    cameras = {name: _filled(eye, usual) for name, eye in vehicle.cameras.items()}
    first = next(iter(cameras))
    lamps = {name: _filled(lamp, {"tilt": cameras[lamp.camera or first].tilt}) for name, lamp in vehicle.lamps.items()}
    sensors = {name: _filled(sensor, {"max_range": sonar_range_m}) for name, sensor in vehicle.sensors.items()}
    return changed(vehicle, cameras=cameras, lamps=lamps, sensors=sensors)


def _filled(part: P, usual: dict[str, Any]) -> P:
    return changed(part, **{field: setting for field, setting in usual.items() if getattr(part, field, 0) is None})
