"""The stencil rows written in Halide, and scheduled by its Adams2019 autoscheduler."""

import importlib.metadata
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np

from reference import BINOMIAL, HARRIS_K, Array, gaussian_taps
from timers import THREADS, Work, time_on_cpu

VERSION = f"{importlib.metadata.version('halide')} with Adams2019, on {THREADS} threads"
time = time_on_cpu
to_numpy = np.asarray
os.environ["HL_NUM_THREADS"] = str(THREADS)
hl.load_plugin(str(next(Path(hl.__file__).parent.glob("lib*/libautoschedule_adams2019.*"))))

X, Y = hl.Var("x"), hl.Var("y")


def _stage(value: Any) -> Any:
    function = hl.Func()
    function[X, Y] = value
    return function


def _separable(image: Any, taps: Sequence[float], step: int = 1) -> Any:
    """`step` is the distance between a row's pixels, in samples."""
    weights = [
        (index - len(taps) // 2, hl.f32(tap) if isinstance(tap, float) else tap)
        for index, tap in enumerate(taps)
    ]
    down = _stage(sum(image[X, Y + offset] * weight for offset, weight in weights))
    return sum(down[X + offset * step, Y] * weight for offset, weight in weights)


def _mean3(image: Any) -> Any:
    return hl.u8(_separable(_stage(hl.u16(image[X, Y])), (1, 1, 1)) / 9)


def _median3(image: Any) -> Any:
    def middle(a: Any, b: Any, c: Any) -> Any:
        return hl.max(hl.min(a, b), hl.min(hl.max(a, b), c))

    column = [image[X, Y + offset] for offset in (-1, 0, 1)]
    ranks = [_stage(pick(*column)) for pick in (hl.min, middle, hl.max)]
    lows, middles, highs = ([rank[X + offset, Y] for offset in (-1, 0, 1)] for rank in ranks)
    return middle(hl.max(*lows), middle(*middles), hl.min(*highs))


def _gauss5(image: Any) -> Any:
    return hl.u8((_separable(_stage(hl.u16(image[X, Y])), BINOMIAL, 4) + 128) >> 8)


def _unsharp(image: Any) -> Any:
    levels = _stage(hl.f32(image[X, Y]))
    sharp = 2 * levels[X, Y] - _separable(levels, gaussian_taps(1, 3), 4)
    return hl.u8(hl.clamp(sharp + hl.f32(0.5), 0, 255))


def _harris(image: Any) -> Any:
    wide = _stage(hl.i16(image[X, Y]))
    taps = ((-1, 1), (0, 2), (1, 1))
    dx = _stage(hl.f32(sum((wide[X + 1, Y + at] - wide[X - 1, Y + at]) * by for at, by in taps)))
    dy = _stage(hl.f32(sum((wide[X + at, Y + 1] - wide[X + at, Y - 1]) * by for at, by in taps)))
    products = (_stage(a[X, Y] * b[X, Y]) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    xx, yy, xy = (_separable(product, (1, 1, 1)) for product in products)
    return (xx * yy - xy * xy - hl.f32(HARRIS_K) * (xx + yy) * (xx + yy)) * hl.f32(3060.0**-4)


def _scheduled(definition: Callable[[Any], Any], image: Array, dtype: Any = None) -> Work:
    """Takes interleaved channels as one row of samples, which Halide vectorises best.

    The input is padded beforehand, so Halide is spared the borders.
    """
    reach = 9
    padded = np.pad(image, [(reach, reach)] * 2 + [(0, 0)] * (image.ndim - 2), mode="edge")
    source = hl.Buffer(padded.reshape(len(padded), -1))
    source.set_min([-reach * image[0, 0].size, -reach])
    out = np.empty(image.shape, dtype or image.dtype)
    target = hl.Buffer(out.reshape(len(out), -1))

    result = _stage(definition(source))
    result.set_estimates([(0, target.width()), (0, target.height())])
    pipeline = hl.Pipeline(result)
    machine = hl.get_jit_target_from_environment()
    scheduler = hl.AutoschedulerParams("Adams2019", {"parallelism": str(THREADS)})
    pipeline.apply_autoscheduler(machine, scheduler)
    pipeline.compile_jit(machine)

    def work(_kept: object = source) -> object:
        pipeline.realize(target)
        return out

    return work


TASKS = {
    "mean3": lambda image: _scheduled(_mean3, image),
    "median3": lambda image: _scheduled(_median3, image),
    "gauss5": lambda image: _scheduled(_gauss5, image),
    "gauss19": lambda image: _scheduled(lambda rows: _separable(rows, gaussian_taps(3, 9)), image),
    "unsharp": lambda image: _scheduled(_unsharp, image),
    "harris": lambda image: _scheduled(_harris, image, np.float32),
}
