import cv2
import numpy as np
import pytest
from agreement import assert_close, assert_decides_alike, assert_equal


def test_equalize(run, gray):
    dull = gray // 3 + 40
    assert_close(run("equalize", dull), cv2.equalizeHist(dull))


@pytest.mark.parametrize(("clip", "tiles"), [(2, 8), (4, 3)])
def test_clahe(run, gray, clip, tiles):
    expected = cv2.createCLAHE(clip, (tiles, tiles)).apply(gray)
    assert_close(run(f"clahe({clip}, {tiles})", gray), expected)


def test_otsu(run, gray):
    expected = cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1]
    assert_decides_alike(run("threshold(otsu)", gray), expected)


def test_canny(run, rgb, gray):
    for image in (gray, rgb):
        assert_decides_alike(run("canny(0.2, 0.6)", image), cv2.Canny(image, 51, 153))


def test_histogram(run, rgb):
    expected = [np.histogram(rgb[..., c], 100, (0, 256))[0] for c in range(3)]
    assert_equal(run("histogram(100)", rgb), np.array(expected, np.uint64))


def test_stats(run, rgb):
    expected = [measure(rgb, axis=(0, 1)) for measure in (np.min, np.max, np.mean, np.std)]
    np.testing.assert_allclose(run("stats", rgb), np.transpose(expected), rtol=1e-12)


def test_integral(run, rgb):
    assert_equal(run("pad(1, 1, 0, 0) | integral", rgb), cv2.integral(rgb).astype(np.uint64))
