import cv2
import numpy as np
import pytest
from agreement import as_type, assert_close, assert_equal
from scipy import ndimage

CLAMP = cv2.BORDER_REPLICATE
BORDERS = {
    "clamp": CLAMP,
    "symmetric": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "zero": cv2.BORDER_CONSTANT,
}
SHAPES = {"square": cv2.MORPH_RECT, "disk": cv2.MORPH_ELLIPSE, "cross": cv2.MORPH_CROSS}
OPERATIONS = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
}


@pytest.mark.parametrize(
    ("size", "border"), [(3, "clamp"), (5, "symmetric"), (7, "zero"), (51, "reflect101")]
)
def test_box(run, rgb, size, border):
    expected = cv2.blur(rgb.astype(np.float64), (size, size), borderType=BORDERS[border])
    assert_close(run(f"box({size}, border={border})", rgb), expected, levels=0)


def test_box_equals_opencv_in_8_bits(run, gray):
    assert_equal(run("box(3)", gray), cv2.blur(gray, (3, 3), borderType=CLAMP))


def test_box_wraps(run, gray):
    expected = ndimage.uniform_filter(gray.astype(np.float64), 5, mode="wrap")
    assert_close(run("box(5, border=wrap)", gray), expected, levels=0)


def test_separable(run, rgb):
    expected = cv2.GaussianBlur(rgb, (5, 5), 0, borderType=CLAMP)
    assert_equal(run("separable([1, 4, 6, 4, 1])", rgb), expected)


@pytest.mark.parametrize(("sigma", "dtype"), [(1, np.uint8), (2, np.uint16), (3, np.float32)])
def test_gaussian(run, rgb, sigma, dtype):
    image, window = as_type(rgb, dtype), (6 * sigma + 1,) * 2
    expected = cv2.GaussianBlur(image.astype(np.float64), window, sigma)
    assert_close(run(f"gaussian({sigma}, border=reflect101)", image), expected)


def test_convolve(run, rgb):
    rows = [[1, -2, 0, 3, 1], [0, 4, 9, -1, 2], [-3, 0, 1, 0, 5]]
    weighted = cv2.filter2D(rgb.astype(np.float64), -1, np.array(rows, float), borderType=CLAMP)
    assert_close(run(f"convolve({rows}, 20, offset=0.2)", rgb), weighted / 20 + 51)


def test_unsharp(run, rgb):
    blurred = ndimage.gaussian_filter(rgb.astype(float), (1, 1, 0), mode="nearest", truncate=3)
    assert_close(run("unsharp(1, amount=1.5)", rgb), rgb + 1.5 * (rgb - blurred))


@pytest.mark.parametrize(("size", "dtype"), [(3, np.uint8), (5, np.float32), (9, np.uint8)])
def test_median(run, gray, size, dtype):
    image = as_type(gray, dtype)
    assert_equal(run(f"median({size})", image), cv2.medianBlur(image, size))


@pytest.mark.parametrize(
    ("name", "size", "shape"),
    [("erode", 51, "square"), ("dilate", 11, "disk"), ("open", 5, "cross"), ("close", 5, "disk")],
)
def test_morphology(run, gray, name, size, shape):
    element = cv2.getStructuringElement(SHAPES[shape], (size, size))
    expected = cv2.morphologyEx(gray, OPERATIONS[name], element)
    assert_equal(run(f"{name}({size}, shape={shape})", gray), expected)


@pytest.mark.parametrize("picture", [np.s_[..., 1], np.s_[...]], ids=["gray", "rgb"])
def test_bilateral(run, rgb, picture):
    image = np.ascontiguousarray(rgb[picture])
    expected = cv2.bilateralFilter(image, 0, 51, 2, borderType=CLAMP)
    assert_close(run("bilateral(2, 0.2)", image), expected)


def test_sobel(run, rgb):
    dx, dy = (cv2.Sobel(rgb / 255, -1, x, 1 - x, borderType=CLAMP) for x in (1, 0))
    assert_close(run("sobel(x)", rgb), dx)
    assert_close(run("sobel(y)", rgb), dy)
    assert_close(run("sobel", rgb), np.hypot(dx, dy))


def test_laplacian(run, rgb):
    assert_close(run("laplacian", rgb), cv2.Laplacian(rgb / 255, -1, borderType=CLAMP))


@pytest.mark.parametrize(("block", "border"), [(3, "clamp"), (5, "reflect101")])
def test_harris(run, gray, block, border):
    expected = cv2.cornerHarris(gray, block, 3, 0.05, borderType=BORDERS[border])
    actual = run(f"harris({block}, k=0.05, border={border})", gray)
    # The responses are far below 1, where the usual limit would pass almost anything.
    peak = np.abs(expected).max()
    assert_close(actual / peak, expected / peak)
