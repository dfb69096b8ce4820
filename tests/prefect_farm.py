"""A real Prefect server and real workers on loopback, set up as docs/prefect.md says."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

PREFECT = [sys.executable, "-m", "prefect"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError, psutil.NoSuchProcess):
            if found := condition():
                return found
        time.sleep(0.2)
    raise TimeoutError


def kill_tree(process):
    """As when its machine is pre-empted."""
    with suppress(psutil.NoSuchProcess):
        for each in [parent := psutil.Process(process.pid), *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.api = f"http://127.0.0.1:{self.port}/api"
        self.environment = os.environ | {
            "PREFECT_API_URL": self.api,
            "PREFECT_HOME": str(folder / "prefect-home"),
            "PREFECT_LOGGING_LEVEL": "INFO",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_WORKER_QUERY_SECONDS": "2",
            "DO_NOT_TRACK": "1",
            "PWD": str(folder),
        }

    def start(self, *arguments):
        with (self.folder / f"{arguments[0]}.log").open("ab") as log:
            process = subprocess.Popen(
                [*PREFECT, *arguments], cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        self.callback(kill_tree, process)
        return process

    def server(self):
        process = self.start("server", "start", "--host", "127.0.0.1", "--port", str(self.port))
        wait_until(lambda: httpx.get(f"{self.api}/health").is_success)
        return process

    def worker(self, pool):
        process = self.start("worker", "start", "--pool", pool, "--type", "process", "--limit", "1")
        wait_until(lambda: httpx.get(f"{self.api}/work_pools/{pool}").is_success)
        return process

    def deploy(self):
        shutil.copy(Path(__file__).parents[1] / "prefect.yaml", self.folder)
        assert not self.start("--no-prompt", "deploy", "--all").wait()

    def listed(self, what):
        return httpx.post(f"{self.api}/{what}/filter", json={}).raise_for_status().json()
