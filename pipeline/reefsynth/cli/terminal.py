"""Messages and the progress bar. They go to standard error, which leaves standard output for results."""

import sys
import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from reefsynth.reporting import Reporter

LOG_EVERY_S = 30


def say(message: str) -> None:
    print("".join(c if c.isprintable() or c == "\n" else " " for c in message), file=sys.stderr, flush=True)


class TerminalReporter(Reporter):
    def __init__(self) -> None:
        columns = "Rendering", BarColumn(), MofNCompleteColumn(), "images,", TimeRemainingColumn(), "left"
        self.bar, self.logged = Progress(*columns, console=Console(stderr=True)), time.monotonic()

    def say(self, message: str) -> None:
        say(message)

    def begin(self, images: int, reused: int) -> None:
        if reused:
            say(f"{reused:,} of {images:,} images are rendered already.")
        if reused < images:
            self.task = self.bar.add_task("", total=images, completed=reused)
            self.bar.start()

    def advance(self, images: int) -> None:
        self.bar.advance(self.task, images)
        if not self.bar.console.is_terminal and time.monotonic() - self.logged > LOG_EVERY_S:  # a log file has no bar
            self.logged = time.monotonic()
            self.bar.console.print(self.bar)

    def close(self) -> None:
        if self.bar.tasks:
            self.bar.stop()
