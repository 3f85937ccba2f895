"""Times JPEG files to training batches, beside torchvision and Albumentations if installed.

usage: training.py FOLDER [cpu|cuda]

On the CPU everything has one core. On a GPU the batches are tensors on the card, and torchvision's
DataLoader has a worker for each core.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy
import torch
from PIL import Image

import gaso

BATCH = 256
FINISH = "normalize(0.45, 0.22) | planar"
CROP = "random_resized_crop(224, 224) | random_flip"
RECIPES = {
    "classification": f"{CROP} | {FINISH}",
    "trivial_augment": f"{CROP} | trivial_augment | {FINISH}",
    "self-supervised": f"{CROP} | maybe(0.8, color_jitter(0.4, 0.4, 0.4, 0.1))"
    " | maybe(0.2, saturation(0)) | maybe(0.5, gaussian(uniform(0.1, 2), radius=6))"
    f" | maybe(0.2, solarize(0.5)) | {FINISH}",
    "detection": "random_resized_crop(512, 512, scale=[0.3, 1]) | random_flip"
    f" | color_jitter(0.2, 0.2, 0.2) | {FINISH}",
}
BOXES = [[20.0, 30.0, 200.0, 220.0], [100.0, 90.0, 290.0, 280.0]]
Sample = Callable[[Path, Any], Any]


def mask_for(path: Path) -> Any:
    with Image.open(path) as image:
        return numpy.indices(image.size[::-1]).sum(0).astype(numpy.uint8) // 32


def with_torchvision(recipe: str) -> Sample:
    from torchvision import io, tv_tensors
    from torchvision.transforms import v2

    detects = recipe == "detection"
    middle = {
        "trivial_augment": [v2.TrivialAugmentWide()],
        "self-supervised": [
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([v2.GaussianBlur(13)], 0.5),
            v2.RandomSolarize(128, 0.2),
        ],
        "detection": [v2.ColorJitter(0.2, 0.2, 0.2)],
    }
    steps = v2.Compose(
        [
            v2.RandomResizedCrop(512, (0.3, 1)) if detects else v2.RandomResizedCrop(224),
            v2.RandomHorizontalFlip(),
            *middle.get(recipe, []),
            v2.ToDtype({tv_tensors.Image: torch.float32, "others": None}, scale=True),
            v2.Normalize([0.45], [0.22]),
        ]
    )

    def sample(path: Path, mask: Any) -> Any:
        image = tv_tensors.Image(io.decode_image(str(path), "RGB"))
        if not detects:
            return steps(image)
        boxes = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=image.shape[1:])
        return steps(image, tv_tensors.Mask(mask), boxes)

    return sample


def with_albumentations(recipe: str) -> Sample | None:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as al
    import cv2

    cv2.setNumThreads(1)
    if recipe == "trivial_augment":
        return None
    detects = recipe == "detection"
    middle = {
        "self-supervised": [
            al.ColorJitter(0.4, 0.4, 0.4, 0.1, p=0.8),
            al.ToGray(p=0.2),
            al.GaussianBlur((13, 13), (0.1, 2), p=0.5),
            al.Solarize(p=0.2),
        ],
        "detection": [al.ColorJitter(0.2, 0.2, 0.2, 0, p=1)],
    }
    crop = (
        al.RandomResizedCrop((512, 512), (0.3, 1)) if detects else al.RandomResizedCrop((224, 224))
    )
    steps = al.Compose(
        [
            crop,
            al.HorizontalFlip(),
            *middle.get(recipe, []),
            al.Normalize(0.45, 0.22),
            al.ToTensorV2(),
        ],
        bbox_params=al.BboxParams("pascal_voc", label_fields=["labels"]) if detects else None,
    )

    def sample(path: Path, mask: Any) -> Any:
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        if not detects:
            return steps(image=image)["image"]
        found = steps(image=image, mask=mask, bboxes=BOXES, labels=[0, 1])
        return found["image"], found["mask"], found["bboxes"]

    return sample


class Samples(torch.utils.data.Dataset):  # type: ignore[misc]
    def __init__(self, paths: Sequence[Path], masks: Sequence[Any], sample: Sample) -> None:
        self.paths, self.masks, self.sample = paths, masks, sample

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        found = self.sample(self.paths[index], self.masks[index])
        return found[:2] if isinstance(found, tuple) else found


def rate_of(epoch: Iterable[Any], count: int, device: str) -> tuple[float, float]:
    """Images a second in the best of three epochs, and the cores that this process kept busy."""
    results = []
    for _ in range(3):
        start, used = time.perf_counter(), time.process_time()
        for batch in epoch:
            if device == "cuda" and isinstance(batch, torch.Tensor):
                batch.cuda(non_blocking=True)
        if device == "cuda":
            torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        results.append((count / seconds, (time.process_time() - used) / seconds))
    return max(results)


def peer_rate(make: Callable[[str], Sample | None], recipe: str, data: Any, device: str) -> str:
    try:
        sample = make(recipe)
    except ImportError:
        return "not installed"
    if sample is None:
        return ""
    workers = len(os.sched_getaffinity(0)) if device == "cuda" else 0
    loader = torch.utils.data.DataLoader(
        Samples(data[0], data[1], sample),
        64,
        num_workers=workers,
        pin_memory=bool(workers),
        persistent_workers=bool(workers),
    )
    return f"{rate_of(loader, len(data[0]), device)[0]:,.0f}"


def check(pipeline: gaso.Pipeline, paths: Sequence[Path], device: str) -> None:
    arrays = [numpy.asarray(Image.open(path).convert("RGB")) for path in paths]
    found = pipeline.augment(paths, seed=1, device=device).images
    if not numpy.array_equal(found, pipeline.augment(arrays, seed=1).images):
        sys.exit(f"{pipeline} gives other pixels from files than from Pillow's arrays")


def main(folder: str, device: str = "cpu") -> None:
    paths = sorted(Path(folder).glob("*.jpg"))
    if device == "cpu":
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        gaso.set_threads(1)
        torch.set_num_threads(1)
    masks = [mask_for(path) for path in paths]
    repeats = 16 if device == "cuda" else 1
    print("| Images/s | gaso | Its cores | First batch, s | torchvision | Albumentations |")
    print("|---|--:|--:|--:|--:|--:|")
    for recipe, text in RECIPES.items():
        pipeline, count = gaso.parse(text), repeats * len(paths)
        extra: dict[str, Any] = {"masks": masks * repeats, "boxes": [BOXES] * count}
        start = time.perf_counter()
        loader: gaso.Loader[Any] = gaso.Loader(
            paths * repeats,
            pipeline,
            labels=numpy.arange(count),
            batch_size=BATCH if device == "cuda" else 64,
            shuffle=True,
            device=device,
            library="torch",
            **(extra if recipe == "detection" else {}),
        )
        next(iter(loader))
        first = time.perf_counter() - start
        check(pipeline, paths[:BATCH], device)
        rate, cores = rate_of(loader, count, device)
        peers = [
            peer_rate(make, recipe, (paths, masks), device)
            for make in (with_torchvision, with_albumentations)
        ]
        print(
            f"| {recipe} | {rate:,.0f} | {cores:.1f} | {first:.1f} | {' | '.join(peers)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
