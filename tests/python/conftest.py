"""`./dev test` puts the package that it has built on PYTHONPATH."""

import contextlib
import functools
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import gaso

# JAX would otherwise take most of a GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SHARPEN = """#version 330
uniform sampler2D image;
uniform float gain = 1.0;
in vec2 uv;
out vec4 color;
void main() {
  vec2 texel = 1.0 / vec2(textureSize(image, 0));
  vec4 left = texture(image, uv - vec2(texel.x, 0));
  color = texture(image, uv) + gain * (texture(image, uv) - left);
}
"""


@functools.cache
def problem_with(name):
    return next(device.problem for device in gaso.devices() if device.name == name)


def need(name):
    if problem := problem_with(name):
        pytest.skip(problem)


@dataclass
class Place:
    """A library and a device."""

    module: Any
    library: str
    device: str

    def put(self, array):
        if self.library == "torch":
            return self.module.from_numpy(array.copy()).to(self.device)
        if self.library == "jax":
            return self.module.device_put(array, self.module.devices(self.device)[0])
        return self.module.array(array)

    def get(self, array):
        if self.library == "torch":
            return array.cpu().numpy()
        return array.get() if self.library == "cupy" else np.asarray(array)


def make_place(name):
    library, device = name.split("-")
    if device == "cuda":
        need("cuda")
    module = pytest.importorskip(library)
    if name == "torch-cuda" and not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    if name == "jax-cuda" and module.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    return Place(module, library, device)


WRITABLE = ["numpy-cpu", "torch-cpu", "torch-cuda", "cupy-cuda"]


@pytest.fixture(params=[*WRITABLE, "jax-cpu", "jax-cuda"])
def place(request):
    return make_place(request.param)


@pytest.fixture(params=WRITABLE)
def writable_place(request):
    return make_place(request.param)


@pytest.fixture
def cuda():
    need("cuda")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need("cuda")
    return request.param


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def torch_cuda():
    return make_place("torch-cuda").module


@pytest.fixture
def cupy():
    return make_place("cupy-cuda").module


@pytest.fixture
def noise():
    generator = np.random.default_rng(7)

    def make(*shape, dtype="uint8"):
        if np.dtype(dtype).kind == "f":
            return generator.random(shape).astype(dtype)
        return generator.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    return make


@pytest.fixture
def shader_file(tmp_path):
    path = tmp_path / "sharpen.glsl"
    path.write_text(SHARPEN)
    return path


@pytest.fixture
def run_script(tmp_path):
    """Runs Python in a process of its own, and returns what it printed."""

    def run(source, *arguments):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        command = [sys.executable, script, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


with contextlib.suppress(KeyError):
    # The scripts above run in other folders.
    paths = os.environ["PYTHONPATH"].split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
