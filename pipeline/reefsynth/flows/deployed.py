"""The flow that `prefect.yaml` deploys."""

from prefect import flow, get_run_logger

from reefsynth.building import build
from reefsynth.planning import Settings
from reefsynth.reporting import Reporter


class RunReporter(Reporter):
    def say(self, message: str) -> None:
        get_run_logger().info("%s", message)


@flow(name="build-dataset")
def build_dataset(
    inputs: list[str] | None = None,
    describe: list[str] | None = None,
    out: str | None = None,
    workdir: str = ".",
    model: str | None = None,
    calibration: str | None = None,
    settings: Settings | None = None,
) -> str:
    """Build a dataset, as `reefsynth build` does. A hosted model's key comes from the worker's environment."""
    dataset = build(
        inputs or (),
        describe=describe or (),
        out=out,
        workdir=workdir,
        model=model,
        calibration=calibration,
        reporter=RunReporter(),
        **dict(settings or {}),
    )
    return str(dataset.root)
