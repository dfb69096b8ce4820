"""One type for every numeric argument: a value or a range, with its unit."""

import math
import re
from dataclasses import dataclass
from typing import Any, Self

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

FOOT_M, INCH_M = 0.3048, 0.0254
_LENGTHS = {
    "m|metre|metres|meter|meters": 1.0,
    "cm|centimetre|centimetres|centimeter|centimeters": 0.01,
    "mm|millimetre|millimetres|millimeter|millimeters": 0.001,
    "km|kilometre|kilometres|kilometer|kilometers": 1000.0,
    "ft|foot|feet": FOOT_M,
    "inch|in|inches": INCH_M,
    "yd|yard|yards": 3 * FOOT_M,
    "mile|miles": 5280 * FOOT_M,
    "fathom|fathoms": 6 * FOOT_M,
}
LENGTH_NAMES = {name: names.split("|")[0] for names in _LENGTHS for name in names.split("|")}
_METRES = {names.split("|")[0]: factor for names, factor in _LENGTHS.items()}

# The base unit of each dimension, then each spelling's worth in that unit.
UNITS: dict[str, dict[str, float]] = {
    "m": {name: _METRES[symbol] for name, symbol in LENGTH_NAMES.items()},
    "m2": {f"{symbol}2": factor**2 for symbol, factor in _METRES.items()}
    | dict.fromkeys(("ha", "hectare", "hectares"), 1e4)
    | dict.fromkeys(("acre", "acres"), 43_560 * FOOT_M**2),
    "/m2": {f"/{symbol}2": factor**-2 for symbol, factor in _METRES.items()},
    "m/s": {f"{symbol}/s": factor for symbol, factor in _METRES.items()}
    | dict.fromkeys(("kn", "kt", "kts", "knot", "knots"), 1852 / 3600)
    | {"km/h": 1 / 3.6, "mph": 0.44704},
    "deg": dict.fromkeys(("deg", "degree", "degrees", "°"), 1.0)
    | dict.fromkeys(("rad", "radian", "radians"), 180 / math.pi),
    "s": dict.fromkeys(("s", "sec", "second", "seconds"), 1.0) | {"ms": 0.001},
    "Hz": dict.fromkeys(("hz", "fps"), 1.0),
    "px": dict.fromkeys(("px", "pixel", "pixels"), 1.0),
    "share": {"%": 0.01, "percent": 0.01},
    "": {},
}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_QUANTITY = re.compile(rf"({_NUMBER})\s*(?:(\S*?)\s*\bto\s+({_NUMBER}))?\s*(\S*)")


@dataclass(frozen=True)
class Quantity:
    """A value, or a range that is drawn once per scene, in base units. `text` keeps how it was written."""

    low: float
    high: float
    text: str = ""

    @classmethod
    def of(cls, value: float) -> Self:
        return cls(value, value)

    @property
    def ranged(self) -> bool:
        return self.low != self.high

    def __float__(self) -> float:
        return (self.low + self.high) / 2

    def __int__(self) -> int:
        return round(float(self))

    def written(self) -> str | float:
        return self.text or (int(self.low) if float(self.low).is_integer() else self.low)


def value(quantity: Quantity | None, default: float) -> float:
    return default if quantity is None else float(quantity)


@dataclass(frozen=True)
class Measure:
    """Annotates a Quantity field with its base unit and limits, and parses what people write there."""

    unit: str
    least: float
    most: float
    whole: bool = False
    fixed: bool = False  # it cannot differ between scenes, so it takes no range
    per_object: bool = False  # a range is then spread over the objects, not drawn once

    def parse(self, written: object) -> Quantity:
        quantity = self._read(written)
        unit = "" if self.unit == "share" else f" {self.unit}".rstrip()
        if not self.least <= quantity.low <= quantity.high <= self.most:  # also false for NaN
            raise ValueError(f"{written} is outside {self.least:,.10g} to {self.most:,.10g}{unit}")
        if self.whole and not (quantity.low.is_integer() and quantity.high.is_integer()):
            raise ValueError(f"{written} is not a whole number")
        if self.fixed and quantity.ranged:
            raise ValueError(f"{written} is a range, and this takes one value")
        return quantity

    def _read(self, written: object) -> Quantity:
        if isinstance(written, Quantity):
            return written
        if isinstance(written, bool) or not (match := _QUANTITY.fullmatch(str(written).strip().lower())):
            raise ValueError(f'{written!r} is not a number or a range; write it like 2, "5 ft" or "1 to 4 m"')
        first, first_unit, second, unit = match.groups()
        ends = float(first) * self._factor(first_unit or unit), float(second or first) * self._factor(unit)
        return Quantity(min(ends), max(ends), str(written).strip() if unit or second else "")

    def _factor(self, unit: str) -> float:
        if unit and unit not in UNITS[self.unit]:
            raise ValueError(f"the unit {unit!r} does not fit here; use {self.unit or 'a plain number'}")
        return UNITS[self.unit].get(unit, 1.0)

    def __get_pydantic_core_schema__(self, _source: Any, _handler: GetCoreSchemaHandler) -> CoreSchema:
        as_written = core_schema.plain_serializer_function_ser_schema(Quantity.written)
        return core_schema.no_info_plain_validator_function(self.parse, serialization=as_written)

    def __get_pydantic_json_schema__(self, _schema: CoreSchema, _handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [{"type": "number"}, {"type": "string"}]}
