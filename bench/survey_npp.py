"""NPP's counterparts of gaso's filters. Where it has two ways, the faster one counts."""

import ctypes
import functools
import math
import os
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

import npp
import peer_cupy
from npp import (
    MASK_3_BY_3,
    ORIGIN,
    REPLICATE,
    SOBEL,
    Pair,
    addresses,
    bind,
    bordered,
    making,
    scratch_for,
    size_of,
    variant,
    whole,
)
from reference import gaussian_taps
from survey_geometry import footprint, needs_antialiasing, turn
from timers import Work

VERSION, time = npp.VERSION, peer_cupy.time
upload, to_numpy = cupy.asarray, cupy.asnumpy
METHODS = {
    "nearest": npp.NEAREST,
    "bilinear": npp.LINEAR,
    "bicubic": npp.CUBIC,
    "lanczos": npp.LANCZOS,
    "area": npp.SUPER_SAMPLED,
}
L1_NORM, L2_NORM, GREATER, ALPHA_PLUS = 1, 2, 4, 5


def _array(kind: Any, numbers: Any) -> Any:
    flat = np.ravel(numbers).tolist()
    return (kind * len(flat))(*flat)


def _channels(image: Any) -> int:
    return int(image.shape[2]) if image.ndim > 2 else 1


def _square(size: int) -> tuple[Pair, Pair]:
    return Pair(size, size), Pair(size // 2, size // 2)


def _window(name: str, image: Any, *settings: Any) -> Work:
    return bordered(f"{name}_{variant(image)}", image, cupy.empty_like(image), *settings)


def _plain(name: str, image: Any, out: Any, *settings: Any) -> Work:
    return making(out, bind(name, image, out, size_of(image), *settings))


def _box(image: Any, size: int, round: str = "") -> Work:
    return _window("FilterBoxBorder", image, *_square(size))


def _box_by_sums(image: Any, size: int, round: str = "") -> Work:
    out, area = cupy.empty_like(image), size_of(image)
    room = scratch_for("FilterBoxBorderAdvancedGetDeviceBufferSize", area, _channels(image))
    name = f"FilterBoxBorderAdvanced_{variant(image)}"
    return making(out, bind(name, image, area, ORIGIN, out, area, *_square(size), REPLICATE, room))


def _separable(image: Any, taps: Any) -> Work:
    weights = cupy.asarray(np.array(taps) / np.sum(taps), dtype=cupy.float32)
    kind = "" if image.dtype == cupy.float32 else "32f"
    between, out = cupy.empty_like(image), cupy.empty_like(image)
    line = (weights, len(taps), len(taps) // 2)
    return making(
        out,
        bordered(f"FilterRowBorder{kind}_{variant(image)}", image, between, *line),
        bordered(f"FilterColumnBorder{kind}_{variant(image)}", between, out, *line),
    )


def _gaussian_in_two_passes(image: Any, sigma: float) -> Work:
    return _separable(image, gaussian_taps(sigma, math.ceil(3 * sigma)))


def _gaussian(image: Any, sigma: float) -> Work:
    if sigma > 5:  # Its time grows with the window's area.
        raise NotImplementedError
    taps = cupy.asarray(gaussian_taps(sigma, math.ceil(3 * sigma)), dtype=cupy.float32)
    return _window("FilterGaussAdvancedBorder", image, len(taps), taps)


def _convolve(image: Any, rows: list[list[int]], divisor: int = 1) -> Work:
    flipped = cupy.asarray(np.ravel(rows)[::-1].astype(np.int32))
    return _window("FilterBorder", image, flipped, *_square(len(rows)), divisor)


def _bilateral(image: Any, space: float, color: float) -> Work:
    """Its window is square, and each channel has weights of its own."""
    variances = map(ctypes.c_float, ((255 * color / _channels(image)) ** 2, space**2))
    return _window("FilterBilateralGaussBorder", image, round(1.5 * space), 1, *variances)


def _sobel(image: Any) -> Work:
    """Its result has 16 bits, so it writes half as much."""
    out, area, nowhere = cupy.empty(image.shape, cupy.int16), size_of(image), (None, 0)
    results = (*nowhere, *nowhere, out, *nowhere)
    name, settings = "GradientVectorSobelBorder_8u16s_C1R", (MASK_3_BY_3, L2_NORM, REPLICATE)
    return making(out, bind(name, image, area, ORIGIN, *results, area, *settings))


def _extreme(name: str, image: Any, size: int, shape: str = "square") -> Work:
    if shape != "square":
        raise NotImplementedError
    return _window(name, image, *_square(size))


def _masked(name: str, image: Any, size: int, shape: str = "square") -> Work:
    settings = [cupy.asarray(footprint(size, shape).ravel()), *_square(size)]
    if name.startswith("Morph"):
        settings.append(scratch_for(f"MorphGetBufferSize_{variant(image)}", size_of(image)))
    return _window(name, image, *settings)


def _resize(
    image: Any, width: int, height: int, method: str = "bicubic", antialias: bool = True
) -> Work:
    if needs_antialiasing(image.shape[1], width, method, antialias):
        raise NotImplementedError
    out = cupy.empty((height, width, *image.shape[2:]), image.dtype)
    return npp.scaled(image, out, METHODS[method])


def _warp_source(image: Any) -> tuple[Any, ...]:
    """Warps take the size between the address and the stride."""
    return image.ravel(), size_of(image), image.strides[0], whole(image)


def _warp(image: Any, matrix: Any, method: str = "bilinear", out: Any = None) -> Work:
    """It does not write the fill."""
    out = cupy.zeros_like(image) if out is None else out
    name = f"Warp{'Affine' if len(matrix) == 2 else 'Perspective'}_{variant(image)}"
    settings = (_array(ctypes.c_double, matrix), METHODS[method])
    return making(out, bind(name, *_warp_source(image), out, whole(out), *settings))


def _turned(image: Any) -> Any:
    return cupy.zeros((image.shape[1], image.shape[0], *image.shape[2:]), image.dtype)


def _rotate(image: Any, degrees: float, expand: bool = True, method: str = "bilinear") -> Work:
    if degrees == 90:
        return _warp(image, [[0, 1, 0], [-1, 0, image.shape[1] - 1]], "nearest", _turned(image))
    if expand:
        raise NotImplementedError
    return _warp(image, turn(degrees, image.shape[1], image.shape[0]), method)


@functools.cache
def _maps(file: str) -> list[Any]:
    return [cupy.asarray(np.ascontiguousarray(part)) for part in np.moveaxis(np.load(file), 2, 0)]


def _remap(image: Any, file: str) -> Work:
    out = cupy.zeros_like(image)
    maps = _maps(os.path.abspath(file))
    name = f"Remap_{variant(image)}"
    return making(out, bind(name, *_warp_source(image), *maps, out, size_of(out), npp.LINEAR))


def _flip(image: Any, axis: str) -> Work:
    return _plain(f"Mirror_{variant(image)}", image, cupy.empty_like(image), int(axis == "x"))


def _crop(image: Any, x: int, y: int, width: int, height: int) -> Work:
    window = image[y : y + height, x : x + width]
    return _plain(f"Copy_{variant(image)}", window, cupy.empty(window.shape, image.dtype))


def _pad(image: Any, left: int, top: int, right: int, bottom: int) -> Work:
    out = cupy.empty((image.shape[0] + top + bottom, image.shape[1] + left + right, 3), cupy.uint8)
    settings = (top, left, _array(ctypes.c_uint8, [0, 0, 0]))
    name = "CopyConstBorder_8u_C3R"
    return making(out, bind(name, image, size_of(image), out, size_of(out), *settings))


def _cast(image: Any, type: str) -> Work:
    out = cupy.empty(image.shape, {"f32": cupy.float32}[type])
    return _plain("Scale_8u32f_C3R", image, out, ctypes.c_float(0), ctypes.c_float(1))


def _convert(image: Any, format: str) -> Work:
    height, width = image.shape[:2]
    if format == "gray8":
        return _plain("RGBToGray_8u_C3C1R", image, cupy.empty((height, width), cupy.uint8))
    out = cupy.empty((height * 3 // 2, width), cupy.uint8)
    planes = addresses([out, *out[height:].reshape(2, -1)])
    strides = _array(ctypes.c_int, [width, width // 2, width // 2])
    return making(out, bind("RGBToYCbCr420_8u_C3P3R", image, planes, strides, size_of(image)))


def _from_nv12(image: Any, format: str, matrix: str = "bt709", chroma: str = "") -> Work:
    """It always takes the nearest chroma."""
    height, width = len(image) * 2 // 3, image.shape[1]
    out = cupy.empty((height, width, {"rgb8": 3}[format]), cupy.uint8)
    name = f"NV12ToRGB{'_709CSC' if matrix == 'bt709' else ''}_8u_P2C3R"
    return making(out, bind(name, addresses([image, image[height:]]), width, out, size_of(out)))


def _planar(image: Any) -> Work:
    out = cupy.empty((3, *image.shape[:2]), cupy.uint8)
    planes = (addresses(list(out)), image.shape[1])
    return making(out, bind("Copy_8u_C3P3R", image, *planes, size_of(image)))


def _levels(image: Any, black: float, white: float, gamma: float) -> Work:
    levels = np.clip((np.arange(256) / 255 - black) / (white - black), 0, 1) ** (1 / gamma)
    tables = addresses([cupy.asarray((255 * levels + 0.5).astype(np.uint8))] * 3)
    return _plain("LUTPalette_8u_C3R", image, cupy.empty_like(image), tables, 8)


def _gamma(image: Any, g: float) -> Work:
    return _levels(image, 0, 1, g)


def _invert(image: Any) -> Work:
    return _plain(f"Not_{variant(image)}", image, cupy.empty_like(image))


def _threshold(image: Any, level: float | str) -> Work:
    if isinstance(level, str):
        raise NotImplementedError
    out = cupy.empty_like(image)
    return making(out, bind("CompareC_8u_C1R", image, int(255 * level), out, size_of(out), GREATER))


def _color_matrix(image: Any, rows: list[list[float]]) -> Work:
    twist = _array(ctypes.c_float, [[*row, 0] for row in rows])
    return _plain("ColorTwist32f_8u_C3R", image, cupy.empty_like(image), twist)


def _blend(image: Any, file: str) -> Work:
    other, out = cupy.asarray(np.load(file)), cupy.empty_like(image)
    name = "AlphaCompC_8u_C3R"
    return making(out, bind(name, image, 128, other, 127, out, size_of(out), ALPHA_PLUS))


def _canny(image: Any, low: float, high: float) -> Work:
    out, area = cupy.empty_like(image), size_of(image)
    room = scratch_for("FilterCannyBorderGetBufferSize", area)
    settings = (SOBEL, MASK_3_BY_3, int(255 * low), int(255 * high), L1_NORM, REPLICATE, room)
    name = f"FilterCannyBorder_{variant(image)}"
    return making(out, bind(name, image, area, ORIGIN, out, area, *settings))


def _histogram(image: Any, bins: int = 256) -> Work:
    area, kind, channels = size_of(image), variant(image), _channels(image)
    counts = cupy.empty((channels, bins), cupy.int32)
    limits: list[Any] = [bins + 1, 0, 256**image.itemsize]
    if channels > 1:
        limits = [_array(ctypes.c_int, [limit] * channels) for limit in limits]
    room = scratch_for(f"HistogramEvenGetBufferSize_{kind}", area, limits[0], context=True)
    out = addresses(list(counts)) if channels > 1 else counts[0]
    return making(counts, bind(f"HistogramEven_{kind}", image, area, out, *limits, room))


def _stats(image: Any) -> Work:
    area, kind, channels = size_of(image), variant(image), _channels(image)
    one_channel = kind.replace("C3R", "C3CR")
    least, most = (cupy.empty(channels, image.dtype) for _ in range(2))
    mean, deviation = (cupy.empty(channels, cupy.float64) for _ in range(2))
    room = scratch_for(f"MinMaxGetBufferHostSize_{kind}", area, context=True)
    steps = [bind(f"MinMax_{kind}", image, area, least, most, room)]
    room = scratch_for(f"MeanStdDevGetBufferHostSize_{one_channel}", area, context=True)
    for c in range(channels):
        source = (image, area, c + 1) if channels > 1 else (image, area)
        steps.append(bind(f"Mean_StdDev_{one_channel}", *source, room, mean[c:], deviation[c:]))
    return making(
        [[part[c] for part in (least, most, mean, deviation)] for c in range(channels)], *steps
    )


def _integral(image: Any) -> Work:
    """Its sums have 32 bits, so it writes half as much."""
    if variant(image) != "8u_C1R":
        raise NotImplementedError
    sums = cupy.empty((image.shape[0] + 1, image.shape[1] + 1), cupy.int32)
    return making(sums[1:, 1:], bind("Integral_8u32s_C1R", image, sums, size_of(image), 0))


_Ways = dict[str, list[Callable[..., Work]]]
_ON_A_TALL_IMAGE: _Ways = {
    "box": [_box, _box_by_sums],
    "separable": [_separable],
    "gaussian": [_gaussian, _gaussian_in_two_passes],
    "convolve": [_convolve],
    "unsharp": [npp.unsharp],
    "bilateral": [_bilateral],
    "sobel": [_sobel],
    "harris": [lambda image: npp.harris(image, 0.04)],
    "erode": [
        functools.partial(_extreme, "FilterMinBorder"),
        functools.partial(_masked, "ErodeBorder"),
    ],
    "dilate": [
        functools.partial(_extreme, "FilterMaxBorder"),
        functools.partial(_masked, "DilateBorder"),
    ],
    "open": [functools.partial(_masked, "MorphOpenBorder")],
    "close": [functools.partial(_masked, "MorphCloseBorder")],
    "resize": [_resize],
    "flip": [_flip],
    "cast": [_cast],
    "invert": [_invert],
    "gamma": [_gamma],
    "levels": [_levels],
    "threshold": [_threshold],
    "color_matrix": [_color_matrix],
}
_ON_EACH_FRAME: _Ways = {
    "median": [npp.median],
    "crop": [_crop],
    "transpose": [lambda image: _plain(f"Transpose_{variant(image)}", image, _turned(image))],
    "pad": [_pad],
    "rotate": [_rotate],
    "warp_affine": [_warp],
    "warp_perspective": [_warp],
    "remap": [_remap],
    "convert": [_convert],
    "nv12 convert": [_from_nv12],
    "planar": [_planar],
    "blend": [_blend],
    "canny": [_canny],
    "histogram": [_histogram],
    "stats": [_stats],
    "integral": [_integral],
}
FILTERS = _ON_A_TALL_IMAGE | _ON_EACH_FRAME
STACKED = [way for ways in _ON_A_TALL_IMAGE.values() for way in ways]
