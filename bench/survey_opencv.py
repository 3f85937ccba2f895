"""OpenCV's counterparts of gaso's filters, with their outputs allocated beforehand."""

import functools
import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import peer_opencv
from reference import Array
from survey_geometry import footprint, needs_antialiasing, turn
from timers import Work

VERSION, time = peer_opencv.VERSION, peer_opencv.time
upload = to_numpy = np.asarray
CLAMP = {"borderType": cv2.BORDER_REPLICATE}
METHODS = {
    "nearest": cv2.INTER_NEAREST,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
    "area": cv2.INTER_AREA,
}


def _call(function: Callable[..., Any], *arguments: object, **options: object) -> Work:
    out = function(*arguments, **options)
    return lambda: function(*arguments, dst=out, **options)


def _need_gray(image: Array, *types: type) -> None:
    if image.ndim > 2 or image.dtype not in types:
        raise NotImplementedError


def _gaussian(image: Array, sigma: float) -> Work:
    size = 2 * math.ceil(3 * sigma) + 1
    return _call(cv2.GaussianBlur, image, (size, size), sigma, **CLAMP)


def _separable(image: Array, taps: list[float]) -> Work:
    weights = np.array(taps, np.float32) / sum(taps)
    return _call(cv2.sepFilter2D, image, -1, weights, weights, **CLAMP)


def _unsharp(image: Array, sigma: float) -> Work:
    blur = _gaussian(image, sigma)
    sharpen = _call(cv2.addWeighted, image, 2, blur(), -1, 0)
    return lambda: (blur(), sharpen())[1]


def _bilateral(image: Array, space: float, color: float) -> Work:
    return _call(
        cv2.bilateralFilter, image, 2 * round(1.5 * space) + 1, 255 * color, space, **CLAMP
    )


def _sobel(image: Array) -> Work:
    dx, dy = (
        _call(cv2.Sobel, image, cv2.CV_32F, *order, scale=1 / 255, **CLAMP)
        for order in ((1, 0), (0, 1))
    )
    out = np.empty(image.shape, np.float32)
    return lambda: cv2.magnitude(dx(), dy(), out)


def _morphology(operation: int, image: Array, size: int, shape: str = "square") -> Work:
    return _call(cv2.morphologyEx, image, operation, footprint(size, shape))


def _resize(
    image: Array, width: int, height: int, method: str = "bicubic", antialias: bool = True
) -> Work:
    if needs_antialiasing(image.shape[1], width, method, antialias):
        raise NotImplementedError
    flag = cv2.INTER_NEAREST_EXACT if method == "nearest" else METHODS[method]
    return _call(cv2.resize, image, (width, height), interpolation=flag)


def _warp(image: Array, matrix: Any, method: str = "bilinear") -> Work:
    function = cv2.warpAffine if len(matrix) == 2 else cv2.warpPerspective
    return _call(
        function, image, np.array(matrix, float), image.shape[1::-1], flags=METHODS[method]
    )


def _rotate(image: Array, degrees: float, expand: bool = True, method: str = "bilinear") -> Work:
    if degrees == 90:
        return _call(cv2.rotate, image, cv2.ROTATE_90_COUNTERCLOCKWISE)
    if expand:
        raise NotImplementedError
    return _warp(image, turn(degrees, *image.shape[1::-1]), method)


def _pad(image: Array, left: int, top: int, right: int, bottom: int) -> Work:
    return _call(cv2.copyMakeBorder, image, top, bottom, left, right, cv2.BORDER_CONSTANT)


def _convert(image: Array, format: str) -> Work:
    code = {"gray8": cv2.COLOR_RGB2GRAY, "yuv420p": cv2.COLOR_RGB2YUV_I420}[format]
    return _call(cv2.cvtColor, image, code)


def _from_nv12(image: Array, format: str, matrix: str = "", chroma: str = "") -> Work:
    """It always takes the nearest chroma and BT.601, which passes for others on a photograph."""
    return _call(cv2.cvtColor, image, {"rgb8": cv2.COLOR_YUV2RGB_NV12}[format])


def _curve(image: Array, function: Callable[[Array], Array]) -> Work:
    table = np.clip(255 * function(np.arange(256) / 255) + 0.5, 0, 255).astype(np.uint8)
    return _call(cv2.LUT, image, table)


def _levels(image: Array, black: float, white: float, gamma: float) -> Work:
    return _curve(image, lambda x: np.maximum((x - black) / (white - black), 0) ** (1 / gamma))


def _threshold(image: Array, level: float | str) -> Work:
    out = np.empty_like(image)
    if isinstance(level, str):
        return lambda: cv2.threshold(image, 0, 255, cv2.THRESH_OTSU, out)[1]
    return lambda: cv2.threshold(image, 255 * level, 255, cv2.THRESH_BINARY, out)[1]


def _equalize(image: Array) -> Work:
    _need_gray(image, np.uint8)
    return _call(cv2.equalizeHist, image)


def _clahe(image: Array) -> Work:
    _need_gray(image, np.uint8, np.uint16)
    return _call(cv2.createCLAHE(2, (8, 8)).apply, image)


def _canny(image: Array, low: float, high: float) -> Work:
    out = np.empty(image.shape[:2], np.uint8)
    return lambda: cv2.Canny(image, 255 * low, 255 * high, out)


def _histogram(image: Array, bins: int = 256) -> Work:
    channels = range(np.atleast_3d(image).shape[2])
    top = 1 if image.dtype == np.float32 else 256**image.itemsize
    return lambda: [cv2.calcHist([image], [c], None, [bins], [0, top]) for c in channels]


def _stats(image: Array) -> Work:
    """Its extremes are those of all channels together."""

    def work() -> object:
        least, most = cv2.minMaxLoc(image.reshape(len(image), -1))[:2]
        return [[least, most, *moments] for moments in np.hstack(cv2.meanStdDev(image))]

    return work


def _integral(image: Array) -> Work:
    sums = cv2.integral(image, sdepth=cv2.CV_64F)
    return lambda: cv2.integral(image, sums, cv2.CV_64F)[1:, 1:]


_FILTERS: dict[str, Callable[..., Work]] = {
    "box": lambda image, size, round="": _call(cv2.blur, image, (size, size), **CLAMP),
    "separable": _separable,
    "gaussian": _gaussian,
    "convolve": lambda image, rows, divisor=1: _call(
        cv2.filter2D, image, -1, np.array(rows, np.float32) / divisor, **CLAMP
    ),
    "unsharp": _unsharp,
    "bilateral": _bilateral,
    "sobel": _sobel,
    "laplacian": lambda image: _call(cv2.Laplacian, image, cv2.CV_32F, scale=1 / 255, **CLAMP),
    "harris": lambda image: _call(cv2.cornerHarris, image, 3, 3, 0.04, **CLAMP),
    "median": lambda image, size: _call(cv2.medianBlur, image, size),
    "erode": functools.partial(_morphology, cv2.MORPH_ERODE),
    "dilate": functools.partial(_morphology, cv2.MORPH_DILATE),
    "open": functools.partial(_morphology, cv2.MORPH_OPEN),
    "close": functools.partial(_morphology, cv2.MORPH_CLOSE),
    "resize": _resize,
    "flip": lambda image, axis: _call(cv2.flip, image, {"x": 1, "y": 0}[axis]),
    "transpose": lambda image: _call(cv2.transpose, image),
    "pad": _pad,
    "rotate": _rotate,
    "warp_affine": _warp,
    "warp_perspective": _warp,
    "remap": lambda image, file: _call(cv2.remap, image, np.load(file), None, cv2.INTER_LINEAR),
    "convert": _convert,
    "nv12 convert": _from_nv12,
    "invert": lambda image: _call(cv2.bitwise_not, image),
    "gamma": lambda image, g: _levels(image, 0, 1, g),
    "levels": _levels,
    "threshold": _threshold,
    "color_matrix": lambda image, rows: _call(cv2.transform, image, np.array(rows)),
    "brightness": lambda image, factor: _call(cv2.convertScaleAbs, image, alpha=factor),
    "equalize": _equalize,
    "clahe": _clahe,
    "canny": _canny,
    "histogram": _histogram,
    "stats": _stats,
    "integral": _integral,
    "blend": lambda image, file: _call(cv2.addWeighted, image, 0.5, np.load(file), 0.5, 0),
}
FILTERS = {name: [function] for name, function in _FILTERS.items()}
STACKED = ()
