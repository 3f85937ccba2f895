"""Runs the gaso command on arrays. GASO names the program, if it is not the release build's."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("GASO", ROOT / "build/release/bin/gaso")).resolve()


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """Calls the program, and returns what it prints."""
    environment = os.environ | {"GASO_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}

    def call(*arguments, folder=None):
        done = subprocess.run(
            [PROGRAM, *arguments], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return call


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request, command):
    for found in json.loads(command("devices", "--json")):
        if found["name"].removesuffix(":0") == request.param and not found["available"]:
            pytest.skip(found["problem"])
    return request.param


@pytest.fixture
def run(command, device, tmp_path):
    """Filters an array. Further arrays are saved as NAME.npy, for the chain to name."""

    def filtered(chain, image, *options, **others):
        for name, array in {"in": image, **others}.items():
            np.save(tmp_path / f"{name}.npy", array)
        files = ["-y", "in.npy", "out.npy"]
        command("run", *files, "-f", chain, "--device", device, *options, folder=tmp_path)
        return np.load(tmp_path / "out.npy")

    return filtered


@pytest.fixture(scope="session")
def photos():
    """The middles of four photographs side by side."""
    if "GASO_TEST_DATA" not in os.environ:
        pytest.skip("GASO_TEST_DATA is not set")

    def middle(name):
        with PIL.Image.open(Path(os.environ["GASO_TEST_DATA"], "photos", name)) as photo:
            x, y = photo.width // 2, photo.height // 3
            return np.asarray(photo.convert("RGB").crop((x - 72, y - 60, x + 72, y + 60)))

    rows = [["astronaut.png", "coffee.png"], ["camera.png", "rocket.jpg"]]
    return np.vstack([np.hstack([middle(name) for name in row]) for row in rows])


@pytest.fixture(scope="session", params=["noise", "photos"])
def rgb(request):
    if request.param == "photos":
        return request.getfixturevalue("photos")
    return np.random.default_rng(1).integers(0, 256, (131, 173, 3), np.uint8)


@pytest.fixture(scope="session")
def gray(rgb):
    return np.ascontiguousarray(rgb[..., 1])
