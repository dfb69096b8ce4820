"""Choosing what Cycles renders on."""

import bpy

from reefsynth.rendering.orders import Use

BACKENDS = ("optix", "cuda", "hip", "metal")  # in the order that `auto` tries them


def use(order: Use) -> list[str]:
    """Render on the order's GPU, and name all of its kind. With none, the CPU stays in use."""
    preferences = bpy.context.preferences.addons["cycles"].preferences
    for backend in BACKENDS if order.device == "auto" else (order.device,):
        try:
            preferences.compute_device_type = backend.upper()
        except TypeError:  # not in this build of Blender
            continue
        devices = preferences.get_devices_for_type(backend.upper())
        if gpus := [device for device in devices if device.type == backend.upper()]:
            for device in devices:
                device.use = device.id == gpus[order.index % len(gpus)].id
            bpy.context.scene.cycles.device = "GPU"
            return [f"{backend}:{index} {gpu.name}" for index, gpu in enumerate(gpus)]
    return []
