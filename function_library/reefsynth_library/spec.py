"""A spec: a description, its program and a seed. It is all that a build needs."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError, ValidationInfo

from reefsynth_library.dice import stable_seed
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions.base import Arguments, Call
from reefsynth_library.functions.table import FUNCTIONS, AnyCall
from reefsynth_library.kinds import KINDS, MAX_IMPORTED
from reefsynth_library.program import MAX_CALLS

MAX_SPEC_BYTES, MAX_BASES = 5_000_000, 50
FILES = ("vehicle", "bathymetry", "track")
_JSON_RULES = "JSON has no comments, no code fence and no comma after a last item"


def new_kind_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > 40:
        raise ValueError(f"{name!r} cannot name a kind; use up to 40 small letters, digits and underscores")
    if name in KINDS:
        raise ValueError(f"there is a built-in {name}; choose another name, such as scanned_{name}")
    return name


def _of_a_known_kind(call: Call, info: ValidationInfo) -> Call:
    known = [*KINDS, *info.data.get("kinds", ())]
    if (kind := getattr(call, "kind", None)) not in (None, *known):
        raise ValueError(f"{call.function} kind: there is no {kind!r}; use one of {', '.join(known)}, or import it")
    return call


class Spec(BaseModel, frozen=True, extra="forbid"):
    format_version: Literal[1] = 1
    description: str = ""
    model: str | None = None  # which one wrote the program
    seed: int = 0
    kinds: dict[Annotated[str, AfterValidator(new_kind_name)], Path] = Field(default={}, max_length=MAX_IMPORTED)
    vehicle: Path | None = None
    bathymetry: Path | None = None
    bathymetry_values: Literal["depths", "heights"] | None = None
    track: Path | None = None
    program: list[Annotated[AnyCall, AfterValidator(_of_a_known_kind)]] = Field(max_length=MAX_CALLS)

    def extended(self, calls: list[AnyCall], /, **fields: Any) -> "Spec":
        """This spec with more calls."""
        return Spec.model_validate(dict(self) | {"program": [*self.program, *calls]} | fields)

    def without_unused_kinds(self) -> "Spec":
        used = {getattr(call, "kind", None) for call in self.program}
        return self.model_copy(update={"kinds": {name: mesh for name, mesh in self.kinds.items() if name in used}})

    @property
    def files(self) -> list[Path]:
        """All that it links to."""
        return [*self.kinds.values(), *(path for name in FILES if (path := getattr(self, name)))]

    def relinked(self, place: Callable[[str, Path], Path]) -> "Spec":
        """With each file where `place` puts it, given the name of its kind or field and its present path."""
        links = {name: place(name, path) for name in FILES if (path := getattr(self, name))}
        return self.model_copy(update=links | {"kinds": {name: place(name, mesh) for name, mesh in self.kinds.items()}})

    def layout_seed(self, build_seed: int, number: int) -> int:
        return stable_seed(self.seed, build_seed, number)

    def dumps(self, folder: Path | None = None, base: Path | None = None) -> str:
        """JSON with a call a line, for people to edit. Its paths are relative to `folder`."""

        def linked(path: Path) -> str:
            return Path(os.path.relpath(path.resolve(), folder.resolve()) if folder else path).as_posix()

        fields = self.model_dump(exclude={"program", "kinds", "bathymetry_values", *FILES, *["seed"] * bool(base)})
        if not base:  # which has them itself
            fields |= {name: linked(path) for name in FILES if (path := getattr(self, name))}
            fields |= {"bathymetry_values": self.bathymetry_values} if self.bathymetry_values else {}
        fields |= {"base": linked(base)} if base else {}
        fields |= {"kinds": {name: linked(mesh) for name, mesh in self.kinds.items()}} if self.kinds else {}
        head = json.dumps(fields, indent=2, ensure_ascii=False).removesuffix("\n}")
        calls = ",\n".join(f"    {json.dumps(as_data(call), ensure_ascii=False)}" for call in self.program)
        return f'{head},\n  "program": [\n{calls}\n  ]\n}}\n'


def as_data(call: Arguments) -> dict[str, Any]:
    """A call's stated arguments, what it does and to what first."""
    data = call.model_dump(mode="json", exclude_none=True)
    return {name: data[name] for name in ("function", "kind", "count", "density") if name in data} | data


def read_spec(path: Path, heirs: tuple[Path, ...] = ()) -> Spec:
    """The spec in a file, after the calls of its base if it names one. `heirs` are those that have it as theirs."""
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise ReefsynthError(f"{path}: over {MAX_SPEC_BYTES:,} bytes, too large for a spec")
        text = path.read_text(encoding="utf-8-sig")
        written = json.loads(text, object_pairs_hook=_once_each)
        if not isinstance(written, dict):
            raise ValueError('a spec is a JSON object like {"program": [...]}')
        base = _base(path, written.pop("base", None), heirs)
        if isinstance(kinds := written.get("kinds", {}), dict):
            written["kinds"] = base.kinds | {name: _beside(path, mesh) for name, mesh in kinds.items()}
        written |= {name: _beside(path, written[name]) for name in FILES if written.get(name) is not None}
        spec = Spec.model_validate(base.model_dump(include={"seed", "bathymetry_values", *FILES}) | written)
        return spec.extended([], program=[*base.program, *spec.program]) if base.program else spec
    except OSError as error:
        raise ReefsynthError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ReefsynthError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise ReefsynthError(f"{path}:{error.lineno}: not valid JSON: {error.msg}; {_JSON_RULES}") from None
    except ValidationError as error:
        raise ReefsynthError(f"{path}:{_line(text, error.errors()[0]['loc'])}: {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise ReefsynthError(f"{path}: {error}") from None


def _base(path: Path, link: object, heirs: tuple[Path, ...]) -> Spec:
    if link is None:
        return Spec(program=[])
    heirs = (*heirs, path.resolve())
    if (base := _beside(path, link)) in heirs or len(heirs) > MAX_BASES:
        raise ValueError(f"its base {link} leads back to it, or through over {MAX_BASES} others; remove one base")
    return read_spec(base, heirs)


def beside(file: Path, link: str) -> Path:
    """A path that a file gives, from that file's folder."""
    return file.parent / Path(link.strip().replace("\\", "/")).expanduser()


def _beside(path: Path, link: object) -> Path:
    if not isinstance(link, str) or not (file := beside(path, link)).is_file():
        raise ValueError(f"there is no file {link!r}; give its path from the folder of this spec")
    return file.resolve()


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
        cause = 'a call is a JSON object like {"function": "oyster_bed"}'
    elif fault["type"] == "value_error" and not names:
        return cause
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
