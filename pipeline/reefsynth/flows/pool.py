"""Handing shards to a Prefect work pool in batches, and handing out again those of a worker that was lost.

Prefect does the queueing. A run's labels carry its heartbeat, because a worker that is killed reports nothing.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Crashed

from reefsynth.rendering.shards import Shard, finished
from reefsynth.reporting import Reporter
from reefsynth_library.errors import ReefsynthError

DEPLOYMENT = "render-batch/render"
POLL_S, HEARTBEAT_S = 3, 5
OUTAGE_S = 1800  # how long the server may be away
ATTEMPTS = 4  # for each shard, counting only batches that finished nothing
QUEUED = 150  # batches that wait for a worker at any time
PAGE = 200  # the most that the server lists at once


@contextmanager
def heartbeat(run: UUID) -> Iterator[None]:
    over = threading.Event()

    def beat(client: SyncPrefectClient) -> None:
        for number in count():
            with suppress(httpx.HTTPError):
                client.update_flow_run_labels(run, {"heartbeat": number})
            if over.wait(HEARTBEAT_S):
                return

    threading.Thread(target=beat, args=(get_client(sync_client=True),), daemon=True).start()
    try:
        yield
    finally:
        over.set()


@dataclass
class Pool:
    renders: Path
    plan: str
    batch_frames: int
    lost_after_s: float
    device: str
    workers: int | None
    reporter: Reporter
    _left: dict[str, Shard] = field(default_factory=dict)
    _watched: dict[UUID, tuple[FlowRun, float]] = field(default_factory=dict)  # and when each last gave a sign of life
    _failures: Counter[str] = field(default_factory=Counter)
    _cause: str = ""

    def render(self, shards: Sequence[Shard]) -> None:
        if not get_current_settings().api.url:
            raise ReefsynthError("a farm needs a Prefect server; set PREFECT_API_URL, as docs/prefect.md shows")
        self._left = {shard.key: shard for shard in shards}
        with get_client(sync_client=True) as client:
            try:
                client.read_deployment_by_name(DEPLOYMENT)
            except (ObjectNotFound, httpx.HTTPError):
                raise ReefsynthError(
                    f"{client.api_url} is down or lacks {DEPLOYMENT}; run: prefect deploy --all"
                ) from None
            try:
                self._until_done(lambda: self._reconcile(client))
            finally:
                with suppress(httpx.HTTPError):  # batches that have begun run on, and their shards are kept
                    for run in (run for run in self._live(client) if run.state and run.state.is_scheduled()):
                        client.set_flow_run_state(run.id, Cancelled(), force=True)
        if self._left:
            raise ReefsynthError(
                f"{len(self._left)} of {len(shards)} shards failed: {self._cause}; the same command resumes the build"
            )

    def _until_done(self, reconcile: Callable[[], bool]) -> None:
        reached = time.monotonic()
        while True:
            try:
                if not reconcile():
                    return
                reached = time.monotonic()
            except httpx.HTTPError as error:
                if time.monotonic() - reached > OUTAGE_S:
                    raise ReefsynthError(f"the Prefect server is gone ({error}); the same command resumes") from None
                self._watched = {id: (run, time.monotonic()) for id, (run, _) in self._watched.items()}
            time.sleep(POLL_S)

    def _live(self, client: SyncPrefectClient) -> list[FlowRun]:
        """This plan's batches, with any that an interrupted build left running."""
        going = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING", "PAUSED"]}}
        ours = FlowRunFilter.model_validate({"tags": {"all_": [self.plan]}, "state": going})
        runs: list[FlowRun] = []
        while page := client.read_flow_runs(flow_run_filter=ours, limit=PAGE, offset=len(runs)):
            runs += page
        return runs

    def _reconcile(self, client: SyncPrefectClient) -> bool:
        """Whether there is more to wait for."""
        live, now = {run.id: run for run in self._live(client)}, time.monotonic()
        for run in live.values():
            before, since = self._watched.get(run.id, (None, now))
            waiting = bool(run.state and run.state.is_scheduled())
            if waiting or not before or (before.labels, before.state_name) != (run.labels, run.state_name):
                self._watched[run.id] = run, now
            elif now - since > self.lost_after_s:
                client.set_flow_run_state(run.id, Crashed(message="its worker fell silent"), force=True)
        for id in self._watched.keys() - live.keys():
            if (run := client.read_flow_run(id)).state and run.state.is_final():
                self._collect(run)
                del self._watched[id]
        taken = {key for run, _ in self._watched.values() for key in run.parameters["shards"]}
        queued = sum(bool(run.state and run.state.is_scheduled()) for run in live.values())
        free = (shard for key, shard in self._left.items() if key not in taken and self._failures[key] < ATTEMPTS)
        for _, batch in zip(range(QUEUED - queued), self._batches(free), strict=False):
            self._submit(batch)
        return bool(self._left and self._watched)

    def _collect(self, run: FlowRun) -> None:
        keys = [key for key in run.parameters["shards"] if key in self._left]
        done = [self._left.pop(key) for key in keys if finished(self.renders / key)]
        self.reporter.advance(sum(shard.images for shard in done))
        if len(done) < len(keys):
            self._cause = (run.state and run.state.message) or str(run.state_name)
            self.reporter.say(f"The batch {run.name} left {len(keys) - len(done)} shards undone: {self._cause}")
            self._failures.update(() if done else keys)

    def _batches(self, shards: Iterator[Shard]) -> Iterator[list[Shard]]:
        batch: list[Shard] = []
        for shard in shards:
            batch.append(shard)
            if sum(len(each.frames) for each in batch) >= self.batch_frames:
                yield batch
                batch = []
        yield from [batch] * bool(batch)

    def _submit(self, batch: list[Shard]) -> None:
        parameters = {"renders": str(self.renders), "plan": self.plan, "shards": [shard.key for shard in batch]}
        parameters |= {"device": self.device, "workers": self.workers}  # type: ignore[dict-item]
        name = f"{batch[0].layout.scene_id} from {batch[0].frames.start}"
        run: Any = run_deployment(DEPLOYMENT, parameters=parameters, flow_run_name=name, tags=[self.plan], timeout=0)
        self._watched[run.id] = run, time.monotonic()
