"""Sky, sun and lamps, and the true volume of water.

On the fast path the three lights are pure red, green and blue, so that one render gives a pass for each.
"""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from reefsynth.imaging.caustics import sun_direction
from reefsynth.imaging.optics import LAMP_AT_1_M, NARROW_G, NARROW_SHARE, SKIES, SNELL_COSINE, WIDE_G, Optics
from reefsynth.imaging.rig import Lamps
from reefsynth.rendering.blender.nodes import Tree
from reefsynth_library.conditions import Light
from reefsynth_library.poses import Pose

LAMP_WATTS = 4 * math.pi**2  # makes a white card at 1 m read 1
SKY_AT_HORIZON = 0.07  # of its brightest
UNDERGROUND_M = 150  # how far below the mean seabed true water goes
BLENDER = Pose(np.diag([1.0, -1, -1]), np.zeros(3))  # its cameras and lamps look along -z, with y up


class Lighting:
    def __init__(self, camera: Any) -> None:
        bpy.context.scene.world = self.world = bpy.data.worlds.new("sky")
        self.sun = _linked("sun", bpy.data.lights.new("sun", "SUN"))
        self.sun.data.angle = math.radians(7)
        self.camera, self.lamps = camera, list[Any]()
        self.water = _linked("water", _cube())
        self.water.data.materials.append(bpy.data.materials.new("water"))
        self.state: object = None

    def _hang(self, lamps: Lamps, count: int, white: bool) -> None:
        while len(self.lamps) > count:
            bpy.data.lights.remove(self.lamps.pop().data)
        self.lamps += [_linked("lamp", bpy.data.lights.new("lamp", "SPOT")) for _ in range(count - len(self.lamps))]
        for i, (lamp, spot) in enumerate((lamp, lamp.data) for lamp in self.lamps):
            lamp.parent, lamp.matrix_basis = self.camera, matrix_of(BLENDER @ lamps.poses[i] @ BLENDER)
            spot.spot_size, spot.spot_blend, spot.shadow_soft_size = math.radians(lamps.beams_deg[i]), 1, 0
            spot.energy = LAMP_WATTS * lamps.strengths[i] * (LAMP_AT_1_M if white else 1)
            spot.color = (1, 1, 1) if white else (0, 0, 1)

    def set(self, light: Light, lamps: Lamps, optics: Optics | None) -> None:
        """With `optics`, white light in true water; without, the three passes."""
        self._hang(lamps, len(lamps.strengths) * light.lamps, white=bool(optics))
        if self.state == (state := (light, repr(optics))):
            return
        self.state = state
        sky, sun = SKIES[light.sky]
        toward = sun_direction(light)
        self.sun.rotation_euler = Vector(toward).to_track_quat("Z", "Y").to_euler()
        self.sun.data.energy = math.pi / toward[2] * (sun if optics else 1)
        self.sun.data.color = (1, 1, 1) if optics else (0, 1, 0)
        self.sun.hide_render, self.water.hide_render = not sun, not optics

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
        self.water.scale = 2e4, 2e4, optics.depth_m + UNDERGROUND_M
        self.water.location = 0, 0, (optics.depth_m - UNDERGROUND_M) / 2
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


def matrix_of(pose: Pose) -> Any:
    return Matrix(np.r_[np.c_[pose.rotation, pose.position], [[0, 0, 0, 1]]].tolist())


def _linked(name: str, data: Any) -> Any:
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def _cube() -> Any:
    mesh = bpy.data.meshes.new("water")
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    mesh.from_pydata((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5).tolist(), [], faces)
    return mesh
