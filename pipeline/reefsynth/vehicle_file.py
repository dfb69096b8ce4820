"""Reading a vehicle's YAML file. docs/vehicles.md describes it."""

import difflib
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from reefsynth.files import fingerprint, heading
from reefsynth.yaml_file import Node, read_yaml
from reefsynth_library.devices import TYPES, Part
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions.settings import Frame
from reefsynth_library.outfit import CAMERAS, SUITES
from reefsynth_library.vehicle import Vehicle

SHIPPED = Path(str(files("reefsynth_library") / "vehicles"))
NAMES = sorted(path.stem for path in SHIPPED.glob("*.yaml"))
REMOVE = "remove"
MAX_NODES = 20_000  # aliases can make a small file a vast tree
_GROUPS: dict[str | None, Sequence[str]] = {**SUITES, "none": (), "stereo": CAMERAS["stereo"]}
Place = tuple[str | int, ...]


def shipped(frame: Frame) -> Vehicle:
    return read_vehicle(SHIPPED / f"{frame}.yaml")


def shipped_file(name: str) -> Path | None:
    key = heading(name).replace("_", "")
    key = {"bluerov2heavy": "heavy", "standard": "bluerov2", "bluerov2standard": "bluerov2"}.get(key, key)
    return SHIPPED / f"{key}.yaml" if key in NAMES else None


def read_vehicle(path: Path) -> Vehicle:
    try:
        return _read_vehicle(path, fingerprint(path))
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}; give a vehicle file, or one of {', '.join(NAMES)}") from None


@lru_cache(16)
def _read_vehicle(path: Path, _version: str) -> Vehicle:
    lines: dict[Place, str] = {}
    written = _with_base(path, lines)
    sensors = written.get("sensors")
    for name, sensor in sensors.items() if isinstance(sensors, dict) else ():
        if isinstance(sensor, dict):
            sensor.setdefault("type", next((word for word in name.split("_") if word in TYPES), name))
    try:
        return Vehicle.model_validate({"name": "vehicle"} | written)
    except ValidationError as error:
        faults = error.errors()  # a misspelt field is the cause of a missing one
        raise ReefsynthError(_explained(min(faults, key=lambda fault: fault["type"] == "missing"), lines)) from None


def _with_base(path: Path, lines: dict[Place, str]) -> dict[str, Any]:
    (top := read_yaml(path)).fields()
    own = _plain(top, (), lines)
    if (base := own.pop("base", None)) is None:
        return _merged({}, own, (), lines)
    if not (file := shipped_file(str(base))):
        raise ReefsynthError(f"{lines['base',]}: the base is one of {', '.join(NAMES)}")
    for group in ("cameras", "sensors"):  # a device that the file names records, unless it says not
        if isinstance(named := own.get(group), list | str):
            names = named.split(",") if isinstance(named, str) else named
            if not all(isinstance(name, str) for name in names):
                raise ReefsynthError(
                    f"{lines[group,]}: write each one as its name and its fields, like imu: {{rate: 200}}"
                )
            own[group] = {each: {} for name in map(heading, names) for each in _GROUPS.get(name, [name])}
        for name, device in own[group].items() if isinstance(own.get(group), dict) else ():
            device = {"record": device} if isinstance(device, str) and device != REMOVE else device
            own[group][name] = {"record": True} | device if isinstance(device, dict) else device
    if own.get("lamps") in ({}, [], "none"):
        own["lamps"] = REMOVE
    inherited = _with_base(file, {})
    return _merged(inherited, own, (), lines)


def _plain(node: Node, place: Place, lines: dict[Place, str]) -> Any:
    """The node as dicts, lists and text. `lines` gets where each part stands."""
    lines.setdefault(place, node.source)
    if len(lines) > MAX_NODES or len(place) > 5:
        raise ReefsynthError(f"{node.source}: too much is nested here for a vehicle file")
    if isinstance(node.node, yaml.MappingNode):
        lines |= {(*place, heading(key.text)): key.source for key in node.keys()}  # noqa: SIM118 (not a dict)
        return {key: _plain(each, (*place, key), lines) for key, each in node.fields().items()}
    if node.is_list:
        return [_plain(each, (*place, index), lines) for index, each in enumerate(node.items())]
    text = node.text.strip().replace("\u2212", "-")
    return (text if place == ("name",) else text.lower()) or {}


def _merged(base: dict[str, Any], own: dict[str, Any], place: Place, lines: dict[Place, str]) -> dict[str, Any]:
    merged = dict(base)
    for key, part in own.items():
        if part == REMOVE:
            if merged.pop(key, None) is None:
                raise ReefsynthError(f"{lines[(*place, key)]}: the base has no {key} to remove")
        elif isinstance(part, dict):
            old = base.get(key)
            merged[key] = _merged(old if isinstance(old, dict) else {}, part, (*place, key), lines)
        else:
            merged[key] = part
    return merged


def _explained(fault: Any, lines: dict[Place, str]) -> str:
    place = fault["loc"][:2] + fault["loc"][3:] if fault["loc"][:1] == ("sensors",) else fault["loc"]  # less its type
    source = next(lines[place[:depth]] for depth in range(len(place), -1, -1) if place[:depth] in lines)
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        known = sorted({name for kind in _kinds_of(Part) for name in kind.model_fields} - {place[-1]})
        close = difflib.get_close_matches(place[-1], known, 1)
        cause = "no such field here; " + (f"is it {close[0]}?" if close else "docs/vehicles.md lists them")
    elif fault["type"] == "union_tag_invalid":
        cause = f"give it a type, one of {', '.join(TYPES)}"
    elif fault["type"] == "missing":
        cause = "a figure is missing" if isinstance(place[-1], int) else "missing; add it, or start from `base: heavy`"
    elif fault["type"] in ("tuple_type", "too_long") and isinstance(fault["input"], list | str):
        cause = "the wrong number of figures; write a list like [0.1, 0, -0.05], with decimal points"
    elif fault["input"] == {}:
        cause = "it is empty; give a value, or remove the line"
    elif fault["type"] in ("dict_type", "model_type", "model_attributes_type"):
        cause = "write indented lines of the form name: value under it"
    return f"{source}: {' '.join(part for part in place if isinstance(part, str) and part != '[key]') or 'it'}: {cause}"


def _kinds_of(kind: type[Part]) -> list[type[Part]]:
    return [kind, *(each for child in kind.__subclasses__() for each in _kinds_of(child))]
