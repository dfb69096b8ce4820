"""The main job: descriptions in, a dataset out."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reefsynth.authoring.author import Authored, author, slug
from reefsynth.authoring.inputs import read_inputs
from reefsynth.dataset.folder import check_replaceable
from reefsynth.dataset.reader import Dataset
from reefsynth.dataset.writer import write_dataset
from reefsynth.estimate import Estimate
from reefsynth.imaging.calibration import read_calibration
from reefsynth.imaging.camera import Camera
from reefsynth.planning import Settings, name_of, plan
from reefsynth.readback import in_words
from reefsynth.rendering.farm import Farm, worker_count
from reefsynth.rendering.renderer import require_blender
from reefsynth.rendering.shards import Shard, finished
from reefsynth.reporting import Reporter
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.spec import explain

PathLike = str | Path


def build(
    inputs: PathLike | Sequence[PathLike] = (),
    *,
    describe: str | Sequence[str] = (),
    out: PathLike | None = None,
    workdir: PathLike = ".",
    model: str | None = None,
    base: PathLike | None = None,
    calibration: PathLike | None = None,
    reporter: Reporter | None = None,
    **options: Any,
) -> Dataset:
    """Build a dataset from description files, spec files, folders of specs and `describe`.

    The arguments are those of `reefsynth build`; `options` are the fields of `Settings`, such as `scenes` and
    `frames`. If a description is refused, the others are still built, and then `ReefsynthError` is raised.
    """
    try:
        settings = Settings(**options)
    except ValidationError as error:
        raise ReefsynthError(explain(error)) from None
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]
    entries = read_inputs(paths, [describe] if isinstance(describe, str) else describe)
    camera = read_calibration(Path(calibration).expanduser()) if calibration else None
    work, reporter = Path(workdir).expanduser().resolve(), reporter or Reporter()
    name = slug(paths[0].resolve().stem if paths else entries[0].description)
    target = Path(out).expanduser().resolve() if out else work / "datasets" / name
    check_replaceable(target, work)

    specs = author(entries, model, work / "scene_specs", reporter.say, Path(base).expanduser() if base else None)
    shards, refusals = _plan_all(specs, len(entries) > 1, settings, camera, reporter)
    if shards:
        _render(shards, work / "renders", target, settings, reporter)
        record = settings.model_dump(exclude={"workers"}) | {"refused": len(refusals)}
        write_dataset(shards, work / "renders", target, settings.thresholds, record)
    if refusals:
        more = f" (and {len(refusals) - 1} more were refused)" if refusals[1:] else ""
        raise ReefsynthError(refusals[0] + more + (f"; the rest is in {target}" if shards else ""))
    return Dataset(target)


def _plan_all(
    specs: Iterable[Authored], several: bool, settings: Settings, camera: Camera | None, reporter: Reporter
) -> tuple[list[Shard], list[str]]:
    shards: list[Shard] = []
    refusals, names, seen = [], set[str](), set[str]()
    for result in specs:
        entry, spec = result.entry, result.spec
        try:
            if spec is None or result.path is None:
                raise SceneError(result.message)
            if (text := spec.dumps()) in seen:
                reporter.say(f"{entry.source} repeats an earlier entry and is built once; use --scenes for more of it.")
                continue
            own = plan(spec, name := name_of(result.path, spec, names), settings, camera)
        except SceneError as error:
            refusals.append(f"{entry.source}: {error}")
            if several:
                reporter.say(f"Refused {refusals[-1]}")
            continue
        lines = in_words(spec, build_scene(spec, own[0].layout.seed, rough=True))
        reporter.say("\n  ".join([spec.description or entry.source, *lines]))
        shards += own
        names.add(name)
        seen.add(text)
    return shards, refusals


def _render(shards: list[Shard], renders: Path, out: Path, settings: Settings, reporter: Reporter) -> None:
    unique = list({shard.key: shard for shard in shards}.values())
    pending = [shard for shard in unique if not finished(shard.folder(renders))]
    images, to_do = (settings.waters * sum(len(shard.frames) for shard in some) for some in (unique, pending))
    (estimate := Estimate.of(pending, shards)).check_room(renders, out)
    reporter.say(str(estimate))
    reporter.begin(images, images - to_do)
    if pending:
        require_blender()
        with Farm(renders, min(worker_count(settings.workers), len(pending)), reporter.advance) as farm:
            farm.warm()  # Blender loads while Prefect does
            from reefsynth.flows.render import render_shards

            render_shards(pending, farm)
