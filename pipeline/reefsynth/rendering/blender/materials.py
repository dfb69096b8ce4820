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

FOULING_COLOURS = ((0.13, 0.15, 0.04), (0.22, 0.13, 0.04), (0.08, 0.07, 0.04), (0.17, 0.1, 0.07), (0.3, 0.25, 0.08))


class Materials:
    def __init__(self) -> None:
        self.grain, self.sediment = _image("grain", textures.grain()), None
        self.objects, self.seabed = bpy.data.materials.new("objects"), bpy.data.materials.new("seabed")

    def dress(self, bed: Seabed) -> None:
        # A new image, under a new name: Cycles would keep its copy of one that was only repainted.
        old, self.sediment = self.sediment, _image(f"sediment {bed.seed}", textures.seabed_albedo(bed))
        if old:
            bpy.data.images.remove(old)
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
        silt_luck, fouling_luck, grain_luck = tree.parts(luck)

        def coat(field: Socket, own: Socket, level: float, sharpness: float) -> Socket:
            above = tree.math("ADD", tree.math("MULTIPLY_ADD", own, 0.3, field), level)
            return tree.math("MULTIPLY", tree.math("MULTIPLY", above, sharpness, clamp=True), paint["Alpha"])

        colour = tree.vector("MULTIPLY", paint["Color"], instance("tint")["Vector"])
        film = (*FOULING_COLOURS[bed.seed % len(FOULING_COLOURS)], 1)
        fouled = tree.math("MULTIPLY", coat(fouling_field, fouling_luck, 0.5 * bed.fouling - 1.0, 4.5), 0.88)
        colour = tree.mix(fouled, colour, film)
        upward = tree.parts(tree.node("ShaderNodeNewGeometry").outputs["Normal"])[2]
        settled = tree.math("MULTIPLY_ADD", upward, 0.3, silt_field)
        silted = tree.math("MULTIPLY", coat(settled, silt_luck, 1.0 * bed.silt - 1.2, 2.0), 0.93)
        colour = tree.mix(silted, colour, (*(1.15 * textures.sediment_colour(bed)), 1))
        roughness = tree.math("MULTIPLY_ADD", grain_luck, 1.5, 0.5 + 0.9 * bed.fouling - 0.5 * bed.silt)
        shade = tree.math("MULTIPLY_ADD", tree.math("SUBTRACT", shade, 0.5), roughness, 1)
        baked = tree.node("ShaderNodeAttribute", attribute_name="shade").outputs["Fac"]
        colour = tree.vector("MULTIPLY", colour, tree.math("MULTIPLY", tree.math("MAXIMUM", shade, 0.1), baked))
        return _finish(tree, tree.vector("MINIMUM", colour, (0.9,) * 3), instance("label")["Fac"])


def _finish(tree: Tree, albedo: Socket, label: Socket) -> Socket:
    tree.node("ShaderNodeOutputAOV", {"Color": albedo}, aov_name="albedo")
    tree.node("ShaderNodeOutputAOV", {"Value": label}, aov_name="label")
    reflected = tree.mix(0.0, (GREY, GREY, GREY, 1), albedo)
    tree.node("ShaderNodeOutputMaterial", {"Surface": tree.node("ShaderNodeBsdfDiffuse", {0: reflected}).outputs[0]})
    return reflected.node.inputs[0]


def _image(name: str, rgb: Floats) -> Any:
    image = bpy.data.images.new(name, textures.TEXELS, textures.TEXELS, float_buffer=True, is_data=True)
    image.pixels.foreach_set(np.dstack([rgb, np.ones(rgb.shape[:2])]).astype(np.float32).ravel())
    return image
