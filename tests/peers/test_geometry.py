import cv2
import numpy as np
import PIL.Image
import pytest
from agreement import as_type, assert_close, assert_equal
from scipy import ndimage

SIZES = pytest.mark.parametrize("size", [(61, 50), (400, 77)], ids=["shrink", "mixed"])


def pillow_resize(image, size, method):
    """In floats, since on 8 bits Pillow clips between its passes."""
    resampling = PIL.Image.Resampling[method.upper()]
    planes = [PIL.Image.fromarray(image[..., c].astype(np.float32)) for c in range(3)]
    return np.dstack([plane.resize(size, resampling) for plane in planes])


def sample(image, x, y, order=1):
    planes = np.moveaxis(image.astype(np.float64), -1, 0)
    options = {"order": order, "mode": "grid-constant"}
    return np.dstack([ndimage.map_coordinates(plane, [y, x], **options) for plane in planes])


def warp(image, matrix, width, height):
    y, x = np.mgrid[:height, :width]
    u, v, w = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
    return sample(image, u / w, v / w)


@SIZES
@pytest.mark.parametrize("method", ["bilinear", "bicubic", "lanczos"])
def test_resize(run, rgb, size, method):
    actual = run(f"resize({size[0]}, {size[1]}, method={method})", rgb)
    assert_close(actual, pillow_resize(rgb, size, method))


def test_resize_floats(run, rgb):
    image = as_type(rgb, np.float32)
    assert_close(run("resize(90, 300)", image), pillow_resize(image, (90, 300), "bicubic"))


def test_resize_nearest(run, rgb):
    # At these sizes no centre falls between two pixels, where Pillow's rounding errors decide.
    expected = PIL.Image.fromarray(rgb).resize((64, 256), PIL.Image.Resampling.NEAREST)
    assert_equal(run("resize(64, 256, method=nearest)", rgb), np.asarray(expected))


@SIZES
def test_resize_without_antialias(run, rgb, size):
    expected = cv2.resize(rgb.astype(np.float64), size, interpolation=cv2.INTER_LINEAR)
    actual = run(f"resize({size[0]}, {size[1]}, method=bilinear, antialias=false)", rgb)
    assert_close(actual, expected)


def test_resize_area(run, rgb):
    expected = cv2.resize(rgb.astype(np.float64), (61, 50), interpolation=cv2.INTER_AREA)
    assert_close(run("resize(61, 50, method=area)", rgb), expected)


def test_crops(run, rgb):
    assert_equal(run("crop(5, 9, 100, 61)", rgb), rgb[9:70, 5:105])
    top, left = round((rgb.shape[0] - 60) / 2), round((rgb.shape[1] - 99) / 2)
    assert_equal(run("center_crop(99, 60)", rgb), rgb[top : top + 60, left : left + 99])


@pytest.mark.parametrize(
    ("argument", "options"),
    [
        ("fill=0.2", {"constant_values": 51}),
        ("border=clamp", {"mode": "edge"}),
        ("border=symmetric", {"mode": "symmetric"}),
        ("border=reflect101", {"mode": "reflect"}),
        ("border=wrap", {"mode": "wrap"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_pad(run, gray, argument, options):
    expected = np.pad(gray, [(2, 500), (7, 0)], **options)
    assert_equal(run(f"pad(7, 2, 0, 500, {argument})", gray), expected)


def test_letterbox(run, rgb):
    height = round(100 * rgb.shape[0] / rgb.shape[1])
    top = (101 - height) // 2
    margins = [(top, 101 - height - top), (0, 0), (0, 0)]
    expected = np.pad(pillow_resize(rgb, (100, height), "bicubic"), margins, constant_values=255)
    assert_close(run("letterbox(100, 101, fill=1)", rgb), expected)


@pytest.mark.parametrize(
    ("chain", "move"),
    [
        ("flip(x)", np.fliplr),
        ("flip(y)", np.flipud),
        ("flip(both)", lambda image: image[::-1, ::-1]),
        ("transpose", lambda image: image.swapaxes(0, 1)),
        ("rotate(90)", np.rot90),
        ("rotate(-90)", lambda image: np.rot90(image, -1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_moves(run, rgb, chain, move):
    assert_equal(run(chain, rgb), move(rgb))


def test_rotate(run, rgb):
    options = {"axes": (1, 0), "reshape": False, "order": 1, "mode": "grid-constant"}
    expected = ndimage.rotate(rgb.astype(np.float64), 25, **options)
    assert_close(run("rotate(25, expand=false)", rgb), expected)


def test_warp_affine(run, rgb):
    matrix = [[0.9, 0.3, -12.5], [-0.2, 1.1, 20]]
    actual = run(f"warp_affine({matrix}, width=150, height=180)", rgb)
    assert_close(actual, warp(rgb, [*matrix, [0, 0, 1]], 150, 180))
    # Some versions of OpenCV round positions to 1/32 of a pixel.
    assert_close(actual, cv2.warpAffine(rgb, np.array(matrix), (150, 180)), levels=8)


def test_warp_perspective(run, rgb):
    matrix = [[1.2, 0.1, -8], [0.05, 1.3, 4], [0.001, 0.002, 1]]
    actual = run(f"warp_perspective({matrix}, width=150, height=140)", rgb)
    assert_close(actual, warp(rgb, matrix, 150, 140))


def test_remap(run, rgb):
    places = np.random.default_rng(2).uniform(-5, 180, (90, 110, 2)).astype(np.float32)
    expected = sample(rgb, places[..., 0], places[..., 1])
    assert_close(run('remap("map.npy")', rgb, map=places), expected)
