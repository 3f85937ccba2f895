"""What each row should compute, in float64, and the constants that peers share with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BINOMIAL = (1, 4, 6, 4, 1)
HARRIS_K = 0.04
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


def noise(*shape: int) -> Array:
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def gaussian_taps(sigma: float, radius: int) -> list[float]:
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return [float(tap) for tap in taps / taps.sum()]


def bt709_to_rgb(y: Any, u: Any, v: Any) -> list[Any]:
    """From limited-range samples to unclamped levels, for any library's float arrays."""
    red_share, blue_share = 0.2126, 0.0722
    luma = (y - 16) / 219
    red = luma + 2 * (1 - red_share) * (v - 128) / 224
    blue = luma + 2 * (1 - blue_share) * (u - 128) / 224
    green = (luma - red_share * red - blue_share * blue) / (1 - red_share - blue_share)
    return [red, green, blue]


def _neighbours(image: Array, axis: int, radius: int) -> list[Array]:
    places = np.arange(image.shape[axis])
    return [image.take(places + step, axis, mode="clip") for step in range(-radius, radius + 1)]


def _separable(image: Array, taps: Sequence[float]) -> Array:
    result: Array = image.astype(np.float64)
    for axis in (0, 1):
        shifted = _neighbours(result, axis, len(taps) // 2)
        result = np.sum([tap * part for tap, part in zip(taps, shifted, strict=True)], axis=0)
    return result


def smoothed(image: Array) -> Array:
    """Noise without its finest detail, at much the same contrast."""
    blurred = _separable(image, gaussian_taps(3, 9))
    return _to_levels(128 + 6 * (blurred - 128)).astype(np.uint8)


def _to_levels(image: Array) -> Array:
    return np.asarray(np.floor(image + 0.5).clip(0, 255))


def mean3_down(image: Array) -> Array:
    return _separable(image, (1, 1, 1)) // 9


def mean3(image: Array) -> Array:
    return _to_levels(_separable(image, (1, 1, 1)) / 9)


def median3(image: Array) -> Array:
    window = [part for rows in _neighbours(image, 0, 1) for part in _neighbours(rows, 1, 1)]
    return np.asarray(np.median(window, axis=0))


def gauss5(image: Array) -> Array:
    return _to_levels(_separable(image, BINOMIAL) / 256)


def gauss19(image: Array) -> Array:
    return _separable(image, gaussian_taps(3, 9))


def unsharp(image: Array) -> Array:
    return _to_levels(2.0 * image - _separable(image, gaussian_taps(1, 3)))


def harris(image: Array) -> Array:
    def gradient(axis: int) -> Array:
        before, _, after = _neighbours(image / 255, axis, 1)
        one, middle, other = _neighbours(after - before, 1 - axis, 1)
        return np.asarray((one + 2 * middle + other) / 12)

    dx, dy = gradient(1), gradient(0)
    xx, yy, xy = (_separable(product, (1, 1, 1)) for product in (dx * dx, dy * dy, dx * dy))
    return np.asarray(xx * yy - xy * xy - HARRIS_K * (xx + yy) ** 2)


def shrunk(extent: int) -> int:
    """The size that the resize row makes of this one."""
    return extent * 3 // 8


def _lanczos_weights(extent: int) -> Array:
    scale = extent / shrunk(extent)
    centres = (np.arange(shrunk(extent)) + 0.5) * scale
    distance = (np.arange(extent) + 0.5 - centres[:, None]) / scale
    weights = np.sinc(distance) * np.sinc(distance / 3) * (abs(distance) < 3)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def resize(image: Array) -> Array:
    down, across = (_lanczos_weights(extent) for extent in image.shape[:2])
    planes = down @ image.transpose(2, 0, 1).astype(np.float64) @ across.T
    return _to_levels(planes.transpose(1, 2, 0))


def preprocess(nv12: Array) -> Array:
    """Takes frames whose rows of chroma follow their rows of luma."""
    frames, rows, width = nv12.shape
    height = rows * 2 // 3
    samples = nv12.astype(np.float64)
    u, v = (samples[:, height:, first::2].repeat(2, 1).repeat(2, 2) for first in (0, 1))
    rgb = np.stack(bt709_to_rgb(samples[:, :height], u, v), axis=1).clip(0, 1)
    half = rgb.reshape(frames, 3, height // 2, 2, width // 2, 2).mean(axis=(3, 5))
    return np.asarray((half - np.reshape(MEAN, (3, 1, 1))) / np.reshape(DEVIATION, (3, 1, 1)))
