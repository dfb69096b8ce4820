"""The report's gallery and video."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import av
import cv2
import numpy as np

from reefsynth.dataset.coco import Thresholds
from reefsynth.dataset.overlay import colour_of, scaled
from reefsynth.dataset.sample import Sample
from reefsynth.imaging.encoding import jpeg

WIDTH_PX, CROP_PX = 640, 96
LEFT_OUT = (255, 255, 255)


@dataclass(frozen=True)
class Card:
    row: dict[str, Any]
    image: bytes
    masks: bytes  # PNGs to lay over it
    left_out: bytes
    labels: list[dict[str, Any]]  # the kept ones
    crops: dict[str, bytes]  # one label that was left out, for each reason


def card(sample: Sample, thresholds: Thresholds) -> Card:
    scale, labels = min(1, WIDTH_PX / max(sample.mask.shape)), sample.labels
    mask, kept, dropped = scaled(sample.mask, scale, cv2.INTER_NEAREST), labels[labels.in_coco], labels[~labels.in_coco]
    failures = thresholds.failures(sample.table, sample.mask.size).items()
    return Card(
        sample.row,
        jpeg(scaled(sample.image, scale), 82),
        layer(mask, zip(kept.mask_value, map(colour_of, kept.category), strict=True)),
        layer(mask, ((number, LEFT_OUT) for number in dropped.mask_value)),
        kept.to_dict("records"),
        {reason: _crop(sample, labels[failed].iloc[failed.sum() // 2]) for reason, failed in failures if failed.any()},
    )


def layer(mask: np.ndarray, colours: Iterable[tuple[int, tuple[int, int, int]]]) -> bytes:
    """A tint inside each instance, and a solid edge."""
    table = np.zeros((2**16, 4), np.uint8)
    for number, colour in colours:
        table[number] = *colour[::-1], 40
    drawn, cross = table[mask], cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    drawn[..., 3][(cv2.erode(mask, cross) != mask) & (drawn[..., 3] > 0)] = 230
    return cv2.imencode(".png", drawn, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1].tobytes()


def _crop(sample: Sample, label: Any) -> bytes:
    scale = CROP_PX / max(2 * label.w, 2 * label.h, 24)
    shift = CROP_PX / 2 - scale * np.array([label.x + label.w / 2, label.y + label.h / 2]) + (scale - 1) / 2
    warp, size = np.c_[scale * np.eye(2), shift], (CROP_PX, CROP_PX)
    crop = cv2.warpAffine(sample.image, warp, size)
    own = cv2.warpAffine((sample.mask == label.mask_value).view(np.uint8), warp, size, flags=cv2.INTER_NEAREST)
    crop[cv2.dilate(own, np.ones((3, 3))) > own] = LEFT_OUT
    return jpeg(crop)


def video(images: Iterable[np.ndarray], width: int, height: int, rate: int) -> bytes:
    """WebM, which browsers play with no licensed codec."""
    scale = min(1, WIDTH_PX / max(width, height))
    width, height = (max(2, int(side * scale) // 2 * 2) for side in (width, height))
    with av.open(file := io.BytesIO(), "w", "webm") as container:
        stream: Any = container.add_stream("libvpx", rate, {"crf": "14", "b": "3M", "cpu-used": "6"})
        stream.cctx.width, stream.cctx.height = width, height
        for image in images:
            fitted: Any = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(fitted, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()
