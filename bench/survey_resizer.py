"""The Rust library fast_image_resize, through cykooz.resizer. It uses one core."""

from importlib.metadata import version
from typing import Any

import cykooz_resizer as resizer
import numpy as np

from reference import Array
from timers import Work, time_on_cpu

VERSION = f"cykooz.resizer {version('cykooz.resizer')}"
time = time_on_cpu
upload = np.asarray
KERNELS = {"bilinear": "bilinear", "bicubic": "catmull_rom", "lanczos": "lanczos3", "area": "box"}


def to_numpy(image: Any) -> Array:
    return np.frombuffer(image.get_buffer(), np.uint8).reshape(image.height, image.width, -1)


def _resize(image: Array, width: int, height: int, method: str = "bicubic") -> Work:
    if image.dtype != np.uint8 or image.ndim < 3 or method not in KERNELS:
        raise NotImplementedError
    pixels = resizer.PixelType[f"U8x{image.shape[2]}"]
    source = resizer.ImageData(image.shape[1], image.shape[0], pixels, image.tobytes())
    out = resizer.ImageData(width, height, pixels)
    algorithm = resizer.ResizeAlg.convolution(resizer.FilterType[KERNELS[method]])
    options, worker = resizer.ResizeOptions(algorithm, use_alpha=False), resizer.Resizer()

    def work() -> object:
        worker.resize(source, out, options)
        return out

    return work


FILTERS = {"resize": [_resize]}
STACKED = ()
