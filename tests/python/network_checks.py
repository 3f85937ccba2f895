"""What the tests of `network` share. They compare it with ONNX Runtime."""

import os
from pathlib import Path

import numpy as np
import pytest

import gaso

pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

import network_models as models
import network_peers as peers
from network_models import Graph

ROOT = Path(__file__).parents[2]
HAS_CUDA = any(item.name == "cuda" and not item.problem for item in gaso.devices())
EFFORT = int(os.environ.get("GASO_TEST_EFFORT", "1"))
REFUSAL = (gaso.Error, ValueError)


def picture(width, height, channels=3):
    return np.random.default_rng(width).random((height, width, channels), np.float32)


def network(model, **options):
    Path("model.onnx").write_bytes(model.SerializeToString())
    return gaso.network("model.onnx", **options)


def expected(model, image):
    planes = np.ascontiguousarray(image.transpose(2, 0, 1)[None])
    return peers.onnx_runtime(model, planes, optimise=False)()[0].transpose(1, 2, 0)


def assert_close(found, wanted):
    assert found.shape == wanted.shape
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4, equal_nan=False)


def check(model, *sizes, like=None):
    """On the CPU, and on CUDA too where there is one."""
    pipeline = network(model)
    for width, height in sizes or [(23, 14)]:
        image = picture(width, height, peers.layout_of(model)[0])
        found = pipeline(image)
        assert_close(found, expected(like or model, image))
        if HAS_CUDA:
            np.testing.assert_array_equal(pipeline(image, device="cuda"), found)


def around(body, width=6, results=None, opset=20):
    """A model with `body` between two layers, so that every one of its channels counts."""
    g = Graph()
    x = body(g, g.conv("image", 3, width, gain=2))
    return g.model(g.conv(x, results or width, 3, 1), opset)


def refusal(model, size=(8, 6), channels=3):
    with pytest.raises(REFUSAL) as caught:
        network(model)(picture(*size, channels))
    assert "internal" not in str(caught.value).lower()
    return str(caught.value)


def decibels(one, other):
    return -10 * np.log10(max(np.mean((one - other) ** 2), 1e-30))


def small(channels):
    """It doubles a picture, and its results are levels."""
    return models.compact(8, 1) if channels == 3 else models.artcnn(8, 1)
