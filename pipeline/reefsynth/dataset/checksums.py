"""The CRC-32 of each of a dataset's files."""

import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

FILE = "checksums.parquet"
SCHEMA = pa.schema([("file", pa.string()), ("crc32", pa.uint32())])


def of_file(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            crc = zlib.crc32(block, crc)
    return crc


def table(crcs: dict[str, int]) -> pa.Table:
    return pa.table([list(crcs), list(crcs.values())], schema=SCHEMA)


def read(root: Path) -> dict[str, int]:
    with (root / FILE).open("rb") as file:
        return dict(zip(*pq.ParquetFile(file).read().to_pydict().values(), strict=True))
