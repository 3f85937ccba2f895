"""NVIDIA's NPP, called through ctypes on CuPy's memory."""

import contextlib
import ctypes
import math
import os
import sys
from typing import Any

import cupy

from timers import Work

REPLICATE = 2
NEAREST, LINEAR, CUBIC, SUPER_SAMPLED, LANCZOS = 1, 2, 4, 8, 16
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
    parts = (
        "c",
        "if",
        "ig",
        "icc",
        "idei",
        "ial",
        "ist",
        "im",
        "itc",
    )  # The others need the first.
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
VERSION = _version()
CONTEXT = _default_stream()
ORIGIN = Pair(0, 0)


def _function(symbol: str) -> Any:
    for part in LIBRARIES:
        if hasattr(part, symbol):
            return getattr(part, symbol)
    raise NotImplementedError(symbol)


def bind(name: str, *arguments: Any) -> Work:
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


def making(out: Any, *steps: Work) -> Work:
    def work() -> object:
        for step in steps:
            step()
        return out

    return work


def scratch_for(
    query: str, *arguments: Any, last: tuple[int, ...] = (), context: bool = False
) -> Any:
    """Memory of the size that one of NPP's GetBufferSize functions asks for."""
    needed = ctypes.c_size_t()  # Some of them write an int, which is its low half.
    if context:
        bind(query, *arguments, ctypes.byref(needed), *last)()
    elif (status := _function(f"nppi{query}")(*arguments, ctypes.byref(needed))) < 0:
        raise RuntimeError(f"{query} returned {status}")
    return cupy.empty(max(needed.value, 1), cupy.uint8)


def size_of(image: Any) -> Pair:
    return Pair(image.shape[1], image.shape[0])


def addresses(planes: Any) -> Any:
    pointers = (ctypes.c_void_p * len(planes))(*(plane.data.ptr for plane in planes))
    pointers.planes = planes  # type: ignore[attr-defined]
    return pointers


def bordered(name: str, image: Any, out: Any, *window: Any) -> Work:
    return making(
        out, bind(name, image, size_of(image), ORIGIN, out, size_of(out), *window, REPLICATE)
    )


def variant(image: Any) -> str:
    """The end of a function's name, such as 8u_C3R."""
    samples = {"uint8": "8u", "uint16": "16u", "float16": "16f", "float32": "32f"}[image.dtype.name]
    return f"{samples}_C{image.shape[2] if image.ndim > 2 else 1}R"


def whole(image: Any) -> Rectangle:
    return Rectangle(ORIGIN, size_of(image))


def scaled(image: Any, out: Any, method: int) -> Work:
    source, target = ((one, size_of(one), whole(one)) for one in (image, out))
    return making(out, bind(f"Resize_{variant(image)}", *source, *target, method))


def median(image: Any, size: int) -> Work:
    window, anchor, kind = Pair(size, size), Pair(size // 2, size // 2), variant(image)
    query = f"FilterMedianBorderGetBufferSize_{kind}"
    room = scratch_for(query, size_of(image), window, last=(REPLICATE,), context=True)
    return bordered(
        f"FilterMedianBorder_{kind}", image, cupy.empty_like(image), window, anchor, room
    )


def harris(image: Any, k: float) -> Work:
    out, size = cupy.empty(image.shape, cupy.float32), size_of(image)
    room = scratch_for("FilterHarrisCornersBorderGetBufferSize", size)
    factors = ctypes.c_float(k), ctypes.c_float(1)
    settings = (SOBEL, MASK_3_BY_3, MASK_3_BY_3, *factors, REPLICATE, room)
    name = "FilterHarrisCornersBorder_8u32f_C1R"
    return making(out, bind(name, image, size, ORIGIN, out, size, *settings))


def unsharp(image: Any, sigma: float) -> Work:
    out = cupy.empty_like(image)
    numbers = [ctypes.c_float(number) for number in (math.ceil(3 * sigma), sigma, 1, 0)]
    room = scratch_for(f"FilterUnsharpGetBufferSize_{variant(image)}", *numbers[:2])
    name = f"FilterUnsharpBorder_{variant(image)}"
    return making(out, bind(name, image, ORIGIN, out, size_of(out), *numbers, REPLICATE, room))
