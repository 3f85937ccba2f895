"""Weights in other files, and the models that `network` refuses."""

import os
import pickle
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import gaso

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

from network_checks import (  # noqa: E402
    REFUSAL,
    ROOT,
    around,
    assert_close,
    expected,
    picture,
    refusal,
    small,
)

from network_models import Graph  # noqa: E402

pytestmark = pytest.mark.usefixtures("in_own_folder")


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
