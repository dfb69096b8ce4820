"""The commands. Each imports what it needs when it runs, which keeps --help quick."""

import json
import os
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from reefsynth.cli import datasets, missions
from reefsynth.cli.datasets import MinArea, MinContrast, MinVisible
from reefsynth_library.errors import ReefsynthError, SceneError

app = typer.Typer(
    help="Labelled synthetic underwater datasets from descriptions in plain words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Inputs = Annotated[
    list[Path] | None, Argument(help="Description files (.txt, .csv, .xlsx, .jsonl, .yaml), specs or folders of specs.")
]
Describe = Annotated[list[str] | None, Option(help="A description. May be repeated.")]
Model = Annotated[str | None, Option(help="A hosted model or a GGUF file. Default: REEFSYNTH_MODEL, else embedded.")]
Workdir = Annotated[Path, Option(help="Where scene_specs/, renders/ and datasets/ go.")]
Base = Annotated[Path | None, Option(help="A spec that each description adds to.")]
Shared = Annotated[str | None, Option("--workdir", help="Holds scene_specs/, renders/ and datasets/. May be s3://.")]
SettingsFile = Annotated[Path | None, Option(help="A YAML file of inputs and options. Those given here win.")]
Out = Annotated[str | None, Option(help="The dataset's folder or s3:// URL. Default: under datasets/.")]
Scenes = Annotated[int | None, Option(help="Seeded layouts of each description. Default: 4.")]
Frames = Annotated[int | None, Option(help="Poses in each scene, evenly spread. Default: 12.")]
Size = Annotated[str | None, Option(metavar="WxH", help="Default: 640x480.")]
Device = Literal["auto", "cpu", "cuda", "optix", "hip", "metal"]
Axis = Literal["x", "y", "z", "-x", "-y", "-z"]
Vehicle = Annotated[str | None, Option(help="A vehicle file, or heavy or bluerov2. Default: heavy.")]
Sensors = Annotated[str | None, Option(help="What to record too, such as imu,dvl,sonar,stereo, or all.")]
Motion = Annotated[Literal["dynamic", "exact"] | None, Option(help="By its thrusters, or exactly on its route.")]
Bathymetry = Annotated[Path | None, Option(help="A GeoTIFF or XYZ file, as the seabed.")]
Values = Annotated[Literal["depths", "heights"] | None, Option(help="Default: depths if they are positive.")]
Track = Annotated[Path | None, Option(help="A CSV or TUM log, as the route.")]
Seed = Annotated[int | None, Option(help="Another seed gives other layouts.")]


@app.command()
def build(
    inputs: Inputs = None,
    describe: Describe = None,
    settings: SettingsFile = None,
    base: Base = None,
    out: Out = None,
    scenes: Scenes = None,
    add_scenes: Annotated[int | None, Option(help="This many more of each than the dataset has already.")] = None,
    frames: Frames = None,
    size: Size = None,
    waters: Annotated[int | None, Option(help="Images of each pose, each in another water. Default: 1.")] = None,
    quality: Annotated[Literal["draft", "standard", "reference"] | None, Option(help="Default: standard.")] = None,
    calibration: Annotated[Path | None, Option(help="Your camera's OpenCV or ROS calibration file.")] = None,
    rate: Annotated[str | None, Option(metavar="HZ", help="Photos a second, in place of an even spread.")] = None,
    vehicle: Vehicle = None,
    sensors: Sensors = None,
    motion: Motion = None,
    bathymetry: Bathymetry = None,
    bathymetry_values: Values = None,
    track: Track = None,
    min_visible: MinVisible = None,
    min_contrast: MinContrast = None,
    min_area: MinArea = None,
    seed: Seed = None,
    workers: Annotated[int | None, Option(help="Blender processes. Default: one for every four cores.")] = None,
    device: Annotated[Device | None, Option(help="Default: cpu.")] = None,
    part: Annotated[str | None, Option(metavar="I/N", help="Render this share of the shards, and no dataset.")] = None,
    farm: Annotated[bool | None, Option(help="Render on Prefect's work pool, and not here.")] = None,
    batch_frames: Annotated[int | None, Option(help="Poses that a farm worker takes at once. Default: 600.")] = None,
    lost_after: Annotated[float | None, Option(help="Seconds that a farm worker may be silent. Default: 180.")] = None,
    model: Model = None,
    workdir: Shared = None,
    verbose: Annotated[bool, Option("--verbose", help="Show Prefect's log.")] = False,
) -> None:
    """Build a dataset."""
    options = {name: given for name, given in locals().items() if given is not None and name != "verbose"}
    if verbose:
        os.environ["PREFECT_LOGGING_LEVEL"] = "INFO"
    _build(**options)


def _build(part: str | None = None, **options: Any) -> None:
    from reefsynth import building
    from reefsynth.cli.terminal import TerminalReporter

    with closing(TerminalReporter()) as reporter:
        if part is not None:
            return print(f"Part {part} is rendered: {building.build_part(part, **options, reporter=reporter):,} images")
        dataset = building.build(**options, reporter=reporter)
    splits = ", ".join(f"{count:,} {split}" for split, count in dataset.manifest["images"].items() if count)
    labels = sum(dataset.manifest["labels_in_coco"].values())
    print(f"{len(dataset):,} images ({splits}) with {labels:,} labels are in {dataset.root}")


@app.command()
def author(
    inputs: Inputs = None,
    describe: Describe = None,
    as_json: Annotated[bool, Option("--json", help="Print one line of JSON for each description.")] = False,
    settings: SettingsFile = None,
    base: Base = None,
    model: Model = None,
    workdir: Shared = None,
) -> None:
    """Turn descriptions into cached specs, without rendering."""
    from reefsynth.cli.terminal import say
    from reefsynth.readback import calls_in_words
    from reefsynth.request import read_request

    refused = False
    for result in read_request(inputs, describe, settings, base=base, model=model, workdir=workdir).authored(say):
        entry, refused = result.entry, refused or not result.spec
        if as_json:
            status = {"status": "ok" if result.spec else "refused", "spec": result.path and str(result.path)}
            print(json.dumps({"description": entry.description, **status, "message": result.message}), flush=True)
        elif result.spec:
            say("\n  ".join([entry.description, *calls_in_words(result.spec.program)]))
            print(result.path, flush=True)
        else:
            say(f"Refused {entry.source}: {result.message}")
    raise typer.Exit(refused)


@app.command()
def chat(
    instructions: Annotated[Path | None, Argument(help="A .txt file of instructions to run first.")] = None,
    base: Annotated[Path | None, Option(help="A spec to start from.")] = None,
    out: Annotated[Path | None, Option(help="The spec that it keeps up to date. Default: under scene_specs/.")] = None,
    interval: Annotated[float, Option(min=0.1, max=1e6, help="Seconds of the dive between pauses.")] = 30,
    ask: Annotated[bool, Option("--input/--no-input", help="Ask for more after the file's instructions.")] = True,
    model: Model = None,
    workdir: Workdir = Path(),
) -> None:
    """Edit a scene and its dive in conversation."""
    from reefsynth.cli.chat import chat

    raise typer.Exit(not chat(instructions, base, out, interval, ask, model, workdir.expanduser().resolve()))


@app.command("import")
def import_model(
    file: Annotated[Path, Argument(help="A glTF, GLB, OBJ, STL or PLY file.")],
    name: Annotated[str | None, Option(help="What descriptions and labels call it. Default: the file's name.")] = None,
    size: Annotated[str | None, Option(help='Its longest side, such as "30 cm". Default for glTF: as it is.')] = None,
    up: Annotated[Axis | None, Option(help="Default: y for glTF and OBJ, else z.")] = None,
    forward: Annotated[Axis | None, Option(help="Default: z for glTF and OBJ, else x.")] = None,
    workdir: Workdir = Path(),
) -> None:
    """Make your 3D model a kind of object, which can also be the vehicle."""
    from reefsynth.assets import importing
    from reefsynth.assets.imported import read_mesh
    from reefsynth.cli.terminal import say

    name = "_".join((name or file.stem).lower().replace("-", " ").split())
    path = importing.import_model(file, workdir.expanduser() / "scene_specs", name, size, up, forward)
    length, width, height = 2 * read_mesh(path).vertices.max(axis=0)
    say(f"A {name} is {length:.3g} m long, {width:.3g} m wide and {height:.3g} m high.")
    print(path)


@app.command()
def inspect(
    spec: Annotated[Path, Argument(help="A spec file.")],
    as_json: Annotated[bool, Option("--json", help="Print the objects, route and conditions as JSON.")] = False,
    blend: Annotated[Path | None, Option(help="Save the scene as a .blend file.")] = None,
    plot: Annotated[Path | None, Option(help="Where the top-down plot goes. Default: under renders/.")] = None,
    scene: Annotated[int, Option(min=0, help="Which of its layouts.")] = 0,
    seed: Seed = 0,
    vehicle: Vehicle = None,
    sensors: Sensors = None,
    motion: Motion = None,
    bathymetry: Bathymetry = None,
    bathymetry_values: Values = None,
    track: Track = None,
    workdir: Workdir = Path(),
) -> None:
    """Show what a spec means, without rendering."""
    options = dict(locals())
    from reefsynth import readback, world
    from reefsynth.cli.terminal import say
    from reefsynth.fittings import Fittings
    from reefsynth_library.spec import read_spec

    read = Fittings.taken_from(options).applied_to(read_spec(spec))
    try:
        built = world.build_scene(read, read.layout_seed(seed or 0, scene))
    except SceneError as error:
        raise ReefsynthError(f"{spec}: {error}") from None
    print(json.dumps(readback.as_json(built)) if as_json else "\n".join(readback.in_words(read, built)))
    if plot or not as_json:
        readback.draw_map(built, plot := plot or workdir / "renders" / "maps" / f"{spec.stem}.png")
        say(f"The top-down plot is {plot}")
    if blend:
        from reefsynth.rendering.blend import save_blend

        save_blend(built, blend, workdir / "renders")
        say(f"The Blender scene is {blend}")


app.add_typer(datasets.app)
app.add_typer(missions.app, name="mission")


@app.command()
def clean(
    unused: Annotated[bool, Option("--unused", help="Delete what no dataset's latest build needs.")] = False,
    everything: Annotated[bool, Option("--all", help="Delete every shard. Datasets stay whole.")] = False,
    workdir: Shared = None,
) -> None:
    """Show the disk that renders/ holds, or reclaim it."""
    from reefsynth.rendering import plans
    from reefsynth.storage import locate

    needed, spare = plans.disk_use(renders := locate(workdir or ".") / "renders")
    for sizes, what, flag, delete in ((spare, "unused", "--unused", unused), (needed, "in use", "--all", False)):
        if delete or everything:
            plans.remove(renders, list(sizes))
        fate = "deleted" if delete or everything else f"{flag} deletes it"
        print(f"{sizes.total() / 1e6:,.1f} MB {what}: {fate}")


@app.command()
def match(
    photos: Annotated[Path, Argument(help="A folder of your own photos. They need no labels.")],
    inputs: Inputs = None,
    describe: Describe = None,
    render: Annotated[bool, Option(help="Build a dataset, or only write the specs.")] = True,
    out: Out = None,
    scenes: Scenes = None,
    frames: Frames = None,
    size: Size = None,
    model: Model = None,
    workdir: Workdir = Path(),
) -> None:
    """Build with the water colour, haze, blur and exposure of your photos. The default scene is an oyster bed."""
    from reefsynth.cli.terminal import say
    from reefsynth.matching import write_matched

    specs = write_matched(photos, inputs or [], describe or [], model, workdir / "scene_specs", say)
    if render:
        out = out or str(workdir / "datasets" / specs[0].parent.name)
        _build(inputs=specs, out=out, scenes=scenes, frames=frames, size=size, workdir=workdir)
    else:
        print(*specs, sep="\n")


@app.command()
def probe(
    train: Annotated[list[Path], Option(help="A COCO file to train on. May be repeated.")],
    test: Annotated[Path, Option(help="A COCO file of your labelled photos.")],
    seeds: Annotated[int, Option(min=1, help="Trainings to average.")] = 3,
    workdir: Workdir = Path(),
) -> None:
    """Train a small oyster detector and score it on labelled photos."""
    try:
        from reefsynth.probe import probe
    except ModuleNotFoundError as error:
        raise ReefsynthError(f'the probe needs {error.name}; in the clone, run: pip install ".[probe]"') from None
    print(json.dumps(probe(train, test, seeds, workdir / "renders" / "probe")))


@app.command()
def functions() -> None:
    """Print the reference of everything that a description or a spec can ask for."""
    from reefsynth.authoring.reference import markdown

    print(markdown(), end="")


@app.command()
def fetch_model() -> None:
    """Download the embedded model ahead of time, and print its file."""
    from reefsynth.authoring.embedded.weights import fetch
    from reefsynth.cli.terminal import say

    print(fetch(say))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as Ctrl-C does, children first
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except ReefsynthError as error:
        sys.exit(f"reefsynth: {error}")
    except OSError as error:
        sys.exit(f"reefsynth: {error.filename or 'error'}: {error.strerror or error}")
