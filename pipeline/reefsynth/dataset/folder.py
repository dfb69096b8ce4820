"""Putting a new dataset in place without losing the old one, or anything of the user's."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow.parquet as pq
from filelock import FileLock

from reefsynth.dataset import checksums
from reefsynth.dataset.reader import MANIFEST, read_manifest
from reefsynth_library.errors import ReefsynthError

OURS = {
    MANIFEST,
    checksums.FILE,
    "README.md",
    "contact_sheet.jpg",
    "frames.parquet",
    "annotations.parquet",
    "objects.parquet",
}


def check_replaceable(out: Path, *in_use: Path) -> None:
    if out.exists() and not read_manifest(out) and (out.is_file() or any(out.iterdir())):
        raise ReefsynthError(f"{out} exists and is not a reefsynth dataset; choose another --out")
    if any(f"{folder}/".startswith(f"{out}".rstrip("/") + "/") for folder in (Path.cwd(), *in_use)):
        raise ReefsynthError(f"{out} holds the working directory, so it cannot be replaced; choose a folder inside it")


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `out` if the block succeeds."""
    out.parent.mkdir(parents=True, exist_ok=True)
    new, old = (out.with_name(f".{out.name}.{age}") for age in ("new", "old"))
    with FileLock(out.with_name(f".{out.name}.lock")):
        if old.exists() and not out.exists():  # a build was killed between the two renames below
            old.rename(out)
        _retire(old, out)
        check_replaceable(out)
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        try:
            yield new
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            shutil.rmtree(new, ignore_errors=True)
        _retire(old, out)


def _retire(old: Path, out: Path) -> None:
    """Remove a replaced dataset, and move whatever the user kept in it to the new one."""
    if not old.exists():
        return
    manifest = read_manifest(old) or {"scenes": []}
    ours = OURS | {f"annotations/{split}.json" for split in manifest.get("images", ())}
    ours |= {scene["spec"] for scene in manifest["scenes"]} | set(manifest.get("meshes", ()))
    with suppress(OSError, ValueError):  # with no index, no file can be told from the user's, and all are kept
        columns = pq.read_table(old / "frames.parquet", columns=["image", "mask", "depth"])
        ours |= {name for column in columns.itercolumns() for name in column.to_pylist()}
    for path in [path for path in old.rglob("*") if path.is_symlink() or not path.is_dir()]:
        name = path.relative_to(old).as_posix()
        if name not in ours and not ((out / name).is_file() and filecmp.cmp(path, out / name, shallow=False)):
            target = out / (f"{name}.kept" if (out / name).exists() else name)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    shutil.rmtree(old)
