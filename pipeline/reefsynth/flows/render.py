"""Fanning shards out: a task for each, in threads that each drive a Blender child."""

import subprocess
from collections.abc import Sequence
from functools import cache

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.settings import get_current_settings
from prefect.task_runners import ThreadPoolTaskRunner

from reefsynth import children
from reefsynth.rendering.farm import Farm
from reefsynth.rendering.shards import Shard
from reefsynth_library.errors import ReefsynthError


@cache
def _reaper() -> subprocess.Popen[bytes]:
    """One for the life of this process, as the temporary server is."""
    return children.start("reefsynth.flows.reaper", subprocess.DEVNULL)


def render_shards(shards: Sequence[Shard], farm: Farm) -> None:
    """Render every shard, and raise at the end if any failed. Shard records are the cache, so Prefect's is off."""
    started = False
    if not get_current_settings().api.url:
        _reaper()

    @task(name="render-shard", task_run_name="{name}", retries=1, cache_policy=NO_CACHE, persist_result=False)
    def render_shard(index: int, name: str) -> None:
        farm.render(shards[index])

    @flow(name="render-shards", task_runner=ThreadPoolTaskRunner(farm.workers), persist_result=False)  # type: ignore
    def fan_out(count: int) -> None:
        nonlocal started
        started = True
        with farm:  # on Ctrl-C the children end first, or Prefect would wait for their threads
            runs = render_shard.map(range(count), [f"{s.layout.scene_id} from {s.frames.start}" for s in shards])
            outcomes: list[object] = [run.result(raise_on_failure=False) for run in runs]
        if failures := [outcome for outcome in outcomes if isinstance(outcome, BaseException)]:
            if not isinstance(failures[0], ReefsynthError | OSError):
                raise failures[0]
            raise ReefsynthError(
                f"{len(failures)} of {count} shards failed: {failures[0]}; the same command resumes the build"
            )

    try:
        fan_out(len(shards))
    except RuntimeError as error:
        if started:
            raise
        raise ReefsynthError(f"Prefect did not start: {error} Check or unset PREFECT_API_URL") from error
