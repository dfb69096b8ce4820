"""Columns of figures in a text file, as loggers and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reefsynth.files import heading, read_text
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats
from reefsynth_library.quantity import UNITS

MAX_BYTES = 200_000_000
HEAD_WITHIN = 50  # lines
_FIGURE = re.compile(r"[-+\u2212]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|\d+[-/.:]\d+([-/.:]\d+)?([ t.,].*)?", re.IGNORECASE)
_UNITS = {unit for each in ("m", "deg", "s") for unit in UNITS[each]} | {"ns", "us"}
BLANKS = ("", "nan", "na", "n/a", "null", "none")


@dataclass(frozen=True)
class Columns:
    path: Path
    cells: pd.DataFrame  # text, by line number; the columns are numbered if the file has no header
    units: dict[str, str]

    @property
    def headed(self) -> bool:
        return bool(self.units)

    def source(self, row: int) -> str:
        return f"{self.path}:{self.cells.index[row]}"

    def require(self, sound: Floats, fault: str) -> None:
        """That a flag for each row is true."""
        if not sound.all():
            raise ReefsynthError(f"{self.source(int(sound.argmin()))}: {fault}")

    def named(self, *names: str) -> str | None:
        return next((name for name in names if name in self.cells), None)

    def figures(self, name: str, unit: str = "", *, gaps: bool = False) -> Floats:
        """In `unit`, if the heading has another. With `gaps`, an empty cell is NaN."""
        cells = self.cells[name]
        figures = pd.to_numeric(cells.str.replace(",", ".").str.replace("\u2212", "-"), errors="coerce").to_numpy(float)
        if (odd := ~np.isfinite(figures) & ~(gaps & cells.str.lower().isin(BLANKS).to_numpy())).any():
            what, cell = name if self.headed else f"column {int(name) + 1}", cells.iloc[odd.argmax()]
            raise ReefsynthError(
                f"{self.source(int(odd.argmax()))}: {what} is {cell!r}; give a number, or remove the row"
            )
        worth = UNITS[unit] | ({"ns": 1e-9, "us": 1e-6} if unit == "s" else {})
        if (own := self.units.get(name)) and unit and own not in worth:
            raise ReefsynthError(f"{self.path}: {name} cannot be in {own}; correct its heading")
        return figures * worth.get(own or "", 1)


def read_columns(path: Path, known: Sequence[str]) -> Columns:
    """A header is the last line above the figures that has a `known` name. It may be a comment."""
    lines = read_text(path, MAX_BYTES).replace("\xa0", " ").split("\n")
    for separator in "\t;,| ":
        top = [_split(line, separator) for line in lines[:HEAD_WITHIN]]
        rows = [row for row, cells in enumerate(top) if _is_data(cells) and not _is_remark(lines[row])]
        if rows:
            break
    else:
        raise ReefsynthError(f"{path}: no rows of figures near its top; give one row a line, with commas or spaces")
    first, width = rows[0], len(top[rows[0]])
    heads = [[_name_and_unit(cell) for cell in _split(line.lstrip("#%/ "), separator)] for line in lines[:first]]
    heads = [head for head in heads if len(head) >= width and any(name in known for name, _ in head)]
    names = [name or f"unnamed_{place}" for place, (name, _) in enumerate(heads[-1])] if heads else []
    above = [row for row in range(first) if lines[row].strip(" \t,;") and not _is_remark(lines[row])]
    if above and not names and (len(top[above[-1]]) == width or re.match("ncols", lines[0], re.IGNORECASE)):
        raise ReefsynthError(
            f"{path}:{above[0] + 1}: no heading here is known; use names like x, y, lon, lat and depth"
        )
    if twice := [name for name in names if names.count(name) > 1 and name in known]:
        raise ReefsynthError(f"{path}: two columns are called {twice[0]}; keep one")

    kept = [row for row in range(first, len(lines)) if lines[row].strip(" \t,;") and not _is_remark(lines[row])]
    kept = [row for row in kept if lines[row] not in lines[:first]]  # a header that is repeated
    width, body = len(names) or width, [lines[row].strip(" ") for row in kept]
    if separator == " " or '"' not in "".join(body[:HEAD_WITHIN]):
        for row, line in zip(kept, body, strict=True):
            if len(_split(line, separator, quoted=False)) > width:
                raise ReefsynthError(f"{path}:{row + 1}: more cells than columns; write decimals with a point")
    try:
        cells = pd.read_csv(
            io.StringIO("\n".join(body)), sep=r"\s+" if separator == " " else separator, header=None, dtype=str,
            usecols=range(width), names=range(width), keep_default_na=False, skipinitialspace=True,
        )  # fmt: skip
        cells.index = pd.Index(np.add(kept, 1))
    except ValueError:
        raise ReefsynthError(
            f"{path}: its rows are uneven, or a quote is not closed; give each the same cells"
        ) from None
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    cells.columns = pd.Index(names or map(str, range(width)))
    return Columns(path, cells.loc[:, ~cells.columns.duplicated()], dict(heads[-1]) if heads else {})


def _split(line: str, separator: str, *, quoted: bool = True) -> list[str]:
    if separator == " ":
        return re.sub(r" +(?=[(\[])", "", line).split()
    line = line.rstrip(f" {separator}")
    return (
        [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
        if quoted
        else line.split(separator)
    )


def _is_remark(line: str) -> bool:
    return bool(re.match(r"\s*(#(?![A-Z/0]+[!?]|N/A)|%|//)", line))  # a spreadsheet's #DIV/0! is a cell


def _is_data(cells: list[str]) -> bool:
    figures = sum(bool(_FIGURE.fullmatch(cell)) for cell in cells)
    return figures >= 2 and 4 * figures >= sum(map(bool, cells))


def _name_and_unit(cell: str) -> tuple[str, str]:
    """From headings such as "Depth (ft)" and "depth_ft"."""
    name, _, unit = (whole := heading(re.sub(r"[()\[\]\"]", " ", cell))).rpartition("_")
    return (name, unit) if name and unit in _UNITS else (whole, "")
