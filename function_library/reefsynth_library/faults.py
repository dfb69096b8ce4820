"""A fault that sets in during a dive, and lasts to its end."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reefsynth_library.dice import Dice
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.settings import SetFault
from reefsynth_library.objects import Floats
from reefsynth_library.quantity import Quantity
from reefsynth_library.vehicle import Vehicle

SEVERITIES = {
    "weak_thruster": Quantity(0.3, 0.7),
    "fogged_camera": Quantity(0.6, 0.9),
    "pressure_drift": Quantity(0.3, 1),
}
DRIFT_M_S = 0.1  # of a pressure sensor's depth, at a severity of 1


@dataclass(frozen=True)
class Fault:
    kind: str = ""  # none, by default
    part: str = ""
    onset_s: float = np.inf
    severity: float = 0

    def of(self, part: str, t: ArrayLike, *kinds: str) -> Floats:
        """Its severity at these times, if it is one of these kinds and in that part. Else 0."""
        return self.severity * (part == self.part and self.kind in kinds) * (np.asarray(t) >= self.onset_s)

    def thrust_lost(self, vehicle: Vehicle, t: Floats) -> Floats:
        """(times, thrusters), as shares."""
        return np.transpose([self.of(name, t, "weak_thruster", "dead_thruster") for name in vehicle.thrusters])


def draw_fault(said: SetFault | None, vehicle: Vehicle, lamps_on: bool, dice: Dice) -> Fault:
    if not said:
        return Fault()
    groups: dict[str, Iterable[str]] = {
        "thruster": vehicle.thrusters,
        "lamp": vehicle.lamps if lamps_on else {},
        "camera": vehicle.cameras,
    }
    group = next(word for word in said.fault.split("_") if word in (*groups, "dvl", "pressure"))
    parts = list(groups.get(group, [name for name, sensor in vehicle.sensors.items() if sensor.type == group]))
    if not parts or said.part not in (None, *parts):
        others = f"use one of {', '.join(parts)}" if parts else "switch one on"
        raise SceneError(f"there is no {group} {said.part or 'in use'} to have a {said.fault}; {others}")
    if said.severity and said.fault not in SEVERITIES:
        raise SceneError(f"a {said.fault} is always total; leave out the severity")
    onset_s = dice.draw("onset", said.onset or Quantity(10, 30))
    severity = dice.draw("severity", said.severity or SEVERITIES.get(said.fault, Quantity.of(1)))
    return Fault(said.fault, said.part or dice.pick("part", parts), onset_s, severity)
