"""libvips' side of photos.py, which runs each of these functions in a process of its own."""

import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyvips

CAMERAS = [(4000, 3000), (4032, 3024), (4928, 3264), (5472, 3648), (6000, 4000), (4621, 3467)]


def scene() -> Any:
    """Soft colours, hard edges, texture and grain, which a JPEG holds in about 2 bits a pixel."""
    width, height = 1500, 1100

    def clouds(cell: int, seed: int) -> Any:
        small = pyvips.Image.gaussnoise(
            width // cell + 4, height // cell + 4, mean=0, sigma=1, seed=seed
        )
        return small.copy_memory().resize(cell, kernel="cubic").crop(0, 0, width, height)

    colours = clouds(256, 1).bandjoin([clouds(256, 2), clouds(256, 3)]) * 30
    shapes = (clouds(128, 4) > 0) / 8
    grain = pyvips.Image.gaussnoise(width, height, mean=110, sigma=3.5, seed=5)
    levels = (colours + shapes + clouds(8, 6) * 8 + grain).cast("uchar")
    return levels.copy(interpretation="srgb").copy_memory()


def make_photographs(folder: str, count: str) -> None:
    piece = scene()

    def write(index: int) -> None:
        size = CAMERAS[index % len(CAMERAS)]
        image = piece.embed(101 * index, 67 * index, *size, extend="mirror").copy()
        # One in four is on its side, and says so.
        image.set_type(pyvips.GValue.gint_type, "orientation", 6 if index % 4 == 3 else 1)
        image.jpegsave(f"{folder}/{index:04}.jpg", Q=92, subsample_mode="on")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(int(count))))


def make_tiff(path: str, width: str, height: str, compression: str) -> None:
    scene().embed(0, 0, int(width), int(height), extend="mirror").tiffsave(
        path, tile=True, tile_width=256, tile_height=256, compression=compression, bigtiff=True
    )


def thumbnails(source: str, target: str, side: str) -> None:
    """A file to each core, which is faster for a folder than libvips' own threads."""
    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)

    def write(path: Path) -> None:
        small = pyvips.Image.thumbnail(str(path), int(side))
        small.jpegsave(f"{target}/{path.name}", Q=85, optimize_coding=True)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(write, sorted(Path(source).iterdir())))


def sharpen_and_shrink(source: str, target: str, width: str, way: str) -> None:
    """libvips' own `sharpen` goes through Lab, so the very filter is made of a blur."""
    image = pyvips.Image.new_from_file(source, access="sequential")
    sharp = (image + image - image.gaussblur(1, min_ampl=0.01)).cast("uchar")
    if way == "sharpen":
        sharp = image.sharpen(sigma=1)
    sharp.resize(int(width) / image.width).jpegsave(target, Q=85, optimize_coding=True)


def crop(source: str, target: str, *rectangle: str) -> None:
    part = pyvips.Image.new_from_file(source).crop(*map(int, rectangle))
    part.jpegsave(target, Q=85, optimize_coding=True)


def least_psnr(ours: str, theirs: str) -> None:
    """Of the first few files of two folders. libvips' sizes may be a pixel off."""
    found = []
    for path in sorted(Path(ours).iterdir())[:12]:
        a, b = (pyvips.Image.new_from_file(f"{folder}/{path.name}") for folder in (ours, theirs))
        if max(abs(a.width - b.width), abs(a.height - b.height)) > 1:
            sys.exit(f"error: the two sizes of {path.name} differ")
        error = ((a - b).crop(0, 0, min(a.width, b.width), min(a.height, b.height)) ** 2).avg()
        found.append(10 * math.log10(255**2 / error) if error else math.inf)
    print(min(found))


def version() -> None:
    print(".".join(str(pyvips.version(part)) for part in range(3)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
