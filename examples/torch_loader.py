"""Train a torchvision detector through a DataLoader with workers. Needs `pip install torchvision`.

python examples/torch_loader.py DATASET [EPOCHS]
"""

import sys

import torch
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn
from torchvision.ops import box_convert

import reefsynth


def collate(samples):
    images = [torch.from_numpy(sample.image).permute(2, 0, 1) / 255 for sample in samples]
    boxes = [box_convert(torch.from_numpy(sample.boxes).float(), "xywh", "xyxy") for sample in samples]
    return images, [{"boxes": each, "labels": torch.ones(len(each), dtype=torch.int64)} for each in boxes]


if __name__ == "__main__":
    oysters = reefsynth.load(sys.argv[1]).where(split="train", category="oyster", in_coco=True)
    loader = torch.utils.data.DataLoader(oysters, batch_size=4, shuffle=True, num_workers=2, collate_fn=collate)
    model = fasterrcnn_mobilenet_v3_large_320_fpn(weights_backbone=None, num_classes=2).train()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-4)
    for epoch in range(int(sys.argv[2]) if sys.argv[2:] else 10):
        for images, targets in loader:
            loss = sum(model(images, targets).values())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        print(f"epoch {epoch + 1}: loss {loss.item():.3f}")
