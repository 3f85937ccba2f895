"""NVIDIA's CV-CUDA, on CuPy's memory. It has no unsharp mask and no Harris response."""

from collections.abc import Callable
from typing import Any

import cupy
import cvcuda

from reference import DEVIATION, MEAN, Array, shrunk
from timers import Work, time_on_gpu

VERSION = cvcuda.__version__
STREAM = cvcuda.Stream()
REPLICATE = cvcuda.Border.REPLICATE


def time(work: Work) -> float:
    with cupy.cuda.ExternalStream(STREAM.handle):
        return time_on_gpu(work, cupy.cuda.Event, cupy.cuda.get_elapsed_time)


def to_numpy(result: Any) -> Any:
    STREAM.sync()
    return cupy.asnumpy(result)


def _tensor(array: Any, layout: str = "NHWC") -> Any:
    cupy.cuda.Device().synchronize()
    shape = array.shape if array.ndim == 4 else (1, *array.shape[:2], -1)
    return cvcuda.as_tensor(array.reshape(shape), layout)


def _filter(
    function: Callable[..., Any], image: Array, shape: tuple[int, ...] = (), **options: object
) -> Work:
    out = cupy.empty(shape or image.shape, image.dtype)
    source, target = _tensor(cupy.asarray(image)), _tensor(out)

    def work() -> object:
        function(target, source, **options, stream=STREAM)
        return out

    return work


def _gaussian(image: Array, taps: int, sigma: float) -> Work:
    window = {"kernel_size": (taps, taps), "sigma": (sigma, sigma), "border": REPLICATE}
    return _filter(cvcuda.gaussian_into, image, (), **window)


def _resize(image: Array) -> Work:
    shape = (shrunk(image.shape[0]), shrunk(image.shape[1]), 3)
    lanczos = cvcuda.Interp.LANCZOS
    return _filter(cvcuda.hq_resize_into, image, shape, antialias=True, interpolation=lanczos)


def _preprocess(frames: Array) -> Work:
    """Does a little less than the row: 8-bit RGB, and one mean and deviation for all channels."""
    count, height, width = frames.shape[0], frames.shape[1] * 2 // 3, frames.shape[2]
    nv12 = _tensor(cupy.asarray(frames)[..., None])
    rgb = _tensor(cupy.empty((count, height, width, 3), cupy.uint8))
    out = cupy.empty((count, 3, height // 2, width // 2), cupy.float32)
    planes = _tensor(out, "NCHW")
    code, matrix = cvcuda.ColorConversion.YUV2RGB_NV12, cvcuda.ColorSpec.BT709
    levels = {"scale": 1 / (255 * DEVIATION[1]), "offset": -MEAN[1] / DEVIATION[1]}

    def work() -> object:
        cvcuda.advcvtcolor_into(rgb, nv12, code, matrix, stream=STREAM)
        half, linear = (width // 2, height // 2), cvcuda.Interp.LINEAR
        cvcuda.resize_crop_convert_reformat_into(
            planes, rgb, half, linear, (0, 0), **levels, stream=STREAM
        )
        return out

    return work


TASKS = {
    "mean3": lambda image: _filter(
        cvcuda.averageblur_into, image, kernel_size=(3, 3), border=REPLICATE
    ),
    "median3": lambda image: _filter(cvcuda.median_blur_into, image, ksize=(3, 3)),
    "gauss5": lambda image: _gaussian(image, 5, 1.1),
    "gauss19": lambda image: _gaussian(image, 19, 3),
    "resize": _resize,
    "preprocess": _preprocess,
}
