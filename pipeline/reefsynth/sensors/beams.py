"""Where each beam points, in its sensor's axes."""

import numpy as np

from reefsynth_library.objects import Floats
from reefsynth_library.regions import unit_vectors

DVL_YAWS_DEG = (45, 135, 225, 315)


def dvl_beams(off_vertical_deg: float) -> Floats:
    down, out = unit_vectors(np.radians(off_vertical_deg))
    return np.c_[out * unit_vectors(np.radians(DVL_YAWS_DEG)), np.full(4, -down)]


def multibeam_beams(to_port_deg: Floats) -> Floats:
    down, out = unit_vectors(np.radians(to_port_deg)).T
    return np.c_[np.zeros_like(out), out, -down]


def centres(span: float, count: int) -> Floats:
    """Of equal parts of a span about zero, from the positive end."""
    return span * (0.5 - (np.arange(count) + 0.5) / count)


def sonar_rays(fan_deg: float, beams: int, aperture_deg: float, rays: int) -> Floats:
    """(beams, rays, 3), from port to starboard and from top to bottom."""
    level, rise = unit_vectors(np.radians(centres(aperture_deg, rays))).T
    bearings = unit_vectors(np.radians(centres(fan_deg, beams)))
    return np.dstack([bearings[:, None] * level[:, None], np.tile(rise, (beams, 1))])
