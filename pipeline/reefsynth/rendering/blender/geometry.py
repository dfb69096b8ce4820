"""Prototype meshes, and the one point cloud that instances them all."""

from typing import Any

import bpy
import numpy as np

from reefsynth.assets.catalogue import FORMS, OPENWORK, SEABED, chance, prototype
from reefsynth.assets.mesh import Mesh, sheet
from reefsynth.assets.textures import GRAIN_TILE_M
from reefsynth.rendering.blender.materials import Materials
from reefsynth.rendering.blender.nodes import Tree
from reefsynth_library.objects import OBJECT, Floats, Objects
from reefsynth_library.seabed import Grid

PATCH_CELLS = 64  # a surveyed seabed is drawn in whole blocks of these, so that nearby poses share one mesh


class Geometry:
    ground: Grid

    def __init__(self, materials: Materials) -> None:
        self.materials, self.loaded = materials, {SEABED}
        self._laid: object = None
        self.library = bpy.data.collections.new("prototypes")
        self._make_room(SEABED)
        self.cloud = bpy.data.objects.new("reef", bpy.data.meshes.new("reef"))
        self.cloud.modifiers.new("instances", "NODES").node_group = self._instancer()
        bpy.context.scene.collection.objects.link(self.cloud)

    def _make_room(self, last: int) -> None:
        for form in range(len(self.library.objects), last + 1):  # instances pick from these in the order of their names
            self.library.objects.link(bpy.data.objects.new(f"{form:04}", bpy.data.meshes.new(f"{form:04}")))

    def adopt(self, meshes: dict[int, Mesh]) -> None:
        for form in meshes.keys() - self.loaded:
            self._make_room(form)
            self._fill(form, meshes[form], self.materials.objects)
            self.loaded.add(form)

    def _lay(self, around: Floats, reach_m: float) -> Floats:
        """Make the seabed's mesh, and return where its copies go."""
        grid = self.ground
        block = np.array(grid.heights.shape if grid.repeats else (PATCH_CELLS, PATCH_CELLS))
        block_m = block * grid.cell_m
        low, high = (((around[:2] - grid.corner_m + side * reach_m) // block_m).astype(int) for side in (-1, 1))
        first, last = (0 * block, block) if grid.repeats else (low * block, (high + 1) * block)
        if self._laid != (patch := (grid, *first, *last)):
            self._fill(SEABED, sheet(grid.patch(first, last), 0.5), self.materials.seabed)
            self._laid = patch
        copies = np.mgrid[low[0] : high[0] + 1, low[1] : high[1] + 1, :1].reshape(3, -1).T * (*block_m, 0)
        return copies if grid.repeats else np.zeros((1, 3))

    def load(self, forms: Any) -> None:
        for form in set(np.unique(forms).tolist()) - self.loaded:
            material = self.materials.seabed if FORMS[form][0] == "clod" else self.materials.objects
            self._fill(form, prototype(form), material)
            self.loaded.add(form)

    def show(self, objects: Objects, around: Floats, reach_m: float) -> None:
        """Draw these objects, and seabed for `reach_m` about a point."""
        self.load(objects["form"])
        corners = self._lay(around, reach_m)
        # Cycles forgets a mesh that has no instance, and would build its BVH again: keep two of each underground.
        kept = np.repeat(sorted(self.loaded - {SEABED}), 2)
        extra = np.zeros(len(corners) + len(kept), OBJECT)
        extra["form"], extra["scale"] = np.r_[np.full(len(corners), SEABED), kept], 1
        extra["position"] = np.r_[corners, np.tile(around - (0, 0, 200), (len(kept), 1))]
        self._place(np.concatenate([objects, extra]))

    def _place(self, objects: Objects) -> None:
        yaw, pitch, roll = np.radians(objects["attitude"]).T
        natural = np.isin(objects["form"], [form for form, (family, _) in enumerate(FORMS) if family not in OPENWORK])
        warmth, brightness = (chance(objects, stream)[:, None] - 0.5 for stream in (20, 21))
        columns = {
            "turn": np.c_[roll, -pitch, yaw],
            "stretch": objects["scale"],
            "tint": np.exp(natural[:, None] * ((warmth + 0.3) * (0.14, 0, -0.26) + 0.7 * brightness)),
            "luck": np.stack([chance(objects, stream) for stream in (22, 23, 24)], axis=1),
            "form": objects["form"],
            "label": objects["id"],
            "tiles": np.minimum(objects["size"], np.sqrt(objects["size"] / 4)) / GRAIN_TILE_M,
        }
        mesh = self.cloud.data
        mesh.clear_geometry()
        mesh.vertices.add(len(objects))
        mesh.attributes["position"].data.foreach_set("vector", objects["position"].astype(np.float32).ravel())
        for name, column in columns.items():
            kind, part = ("FLOAT_VECTOR", "vector") if column.ndim == 2 else ("FLOAT", "value")
            mesh.attributes.new(name, kind, "POINT").data.foreach_set(part, column.astype(np.float32).ravel())
        mesh.update()

    def _fill(self, form: int, source: Mesh, material: Any) -> None:
        mesh = self.library.objects[f"{form:04}"].data
        mesh.clear_geometry()
        mesh.vertices.add(len(source.vertices))
        mesh.loops.add(source.triangles.size)
        mesh.polygons.add(len(source.triangles))
        mesh.attributes["position"].data.foreach_set("vector", source.vertices.astype(np.float32).ravel())
        mesh.attributes[".corner_vert"].data.foreach_set("value", source.triangles.ravel())
        mesh.polygons.foreach_set("loop_start", np.arange(0, source.triangles.size, 3, dtype=np.int32))
        mesh.attributes.new("paint", "FLOAT_COLOR", "POINT").data.foreach_set("color", source.colours[:, :4].ravel())
        mesh.attributes.new("shade", "FLOAT", "POINT").data.foreach_set("value", source.colours[:, 4].ravel())
        if not mesh.materials:
            mesh.materials.append(material)
        mesh.update(calc_edges=True)

    def _instancer(self) -> Any:
        group = bpy.data.node_groups.new("instances", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        tree = Tree(group)

        def column(name: str, kind: str) -> Any:
            return tree.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind).outputs[0]

        library = tree.node("GeometryNodeCollectionInfo", {0: self.library, "Separate Children": True})
        inputs: dict[str | int, Any] = {
            "Points": tree.node("NodeGroupInput").outputs[0],
            "Instance": library.outputs[0],
            "Pick Instance": True,
            "Instance Index": column("form", "FLOAT"),
            "Rotation": column("turn", "FLOAT_VECTOR"),
            "Scale": column("stretch", "FLOAT_VECTOR"),
        }
        tree.node("NodeGroupOutput", {0: tree.node("GeometryNodeInstanceOnPoints", inputs).outputs[0]})
        return group
