"""Makes the peers' inputs, and checks that what a peer is timed on is the row's job.

Peers round, scale and treat borders in their own ways, so a result need not equal the reference.
Away from the edge, it must correlate with it.
"""

import numpy as np

import reference
from reference import Array
from rows import Row, Size

LEAST_CORRELATION = 0.95
PATCH = 256  # The input repeats after this many pixels, and one repeat is checked.
MARGIN = 12


def input_for(row: Row, size: Size) -> Array:
    channels = {"rgb8": (3,), "rgba8": (4,)}.get(row.format, ())
    patch = reference.noise(PATCH, PATCH, *channels)
    if row.task in ("resize", "preprocess"):  # Some peers shrink without antialiasing.
        patch = reference.smoothed(patch)
    if row.format == "gray32f":
        patch = patch / np.float32(255)
    rows = size.height * 3 // 2 * size.frames if row.format == "nv12" else size.height
    repeats = (rows // PATCH + 1, size.width // PATCH + 1, *[1] * len(channels))
    image = np.ascontiguousarray(np.tile(patch, repeats)[:rows, : size.width])
    return image.reshape(size.frames, -1, size.width) if row.format == "nv12" else image


def correlation(one: Array, other: Array) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(one.ravel(), other.ravel())[0, 1]))


def check(row: Row, image: Array, result: Array) -> None:
    if row.format == "nv12":
        given, expected, made = image, row.expected(image[-1:])[0], result[-1]
        expected, made = (np.moveaxis(planes, 0, -1) for planes in (expected, made))
    else:
        given = image[:PATCH, :PATCH]
        expected = row.expected(given)
        made = result[: expected.shape[0], : expected.shape[1]].astype(np.float64)
    inner = (slice(MARGIN, -MARGIN),) * 2
    likeness = correlation(made[inner], expected[inner])
    if (result.shape, result.dtype) == (image.shape, image.dtype):
        # A sharpened image is much like its input, so the change must correlate too.
        likeness = min(likeness, correlation((made - given)[inner], (expected - given)[inner]))
    if likeness < LEAST_CORRELATION:
        raise ValueError(f"its result's correlation with the reference is only {likeness:.3f}")
