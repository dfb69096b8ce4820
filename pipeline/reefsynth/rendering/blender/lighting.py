"""Sky, sun and lamps, and the true volume of water.

On the fast path the three lights are pure red, green and blue, so that one render gives a pass for each.
"""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from reefsynth.imaging.camera import LAMP_BEAM_DEG, LAMPS_M
from reefsynth.imaging.caustics import sun_direction
from reefsynth.imaging.optics import LAMP_AT_1_M, NARROW_G, NARROW_SHARE, SKIES, SNELL_COSINE, WIDE_G, Optics
from reefsynth.rendering.blender.nodes import Tree
from reefsynth_library.conditions import Light

LAMP_WATTS = 4 * math.pi**2  # makes a white card at 1 m read 1
SKY_AT_HORIZON = 0.07  # of its brightest


class Lighting:
    def __init__(self, camera: Any) -> None:
        bpy.context.scene.world = self.world = bpy.data.worlds.new("sky")
        self.sun = _linked("sun", bpy.data.lights.new("sun", "SUN"))
        self.sun.data.angle = math.radians(7)
        self.lamp = bpy.data.lights.new("lamp", "SPOT")
        self.lamp.spot_size, self.lamp.spot_blend, self.lamp.shadow_soft_size = math.radians(LAMP_BEAM_DEG), 1, 0
        self.lamps = [_linked("lamp", self.lamp) for _ in LAMPS_M]
        for lamp, offset in zip(self.lamps, LAMPS_M, strict=True):
            lamp.parent, lamp.location = camera, offset * (1, -1, -1)
        self.water = _linked("water", _cube())
        self.water.data.materials.append(bpy.data.materials.new("water"))
        self.state: object = None

    def set(self, light: Light, optics: Optics | None) -> None:
        """With `optics`, white light in true water; without, the three passes."""
        if self.state == (state := (light, repr(optics))):
            return
        self.state = state
        sky, sun = SKIES[light.sky]
        toward = sun_direction(light)
        self.sun.rotation_euler = Vector(toward).to_track_quat("Z", "Y").to_euler()
        self.sun.data.energy = math.pi / toward[2] * (sun if optics else 1)
        self.lamp.energy = LAMP_WATTS * (LAMP_AT_1_M if optics else 1)
        self.sun.data.color, self.lamp.color = np.ones((2, 3)) if optics else np.eye(3)[1:]
        self.sun.hide_render, self.water.hide_render = not sun, not optics
        for lamp in self.lamps:
            lamp.hide_render = not light.lamps

        tree = Tree(self.world.node_tree)
        direction = tree.node("ShaderNodeTexCoord").outputs["Generated"]
        if optics:
            window = tree.math("GREATER_THAN", tree.parts(direction)[2], SNELL_COSINE)
            strength = tree.math("MULTIPLY", window, sky / (1 - SNELL_COSINE**2))
            self._flood(optics)
        else:
            # Scattered daylight comes mostly from above, and leans toward the sun. Level ground gets 1.
            along = tree.node("ShaderNodeVectorMath", {0: direction, 1: toward}, operation="DOT_PRODUCT").outputs[1]
            total = SKY_AT_HORIZON + toward[2] / 2
            peak = tree.math("POWER", tree.math("MAXIMUM", along, 0), 2)
            strength = tree.math("MULTIPLY_ADD", peak, 1 / total, SKY_AT_HORIZON / total)
        glow = tree.node("ShaderNodeBackground", {0: (1, 1, 1, 1) if optics else (1, 0, 0, 1), 1: strength})
        tree.node("ShaderNodeOutputWorld", {0: glow.outputs[0]})
        # Bounced rays find the sky by themselves, which leaves each shadow ray for the sun or a lamp.
        self.world.cycles.sampling_method = "NONE"

    def _flood(self, optics: Optics) -> None:
        self.water.scale, self.water.location = (2e4, 2e4, optics.depth_m + 5), (0, 0, (optics.depth_m - 5) / 2)
        tree = Tree(self.water.data.materials[0].node_tree)
        lobes = [
            tree.node(
                "ShaderNodeVolumeCoefficients",
                {
                    "Absorption Coefficients": optics.absorption * share,
                    "Scatter Coefficients": optics.scattering * share,
                    "Anisotropy": g,
                },
            ).outputs[0]
            for share, g in ((NARROW_SHARE, NARROW_G), (1 - NARROW_SHARE, WIDE_G))
        ]
        volume = tree.node("ShaderNodeAddShader", dict(enumerate(lobes))).outputs[0]
        # Outside Snell's window the surface is a mirror.
        steepness = tree.math("ABSOLUTE", tree.parts(tree.node("ShaderNodeNewGeometry").outputs["Incoming"])[2])
        mirror = tree.node("ShaderNodeBsdfAnisotropic", {"Color": (1, 1, 1, 1), "Roughness": 0}).outputs[0]
        clear = tree.node("ShaderNodeBsdfTransparent").outputs[0]
        surface = tree.node(
            "ShaderNodeMixShader", {0: tree.math("GREATER_THAN", steepness, SNELL_COSINE), 1: mirror, 2: clear}
        )
        tree.node("ShaderNodeOutputMaterial", {"Surface": surface.outputs[0], "Volume": volume})


def _linked(name: str, data: Any) -> Any:
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def _cube() -> Any:
    mesh = bpy.data.meshes.new("water")
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    mesh.from_pydata((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5).tolist(), [], faces)
    return mesh
