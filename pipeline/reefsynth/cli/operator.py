"""A mission's operator at a terminal."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from reefsynth.cli.terminal import say
from reefsynth.missions.execution import CANCEL, YES, Operator
from reefsynth.missions.plans import Step
from reefsynth_library.errors import ReefsynthError

ANSWERS = dict.fromkeys(("", "y", "yes", "ok", "go"), YES) | dict.fromkeys(("n", "no", "c", "cancel", "skip"), CANCEL)


class TerminalOperator(Operator):
    def __init__(self, unattended: bool) -> None:
        super().__init__(say)
        self.unattended = unattended

    def decide(self, question: str) -> str:
        if self.unattended:
            return YES
        print(f"{question} [Enter: yes, c: cancel, or say a change] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise ReefsynthError("there is no one to approve the calls; pass --yes to run unattended")
        return ANSWERS.get(line.strip().lower().rstrip("."), line.strip())

    def progress(self, step: Step, share: float) -> None:
        if sys.stderr.isatty():
            hint = "" if self.unattended else " (Ctrl-C cancels it)"
            print(f"\r\033[K{f'{step}: {share:.0%}{hint}' * (share < 1)}", end="", file=sys.stderr, flush=True)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Ctrl-C cancels the action, and not the command."""
        old = signal.getsignal(signal.SIGINT)
        signal.signal(signal.SIGINT, old if self.unattended else lambda *_: self.cancel.set())
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, old)
