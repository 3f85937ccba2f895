"""NVIDIA's NPP, called through ctypes on CuPy's memory."""

import contextlib
import ctypes
import os
import sys
from typing import Any

import cupy

import peer_cupy
from reference import DEVIATION, HARRIS_K, MEAN, Array, gaussian_taps, shrunk
from timers import Work

REPLICATE = 2
LINEAR, LANCZOS = 2, 16
MASK_3_BY_3, MASK_5_BY_5 = 200, 201
SOBEL = 0


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class Rectangle(ctypes.Structure):
    _fields_ = (("origin", Pair), ("size", Pair))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_bytes_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


def _load() -> list[ctypes.CDLL]:
    homes = [os.environ.get("CUDA_HOME"), cupy.cuda.get_cuda_path(), "/usr/local/cuda"]
    folders = [f"{home}/{name}/" for home in homes if home for name in ("lib64", "lib")]
    folders += [f"{site}/nvidia/{name}/lib/" for site in sys.path for name in ("cu13", "npp")]
    parts = ("c", "if", "ig", "icc", "idei", "ial", "ist")  # The others need the first.
    for major in (13, 12):
        for folder in ["", *folders]:
            with contextlib.suppress(OSError):
                return [ctypes.CDLL(f"{folder}libnpp{part}.so.{major}") for part in parts]
    raise ImportError("its libraries were not found; set CUDA_HOME or pip install nvidia-npp")


def _version() -> str:
    function = LIBRARIES[0].nppGetLibVersion
    function.restype = ctypes.POINTER(ctypes.c_int)
    return ".".join(str(number) for number in function()[:3])


def _default_stream() -> StreamContext:
    card = cupy.cuda.runtime.getDeviceProperties(0)
    return StreamContext(
        multiprocessors=card["multiProcessorCount"],
        threads_per_multiprocessor=card["maxThreadsPerMultiProcessor"],
        threads_per_block=card["maxThreadsPerBlock"],
        shared_bytes_per_block=card["sharedMemPerBlock"],
        major=card["major"],
        minor=card["minor"],
    )


LIBRARIES = _load()
VERSION = f"{_version()} (its Lanczos does not antialias, so it does less than the resize row)"
CONTEXT = _default_stream()
ORIGIN = Pair(0, 0)
time = peer_cupy.time
to_numpy = cupy.asnumpy


def _function(symbol: str) -> Any:
    return next(getattr(part, symbol) for part in LIBRARIES if hasattr(part, symbol))


def _bind(name: str, *arguments: Any) -> Work:
    """An image among the arguments stands for its address and row stride, as NPP takes them."""
    symbol = f"nppi{name}_Ctx"
    function = _function(symbol)
    flat = []
    for argument in arguments:
        if isinstance(argument, cupy.ndarray):
            flat.append(ctypes.c_void_p(argument.data.ptr))
            flat += [argument.strides[0]] if argument.ndim > 1 else []
        else:
            flat.append(argument)

    def work() -> object:
        if (status := function(*flat, CONTEXT)) < 0:
            raise RuntimeError(f"{symbol} returned {status}")
        return arguments  # Holding them keeps their memory alive.

    return work


def _making(out: Any, *steps: Work) -> Work:
    def work() -> object:
        for step in steps:
            step()
        return out

    return work


def _scratch(query: str, *arguments: Any, last: tuple[int, ...] = (), context: bool = False) -> Any:
    """Memory of the size that one of NPP's GetBufferSize functions asks for."""
    needed = ctypes.c_size_t()  # Some of them write an int, which is its low half.
    if context:
        _bind(query, *arguments, ctypes.byref(needed), *last)()
    elif (status := _function(f"nppi{query}")(*arguments, ctypes.byref(needed))) < 0:
        raise RuntimeError(f"{query} returned {status}")
    return cupy.empty(max(needed.value, 1), cupy.uint8)


def _size(image: Any) -> Pair:
    return Pair(image.shape[1], image.shape[0])


def _addresses(planes: Any) -> Any:
    pointers = (ctypes.c_void_p * len(planes))(*(plane.data.ptr for plane in planes))
    pointers.planes = planes  # type: ignore[attr-defined]
    return pointers


def _bordered(name: str, image: Any, out: Any, *window: Any) -> Work:
    return _making(
        out, _bind(name, image, _size(image), ORIGIN, out, _size(out), *window, REPLICATE)
    )


def _scaled(image: Any, out: Any, method: int) -> Work:
    source, target = ((one, _size(one), Rectangle(ORIGIN, _size(one))) for one in (image, out))
    return _making(out, _bind("Resize_8u_C3R", *source, *target, method))


def _mean3(samples: Array) -> Work:
    image = cupy.asarray(samples)
    out = cupy.empty_like(image)
    return _bordered("FilterBoxBorder_8u_C1R", image, out, Pair(3, 3), Pair(1, 1))


def _median3(samples: Array) -> Work:
    image = cupy.asarray(samples)
    out = cupy.empty_like(image)
    query = "FilterMedianBorderGetBufferSize_8u_C1R"
    scratch = _scratch(query, _size(image), Pair(3, 3), last=(REPLICATE,), context=True)
    return _bordered("FilterMedianBorder_8u_C1R", image, out, Pair(3, 3), Pair(1, 1), scratch)


def _gauss5(samples: Array) -> Work:
    image = cupy.asarray(samples)
    return _bordered("FilterGaussBorder_8u_C4R", image, cupy.empty_like(image), MASK_5_BY_5)


def _gauss19(samples: Array) -> Work:
    image = cupy.asarray(samples)
    between, out = cupy.empty_like(image), cupy.empty_like(image)
    taps = cupy.asarray(gaussian_taps(3, 9), dtype=cupy.float32)
    return _making(
        out,
        _bordered("FilterRowBorder_32f_C1R", image, between, taps, 19, 9),
        _bordered("FilterColumnBorder_32f_C1R", between, out, taps, 19, 9),
    )


def _unsharp(samples: Array) -> Work:
    image = cupy.asarray(samples)
    out = cupy.empty_like(image)
    radius, sigma, weight, threshold = map(ctypes.c_float, (3, 1, 1, 0))
    scratch = _scratch("FilterUnsharpGetBufferSize_8u_C4R", radius, sigma)
    settings = (radius, sigma, weight, threshold, REPLICATE, scratch)
    name = "FilterUnsharpBorder_8u_C4R"
    return _making(out, _bind(name, image, ORIGIN, out, _size(out), *settings))


def _harris(samples: Array) -> Work:
    image = cupy.asarray(samples)
    out, size = cupy.empty(image.shape, cupy.float32), _size(image)
    scratch = _scratch("FilterHarrisCornersBorderGetBufferSize", size)
    k, scale = ctypes.c_float(HARRIS_K), ctypes.c_float(1)
    settings = (SOBEL, MASK_3_BY_3, MASK_3_BY_3, k, scale, REPLICATE, scratch)
    name = "FilterHarrisCornersBorder_8u32f_C1R"
    return _making(out, _bind(name, image, size, ORIGIN, out, size, *settings))


def _resize(samples: Array) -> Work:
    out = cupy.empty((shrunk(samples.shape[0]), shrunk(samples.shape[1]), 3), cupy.uint8)
    return _scaled(cupy.asarray(samples), out, LANCZOS)


def _preprocess(samples: Array) -> Work:
    """Stacks the frames into one tall image, which spares NPP a launch for each."""
    frames, height, width = samples.shape[0], samples.shape[1] * 2 // 3, samples.shape[2]
    rows = height * frames
    parts = (samples[:, :height], samples[:, height:])
    nv12 = _addresses([cupy.asarray(part.reshape(-1, width)) for part in parts])
    rgb = cupy.empty((rows, width, 3), cupy.uint8)
    half = cupy.empty((rows // 2, width // 2, 3), cupy.uint8)
    floats = cupy.empty(half.shape, cupy.float32)
    out = cupy.empty((3, frames, height // 2, width // 2), cupy.float32)
    planes = _addresses(list(out))
    mean = (ctypes.c_float * 3)(*(255 * level for level in MEAN))
    scale = (ctypes.c_float * 3)(*(1 / (255 * level) for level in DEVIATION))
    return _making(
        out.swapaxes(0, 1),
        _bind("NV12ToRGB_709CSC_8u_P2C3R", nv12, width, rgb, _size(rgb)),
        _scaled(rgb, half, LINEAR),
        _bind("Convert_8u32f_C3R", half, floats, _size(half)),
        _bind("SubC_32f_C3IR", mean, floats, _size(half)),
        _bind("MulC_32f_C3IR", scale, floats, _size(half)),
        _bind("Copy_32f_C3P3R", floats, planes, 4 * (width // 2), _size(half)),
    )


TASKS = {
    "mean3": _mean3,
    "median3": _median3,
    "gauss5": _gauss5,
    "gauss19": _gauss19,
    "unsharp": _unsharp,
    "harris": _harris,
    "resize": _resize,
    "preprocess": _preprocess,
}


def whole_image(chain: str, samples: Array) -> Work | None:
    """For whole_image.py. NPP's integral has 32 bits, so it writes half as much."""
    if samples.ndim > 2 or samples.itemsize > 1:
        return None
    image = cupy.asarray(samples)
    size = _size(image)
    first, second = cupy.empty(256, cupy.float64), cupy.empty(256, cupy.float64)
    if chain == "histogram":
        room = _scratch("HistogramEvenGetBufferSize_8u_C1R", size, 257, context=True)
        return _bind("HistogramEven_8u_C1R", image, size, first, 257, 0, 256, room)
    if chain == "stats":
        for_mean = _scratch("MeanStdDevGetBufferHostSize_8u_C1R", size, context=True)
        for_ends = _scratch("MinMaxGetBufferHostSize_8u_C1R", size, context=True)
        mean = _bind("Mean_StdDev_8u_C1R", image, size, for_mean, first, second)
        return _making(first, mean, _bind("MinMax_8u_C1R", image, size, first, second, for_ends))
    if chain == "integral":
        sums = cupy.empty((size.y + 1, size.x + 1), cupy.int32)
        return _bind("Integral_8u32s_C1R", image, sums, size, 0)
    if chain.startswith("canny"):
        room = _scratch("FilterCannyBorderGetBufferSize", size)
        source, out, l1_norm = (image, size, ORIGIN), cupy.empty_like(image), 1
        options = (SOBEL, MASK_3_BY_3, 51, 153, l1_norm, REPLICATE)
        return _bind("FilterCannyBorder_8u_C1R", *source, out, size, *options, room)
    return None
