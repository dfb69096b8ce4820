"""What a spec means, in words, as data and as a map."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reefsynth.authoring import shorthand
from reefsynth_library.functions.base import Call
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec, as_data
from reefsynth_library.trajectory import CRUISE_M_S


def calls_in_words(program: Sequence[Call]) -> list[str]:
    return [f"said: {shorthand.write(as_data(call))}" for call in program]


def in_words(spec: Spec, scene: Scene) -> list[str]:
    """The calls, which are what was said, and then what this scene drew for the rest."""
    route, names = scene.trajectory, list(scene.kinds)
    counts = Counter(scene.objects["kind"].tolist())
    things = ", ".join(f"{count:,} {names[kind]}" for kind, count in counts.items()) or "no objects"
    return [
        *calls_in_words(spec.program),
        f"defaulted: {'; '.join(_defaults(scene)) or 'nothing'}",
        f"first scene: {things}; a route of {route.length_m:.1f} m in {route.t[-1]:.0f} s",
        _vehicle(scene),
        *notes_in_words(scene),
    ]


def _vehicle(scene: Scene) -> str:
    vehicle, flight, route = scene.vehicle, scene.flight, scene.trajectory
    stray_m = np.linalg.norm(flight.track.at(route.t).position - route.position, axis=1).max()
    water = f"a current of {flight.sea.current_m_s:.2f} m/s and a swell of {flight.sea.swell_m:.2f} m"
    motion = "exactly on its route" if flight.exact else f"within {stray_m:.2f} m of its route in {water}"
    cameras = ", ".join(vehicle.cameras) + (f" at {scene.frame_rate:g} Hz" if scene.frame_rate else "")
    fault = f"; a {scene.fault.kind} in {scene.fault.part} from {scene.fault.onset_s:.1f} s" * bool(scene.fault.kind)
    return (
        f"vehicle: {vehicle.name}, {motion}; cameras: {cameras}; sensors: {', '.join(vehicle.sensors) or 'none'}{fault}"
    )


def _defaults(scene: Scene) -> list[str]:
    water = scene.variant(0)[0]
    drawn = {  # by the arguments that would have said it
        "route": "the route",
        "altitude": f"altitude {np.median(scene.trajectory.altitude):.2f} m",
        "speed": f"speed {CRUISE_M_S} m/s",
        "looking tilt down": f"camera tilt {scene.tilt_deg:.0f}",
        "fov": f"field of view {scene.vehicle.eye.fov:.0f}",
        "material": scene.seabed.material,
        "colour jerlov": f"{water.colour} water",
        "visibility jerlov": f"visibility {water.visibility_m:.1f} m",
        "depth": f"depth {water.depth_m:.1f} m",
        "sky": scene.light.sky,
        "on": f"lamps {'on' if scene.light.lamps else 'off'}",
    }
    return [words for arguments, words in drawn.items() if not scene.said.intersection(arguments.split())]


def notes_in_words(scene: Scene) -> list[str]:
    blind = (
        f"the camera comes no nearer to its subject than {scene.unseen_m:.1f} m, and it can see "
        f"{scene.visibility.high:.1f} m; fly closer or raise the visibility"
    )
    return [f"note: {note}" for note in (*scene.notes, scene.flight.note, blind * bool(scene.unseen_m)) if note]


def as_json(scene: Scene) -> dict[str, Any]:
    def rows(names: str, attitude: np.ndarray, *columns: np.ndarray) -> list[dict[str, float]]:
        table = np.column_stack([*columns, 180 - (180 - attitude.astype(float)) % 360]).round(6)
        return [dict(zip([*names.split(), "yaw", "pitch", "roll"], row, strict=True)) for row in table.tolist()]

    objects, route, water = scene.objects, scene.trajectory, scene.variant(0)[0]
    names = list(scene.kinds)
    poses = rows("x y z", objects["attitude"], objects["position"])
    return {
        "objects": [{"kind": names[kind]} | pose for kind, pose in zip(objects["kind"], poses, strict=True)],
        "path": rows("t x y z altitude", route.attitude, route.t, route.position, route.altitude),
        "water": {"colour": water.colour, "visibility": water.visibility_m},
        "seabed": scene.seabed.material,
        "lamps": scene.light.lamps,
        "camera_tilt": scene.tilt_deg,
    }


def draw_map(scene: Scene, path: Path) -> None:
    from matplotlib.collections import EllipseCollection  # slow to import, and only this needs it
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 7), layout="constrained")
    axes = figure.subplots()
    for kind in np.unique(scene.objects["kind"]):
        own = scene.objects[scene.objects["kind"] == kind]
        xy, colour, (lengths, widths, _) = own["position"][:, :2], f"C{kind + 1}", 2 * own["half_extent"].T
        axes.plot(*xy.T, ".", markersize=2, color=colour, label=f"{len(own):,} {list(scene.kinds)[kind]}")
        axes.update_datalim(np.r_[xy - own["radius"][:, None], xy + own["radius"][:, None]])
        if len(own) < 20_000:
            shapes = EllipseCollection(
                lengths, widths, own["attitude"][:, 0], units="xy", offsets=xy, offset_transform=axes.transData
            )
            shapes.set(color=colour, alpha=0.6)
            axes.add_collection(shapes, autolim=False)
    axes.plot(*scene.trajectory.position[:, :2].T, "o-", color="C0", markevery=[0], label="route, from the dot")
    axes.set(xlabel="x, east (m)", ylabel="y, north (m)")
    axes.axis("equal")
    figure.legend(loc="outside upper center", ncols=4)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
