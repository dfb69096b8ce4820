"""The two materials. Each writes its colour and its instance's id to passes of their own.

On the fast path every surface reflects as plain grey, so that the render holds light alone and can be denoised
without touching any texture.
"""

from typing import Any

import bpy
import numpy as np

from reefsynth.assets import textures
from reefsynth.rendering.blender.nodes import Socket, Tree
from reefsynth.rendering.orders import GREY
from reefsynth_library.objects import Floats
from reefsynth_library.seabed import Seabed

FOULING_COLOURS = ((0.075, 0.085, 0.03), (0.12, 0.075, 0.03), (0.05, 0.045, 0.03), (0.13, 0.06, 0.06), (0.19, 0.16, 0.06))


class Materials:
    def __init__(self) -> None:
        self.grain, self.sediment = _image("grain"), _image("sediment")
        _fill(self.grain, textures.grain())
        self.objects, self.seabed = bpy.data.materials.new("objects"), bpy.data.materials.new("seabed")

    def dress(self, bed: Seabed) -> None:
        _fill(self.sediment, textures.seabed_albedo(bed))
        self._switches = [self._dress_seabed(Tree(self.seabed.node_tree))]
        self._switches.append(self._dress_objects(Tree(self.objects.node_tree), bed))

    def reflect_in_colour(self, in_colour: bool) -> None:
        for switch in self._switches:
            if switch.default_value != in_colour:  # any assignment recompiles the shader
                switch.default_value = in_colour

    def _dress_seabed(self, tree: Tree) -> Socket:
        position = tree.node("ShaderNodeNewGeometry").outputs["Position"]
        near = tree.vector("MULTIPLY", position, (1 / textures.SEABED_TILE_M,) * 3)
        colour = tree.node("ShaderNodeTexImage", {0: near}, image=self.sediment).outputs[0]
        # Broad patches hide the tile's repeats.
        broad = tree.node("ShaderNodeTexImage", {0: tree.vector("MULTIPLY", position, (0.11,) * 3)}, image=self.grain)
        shade = tree.math("MULTIPLY_ADD", tree.parts(broad.outputs[0])[1], 0.7, 0.65)
        return _finish(tree, tree.vector("MULTIPLY", colour, shade), 0.0)

    def _dress_objects(self, tree: Tree, bed: Seabed) -> Socket:
        def instance(name: str) -> Any:
            return tree.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=name).outputs

        paint = tree.node("ShaderNodeAttribute", attribute_name="paint").outputs
        luck = instance("luck")["Vector"]
        local = tree.node("ShaderNodeTexCoord").outputs["Object"]
        spot = tree.vector("MULTIPLY_ADD", local, instance("tiles")["Fac"], tree.vector("MULTIPLY", luck, (97,) * 3))
        grain = tree.node("ShaderNodeTexImage", {0: spot}, image=self.grain, projection="BOX", projection_blend=0.1)
        shade, silt_field, fouling_field = tree.parts(grain.outputs[0])
        silt_luck, fouling_luck, _ = tree.parts(luck)

        def coat(field: Socket, own: Socket, level: float, sharpness: float) -> Socket:
            above = tree.math("ADD", tree.math("MULTIPLY_ADD", own, 0.3, field), level)
            return tree.math("MULTIPLY", tree.math("MULTIPLY", above, sharpness, clamp=True), paint["Alpha"])

        colour = tree.vector("MULTIPLY", paint["Color"], instance("tint")["Vector"])
        film = (*FOULING_COLOURS[bed.seed % len(FOULING_COLOURS)], 1)
        fouled = tree.math("MULTIPLY", coat(fouling_field, fouling_luck, 0.62 * bed.fouling - 1.03, 4.5), 0.88)
        colour = tree.mix(fouled, colour, film)
        upward = tree.parts(tree.node("ShaderNodeNewGeometry").outputs["Normal"])[2]
        settled = tree.math("MULTIPLY_ADD", upward, 0.3, silt_field)
        silted = tree.math("MULTIPLY", coat(settled, silt_luck, 1.0 * bed.silt - 1.2, 2.0), 0.93)
        colour = tree.mix(silted, colour, (*(1.15 * textures.sediment_colour(bed)), 1))
        colour = tree.vector("MULTIPLY", colour, tree.math("MULTIPLY", shade, 2))
        return _finish(tree, tree.vector("MINIMUM", colour, (0.9,) * 3), instance("label")["Fac"])


def _finish(tree: Tree, albedo: Socket, label: Socket) -> Socket:
    tree.node("ShaderNodeOutputAOV", {"Color": albedo}, aov_name="albedo")
    tree.node("ShaderNodeOutputAOV", {"Value": label}, aov_name="label")
    reflected = tree.mix(0.0, (GREY, GREY, GREY, 1), albedo)
    tree.node("ShaderNodeOutputMaterial", {"Surface": tree.node("ShaderNodeBsdfDiffuse", {0: reflected}).outputs[0]})
    return reflected.node.inputs[0]


def _image(name: str) -> Any:
    return bpy.data.images.new(name, textures.TEXELS, textures.TEXELS, float_buffer=True, is_data=True)


def _fill(image: Any, rgb: Floats) -> None:
    image.pixels.foreach_set(np.dstack([rgb, np.ones(rgb.shape[:2])]).astype(np.float32).ravel())
    image.update()
