"""Build a small dataset from a spec, with no model, and find the nearest oyster in each image."""

from pathlib import Path

import reefsynth

spec = Path(__file__).parents[1] / "scene_specs" / "oyster_bed.json"
dataset = reefsynth.build(spec, scenes=2, frames=2, out="datasets/example")

for index in range(len(dataset)):
    sample = dataset[index]
    oysters = sample.labels.query("category == 'oyster' and in_coco")
    print(f"{sample.frame.image}: {len(oysters)} oysters, the nearest at {oysters['range'].min():.2f} m")
