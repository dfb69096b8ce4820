"""Putting a dataset in an S3 bucket, which cannot swap one folder for another.

Images, masks and depth go up first, under names that no other content has, so the old dataset stays whole. Only
while the few files that index them are replaced is it marked incomplete.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reefsynth.dataset import checksums
from reefsynth.dataset.manifest import FORMAT, FORMAT_VERSION, MANIFEST, read_manifest
from reefsynth.storage import files_under

_PICTURE = re.compile(r"(images|masks|depth|sonar)/[\w-]+-\d{4,}_[0-9a-f]{8}_\d{6}(_\d+|-[\w-]+)?\.(jpg|png)")


@contextmanager
def uploaded(out: Path) -> Iterator[Path]:
    """Yield an empty local folder for the index, which goes up if the block succeeds."""
    old = read_manifest(out)
    mark = {"format": FORMAT, "format_version": FORMAT_VERSION, "scenes": [], **(old or {}), "incomplete": True}
    if not old:
        (out / MANIFEST).write_text(json.dumps(mark))
    with tempfile.TemporaryDirectory(prefix="reefsynth-") as folder:
        yield (root := Path(folder))
        stale = {name for name, _ in files_under(out) if _PICTURE.fullmatch(name)}  # a failed build's too
        with suppress(OSError, ValueError):
            stale |= checksums.read(out).keys()
        stale -= checksums.read(root).keys()
        (out / MANIFEST).write_text(json.dumps(mark))
        for name in sorted((name for name, _ in files_under(root)), key=lambda name: name == MANIFEST):
            out.fs.put_file(root / name, (out / name).path)  # type: ignore[attr-defined]
        if stale:
            out.fs.rm([(out / name).path for name in stale])  # type: ignore[attr-defined]
