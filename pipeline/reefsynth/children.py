"""Child processes that cannot outlive their parent."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any


def cores() -> int:
    """The processors that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start(module: str, log: IO[Any] | int, *arguments: str, **environment: str) -> subprocess.Popen[bytes]:
    """Run a module that talks over its standard input and output, with its noise sent to `log`."""
    inherited = {name: setting for name, setting in os.environ.items() if not name.endswith("_API_KEY")}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=inherited | environment,
        start_new_session=True,  # Ctrl-C goes to the parent, which then stops its children in order
    )


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


def last_words(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else "it left no message"


def private_stdout() -> IO[bytes]:
    """In a child: keep the pipe to the parent, and send whatever libraries print to the log."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe


def exit_with_parent() -> None:
    """In a child: end as soon as the parent does, even if that was by kill -9."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            threading.Event().wait(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
