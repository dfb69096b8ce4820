"""Opening a dataset. The tables, and the libraries that read them, wait until they are used."""

from __future__ import annotations

import copy
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from reefsynth.dataset.manifest import FORMAT_VERSION, MANIFEST, read_manifest
from reefsynth.storage import locate, remote
from reefsynth_library.errors import ReefsynthError

if TYPE_CHECKING:
    import pandas as pd

    from reefsynth.dataset.filters import Filter
    from reefsynth.dataset.index import Index
    from reefsynth.dataset.sample import Sample


class Dataset:
    """A built dataset, or part of one. `dataset[i]` is the i-th image with its labels."""

    def __init__(self, root: str | Path) -> None:
        self.root = locate(root, reading=True)
        if (manifest := read_manifest(self.root)) is None:
            raise ReefsynthError(f"{self.root} is not a finished reefsynth dataset: it has no readable {MANIFEST}")
        if manifest["format_version"] > FORMAT_VERSION:
            raise ReefsynthError(f"{self.root} has format version {manifest['format_version']}; upgrade reefsynth")
        if manifest.get("incomplete"):
            raise ReefsynthError(f"{self.root} is incomplete; the command that was building it finishes it")
        self.manifest, self._stamp, self._replaced = manifest, self._written(), set[str]()
        self._filters: tuple[Filter, ...] = ()
        self._frames: pd.DataFrame | None = None  # None for all of them
        self._index: tuple[int, Index] | None = None

    @property
    def index(self) -> Index:
        """One for each process, since a DataLoader's workers cannot share a connection."""
        from reefsynth.dataset.index import Index

        if not self._index or self._index[0] != os.getpid():
            root = locate(str(self.root), reading=True) if self._index else self.root
            self._index = os.getpid(), Index(root, self._frames, self._filters, self._check_current)
        return self._index[1]

    @property
    def frames(self) -> pd.DataFrame:
        return self.index.frames

    @property
    def annotations(self) -> pd.DataFrame:
        return self.index.annotations

    @property
    def objects(self) -> pd.DataFrame:
        return self.index.objects

    @property
    def routes(self) -> pd.DataFrame:
        return self.index.of_scenes("routes", self.frames.scene_id.unique())

    @property
    def sensors(self) -> list[str]:
        """The tables that `sensor` can read."""
        return self.manifest.get("sensors", [])

    def sensor(self, table: str) -> pd.DataFrame:
        """A table from `sensors/`, for every scene that has an image here."""
        if table not in self.sensors:
            hint = f"use one of {', '.join(self.sensors)}, or " * bool(self.sensors)
            raise ReefsynthError(f"{self.root} has no table {table!r}; {hint}build it with --sensors")
        for scene in (scenes := self.frames.scene_id.unique()):
            self._check_current(scene)
        return self.index.of_scenes(f"sensors/{table}", scenes)

    def where(self, *conditions: str, **values: Any) -> Dataset:
        """The part that meets conditions such as `"visibility < 3"` and `split="train"`.

        A column of `frames` selects images. One of `annotations` or `objects` selects labels, and keeps every image.
        """
        from reefsynth.dataset.filters import equal, parse

        filters = [*(each for text in conditions for each in parse(text)), *map(equal, values, values.values())]
        for each in filters:
            each.check(self.manifest.get("imported_kinds", ()))
        frames = self.frames
        for each in (each for each in filters if each.table == "frames"):
            if each.column not in frames:
                raise ReefsynthError(f"{self.root} is from before there was a column {each.column}; build it again")
            frames = frames[each.passes(frames[each.column])]
        return self._part(frames, *(each for each in filters if each.table != "frames"))

    def _part(self, frames: pd.DataFrame, *filters: Filter) -> Dataset:
        part = copy.copy(self)
        part._frames, part._filters = frames.reset_index(drop=True), self._filters + filters
        return part

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_index": None}

    def __len__(self) -> int:
        return sum(self.manifest["images"].values()) if self._frames is None else len(self._frames)

    @overload
    def __getitem__(self, which: int) -> Sample: ...
    @overload
    def __getitem__(self, which: slice | Iterable[int]) -> Dataset: ...
    def __getitem__(self, which: Any) -> Sample | Dataset:
        """A sample, or the part that a slice, some positions or a flag for each image selects."""
        if isinstance(which, numbers.Integral) or getattr(which, "ndim", None) == 0:
            return self.index.sample(int(which))
        return self._part(self.frames.iloc[which if isinstance(which, slice) else list(which)])

    def _written(self) -> int:
        """When the manifest was. In a bucket a rebuild's pictures have new names, so that does not matter."""
        try:
            return 0 if remote(self.root) else (self.root / MANIFEST).stat().st_mtime_ns
        except FileNotFoundError:
            return -1

    def _check_current(self, scene_id: str) -> None:
        """After a rebuild, the labels that were read may not be those of the pictures that are there."""
        if (stamp := self._written()) != self._stamp:
            now = {(each["scene_id"], each.get("key")) for each in (read_manifest(self.root) or {}).get("scenes", ())}
            gone = {
                each["scene_id"] for each in self.manifest["scenes"] if (each["scene_id"], each.get("key")) not in now
            }
            self._stamp, self._replaced = stamp, gone
        if scene_id in self._replaced:
            raise ReefsynthError(f"{self.root} was moved or rebuilt, and {scene_id} has changed; load it again")

    def __iter__(self) -> Iterator[Sample]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        return f"Dataset({str(self.root)!r}, {len(self):,} images)"

    def _repr_jpeg_(self) -> bytes | None:
        from reefsynth.dataset.contact_sheet import contact_sheet

        return contact_sheet(self.index) if len(self) else None


def meeting(datasets: Sequence[Dataset], where: str | Sequence[str]) -> list[Dataset]:
    """The part of each that meets the conditions of --where."""
    parts = [each.where(*([where] if isinstance(where, str) else where)) for each in datasets]
    if not any(map(len, parts)):
        raise ReefsynthError("no image meets the conditions; loosen --where")
    return parts


def load(root: str | Path) -> Dataset:
    """Open the dataset in a folder, or at an s3:// or https:// URL."""
    return Dataset(root)
