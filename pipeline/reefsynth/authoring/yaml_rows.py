"""Descriptions in YAML."""

from pathlib import Path

import yaml

from reefsynth.authoring.rows import Row, check_columns, column, row_of
from reefsynth.authoring.tables import Rows
from reefsynth.yaml_file import Node, read_yaml
from reefsynth_library.errors import ReefsynthError


def rows_of(node: Node) -> Rows:
    rows = []
    for item in node.items():
        fields = item.fields(column) if isinstance(item.node, yaml.MappingNode) else {"description": item}
        check_columns(item.source, fields)
        if getattr(item.node, "flow_style", False) and any(
            name not in Row.model_fields and not each.node.value for name, each in fields.items()
        ):
            raise ReefsynthError(f'{item.source}: a comma ends a value between braces; put "quotes" round the text')
        if not fields.keys() & {"description", "spec"}:
            raise ReefsynthError(f'{item.source}: no description; give one, in "quotes" if it holds a colon')
        cells = {name: each.text for name, each in fields.items() if name in Row.model_fields}
        rows.append((item.source, row_of(item.source, cells)))
    return rows


def read_yaml_rows(path: Path) -> Rows:
    if (top := read_yaml(path)).is_list:
        return rows_of(top)
    if others := [name for name in top.fields(column) if name != "description"]:
        raise ReefsynthError(
            f"{top.fields(column)[others[0]].source}: {others[0]} is not a list of descriptions; "
            "start each description with a dash, or pass a file of settings with --settings"
        )
    return [row for node in top.fields(column).values() for row in rows_of(node)]
