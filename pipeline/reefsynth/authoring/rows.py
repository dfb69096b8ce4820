"""One description with its own options, as a row of a table or an item of a list gives it."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from reefsynth.files import heading
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import explain

_ALSO_CALLED = {"descriptions": "description", "prompt": "description", "prompts": "description"}
_SPLITS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_WHOLE_BUILD = ("waters", "quality")


def whole(cell: Any) -> Any:
    """A whole number, as a spreadsheet or a person may write it."""
    if not isinstance(cell, str):
        return cell
    text = unicodedata.normalize("NFKC", cell).strip()
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError(f"the point in {text} could mark thousands or decimals; write digits alone")
    if re.fullmatch(r"-?[1-9]\d{0,2}([, ']\d{3})+", text):
        text = re.sub("[, ']", "", text)
    try:
        number = Decimal(text.replace(",", "."))
        if number.adjusted() < 20 and number == number.to_integral_value() and number.is_finite():
            return int(number)
    except InvalidOperation:
        pass
    raise ValueError(f"{cell!r} is not a whole number; write one, or leave it empty")


Whole = Annotated[int, BeforeValidator(whole)]
Split = Annotated[
    Literal["train", "val", "test"], BeforeValidator(lambda text: _SPLITS.get(text.lower(), text.lower()))
]


class Row(BaseModel, frozen=True):
    description: str | None = None
    spec: str | None = None
    name: str | None = None
    seed: Whole | None = None
    scenes: Whole | None = Field(default=None, ge=1, le=100_000)
    frames: Whole | None = Field(default=None, ge=1, le=100_000)
    split: Split | None = None


def column(text: str) -> str:
    return _ALSO_CALLED.get(name := heading(text), name)


def check_columns(source: str, names: Iterable[str]) -> None:
    """The user's own columns are passed over, but not one that was meant for us."""
    known = [name for name in names if name in Row.model_fields]
    if len(known) > len(set(known)):
        raise ReefsynthError(f"{source}: {max(known, key=known.count)} is given twice; keep one")
    for name in sorted(set(names) - set(known)):
        if name in _WHOLE_BUILD:
            raise ReefsynthError(f"{source}: {name} is the same for a whole build; remove it, and pass --{name}")
        absent = [each for each in Row.model_fields if each not in known]
        bare = re.sub(r"^(n|num|number_of|random)_", "", name)
        if meant := difflib.get_close_matches(bare, absent, 1, 0.8):
            raise ReefsynthError(f"{source}: {name!r} looks like {meant[0]}; call it that, or something unlike it")


def row_of(source: str, cells: dict[str, str]) -> Row:
    try:
        row = Row.model_validate({name: text.strip() for name, text in cells.items() if text.strip()})
    except ValidationError as error:
        raise ReefsynthError(f"{source}: {explain(error)}") from None
    if not (row.description or row.spec):
        raise ReefsynthError(f"{source}: no description; give one, or remove it")
    return row
