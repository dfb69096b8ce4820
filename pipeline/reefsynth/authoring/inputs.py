"""What a user hands to a build: description files, spec files and folders of specs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import read_spec

MAX_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class Entry:
    source: str  # file and line, for messages
    description: str
    spec: Path | None = None  # set where no model is needed

    @property
    def words(self) -> str:
        return _words(self.description)


def read_inputs(inputs: Sequence[Path], described: Sequence[str]) -> list[Entry]:
    entries = [entry for path in inputs for entry in _entries(path.expanduser())]
    if not all(text.strip() for text in described):
        raise ReefsynthError('--describe is empty; say what the scene holds, such as "200 oysters on mud"')
    entries += [Entry("--describe", text) for text in described]
    if not entries:
        raise ReefsynthError('nothing to do; name a file of descriptions, or pass --describe "200 oysters on mud"')
    return entries


def _entries(path: Path) -> list[Entry]:
    if path.is_dir():
        if not (entries := list(_specs_in(path))):
            raise ReefsynthError(f"{path}: this folder holds no .json specs")
        return entries
    if path.suffix.lower() == ".json":
        return [Entry(str(path), read_spec(path).description, path)]
    # Reviewed specs in a folder named after the file stand in for the model, wherever their description matches.
    pinned = {entry.words: entry.spec for entry in _specs_in(path.with_suffix(""))}
    entries = [Entry(f"{path}:{number}", line, pinned.get(_words(line))) for number, line in read_lines(path)]
    if not entries:
        raise ReefsynthError(f"{path}: no descriptions in it; write one on each line")
    return entries


def _specs_in(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]")):
        if path.name != "dataset.json":
            yield Entry(str(path), read_spec(path).description, path)


def _words(text: str) -> str:
    return " ".join(text.split())


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a text file that say something, with their numbers."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ReefsynthError(f"{path}: over {MAX_FILE_BYTES:,} bytes; split it")
        if path.suffix.lower() not in ("", ".txt", ".text"):
            raise ReefsynthError(f"{path}: descriptions go in a .txt file, one on each line, and specs in .json")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}; a sentence goes after --describe") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ReefsynthError(f"{path}: not UTF-8 text; save it as UTF-8")
    numbered = enumerate((line.strip("\x1a \t\xa0\u200b\ufeff") for line in text.split("\n")), 1)
    return [(number, line) for number, line in numbered if line and not line.startswith("#")]
