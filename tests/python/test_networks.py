"""Models that are made here, against ONNX Runtime."""

import os
import pickle
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import gaso

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

import network_models as models  # noqa: E402
import network_peers as peers  # noqa: E402
from network_models import Graph  # noqa: E402

ROOT = Path(__file__).parents[2]
HAS_CUDA = any(item.name == "cuda" and not item.problem for item in gaso.devices())
EFFORT = int(os.environ.get("GASO_TEST_EFFORT", "1"))
REFUSAL = (gaso.Error, ValueError)

KINDS = {
    "compact": lambda **options: models.compact(24, 3, **options),
    "compact x3": lambda **options: models.compact(10, 1, 3, **options),
    "span": lambda **options: models.span(48, 2, **options),
    "artcnn": lambda **options: models.artcnn(16, **options),
    "artcnn from keras": lambda **options: models.artcnn(8, 1, nhwc=True, **options),
    "dncnn": lambda **options: models.dncnn(64, 2, **options),
    "colour dncnn": lambda **options: models.dncnn(7, 2, 3, **options),
    "esrgan": lambda **options: models.esrgan(16, 8, 1, **options),
}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_agrees_at_awkward_sizes(kind):
    check(KINDS[kind](), (67, 35), (1, 1), (2, 9), (131, 1), (3, 3))


@pytest.mark.parametrize("kind", ["compact", "span"])
def test_halves_are_computed_in_f32(kind):
    check(KINDS[kind](dtype="float16"))


@pytest.mark.parametrize("kind", KINDS)
def test_cuda_gives_the_bits_of_the_cpu(kind, cuda):
    model = KINDS[kind]()
    image, pipeline = picture(301, 150, peers.layout_of(model)[0]), network(model)
    np.testing.assert_array_equal(pipeline(image, device="cuda"), pipeline(image))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    return request.param


@pytest.mark.parametrize("kind", KINDS)
def test_fast_is_near_the_exact_result(kind, device):
    model = KINDS[kind]()
    for size in (149, 70), (3, 2):
        image = picture(*size, peers.layout_of(model)[0])
        fast = network(model, fast=True)(image, device=device)
        assert decibels(fast, expected(model, image)) >= 55


def test_each_frame_of_a_batch_is_its_own(device):
    model = KINDS["compact"]()
    frames = np.stack([picture(20, 33)[start : start + 11] for start in (0, 11, 22)])
    wanted = np.stack([expected(model, frame) for frame in frames])
    assert_close(network(model)(frames, device=device), wanted)


@pytest.mark.parametrize("kind", ["compact", "esrgan", "u-net"])
def test_tiles_change_no_bit(kind, device, run_script):
    g = Graph()
    top = g(
        "Relu", g.conv(g("Pad", "image", [0, 0, 1, 1] * 2, mode="reflect"), 3, 64, pads=[0] * 4)
    )
    low = g.conv(g.conv(top, 64, 32, strides=[2, 2]), 32, 32, dilations=[2, 2], pads=[2] * 4)
    up = g("ConvTranspose", low, g.noise(32, 16, 4, 4, spread=0.1), strides=[2, 2], pads=[1] * 4)
    u_net = g.model(g.conv(g("Concat", top, up, axis=1), 80, 3))
    model = {"compact": models.compact(64, 2), "esrgan": KINDS["esrgan"](), "u-net": u_net}[kind]
    image = picture(*((150, 110) if kind == "esrgan" else (300, 220)))
    np.save("image.npy", image)
    whole = network(model)(image, device=device)
    # One tensor of the whole picture would take 16 MiB.
    script = f"""
        import os, numpy, gaso
        os.environ["GASO_MAX_MEMORY"] = "15M"
        tiled = gaso.network("model.onnx")(numpy.load("image.npy"), device="{device}")
        numpy.save("tiled.npy", tiled)
    """
    run_script(script)
    np.testing.assert_array_equal(np.load("tiled.npy"), whole)


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: re.sub(r"[ '{}]", "", str(case)))


@named(
    [
        {"size": 1},
        {"size": 2, "pads": [0, 1, 1, 0]},
        {"size": 9},
        {"size": 15},
        {"pads": [0, 3, 2, 1]},
        {"strides": [2, 2]},
        {"strides": [1, 3], "size": 5},
        {"strides": [4, 4], "size": 4, "auto_pad": "VALID"},
        {"strides": [2, 3], "size": 4, "auto_pad": "SAME_UPPER"},
        {"strides": [2, 3], "size": 4, "auto_pad": "SAME_LOWER"},
        {"dilations": [3, 2]},
        {"dilations": [24, 24], "pads": [24] * 4},
        {"group": 2},
        {"group": 6, "strides": [2, 1], "dilations": [1, 2]},
    ]
)
def test_conv(case):
    check(around(lambda g, x: g.conv(x, 6, 12, **case), results=12), (23, 14), (8, 7))


def test_conv_with_an_oblong_kernel_and_no_bias():
    check(around(lambda g, x: g("Conv", x, g.noise(6, 6, 1, 5, spread=0.2), pads=[0, 2, 0, 2])))


@named(
    [
        (2, 2, {"strides": [2, 2]}),
        (4, 4, {"strides": [2, 2], "pads": [1, 1, 1, 1]}),
        (3, 3, {"strides": [2, 2], "pads": [1, 1, 1, 1], "output_padding": [1, 1]}),
        (9, 9, {"strides": [3, 3], "pads": [4, 4, 4, 4], "output_padding": [2, 2]}),
        (3, 2, {}),
        (1, 2, {"strides": [2, 3], "pads": [0, 1, 0, 0]}),
        (3, 3, {"strides": [2, 3], "dilations": [2, 2], "group": 3}),
        (3, 5, {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        (3, 5, {"strides": [2, 2], "auto_pad": "SAME_LOWER"}),
        (3, 3, {"strides": [2, 2], "output_shape": [28, 46]}),
    ]
)
def test_conv_transpose(case):
    rows, columns, attributes = case

    def body(g, x):
        weights = g.noise(6, 6 // attributes.get("group", 1), rows, columns, spread=0.2)
        return g("ConvTranspose", x, weights, g.noise(6), **attributes)

    check(around(body))


PLAIN_CURVES = """
    Relu LeakyRelu Sigmoid HardSigmoid Tanh HardSwish Mish Gelu Erf Elu Celu Selu Softplus Softsign
    Neg Abs Sin Cos Floor Ceil Round Identity Dropout
"""
CURVES = [
    *((name, {}) for name in PLAIN_CURVES.split()),
    *((name, {"alpha": 0.3}) for name in ["LeakyRelu", "Elu", "Celu", "Selu", "HardSigmoid"]),
    ("Gelu", {"approximate": "tanh"}),
    ("Swish", {"alpha": 1.5}),
    ("ThresholdedRelu", {"alpha": 0.5}),
]


@pytest.mark.parametrize("fast", [False, True])
@named(CURVES)
def test_a_curve(case, fast, device):
    g = Graph(1)
    model = g.model(g(case[0], "image", **case[1]), 24 if case[0] == "Swish" else 20)
    levels = [*np.arange(-12, 12, 1 / 16), -1e4, -100, -1e-6, 1e-6, 100, 1e4]
    image = np.array(levels, np.float32).reshape(-1, 30, 1)
    found, wanted = network(model, fast=fast)(image, device=device), expected(model, image)
    assert_close(found, wanted)


def positive(g, x):
    return g("Add", g("Abs", x), 0.5)


def by_channel(g):
    return g.noise(6, 1, 1)


ARITHMETIC = {
    "tensors": lambda g, x: g("Div", g("Sub", g("Mul", x, x), x), positive(g, x)),
    "constants first": lambda g, x: g("Div", by_channel(g), positive(g, g("Sub", 1.0, x))),
    "four axes": lambda g, x: g("PRelu", g("Add", x, g.noise(1, 6, 1, 1)), g.noise(1)),
    "one channel": lambda g, x: g("Mul", g("Sigmoid", g.conv(x, 6, 1)), x),
    "one channel by constants": lambda g, x: g("Mul", g.conv(x, 6, 1), by_channel(g)),
    "expand": lambda g, x: g("Expand", g.conv(x, 6, 1), g("Shape", x)),
    "several": lambda g, x: g("Sum", g("Max", x, 0.1, g("Neg", x)), g("Min", x, by_channel(g)), x),
    "powers": lambda g, x: g("Add", g("Pow", x, 2.0), g("Pow", positive(g, x), by_channel(g))),
    "logarithms": lambda g, x: g("Log", g("Reciprocal", g("Sqrt", g("Exp", x)))),
    "clip": lambda g, x: g("Clip", g("Clip", g("Clip", x, -1.0), "", 0.75), -0.5, 2.0),
    "where": lambda g, x: g(
        "Where",
        g("Or", g("And", g("Less", x, 0.0), g("Not", g("Equal", x, 9.0))), g("Greater", x, 9.0)),
        g("Where", g("LessOrEqual", x, 0.0), g("Mul", x, 0.1), 7.0),
        g("Where", g("GreaterOrEqual", x, 0.0), x, by_channel(g)),
    ),
    "curves of weights": lambda g, x: g("Mul", x, g("Pow", g("Sigmoid", by_channel(g)), 2.0)),
    "casts": lambda g, x: g("CastLike", g("Cast", x, to=onnx.TensorProto.DOUBLE), x),
    "mean": lambda g, x: g("Sub", x, g("ReduceMean", x, [1])),
    "sum": lambda g, x: g("Mul", x, g("Unsqueeze", g("ReduceSum", x, [-3], keepdims=0), [1])),
}


@pytest.mark.parametrize("name", ARITHMETIC)
def test_arithmetic(name):
    check(around(ARITHMETIC[name]))


def shuffled_channels(g, x):
    groups = g("Reshape", x, g("Concat", [1, 2, 3], g("Shape", x, start=2), axis=0))
    return g("Reshape", g("Transpose", groups, perm=[0, 2, 1, 3, 4]), g("Shape", x))


def repeated_channels(g, x):
    pairs = g("Tile", g("Unsqueeze", x, [2]), [1, 1, 2, 1, 1])
    return g("Reshape", pairs, g("Mul", g("Shape", x), [1, 2, 1, 1]))


def gated(g, x):
    return g("Concat", g("Mul", *g.several(2, "Split", x, axis=1, num_outputs=2)), x, axis=1)


PARTS = {
    "twice the same": (12, lambda g, x: g("Concat", x, x, axis=1)),
    "curve of a concatenation": (9, lambda g, x: g("Relu", g("Concat", "image", x, axis=-3))),
    "gate": (9, gated),
    "uneven split": (4, lambda g, x: g.several(3, "Split", x, [1, 4, 1], axis=1)[1]),
    "split of rows": (6, lambda g, x: g.several(3, "Split", x, axis=2, num_outputs=3)[2]),
    "reversed channels": (3, lambda g, x: g("Slice", x, [-1], [-(2**63)], [1], [-2])),
    "crop": (6, lambda g, x: g("Slice", x, [2, 3], [-1, 2**63 - 1], [2, 3])),
    "steps": (4, lambda g, x: g("Slice", x, [0, 2, 1, 0], [1, 6, 99, -2], "", [1, 1, 2, 7])),
    "gather": (4, lambda g, x: g("Gather", x, [5, -6, 2, 2], axis=1)),
    "one channel": (1, lambda g, x: g("Unsqueeze", g("Gather", x, 4, axis=1), [1])),
    "tile": (12, lambda g, x: g("Tile", x, [1, 2, 1, 1])),
    "tile of one channel": (3, lambda g, x: g("Tile", g.conv(x, 6, 1), [1, 3, 1, 1])),
    "tile of weights": (6, lambda g, x: g("Conv", x, g("Tile", g.noise(2, 3, 1, 2), [3, 2, 2, 1]))),
    "each channel twice": (12, repeated_channels),
    "channel shuffle": (6, shuffled_channels),
    "few of many": (2, lambda g, x: g("Slice", g.conv(x, 6, 64), [7], [9], [1])),
    "pad of axes": (6, lambda g, x: g("Pad", x, [2, 5], 0.5, [-1])),
    "wide pad": (6, lambda g, x: g("Pad", x, [0, 0, 60, 0, 0, 0, 0, 70])),
}


@pytest.mark.parametrize("name", PARTS)
def test_parts(name):
    check(around(PARTS[name][1], results=PARTS[name][0]))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize("reader", ["valid", "padded", "strided", "curve"])
def test_pad(mode, reader):
    def body(g, x):
        x = g("Pad", x, [0, 0, 1, 3, 0, 0, 2, 0], mode=mode)
        if reader == "curve":
            return g("Tanh", x)
        pads, stride = [int(reader == "padded")] * 4, 1 + (reader == "strided")
        return g.conv(x, 6, 6, pads=pads, strides=[stride] * 2)

    check(around(body), (23, 14), (4, 3))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect"])
def test_a_negative_pad_crops(mode):
    check(around(lambda g, x: g("Pad", x, [0, 0, -2, 3, 0, 0, 1, -4], mode=mode)))


def resized(scales, **attributes):
    scales = np.array([1, 1, *scales], np.float32)
    return around(lambda g, x: g("Resize", x, "", scales, **attributes))


@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
@pytest.mark.parametrize("places", ["half_pixel", "asymmetric"])
def test_nearest(rounding, places):
    for scales in (2, 3), (0.5, 1.5), (0.75, 0.25):
        check(resized(scales, nearest_mode=rounding, coordinate_transformation_mode=places))


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize(
    "places", ["half_pixel", "asymmetric", "pytorch_half_pixel", "half_pixel_symmetric"]
)
def test_interpolation(mode, places):
    for scales in (2, 3), (0.5, 1.5):
        check(resized(scales, mode=mode, coordinate_transformation_mode=places), (23, 15), (2, 2))


@named(
    [
        ((4, 4), {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1}),
        ((8, 8), {"mode": "linear"}),
        ((1, 2), {"mode": "cubic"}),
        ((2, 2), {"mode": "linear", "antialias": 1}),
        ((1, 1), {}),
    ]
)
def test_other_resizes(case):
    check(resized(case[0], **case[1]), (11, 7), (1, 1))


def test_a_resize_to_the_size_of_another_tensor():
    def u_net(**attributes):
        def body(g, x):
            small, sizes = g.conv(x, 6, 6, strides=[2, 2]), g("Shape", x, start=2)
            return g("Add", x, g("Resize", small, "", "", sizes, axes=[2, 3], **attributes))

        return around(body)

    check(u_net(mode="linear"), (24, 14), (5, 3))
    assert "scales 21 pixels to 41" in refusal(u_net(mode="linear"), (41, 8))
    as_torch = u_net(nearest_mode="floor", coordinate_transformation_mode="asymmetric")
    check(as_torch, (41, 23), (853, 3))


@named(
    [
        (9, "Upsample", [np.array([1, 1, 2, 3], np.float32)], {}),
        (7, "Upsample", [], {"scales": [1.0, 1.0, 2.0, 2.0], "mode": "linear"}),
        (10, "Resize", [np.array([1, 1, 2, 0.5], np.float32)], {}),
        (11, "Resize", [np.zeros(0, np.float32), np.array([1, 1, 2, 2], np.float32)], {}),
        (9, "Clip", [], {"min": -0.25}),
        (9, "Pad", [], {"pads": [0, 0, 1, 2, 0, 0, 3, 4], "value": 0.5}),
        (9, "Slice", [], {"starts": [1], "ends": [-2], "axes": [3]}),
    ]
)
def test_early_versions_of_operators(case):
    opset, name, inputs, attributes = case
    check(around(lambda g, x: g(name, x, *inputs, **attributes), opset=opset))


@pytest.mark.parametrize("name", ["AveragePool", "MaxPool"])
@named(
    [
        {"kernel_shape": [2, 2], "strides": [2, 2]},
        {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1},
        {"kernel_shape": [3, 5], "pads": [1, 2, 1, 2]},
        {"kernel_shape": [7, 7], "strides": [3, 3]},
        {"kernel_shape": [3, 2], "strides": [2, 1], "auto_pad": "SAME_UPPER"},
    ]
)
def test_pools(name, case):
    check(around(lambda g, x: g(name, x, **case)))


def test_a_mean_that_counts_its_padding():
    attributes = {"kernel_shape": [3, 3], "pads": [1] * 4, "count_include_pad": 1}
    check(around(lambda g, x: g("AveragePool", x, **attributes)))


@pytest.mark.parametrize("block", [2, 3])
def test_pixel_shuffles(block):
    deep = 2 * block**2
    for mode in "DCR", "CRD":
        body = lambda g, x: g("DepthToSpace", x, blocksize=block, mode=mode)  # noqa: B023, E731
        check(around(body, deep, 2), (5, 4), (1, 1))
    check(
        around(lambda g, x: g("SpaceToDepth", x, blocksize=block), 2, deep), (12, 6), (block,) * 2
    )


def as_torch_unshuffles(g, x):
    """It pads the sides to even lengths, by the arithmetic that PyTorch exports for that."""
    shape = g("Shape", x)
    height, width = (g("Unsqueeze", g("Gather", shape, axis), [0]) for axis in (2, 3))
    down, across = (g("Mod", g("Neg", side), 2) for side in (height, width))
    rest = g("ConstantOfShape", [4], value=onnx.numpy_helper.from_array(np.zeros(1, np.int64)))
    pairs = g("Reshape", g("Concat", [0], across, [0], down, rest, axis=0), [-1, 2])
    pairs = g("Transpose", g("Slice", pairs, [-1], [1 - 2**63], [0], [-1]))
    x = g("Pad", x, g("Cast", g("Reshape", pairs, [-1]), to=onnx.TensorProto.INT64), mode="edge")
    rows, columns = g.several(2, "Split", g("Div", g("Shape", x, start=-2), 2), num_outputs=2)
    x = g("Reshape", x, g("Concat", [0, 0], rows, [2], columns, [2], axis=0))
    x = g("Transpose", x, perm=[0, 1, 3, 5, 2, 4])
    return g("Reshape", x, g("Concat", [1, -1], rows, columns, axis=0))


def test_pixel_shuffles_that_are_spelled_as_reshapes():
    g = Graph()
    x = g.conv(as_torch_unshuffles(g, "image"), 12, 48)
    sides = g("Shape", x, start=2)
    x = g(
        "Transpose",
        g("Reshape", x, g("Concat", [-1, 3, 4, 4], sides, axis=0)),
        perm=[0, 1, 4, 2, 5, 3],
    )
    x = g("Reshape", x, g("Concat", [1, 3], g("Mul", sides, 4), axis=0))
    ends = g("Mul", g("Shape", "image", start=2), 2)
    x = g("Slice", x, [0, 0], ends, g("Range", 2, 4, 1))
    check(g.model(x), (23, 14), (8, 5), (2, 2), (1, 1), (1, 7))


def test_work_with_the_channels_last():
    g = Graph()
    x = g("Pad", g("Sub", "image", [0.4, 0.5, 0.6]), [0, 1, 2, 0] * 2, mode="edge")
    y = g("Transpose", g.conv(g("Transpose", x, perm=[0, 3, 1, 2]), 3, 5), perm=[0, 2, 3, 1])
    x = g("Concat", g("PRelu", y, g.noise(5)), x, axis=3)
    x = g("Resize", g("Slice", x, [3], [6], [3]), "", np.array([1, 2, 3, 1], np.float32))
    check(g.model(x, shape=["n", "h", "w", 3]), (9, 5), (3, 3), (1, 1))


def test_a_model_that_does_nothing_or_only_reorders():
    g = Graph()
    check(g.model(g("Identity", "image")))
    check(g.model(g("Gather", "image", [2, 1, 0], axis=1)))


def random_model(seed):
    g, dice = Graph(seed=seed), np.random.default_rng(seed)
    tensors = [("image", 3, 1.0)]  # With its channels and its scale.
    for _ in range(10):
        x, count, scale = tensors[-1 - min(dice.integers(3), len(tensors) - 1)]
        peers_of_x = [item for item in tensors if item[2] == scale]
        y, other, _ = peers_of_x[dice.integers(len(peers_of_x))]
        results = int(dice.choice([1, 3, 4, 8, 12, 17, 32]))
        match dice.integers(8):
            case 0:
                x = g(str(dice.choice(["Relu", "Tanh", "LeakyRelu", "HardSwish"])), x)
            case 1 if other in (1, count):
                x = g(str(dice.choice(["Add", "Sub", "Mul"])), x, y)
            case 1 | 2:
                x, count = g("Concat", x, y, axis=1), count + other
            case 3 if count > 2:
                x, count = g("Slice", x, [1], [count - 1], [1]), count - 2
            case 4 if scale < 2 and count % 4 == 0:
                x, count, scale = g("DepthToSpace", x, blocksize=2), count // 4, scale * 2
            case 4 if scale < 2:
                x, scale = g.enlarge(x, 2), scale * 2
            case 5 if scale > 0.5 and count < 20:
                x, count, scale = g("SpaceToDepth", x, blocksize=2), count * 4, scale / 2
            case 5 if scale > 0.5:
                x, count, scale = g.conv(x, count, results, strides=[2, 2]), results, scale / 2
            case _:
                x, count = g.conv(x, count, results, int(dice.choice([1, 3, 5]))), results
        tensors.append((x, count, scale))
    last = [item for item in tensors if item[2] == tensors[-1][2]][-4:]
    joined = g("Concat", *(x for x, _, _ in last), axis=1)
    return g.model(g.conv(joined, sum(count for _, count, _ in last), 3, 1))


@pytest.mark.parametrize("seed", range(20 * EFFORT))
def test_a_random_model(seed):
    model = random_model(seed)
    check(model, (2 + 6 * (seed % 13), 2 + 4 * (seed % 7)))
    image = picture(38, 22)
    fast = network(model, fast=True)(image, device="cuda" if HAS_CUDA else "cpu")
    assert decibels(fast, expected(model, image)) >= 50  # Its results are not kept within 0 to 1.


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_weights_in_typed_fields_and_in_nodes(dtype):
    g = Graph(dtype=dtype)
    x = g.conv(as_torch_unshuffles(g, "image"), 12, 3)
    plain = g.model(g("Mul", x, g("CastLike", g("Constant", value_float=0.5), x)))
    arrays = {item.name: onnx.numpy_helper.to_array(item) for item in g.weights}
    kinds = {item.name: item.data_type for item in g.weights}
    g.weights = []
    for name, array in arrays.items():
        tensor = onnx.helper.make_tensor(name, kinds[name], array.shape, array.flatten())
        assert not tensor.raw_data
        g.nodes.insert(0, onnx.helper.make_node("Constant", [], [name], value=tensor))
    check(g.model(plain.graph.output[0].name), like=plain)


def test_a_model_for_one_size_runs_at_others_unless_its_nodes_forbid_it():
    def layers(**options):
        g = Graph()
        return g.model(g.conv("image", 3, 3), **options)

    check(layers(shape=[4, 3, 64, 64]), like=layers())
    g = Graph()
    model = g.model(g("Reshape", "image", [1, 3, 4, 12]), shape=[1, 3, 4, 12])
    check(model, (12, 4))
    assert re.search("node 'reshape0'.* exported for 12x4", refusal(model, (9, 9)))
    assert "is not one picture" in refusal(model, (8, 6))


def test_a_model_that_leaves_its_channels_open_has_those_of_its_first_layer():
    g = Graph(1)
    result = g.conv("image", 1, 1)
    image = picture(9, 7)
    np.testing.assert_array_equal(
        network(g.model(result, shape=list("nchw")))(image), network(g.model(result))(image)
    )


def small(channels):
    """It doubles a picture, and its results are levels."""
    return models.compact(8, 1) if channels == 3 else models.artcnn(8, 1)


def to_bytes(levels):
    return np.clip(levels * 255, 0, 255)


def test_integers_are_levels_and_bgr_is_reordered(noise):
    image, pipeline = noise(9, 14, 3), network(small(3))
    wanted = to_bytes(expected(small(3), image / np.float32(255)))
    assert np.abs(pipeline(image) - wanted).max() < 0.51
    assert np.abs(pipeline(image[..., ::-1], format="bgr8")[..., ::-1] - wanted).max() < 0.51


def test_gray_goes_through_a_colour_model_as_rgb():
    image = picture(14, 9, 1)
    wanted = gaso.convert("gray32f")(expected(small(3), image.repeat(3, 2)))
    assert_close(network(small(3))(image[..., 0]), wanted)


def test_rgb_goes_through_a_model_of_luma_as_ycbcr():
    matrix = np.array([[0.299, 0.587, 0.114], [-0.299, -0.587, 0.886], [0.701, -0.587, -0.114]])
    image = picture(14, 9)
    ycbcr = (image @ matrix.T).astype(np.float32)
    wanted = gaso.resize(scale=2)(ycbcr)
    wanted[..., :1] = expected(small(1), ycbcr[..., :1])
    assert_close(network(small(1))(image), wanted @ np.linalg.inv(matrix).T)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("colours", [1, 3])
def test_alpha_is_scaled_to_match(channels, colours, noise):
    image, pipeline = noise(9, 14, colours + 1), network(small(channels))
    found = (gaso.assume(alpha="straight") | pipeline)(image)
    np.testing.assert_array_equal(found[..., :-1], pipeline(image[..., :-1]))
    np.testing.assert_array_equal(found[..., -1], gaso.resize(scale=2)(image[..., -1]))


def test_a_model_of_luma_takes_the_y_plane_in_its_range(noise):
    frame = noise(12, 14)
    found = network(small(1))(frame, format="nv12")
    levels = (frame[:8, :, None] - np.float32(16)) / 219
    assert np.abs(found[:16] - (expected(small(1), levels)[..., 0] * 219 + 16)).max() < 0.51
    np.testing.assert_array_equal(found[16:], gaso.resize(scale=2)(frame, format="nv12")[16:])


def test_yuv_goes_through_a_colour_model_as_rgb(noise):
    frame, pipeline = noise(12, 14), network(small(3))
    spelled_out = gaso.convert("rgb32f") | pipeline | gaso.convert("nv12")
    wanted = spelled_out(frame, format="nv12").astype(int)
    assert np.abs(pipeline(frame, format="nv12") - wanted).max() <= 1


def test_fields_are_kept_apart():
    image = np.zeros((16, 8, 3), np.float32)
    image[::2] = 1
    g = Graph()
    mean = g("AveragePool", "image", kernel_shape=[3, 3], pads=[1] * 4)
    found = (gaso.assume(fields="top_first") | network(g.model(g.enlarge(mean, 2))))(image)
    assert_close(found, np.tile(image, (2, 2, 1)))


def test_dask_refuses_to_run_it_in_chunks():
    dask_array = pytest.importorskip("dask.array")
    import gaso.dask

    image, pipeline = picture(40, 30), network(KINDS["colour dncnn"]())
    with pytest.raises(ValueError, match="chunks"):
        gaso.dask.map(pipeline, dask_array.from_array(image, (16, 16, 3)))


def with_weights_in(location):
    model = small(3)
    data = b""
    for tensor in model.graph.initializer:
        onnx.external_data_helper.set_external_data(
            tensor, "placeholder", len(data), len(tensor.raw_data)
        )
        tensor.external_data[0].value = location
        data += tensor.raw_data
        tensor.ClearField("raw_data")
    Path("home/deep").mkdir(parents=True, exist_ok=True)
    Path("home/model.onnx").write_bytes(model.SerializeToString())
    return data


def run_command(*words):
    command = [ROOT / "build/release/bin/gaso", *words]
    if not command[0].exists():
        pytest.skip("the command is not built")
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("location", ["data.bin", "deep/data.bin", "./link.bin"])
def test_weights_in_another_file_travel_with_the_pipeline(location):
    data = with_weights_in(location)
    file = Path("home", location.replace("link", "target"))
    file.write_bytes(data)
    Path("home/link.bin").symlink_to("target.bin")
    image = picture(9, 7)
    np.save("in.npy", image)
    stored = pickle.dumps(gaso.network("home/model.onnx"))
    done = run_command("run", "in.npy", "out.npy", "-f", 'network("home/model.onnx")')
    assert done.returncode == 0, done.stderr
    file.unlink()
    assert_close(np.load("out.npy"), expected(small(3), image))
    assert_close(pickle.loads(stored)(image), expected(small(3), image))


@pytest.mark.parametrize(
    "location", ["../home2/a.bin", "deep/../../home2/a.bin", "{}/home2/a.bin", "link", "door/a.bin"]
)
def test_a_model_reads_no_file_outside_its_folder(location, tmp_path):
    Path("home2").mkdir()
    Path("home2/a.bin").write_bytes(with_weights_in(location.format(tmp_path)))
    Path("home/link").symlink_to("../home2/a.bin")
    Path("home/door").symlink_to("../home2")
    pipeline = gaso.network("home/model.onnx")
    assert len(pickle.dumps(pipeline)) < Path("home/model.onnx").stat().st_size + 1000
    with pytest.raises(REFUSAL, match="outside the model's folder"):
        pipeline(picture(4, 4))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "cannot be found"),
        (lambda path: path.write_bytes(bytes(100)), "is cut short"),
        (os.mkfifo, "is not an ordinary file"),
    ],
)
def test_a_wrong_file_of_weights_is_named(make, cause):
    with_weights_in("data.bin")
    make(Path("home/data.bin"))
    done = run_command("run", "noise:4x4:rgb8", "out.png", "-f", 'network("home/model.onnx")')
    assert f"its weights are in 'data.bin', which {cause}" in done.stderr
    with pytest.raises((*REFUSAL, FileNotFoundError), match=r"data\.bin"):
        gaso.network("home/model.onnx")(picture(4, 4))


UNFIT = {
    "node 'softmax1' has the operator Softmax": lambda g, x: g("Softmax", x),
    "operator com.example.Relu": lambda g, x: g("Relu", x, domain="com.example"),
    "node 'conv1' (Conv): it has a kernel size of 17": lambda g, x: g.conv(x, 6, 6, 17),
    "a stride of 5": lambda g, x: g.conv(x, 6, 6, strides=[5, 1]),
    "a dilated kernel size of 61": lambda g, x: g.conv(x, 6, 6, dilations=[30, 1], pads=[30] * 4),
    "a number of channels of 1025": lambda g, x: g.conv(x, 6, 1025, 1),
    "a number of joined tensors of 65": lambda g, x: g(
        "Relu", g("Concat", *(g("Relu", x) for _ in range(65)), axis=1)
    ),
    "do not fit an input of shape [1, 6, 6, 8]": lambda g, x: g.conv(x, 5, 6),
    "so small a picture": lambda g, x: g.conv(x, 6, 6, 7, pads=[0] * 4),
    "not multiples of 4": lambda g, x: g("SpaceToDepth", x, blocksize=4),
    "varies by place": lambda g, x: g("Add", x, g.noise(8)),
    "depends on the picture": lambda g, x: g("Conv", x, x),
    "nothing before it gives 'absent'": lambda g, x: g("Add", x, "absent"),
    "is not one picture": lambda g, x: g("Transpose", x, perm=[0, 1, 3, 2]),
    "cannot reverse": lambda g, x: g("Slice", x, [-1], [0], [3], [-1]),
    "only by channel": lambda g, x: g("Concat", x, x, axis=2),
    "as floats": lambda g, x: g("Cast", x, to=onnx.TensorProto.UINT8),
    "align_corners is not supported": lambda g, x: g(
        "Resize", x, "", [1.0, 1.0, 2.0, 2.0], coordinate_transformation_mode="align_corners"
    ),
    "GASO_MAX_MODEL_WEIGHTS": lambda g, x: g("Mul", x, g("ConstantOfShape", [10**6, 10**6])),
    "GASO_MAX_PIXELS": lambda g, x: g("Pad", x, [0, 0, 10**6, 10**6] * 2),
}


@pytest.mark.parametrize("words", UNFIT)
def test_what_cannot_run_is_named(words):
    message = refusal(around(UNFIT[words]))
    assert words in message
    assert "model.onnx: node '" in message


def test_a_model_takes_one_picture_and_gives_one_like_it():
    g = Graph(4)
    assert "takes 4 channels" in refusal(g.model(g("Relu", "image")))
    g = Graph()
    assert "gives the shape [1, 2, 6, 8]" in refusal(g.model(g.conv("image", 3, 2)))
    assert "does not come from its input" in refusal(g.model(g("Shape", "image")))
    assert "opset 6" in refusal(g.model(g("Relu", "image"), opset=6))
    assert "has 2 axes" in refusal(g.model(g("Relu", "image"), shape=[1, 3]))
    model = small(3)
    model.graph.input.append(onnx.helper.make_tensor_value_info("strength", 1, [1]))
    assert "2 inputs and 1 outputs" in refusal(model)
    g = Graph(dtype="uint8")
    assert "not of floats" in refusal(g.model(g("Identity", "image")))


def test_names_from_a_model_stay_text():
    model = around(lambda g, x: g("{0}\x1b[2J", x))
    model.graph.node[1].name = "a\nerror: {}" + "b" * 10**6
    message = refusal(model)
    assert "node 'a\\x0aerror: {}bbb" in message
    assert "operator {0}\\x1b[2J" in message
    assert len(message) < 1000


def test_a_damaged_model_is_refused():
    whole = small(3).SerializeToString()
    for data in b"", b"version https://git-lfs.github.com/spec/v1\n", whole[:-3], whole[:900]:
        Path("a.onnx").write_bytes(data)
        with pytest.raises(REFUSAL, match=r"a\.onnx: it is not an ONNX model, or it is damaged"):
            gaso.network("a.onnx")(picture(4, 4))
    model = small(3)
    model.graph.initializer[1].dims[0] += 1
    assert "the data of 'weight1' does not fit its shape" in refusal(model)
    model.graph.initializer[1].dims[0] = -1
    assert "no tensor has the shape" in refusal(model)


def test_an_oversized_model_is_refused_quickly():
    vast = small(3)
    vast.graph.initializer[1].dims[0] = 2**40
    g = Graph()
    long = g.model([g("Relu", "image") for _ in range(10_001)][-1])
    g = Graph()
    x = g.noise(1)
    for _ in range(60):
        x = g("Concat", x, x, axis=0)
    doubling = g.model(g("Mul", "image", x))
    for model, limit in (vast, "WEIGHTS"), (long, "NODES"), (doubling, "WEIGHTS"):
        start = time.process_time()
        assert f"set GASO_MAX_MODEL_{limit}" in refusal(model)
        assert time.process_time() - start < 10


def test_the_benchmark_reports():
    onnx.save(small(3), "small.onnx")
    gaso.save((picture(9, 7) * 255).astype(np.uint8), "photo.png")
    command = [sys.executable, ROOT / "bench/networks.py", "cpu", "small.onnx", "--rounds", "1"]
    command += ["--photo", "photo.png", "--cpu-size", "24x16"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"ONNX Runtime .* ms +differs by", done.stdout)
