"""The ids of images and annotations. A rebuild gives each scene that is unchanged the ids that it had."""

from collections.abc import Sequence
from typing import Any


def first_ids(counts: dict[str, int], earlier: Sequence[dict[str, Any]], field: str) -> dict[str, int]:
    """Each scene's first id. `earlier` are the old manifest's scenes, whose `field` is a first id and a count."""
    held = {scene["scene_id"]: scene[field] for scene in earlier if field in scene}
    firsts = {scene: first for scene, (first, count) in held.items() if counts.get(scene) == count}
    free = max((firsts[scene] + counts[scene] for scene in firsts), default=1)
    for scene in dict.fromkeys([*(scene["scene_id"] for scene in earlier), *counts]):
        if scene in counts and scene not in firsts:
            firsts[scene], free = free, free + counts[scene]
    return firsts
