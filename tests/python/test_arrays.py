"""Arrays of every library, layout and stride, in and out."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import gaso

BLUR = gaso.gaussian(1.5)


def mean3(image):
    """The 3x3 mean over the first two axes, with clamped borders."""
    margins = [(1, 1), (1, 1)] + [(0, 0)] * (image.ndim - 2)
    padded = np.pad(image.astype(int), margins, mode="edge")
    height, width = image.shape[:2]
    total = sum(padded[y : y + height, x : x + width] for y in range(3) for x in range(3))
    return ((total + 4) // 9).astype(image.dtype)


@pytest.mark.parametrize("shape", [(19, 37), (19, 37, 1), (19, 37, 3), (19, 37, 4), (1, 1, 2)])
def test_the_result_is_of_the_same_kind_and_right(place, noise, shape):
    image = noise(*shape)
    given = place.put(image)
    result = gaso.box(3)(given)
    assert type(result) is type(given)
    assert result.device == given.device
    assert_array_equal(place.get(result), mean3(image), strict=True)
    assert_array_equal(place.get(given), image)


@pytest.mark.parametrize("dtype", ["uint16", "float16", "float32"])
def test_every_type_gives_what_numpy_gets(place, noise, dtype):
    image = noise(2, 19, 37, 3, dtype=dtype)
    assert_array_equal(place.get(BLUR(place.put(image))), BLUR(image), strict=True)


def test_results_have_memory_of_their_own(place, noise):
    first, second = noise(8, 8), noise(8, 8)
    results = [gaso.invert()(place.put(image)) for image in (first, second)]
    assert_array_equal(place.get(results[0]), 255 - first)
    assert_array_equal(place.get(results[1]), 255 - second)


@pytest.mark.parametrize(
    ("chain", "layout", "shape", "expected"),
    [
        ("planar", None, (5, 6, 3), (3, 5, 6)),
        ("planar", None, (5, 6), (1, 5, 6)),
        ("planar", None, (2, 5, 6, 3), (2, 3, 5, 6)),
        ("convert(gray8)", None, (5, 6, 3), (5, 6)),
        ("convert(gray8)", None, (2, 5, 6, 3), (2, 5, 6, 1)),
        ("convert(gray8)", "chw", (3, 5, 6), (1, 5, 6)),
        ("convert(rgb8)", None, (5, 6), (5, 6, 3)),
        ("convert(rgb8)", "NCHW", (2, 1, 5, 6), (2, 3, 5, 6)),
        ("convert(rgb8)", "nhw", (2, 5, 6), (2, 5, 6, 3)),
        ("transpose", "nhw", (2, 5, 6), (2, 6, 5)),
        ("transpose", None, (1, 5, 6, 3), (1, 6, 5, 3)),
        ("histogram(bins=16)", None, (5, 6, 3), (3, 16)),
        ("histogram(bins=16)", "nchw", (2, 3, 5, 6), (2, 3, 16)),
    ],
)
def test_the_shape_of_the_result(noise, chain, layout, shape, expected):
    assert gaso.parse(chain)(noise(*shape), layout=layout).shape == expected


def test_results_of_64_bits(place, noise):
    image = noise(19, 37)
    counts = place.get(gaso.histogram()(place.put(image)))
    assert counts.dtype == np.uint64
    assert_array_equal(counts[0], np.bincount(image.ravel(), minlength=256))


def test_channels_first(place, noise):
    image = noise(19, 37, 3)
    planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    expected = mean3(image).transpose(2, 0, 1)
    assert_array_equal(place.get(gaso.box(3)(place.put(planes), layout="chw")), expected)
    assert_array_equal(place.get(gaso.box(3)(place.put(planes[None]), layout="nchw"))[0], expected)


def moved(array, *order):
    return array.permute(order) if hasattr(array, "permute") else array.transpose(order)


SLICES = {
    "window": lambda a: a[:, 3:17, 5:30],
    "every other row and frame": lambda a: a[::2, ::2],
    "every other column": lambda a: a[:, :, ::2],
    "three of four channels": lambda a: a[..., :3],
    "one channel": lambda a: a[..., 1:2],
    "transposed": lambda a: moved(a, 0, 2, 1, 3),
    "frames side by side": lambda a: moved(a, 1, 0, 2, 3),
    "upside down": lambda a: a[::-1, ::-1],
    "mirrored": lambda a: a[:, :, ::-1],
    "reversed channels": lambda a: a[..., ::-1],
}


@pytest.mark.parametrize("name", SLICES)
def test_a_slice_gives_the_same_as_its_copy(writable_place, noise, name):
    place, cut = writable_place, SLICES[name]
    image = noise(3, 19, 37, 4, dtype="float32")
    if place.library == "torch" and min(cut(image).strides) < 0:
        pytest.skip("PyTorch has no negative strides")
    expected = BLUR(np.ascontiguousarray(cut(image)))
    assert_array_equal(place.get(BLUR(cut(place.put(image)))), expected)

    whole = place.put(np.zeros_like(image))
    out = cut(whole)
    assert BLUR(cut(place.put(image)), out=out) is out
    around = np.zeros_like(image)
    cut(around)[...] = expected
    assert_array_equal(place.get(whole), around)


def test_the_axes_need_not_be_in_the_order_of_memory(writable_place, noise):
    place, image = writable_place, noise(19, 37, 3)
    planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    expected = mean3(image)
    box = gaso.box(3)
    assert_array_equal(place.get(box(moved(place.put(planes), 1, 2, 0))), expected)
    result = box(moved(place.put(image), 2, 0, 1), layout="chw")
    assert_array_equal(place.get(result), expected.transpose(2, 0, 1))
    out = place.put(np.zeros_like(image))
    box(place.put(planes), layout="chw", out=moved(out, 2, 0, 1))
    assert_array_equal(place.get(out), expected)
    out = place.put(np.zeros_like(planes))
    box(place.put(image), out=moved(out, 1, 2, 0))
    assert_array_equal(place.get(out), expected.transpose(2, 0, 1))


def test_repeated_unaligned_and_read_only_arrays(noise):
    repeated = np.broadcast_to(noise(1, 37, 3), (2, 19, 37, 3))
    assert_array_equal(BLUR(repeated), BLUR(repeated.copy()))
    data = noise(1 + 19 * 37 * 2).tobytes()
    unaligned = np.frombuffer(data, np.uint16, offset=1).reshape(19, 37)
    assert_array_equal(BLUR(unaligned), BLUR(unaligned.copy()))
    read_only = np.frombuffer(data, np.uint8, count=19 * 37).reshape(19, 37)
    assert_array_equal(gaso.box(3)(read_only), mean3(read_only))


def test_nothing_is_copied(noise):
    image = noise(3, 600, 700).transpose(1, 2, 0)[::-1, 50:650]
    out = np.empty((600, 800, 3), np.uint8)[:, :600]
    BLUR(image, out=out)
    tracemalloc.start()
    BLUR(image, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000


def test_formats_that_an_array_does_not_show(noise):
    image = noise(8, 10, 3)
    gray = gaso.convert("gray8")
    assert_array_equal(gray(image[..., ::-1].copy(), format="bgr8"), gray(image))

    luma, u, v = noise(8, 10), noise(4, 5), noise(4, 5)
    nv12 = np.concatenate([luma, np.stack([u, v], -1).reshape(4, 10)])
    planar = np.concatenate([luma.ravel(), u.ravel(), v.ravel()]).reshape(12, 10)
    padded = np.pad(nv12, [(0, 0), (0, 6)])[:, :10]
    to_rgb = gaso.convert("rgb8", matrix="bt601", range="full", chroma="nearest")
    red = np.clip(luma + 1.402 * (v.repeat(2, 0).repeat(2, 1) - 128.0), 0, 255)
    for array, format in [(nv12, "nv12"), (padded, "nv12"), (planar, "yuv420p")]:
        assert np.abs(to_rgb(array, format=format)[..., 0] - red).max() < 0.51
        assert to_rgb(np.stack([array] * 2), format=format).shape == (2, 8, 10, 3)
        assert_array_equal(gaso.Pipeline()(array, format=format), array)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((9, 11), "uint8"), ((9, 11, 3), "uint8"), ((9, 11), "uint16"), ((9, 11), "float32")],
)
def test_pillow(noise, shape, dtype):
    array = noise(*shape, dtype=dtype)
    image = Image.fromarray(array)
    result = BLUR(image)
    assert result.mode == image.mode
    assert_array_equal(np.asarray(result), BLUR(array))


def test_pillows_alpha_is_opacity(noise):
    array = noise(9, 11, 4)
    result = np.asarray(BLUR(Image.fromarray(array)))
    assert_array_equal(result, (gaso.assume(alpha="straight") | BLUR)(array))
    assert (result != BLUR(array)).any()


def test_what_pillow_cannot_hold_is_a_numpy_array(noise):
    array = noise(9, 11, 3)
    for chain in ["cast(f32)", "planar", "convert(bgr8)"]:
        pipeline = gaso.parse(chain)
        assert_array_equal(pipeline(Image.fromarray(array)), pipeline(array), strict=True)


def test_torch_learns_that_out_has_changed():
    torch = pytest.importorskip("torch")
    weight, out = torch.ones(4, 4, requires_grad=True), torch.ones(4, 4)
    loss = (weight * out).sum()
    gaso.invert()(torch.zeros(4, 4), out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert gaso.invert()(torch.zeros(4, 4), out=torch.empty(4, 4)).sum() == 16
