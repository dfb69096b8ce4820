"""What orchestration and export add to a build of 1,008 frames, and what a frame costs in time and disk.

    python benchmarks/overhead.py [SCENES]

One build is timed from before its imports. The time that its one worker spends on shards is the rendering. All else
is overhead, and so is the processor time that Prefect's server takes from the rendering meanwhile.
"""

import sys
import tempfile
import time
from pathlib import Path

import psutil

SPEC = Path(__file__).parents[1] / "scene_specs" / "oyster_bed.json"


def server_seconds() -> float:
    servers = [each for each in psutil.Process().children(recursive=True) if "uvicorn" in " ".join(each.cmdline())]
    assert servers, "unset PREFECT_API_URL"
    return sum(sum(each.cpu_times()[:2]) for each in servers)


def main() -> None:
    start, spans, server = time.perf_counter(), [], []
    import reefsynth
    from reefsynth.children import cores
    from reefsynth.rendering.farm import Farm
    from reefsynth.storage import files_under

    render = Farm.render

    def timed(farm: Farm, shard: object) -> None:
        server.append(server_seconds())
        begun = time.perf_counter()
        render(farm, shard)
        spans.append(time.perf_counter() - begun)

    Farm.render = timed
    with tempfile.TemporaryDirectory() as work:
        dataset = reefsynth.build(
            SPEC, workdir=work, scenes=int(sys.argv[1]) if sys.argv[1:] else 42, frames=24, workers=1
        )
        total, taken = time.perf_counter() - start, (server_seconds() - server[0]) / cores()
        rendering, frames = sum(spans) - taken, len(dataset)
        print(f"{frames:,} frames in {total:.0f} s, rendering {rendering:.0f} s: {total / rendering - 1:.1%} more")
        print(f"a million frames: {total * cores() / frames * 1e6 / 3600:.0f} core-hours")
        for name, folder in (("renders/", Path(work) / "renders"), ("the dataset", dataset.root)):
            print(f"and {sum(size for _, size in files_under(folder)) / frames / 1e3:.0f} GB in {name}")


if __name__ == "__main__":
    main()
