"""Descriptions in CSV, TSV, Excel and JSON Lines files."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from reefsynth.authoring.rows import Row, check_columns, column, row_of
from reefsynth.files import MAX_TEXT_BYTES, read_text
from reefsynth_library.errors import ReefsynthError

Grid = list[tuple[int, list[str]]]  # each row's line and cells
Rows = list[tuple[str, Row]]  # each with its file and line
HEADER_WITHIN, MAX_COLUMNS = 50, 200
NO_HEADER = 0, False
SEPARATORS = "\x1f,;\t|"  # the first never occurs, so it reads a lone column whole, commas and all


def read_csv(path: Path) -> Rows:
    text = read_text(path)

    def grid(separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
        reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict), 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            raise ReefsynthError(f'{path}:{line}: a quote is not closed; inside quotes, write " as ""') from None

    separator = max(SEPARATORS, key=lambda each: _header(list(islice(grid(each, False), HEADER_WITHIN)))[0])
    return _below_header(str(path), list(grid(separator, True)), typed=True)


def read_xlsx(path: Path) -> Rows:
    """Every visible sheet that has the header."""
    import openpyxl  # slow to import, and only this needs it

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.filelist if part.filename.endswith(".xml")) > 5 * MAX_TEXT_BYTES:
                raise ReefsynthError(f"{path}: the workbook is too large; save the descriptions by themselves")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book, formulas = (openpyxl.load_workbook(path, data_only=computed) for computed in (True, False))
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise ReefsynthError(f"{path}: empty, locked or not an Excel workbook; save it again as .xlsx") from None
    rows: Rows = []
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        width, source = min(sheet.max_column, MAX_COLUMNS), f"{path}[{sheet.title}]"
        for merged in list(sheet.merged_cells.ranges):  # a cell that is merged down several rows is for each
            sheet.unmerge_cells(str(merged))
            for line in range(merged.min_row + 1, merged.max_row + 1) if merged.min_col == merged.max_col else ():
                sheet.cell(line, merged.min_col).value = sheet.cell(merged.min_row, merged.min_col).value
        lines = enumerate(sheet.iter_rows(max_col=width, values_only=True), 1)
        grid = [(line, ["" if cell is None else str(cell) for cell in cells]) for line, cells in lines]
        if _header(grid)[0] != NO_HEADER:
            for cell in (cell for cells in formulas[sheet.title].iter_rows(max_col=width) for cell in cells):
                if (
                    cell.data_type == "f"
                    and (result := sheet[cell.coordinate]).value is None
                    and result.data_type == "n"
                ):
                    raise ReefsynthError(f"{source}:{cell.row}: a formula has no saved result; open and save the file")
            rows += _below_header(source, grid, typed=False)
    return rows or _below_header(str(path), [], typed=False)


def _header(grid: Grid) -> tuple[tuple[int, bool], int]:
    """How much like a header the likeliest row is, and its place. A title may stand above it."""

    def likeness(cells: list[str]) -> tuple[int, bool]:
        names = set(map(column, cells)) - {""}
        return (len(names & Row.model_fields.keys()), len(names) > 1) if names & {"description", "spec"} else NO_HEADER

    rows = [(likeness(cells), index) for index, (_, cells) in enumerate(grid[:HEADER_WITHIN])]
    return max(rows, key=lambda row: row[0], default=(NO_HEADER, 0))


def _below_header(source: str, grid: Grid, *, typed: bool) -> Rows:
    """A `typed` file may have remarks, and text that spills into the next cell."""
    found, index = _header(grid)
    if found == NO_HEADER:
        raise ReefsynthError(f"{source}: no descriptions in it; put them in a column that is headed description")
    names, rows = list(map(column, grid[index][1])), []
    check_columns(f"{source}:{grid[index][0]}", names)
    for line, cells in grid[index + 1 :]:
        if set(headings := list(map(column, cells))) - {""} == set(names) - {""}:  # another block
            names = headings
            continue
        if typed and re.match(r"#(?!\d)", "".join(cells[:1])):
            continue
        if typed and "".join(cells[max(place for place, name in enumerate(names, 1) if name) :]).strip():
            raise ReefsynthError(f'{source}:{line}: more cells than headings; put "quotes" round text with a separator')
        ours = {name: cell for name, cell in zip(names, cells, strict=False) if name in Row.model_fields}
        if "".join(cells if typed else ours.values()).strip():
            rows.append((f"{source}:{line}", row_of(f"{source}:{line}", ours)))
    return rows


def read_jsonl(path: Path) -> Rows:
    rows = []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not (text := text.strip().removesuffix(",")) or text.startswith(("#", "//")):
            continue
        source = f"{path}:{line}"
        try:
            item = json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=tuple)
        except (ValueError, RecursionError):
            item = None
        if not isinstance(pairs := (("description", item),) if isinstance(item, str) else item, tuple):
            raise ReefsynthError(f'{source}: not one JSON object; write {{"description": "..."}} on each line')
        check_columns(source, [column(key) for key, _ in pairs])
        cells = {column(key): cell for key, cell in pairs if cell is not None and column(key) in Row.model_fields}
        if odd := [name for name, cell in cells.items() if not isinstance(cell, str)]:
            raise ReefsynthError(f"{source}: {odd[0]} is neither text nor a number; correct it")
        rows.append((source, row_of(source, cells)))
    return rows
