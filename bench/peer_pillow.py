"""Pillow on the CPU, for resizing, since OpenCV's Lanczos does not antialias."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import PIL.Image

from reference import noise, shrunk
from rows import Size
from timers import THREADS, Work, time_on_cpu

VERSION = f"{PIL.__version__} on {THREADS} threads"
time = time_on_cpu


def _resize(size: Size) -> Work:
    """Pillow has no threads of its own, so each of ours makes a band of the result."""
    image = PIL.Image.fromarray(noise(size.height, size.width, 3))
    height = shrunk(size.height)
    bands = list(pairwise(height * thread // THREADS for thread in range(THREADS + 1)))
    pool = ThreadPoolExecutor(THREADS)

    def make(band: tuple[int, int]) -> object:
        top, bottom = band
        box = (0, top * size.height / height, size.width, bottom * size.height / height)
        return image.resize((shrunk(size.width), bottom - top), PIL.Image.Resampling.LANCZOS, box)

    return lambda: list(pool.map(make, bands))


TASKS = {"resize": _resize}
