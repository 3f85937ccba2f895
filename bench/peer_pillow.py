"""Pillow on the CPU, for resizing, since OpenCV's Lanczos does not antialias."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import PIL.Image

from reference import Array, shrunk
from timers import THREADS, Work, time_on_cpu

VERSION = f"{PIL.__version__} on {THREADS} threads"
time = time_on_cpu


def to_numpy(bands: list[object]) -> Array:
    return np.concatenate([np.asarray(band) for band in bands])


def _resize(samples: Array) -> Work:
    """Pillow has no threads of its own, so each of ours makes a band of the result."""
    image = PIL.Image.fromarray(samples)
    height = shrunk(image.height)
    bands = list(pairwise(height * thread // THREADS for thread in range(THREADS + 1)))
    pool = ThreadPoolExecutor(THREADS)

    def make(band: tuple[int, int]) -> object:
        top, bottom = band
        box = (0, top * image.height / height, image.width, bottom * image.height / height)
        return image.resize((shrunk(image.width), bottom - top), PIL.Image.Resampling.LANCZOS, box)

    return lambda: list(pool.map(make, bands))


TASKS = {"resize": _resize}
