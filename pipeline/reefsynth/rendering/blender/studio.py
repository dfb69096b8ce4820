"""One Blender scene, set up for Cycles, that any reef and pose can be put into."""

import bpy

from reefsynth.imaging.camera import Camera
from reefsynth.rendering.blender.geometry import Geometry
from reefsynth.rendering.blender.lighting import BLENDER, Lighting, matrix_of
from reefsynth.rendering.blender.materials import Materials
from reefsynth.rendering.orders import Load, Shoot
from reefsynth_library.poses import Pose
from reefsynth_library.seabed import Seabed


class Studio:
    def __init__(self, threads: int) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = scene = bpy.context.scene
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
        self.materials, self.lighting = Materials(), Lighting(scene.camera)
        self.geometry = Geometry(self.materials)
        self.seabed: Seabed | None = None

        render, cycles, layer = scene.render, scene.cycles, scene.view_layers[0]
        render.engine, render.use_persistent_data = "CYCLES", True
        render.threads_mode, render.threads = "FIXED", threads
        render.use_compositing = render.use_sequencer = False
        render.image_settings.media_type = "MULTI_LAYER_IMAGE"
        render.image_settings.color_depth, render.image_settings.exr_codec = "32", "NONE"
        render.image_settings.use_exr_interleave = True  # the multi-part layout fails on pixels that are not square
        cycles.use_adaptive_sampling = cycles.use_light_tree = cycles.use_auto_tile = False
        cycles.sample_clamp_indirect = 0
        cycles.diffuse_bounces = cycles.glossy_bounces = cycles.volume_bounces = 128  # max_bounces decides
        cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"
        layer.use_pass_z = True
        for name, kind in (("albedo", "COLOR"), ("label", "VALUE")):
            aov = layer.aovs.add()
            aov.name, aov.type = name, kind

    def carry_out(self, order: Load | Shoot) -> None:
        if isinstance(order, Load):
            self.light = order.light
            if order.seabed != self.seabed:
                self.seabed = order.seabed
                self.materials.dress(order.seabed)
                self.geometry.ground = order.seabed.grid
            self.geometry.adopt(order.imported)
            self.geometry.load(order.forms)
            return
        saving = order.path.suffix == ".blend"
        # Cycles puts no volume on a ray that hits nothing, so in true water rays run on to its far wall.
        self._aim(order.camera, order.pose, 1e5 if order.optics else order.far_m)
        self.geometry.show(order.objects, order.pose.position, order.far_m * float(order.camera.ray_lengths.max()))
        self.lighting.set(self.light, order.lamps, order.optics)
        self.materials.reflect_in_colour(order.optics is not None)
        cycles = self.scene.cycles
        # One sample goes through the pixel's centre, so no id or depth is ever a blend of two.
        cycles.samples, cycles.seed, cycles.use_denoising = order.samples, order.seed, order.denoise
        cycles.filter_width = 1.0 if order.optics else 0.01
        cycles.max_bounces = 128 if order.optics else int(order.denoise)
        if saving:
            for image in bpy.data.images:
                image.pack()
            bpy.ops.wm.save_as_mainfile(filepath=str(order.path), compress=True)
        else:
            self.scene.render.filepath = str(order.path)
            bpy.ops.render.render(write_still=True)

    def _aim(self, camera: Camera, pose: Pose, far_m: float) -> None:
        render, lens, aspect = self.scene.render, self.scene.camera.data, camera.fx / camera.fy
        render.resolution_x, render.resolution_y = camera.width, camera.height
        render.pixel_aspect_x, render.pixel_aspect_y = max(1 / aspect, 1), max(aspect, 1)
        lens.sensor_fit, lens.lens = "HORIZONTAL", camera.fx * lens.sensor_width / camera.width
        lens.shift_x = ((camera.width - 1) / 2 - camera.cx) / camera.width
        lens.shift_y = (camera.cy - (camera.height - 1) / 2) * aspect / camera.width
        lens.clip_start, lens.clip_end = 0.01, far_m
        self.scene.camera.matrix_world = matrix_of(pose @ BLENDER)
