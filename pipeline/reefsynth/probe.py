"""Train a small oyster detector on COCO files and score it on another COCO file.

A frozen DINOv2-small feeds a small centre/box head that trains for a fixed number of
steps, so that two scores differ only by their training data and seed. Every image is
stretched to one square size. If the test images have a "group" field, each group gets a score too.
"""

import contextlib
import hashlib
import io
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm
from transformers import AutoModel

from reefsynth_library.errors import ReefsynthError

BACKBONE, LAYERS, SIZE = "facebook/dinov2-small", (8, 12), 448
GRID, CHANNELS, WIDTH = SIZE // 14, 384 * len(LAYERS), 96
STEPS, BATCH, RATE = 600, 8, 3e-3
MAX_DETECTIONS, NMS_IOU = 300, 0.5
BF16 = torch.cpu._is_avx512_bf16_supported()  # about twice as fast where the CPU has it
CELLS = (torch.cartesian_prod(torch.arange(GRID), torch.arange(GRID)).flip(1) + 0.5) / GRID


@dataclass(frozen=True)
class Sample:
    path: Path
    boxes: Tensor  # (n, 4) corners, as fractions of the image's width and height
    group: str


def read_coco(path: Path) -> list[Sample]:
    data = json.loads(path.read_bytes())
    kinds = data["categories"]
    wanted = {c["id"] for c in kinds if "oyster" in (c["name"], c.get("supercategory"))}
    boxes: dict[int, list[list[float]]] = {image["id"]: [] for image in data["images"]}
    for label in data["annotations"]:
        x, y, w, h = label["bbox"]
        if label["category_id"] in wanted and w > 0 and h > 0 and not label.get("iscrowd"):
            boxes[label["image_id"]].append([x, y, x + w, y + h])
    if not any(boxes.values()):
        raise ReefsynthError(f"{path}: no boxes whose category or supercategory is 'oyster'")
    here = path.resolve().parent
    folders = (here, here / "images", here.parent, here.parent / "images")
    samples = []
    for image in data["images"]:
        name = image["file_name"]
        file = next((f / name for f in folders if (f / name).is_file()), None)
        if file is None:
            raise ReefsynthError(f"{path}: image {name} not found")
        scale = torch.tensor([image["width"], image["height"]] * 2)
        corners = (torch.tensor(boxes[image["id"]]).reshape(-1, 4) / scale).clamp(0, 1)
        samples.append(Sample(file, corners, image.get("group", "")))
    return samples


@cache
def backbone() -> Any:
    return AutoModel.from_pretrained(BACKBONE).eval()


@torch.no_grad()
def features(path: Path, folder: Path | None) -> Tensor:
    """Return one image's (GRID, GRID, CHANNELS) features, from the cache folder if there."""
    key = hashlib.sha256(path.read_bytes() + repr((BACKBONE, LAYERS, SIZE, BF16)).encode())
    file = folder / f"{key.hexdigest()}.npy" if folder else None
    if file and file.exists():
        return torch.from_numpy(np.load(file))
    image = Image.open(path).convert("RGB").resize((SIZE, SIZE), Image.Resampling.BICUBIC)
    pixels = (np.asarray(image) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    batch = torch.from_numpy(pixels).float().permute(2, 0, 1)[None]
    with torch.autocast("cpu", enabled=BF16):
        states = backbone()(batch, output_hidden_states=True).hidden_states
    tokens = [F.layer_norm(states[i][0, 1:].float(), (384,)) for i in LAYERS]
    result = torch.cat(tokens, 1).reshape(GRID, GRID, CHANNELS).half()
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file.with_suffix(".part.npy"), result.numpy())
        file.with_suffix(".part.npy").replace(file)
    return result


class Head(nn.Module):
    """Predicts a centre logit and a box for every grid cell."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(CHANNELS, WIDTH, 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.GroupNorm(8, WIDTH), nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 3, 1, d, d)) for d in (1, 2, 3, 1)
        )
        self.out = nn.Sequential(nn.GroupNorm(8, WIDTH), nn.ReLU(), nn.Conv2d(WIDTH, 5, 1))

    def forward(self, grids: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", enabled=BF16):
            x = self.stem(grids.to(torch.bfloat16 if BF16 else torch.float32).permute(0, 3, 1, 2))
            for block in self.blocks:
                x = x + block(x)
        y = self.out(x.float()).flatten(2).transpose(1, 2)
        reach = 0.08 * y[..., 1:].clamp(max=3).exp()
        return y[..., 0] - 3, torch.cat([CELLS - reach[..., :2], CELLS + reach[..., 2:]], -1)


def targets(boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Give each cell its nearest box, a 0-1 closeness to its centre, and a box-loss weight."""
    if not len(boxes):
        return torch.zeros(GRID**2, 4), torch.zeros(GRID**2), torch.zeros(GRID**2)
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    sigma = (sizes / 6).clamp(min=0.4 / GRID)
    bells = (-0.5 * ((CELLS[:, None] - centres) / sigma).square().sum(-1)).exp()
    heat, owner = (bells / bells.amax(0)).max(1)
    weight = heat * (heat > 0.1)
    totals = torch.zeros(len(boxes)).index_add(0, owner, weight).clamp(min=1)
    return boxes[owner], heat, weight / totals[owner].sqrt()


def iou(a: Tensor, b: Tensor) -> Tensor:
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = sides.clamp(min=0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / (areas - shared + 1e-9)


def train(grids: list[Tensor], samples: list[Sample], seed: int) -> Head:
    torch.manual_seed(seed)
    head = Head()
    goals = [targets(sample.boxes) for sample in samples]
    optimiser = torch.optim.AdamW(head.parameters(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.1)
    order = torch.cat([torch.randperm(len(grids)) for _ in range(STEPS * BATCH // len(grids) + 1)])
    for batch in order[: STEPS * BATCH].reshape(STEPS, BATCH).tolist():
        logits, boxes = head(torch.stack([grids[i] for i in batch]))
        truth, heat, weight = (torch.stack([goals[i][k] for i in batch]) for k in range(3))
        centre = F.binary_cross_entropy_with_logits(logits, heat, reduction="none")
        centre = (centre * (logits.sigmoid() - heat).square()).sum() / heat.sum().clamp(min=1)
        box = (-iou(boxes, truth).clamp(min=1e-3).log() * weight).sum() / weight.sum().clamp(min=1)
        optimiser.zero_grad()
        (2 * centre + box).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return head.eval()


@torch.no_grad()
def detect(head: Head, grid: Tensor) -> Tensor:
    """Return (n, 5) rows of corners and score, best first."""
    logits, boxes = head(grid[None])
    scores, order = logits[0].sigmoid().sort(descending=True, stable=True)
    boxes = boxes[0, order].clamp(0, 1)
    clash = (iou(boxes[:, None], boxes[None]) > NMS_IOU).triu(1).numpy()
    keep = np.ones(len(boxes), bool)
    for i in range(len(boxes)):
        if keep[i]:
            keep &= ~clash[i]
    return torch.cat([boxes, scores[:, None]], 1)[torch.from_numpy(keep)][:MAX_DETECTIONS]


def as_coco(per_image: list[Tensor]) -> COCO:
    labels: list[dict[str, Any]] = []
    for image_id, rows in enumerate(per_image):
        for x0, y0, x1, y1, *rest in rows.tolist():
            label = {"id": len(labels) + 1, "image_id": image_id, "category_id": 1, "iscrowd": 0}
            box = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
            labels.append(label | box | {"score": rest[0] if rest else 1})
    coco = COCO()
    images = [{"id": i} for i in range(len(per_image))]
    coco.dataset = {"images": images, "annotations": labels, "categories": [{"id": 1}]}
    coco.createIndex()
    return coco


def score(pairs: list[tuple[Sample, Tensor]]) -> dict[str, float]:
    """AP and recall at IoU 0.5, and both averaged over IoU 0.5 to 0.95."""
    with contextlib.redirect_stdout(io.StringIO()):
        run = COCOeval(as_coco([s.boxes for s, _ in pairs]), as_coco([d for _, d in pairs]), "bbox")
        run.params.maxDets = [max(len(found) for _, found in pairs) or 1]
        run.params.areaRng, run.params.areaRngLbl = [[0, 2]], ["all"]
        run.evaluate()
        run.accumulate()
    precision, recall = run.eval["precision"], run.eval["recall"]
    figures = {"ap50": precision[0], "ap": precision, "ar50": recall[0], "ar": recall}
    return {k: round(float(v.mean()), 4) for k, v in figures.items()} | {"images": len(pairs)}


def probe(train_files: list[Path], test_file: Path, seeds: int, cache_folder: Path) -> dict[str, Any]:
    """Scores for each seed, and their mean AP50. Features are kept in the cache folder, 1.6 MB an image."""

    def read(path: Path) -> list[Sample]:
        try:
            return read_coco(path)
        except (ValueError, KeyError, TypeError) as error:
            raise ReefsynthError(f"{path}: not a COCO file of boxes ({type(error).__name__}: {error})") from None

    samples, tests = [sample for path in train_files for sample in read(path)], read(test_file)
    grids = [features(sample.path, cache_folder) for sample in tqdm(samples, "Reading the images", disable=None)]
    runs: list[dict[str, Any]] = []
    for seed in tqdm(range(seeds), "Training", disable=None):
        head = train(grids, samples, seed)
        pairs = [(sample, detect(head, features(sample.path, cache_folder))) for sample in tests]
        names = sorted({sample.group for sample in tests} - {""})
        groups = {name: score([pair for pair in pairs if pair[0].group == name]) for name in names}
        runs.append({"seed": seed, **score(pairs), "groups": groups})
    return {"ap50": round(float(np.mean([run["ap50"] for run in runs])), 4), "train_images": len(samples), "runs": runs}
