"""The commands that take a finished dataset."""

import sys
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from reefsynth_library.errors import ReefsynthError

app = typer.Typer()

Format = Literal["coco", "yolo", "yolo-seg", "yolo-obb", "semantic", "mot", "tum", "colmap", "huggingface", "rosbag"]
Folder = Annotated[str, Argument(help="A dataset's folder or URL.")]
Where = Annotated[list[str] | None, Option(help='A condition on any column, such as "visibility<3". May be repeated.')]
MinVisible = Annotated[float | None, Option(help="Least visible fraction of a label.")]
MinContrast = Annotated[float | None, Option(help="Least contrast of a label.")]
MinArea = Annotated[int | None, Option(help="Least pixels of a label.")]


@app.command()
def verify(folder: Folder) -> None:
    """Check each file against its checksum, and the labels against the masks."""
    from reefsynth.dataset.reader import load
    from reefsynth.dataset.verify import faults

    dataset, count = load(folder), 0
    for count, fault in enumerate(faults(dataset), 1):  # noqa: B007
        print(fault, flush=True)
    if count:
        raise ReefsynthError(f"{count:,} faults; the command that built it mends it")
    print(f"{len(dataset):,} images are sound" + " (it has no checksums)" * ("checksums" not in dataset.manifest))


@app.command()
def report(
    folder: Folder,
    out: Annotated[str | None, Option(help="The page's file. Default: report.html in the dataset.")] = None,
    where: Where = None,
) -> None:
    """Write an offline HTML page: gallery, maps, video, plots and what was left out."""
    from reefsynth.dataset.report.page import report

    print(report(folder, out, where or ()))


@app.command()
def export(
    datasets: Annotated[list[str], Argument(help="A dataset's folder or URL. Several are merged.")],
    format: Annotated[Format, Option(case_sensitive=False)],
    out: Annotated[str, Option(help="A new or empty folder, or an earlier export.")],
    where: Where = None,
    classes: Annotated[list[str] | None, Option(help="Only these, in this order, such as oyster,rock.")] = None,
    live_dead: Annotated[bool, Option("--live-dead", help="Make live and dead oysters two classes.")] = False,
    rle: Annotated[bool, Option("--rle", help="For coco: run lengths in place of polygons.")] = False,
    copy: Annotated[bool, Option("--copy", help="Copy the images in place of linking them.")] = False,
    min_visible: MinVisible = None,
    min_contrast: MinContrast = None,
    min_area: MinArea = None,
) -> None:
    """Write a dataset in another tool's format."""
    options = {name: given for name, given in locals().items() if given is not None}
    from reefsynth.dataset.exports.export import export
    from reefsynth.dataset.schema import listed

    done = export(**options)
    if format not in ("tum", "colmap", "rosbag"):
        print(f"Labels: {listed(done.labels)}. Left out: {listed(done.left_out)}.", file=sys.stderr)
    if format.startswith("yolo") and (absent := {"train", "val"} - done.images.keys()):
        print(f"There are no {min(absent)} images, which YOLO needs to train; build with --scenes 2.", file=sys.stderr)
    print(f"{sum(done.images.values()):,} images ({listed(done.images)}) are in {done.root}")
