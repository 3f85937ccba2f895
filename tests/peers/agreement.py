"""The accuracy that docs/filters.md promises, as assertions."""

import numpy as np


def as_type(image, dtype):
    """An 8-bit image at the same levels in another type."""
    if dtype == np.uint16:
        return image.astype(np.uint16) * 257
    return image if dtype == np.uint8 else (image / 255).astype(dtype)


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_close(actual, expected, levels=1, bias=0.05):
    """For integer results, `expected` may be unrounded."""
    assert actual.shape == expected.shape
    if actual.dtype.kind == "f":
        limit = 1e-5 * max(1, np.abs(expected).max())
        np.testing.assert_allclose(actual, expected, rtol=0, atol=limit)
        return
    error = actual - np.floor(expected + 0.5).clip(0, np.iinfo(actual.dtype).max)
    assert np.abs(error).max() <= levels
    assert abs(error.mean()) < bias


def assert_decides_alike(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert expected.min() < expected.max()
    assert np.mean(actual != expected) < 0.001
