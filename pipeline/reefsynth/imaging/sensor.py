"""From radiance at the lens to a JPEG: motion, lens, exposure, white balance, noise and compression."""

import cv2
import numpy as np
from numpy.typing import NDArray

from reefsynth.imaging.surfaces import LUMA, Surfaces, blurred, coloured, luminance
from reefsynth_library.conditions import Sensor
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Pose

MID_GREY = 0.17
DARKEST = 2e-5  # the radiance below which automatic exposure runs out of gain: about a lux on the seabed
WHITE, TONES = 4.0, 16384


def _tone_curve(contrast: float) -> NDArray[np.uint8]:
    """A table from linear values up to WHITE: a slope about mid grey, a soft shoulder, then sRGB."""
    sloped = MID_GREY * (np.linspace(0, WHITE, TONES) / MID_GREY) ** contrast
    toned = np.where(sloped < 0.4, sloped, 1 - 0.36 / (np.maximum(sloped, 0.4) + 0.2))
    return np.rint(255 * np.where(toned < 0.0031308, 12.92 * toned, 1.055 * toned ** (1 / 2.4) - 0.055)).astype("u1")


def smeared(radiance: Floats, surfaces: Surfaces, later: Pose) -> Floats:
    """Motion blur, centred on the frame's own pose so that labels stay put. `later` is one exposure on."""
    camera, pose = surfaces.camera, surfaces.pose
    points = camera.rays[::8, ::8] * np.where(surfaces.depth > 0, surfaces.depth, surfaces.far_m)[::8, ::8, None]
    moved = later.into(points @ pose.rotation.T + pose.position)
    flow = (moved[..., :2] / np.maximum(moved[..., 2:], 0.01) - camera.rays[::8, ::8, :2]) * (camera.fx, camera.fy)
    taps = min(int(np.percentile(np.linalg.norm(flow, axis=2), 90) / 1.5 + 1), 12)
    if taps < 2:
        return radiance
    flow = cv2.resize(flow.astype(np.float32), (camera.width, camera.height))
    here = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in (camera.width, camera.height))))
    shares = (np.arange(taps, dtype=np.float32) + 0.5) / taps - 0.5
    total = np.zeros_like(radiance)
    for share in shares:
        total += cv2.remap(radiance, here + share * flow, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)  # type: ignore
    return total / np.float32(taps)


def expose(radiance: Floats, cast: Floats, sensor: Sensor, rng: np.random.Generator) -> tuple[NDArray[np.uint8], float]:
    """The sRGB image, and the radiance that its noise is worth. `cast` is the colour that white has taken on."""
    height, width = radiance.shape[:2]
    off_axis = np.add.outer(*(np.linspace(-side, side, side, dtype=np.float32) ** 2 for side in (height, width)))
    falloff = 1 - 0.8 * sensor.vignette * off_axis / (height**2 + width**2)
    image = blurred(radiance, sensor.blur)

    metered = image[::4, ::4].reshape(-1, 3)
    mean = np.maximum(metered.mean(axis=0), 1e-12)
    level = float(mean @ LUMA)
    # No camera lifts a channel that the water has emptied by more than a few stops.
    balance = np.minimum((cast.max() / cast) ** sensor.white_balance, 12)
    wanted = np.array([sensor.red, 1, sensor.blue])
    balance = np.where(wanted, wanted ** (1 / sensor.contrast) * mean[1] * balance[1] / mean, balance)
    balance *= level / (mean * balance @ LUMA)
    highlights = float(np.percentile(luminance(metered[None]), 97))
    gain = MID_GREY * 2 ** (sensor.exposure / sensor.contrast) / max(level, highlights / 4, DARKEST)
    image = image * coloured(falloff, gain * balance)

    # Shot noise and read noise, both larger in dim light. Demosaicing shares most of it between the channels.
    spread = 0.05 * sensor.noise * (1 + (30 * DARKEST * gain / MID_GREY) ** 0.5)
    grain = rng.standard_normal((height, width, 1), np.float32)
    tint = cv2.resize(rng.standard_normal((height // 2, width // 2, 3), np.float32), (width, height))
    image += (0.9 * grain + 0.6 * tint) * np.float32(spread) * cv2.sqrt(np.maximum(image, 0) + np.float32(0.005))
    steps = np.clip(image * np.float32((TONES - 1) / WHITE) + np.float32(0.5), 0, TONES - 1)
    return _tone_curve(sensor.contrast).take(steps.astype(np.uint16)), (spread * MID_GREY**0.5 + 0.002) / gain
