"""A dataset's tables. Labels are read a row group at a time, so that a sample costs the same at any size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from reefsynth.dataset.filters import Filter
from reefsynth.dataset.sample import Sample, read_sample
from reefsynth.dataset.schema import ALL, TABLES
from reefsynth.storage import remote
from reefsynth_library.errors import ReefsynthError

GROUPS_KEPT = 1024  # of labels: about 250 MB


class Index:
    """`frames` are the chosen images, or None for all. `filters` choose among their labels.

    `check` raises for a scene whose files are no longer those of these tables.
    """

    def __init__(
        self,
        root: Path,
        frames: pd.DataFrame | None = None,
        filters: Sequence[Filter] = (),
        check: Callable[[str], None] = lambda scene: None,
    ) -> None:
        self.root, self.filters, self._check = root, filters, check
        self._open, self._group = cache(self._opened), lru_cache(GROUPS_KEPT)(self._read_group)
        self._bounds, self._whole = cache(self._read_bounds), frames is None
        self.frames: pd.DataFrame = (
            self._open("frames").read().combine_chunks().to_pandas() if frames is None else frames
        )

    def _opened(self, name: str) -> pq.ParquetFile:
        path = self.root / f"{name}.parquet"
        try:
            return pq.ParquetFile(pa.BufferReader(path.read_bytes()) if remote(path) else path)
        except (OSError, pa.ArrowInvalid):
            raise ReefsynthError(f"{path} is missing or damaged; the command that built it mends it") from None

    def _read_bounds(self, name: str, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest value in each row group."""
        metadata, place = self._open(name).metadata, self._open(name).schema_arrow.get_field_index(column)
        groups = [metadata.row_group(group).column(place).statistics for group in range(metadata.num_row_groups)]
        return np.array([each.min for each in groups]), np.array([each.max for each in groups])

    def _read_group(self, group: int) -> tuple[pa.Table, NDArray[np.int64]]:
        labels = self._open("annotations").read_row_group(group, use_threads=False)
        for each in (each for each in self.filters if each.table == "annotations"):
            labels = labels.filter(each.passes(labels[each.column]))
        if any(each.table == "objects" for each in self.filters):
            scenes = self._scene_of.reindex(labels["image_id"].to_numpy())
            labels = labels.filter(self._passing.get_indexer([scenes, labels["object_id"].to_numpy()]) >= 0)
        return labels, labels["image_id"].to_numpy()

    @cached_property
    def _scene_of(self) -> pd.Series:
        return self.frames.drop_duplicates("image_id").set_index("image_id").scene_id

    @cached_property
    def _passing(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.objects[["scene_id", "object_id"]])

    def labels_of(self, image_id: int) -> pa.Table:
        least, greatest = self._bounds("annotations", "image_id")
        parts = []
        for group in range(greatest.searchsorted(image_id), least.searchsorted(image_id, "right")):
            labels, image_ids = self._group(group)
            first, last = image_ids.searchsorted([image_id, image_id + 1]).tolist()
            parts.append(labels.slice(first, last - first))
        return pa.concat_tables(parts or [TABLES["annotations"].empty_table()])

    def label_batches(self) -> Iterator[pa.Table]:
        (least, greatest), chosen = self._bounds("annotations", "image_id"), np.unique(self.frames.image_id)
        for group in np.flatnonzero(chosen.searchsorted(least) < chosen.searchsorted(greatest, "right")).tolist():
            labels, image_ids = self._read_group(group)
            nearest = chosen[np.minimum(chosen.searchsorted(image_ids), len(chosen) - 1)]
            yield labels if self._whole else labels.filter(nearest == image_ids)

    @cached_property
    def annotations(self) -> pd.DataFrame:
        return pa.concat_tables([TABLES["annotations"].empty_table(), *self.label_batches()]).to_pandas()

    @cached_property
    def objects(self) -> pd.DataFrame:
        return self.of_scenes("objects", self.frames.scene_id.unique())

    def of_scenes(self, name: str, scenes: Iterable[str]) -> pd.DataFrame:
        """Rows of `objects`, or of one of the optional tables."""
        parts, wanted = [ALL[name].empty_table()], np.array(sorted(scenes), str)
        if name == "objects" or (self.root / f"{name}.parquet").exists():
            least, greatest = (bounds.astype(str) for bounds in self._bounds(name, "scene_id"))
            filters = [Filter(name, "scene_id", "=", pa.array(wanted)), *(f for f in self.filters if f.table == name)]
            for group in np.flatnonzero(wanted.searchsorted(least) < wanted.searchsorted(greatest, "right")).tolist():
                rows = self._open(name).read_row_group(group)
                parts.append(rows.filter(np.all([each.passes(rows[each.column]) for each in filters], axis=0)))
        return pa.concat_tables(parts, promote_options="default").to_pandas()

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return {name: column.to_numpy() for name, column in self.frames.items() if name in TABLES["frames"].names}

    def row(self, position: int) -> dict[str, Any]:
        row = {name: column.item(position) for name, column in self._columns.items()}
        self._check(row["scene_id"])
        return row

    def sample(self, position: int, pictures: Path | None = None) -> Sample:
        row = self.row(position)
        return read_sample(pictures or self.root, row, self.labels_of(row["image_id"]))
