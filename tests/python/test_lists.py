"""Lists of images of different sizes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import gaso
from gaso import _plans

SIZES = [(40, 50), (33, 71), (64, 48), (29, 31), (90, 37)]
TO_MODEL = gaso.normalize([0.5, 0.4, 0.3], [0.2, 0.3, 0.4]) | gaso.planar()
PREPARE = gaso.resize(short=20) | gaso.center_crop(width=16, height=16) | TO_MODEL


@pytest.fixture
def images(noise):
    return [noise(*size, 3) for size in SIZES]


@pytest.mark.parametrize("pipeline", [gaso.box(3), PREPARE], ids=["keeps sizes", "one size"])
def test_a_list_gives_a_list(place, images, pipeline):
    results = pipeline([place.put(image) for image in images])
    assert isinstance(results, list)
    for result, image in zip(results, images, strict=True):
        assert_array_equal(place.get(result), pipeline(image), strict=True)
    assert pipeline([]) == []


def test_each_image_has_values_of_its_own(place, images):
    boxes = {"x": [0, 5, 9, 2, 1], "y": [3, 0, 7, 1, 50], "w": [30, 60, 20, 25, 36]}
    boxes |= {"h": [35, 30, 21, 28, 40], "flip": [True, False, True, True, False]}
    resize = gaso.resize(width=16, height=16, method="bilinear")
    augment = gaso.crop("$x", "$y", width="$w", height="$h") | resize | gaso.flip("x", when="$flip")
    batch = place.get((augment | TO_MODEL).batch([place.put(image) for image in images], **boxes))
    assert batch.shape == (5, 3, 16, 16)
    for result, image, x, y, w, h, flip in zip(batch, images, *boxes.values(), strict=True):
        [small] = resize.batch([image[y : y + h, x : x + w]])
        assert_array_equal(result, TO_MODEL(small[:, ::-1] if flip else small))


def test_values_are_shared_out_when_each_image_is_a_launch(images):
    levels = [0.1, 0.3, 0.5, 0.7, 0.9]
    pipeline = gaso.threshold("$level")
    for result, image, level in zip(pipeline(images, level=levels), images, levels, strict=True):
        assert_array_equal(result, gaso.threshold(level)(image))
    with pytest.raises(ValueError, match=r"expected 1 for all images or 5 in all.*got 2"):
        pipeline(images, level=[0.1, 0.2])


def test_formats_may_differ(images):
    images[2] = images[2][..., 0].copy()
    pipeline = gaso.convert("rgb8") | PREPARE
    expected = np.concatenate([pipeline.batch([image]) for image in images])
    assert_array_equal(pipeline.batch(images), expected)
    assert_array_equal(pipeline.batch([Image.fromarray(image) for image in images]), expected)


def test_out(writable_place, images):
    place = writable_place
    given = [place.put(image) for image in images]
    expected = PREPARE.batch(images)
    out = place.put(np.zeros_like(expected))
    assert PREPARE.batch(given, out=out) is out
    assert_array_equal(place.get(out), expected)

    channels_last = place.put(np.zeros((5, 16, 16, 3), np.float32))
    PREPARE.batch(given, out=place.module.moveaxis(channels_last, 3, 1))
    assert_array_equal(place.get(channels_last), expected.transpose(0, 2, 3, 1))

    outs = [place.put(np.zeros_like(image)) for image in images]
    gaso.invert()(given, out=outs)
    assert_array_equal(place.get(outs[4]), 255 - images[4])


def test_each_image_may_have_a_further_input(images):
    results = gaso.blend("$other", 1, mode="difference")(images, other=images)
    assert [result.max() for result in results] == [0] * 5


def test_a_batch_needs_one_size(images):
    with pytest.raises(
        ValueError, match=r"image 0 gives \(40, 50, 3\).*image 1 gives \(33, 71, 3\)"
    ):
        gaso.invert().batch(images)
    with pytest.raises(ValueError, match="at least one image"):
        PREPARE.batch([])
    with pytest.raises(ValueError, match="single images"):
        PREPARE.batch([images[0][None]])


def test_one_program_serves_a_batch_of_every_size(noise):
    pipeline = gaso.resize(width=12, height=10)
    images = [noise(20 + index, 30 + index, 3) for index in range(12)]
    before = set(_plans._plans)
    batch = np.concatenate([pipeline.batch(images[at : at + 4]) for at in (0, 4, 8)])
    assert len(set(_plans._plans) - before) == 1
    differences = np.abs(batch.astype(int) - pipeline(images))
    assert differences.max() <= 1
    assert differences.mean() < 0.01
