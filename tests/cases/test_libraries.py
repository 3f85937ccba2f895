"""`save(pipeline(load(file)))` gives the picture that the command gives."""

import pickle
import sys
import types
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageSequence
import pytest
from everyday import by_command, in_srgb, is_near, noise, picture, shown

import gaso


@pytest.mark.parametrize("name", ["hidden-pixels.png", "display-p3.png", "gray18.exr", "pages.tif"])
@pytest.mark.parametrize("chain", ["resize(scale=0.4)", "invert", "linearize | gaussian(1)"])
def test_every_front_end_writes_the_same_file(front, name, chain):
    by_command(name, "expected.tif", chain)
    front(name, "a.tif", chain)
    assert Path("a.tif").read_bytes() == Path("expected.tif").read_bytes()


def test_hidden_colour_does_not_bleed_in_any_kind_of_call():
    shrink = gaso.resize(width=9, height=7)
    image = gaso.load("hidden-pixels.png")
    other = image.copy()
    other[image[..., 3] == 0, :3] = 77
    for call in (shrink, lambda one: shrink.batch([one]), lambda one: shrink([one[::-1]])[0]):
        visible = call(image)[..., 3] > 0
        assert np.array_equal(call(image)[visible], call(other)[visible])
    assert not np.array_equal(shrink(np.asarray(image)), shrink(np.asarray(other)))


def test_what_keeps_a_pictures_meaning_keeps_its_profile():
    image = gaso.load("display-p3.png")
    out = gaso.load("logo.png")[:4, :4, :3].copy()
    gaso.box(3)(image[:4, :4], out=out)
    for same in (image[2:, ::2], image.copy(), image + 0, pickle.loads(pickle.dumps(image)), out):
        gaso.save(same, "a.png")
        assert is_near(shown("a.png"), (200, 90, 50))
    assert type(image / 255) is np.ndarray
    assert type(image.max()) is np.uint8
    gaso.save((gaso.load("gray18.exr") ** 0.5 * 255).astype(np.uint8), "own-curve.png")
    assert is_near(shown("own-curve.png"), 108, 1)


def test_a_pillow_image_keeps_its_profile():
    with PIL.Image.open("display-p3.png") as image, PIL.Image.open("logo.png") as logo:
        assert is_near(in_srgb(gaso.gaussian(1)(image)), (200, 90, 50))
        assert is_near(in_srgb(gaso.overlay(logo, 0, 0)(image))[2, 2], (60, 160, 90))
        assert is_near(in_srgb(gaso.overlay(image, 0, 0)(logo))[2, 2], (200, 90, 50))
        assert is_near(gaso.to_profile("srgb").batch([image]), (200, 90, 50), 1)
        gaso.save(image, "a.jpg")
    assert is_near(shown("a.jpg"), (200, 90, 50))


@pytest.mark.parametrize("kind", ["jpg", "ppm"])
def test_an_srgb_profile_causes_no_note(front, kind):
    srgb = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    picture().save("a.png", icc_profile=srgb)
    assert front("a.png", f"b.{kind}") == []


def test_every_page_is_read():
    with PIL.Image.open("pages.tif") as image:
        pages = np.stack([np.atleast_3d(page) for page in PIL.ImageSequence.Iterator(image)])
    assert len(pages) == 3
    assert np.array_equal(gaso.load("pages.tif"), pages)
    assert np.array_equal([np.atleast_3d(frame) for frame in gaso.frames("pages.tif")], pages)


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(
    "chain",
    [
        "threshold(0.5)",
        "threshold(otsu)",
        "invert",
        "gamma(2)",
        "levels(0.2, 0.7)",
        "equalize",
        "clahe",
    ],
)
def test_every_independent_channel_is_filtered(chain, channels):
    pipeline, array = gaso.parse(chain), noise(24, 32, channels) // 2 + 40
    expected = np.dstack([pipeline(array[..., c]) for c in range(channels)])
    assert np.array_equal(pipeline(array), expected)
    np.save("a.npy", array)
    by_command("a.npy", "b.npy", chain)
    assert np.array_equal(np.load("b.npy"), expected)


def test_floats_beyond_one_are_thresholded(front):
    np.save("a.npy", np.float32([[100, 110, 900, 910]]))
    front("a.npy", "b.npy", "threshold(otsu)")
    assert np.load("b.npy").tolist() == [[0, 0, 1, 1]]


def test_batch_reports_a_failure_to_compile(monkeypatch):
    layouts = []

    def fail(request, source, layout, *rest):
        layouts.append(layout.width)
        raise gaso.Error("the compiler failed")

    monkeypatch.setattr(gaso._plans, "_compile", fail)
    with pytest.raises(gaso.Error, match="the compiler failed"):
        gaso.resize(width=3, height=11).batch([noise(8, 8, 3), noise(9, 9, 3)])
    assert layouts == [-1]


def test_cuda_means_the_current_gpu(monkeypatch):
    cuda = types.SimpleNamespace(is_initialized=lambda: True, current_device=lambda: 57)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))
    assert [gaso._devices.number_of(name) for name in ("cuda", "cuda:0")] == [57, 0]


def test_jax_before_its_version_0_8_gives_64_bits(monkeypatch):
    jax = pytest.importorskip("jax")
    monkeypatch.setitem(
        sys.modules, "jax.experimental", types.SimpleNamespace(enable_x64=jax.enable_x64)
    )
    monkeypatch.delattr(jax, "enable_x64")
    monkeypatch.setattr(gaso._libraries, "_libraries", {})
    monkeypatch.setattr(gaso._libraries, "_by_type", {})
    assert gaso.stats()(jax.numpy.asarray(noise(4, 4))).dtype == np.float64


def test_every_chunk_of_a_loaded_picture_knows_its_tags():
    chunked = pytest.importorskip("dask.array")
    image, blur = gaso.load("hidden-pixels.png"), gaso.gaussian(2)
    assert np.array_equal(gaso.dask.map(blur, chunked.from_array(image, (16, 16, 4))), blur(image))
