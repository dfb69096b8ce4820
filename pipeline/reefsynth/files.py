"""Reading users' text, and writing files so that a crash leaves the old one or the new one, never half of either."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reefsynth_library.errors import ReefsynthError

MAX_TEXT_BYTES = 20_000_000


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ReefsynthError(f"{path}: over {MAX_TEXT_BYTES:,} bytes; split it")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ReefsynthError(f'{path}: not UTF-8 text; save it as UTF-8, which Excel calls "CSV UTF-8"')
    return re.sub(r"(?m)^```\w*$", "", text)  # the fence round text that was copied from a chat


def beside(file: Path, link: str) -> Path:
    """A path that a file gives, from that file's folder."""
    return file.parent / Path(link.strip().replace("\\", "/")).expanduser()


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
