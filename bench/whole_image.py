"""Times the filters of the whole image beside their peers, on pictures that are easy and hard.

python bench/whole_image.py --gaso build/release/bin/gaso --device cuda --photo FILE
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from reference import Array
from timers import THREADS, Work, time_on_cpu

CANNY = "canny(0.2, 0.6)"
LOW, HIGH = 51, 153
ROWS = {
    "gray8 noise": ["histogram", "stats", "integral", "equalize", "clahe", CANNY],
    "gray8 photo": ["histogram", "equalize", "clahe", "threshold(otsu)", CANNY],
    "gray8 flat": ["histogram", CANNY],
    "gray8 spiral": [CANNY],
    "rgb8 photo": ["histogram", "stats", "integral", "equalize", "clahe", CANNY],
    "gray16 noise": ["histogram(65536)", "stats", "equalize", "clahe"],
    "gray16 flat": ["histogram(65536)"],
    "gray32f noise": ["histogram", "stats", "integral"],
}


def spiral(side: int) -> Array:
    """A faint line with one bright end, so that a single path holds every edge."""
    image = np.zeros((side, side), np.uint8)
    x, y, length = 2, 2, side - 8
    for leg in range(side // 4 - 1):
        dx, dy = ((1, 0), (0, 1), (-1, 0), (0, -1))[leg % 4]
        (left, right), (top, bottom) = sorted((x, x + dx * length)), sorted((y, y + dy * length))
        image[top : bottom + 4, left : right + 4] = 20
        x, y = x + dx * length, y + dy * length
        length -= 8 if leg > 0 and leg % 2 == 0 else 0
    for step in range(8):
        image[2:6, 2 + step] = 44 - 3 * step
    return image


def picture(name: str, side: int, photo: str) -> Array:
    form, content = name.split()
    kind = {"gray16": np.uint16, "gray32f": np.float32}.get(form, np.uint8)
    if content == "spiral":
        return spiral(side)
    if content == "flat":
        return np.full((side, side), 77, kind)
    if content == "photo":
        tile = cv2.imread(photo, cv2.IMREAD_COLOR if form == "rgb8" else cv2.IMREAD_GRAYSCALE)
        if tile is None:
            raise SystemExit(f"cannot read {photo}")
        mirrored = cv2.copyMakeBorder(tile, 0, side, 0, side, cv2.BORDER_REFLECT)
        return np.ascontiguousarray(mirrored[:side, :side])
    levels = np.random.default_rng(0).random((side, side), np.float32)
    return levels if form == "gray32f" else (levels * 256 ** np.dtype(kind).itemsize).astype(kind)


def opencv(chain: str, image: Array) -> Work | None:
    out = np.empty(image.shape[:2], image.dtype)
    channels = image.shape[2] if image.ndim > 2 else 1
    if chain.startswith("histogram"):
        bins = 256 if chain == "histogram" else 65536
        top = 1 if image.dtype == np.float32 else bins
        return lambda: [cv2.calcHist([image], [c], None, [bins], [0, top]) for c in range(channels)]
    if chain == "stats":
        return lambda: (cv2.meanStdDev(image), cv2.minMaxLoc(image.reshape(len(image), -1)))
    if chain == "integral":
        sums = cv2.integral(image, sdepth=cv2.CV_64F)
        return lambda: cv2.integral(image, sums, cv2.CV_64F)
    if chain == CANNY:
        return lambda: cv2.Canny(image, LOW, HIGH, out)
    if channels > 1 or (chain == "equalize" and image.dtype != np.uint8):
        return None
    if chain == "clahe":
        clahe = cv2.createCLAHE(2, (8, 8))
        return lambda: clahe.apply(image, out)
    if chain == "equalize":
        return lambda: cv2.equalizeHist(image, out)
    return lambda: cv2.threshold(image, 0, 255, cv2.THRESH_OTSU, out)


def peers_for(device: str) -> tuple[dict[str, Any], Callable[[Work], float]]:
    if device == "cpu":
        cv2.setNumThreads(THREADS)
        return {"OpenCV": opencv}, time_on_cpu
    import peer_cupy
    import peer_npp

    return {"NPP": peer_npp.whole_image, "CuPy": peer_cupy.whole_image}, peer_cupy.time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaso", default="build/release/bin/gaso")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--photo", help="without one, the rows for photographs are left out")
    parser.add_argument("--side", type=int, help="4096 on the CPU and 8192 on a GPU")
    parser.add_argument("words", nargs="*", help="only the rows that have one of these")
    options = parser.parse_args()
    side = options.side or (4096 if options.device == "cpu" else 8192)
    peers, timer = peers_for(options.device)
    print("| Input | Chain | gaso, ms | Of a copy's speed | " + " | ".join(peers) + " |")
    print("|---" * (4 + len(peers)) + "|")
    for name, chains in ROWS.items():
        wanted = [c for c in chains if any(w in f"{name} {c}" for w in options.words or [""])]
        if not wanted or ("photo" in name and not options.photo):
            continue
        image = picture(name, side, options.photo)
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, image)
            for chain in wanted:
                command = [options.gaso, "bench", file.name, "-f", chain, "--json"]
                report = json.loads(subprocess.check_output([*command, "--device", options.device]))
                works = [peer(chain, image) for peer in peers.values()]
                cells = [name, f"`{chain}`", f"{report['ms']:.3f}"]
                cells.append(f"{report['copy_ms'] / report['ms']:.0%}")
                cells += [f"{timer(work):.3f}" if work else "" for work in works]
                print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
