"""From descriptions to specs, through the cache. A model starts only when a description is not in it."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reefsynth.authoring import prompt
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.dictation import dictate
from reefsynth.authoring.figures import normalise
from reefsynth.authoring.inputs import Entry
from reefsynth.files import digest, write_text
from reefsynth_library.dice import stable_seed
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions import AnyCall
from reefsynth_library.spec import Spec, read_spec

MAX_DESCRIPTION = 2000
EMBEDDED = "embedded"
Writer = Callable[[str], list[AnyCall]]


@dataclass(frozen=True)
class Authored:
    entry: Entry
    path: Path | None  # None if it was refused
    spec: Spec | None
    message: str = ""


def slug(text: str) -> str:
    """A name that is safe in any path."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9_]+", plain))[:40].rstrip("-") or "scene"


def author(entries: Sequence[Entry], model: str | None, specs: Path, say: Callable[[str], None]) -> Iterator[Authored]:
    """One result for each entry, in order. A refusal does not stop the rest."""
    model = model or os.environ.get("REEFSYNTH_MODEL") or EMBEDDED
    local = model == EMBEDDED or model.lower().endswith(".gguf")
    name = Path(model).name if local else model
    version = digest(prompt.preamble() if local else [prompt.instructions(), os.environ.get("OPENAI_BASE_URL")])
    with ExitStack() as stack:
        writer = cache(lambda: _local(model, stack, say) if local else _hosted(model))
        for entry in entries:
            words = " ".join(entry.description.split())
            path = entry.spec or specs / f"{slug(words)}-{digest(words, name, version)}.json"
            try:
                if not path.is_file():
                    if len(words) > MAX_DESCRIPTION:
                        raise Refusal(f"it is over {MAX_DESCRIPTION:,} characters; put one description on each line")
                    program = writer()(normalise(words))
                    spec = Spec(description=words, model=name, seed=stable_seed(words) % 10**6, program=program)
                    write_text(path, spec.dumps())
            except Refusal as refusal:
                yield Authored(entry, None, None, " ".join(str(refusal).split()))
            else:
                yield Authored(entry, path, read_spec(path))


# The model clients take most of a second to import, which a cached description should not pay.
def _hosted(model: str) -> Writer:
    from reefsynth.authoring.hosted import HostedModel

    return HostedModel(model).write


def _local(model: str, stack: ExitStack, say: Callable[[str], None]) -> Writer:
    from reefsynth.authoring.embedded import server, weights

    file = weights.fetch(say) if model == EMBEDDED else Path(model).expanduser()
    if not file.is_file():
        raise ReefsynthError(f"{file}: no such model file")
    complete = stack.enter_context(server.serving(file, prompt.preamble(), say))
    return lambda text: dictate(text, complete)
