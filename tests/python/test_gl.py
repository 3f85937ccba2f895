import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gaso

CHAIN = gaso.parse("median(3) | invert")
IMAGE = np.random.default_rng(1).integers(0, 256, (20, 30, 3), np.uint8)

FORK = """
import os, sys, gaso, numpy
image = numpy.zeros((4, 4), numpy.uint8)
gaso.invert()(image, device="gl")
if os.fork() == 0:
    try:
        gaso.invert()(image, device="gl")
    except gaso.Error as error:
        print(error)
    sys.exit(0)
assert os.wait()[1] == 0
assert gaso.invert()(image, device="gl").min() == 255
"""


@pytest.fixture
def gl() -> gaso.Device:
    device = gaso.devices()[-1]
    if device.problem:
        pytest.skip(device.problem)
    return device


def test_host_arrays_go_through_gl(gl: gaso.Device) -> None:
    assert_array_equal(CHAIN(IMAGE[::-1], device=gl), CHAIN(IMAGE[::-1]), strict=True)


def test_explain_gives_shaders() -> None:
    assert " shader" in CHAIN.explain(device="gl")
    assert "texelFetch" in CHAIN.explain(emit="glsl")


def test_a_forked_child_is_told_that_gl_is_its_parents(gl: gaso.Device) -> None:
    done = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert "forked" in done.stdout
