"""Plans: the shards that a build needs, kept in renders/ for workers to read and for `clean` to spare."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from reefsynth.files import digest, fingerprint
from reefsynth.imaging.camera import Camera
from reefsynth.rendering.shards import Layout, Shard, versions
from reefsynth.storage import files_under, remote, store
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import Spec

FOLDER = "plans"


def save_plan(shards: Sequence[Shard], renders: Path, out: Path) -> str:
    """Its name. The same build gives the same one."""
    first, specs = shards[0], {}

    @cache
    def shared(_name: str, file: Path) -> Path:
        name = f"{fingerprint(file)}{file.suffix}.copy"  # so that no JSON is taken for a plan
        store(renders / FOLDER / name, file.read_bytes())
        return Path(name)

    for name, spec in {shard.layout.name: shard.layout.spec for shard in shards}.items():
        specs[name] = spec.relinked(shared).dumps()
    plan = {
        "versions": versions(),
        "specs": specs,
        "seed": first.layout.build_seed,
        "calibration": first.calibration and asdict(first.calibration),
        "size": first.size,
        "waters": first.waters,
        "quality": first.quality,
        "shards": [
            (s.key, s.layout.name, s.layout.number, s.frames.start, s.frames.stop, s.of_frames, s.pixels)
            for s in shards
        ],
    }
    name = f"{digest(str(out))}-{digest(plan)}"
    store(renders / FOLDER / f"{name}.json", json.dumps(plan).encode())
    return name


def load_plan(renders: Path, name: str, keys: Sequence[str], scratch: Path) -> list[Shard]:
    """Some of a plan's shards, with their specs' files copied to `scratch`."""
    try:
        plan = json.loads((renders / FOLDER / f"{name}.json").read_bytes())
    except FileNotFoundError:
        raise ReefsynthError(f"{renders} has no plan {name}; every worker needs the work folder at this path") from None
    wanted, specs, shards = set(keys), {}, []
    lens = plan["calibration"] and Camera(
        **plan["calibration"] | {"distortion": tuple(plan["calibration"]["distortion"])}
    )
    rest = plan["size"] and tuple(plan["size"]), lens, plan["waters"], plan["quality"]

    def fetched(_name: str, file: Path) -> Path:
        (scratch / file.stem).write_bytes((renders / FOLDER / file.name).read_bytes())
        return scratch / file.stem

    for key, spec_name, number, start, stop, frames, pixels in (row for row in plan["shards"] if row[0] in wanted):
        if spec_name not in specs:
            specs[spec_name] = Spec.model_validate_json(plan["specs"][spec_name]).relinked(fetched)
        layout = Layout(specs[spec_name], spec_name, number, plan["seed"])
        shards.append(Shard(layout, range(start, stop), frames, *rest, tuple(pixels)))
        if shards[-1].key != key:
            raise ReefsynthError(
                f"this worker has {versions()} and the build {plan['versions']}; "
                "install the same reefsynth, Python and function packages on both"
            )
    return shards


def forget_earlier_plans(renders: Path, name: str) -> None:
    """Those for the same dataset, which this one has replaced."""
    for path in (renders / FOLDER).glob(f"{name.partition('-')[0]}-*.json"):
        if path.stem != name:
            path.unlink(missing_ok=True)


def disk_use(renders: Path) -> tuple[Counter[str], Counter[str]]:
    """Bytes by folder of renders/: those that the latest build of some dataset needs, and the rest."""
    sizes: Counter[str] = Counter()
    for name, size in files_under(renders):
        sizes[name.partition("/")[0]] += size
    # Plans are read last: a build writes its own before any shard, so none that is starting is missed.
    plans = [json.loads(path.read_bytes()) for path in (renders / FOLDER).glob("[!.]*.json")]
    needed = {FOLDER, *(row[0] for plan in plans for row in plan["shards"])}
    ours = {name: size for name, size in sizes.items() if name in needed or _is_shard(name) or name in _SCRATCH}
    return tuple(Counter({n: size for n, size in ours.items() if (n in needed) == kept}) for kept in (True, False))  # type: ignore[return-value]


_SCRATCH = ("maps", "chats")


def _is_shard(name: str) -> bool:
    return len(name) == 16 and set(name) <= set("0123456789abcdef")


def remove(renders: Path, folders: Sequence[str]) -> None:
    for folder in (renders / name for name in folders):
        if remote(folder):
            folder.fs.rm(folder.path, recursive=True)  # type: ignore[attr-defined]
        else:
            shutil.rmtree(folder)
