"""The options that give every spec of a build its vehicle, its sensors and its site."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from reefsynth.files import fingerprint, heading
from reefsynth.vehicle_file import NAMES, read_vehicle, shipped_file
from reefsynth_library.devices import TYPES
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions.settings import Frame
from reefsynth_library.spec import FILES, Spec, explain

WORDS: dict[str, dict[str, Any]] = {name: {name: True} for name in (*TYPES, "stereo", "noiseless")}
WORDS |= {name: {f"{name}_camera": True} for name in ("forward", "down")}
WORDS |= {name: {"suite": name} for name in ("navigation", "all")}


@dataclass(frozen=True)
class Fittings:
    vehicle: str | None = None  # a file, or a shipped frame
    sensors: str | None = None  # some of WORDS
    rate: str | None = None
    motion: str | None = None
    bathymetry: str | None = None
    bathymetry_values: str | None = None
    track: str | None = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Fittings":
        own = {name: said for name in cls.__dataclass_fields__ if (said := options.pop(name, None)) is not None}
        fittings = cls(**{name: ",".join(s) if isinstance(s, list | tuple) else str(s) for name, s in own.items()})
        if vehicle := fittings.applied_to(Spec(program=[])).vehicle:  # so that a fault is found before a model loads
            read_vehicle(vehicle)
        return fittings

    @property
    def given(self) -> dict[str, str]:
        return {name: said for name, said in asdict(self).items() if said}

    @property
    def recorded(self) -> dict[str, str]:
        """For a dataset's manifest, which holds no path."""
        files = {name: Path(said).expanduser() for name, said in self.given.items() if name in FILES}
        return self.given | {
            name: f"{file.name} ({fingerprint(file)})" for name, file in files.items() if file.is_file()
        }

    def applied_to(self, spec: Spec) -> Spec:
        """They replace what the spec says itself."""
        fields: dict[str, Any] = {name: said for name, said in self.given.items() if name in Spec.model_fields}
        calls: list[Any] = []
        if (file := shipped_file(self.vehicle or "")) and file.stem in get_args(Frame):
            fields["vehicle"] = None
            calls.append({"function": "set_vehicle", "frame": file.stem})
        elif file:
            fields["vehicle"] = file
        for name in (name for name in FILES if fields.get(name)):
            if not (file := Path(fields[name]).expanduser()).is_file():
                others = f", or one of {', '.join(NAMES)}" * (name == "vehicle")
                raise ReefsynthError(f"--{name}: there is no file {file}; give its path{others}")
            fields[name] = file.resolve()
        words = [heading(word) for word in re.findall(r"[^\s,;]+", self.sensors or "")]
        if odd := [word for word in words if word not in WORDS]:
            raise ReefsynthError(f"--sensors: there is no {odd[0]!r}; use {', '.join(WORDS)}")
        chosen = dict(pair for word in WORDS if word in words for pair in WORDS[word].items())
        calls += [{"function": "set_sensors", **chosen}] * bool(chosen)
        calls += [{"function": "set_camera", "rate": self.rate}] * bool(self.rate)
        calls += [{"function": "set_motion", "motion": self.motion}] * bool(self.motion)
        try:
            return spec.extended(calls, **fields) if self.given else spec
        except ValidationError as error:
            raise ReefsynthError(explain(error)) from None
