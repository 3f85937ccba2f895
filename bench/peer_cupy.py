"""CuPy's copy of scipy.ndimage."""

from typing import Any

import cupy
from cupyx.scipy import ndimage

import reference
from rows import Size
from timers import Work, time_on_gpu

VERSION = cupy.__version__


def time(work: Work) -> float:
    return time_on_gpu(work, cupy.cuda.Event, cupy.cuda.get_elapsed_time)


def noise(*shape: int) -> Any:
    return cupy.asarray(reference.noise(*shape))


def _filter(function: Any, image: Any, *arguments: object, **options: object) -> Work:
    out = cupy.empty_like(image)
    return lambda: function(image, *arguments, output=out, mode="nearest", **options)


def _gauss5(size: Size) -> Work:
    taps = cupy.asarray([tap / 16 for tap in reference.BINOMIAL], dtype=cupy.float32)
    weights = (taps[:, None] * taps)[:, :, None]
    return _filter(ndimage.correlate, noise(size.height, size.width, 4), weights)


def _gauss19(size: Size) -> Work:
    image = noise(size.height, size.width).astype(cupy.float32)
    return _filter(ndimage.gaussian_filter, image, 3, truncate=3)


TASKS = {
    "mean3": lambda size: _filter(ndimage.uniform_filter, noise(size.height, size.width), 3),
    "median3": lambda size: _filter(ndimage.median_filter, noise(size.height, size.width), 3),
    "gauss5": _gauss5,
    "gauss19": _gauss19,
}
