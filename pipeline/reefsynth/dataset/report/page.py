"""Gathering what the report shows, and filling in its template."""

import base64
import json
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from reefsynth.authoring import shorthand
from reefsynth.dataset.coco import Thresholds
from reefsynth.dataset.contact_sheet import spread
from reefsynth.dataset.manifest import REPORT
from reefsynth.dataset.overlay import colour_of
from reefsynth.dataset.reader import Dataset, load, meeting
from reefsynth.dataset.report import pictures, plots, sonar
from reefsynth.dataset.sample import read_picture
from reefsynth.files import write_text
from reefsynth.storage import remote
from reefsynth_library.errors import ReefsynthError

MOST_IMAGES, MOST_MAPS, MOST_SPECS, MOST_IN_VIDEO = 96, 100, 1000, 240
FILTERS = {"split": "Split", "scene_id": "Scene", "colour": "Water", "seabed": "Seabed", "camera": "Camera"}


def report(dataset: str | Path | Dataset, out: str | Path | None = None, where: str | Sequence[str] = ()) -> Path:
    """Write one offline HTML page about a dataset, by default in its folder, and return its path."""
    (opened,) = meeting([dataset if isinstance(dataset, Dataset) else load(dataset)], where)
    path = Path(out).expanduser() if out else (Path() if remote(opened.root) else opened.root) / REPORT
    path = path / REPORT if path.is_dir() else path
    if path.suffix.lower() not in (".html", ".htm") or "://" in str(out):
        raise ReefsynthError(f"{out}: the report is one page on this machine; name a file that ends in .html")

    frames, thresholds = opened.frames, Thresholds(**opened.manifest["thresholds"])
    tally = plots.tally(opened.index, thresholds)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"inline": _inline, "commas": "{:,}".format, "rgb": lambda kind: f"rgb{colour_of(kind)}"}
    page = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).render(
        name=opened.root.name,
        manifest=opened.manifest,
        images=Counter(frames.split),
        scenes=frames.scene_id.nunique(),
        cards=[pictures.card(opened[position], thresholds) for position in spread(len(opened), MOST_IMAGES)],
        filters=FILTERS,
        specs=_specs(opened),
        spec_count=frames.spec.nunique(),
        pings=sonar.pairs(opened),
        video=_fly_through(opened),
        plots=plots.histograms(frames, tally, thresholds),
        fates=dict(tally.fates),
        densest=int(tally.per_image.max()),
        empty=int((tally.per_image == 0).sum()),
        thresholds=thresholds,
    )
    write_text(path, page)
    return path


def _inline(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _specs(dataset: Dataset) -> list[dict[str, Any]]:
    """Read as plain JSON, so that no function package has to be installed."""
    frames, specs = dataset.frames, []
    ordered = frames.drop_duplicates("scene_id")[["scene_id", "spec"]]
    # Every description's first scene comes before any second one.
    mapped = set(ordered.scene_id.iloc[ordered.groupby("spec").cumcount().argsort(kind="stable")[:MOST_MAPS]])
    for file, own in list(frames.groupby("spec", sort=False))[:MOST_SPECS]:
        spec, maps = json.loads((dataset.root / str(file)).read_bytes()), []
        for scene, shots in own[own.scene_id.isin(mapped)].groupby("scene_id"):
            objects, route = (dataset.index.of_scenes(table, [str(scene)]) for table in ("objects", "routes"))
            picture, counts = plots.scene_map(objects, route, shots), Counter(objects.kind)
            maps.append({"scene": scene, "split": shots.split.iloc[0], "objects": counts, "picture": picture})
        program = [shorthand.write(call) for call in spec["program"]]
        specs.append(spec | {"file": file, "program": program, "maps": maps, "scenes": own.scene_id.nunique()})
    return specs


def _fly_through(dataset: Dataset) -> dict[str, Any]:
    """The dataset's own frames, scene after scene, in one water and at one size."""
    first = dataset.frames.iloc[0]
    shots = dataset.where(**{name: first[name] for name in ("water", "camera", "width", "height")}).frames
    shots = shots[:MOST_IN_VIDEO]
    rate = int(np.clip(shots.scene_id.value_counts().max() / 5, 2, 24))
    images = (read_picture(dataset.root / name) for name in shots.image)
    return {"webm": pictures.video(images, int(first.width), int(first.height), rate), "frames": len(shots)}
