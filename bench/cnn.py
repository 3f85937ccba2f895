"""What cnn.glsl should compute, in float64, with the weights read from that file."""

import re
from pathlib import Path

import numpy as np

from reference import Array

TERM = re.compile(r"^  (RGB|POS|NEG)\((.*), mat(?:3x)?4\((.*)\)\);$", re.MULTILINE)


def _terms(code: str) -> list[tuple[str, str, Array]]:
    """The macro, the place that it reads, and weights with a row for each channel read."""
    return [
        (macro, place, np.array(weights.split(","), np.float64).reshape(-1, 4))
        for macro, place, weights in TERM.findall(code)
    ]


def _activated(macro: str, image: Array) -> Array:
    if macro == "RGB":
        return image[..., :3]
    return np.asarray(np.maximum(image if macro == "POS" else -image, 0))


def _shifted(image: Array, axis: int, step: int) -> Array:
    return image.take(np.arange(image.shape[axis]) + step, axis, mode="clip")


def _as_halves(image: Array) -> Array:
    return image.astype(np.float16).astype(np.float64)


def _layer(image: Array, code: str) -> Array:
    total = np.zeros((*image.shape[:2], 4))
    for macro, place, weights in _terms(code):
        x, y = map(int, place.split(","))
        total += _activated(macro, _shifted(_shifted(image, 0, y), 1, x)) @ weights
    return _as_halves(total / 4096)


def _doubled(image: Array, axis: int) -> Array:
    pair = [0.75 * image + 0.25 * _shifted(image, axis, step) for step in (-1, 1)]
    shape = [2 * side if index == axis else side for index, side in enumerate(image.shape)]
    return np.stack(pair, axis + 1).reshape(shape)


def upscaled(image: Array) -> Array:
    _, *passes, mix, _ = Path(__file__).with_suffix(".glsl").read_text().split("//!DESC")
    layers = [image.astype(np.float64)]
    for code in passes:
        layers.append(_layer(layers[-1], code))
    height, width, _ = image.shape
    mixed = np.zeros((height, width, 4))
    for macro, place, weights in _terms(mix):
        mixed += _activated(macro, layers[1 + int(place[len("layer")])]) @ weights
    details = _as_halves(mixed / 8192).reshape(height, width, 2, 2).swapaxes(1, 2)
    result = _doubled(_doubled(layers[0], 0), 1) + details.reshape(2 * height, 2 * width, 1)
    result[..., 3] = 1
    return result
