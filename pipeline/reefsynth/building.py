"""The main job: descriptions in, a dataset out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reefsynth.authoring.author import Authored, author, slug
from reefsynth.authoring.inputs import read_inputs
from reefsynth.dataset.folder import check_replaceable
from reefsynth.dataset.reader import Dataset, read_manifest
from reefsynth.dataset.writer import write_dataset
from reefsynth.estimate import Estimate
from reefsynth.imaging.calibration import read_calibration
from reefsynth.imaging.camera import Camera
from reefsynth.planning import Settings, name_of, plan
from reefsynth.readback import in_words
from reefsynth.rendering.farm import Farm
from reefsynth.rendering.plans import forget_earlier_plans, save_plan
from reefsynth.rendering.shards import Shard, finished
from reefsynth.reporting import Reporter
from reefsynth.storage import locate, remote
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.spec import explain

PathLike = str | Path


@dataclass(frozen=True)
class Job:
    shards: list[Shard]
    refusals: list[str]
    renders: Path
    out: Path
    settings: Settings
    reporter: Reporter

    def raise_refusals(self, rest: str) -> None:
        if self.refusals:
            more = f" (and {len(self.refusals) - 1} more were refused)" if self.refusals[1:] else ""
            raise ReefsynthError(self.refusals[0] + more + (f"; the rest is in {rest}" if self.shards else ""))


def build(inputs: PathLike | Sequence[PathLike] = (), **options: Any) -> Dataset:
    """Build a dataset from description files, spec files, folders of specs and `describe`.

    The options are those of `reefsynth build`, such as `describe`, `out`, `scenes` and `frames`. If a description
    is refused, the others are still built, and then `ReefsynthError` is raised.
    """
    if (job := _prepare(inputs, **options)).shards:
        plan_name = _render(job, job.shards)
        record = job.settings.model_dump(exclude=Settings.how) | {"refused": len(job.refusals)}
        write_dataset(job.shards, job.renders, job.out, job.settings.thresholds, record)
        forget_earlier_plans(job.renders, plan_name)
    job.raise_refusals(str(job.out))
    return Dataset(job.out)


def build_part(part: str, inputs: PathLike | Sequence[PathLike] = (), **options: Any) -> int:
    """Render one share of a build's shards, such as "3/100", and export nothing. Returns its number of images."""
    share = re.fullmatch(r" *(\d+) */ *(\d+) *", part)
    if not (share and 1 <= (number := int(share[1])) <= (parts := int(share[2]))):
        raise ReefsynthError(f"--part is {part!r}; write it like 3/100, counting from 1")
    job = _prepare(inputs, **options)
    if own := job.shards[len(job.shards) * (number - 1) // parts : len(job.shards) * number // parts]:
        _render(job, own)
    job.raise_refusals(str(job.renders))
    return sum(shard.images for shard in own)


def _prepare(
    inputs: PathLike | Sequence[PathLike],
    describe: str | Sequence[str] = (),
    out: PathLike | None = None,
    workdir: PathLike = ".",
    model: str | None = None,
    base: PathLike | None = None,
    calibration: PathLike | None = None,
    reporter: Reporter | None = None,
    **options: Any,
) -> Job:
    try:
        settings = Settings(**options)
    except ValidationError as error:
        raise ReefsynthError(explain(error)) from None
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]
    entries = read_inputs(paths, [describe] if isinstance(describe, str) else describe)
    camera = read_calibration(Path(calibration).expanduser()) if calibration else None
    work, reporter = locate(workdir), reporter or Reporter()
    name = slug(paths[0].resolve().stem if paths else entries[0].description)
    target = locate(out) if out else work / "datasets" / name
    check_replaceable(target, work)

    cache = (Path.cwd() if remote(work) else work) / "scene_specs"  # specs are for editing, so they stay on a disk
    specs = author(entries, model, cache, reporter.say, Path(base).expanduser() if base else None)
    built = Counter(Path(scene["spec"]).stem for scene in (read_manifest(target) or {}).get("scenes", ()))
    shards, refusals = _plan_all(specs, len(entries) > 1, settings, camera, built, reporter)
    return Job(shards, refusals, work / "renders", target, settings, reporter)


def _plan_all(
    specs: Iterable[Authored],
    several: bool,
    settings: Settings,
    camera: Camera | None,
    built: Counter[str],
    reporter: Reporter,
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
            name = name_of(result.path, spec, names)
            own = plan(spec, name, settings, camera, built[name])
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


def _render(job: Job, shards: list[Shard]) -> str:
    """Render those of these shards that are not finished. Returns the name of the job's plan."""
    renders, settings, reporter = job.renders, job.settings, job.reporter
    unique = list({shard.key: shard for shard in shards}.values())
    pending = [shard for shard in unique if not finished(shard.folder(renders))]
    (estimate := Estimate.of(pending, shards)).check_room(renders, job.out)
    reporter.say(str(estimate))
    plan_name, images = save_plan(job.shards, renders, job.out), sum(shard.images for shard in unique)
    reporter.begin(images, images - sum(shard.images for shard in pending))
    if pending and settings.farm:
        from reefsynth.flows.pool import Pool

        how = settings.batch_frames, settings.lost_after, settings.device, settings.workers
        Pool(renders, plan_name, *how, reporter).render(pending)
    elif pending:
        with Farm(renders, settings.workers, settings.device, len(pending), reporter.advance) as farm:
            from reefsynth.flows.render import render_shards  # Blender loads while Prefect does

            render_shards(pending, farm)
    return plan_name
