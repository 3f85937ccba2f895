"""Other ways to run an ONNX model. Each takes a picture as NCHW, and returns what runs on it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from timers import THREADS, Work

Step = Callable[..., Any]


def in_f32(given: onnx.ModelProto) -> onnx.ModelProto:
    """The same weights in a model that computes in f32, as gaso does, and for any size."""
    model = onnx.ModelProto()
    model.CopyFrom(given)
    graph, half, single = model.graph, onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == half:
            array = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == half:
            attribute.i = single
    del graph.value_info[:]
    for port in [*graph.input, *graph.output]:
        if port.type.tensor_type.elem_type == half:
            port.type.tensor_type.elem_type = single
    return model


def input_of(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    weights = {tensor.name for tensor in model.graph.initializer}
    return next(port for port in model.graph.input if port.name not in weights)


def layout_of(model: onnx.ModelProto) -> tuple[int, bool]:
    """Its channels, and whether they come last."""
    shape = [axis.dim_value for axis in input_of(model).type.tensor_type.shape.dim]
    is_last = shape[1] not in (1, 3) and shape[3] in (1, 3)
    return shape[3 if is_last else 1] or 3, is_last


def in_its_order(model: onnx.ModelProto, run: Step, image: Any) -> Work:
    if not layout_of(model)[1]:
        return lambda: run(image)
    if isinstance(image, np.ndarray):
        last = image.transpose(0, 2, 3, 1).copy()
        return lambda: run(last).transpose(0, 3, 1, 2)
    return lambda: run(image.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def onnx_runtime(model: onnx.ModelProto, image: Any, optimise: bool = True) -> Work:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    data = in_f32(model).SerializeToString()
    session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    name = input_of(model).name
    return in_its_order(model, lambda x: session.run(None, {name: x})[0], image)


def openvino(model: onnx.ModelProto, image: Any) -> Work:
    import openvino

    core = openvino.Core()
    network = core.read_model(in_f32(model).SerializeToString())
    network.reshape(list((image.transpose(0, 2, 3, 1) if layout_of(model)[1] else image).shape))
    settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    return in_its_order(
        model, lambda x: request.infer([x], share_inputs=True, share_outputs=True)[0], image
    )


def _torch_step(operator: str, given: dict[str, Any], constants: list[Any]) -> Step:
    """What a node does to its inputs. `constants` has those that are known, as arrays."""
    import torch
    from torch.nn import functional

    def numbers(name: str, index: int, otherwise: Any = None) -> Any:
        is_input = index < len(constants) and constants[index] is not None
        return constants[index].tolist() if is_input else given.get(name, otherwise)

    match operator:
        case "Conv":
            pads = given.get("pads", [0] * 4)
            if given.get("auto_pad", b"NOTSET").startswith(b"SAME"):
                pads = [side // 2 for side in constants[1].shape[2:]] * 2
            if pads[:2] != pads[2:]:
                raise NotImplementedError("it has no Conv with uneven pads")
            how = (
                given.get("strides", 1),
                pads[:2],
                given.get("dilations", 1),
                given.get("group", 1),
            )
            return lambda x, weights, bias=None: functional.conv2d(x, weights, bias, *how)
        case "PRelu":
            return lambda x, slopes: functional.prelu(x, slopes.reshape(-1))
        case "LeakyRelu":
            return lambda x: functional.leaky_relu(x, given.get("alpha", 0.01))
        case "Clip":
            low, high = numbers("min", 1), numbers("max", 2)
            return lambda x, *_: x.clamp(low, high)
        case "BatchNormalization":
            epsilon = given.get("epsilon", 1e-5)
            return lambda x, a, b, m, v: functional.batch_norm(x, m, v, a, b, eps=epsilon)
        case "Concat":
            return lambda *parts: torch.cat(parts, given["axis"])
        case "Reshape":
            shape = numbers("shape", 1)
            return lambda x, _: x.reshape([n or x.shape[axis] for axis, n in enumerate(shape)])
        case "Transpose":
            return lambda x: x.permute(given["perm"])
        case "DepthToSpace":
            block = given["blocksize"]
            if given.get("mode") == b"CRD":
                return lambda x: functional.pixel_shuffle(x, block)
            return lambda x: functional.pixel_shuffle(
                x.unflatten(1, (block * block, -1)).transpose(1, 2).flatten(1, 2), block
            )
        case "Resize" if scales := numbers("scales", 2):
            kinds = {b"nearest": "nearest", b"linear": "bilinear", b"cubic": "bicubic"}
            kind = kinds[given.get("mode", b"nearest")]
            return lambda x, *_: functional.interpolate(x, scale_factor=scales[2:], mode=kind)
        case "Pad":
            sides = [numbers("pads", 1)[index] for index in (3, 7, 2, 6)]
            mode = given.get("mode", b"constant").decode().replace("edge", "replicate")
            return lambda x, *_: functional.pad(x, sides, mode) if any(sides) else x
        case "Slice":
            starts, ends = numbers("starts", 1), numbers("ends", 2)
            axes, steps = numbers("axes", 3, range(4)), numbers("steps", 4, [1] * 4)
            runs = dict(zip(axes, map(slice, starts, ends, steps), strict=False))
            cut = tuple(runs.get(axis, slice(None)) for axis in range(4))
            return lambda x, *_: x[cut]
        case "Identity" | "Cast":
            return lambda x: x
        case "Add" | "Sub" | "Mul" | "Div" | "Relu" | "Sigmoid" | "Tanh":
            function: Step = getattr(torch, operator.lower())
            return function
    raise NotImplementedError(f"it has no {operator} of this kind")


def torch_function(model: onnx.ModelProto, image: Any) -> Step:
    """For tensors like `image`. Shapes are worked out here, so only work on pixels is left."""
    import torch

    opsets = {entry.domain: entry.version for entry in model.opset_import}
    known = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    source = input_of(model).name
    seen = {source: image.permute(0, 2, 3, 1) if layout_of(model)[1] else image}
    weights: dict[str, Any] = {"": None}
    steps: list[tuple[Step, list[str], str, list[str]]] = []
    last_reader = {name: node for node in model.graph.node for name in node.input}

    def on_device(array: Any) -> Any:
        if array.dtype.kind != "f":
            return None
        tensor = torch.from_numpy(array.copy()).to(image)
        return tensor.contiguous(memory_format=torch.channels_last) if array.ndim == 4 else tensor

    for node in model.graph.node:
        inputs = list(node.input)
        if node.op_type == "Shape" or not any(name in seen for name in inputs):
            feeds = {n: np.broadcast_to(0, seen[n].shape) for n in inputs if n in seen}
            feeds |= {name: known[name] for name in inputs if name in known}
            results = ReferenceEvaluator(node, opsets=opsets).run(None, feeds)
            known.update(zip(node.output, map(np.asarray, results), strict=True))
            continue
        given = {item.name: helper.get_attribute_value(item) for item in node.attribute}
        step = _torch_step(node.op_type, given, [known.get(name) for name in inputs])
        weights |= {name: on_device(known[name]) for name in inputs if name in known}
        seen[node.output[0]] = step(*(seen[n] if n in seen else weights[n] for n in inputs))
        spent = [name for name in set(inputs) if name in seen and last_reader[name] == node]
        steps.append((step, inputs, node.output[0], spent))
        for name in spent:
            del seen[name]
    result = model.graph.output[0].name

    def run(x: Any) -> Any:
        values = {**weights, source: x}
        for step, inputs, output, spent in steps:
            values[output] = step(*[values[name] for name in inputs])
            for name in spent:
                del values[name]
        return values[result]

    return run


def torch_eager(model: onnx.ModelProto, image: Any) -> Work:
    return in_its_order(model, torch_function(model, image), image)


def torch_compiled(model: onnx.ModelProto, image: Any, mode: str = "default") -> Work:
    import torch

    torch.compiler.reset()
    function = torch.compile(torch_function(model, image), fullgraph=True, dynamic=False, mode=mode)
    return in_its_order(model, function, image)


def tensorrt(model: onnx.ModelProto, image: Any) -> Work:
    """An engine for this size that may use halves within."""
    import tensorrt
    import torch

    logger = tensorrt.Logger(tensorrt.Logger.ERROR)
    builder = tensorrt.Builder(logger)
    network = builder.create_network(0)
    parser = tensorrt.OnnxParser(network, logger)
    if not parser.parse(model.SerializeToString()):
        raise NotImplementedError(str(parser.get_error(0)))
    is_last = layout_of(model)[1]
    given = (image.permute(0, 2, 3, 1) if is_last else image).contiguous()
    network.get_input(0).shape = tuple(given.shape)
    ports = network.get_input(0), network.get_output(0)
    for port in ports:
        port.dtype = tensorrt.float16
    config = builder.create_builder_config()
    config.set_flag(tensorrt.BuilderFlag.FP16)
    plan = builder.build_serialized_network(network, config)
    context = tensorrt.Runtime(logger).deserialize_cuda_engine(plan).create_execution_context()
    names = [port.name for port in ports]
    result = given.new_empty(tuple(context.get_tensor_shape(names[1])))

    def run() -> Any:
        for name, tensor in zip(names, (given, result), strict=True):
            context.set_tensor_address(name, tensor.data_ptr())
        context.execute_async_v3(torch.cuda.current_stream().cuda_stream)
        return result.permute(0, 3, 1, 2) if is_last else result

    return run
