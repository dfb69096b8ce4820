"""Conditions on the index, such as `visibility < 3`. They are parsed, and never evaluated as code."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reefsynth.dataset.manifest import SPLITS
from reefsynth.dataset.schema import TABLES
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions.settings import Colour, Material, Sky
from reefsynth_library.kinds import KINDS, STATES

_ORDERS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_CONDITION = re.compile(r"([\w.]+)\s*(?:(<=|>=|!=|==?|<|>| not in | in )\s*([^<>=]+))?", re.IGNORECASE)
_WORDS: dict[str, Sequence[str]] = {"split": SPLITS, "state": STATES}
_WORDS |= {"colour": get_args(Colour), "seabed": get_args(Material), "sky": get_args(Sky)}
_FILTERED = ("frames", "annotations", "objects")


@dataclass(frozen=True)
class Filter:
    table: str
    column: str
    relation: str
    values: pa.Array

    def check(self, imported_kinds: Sequence[str]) -> None:
        """A misspelt word would match nothing, and leave every image a negative."""
        known = _WORDS.get(self.column) or [*KINDS, *imported_kinds] * (self.column in ("category", "kind"))
        if known and (odd := set(self.values.to_pylist()) - set(known)):
            raise ReefsynthError(f"there is no {self.column} {min(odd)!r}; use {', '.join(filter(None, known))}")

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
    if relation in _ORDERS and kind == pa.string():
        raise ReefsynthError(f"{name} is text, which has no {relation}" + "; use water_depth" * (column == "depth"))
    values = [each.lower() for each in values] if kind == pa.string() else values
    try:
        typed = pa.array(values, pa.string()).cast(pa.float64() if pa.types.is_integer(kind) else kind)
    except pa.ArrowInvalid:
        wanted = "true or false" if kind == pa.bool_() else "a number, with no unit"
        raise ReefsynthError(f"cannot compare {name} with {', '.join(values)!r}; give it {wanted}") from None
    return Filter(tables[0], column, relation, typed)
