"""Messages and the progress bar. They go to standard error, which leaves standard output for results."""

import sys
import time
from typing import Any

from rich.color import Color
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.segment import Segment, Segments
from rich.style import Style

from reefsynth.reporting import Reporter

LOG_EVERY_S, MAX_COLUMNS = 30, 140


def say(message: str) -> None:
    print("".join(c if c.isprintable() or c == "\n" else " " for c in message), file=sys.stderr, flush=True)


def draw(image: Any) -> None:
    """An RGB array in a colour terminal, two pixels to a character."""
    import cv2

    if (console := Console(stderr=True)).color_system not in ("256", "truecolor") or console.no_color:
        return
    columns = min(console.width, MAX_COLUMNS)
    rows = max(1, columns * image.shape[0] // image.shape[1] // 2)
    small = cv2.resize(image, (columns, 2 * rows), interpolation=cv2.INTER_AREA).tolist()
    for upper, lower in zip(small[::2], small[1::2], strict=True):
        pairs = zip(upper, lower, strict=True)
        cells = [
            Segment("\u2580", Style.from_color(Color.from_rgb(*top), Color.from_rgb(*foot))) for top, foot in pairs
        ]
        console.print(Segments([*cells, Segment.line()]))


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
