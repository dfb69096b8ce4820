"""How long `--help` takes, and the refusal of each limit: the median of five runs of the command.

python benchmarks/responsiveness.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPECS = {
    "fine": [],
    "objects": [{"function": "oyster_bed", "count": 6_000_000}],
    "crowd": [{"function": "oyster_bed", "density": 100, "side": 300}],
    "route": [{"function": "lawnmower", "side": 2000, "spacing": 1}],
}
COMMANDS = {
    "--help": ["--help"],
    "objects by count": ["build", "objects.json"],
    "objects by density": ["build", "crowd.json"],
    "route length": ["build", "route.json"],
    "frames": ["build", "fine.json", "--scenes", "99999", "--frames", "99999"],
    "resolution": ["build", "fine.json", "--size", "20000x20000"],
}

with tempfile.TemporaryDirectory() as work:
    for name, program in SPECS.items():
        (Path(work) / f"{name}.json").write_text(json.dumps({"program": program}))
    for name, arguments in COMMANDS.items():
        times = []
        for _ in range(5):
            start = time.perf_counter()
            done = subprocess.run([sys.executable, "-m", "reefsynth", *arguments], cwd=work, capture_output=True)
            times.append(time.perf_counter() - start)
        print(f"{name}: {statistics.median(times):.2f} s {done.stderr.decode().strip()}")
