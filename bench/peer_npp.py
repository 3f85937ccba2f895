"""NVIDIA's NPP."""

import ctypes

import cupy

import npp
import peer_cupy
from npp import (
    LANCZOS,
    LINEAR,
    MASK_5_BY_5,
    Pair,
    addresses,
    bind,
    bordered,
    making,
    scaled,
    size_of,
)
from reference import DEVIATION, HARRIS_K, MEAN, Array, gaussian_taps, shrunk
from timers import Work

VERSION = f"{npp.VERSION} (its Lanczos does not antialias, so it does less than the resize row)"
time = peer_cupy.time
to_numpy = cupy.asnumpy


def _mean3(samples: Array) -> Work:
    image = cupy.asarray(samples)
    out = cupy.empty_like(image)
    return bordered("FilterBoxBorder_8u_C1R", image, out, Pair(3, 3), Pair(1, 1))


def _gauss5(samples: Array) -> Work:
    image = cupy.asarray(samples)
    return bordered("FilterGaussBorder_8u_C4R", image, cupy.empty_like(image), MASK_5_BY_5)


def _gauss19(samples: Array) -> Work:
    image = cupy.asarray(samples)
    between, out = cupy.empty_like(image), cupy.empty_like(image)
    taps = cupy.asarray(gaussian_taps(3, 9), dtype=cupy.float32)
    return making(
        out,
        bordered("FilterRowBorder_32f_C1R", image, between, taps, 19, 9),
        bordered("FilterColumnBorder_32f_C1R", between, out, taps, 19, 9),
    )


def _resize(samples: Array) -> Work:
    out = cupy.empty((shrunk(samples.shape[0]), shrunk(samples.shape[1]), 3), cupy.uint8)
    return scaled(cupy.asarray(samples), out, LANCZOS)


def _preprocess(samples: Array) -> Work:
    """Stacks the frames into one tall image, which spares NPP a launch for each."""
    frames, height, width = samples.shape[0], samples.shape[1] * 2 // 3, samples.shape[2]
    rows = height * frames
    parts = (samples[:, :height], samples[:, height:])
    nv12 = addresses([cupy.asarray(part.reshape(-1, width)) for part in parts])
    rgb = cupy.empty((rows, width, 3), cupy.uint8)
    half = cupy.empty((rows // 2, width // 2, 3), cupy.uint8)
    floats = cupy.empty(half.shape, cupy.float32)
    out = cupy.empty((3, frames, height // 2, width // 2), cupy.float32)
    planes = addresses(list(out))
    mean = (ctypes.c_float * 3)(*(255 * level for level in MEAN))
    scale = (ctypes.c_float * 3)(*(1 / (255 * level) for level in DEVIATION))
    return making(
        out.swapaxes(0, 1),
        bind("NV12ToRGB_709CSC_8u_P2C3R", nv12, width, rgb, size_of(rgb)),
        scaled(rgb, half, LINEAR),
        bind("Convert_8u32f_C3R", half, floats, size_of(half)),
        bind("SubC_32f_C3IR", mean, floats, size_of(half)),
        bind("MulC_32f_C3IR", scale, floats, size_of(half)),
        bind("Copy_32f_C3P3R", floats, planes, 4 * (width // 2), size_of(half)),
    )


TASKS = {
    "mean3": _mean3,
    "median3": lambda samples: npp.median(cupy.asarray(samples), 3),
    "gauss5": _gauss5,
    "gauss19": _gauss19,
    "unsharp": lambda samples: npp.unsharp(cupy.asarray(samples), 1),
    "harris": lambda samples: npp.harris(cupy.asarray(samples), HARRIS_K),
    "resize": _resize,
    "preprocess": _preprocess,
}
