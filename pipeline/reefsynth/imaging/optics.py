"""What water does to light, for each of red, green and blue, and the daylight that gets through it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from reefsynth_library.conditions import Light, Water
from reefsynth_library.objects import Floats

# Particles scatter in two Henyey-Greenstein lobes. Together they turn half the light by under 5 degrees and 2% of it
# backward, as coastal water does. The narrow lobe only blurs; the wide one makes the veil.
NARROW_SHARE, NARROW_G, WIDE_G = 0.45, 0.985, 0.85
SNELL_COSINE = 0.666  # the whole sky is squeezed into this cone

# Absorption over that in green.
HUES = {
    "blue": (3.2, 1, 0.5),
    "teal": (2.7, 1, 1.2),
    "green": (1.7, 1, 1.9),
    "olive": (1.1, 1, 2.3),
    "brown": (0.62, 1, 1.7),
    "grey": (1.02, 1, 1.15),
}
# Absorption in 1/m at 650, 555 and 440 nm: field averages (Williamson and Hollins 2022); I and 9C are modelled.
JERLOV_ABSORPTION = {
    "I": (0.334, 0.062, 0.018),
    "IB": (0.346, 0.071, 0.042),
    "II": (0.353, 0.077, 0.066),
    "III": (0.364, 0.091, 0.114),
    "1C": (0.366, 0.099, 0.159),
    "3C": (0.375, 0.118, 0.231),
    "5C": (0.395, 0.157, 0.327),
    "7C": (0.415, 0.273, 0.646),
    "9C": (0.456, 0.348, 0.943),
}
# Illuminance under the surface from sky and sun. The unit is a bright overcast day, about 10,000 lux.
SKIES = {"overcast": (1.0, 0.0), "sun": (1.0, 4.0), "night": (0.0, 0.0)}
LAMP_AT_1_M = 0.07  # 1,500 lumens, on the beam's axis

STREAMS = 32
_nodes, _weights = legendre.leggauss(STREAMS // 2)
_UPWARD = np.r_[(_nodes + 1) / 2, -(_nodes + 1) / 2]  # the cosine of each stream's direction of travel
_WEIGHTS = np.r_[_weights, _weights] / 2
_PEAK = WIDE_G**STREAMS  # the part of the wide lobe that is too sharp for the streams (delta-M)
_MOMENTS = (np.arange(STREAMS) + 0.5) * (WIDE_G ** np.arange(STREAMS) - _PEAK) / (1 - _PEAK)


@dataclass(frozen=True)
class Optics:
    absorption: Floats  # 1/m
    scattering: Floats
    depth_m: float

    @classmethod
    def of(cls, water: Water) -> "Optics":
        green = 4.8 / water.visibility_m
        absorption = np.multiply(HUES[water.colour], 0.045 + 0.07 * green)
        if water.jerlov:
            absorption = np.array(JERLOV_ABSORPTION[water.jerlov])
        return cls(absorption, np.full(3, max(green - absorption[1], 1e-4)), water.depth_m)

    @property
    def beam(self) -> Floats:
        """Attenuation of light that is not scattered at all."""
        return self.absorption + self.scattering

    @property
    def veiling(self) -> Floats:
        return self.scattering * (1 - NARROW_SHARE) * (1 - _PEAK)

    @property
    def blurred_beam(self) -> Floats:
        """Attenuation of light that still forms an image, sharp or blurred."""
        return self.absorption + self.veiling


def _phase(upward: Floats) -> Floats:
    """How much each stream scatters into these directions, averaged round the compass."""
    return (legendre.legvander(upward, STREAMS - 1) * _MOMENTS) @ legendre.legvander(_UPWARD, STREAMS - 1).T * _WEIGHTS


class Daylight:
    """The light field between the surface and a level seabed, solved by discrete ordinates.

    Radiance is in units in which a white card under unit illuminance has 1.
    """

    def __init__(self, optics: Optics, light: Light, bed_albedo: Floats) -> None:
        self.optics, depth = optics, optics.depth_m
        up, down = slice(STREAMS // 2), slice(STREAMS // 2, None)
        flux = 2 * _WEIGHTS[up] * _UPWARD[up]
        sky, sun = SKIES[light.sky]
        sun_cosine = math.cos(math.radians(light.sun_zenith_deg))
        window = _UPWARD[up] > SNELL_COSINE
        beam = np.array([np.interp(sun_cosine, _UPWARD[up], stream) for stream in np.eye(STREAMS // 2)])
        from_above = sky * window / (flux @ window) + sun * beam / flux

        gain = optics.veiling[:, None, None] * _phase(_UPWARD) - optics.blurred_beam[:, None, None] * np.eye(STREAMS)
        rates, modes = (part.real for part in np.linalg.eig(gain / _UPWARD[:, None]))
        # Each mode is measured from the boundary where it is largest, so that nothing overflows.
        self.rates, self.origins = rates, np.where(rates > 0, depth, 0)
        at_bed, at_top = (modes * np.exp(rates * (z - self.origins))[:, None] for z in (0, depth))
        reflected = at_bed[:, up] - bed_albedo[:, None, None] * (flux @ at_bed[:, down])[:, None]
        wanted = np.tile(np.r_[from_above, np.zeros(STREAMS // 2)], (3, 1))[..., None]
        amounts = np.linalg.solve(
            np.concatenate([at_top[:, down] - at_top[:, up] * ~window[:, None], reflected], axis=1), wanted
        )
        self.modes = modes * amounts.swapaxes(1, 2)

        self.window = sky / (1 - SNELL_COSINE**2)
        self.sun = sun * np.exp(-optics.blurred_beam * depth / sun_cosine)
        self.sky = np.maximum((at_bed[:, down] @ amounts)[..., 0] @ flux - self.sun, 0)

    def veil(self, height_m: float, rise: Floats, range_m: Floats) -> Floats:
        """(rises, ranges, 3): light scattered into sight lines that climb by `rise` a metre, from this height."""
        to_surface = (self.optics.depth_m - height_m) / np.maximum(rise, 1e-6)
        # Beyond the surface lies the sky, within Snell's window, and outside it the water again, mirrored.
        mirrored = self._gathered(self.optics.depth_m, -np.abs(rise), np.array([1e3]))
        beyond = np.where(rise[:, None, None] > SNELL_COSINE, self.window, mirrored)
        beyond = beyond * np.exp(-to_surface[:, None, None] * self.optics.blurred_beam)
        return self._gathered(height_m, rise, range_m) + beyond * (range_m > to_surface[:, None])[..., None]

    def _gathered(self, height_m: float, rise: Floats, range_m: Floats) -> Floats:
        sources = self.optics.veiling[:, None, None] * (_phase(-rise) @ self.modes)  # colour, rise, mode
        limit = np.where(rise > 0, self.optics.depth_m - height_m, height_m) / np.maximum(np.abs(rise), 1e-6)
        path = np.minimum(range_m, limit[:, None])[..., None]
        start = (self.rates * (height_m - self.origins))[:, None, None]
        growth = self.rates[:, None, None] * rise[:, None, None] - self.optics.blurred_beam[:, None, None, None]
        gathered = (np.exp(start + growth * path) - np.exp(start)) / growth
        return np.moveaxis(np.maximum((gathered * sources[:, :, None]).sum(axis=-1), 0), 0, -1)
