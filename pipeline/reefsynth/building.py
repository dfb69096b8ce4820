"""The main job: descriptions in, a dataset out."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reefsynth.authoring.inputs import Entry
from reefsynth.authoring.rows import Row
from reefsynth.dataset.folder import check_replaceable
from reefsynth.dataset.manifest import read_manifest
from reefsynth.dataset.reader import Dataset
from reefsynth.estimate import Estimate
from reefsynth.imaging.calibration import read_calibration
from reefsynth.planning import Settings, check_scenes, name_of, plan, safe_name
from reefsynth.readback import in_words
from reefsynth.rendering.farm import Farm
from reefsynth.rendering.plans import forget_earlier_plans, save_plan
from reefsynth.rendering.shards import Shard, finished
from reefsynth.reporting import Reporter
from reefsynth.request import PathLike, Request, read_request
from reefsynth.storage import locate
from reefsynth.world import build_scene
from reefsynth_library.dice import stable_seed
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.spec import Spec

Inputs = PathLike | Sequence[PathLike]


def build(inputs: Inputs = (), *, reporter: Reporter | None = None, **options: Any) -> Dataset:
    """Build a dataset from description files, spec files, folders of specs, `describe` or a file of `settings`.

    The options are those of `reefsynth build`, such as `describe`, `out`, `scenes` and `frames`. If a description
    is refused, the others are still built, and then `ReefsynthError` is raised.
    """
    if (job := Job(read_request(inputs, **options), reporter, checked=True)).shards:
        from reefsynth.dataset.writer import write_dataset  # with pandas, which a refusal need not wait for

        recipe = job.request.recipe(job.rows)
        plan_name = job.render(job.shards)
        record = job.settings.model_dump(exclude=Settings.how) | {"refused": len(job.refusals)}
        record["fittings"] = job.request.fittings.recorded
        write_dataset(job.shards, job.renders, job.out, job.settings.thresholds, record, recipe)
        forget_earlier_plans(job.renders, plan_name)
    job.raise_refusals(str(job.out))
    return Dataset(job.out)


def build_part(part: str, inputs: Inputs = (), *, reporter: Reporter | None = None, **options: Any) -> int:
    """Render one share of a build's shards, such as "3/100", and export nothing. Returns its number of images."""
    share = re.fullmatch(r" *(\d+) */ *(\d+) *", part)
    if not (share and 1 <= (number := int(share[1])) <= (parts := int(share[2]))):
        raise ReefsynthError(f"--part is {part!r}; write it like 3/100, counting from 1")
    job = Job(read_request(inputs, **options), reporter, checked=False)  # a part checks only its own scenes
    if own := job.shards[len(job.shards) * (number - 1) // parts : len(job.shards) * number // parts]:
        check_scenes(own, job.settings)
        job.render(own)
    job.raise_refusals(str(job.renders))
    return sum(shard.images for shard in own)


class Job:
    """A request, with its descriptions read and its shards planned."""

    def __init__(self, request: Request, reporter: Reporter | None, *, checked: bool) -> None:
        self.reporter, work = reporter or Reporter(), locate(request.workdir)
        self.renders = work / "renders"
        self.out = locate(request.out) if request.out else work / "datasets" / request.name
        old = read_manifest(self.out) or {}
        self.request = request.adding_to(self.out, old) if old and request.settings.add_scenes else request
        self.settings = self.request.settings
        self.lens = read_calibration(Path(request.calibration).expanduser()) if request.calibration else None
        check_replaceable(self.out, work)
        self.shards: list[Shard] = []
        self.refusals: list[str] = []
        self.rows: list[dict[str, Any]] = []  # that would plan the same shards from the dataset's own specs
        self._names, self._seen = _given_names(request.entries), dict[str, set[Row]]()
        self._built = Counter(Path(scene["spec"]).stem for scene in old.get("scenes", ()))
        for result in request.authored(self.reporter.say):
            try:
                if result.spec is None or result.path is None:
                    raise SceneError(result.message)
                self._add(result.entry, result.spec, result.path, checked)
            except SceneError as error:
                self.refusals.append(f"{result.entry.source}: {error}")
                if len(request.entries) > 1:
                    self.reporter.say(f"Refused {self.refusals[-1]}")

    def _add(self, entry: Entry, spec: Spec, path: Path, checked: bool) -> None:
        row = entry.row.model_copy(update={"description": None, "spec": None})
        if row in (earlier := self._seen.setdefault(spec.dumps(), set())):
            return self.reporter.say(
                f"{entry.source} repeats an earlier entry and is built once; use --scenes for more."
            )
        name = safe_name(row.name) if row.name else name_of(path, spec, self._names)
        if row.seed is not None or earlier:  # the same words in another row ask for other scenes
            seed = stable_seed(spec.seed, name) % 10**6 if row.seed is None else row.seed
            spec = spec.model_copy(update={"seed": seed})
        spec = self.request.fittings.applied_to(spec)
        own = plan(spec, name, row, self.settings, self.lens, self._built[name])
        check_scenes([shard for shard in own if checked and shard.layout is not own[0].layout], self.settings)
        lines = in_words(spec, build_scene(spec, own[0].layout.seed, rough=True))
        self.reporter.say("\n  ".join([spec.description or entry.source, *lines]))
        self.shards += own
        self._names.add(name)
        earlier.add(row)
        grown = {"scenes": sum(0 in shard.frames for shard in own)} if self.settings.add_scenes else {}
        pinned = {"spec": f"specs/{name}.json", "name": name, "seed": spec.seed} | grown
        self.rows.append(row.model_copy(update=pinned).model_dump(exclude_none=True))

    def raise_refusals(self, rest: str) -> None:
        if self.refusals:
            more = f" (and {len(self.refusals) - 1} more were refused)" if self.refusals[1:] else ""
            raise ReefsynthError(self.refusals[0] + more + (f"; the rest is in {rest}" if self.shards else ""))

    def render(self, shards: list[Shard]) -> str:
        """Render those of these shards that are not finished. Returns the name of the job's plan."""
        renders, settings, reporter = self.renders, self.settings, self.reporter
        unique = list({shard.key: shard for shard in shards}.values())
        pending = [shard for shard in unique if not finished(shard.folder(renders))]
        (estimate := Estimate.of(pending, shards)).check_room(renders, self.out)
        reporter.say(str(estimate))
        plan_name, images = save_plan(self.shards, renders, self.out), sum(shard.images for shard in unique)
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


def _given_names(entries: Sequence[Entry]) -> set[str]:
    sources: dict[str, str] = {}
    for entry in entries:
        if entry.row.name:
            if (name := safe_name(entry.row.name)) in sources:
                raise ReefsynthError(f"{entry.source}: {sources[name]} has the name {name} too; rename one")
            sources[name] = entry.source
    return set(sources)
