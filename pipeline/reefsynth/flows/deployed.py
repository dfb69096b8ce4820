"""The flows that `prefect.yaml` deploys."""

import base64
import tempfile
import time
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

import httpx
from prefect import flow, get_run_logger, runtime
from prefect.artifacts import create_image_artifact, create_progress_artifact, update_progress_artifact

from reefsynth.building import build
from reefsynth.fittings import Fittings
from reefsynth.flows.pool import heartbeat
from reefsynth.flows.render import render_shards
from reefsynth.planning import Settings
from reefsynth.rendering.farm import Farm
from reefsynth.rendering.orders import Device
from reefsynth.rendering.plans import load_plan
from reefsynth.rendering.shards import finished
from reefsynth.reporting import Reporter
from reefsynth.storage import locate

UPDATE_EVERY_S = 10


class RunReporter(Reporter):
    def say(self, message: str) -> None:
        get_run_logger().info("%s", message)

    def begin(self, images: int, reused: int) -> None:
        super().begin(images, reused)
        self.images, self.done, self.updated = images, reused, 0.0
        self.context = copy_context()  # render threads have no flow run of their own
        self.artifact: Any = create_progress_artifact(100 * reused / images, description=f"{images:,} images")

    def advance(self, images: int) -> None:
        self.done += images
        if self.done >= self.images or time.monotonic() - self.updated > UPDATE_EVERY_S:
            self.updated = time.monotonic()
            with suppress(httpx.HTTPError):  # no shard fails for want of a progress bar
                self.context.copy().run(
                    update_progress_artifact, self.artifact, min(100 * self.done / self.images, 100)
                )


@flow(name="build-dataset")
def build_dataset(
    inputs: list[str] | None = None,
    describe: list[str] | None = None,
    out: str | None = None,
    workdir: str | None = None,
    model: str | None = None,
    base: str | None = None,
    calibration: str | None = None,
    settings: Settings | None = None,
    fittings: Fittings | None = None,
    settings_file: str | None = None,
) -> str:
    """Build a dataset, as `reefsynth build` does. A hosted model's key comes from the worker's environment."""
    dataset = build(
        inputs or (),
        describe=describe or (),
        out=out,
        workdir=workdir,
        model=model,
        base=base,
        calibration=calibration,
        reporter=RunReporter(),
        settings=settings_file,
        **settings.model_dump(exclude_unset=True) if settings else {},
        **fittings.given if fittings else {},
    )
    sheet = base64.b64encode((dataset.root / "contact_sheet.jpg").read_bytes()).decode()
    create_image_artifact(f"data:image/jpeg;base64,{sheet}", description="Contact sheet")
    return str(dataset.root)


@flow(name="run-missions")
def run_missions(
    missions: str,
    vehicle: str = "intervention",
    out: str | None = None,
    workdir: str | None = None,
    scene: str | None = None,
    fault: str | None = None,
    twin: bool = False,
    manuals: str | None = None,
    model: str | None = None,
    settings: Settings | None = None,
) -> list[str]:
    """Fly a mission or a .txt file of them unattended, as `reefsynth mission run --yes` does."""
    from reefsynth.missions.mission import Missions  # which a render worker has no use for

    options = settings.model_dump(exclude_unset=True) if settings else {}
    with Missions(vehicle, scene=scene, manuals=manuals, model=model, reporter=RunReporter()) as own:
        return list(map(str, own.run_all(missions, out=out, workdir=workdir, fault=fault, twin=twin, **options)))


@flow(name="render-batch")
def render_batch(
    renders: str, plan: str, shards: list[str], device: Device = "cpu", workers: int | None = None
) -> None:
    """Render some of a build's shards. A build with `farm` starts these runs."""
    with heartbeat(runtime.flow_run.id), tempfile.TemporaryDirectory(prefix="reefsynth-") as scratch:
        folder, reporter = locate(renders), RunReporter()
        if pending := [s for s in load_plan(folder, plan, shards, Path(scratch)) if not finished(s.folder(folder))]:
            reporter.begin(sum(shard.images for shard in pending), 0)
            with Farm(folder, workers, device, len(pending), reporter.advance) as farm:
                render_shards(pending, farm)
