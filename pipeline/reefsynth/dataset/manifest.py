"""The file that says what a dataset is. Reading it imports nothing heavy."""

import json
from pathlib import Path
from typing import Any

FORMAT, FORMAT_VERSION = "reefsynth-dataset", 1
MANIFEST, RECIPE, REPORT = "dataset.json", "build.yaml", "report.html"
SPLITS = ("train", "val", "test")


def read_manifest(root: Path) -> dict[str, Any] | None:
    """The manifest, if this folder is a reefsynth dataset."""
    try:
        manifest = json.loads((root / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None
