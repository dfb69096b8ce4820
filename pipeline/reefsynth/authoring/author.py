"""From descriptions to specs, through the cache. A model starts only when a description is not in it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

from pydantic import ValidationError

from reefsynth.assets.imported import library
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.inputs import Entry
from reefsynth.authoring.models import Model
from reefsynth.files import digest, write_text
from reefsynth_library.dice import stable_seed
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import Spec, explain, read_spec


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


def starting_spec(base: Path | None, specs: Path) -> Spec:
    """What descriptions add to, with every kind that has been imported into the folder of specs."""
    spec = read_spec(base) if base else Spec(program=[])
    try:
        return spec.extended([], kinds=library(specs) | spec.kinds)
    except ValidationError as error:
        raise ReefsynthError(f"{specs}: {explain(error)}") from None


def author(
    entries: Sequence[Entry], model: str | None, specs: Path, say: Callable[[str], None], base: Path | None = None
) -> Iterator[Authored]:
    """One result for each entry, in order. A refusal does not stop the rest."""
    if base and (ready := next((entry for entry in entries if entry.spec), None)):
        raise ReefsynthError(f'{ready.spec}: --base is for descriptions; give this spec a "base" of its own')
    start = starting_spec(base, specs)
    with Model(model, say) as reader:
        key = [reader.name, reader.version, *([base.resolve()] if base else [])]

        def cached(entry: Entry) -> Path:
            # Importing a kind changes what its name means, and no other description.
            named = [name for name in start.kinds if name.partition("_")[0] in entry.words.lower()]
            return specs / f"{slug(entry.words)}-{digest(entry.words, *key, *named)}.json"

        def write(job: tuple[Path, str]) -> str:
            """The reason, if it is refused."""
            path, words = job
            try:
                if (written := reader.write(words, start)).questions:
                    raise Refusal("it asks a question, which only `reefsynth chat` answers; leave that out")
            except Refusal as refusal:
                return " ".join(str(refusal).split())
            seed = stable_seed(words) % 10**6
            spec = start.extended([], description=words, model=reader.name, seed=seed, program=written.program)
            write_text(path, spec.without_unused_kinds().dumps(specs, base))
            return ""

        paths = [entry.spec or cached(entry) for entry in entries]
        missing = {path: entry.words for path, entry in zip(paths, entries, strict=True) if not path.is_file()}
        # Unlike an executor's, this pool's threads do not hold up Ctrl-C.
        run = reader.enter_context(ThreadPool(reader.concurrency)).imap if reader.concurrency > 1 else map
        outcomes, refusals = run(write, list(missing.items())), {}
        for path, entry in zip(paths, entries, strict=True):
            if missing.pop(path, None) is not None:
                refusals[path] = next(outcomes)
            refusal = refusals.get(path)
            yield Authored(entry, None, None, refusal) if refusal else Authored(entry, path, read_spec(path))
