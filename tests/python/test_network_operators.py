"""Each operator that `network` reads, against ONNX Runtime."""

import re

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

from network_checks import (  # noqa: E402
    EFFORT,
    HAS_CUDA,
    around,
    assert_close,
    check,
    decibels,
    expected,
    network,
    picture,
    refusal,
)

from network_models import Graph  # noqa: E402

pytestmark = pytest.mark.usefixtures("in_own_folder")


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
