"""A spec: a description, its program and a seed. It is all that a build needs."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from reefsynth_library.dice import stable_seed
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions import FUNCTIONS, AnyCall
from reefsynth_library.functions.base import Arguments
from reefsynth_library.program import MAX_CALLS

MAX_SPEC_BYTES = 5_000_000


class Spec(BaseModel, frozen=True, extra="forbid"):
    format_version: Literal[1] = 1
    description: str = ""
    model: str | None = None  # which one wrote the program
    seed: int = 0
    program: list[AnyCall] = Field(max_length=MAX_CALLS)

    def layout_seed(self, build_seed: int, number: int) -> int:
        return stable_seed(self.seed, build_seed, number)

    def dumps(self) -> str:
        """JSON with a call a line, for people to edit."""
        head = json.dumps(self.model_dump(exclude={"program"}), indent=2, ensure_ascii=False).removesuffix("\n}")
        calls = ",\n".join(f"    {json.dumps(as_data(call), ensure_ascii=False)}" for call in self.program)
        return f'{head},\n  "program": [\n{calls}\n  ]\n}}\n'


def as_data(call: Arguments) -> dict[str, Any]:
    """A call's stated arguments, what it does and to what first."""
    data = call.model_dump(mode="json", exclude_none=True)
    return {name: data[name] for name in ("function", "kind", "count", "density") if name in data} | data


def read_spec(path: Path) -> Spec:
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise ReefsynthError(f"{path}: over {MAX_SPEC_BYTES:,} bytes, too large for a spec")
        text = path.read_text(encoding="utf-8-sig")
        return Spec.model_validate(json.loads(text, object_pairs_hook=_once_each))
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ReefsynthError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise ReefsynthError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except ValidationError as error:
        raise ReefsynthError(f"{path}:{_line(text, error.errors()[0]['loc'])}: {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise ReefsynthError(f"{path}: {error}") from None


def explain(error: ValidationError) -> str:
    """The first fault, in one line."""
    fault = error.errors()[0]
    names = [part for part in fault["loc"] if isinstance(part, str) and part not in ("program", "point")]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "union_tag_invalid" and not names:
        cause = f"there is no function {fault['ctx']['tag']!r}; use one of {', '.join(FUNCTIONS)}"
    elif fault["type"] == "extra_forbidden":
        owner = FUNCTIONS.get(names[0]) if len(names) == 2 else None
        cause = "no such field" + (f"; use one of {', '.join(owner.model_fields)}" if owner else "")
    elif names == ["format_version"]:
        cause = f"{fault['input']!r} is not the number 1, the version that this release reads"
    elif fault["type"] == "model_type" and not names:
        cause = 'a spec is a JSON object like {"program": [...]}'
    return f"{' '.join(names)}: {cause}" if names else f"program: {cause}" if fault["loc"] else cause


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(merged := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"{max(keys, key=keys.count)!r} is given twice in one object; keep one")
    return merged


def _line(text: str, location: tuple[int | str, ...]) -> int:
    """The line on which the faulty call or field starts."""
    offset = max(text.find(f'"{location[0]}"'), 0) if location else 0
    if len(location) > 1 and isinstance(index := location[1], int):
        offset = text.index("[", offset) + 1
        for _ in range(index + 1):
            offset += len(text[offset:]) - len(text[offset:].lstrip(", \t\r\n"))
            start, offset = offset, json.JSONDecoder().raw_decode(text, offset)[1]
        offset = start
    return text.count("\n", 0, offset) + 1
