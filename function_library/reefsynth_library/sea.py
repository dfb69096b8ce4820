"""The water's motion: a uniform current, and one train of waves by linear theory."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reefsynth_library.dice import Dice
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.places import yaw_of
from reefsynth_library.functions.settings import SetMotion
from reefsynth_library.objects import Floats
from reefsynth_library.quantity import Quantity
from reefsynth_library.regions import unit_vectors
from reefsynth_library.vehicle import GRAVITY_M_S2

CURRENTS_M_S = {
    None: Quantity(0, 0.06),
    "calm": Quantity.of(0),
    "gentle": Quantity(0.08, 0.18),
    "strong": Quantity(0.3, 0.4),
}
SWELLS_M = {
    None: Quantity(0, 0.08),
    "calm": Quantity.of(0),
    "gentle": Quantity(0.1, 0.2),
    "strong": Quantity(0.3, 0.38),
}
BREAKS_AT = 0.78  # of the depth


@dataclass(frozen=True)
class Sea:
    depth_m: float
    current_m_s: float = 0
    current_yaw_deg: float = 0
    swell_m: float = 0
    period_s: float = 6
    swell_yaw_deg: float = 0
    phase_rad: float = 0

    @property
    def current(self) -> Floats:
        return np.r_[self.current_m_s * unit_vectors(math.radians(self.current_yaw_deg)), 0]

    @cached_property
    def wavenumber(self) -> float:
        deep = (math.tau / self.period_s) ** 2 / GRAVITY_M_S2
        k = deep / math.sqrt(math.tanh(deep * self.depth_m))
        for _ in range(30):  # k tanh(k d) = deep
            k = math.sqrt(k * deep / math.tanh(k * self.depth_m))
        return k

    def _wave(self, t: Floats, position: Floats) -> tuple[Floats, Floats, Floats]:
        """Its phase, and cosh(k z) and sinh(k z) over cosh(k d), in a form that cannot overflow."""
        k, d, z = self.wavenumber, self.depth_m, np.clip(position[:, 2], 0, self.depth_m)
        along = position[:, :2] @ unit_vectors(math.radians(self.swell_yaw_deg))
        up, down = (np.exp(k * (sign * z - d)) / (1 + math.exp(-2 * k * d)) for sign in (1, -1))
        return k * along - math.tau * t / self.period_s + self.phase_rad, up + down, up - down

    def velocity(self, t: Floats, position: Floats) -> Floats:
        phase, level, upright = self._wave(t, position)
        peak = self.swell_m / 2 * math.tau / self.period_s / math.tanh(self.wavenumber * self.depth_m)
        surge = np.outer(level * np.cos(phase), unit_vectors(math.radians(self.swell_yaw_deg)))
        return self.current + peak * np.c_[surge, upright * np.sin(phase)]

    def head_m(self, t: Floats, position: Floats) -> Floats:
        """The height of still water that would press as hard."""
        phase, level, _ = self._wave(t, position)
        return self.depth_m - position[:, 2] + self.swell_m / 2 * level * np.cos(phase)


def asked(said: SetMotion) -> tuple[Quantity | None, Quantity | None]:
    """The current and the swell. To name a direction or a period is to ask for some."""
    flow = said.flow or ("gentle" if said.current_to or said.current_from else None)
    waves = said.waves or ("gentle" if said.period else None)
    return said.current or (flow and CURRENTS_M_S[flow]), said.swell or (waves and SWELLS_M[waves])


def disturbs(said: SetMotion) -> bool:
    return any(figure.high for figure in asked(said) if figure)


def draw_sea(said: SetMotion, depth_m: float, dice: Dice) -> Sea:
    current, swell = asked(said)
    if swell and swell.high > BREAKS_AT * depth_m:
        raise SceneError(f"a swell of {swell.high:g} m breaks in water {depth_m:g} m deep; lower it or go deeper")
    yaw, swell_yaw, phase = dice.rng("ways").uniform(0, 360, 3).tolist()
    yaw = yaw_of(said.current_to) if said.current_to else yaw_of(said.current_from) + 180 if said.current_from else yaw
    return Sea(
        depth_m,
        dice.draw("current", current or CURRENTS_M_S[None]),
        yaw % 360,
        dice.draw("swell", swell or SWELLS_M[None]),
        dice.draw("period", said.period or Quantity(4, 8)),
        swell_yaw,
        math.radians(phase),
    )
