"""The model that reads descriptions, local or hosted. It starts when it is first needed."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from reefsynth.assets.imported import kinds_of
from reefsynth.authoring import prompt
from reefsynth.authoring.checks import Refusal, Written
from reefsynth.authoring.embedded import examples
from reefsynth.authoring.embedded.dictation import dictate
from reefsynth.authoring.figures import normalise
from reefsynth.files import digest
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.kinds import KINDS
from reefsynth_library.spec import Spec

MAX_DESCRIPTION = 2000
EMBEDDED = "embedded"
CONCURRENCY, MAX_CONCURRENCY = 8, 256
Writer = Callable[[str, Spec], Written]


class Model(ExitStack):
    def __init__(self, asked: str | None, say: Callable[[str], None]) -> None:
        super().__init__()
        self.asked, self.say = asked or os.environ.get("REEFSYNTH_MODEL") or EMBEDDED, say
        self.local = self.asked == EMBEDDED or self.asked.lower().endswith(".gguf")
        self.name = Path(self.asked).name if self.local else self.asked
        self._writer: Writer | None = None
        self._starting = threading.Lock()

    @property
    def version(self) -> str:
        """A key for all that it is told, and for where it is served."""
        if self.local:
            return digest(examples.preamble(), examples.lessons("", KINDS), examples.examples("usage.txt"))
        return digest(prompt.instructions(KINDS), os.environ.get("OPENAI_BASE_URL"))

    @property
    def concurrency(self) -> int:
        asked = os.environ.get("REEFSYNTH_CONCURRENCY", "").strip() or str(CONCURRENCY)
        if not (asked.isdecimal() and 1 <= int(asked) <= MAX_CONCURRENCY):
            raise ReefsynthError(f"REEFSYNTH_CONCURRENCY is {asked!r}; use a number from 1 to {MAX_CONCURRENCY}")
        return 1 if self.local else int(asked)

    def write(self, description: str, base: Spec) -> Written:
        """What a description adds to a base, whose `kinds` it may use."""
        if len(description) > MAX_DESCRIPTION:
            raise Refusal(f"it is over {MAX_DESCRIPTION:,} characters; put one description on each line")
        return self.start()(normalise(description), base)

    def start(self) -> Writer:
        with self._starting:
            self._writer = self._writer or (self._local() if self.local else self._hosted())
            return self._writer

    # The model clients take most of a second to import, which a cached description should not pay.
    def _hosted(self) -> Writer:
        from reefsynth.authoring.hosted import HostedModel

        hosted = HostedModel(self.asked)
        self.callback(lambda: hosted.spent and self.say(hosted.bill()))
        return hosted.write

    def _local(self) -> Writer:
        from reefsynth.authoring.embedded import server, weights

        file = weights.fetch(self.say) if self.asked == EMBEDDED else Path(self.asked).expanduser()
        if not file.is_file():
            raise ReefsynthError(f"{file}: no such model file")
        complete = self.enter_context(server.serving(file, examples.preamble(), self.say))
        return lambda text, base: dictate(text, base, kinds_of(base.kinds), complete)
