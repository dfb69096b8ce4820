"""Descriptions and settings in YAML. Every value stays the text that was typed, and keeps its line."""

from dataclasses import dataclass
from pathlib import Path

import yaml
from yaml.constructor import SafeConstructor

from reefsynth.authoring.rows import Row, check_columns, column, row_of
from reefsynth.authoring.tables import Rows
from reefsynth.files import read_text
from reefsynth_library.errors import ReefsynthError


@dataclass(frozen=True)
class Node:
    path: Path
    node: yaml.Node

    @property
    def source(self) -> str:
        return f"{self.path}:{self.node.start_mark.line + 1}"

    @property
    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise ReefsynthError(f'{self.source}: one value goes here; put "quotes" round text with a colon or bracket')
        return "" if self.node.tag.endswith(":null") else self.node.value

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    def items(self) -> list["Node"]:
        return [Node(self.path, each) for each in self.node.value] if self.is_list else [self]

    def fields(self) -> dict[str, "Node"]:
        if not isinstance(self.node, yaml.MappingNode):
            raise ReefsynthError(f"{self.source}: write a list of descriptions, or lines of the form key: value")
        own = [column(Node(self.path, key).text) for key, _ in self.node.value]
        if len(own) > len(set(own)):
            raise ReefsynthError(f"{self.source}: {max(own, key=own.count)} is given twice; keep one")
        try:
            SafeConstructor().flatten_mapping(self.node)  # <<: *defaults
        except (yaml.YAMLError, RecursionError):
            raise ReefsynthError(f"{self.source}: << needs the alias of another mapping") from None
        return {column(Node(self.path, key).text): Node(self.path, each) for key, each in self.node.value}

    def rows(self) -> Rows:
        rows = []
        for item in self.items():
            fields = item.fields() if isinstance(item.node, yaml.MappingNode) else {"description": item}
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


def read_yaml(path: Path) -> Node:
    try:
        node = yaml.compose(read_text(path).replace("\xa0", " "), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        raise ReefsynthError(
            f"{path}:{mark.line + 1 if mark else 1}: not valid YAML ({problem}); "
            'indent with spaces, and put "quotes" round text that holds a colon'
        ) from None
    if node is None:
        raise ReefsynthError(f"{path}: the file is empty")
    return Node(path, node)


def read_yaml_rows(path: Path) -> Rows:
    if (top := read_yaml(path)).is_list:
        return top.rows()
    if others := [name for name in top.fields() if name != "description"]:
        raise ReefsynthError(
            f"{top.fields()[others[0]].source}: {others[0]} is not a list of descriptions; "
            "start each description with a dash, or pass a file of settings with --settings"
        )
    return [row for node in top.fields().values() for row in node.rows()]
