"""What a user hands to a build: description files, spec files and folders of specs."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reefsynth.authoring import tables
from reefsynth.authoring.rows import Row
from reefsynth.authoring.yaml_rows import read_yaml_rows
from reefsynth.files import read_text
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import beside, read_spec


@dataclass(frozen=True)
class Entry:
    source: str  # file and line, for messages
    description: str
    spec: Path | None = None  # set where no model is needed
    row: Row = field(default_factory=Row)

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


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a text file that say something, with their numbers."""
    numbered = enumerate((line.strip("\x1a \t\xa0\u200b\ufeff") for line in read_text(path).split("\n")), 1)
    return [(number, line) for number, line in numbered if line and not line.startswith("#")]


def _text_rows(path: Path) -> tables.Rows:
    return [(f"{path}:{number}", Row(description=line)) for number, line in read_lines(path)]


READERS = {"": _text_rows, ".txt": _text_rows, ".text": _text_rows, ".csv": tables.read_csv, ".tsv": tables.read_csv}
READERS |= {".xlsx": tables.read_xlsx, ".jsonl": tables.read_jsonl, ".yaml": read_yaml_rows, ".yml": read_yaml_rows}


def _entries(path: Path) -> list[Entry]:
    if path.is_dir():
        if not (entries := list(_specs_in(path))):
            raise ReefsynthError(f"{path}: this folder holds no .json specs")
        return entries
    if path.suffix.lower() == ".json":
        return [Entry(str(path), read_spec(path).description, path)]
    if not path.exists():
        raise ReefsynthError(f"{path}: No such file; a sentence goes after --describe")
    if not (reader := READERS.get(path.suffix.lower())):
        raise ReefsynthError(
            f"{path}: save descriptions as .txt, .csv, .tsv, .xlsx, .jsonl or .yaml, and specs as .json"
        )
    if not (rows := reader(path)):
        raise ReefsynthError(f"{path}: no descriptions in it; write one on each line")
    return entries_of(path, rows)


def entries_of(path: Path, rows: tables.Rows) -> list[Entry]:
    # Reviewed specs in a folder named after the file stand in for the model, wherever their description matches.
    pinned = {entry.words: entry.spec for entry in _specs_in(path.with_suffix(""))}
    entries = []
    for source, row in rows:
        text = row.description or ""
        if not (spec := beside(path, row.spec) if row.spec else pinned.get(_words(text))) or spec.is_file():
            entries.append(Entry(source, text or (read_spec(spec).description if spec else ""), spec, row))
        else:
            raise ReefsynthError(f"{source}: there is no spec {row.spec!r}; give its path from the folder of this file")
    return entries


def _specs_in(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]")):
        if path.name != "dataset.json":
            yield Entry(str(path), read_spec(path).description, path)


def _words(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
