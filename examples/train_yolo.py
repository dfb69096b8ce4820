"""Train Ultralytics YOLO from scratch on a build. Needs `pip install ultralytics`.

python examples/train_yolo.py DATASET [EPOCHS]
"""

import sys
from pathlib import Path

from ultralytics import YOLO

import reefsynth

if __name__ == "__main__":
    dataset, epochs = reefsynth.load(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100
    export = reefsynth.export(dataset, "yolo", f"datasets/{dataset.root.name}-yolo", classes="oyster")
    scores = YOLO("yolo11n.yaml").train(  # "yolo11n.pt" starts from their weights, and needs far fewer epochs
        data=export.root / "data.yaml",
        epochs=epochs,
        imgsz=int(dataset.frames.width.max()),
        max_det=max(300, dataset.manifest["most_labels_in_an_image"]),
        plots=False,
        project=Path("runs").resolve(),
    )
    print(f"AP50 on the synthetic val split: {scores.box.map50:.3f}")
