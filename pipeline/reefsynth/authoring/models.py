"""The model that reads descriptions, local or hosted. It starts when it is first needed."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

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


class Model(ExitStack):
    def __init__(self, asked: str | None, say: Callable[[str], None]) -> None:
        super().__init__()
        self.asked, self.say = asked or os.environ.get("REEFSYNTH_MODEL") or EMBEDDED, say
        self.local = self.asked == EMBEDDED or self.asked.lower().endswith(".gguf")
        self.name = Path(self.asked).name if self.local else self.asked
        self._client: Any = None
        self._asked = lru_cache(256)(lambda how, *question: getattr(self.start(), how)(*question))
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
        if self.local:
            complete = partial(self.start().complete, "scene", examples.preamble())
            return dictate(normalise(description), base, kinds_of(base.kinds), complete)
        return self.start().write(normalise(description), base)

    def pick(self, role: str, lesson: str, question: str, options: Sequence[str], most: int = 1) -> list[str]:
        """Up to `most` of the options, in its order. The lesson is examples of the question, and seldom changes."""
        return self._asked("pick", role, lesson, question, tuple(options), most)

    def chance_of_yes(self, role: str, lesson: str, question: str) -> float:
        """A hosted model gives 0 or 1."""
        return self._asked("chance_of_yes", role, lesson, question)

    def start(self) -> Any:
        with self._starting:
            self._client = self._client or (self._local() if self.local else self._hosted())
            return self._client

    # The model clients take most of a second to import, which a cached description should not pay.
    def _hosted(self) -> object:
        from reefsynth.authoring.hosted import HostedModel

        hosted = HostedModel(self.asked)
        self.callback(lambda: hosted.spent and self.say(hosted.bill()))
        return hosted

    def _local(self) -> object:
        from reefsynth.authoring.embedded import server, weights

        file = weights.fetch(self.say) if self.asked == EMBEDDED else Path(self.asked).expanduser()
        if not file.is_file():
            raise ReefsynthError(f"{file}: no such model file")
        return self.enter_context(server.serving(file, self.say))
