"""CuPy's copy of scipy.ndimage."""

from typing import Any

import cupy
from cupyx.scipy import ndimage

from reference import BINOMIAL, Array
from timers import Work, time_on_gpu

VERSION = cupy.__version__
to_numpy = cupy.asnumpy


def time(work: Work) -> float:
    return time_on_gpu(work, cupy.cuda.Event, cupy.cuda.get_elapsed_time)


def _filter(function: Any, image: Array, *arguments: object, **options: object) -> Work:
    source = cupy.asarray(image)
    out = cupy.empty_like(source)
    return lambda: function(source, *arguments, output=out, mode="nearest", **options)


def _gauss5(image: Array) -> Work:
    taps = cupy.asarray([tap / 16 for tap in BINOMIAL], dtype=cupy.float32)
    return _filter(ndimage.correlate, image, (taps[:, None] * taps)[:, :, None])


def _unsharp(image: Array) -> Work:
    source = cupy.asarray(image)
    blurred, out = cupy.empty(source.shape, cupy.float32), cupy.empty_like(source)
    sharpen = cupy.ElementwiseKernel(
        "uint8 x, float32 blur", "uint8 y", "y = min(max(2.f * x - blur + .5f, 0.f), 255.f)"
    )

    def work() -> object:
        ndimage.gaussian_filter(source, (1, 1, 0), output=blurred, mode="nearest", truncate=3)
        return sharpen(source, blurred, out)

    return work


TASKS = {
    "mean3": lambda image: _filter(ndimage.uniform_filter, image, 3),
    "median3": lambda image: _filter(ndimage.median_filter, image, 3),
    "gauss5": _gauss5,
    "gauss19": lambda image: _filter(ndimage.gaussian_filter, image, 3, truncate=3),
    "unsharp": _unsharp,
}
