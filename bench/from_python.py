"""Times the Python package: its import, one small call, and a batch beside torchvision.

usage: from_python.py [cpu|cuda]
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torchvision.transforms.v2 import functional

import gaso

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
IMAGES, SIDE = 256, 224


def median_seconds(work: Callable[[], object], wait: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs + 2):
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


def time_import() -> None:
    code = "import time; t = time.perf_counter(); import gaso; print(time.perf_counter() - t)"
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5)]
    print(f"import gaso: {1e3 * statistics.median(times):.0f} ms")


def time_small_calls(device: str, wait: Callable[[], object]) -> None:
    """In bursts too short to fill the GPU's queue, so that only the host's time counts."""
    tensor = torch.zeros(64, 64, 3, dtype=torch.uint8, device=device)
    out = torch.empty_like(tensor)
    blur, threshold = gaso.parse("box(3)"), gaso.parse("threshold($level)")
    calls: dict[str, Callable[[], object]] = {
        "PyTorch": lambda: blur(tensor),
        "PyTorch, out=": lambda: blur(tensor, out=out),
        "PyTorch, a $variable": lambda: threshold(tensor, level=0.5),
        "PyTorch's own bitwise_not": tensor.bitwise_not,
    }
    if device == "cuda":
        import cupy

        array = cupy.zeros((64, 64, 3), "uint8")
        calls["CuPy"] = lambda: blur(array)
    else:
        array = tensor.numpy()
        calls["NumPy"] = lambda: blur(array)
    for name, call in calls.items():
        times = []
        for _ in range(21):
            start = time.perf_counter()
            for _ in range(200):
                call()
            times.append((time.perf_counter() - start) / 200)
            wait()
        print(f"a call on 64x64 RGB, {name}: {1e6 * statistics.median(times):.1f} us")


def time_batch(device: str, wait: Callable[[], object]) -> None:
    random = np.random.default_rng(0)
    heights, widths = random.integers(300, 600, (2, IMAGES))
    # Channels first, but interleaved in memory, as torchvision's decoder leaves them.
    images = [
        torch.from_numpy(random.integers(0, 256, (h, w, 3), "uint8")).to(device).permute(2, 0, 1)
        for h, w in zip(heights, widths, strict=True)
    ]
    share = np.sqrt(random.uniform(0.25, 1, IMAGES))
    h, w = (heights * share).astype(int), (widths * share).astype(int)
    y, x = random.integers(0, heights - h + 1), random.integers(0, widths - w + 1)
    flips = random.random(IMAGES) < 0.5
    boxes = np.stack([y, x, h, w], 1).tolist()
    augment = gaso.parse(
        f"crop($x, $y, $w, $h) | resize({SIDE}, {SIDE}, method=bilinear) | flip(x, when=$flip)"
        f" | normalize({MEAN}, {STD})"
    )

    def ours() -> Any:
        return augment.batch(images, layout="chw", x=x, y=y, w=w, h=h, flip=flips)

    def theirs() -> Any:
        """Its quickest way: 8 bits until they are stacked, and then in place."""
        small = [
            functional.resized_crop(image, *box, size=[SIDE, SIDE], antialias=True)
            for image, box in zip(images, boxes, strict=True)
        ]
        flipped = [
            functional.horizontal_flip(image) if flip else image
            for image, flip in zip(small, flips, strict=True)
        ]
        floats = functional.to_dtype(torch.stack(flipped), torch.float32, scale=True)
        return functional.normalize(floats, MEAN, STD, inplace=True)

    levels = float((ours() - theirs()).abs().max()) * 255 * max(STD)
    if levels > 2.1:
        sys.exit(f"error: the results differ by {levels:.1f} levels of 255")
    ours_ms, theirs_ms = (1e3 * median_seconds(work, wait, 7) for work in (ours, theirs))
    print(
        f"crop, resize, flip and normalise {IMAGES} images: {ours_ms:.2f} ms; "
        f"torchvision {theirs_ms:.2f} ms; {theirs_ms / ours_ms:.1f} times as fast"
    )


def main(device: str = "cpu") -> None:
    wait: Callable[[], object] = torch.cuda.synchronize if device == "cuda" else lambda: None
    gaso.set_threads(torch.get_num_threads())
    print(f"{device}, {torch.get_num_threads()} threads, PyTorch {torch.__version__}")
    time_import()
    time_small_calls(device, wait)
    time_batch(device, wait)


if __name__ == "__main__":
    main(*sys.argv[1:])
