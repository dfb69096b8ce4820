"""Conditions on the index, such as `visibility < 3`. They are parsed, and never evaluated as code."""

import difflib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reefsynth.dataset.manifest import SPLITS
from reefsynth.dataset.schema import TABLES
from reefsynth_library.errors import ReefsynthError

_ORDERS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_CONDITION = re.compile(r"([\w.]+)\s*(?:(<=|>=|!=|==?|<|>| not in | in )\s*([^<>=]+))?", re.IGNORECASE)
_FILTERED = ("frames", "annotations", "objects")


@dataclass(frozen=True)
class Filter:
    table: str
    column: str
    relation: str
    values: pa.Array

    def passes(self, cells: Any) -> NDArray[np.bool_]:
        cells = pa.array(cells) if not isinstance(cells, pa.ChunkedArray) else cells
        if self.relation in _ORDERS:
            return np.asarray(pc.call_function(_ORDERS[self.relation], [cells, self.values[0]]))
        return np.asarray(pc.is_in(cells, self.values)) == (self.relation == "=")


def parse(text: str) -> list[Filter]:
    """Conditions that are joined by "and". A list of values means any of them, and a bare column that it is true."""
    filters = []
    for part in re.split(r" and |&+", text, flags=re.IGNORECASE):
        if not (match := _CONDITION.fullmatch(part.strip())) or re.search(r" or |\|", part, re.IGNORECASE):
            raise ReefsynthError(f"cannot read {part!r}; write a condition like visibility<3 or colour=green,brown")
        said = (match[2] or "=").strip().lower()
        values = [each.strip(" '\"") for each in (match[3] or "true").strip("[]() ").split(",")]
        filters.append(_filter(match[1], {"==": "=", "in": "=", "not in": "!="}.get(said, said), values))
    return filters


def equal(column: str, values: Any) -> Filter:
    several = np.iterable(values) and not isinstance(values, str)
    return _filter(column, "=", [str(each) for each in (values if several else [values])])


def _filter(name: str, relation: str, values: list[str]) -> Filter:
    named, _, column = name.lower().rpartition(".")
    tables = [table for table in _FILTERED if column in TABLES[table].names and named in ("", table)]
    if not tables:
        columns = [each for table in _FILTERED for each in TABLES[table].names]
        hint = ", ".join(dict.fromkeys(difflib.get_close_matches(column, columns))) or "one from docs/datasets.md"
        raise ReefsynthError(f"there is no column {name!r}; use {hint}")
    kind = TABLES[tables[0]].field(column).type
    if relation in _ORDERS and len(values) > 1:
        raise ReefsynthError(f"{name} {relation} takes one value; write decimals with a point")
    if column == "split" and set(values) - set(SPLITS):
        raise ReefsynthError(f"there is no split {min(set(values) - set(SPLITS))!r}; use {', '.join(SPLITS)}")
    try:
        typed = pa.array(values, pa.string()).cast(pa.float64() if pa.types.is_integer(kind) else kind)
    except pa.ArrowInvalid:
        wanted = "true or false" if kind == pa.bool_() else "a number, with no unit"
        raise ReefsynthError(f"cannot compare {name} with {', '.join(values)!r}; give it {wanted}") from None
    return Filter(tables[0], column, relation, typed)
