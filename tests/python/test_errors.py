"""Mistakes raise ValueError or TypeError that say what was expected, and never crash."""

import itertools
import math
import random

import numpy as np
import pytest
from PIL import Image

import gaso

BLUR = gaso.gaussian(1)
IMAGE = np.zeros((6, 8, 3), np.uint8)
GAIN = gaso.expr("c * gain", gain="$gain")


def zeros(*shape, dtype="uint8"):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize(
    ("error", "message", "mistake"),
    [
        (TypeError, "NumPy, PyTorch, CuPy or JAX .* but got dict", lambda: BLUR({})),
        (TypeError, "image 1: .* but got NoneType", lambda: BLUR([IMAGE, None])),
        (TypeError, "uint8, .* but got float64", lambda: BLUR(zeros(4, 4, dtype="float64"))),
        (TypeError, "uint8, .* but got bool", lambda: BLUR(zeros(4, 4, dtype="bool"))),
        (TypeError, "uint8, .* but got >u2", lambda: BLUR(zeros(4, 4, dtype=">u2"))),
        (TypeError, "uint8, .* but got object", lambda: BLUR(zeros(4, 4, dtype="object"))),
        (TypeError, "image 1: .* but got int", lambda: BLUR.batch([IMAGE, 1])),
        (TypeError, "without a mask", lambda: BLUR(np.ma.masked_array(IMAGE))),
        (ValueError, r"\(H, W\), .* but got \(5,\)", lambda: BLUR(zeros(5))),
        (ValueError, r"\(H, W\), .* but got \(\)", lambda: BLUR(zeros())),
        (ValueError, "1 to 4 channels.*layout='chw'", lambda: BLUR(zeros(3, 6, 8))),
        (ValueError, "each dimension to be from 1", lambda: BLUR(zeros(0, 8, 3))),
        (
            ValueError,
            "must each be from 1",
            lambda: BLUR(np.broadcast_to(IMAGE[0, 0], (1 << 25, 3))),
        ),
        (ValueError, "expected one of hw, hwc", lambda: BLUR(IMAGE, layout="whc")),
        (ValueError, "expected 4 dimensions", lambda: BLUR(IMAGE, layout="nchw")),
        (ValueError, "expected 4 channels for bgra8", lambda: BLUR(IMAGE, format="bgra8")),
        (ValueError, "expected u16 samples", lambda: BLUR(IMAGE, format="rgb16")),
        (ValueError, r"\(1.5 \* H, W\)", lambda: BLUR(zeros(7, 8), format="nv12")),
        (ValueError, "mode L, .* but got P", lambda: BLUR(Image.new("P", (4, 4)))),
        (ValueError, "cuda", lambda: BLUR(IMAGE, device="gpu")),
        (TypeError, "'cpu', 'cuda'", lambda: BLUR(IMAGE, device=0)),
        (ValueError, r"out of shape \(6, 8, 3\)", lambda: BLUR(IMAGE, out=zeros(6, 8, 4))),
        (TypeError, "out of type uint8", lambda: BLUR(IMAGE, out=IMAGE.astype("uint16"))),
        (ValueError, "writable", lambda: BLUR(IMAGE, out=np.broadcast_to(IMAGE, IMAGE.shape))),
        (ValueError, "overlaps", lambda: BLUR(IMAGE, out=IMAGE)),
        (TypeError, "unexpected argument 'gian'.*gain", lambda: GAIN(IMAGE, gian=1)),
        (ValueError, "gain has no value", lambda: GAIN(IMAGE)),
        (ValueError, "finite", lambda: GAIN(IMAGE, gain=math.nan)),
        (TypeError, "numbers for .gain", lambda: GAIN(IMAGE, gain="2")),
        (ValueError, "at least one number", lambda: GAIN(IMAGE, gain=[])),
        (ValueError, "does not fit", lambda: gaso.center_crop(width=9, height=2)(IMAGE)),
        (ValueError, "did you mean 'gaussian'", lambda: gaso.parse("gausian(2)")),
        (ValueError, "sigma", lambda: gaso.gaussian(-1)),
        (ValueError, "gaussian: sigma: expected a finite", lambda: gaso.gaussian(math.inf)),
        (TypeError, "gaussian: sigma: expected numbers", lambda: gaso.gaussian(None)),
        (ValueError, "did you mean 'lanczos'", lambda: gaso.resize(scale=2, method="lanzcos")),
        (ValueError, "x, y or both", lambda: gaso.flip("x) | flip(y")),
        (TypeError, "positional", lambda: gaso.resize(640, 360)),
        (TypeError, "unsupported operand", lambda: BLUR | "invert"),
        (FileNotFoundError, "absent.glsl", lambda: gaso.shader("absent.glsl")),
        (ValueError, "at least 1 thread", lambda: gaso.set_threads(0)),
    ],
)
def test_mistake(error, message, mistake):
    with pytest.raises(error, match=message):
        mistake()


def test_an_absent_gpu_never_falls_back():
    with pytest.raises(gaso.Error):
        BLUR(IMAGE, device="cuda:99")


def test_tensors_that_cannot_be_filtered():
    torch = pytest.importorskip("torch")
    for error, message, tensor in [
        (ValueError, "detach", torch.zeros(4, 4, requires_grad=True)),
        (ValueError, "dense tensor on the CPU or CUDA", torch.zeros(4, 4, device="meta")),
        (ValueError, "dense tensor", torch.zeros(4, 4).to_sparse()),
        (TypeError, "but got torch.bfloat16", torch.zeros(4, 4, dtype=torch.bfloat16)),
    ]:
        with pytest.raises(error, match=message):
            BLUR(tensor)


def test_jax_arrays_that_cannot_be_used():
    jax = pytest.importorskip("jax")
    image = jax.numpy.zeros((4, 4))
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(BLUR)(image)
    with pytest.raises(TypeError, match="writable"):
        BLUR(image, out=jax.numpy.zeros((4, 4)))


def test_arbitrary_arguments_raise_ordinary_errors():
    endless = []
    endless.append(endless)
    odd = [None, -1, 0, 1, 3, 2**31, 10**400, 0.5, math.nan, True, "", "x", "$v", "\0", "\udc80"]
    odd += [b"x", [], [[]], [1, [2]], [[1, 0, 0], [0, 1, 0]], endless, {}, object(), IMAGE, 1j]
    choose = random.Random(1).choice
    expected = (TypeError, ValueError, OSError, OverflowError, gaso.Error)
    refused = 0
    for name, _ in itertools.product(gaso.filters.__all__, range(20)):
        function = getattr(gaso, name)
        names = [name for name in function.__annotations__ if name != "return"]
        try:
            function(**{name: choose(odd) for name in names if choose([1, 1, 0])}).explain(IMAGE)
        except expected:
            refused += 1
    for _ in range(300):
        names = [name for name in ("out", "layout", "format", "gain") if choose([1, 0])]
        try:
            GAIN(choose([IMAGE, choose(odd)]), **{name: choose(odd) for name in names})
        except expected:
            refused += 1
    assert refused > 600
