"""Whole models on each device, against ONNX Runtime, and the pictures that they take."""

import re
import subprocess
import sys

import numpy as np
import pytest

import gaso

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

from network_checks import (  # noqa: E402
    ROOT,
    assert_close,
    check,
    decibels,
    expected,
    network,
    picture,
    small,
)

import network_models as models  # noqa: E402
import network_peers as peers  # noqa: E402
from network_models import Graph  # noqa: E402

pytestmark = pytest.mark.usefixtures("in_own_folder")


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


@pytest.mark.parametrize("kind", KINDS)
def test_fast_is_near_the_exact_result(kind, device):
    model = KINDS[kind]()
    for size in (149, 70), (3, 2):
        image = picture(*size, peers.layout_of(model)[0])
        fast = network(model, fast=True)(image, device=device)
        assert decibels(fast, expected(model, image)) >= 55


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("width", [6, 64])
def test_a_weight_of_0_passes_on_a_sample_that_is_not_finite(value, width, device):
    g = Graph()
    weights = np.zeros((width, width, 3, 3), np.float32)
    weights[:, 2, 1, 1] = 1
    wide = g.conv("image", 3, width, 1)
    model = g.model(g.conv(g("Conv", wide, weights, pads=[1] * 4), width, 3, 1))
    image = picture(61, 46)
    image[21, 33, 0] = image[0, 0, 1] = value
    found, wanted = network(model)(image, device=device), expected(model, image)
    must_be_lost = ~np.isfinite(wanted)
    assert np.count_nonzero(must_be_lost) == 3 * (9 + 4)
    # A wide layer makes a band of four rows together.
    may_be_lost = must_be_lost.copy()
    for top in range(0, len(image), 4) if width >= 16 else ():
        may_be_lost[top : top + 4] = must_be_lost[top : top + 4].any(axis=0)
    assert not np.isfinite(found[must_be_lost]).any()
    assert_close(found[~may_be_lost], wanted[~may_be_lost])
    np.testing.assert_array_equal(found, network(model)(image))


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


def test_the_benchmark_reports():
    onnx.save(small(3), "small.onnx")
    gaso.save((picture(9, 7) * 255).astype(np.uint8), "photo.png")
    command = [sys.executable, ROOT / "bench/networks.py", "cpu", "small.onnx", "--rounds", "1"]
    command += ["--photo", "photo.png", "--cpu-size", "24x16"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"ONNX Runtime .* ms +differs by", done.stdout)
