"""A short way to wire Blender's node trees."""

from typing import Any

import bpy

Socket = Any


class Tree:
    def __init__(self, tree: Any) -> None:
        self.tree = tree
        tree.nodes.clear()

    def node(self, kind: str, inputs: dict[str | int, Any] | None = None, **properties: Any) -> Any:
        """Add a node. Each input is a socket to link from, or a value."""
        node = self.tree.nodes.new(kind)
        for name, setting in properties.items():
            setattr(node, name, setting)
        for socket, source in (inputs or {}).items():
            if isinstance(source, bpy.types.NodeSocket):
                self.tree.links.new(source, node.inputs[socket])
            else:
                node.inputs[socket].default_value = source
        return node

    def math(self, operation: str, *operands: Any, clamp: bool = False) -> Socket:
        return self.node("ShaderNodeMath", dict(enumerate(operands)), operation=operation, use_clamp=clamp).outputs[0]

    def vector(self, operation: str, *operands: Any) -> Socket:
        return self.node("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation).outputs[0]

    def mix(self, share: Any, first: Any, second: Any) -> Socket:
        return self.node("ShaderNodeMix", {0: share, 6: first, 7: second}, data_type="RGBA").outputs[2]

    def parts(self, vector: Socket) -> Any:
        return self.node("ShaderNodeSeparateXYZ", {0: vector}).outputs
