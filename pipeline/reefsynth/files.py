"""Reading users' text, and writing files so that a crash leaves the old one or the new one, never half of either."""

import hashlib
import json
import re
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from reefsynth_library.errors import ReefsynthError

MAX_TEXT_BYTES = 20_000_000


def read_text(path: Path, most_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise ReefsynthError(f"{path}: over {most_bytes:,} bytes; split it")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ReefsynthError(f'{path}: not UTF-8 text; save it as UTF-8, which Excel calls "CSV UTF-8"')
    return re.sub(r"(?m)^```\w*$", "", text)  # the fence round text that was copied from a chat


def heading(text: str) -> str:
    """A key or a column's name, however it was typed."""
    return "_".join(unicodedata.normalize("NFKC", text).casefold().replace("-", " ").strip(" #:\ufeff").split())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def digest(*parts: object) -> str:
    """A short key for JSON-like content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    """A key for the file's content."""
    status = path.stat()
    return _fingerprint(path, status.st_mtime_ns, status.st_size)


@cache
def _fingerprint(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
