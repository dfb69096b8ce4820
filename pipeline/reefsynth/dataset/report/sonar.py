"""The report's sonar pictures, each beside the photo that was taken with it."""

from typing import Any

import cv2
import numpy as np

from reefsynth.dataset.contact_sheet import spread
from reefsynth.dataset.overlay import colour_of, scaled
from reefsynth.dataset.reader import Dataset
from reefsynth.dataset.report.pictures import WIDTH_PX, layer
from reefsynth.dataset.sample import read_picture
from reefsynth.imaging.encoding import jpeg

MOST_PINGS, RADIUS_PX = 8, 480


def pairs(dataset: Dataset) -> list[dict[str, Any]]:
    if "sonar" not in dataset.sensors:
        return []
    photos = dataset.frames.drop_duplicates(["scene_id", "frame"])[["scene_id", "frame", "image", "camera"]]
    pings = dataset.sensor("sonar").merge(photos, on=["scene_id", "frame"], suffixes=("", "_photo"))
    found = []
    for ping in pings.iloc[list(spread(len(pings), MOST_PINGS))].itertuples():
        labels = dataset.index.of_scenes("sensors/sonar_labels", [ping.scene_id])
        labels = labels[(labels.frame == ping.frame) & (labels.sensor == ping.sensor)]
        photo, echoes, mask = (read_picture(dataset.root / name) for name in (ping.image_photo, ping.image, ping.mask))
        colours = zip(labels.mask_value, map(colour_of, labels.category), strict=True)
        found.append(
            {
                "ping": ping,
                "labels": len(labels),
                "photo": jpeg(scaled(photo, min(1, WIDTH_PX / photo.shape[1])), 82),
                "echoes": jpeg(cv2.applyColorMap(fan(echoes, ping.fan, cv2.INTER_LINEAR), _AMBER), 82),
                "masks": layer(fan(mask, ping.fan, cv2.INTER_NEAREST), colours),
            }
        )
    return found


def fan(polar: np.ndarray, fan_deg: float, interpolation: int) -> np.ndarray:
    """As it lies on the seabed, with the sonar at the bottom."""
    half_width = int(RADIUS_PX * np.sin(np.radians(fan_deg / 2)))
    ahead, starboard = np.mgrid[RADIUS_PX:0:-1, -half_width : half_width + 1].astype(np.float32)
    rows = np.hypot(ahead, starboard) / RADIUS_PX * polar.shape[0] - 0.5
    columns = (np.degrees(np.arctan2(starboard, ahead)) / fan_deg + 0.5) * polar.shape[1] - 0.5
    return cv2.remap(polar, columns.astype(np.float32), rows.astype(np.float32), interpolation)


_AMBER = np.rint(255 * np.linspace(0, 1, 256)[:, None, None] ** np.array([0.8, 1.35, 3.0])).astype(np.uint8)
