"""ONNX models of the usual kinds with random weights, for the benchmark and the tests."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Graph:
    """Writes a model whose input is "image". A name stands for each tensor."""

    def __init__(self, channels: int = 3, seed: int = 0, dtype: str = "float32") -> None:
        self.channels = channels
        self.dtype = np.dtype(dtype)
        self.random = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def constant(self, value: Any) -> str:
        """Floats get the model's type, unless they come as an array."""
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype(self.dtype)
        self.weights.append(numpy_helper.from_array(array, f"weight{len(self.weights)}"))
        return str(self.weights[-1].name)

    def noise(self, *shape: int, spread: float = 1, mean: float = 0) -> str:
        return self.constant(self.random.normal(mean, spread, shape).astype(self.dtype))

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """An input that is not a name becomes a constant."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        name = f"{operator.lower()}{len(self.nodes)}"
        outputs = [f"{name}:{index}" for index in range(count)]
        self.nodes.append(helper.make_node(operator, names, outputs, name, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def conv(
        self, x: str, inputs: int, outputs: int, size: int = 3, gain: float = 1, **attributes: Any
    ) -> str:
        """With a gain of 1 its results are about as large as its inputs."""
        inputs //= attributes.get("group", 1)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [size // 2] * 4)
        weights = self.noise(outputs, inputs, size, size, spread=gain / size / inputs**0.5)
        return self("Conv", x, weights, self.noise(outputs, spread=0.05 * gain), **attributes)

    def enlarge(self, x: str, scale: float) -> str:
        """As PyTorch exports its nearest neighbours."""
        return self(
            "Resize",
            *(x, "", np.array([1, 1, scale, scale], np.float32)),
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        )

    def model(
        self, result: str, opset: int = 20, shape: Sequence[int | str] | None = None
    ) -> onnx.ModelProto:
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        shape = shape or [1, self.channels, "height", "width"]
        graph = helper.make_graph(
            self.nodes,
            "network",
            [helper.make_tensor_value_info("image", kind, shape)],
            [helper.make_tensor_value_info(result, kind, None)],
            self.weights,
        )
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10
        )


def compact(width: int = 64, depth: int = 16, scale: int = 2, **options: Any) -> onnx.ModelProto:
    """Real-ESRGAN's SRVGGNetCompact."""
    g = Graph(**options)
    x = "image"
    for inputs in [3] + [width] * depth:
        slopes = g.noise(width, 1, 1, spread=0.1, mean=0.25)
        x = g("PRelu", g.conv(x, inputs, width, gain=1.3), slopes)
    x = g("DepthToSpace", g.conv(x, width, 3 * scale**2, gain=0.1), blocksize=scale, mode="CRD")
    return g.model(g("Add", x, g.enlarge("image", scale)))


def span(width: int = 48, blocks: int = 6, scale: int = 2, **options: Any) -> onnx.ModelProto:
    """The Swift Parameter-free Attention Network, with its branches merged for inference."""
    g = Graph(**options)

    def swish(x: str) -> str:
        return g("Mul", x, g("Sigmoid", x))

    first = g.conv(g("Mul", g("Sub", "image", [[[0.45]], [[0.44]], [[0.4]]]), 4.0), 3, width)
    results, inner = [first], first
    for _ in range(blocks):
        inner = swish(g.conv(results[-1], width, width, gain=1.5))
        last = g.conv(swish(g.conv(inner, width, width, gain=1.5)), width, width, gain=1.5)
        attention = g("Sub", g("Sigmoid", last), 0.5)
        results.append(g("Mul", g("Add", last, results[-1]), attention))
    joined = g("Concat", first, g.conv(results[-1], width, width), results[1], inner, axis=1)
    x = g.conv(g.conv(joined, 4 * width, width, 1), width, 3 * scale**2, gain=0.3)
    return g.model(g("DepthToSpace", x, blocksize=scale, mode="CRD"))


def artcnn(width: int = 32, depth: int = 4, nhwc: bool = False, **options: Any) -> onnx.ModelProto:
    """It doubles luma. Keras exports it with its channels last, by reshapes."""
    g = Graph(1, **options)
    x = first = g.conv(g("Transpose", "image", perm=[0, 3, 1, 2]) if nhwc else "image", 1, width)
    for _ in range(depth):
        x = g("Relu", g.conv(x, width, width, gain=1.4))
    x = g.conv(g("Add", g.conv(x, width, width), first), width, 4, gain=0.2)
    x = g("Clip", g("DepthToSpace", g("Add", x, 0.5), blocksize=2), 0.0, 1.0)
    if not nhwc:
        return g.model(x)
    shape = g("Gather", g("Shape", x), [0, 2, 3, 1])
    return g.model(g("Reshape", x, shape), shape=["batch", "height", "width", 1])


def dncnn(width: int = 64, depth: int = 15, channels: int = 1, **options: Any) -> onnx.ModelProto:
    """It estimates noise, and takes that away."""
    g = Graph(channels, **options)
    x = g("Relu", g.conv("image", channels, width))
    for _ in range(depth):
        scale, bias, mean, variance = (g.noise(width, spread=0.1, mean=m) for m in (1, 0, 0, 1))
        x = g.conv(x, width, width, gain=1.3)
        x = g("Relu", g("BatchNormalization", x, scale, bias, mean, variance))
    return g.model(g("Sub", "image", g.conv(x, width, channels, gain=0.1)))


def esrgan(width: int = 64, growth: int = 32, blocks: int = 23, **options: Any) -> onnx.ModelProto:
    """RRDBNet, which enlarges four times."""
    g = Graph(**options)

    def leaky(x: str) -> str:
        return g("LeakyRelu", x, alpha=0.2)

    def dense(x: str) -> str:
        parts = [x]
        for index in range(4):
            joined = g("Concat", *parts, axis=1)
            parts.append(leaky(g.conv(joined, width + index * growth, growth)))
        last = g.conv(g("Concat", *parts, axis=1), width + 4 * growth, width)
        return g("Add", g("Mul", last, 0.2), x)

    x = first = g.conv("image", 3, width)
    for _ in range(blocks):
        x = g("Add", g("Mul", dense(dense(dense(x))), 0.2), x)
    x = g("Add", g.conv(x, width, width, gain=1.2**-blocks), first)
    for _ in range(2):
        x = leaky(g.conv(g.enlarge(x, 2), width, width))
    return g.model(g.conv(leaky(g.conv(x, width, width)), width, 3))


# At the sizes that people run.
USUAL: dict[str, Callable[[], onnx.ModelProto]] = {
    "artcnn-c4f16": lambda: artcnn(16),
    "artcnn-c4f32": artcnn,
    "compact": compact,
    "span": span,
}
