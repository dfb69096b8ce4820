"""Putting a new dataset or export in place without losing the old one, or anything of the user's."""

import filecmp
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
from filelock import FileLock

from reefsynth.dataset import checksums
from reefsynth.dataset.manifest import MANIFEST, REPORT, read_manifest
from reefsynth.dataset.schema import TABLES
from reefsynth.storage import remote
from reefsynth_library.errors import ReefsynthError

OURS = {MANIFEST, checksums.FILE, "README.md", "contact_sheet.jpg", *(f"{name}.parquet" for name in TABLES)}


@dataclass(frozen=True)
class Owner:
    name: str
    made: Callable[[Path], object]  # whether a folder is one
    files: Callable[[Path], set[str]]  # those in it that are not the user's


def edited(root: Path, names: Iterable[str], last: str) -> set[str]:
    """Those that changed after the file that was written `last`. They are the user's now."""
    times = {name: (root / name).stat().st_mtime for name in (last, *names) if (root / name).exists()}
    return {name for name, time in times.items() if time > times.get(last, time)}


def _dataset_files(root: Path) -> set[str]:
    manifest = read_manifest(root) or {"scenes": []}
    ours = OURS | {f"annotations/{split}.json" for split in manifest.get("images", ())}
    ours |= {scene["spec"] for scene in manifest["scenes"]} | set(manifest.get("meshes", ()))
    with suppress(OSError, ValueError):  # with no index, no picture can be told from the user's, and all are kept
        columns = pq.read_table(root / "frames.parquet", columns=["image", "mask", "depth"])
        ours |= {name for column in columns.itercolumns() for name in column.to_pylist()}
    with suppress(OSError, ValueError):
        ours |= checksums.read(root).keys()
    ours -= edited(
        root, [name for name in ours if name.endswith((".json", ".yaml")) and name != MANIFEST], checksums.FILE
    )
    return ours | {path.name for path in root.glob(REPORT) if b"a reefsynth dataset</title>" in path.read_bytes()}


DATASET = Owner("dataset", read_manifest, _dataset_files)


def check_replaceable(out: Path, *in_use: Path, owner: Owner = DATASET) -> None:
    if out.exists() and not owner.made(out) and (out.is_file() or any(out.iterdir())):
        raise ReefsynthError(f"{out} exists and is not a reefsynth {owner.name}; choose another --out")
    if not remote(out) and out.is_mount():
        raise ReefsynthError(f"{out} is a mount point, which cannot be swapped for a new folder; choose one inside it")
    if any(f"{folder}/".startswith(f"{out}".rstrip("/") + "/") for folder in (Path.cwd(), *in_use)):
        raise ReefsynthError(f"{out} holds the working directory, so it cannot be replaced; choose a folder inside it")


@contextmanager
def staged(out: Path, owner: Owner = DATASET) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `out` if the block succeeds."""
    out.parent.mkdir(parents=True, exist_ok=True)
    new, old = (out.with_name(f".{out.name}.{age}") for age in ("new", "old"))
    with FileLock(out.with_name(f".{out.name}.lock")):
        if old.exists() and not out.exists():  # a build was killed between the two renames below
            old.rename(out)
        _retire(old, out, owner)
        check_replaceable(out, owner=owner)
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        try:
            yield new
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            shutil.rmtree(new, ignore_errors=True)
        _retire(old, out, owner)


def _retire(old: Path, out: Path, owner: Owner) -> None:
    """Remove a replaced folder, and move whatever the user kept in it to the new one."""
    if not old.exists():
        return
    ours = owner.files(old)
    for path in [path for path in old.rglob("*") if path.is_symlink() or not path.is_dir()]:
        name = path.relative_to(old).as_posix()
        if name not in ours and not ((out / name).is_file() and filecmp.cmp(path, out / name, shallow=False)):
            target = out / (f"{name}.kept" if (out / name).exists() else name)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    shutil.rmtree(old)
