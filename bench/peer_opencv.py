"""OpenCV on the CPU, with its outputs allocated beforehand where it allows that."""

import cv2
import numpy as np

from reference import DEVIATION, MEAN, Array, noise
from rows import Size
from timers import THREADS, Work, time_on_cpu

VERSION = f"{cv2.__version__} on {THREADS} threads"
time = time_on_cpu
cv2.setNumThreads(THREADS)


def _mean3(size: Size) -> Work:
    image = noise(size.height, size.width)
    out = np.empty_like(image)
    return lambda: cv2.blur(image, (3, 3), out, borderType=cv2.BORDER_REPLICATE)


def _median3(size: Size) -> Work:
    image = noise(size.height, size.width)
    out = np.empty_like(image)
    return lambda: cv2.medianBlur(image, 3, out)


def _gaussian(image: Array, taps: int, sigma: float) -> Work:
    out = np.empty_like(image)
    return lambda: cv2.GaussianBlur(
        image, (taps, taps), sigma, out, borderType=cv2.BORDER_REPLICATE
    )


def _preprocess(size: Size) -> Work:
    """Does a little less than the row: 8-bit steps, BT.601, and one deviation for all channels."""
    frames = noise(size.frames, size.height * 3 // 2, size.width)
    rgb = np.empty((size.height, size.width, 3), np.uint8)
    half = np.empty((size.height // 2, size.width // 2, 3), np.uint8)
    mean = tuple(255 * level for level in MEAN)

    def prepare(frame: Array) -> object:
        cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, rgb)
        cv2.resize(rgb, (size.width // 2, size.height // 2), half, interpolation=cv2.INTER_AREA)
        return cv2.dnn.blobFromImage(half, scalefactor=1 / (255 * DEVIATION[0]), mean=mean)

    return lambda: [prepare(frame) for frame in frames]


TASKS = {
    "mean3": _mean3,
    "median3": _median3,
    "gauss5": lambda size: _gaussian(noise(size.height, size.width, 4), 5, 0),
    "gauss19": lambda size: _gaussian(noise(size.height, size.width) / np.float32(255), 19, 3),
    "preprocess": _preprocess,
}
