"""OpenCV on the CPU, with its outputs allocated beforehand where it allows that."""

import cv2
import numpy as np

from reference import DEVIATION, HARRIS_K, MEAN, Array
from timers import THREADS, Work, time_on_cpu

VERSION = f"{cv2.__version__} on {THREADS} threads"
time = time_on_cpu
cv2.setNumThreads(THREADS)


def to_numpy(result: Array | list[Array]) -> Array:
    return np.concatenate(result) if isinstance(result, list) else result


def _mean3(image: Array) -> Work:
    out = np.empty_like(image)
    return lambda: cv2.blur(image, (3, 3), out, borderType=cv2.BORDER_REPLICATE)


def _median3(image: Array) -> Work:
    out = np.empty_like(image)
    return lambda: cv2.medianBlur(image, 3, out)


def _gaussian(image: Array, taps: int, sigma: float) -> Work:
    out = np.empty_like(image)
    return lambda: cv2.GaussianBlur(
        image, (taps, taps), sigma, out, borderType=cv2.BORDER_REPLICATE
    )


def _unsharp(image: Array) -> Work:
    blur, out = _gaussian(image, 7, 1), np.empty_like(image)
    return lambda: cv2.addWeighted(image, 2, blur(), -1, 0, out)


def _harris(image: Array) -> Work:
    out = np.empty(image.shape, np.float32)
    return lambda: cv2.cornerHarris(image, 3, 3, HARRIS_K, out, cv2.BORDER_REPLICATE)


def _preprocess(frames: Array) -> Work:
    """Does a little less than the row: 8-bit steps, BT.601, and one deviation for all channels."""
    height, width = frames.shape[1] * 2 // 3, frames.shape[2]
    rgb = np.empty((height, width, 3), np.uint8)
    half = np.empty((height // 2, width // 2, 3), np.uint8)
    mean = tuple(255 * level for level in MEAN)

    def prepare(frame: Array) -> object:
        cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, rgb)
        cv2.resize(rgb, (width // 2, height // 2), half, interpolation=cv2.INTER_AREA)
        return cv2.dnn.blobFromImage(half, scalefactor=1 / (255 * DEVIATION[0]), mean=mean)

    return lambda: [prepare(frame) for frame in frames]


TASKS = {
    "mean3": _mean3,
    "median3": _median3,
    "gauss5": lambda image: _gaussian(image, 5, 0),
    "gauss19": lambda image: _gaussian(image, 19, 3),
    "unsharp": _unsharp,
    "harris": _harris,
    "preprocess": _preprocess,
}
