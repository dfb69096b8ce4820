"""`reefsynth export`, from its options to a finished folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from reefsynth.dataset.coco import Thresholds
from reefsynth.dataset.exports import detection, sequences
from reefsynth.dataset.exports.huggingface import huggingface
from reefsynth.dataset.exports.selection import Selection
from reefsynth.dataset.folder import Owner, check_replaceable, edited, staged
from reefsynth.dataset.reader import Dataset, load, meeting
from reefsynth.storage import files_under
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import explain


def _rosbag(selection: Selection, root: Path) -> None:
    from reefsynth.dataset.exports.rosbag import rosbag  # its message types are slow to build

    rosbag(selection, root)


FORMATS: dict[str, Callable[[Selection, Path], None]] = {
    "coco": detection.coco,
    "yolo": partial(detection.yolo, shapes=detection.centred_boxes),
    "yolo-seg": partial(detection.yolo, shapes=detection.polygons),
    "yolo-obb": partial(detection.yolo, shapes=detection.oriented_boxes),
    "semantic": detection.semantic,
    "mot": sequences.mot,
    "tum": sequences.tum,
    "colmap": sequences.colmap,
    "huggingface": huggingface,
    "rosbag": _rosbag,
}
LISTING = ".reefsynth-export"  # names the files that the next export to this folder may replace
Source = str | Path | Dataset


def _listed(root: Path) -> set[str]:
    names = (root / LISTING).read_text(encoding="utf-8").splitlines() if (root / LISTING).exists() else []
    return {LISTING, *names} - edited(root, names, LISTING)


EXPORT = Owner("export", lambda root: (root / LISTING).is_file(), _listed)


@dataclass(frozen=True)
class Exported:
    root: Path
    images: dict[str, int]  # by split
    labels: dict[str, int]  # by class
    left_out: dict[str, int]  # by reason


def export(
    datasets: Source | Sequence[Source],
    format: str,
    out: str | Path,
    *,
    where: str | Sequence[str] = (),
    classes: str | Sequence[str] = (),
    live_dead: bool = False,
    rle: bool = False,
    copy: bool = False,
    min_visible: float | None = None,
    min_contrast: float | None = None,
    min_area: int | None = None,
) -> Exported:
    """Write a dataset, or several merged, in another format. The options are those of `reefsynth export`."""
    if format not in FORMATS:
        raise ReefsynthError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
    if rle and format != "coco":
        raise ReefsynthError(f"{format} has no run lengths; leave out --rle")
    if "://" in str(out):
        raise ReefsynthError("an export goes in a folder; upload that afterwards")
    limits = {"min_visible": min_visible, "min_contrast": min_contrast, "min_area": min_area}
    try:
        Thresholds(**(limits := {name: limit for name, limit in limits.items() if limit is not None}))  # type: ignore
    except ValidationError as error:
        raise ReefsynthError(explain(error)) from None
    sources = [datasets] if isinstance(datasets, Source) else datasets
    opened = [each if isinstance(each, Dataset) else load(each) for each in sources]
    paths = [str(each.root) for each, source in zip(opened, sources, strict=True) if each is not source]
    if len(paths) > len(set(paths)):
        raise ReefsynthError(f"{max(paths, key=paths.count)} is named twice; name each dataset once")
    opened = meeting(opened, where)
    names = ",".join([classes] if isinstance(classes, str) else classes).lower().replace(",", " ").split()
    selection = Selection(opened, names, live_dead, limits, copy)

    check_replaceable(root := Path(out).expanduser().resolve(), owner=EXPORT)
    with staged(root, EXPORT) as new:
        (partial(detection.coco, rle=True) if rle else FORMATS[format])(selection, new)
        detection.write_lines(new / LISTING, [name for name, _ in files_under(new)])
    return Exported(root, dict(selection.images), dict(selection.kept), dict(selection.left_out))
