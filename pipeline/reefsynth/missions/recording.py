"""A flown mission as an ordinary dataset, with its log and its map."""

import json
from typing import Any

from reefsynth.assets.imported import save_with_files
from reefsynth.building import build
from reefsynth.dataset.reader import Dataset
from reefsynth.dataset.sample import pose_of
from reefsynth.missions.dive import readings_only
from reefsynth.missions.execution import Execution
from reefsynth.missions.slam import Readings, build_map
from reefsynth.planning import safe_name
from reefsynth.reporting import Reporter
from reefsynth.storage import locate, store
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats, rotation_matrices
from reefsynth_library.poses import Pose

LOG, MAP = "mission.jsonl", "map.ply"
RATE_HZ = 0.25  # at which photos round a pile still overlap
LEAST_PINGS = 20  # with a lock, without which there is no map
FLOWN, HEALTHY = "mission", "healthy"


def record(execution: Execution, twin: bool, reporter: Reporter, options: dict[str, Any]) -> Dataset:
    dive = execution.dive
    if not dive.t:
        raise ReefsynthError("no step was flown, so there is no dataset")
    specs = {FLOWN: dive.spec}
    if twin:  # on the same commanded track
        specs[HEALTHY] = dive.spec.extended(
            [], program=[call for call in dive.spec.program if call.function != "set_fault"]
        )
    for name, spec in specs.items():
        save_with_files(spec, dive.folder / f"{name}.json")
    given = {name: said for name, said in options.items() if said is not None}
    usual = {"out": locate(given.get("workdir", ".")) / "datasets" / safe_name(dive.spec.description), "scenes": 1}
    usual |= {} if given.keys() & {"rate", "frames"} or dive.scene.frame_rate else {"rate": RATE_HZ}
    dataset = build([dive.folder / f"{name}.json" for name in specs], reporter=reporter, **usual | given)

    store(dataset.root / LOG, "".join(json.dumps(event) + "\n" for event in execution.events).encode())
    (dataset.root / MAP).unlink(missing_ok=True)
    own = dataset.where(scene_id=f"{FLOWN}-0000")
    if (start_s := execution.behaviours.mapping_from_s) is not None and own.sensor("dvl").valid.sum() > LEAST_PINGS:
        import trimesh  # slow to import

        launch = Pose(rotation_matrices((dive.rows[0, 3], 0, 0)), dive.rows[0, :3])
        points = mapped(own, launch, start_s, execution.failed)
        store(dataset.root / MAP, trimesh.Trimesh(points, process=False).export(file_type="ply"))
    return dataset


def mapped(dataset: Dataset, launch: Pose, start_s: float, failed: dict[str, float], **options: bool) -> Floats:
    """From one scene's readings alone. A sensor that was diagnosed as failed is left out, unless it is the DVL."""
    navigation: Readings = {}
    sounders = []
    for _, row in dataset.sensor("mounts").iterrows():
        if row.type in ("imu", "dvl", "pressure", "multibeam") and (row.sensor not in failed or row.type == "dvl"):
            table, mount = readings_only(dataset.sensor(row.type)), pose_of(row, "mount")
            table, pose = table[table.sensor == row.sensor], Pose(mount[:3, :3], mount[:3, 3])
            if row.type == "multibeam":
                sounders.append((pose, table[table.t >= start_s]))
            else:
                navigation.setdefault(row.type, (pose, table))
    return build_map(navigation, sounders, launch, **options)
