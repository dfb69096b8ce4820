"""Putting a dataset in an S3 bucket, which cannot swap one folder for another.

Images, masks and depth go up first, under names that no other content has, so the old dataset stays whole. Only
while the few files that index them are replaced is it marked incomplete.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reefsynth.dataset import checksums
from reefsynth.dataset.reader import MANIFEST, read_manifest
from reefsynth.dataset.schema import FORMAT, FORMAT_VERSION
from reefsynth.storage import files_under


@contextmanager
def uploaded(out: Path) -> Iterator[Path]:
    """Yield an empty local folder for the index, which goes up if the block succeeds."""
    old = read_manifest(out)
    mark = {"format": FORMAT, "format_version": FORMAT_VERSION, "scenes": [], **(old or {}), "incomplete": True}
    if not old:
        (out / MANIFEST).write_text(json.dumps(mark))
    with tempfile.TemporaryDirectory(prefix="reefsynth-") as folder:
        yield (root := Path(folder))
        stale: set[str] = set()
        with suppress(OSError, ValueError):
            stale = {name for name, _ in checksums.read(out)} - {name for name, _ in checksums.read(root)}
        (out / MANIFEST).write_text(json.dumps(mark))
        for name in sorted((name for name, _ in files_under(root)), key=lambda name: name == MANIFEST):
            out.fs.put_file(root / name, (out / name).path)  # type: ignore[attr-defined]
        if stale:
            out.fs.rm([(out / name).path for name in stale])  # type: ignore[attr-defined]
