"""CuPy's own measurements of a gray image."""

from typing import Any

import cupy

import peer_cupy
from timers import Work

VERSION, time = peer_cupy.VERSION, peer_cupy.time
upload, to_numpy = cupy.asarray, cupy.asnumpy


def _is_float_gray(image: Any) -> bool:
    if image.ndim > 2:
        raise NotImplementedError
    return bool(image.dtype == cupy.float32)


def _histogram(image: Any, bins: int = 256) -> Work:
    if _is_float_gray(image):
        return lambda: cupy.histogram(image, bins, (0, 1))[0]
    return lambda: cupy.bincount(image.ravel(), minlength=bins)


def _stats(image: Any) -> Work:
    _is_float_gray(image)
    return lambda: (image.min(), image.max(), image.mean(), image.std())


def _integral(image: Any) -> Work:
    sums = cupy.float64 if _is_float_gray(image) else cupy.uint64
    return lambda: image.cumsum(0, sums).cumsum(1)


FILTERS = {"histogram": [_histogram], "stats": [_stats], "integral": [_integral]}
STACKED = ()
