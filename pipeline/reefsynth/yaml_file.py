"""Reading YAML. Every value stays the text that was typed, and keeps its line."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from yaml.constructor import SafeConstructor

from reefsynth.files import heading, read_text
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

    def keys(self) -> list["Node"]:
        return [Node(self.path, key) for key, _ in self.node.value]

    def fields(self, heading: Callable[[str], str] = heading) -> dict[str, "Node"]:
        if not isinstance(self.node, yaml.MappingNode):
            raise ReefsynthError(f"{self.source}: write a list, or lines of the form key: value")
        own = [heading(key.text) for key in self.keys()]
        if len(own) > len(set(own)):
            raise ReefsynthError(f"{self.source}: {max(own, key=own.count)} is given twice; keep one")
        try:
            SafeConstructor().flatten_mapping(self.node)  # <<: *defaults
        except (yaml.YAMLError, RecursionError):
            raise ReefsynthError(f"{self.source}: << needs the alias of another mapping") from None
        return {heading(Node(self.path, key).text): Node(self.path, each) for key, each in self.node.value}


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
