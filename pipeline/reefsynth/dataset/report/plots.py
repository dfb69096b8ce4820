"""The report's statistics and figures."""

import io
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter

from reefsynth.dataset.coco import Thresholds
from reefsynth.dataset.index import Index
from reefsynth.dataset.manifest import SPLITS
from reefsynth.dataset.overlay import colour_of

SHARES, SIZES = np.linspace(0, 1, 26), np.geomspace(1, 8192, 53)
SPLIT_COLOURS = dict(zip(SPLITS, ("#0b6e99", "#d9730d", "#4d9a52"), strict=True))
MOST_DRAWN = 20_000  # objects of a kind on a map


@dataclass
class Tally:
    """Of every label, counted a batch at a time."""

    per_image: pd.Series  # kept labels, by image id
    counts: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)  # by measure and split
    fates: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by category


def tally(index: Index, thresholds: Thresholds) -> Tally:
    frames = index.frames.drop_duplicates("image_id").set_index("image_id").sort_index()
    ids, splits, pixels = frames.index.to_numpy(), frames.split.to_numpy(), (frames.width * frames.height).to_numpy()
    found, per_image = Tally(pd.Series()), np.zeros(len(ids), int)
    for labels in index.label_batches():
        rows, kept = ids.searchsorted(labels["image_id"].to_numpy()), labels["in_coco"].to_numpy()
        np.add.at(per_image, rows[kept], 1)
        for fate, chosen in ({"kept": kept} | thresholds.failures(labels, pixels[rows])).items():
            for each in labels["category"].filter(chosen).value_counts().to_pylist():
                found.fates[each["values"]][fate] += each["counts"]
        measures = {
            "size": (np.where(kept, np.sqrt(labels["area"].to_numpy()), 0), SIZES),
            "occlusion": (1 - labels["visible_fraction"].to_numpy(), SHARES),
            "contrast": (labels["contrast"].to_numpy(), SHARES),
        }
        for split in set(splits[np.unique(rows)]):
            own = splits[rows] == split
            for name, (values, edges) in measures.items():
                found.counts[name, split] = found.counts.get((name, split), 0) + np.histogram(values[own], edges)[0]
    found.per_image = pd.Series(per_image, ids)
    return found


def histograms(frames: pd.DataFrame, found: Tally, thresholds: Thresholds) -> dict[str, bytes]:
    """An SVG for each title."""
    plots = {}
    for title, name, axis, edges, cut in (
        ("Object size", "size", "square root of area, in pixels", SIZES, None),
        ("Occlusion", "occlusion", "share that is hidden", SHARES, 1 - thresholds.min_visible),
        ("Contrast", "contrast", "direct light over all light", SHARES, thresholds.min_contrast),
    ):
        counts = {split: found.counts[name, split] for split in SPLITS if (name, split) in found.counts}
        plots[title] = _histogram(counts, edges, axis, "labels", cut)
    for title, axis, values in (
        ("Count", "labels in an image", found.per_image[frames.image_id].to_numpy()),
        ("Visibility", "metres", frames.visibility.round(3).to_numpy()),
        ("Altitude", "metres", frames.altitude.round(3).to_numpy()),
    ):
        step = -(-(values.max() + 1) // 25)
        edges = np.arange(0, values.max() + step + 1, step) if title == "Count" else np.histogram_bin_edges(values, 20)
        counts = {split: np.histogram(values[frames.split == split], edges)[0] for split in SPLITS}
        plots[title] = _histogram(counts, edges, axis, "images", None)
    return plots


def _histogram(counts: dict[str, np.ndarray], edges: np.ndarray, axis: str, of: str, cut: float | None) -> bytes:
    figure = Figure(figsize=(4.2, 2.7), layout="constrained")
    axes = figure.subplots()
    counts = {split: each for split, each in counts.items() if each.any()}
    for split, each in counts.items():
        axes.stairs(each / each.sum(), edges, label=split, color=SPLIT_COLOURS[split], linewidth=1.6)
    if edges is SIZES and counts:
        used = np.flatnonzero(np.sum(list(counts.values()), axis=0))
        axes.set_xscale("log", base=2)
        axes.set_xlim(edges[used[0]] / 1.5, edges[used[-1] + 1] * 1.5)
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    if cut is not None:
        axes.axvline(cut, color="0.4", linestyle=":", label="threshold")
    axes.set(xlabel=axis, ylabel=f"of the split's {of}")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.spines[["top", "right"]].set_visible(False)
    if counts:
        axes.legend(frameon=False)
    return _saved(figure, "svg")


def scene_map(objects: pd.DataFrame, route: pd.DataFrame, frames: pd.DataFrame) -> bytes:
    """A PNG, with each object as a stroke along its longest side, and how far the vehicle strayed."""
    figure = Figure(figsize=(4.2, 5.4), facecolor="#10262e")
    axes, strays = (
        figure.add_axes(box, facecolor="#10262e") for box in ((0.18, 0.37, 0.79, 0.61), (0.18, 0.09, 0.79, 0.18))
    )
    for kind, own in objects.groupby("kind"):
        colour, drawn = np.divide(colour_of(str(kind)), 255), own[:: -(-len(own) // MOST_DRAWN)]
        xy, yaw = drawn[["x", "y"]].to_numpy(), np.radians(drawn.yaw.to_numpy())
        half = np.c_[np.cos(yaw), np.sin(yaw)] * drawn[["size"]].to_numpy() / 2
        width = float(np.clip(6 * drawn["size"].median(), 1, 7))
        strokes = list(np.stack([xy - half, xy + half], axis=1))
        axes.add_collection(LineCollection(strokes, colors=[colour], linewidths=width, capstyle="round", alpha=0.75))
    axes.plot(route.true_x, route.true_y, color="#7fdbff", linewidth=2, label="flown")
    axes.plot(
        route.x, route.y, "o--", color="#ff6f91", markevery=[0] * bool(len(route)), linewidth=1, label="commanded"
    )
    axes.plot(frames.cam_x, frames.cam_y, ".", color="white", markersize=4)
    for axis, name in zip("xyz", ("east", "north", "up"), strict=True):
        strays.plot(route.t, 100 * (route[f"true_{axis}"] - route[axis]), linewidth=1, label=name)
    for each, across, up in ((axes, "x, east (m)", "y, north (m)"), (strays, "time (s)", "off route (cm)")):
        each.set_xlabel(across, color="0.8")
        each.set_ylabel(up, color="0.8")
        each.tick_params(colors="0.8")
        each.legend(loc="upper left", ncols=3, fontsize=7, facecolor="#10262e", labelcolor="0.9", edgecolor="none")
    axes.axis("equal")
    return _saved(figure, "png")


def _saved(figure: Figure, kind: str) -> bytes:
    figure.savefig(file := io.BytesIO(), format=kind, dpi=100)
    return file.getvalue()
