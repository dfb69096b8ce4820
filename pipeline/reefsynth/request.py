"""What a build was asked for, from its options and its settings file, and the file that asks for it again."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from reefsynth.authoring.author import Authored, author
from reefsynth.authoring.inputs import Entry, entries_of, read_inputs
from reefsynth.authoring.rows import column
from reefsynth.authoring.yaml_rows import rows_of
from reefsynth.dataset.manifest import RECIPE
from reefsynth.fittings import Fittings
from reefsynth.planning import Settings, safe_name
from reefsynth.storage import locate, remote
from reefsynth.vehicle_file import shipped_file
from reefsynth.yaml_file import Node, read_yaml
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import FILES, beside, explain

PathLike = str | Path
PLACES = ("out", "workdir", "base", "calibration", "model")
KEYS = ("inputs", "descriptions", *PLACES, *Fittings.__dataclass_fields__, *Settings.model_fields)


@dataclass(frozen=True)
class Request:
    entries: list[Entry]
    name: str  # for the dataset, if it has no `out`
    settings: Settings
    fittings: Fittings
    out: str | None = None
    workdir: str = "."
    base: str | None = None
    calibration: str | None = None
    model: str | None = None

    def authored(self, say: Callable[[str], None]) -> Iterator[Authored]:
        work = Path.cwd() if remote(work := locate(self.workdir)) else work  # specs are for editing, so stay on a disk
        base = Path(self.base).expanduser() if self.base else None
        return author(self.entries, self.model, work / "scene_specs", say, base)

    def adding_to(self, out: Path, manifest: dict[str, Any]) -> "Request":
        """With the dataset's own settings where none is given, so that its scenes stay as they are."""
        if not self.calibration and (lens := next(out.glob("calibration.*"), None)):
            raise ReefsynthError(f"{out} was built with a calibration; pass --calibration {lens}")
        if (fitted := manifest.get("settings", {}).get("fittings", {})) != self.fittings.recorded:
            options = " ".join(f"--{name.replace('_', '-')} {said}" for name, said in fitted.items())
            raise ReefsynthError(
                f"{out} was built with {options or 'no vehicle, sensor or site option'}; add to it alike"
            )
        given = self.settings.model_dump(exclude_unset=True)
        earlier = {key: said for key, said in manifest.get("settings", {}).items() if key in Settings.model_fields}
        return replace(self, settings=Settings.model_validate(earlier | {"scenes": None} | given))

    def recipe(self, rows: list[dict[str, Any]]) -> dict[str, bytes]:
        """The files that let a dataset be built again. `rows` name its specs."""
        recipe = self.settings.model_dump(exclude={*Settings.how, "add_scenes"}, exclude_none=True)
        recipe |= {"size": "x".join(map(str, self.settings.size))} if self.settings.size else {}
        files = {}
        if self.calibration:
            recipe["calibration"] = f"calibration{(lens := Path(self.calibration).expanduser()).suffix}"
            files[recipe["calibration"]] = lens.read_bytes()
        head = f"# To build this dataset again: reefsynth build --settings {RECIPE} --out FOLDER\n"
        return files | {RECIPE: (head + yaml.safe_dump(recipe | {"descriptions": rows}, sort_keys=False)).encode()}


def read_request(
    inputs: PathLike | Sequence[PathLike] | None = None,
    describe: str | Sequence[str] | None = None,
    settings: PathLike | None = None,
    **options: Any,
) -> Request:
    """What is given here replaces what the file `settings` says. None is not given."""
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs or ()]
    described = [describe] if isinstance(describe, str) else describe or ()
    options = {name: given for name, given in options.items() if given is not None}
    filed = _fields(Path(settings).expanduser()) if settings else {}
    listed, files = filed.pop("description", None), filed.pop("inputs", None)
    if settings and (listed or files) and not (paths or described):
        paths = [beside(each.path, each.text) for each in (files.items() if files else ())]
        entries = (read_inputs(paths, ()) if paths else []) + (
            entries_of(listed.path, rows_of(listed)) if listed else []
        )
        file = Path(settings).expanduser().resolve()
        name = f"{file.parent.name}-again" if file.name == RECIPE else file.stem
    else:
        entries = read_inputs(paths, described)
        name = paths[0].resolve().stem if paths else entries[0].description

    replaced = options.keys() | ({"scenes", "add_scenes"} if options.keys() & {"scenes", "add_scenes"} else set())
    filed = {key: node for key, node in filed.items() if key not in replaced}
    options |= {key: said for key, node in filed.items() if (said := _value(key, node))}
    places = {key: str(options.pop(key)) for key in PLACES if key in options}
    fittings = Fittings.taken_from(options)
    try:
        return Request(entries, safe_name(name), Settings(**options), fittings, **places)
    except ValidationError as error:
        node = filed.get(str([*error.errors()[0]["loc"], ""][0]))
        raise ReefsynthError(f"{node.source}: {explain(error)}" if node else explain(error)) from None


def _fields(path: Path) -> dict[str, Node]:
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise ReefsynthError(f"{path}: settings go in a .yaml or .json file")
    fields = {"description" if key == "describe" else key: node for key, node in read_yaml(path).fields(column).items()}
    for key, node in fields.items():
        if key not in (*KEYS, "description"):
            known = difflib.get_close_matches(key, KEYS, 1) or KEYS
            raise ReefsynthError(f"{node.source}: there is no setting {key!r}; use {', '.join(known)}")
    return {key: node for key, node in fields.items() if node.node.value}


def _value(key: str, node: Node) -> Any:
    if key in ("size", "sensors") and node.is_list:
        return [each.text for each in node.items()]
    text = node.text.strip()
    if key in (*PLACES, *FILES) and not (key == "vehicle" and shipped_file(text)):
        is_path = text and "://" not in text and (key != "model" or text.lower().endswith(".gguf"))
        return beside(node.path, text) if is_path else text
    return text.lower()
