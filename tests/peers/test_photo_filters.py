import numpy as np
import PIL.Image
import pytest
import scipy.interpolate
import scipy.ndimage
import scipy.stats
from agreement import as_type, assert_close, assert_equal


@pytest.mark.parametrize(
    ("thumbnail", "same"),
    [
        ("60, 60", "resize(60, 40)"),
        ("60", "resize(60, 40)"),
        ("100, 20, method=lanczos", "resize(30, 20, method=lanczos)"),
        ("500, 500", "copy"),
        ("300, 300, enlarge=true", "resize(300, 200)"),
        ("40, 40, cover", "resize(60, 40) | center_crop(40, 40)"),
        ("90, 20, cover", "resize(90, 60) | center_crop(90, 20)"),
        ("100, 200, cover", "center_crop(100, 100)"),
        ("100, 200, cover, true", "resize(300, 200) | center_crop(100, 200)"),
    ],
)
def test_thumbnail(run, rgb, thumbnail, same):
    image = rgb[:100, :150]
    assert_equal(run(f"thumbnail({thumbnail})", image), run(same, image))


def test_thumbnail_of_yuv(command, device, tmp_path):
    for name, chain in (
        ("a", "thumbnail(40, 40, cover)"),
        ("b", "resize(60, 40) | center_crop(40, 40)"),
    ):
        words = ["noise:150x100:yuv420p", f"{name}.npy", "-f", chain, "--device", device]
        command("run", *words, folder=tmp_path)
    assert_equal(np.load(tmp_path / "a.npy"), np.load(tmp_path / "b.npy"))


@pytest.mark.parametrize(
    ("anchor", "x", "y"),
    [("bottom_right", 127, 85), ("top", 68, 5), ("center", 68, 50), ("left", 3, 50)],
)
def test_overlay_at_an_anchor(run, rgb, anchor, x, y):
    image, logo = rgb[:100, :150], rgb[-10:, -20:]
    expected = image.copy()
    expected[y : y + 10, x : x + 20] = logo
    assert_equal(run(f'overlay("logo.npy", 3, 5, anchor={anchor})', image, logo=logo), expected)


def test_overlay_at_a_share_of_the_width(run, rgb):
    image, logo = rgb[:100, :150], rgb[-40:, -80:]
    found = run('overlay("logo.npy", anchor=bottom_left, scale=0.2)', image, logo=logo)
    assert_close(found[85:, :30], run("resize(30, 15)", logo))
    assert_equal(found[:85], image[:85])
    assert_equal(found[:, 30:], image[:, 30:])


def test_overlay_at_an_anchor_of_yuv(command, device, tmp_path):
    PIL.Image.new("RGBA", (40, 20), (200, 30, 90, 160)).save(tmp_path / "large.png")
    PIL.Image.new("RGBA", (20, 10), (200, 30, 90, 160)).save(tmp_path / "small.png")
    chains = [
        'overlay("large.png", 4, 6, anchor=bottom_right, scale=0.2)',
        'overlay("small.png", 76, 44)',
    ]
    for name, chain in zip("ab", chains, strict=True):
        words = ["noise:100x60:yuv420p", f"{name}.npy", "-f", chain, "--device", device]
        command("run", *words, folder=tmp_path)
    assert_equal(np.load(tmp_path / "a.npy"), np.load(tmp_path / "b.npy"))


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
@pytest.mark.parametrize("stops", [-1.5, 0, 1])
def test_exposure(run, rgb, kind, stops):
    level = rgb / 255
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4) * 2.0**stops
    level = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    expected = np.floor(level.clip(0, 1) * np.iinfo(kind).max + 0.5).astype(kind)
    assert_close(run(f"exposure({stops})", as_type(rgb, kind)), expected)


@pytest.mark.parametrize(
    "points",
    [
        [[0, 1], [1, 0]],
        [[0, 0], [0.25, 0.1], [0.3, 0.8], [1, 1]],
        [[0.1, 0.2], [0.4, 0.9], [0.6, 0.9], [0.7, 0.3], [0.9, 0.5]],
    ],
)
def test_curves(run, rgb, points):
    x, y = np.transpose(points)
    expected = scipy.interpolate.PchipInterpolator(x, y)((rgb / 255).clip(x[0], x[-1]))
    assert_close(run(f"curves({points})", rgb), np.floor(expected * 255 + 0.5).astype(np.uint8))
    assert_close(run(f"cast(f32) | curves({points})", rgb), expected)


@pytest.mark.parametrize(("size", "offset"), [(3, 0), (11, 0.03), (51, -0.01), (51, 0)])
def test_adaptive_threshold(run, gray, size, offset):
    page = gray.copy()
    page[:70, :90] = 201
    sums = scipy.ndimage.correlate1d(page.astype(int), np.ones(size), 0, mode="nearest")
    sums = scipy.ndimage.correlate1d(sums, np.ones(size), 1, mode="nearest")
    above = page.astype(int) * size**2 - sums + offset * 255 * size**2
    is_clear = (above == 0) | (abs(above) > 0.5)
    found = run(f"adaptive_threshold({size}, {offset})", page)
    assert_equal(found[is_clear], np.uint8(above > 0)[is_clear] * 255)


def test_add_noise(run):
    flat = np.full((300, 400, 3), 0.5, np.float32)
    noise = (run("add_noise(0.1)", flat, "--seed", "1") - 0.5) / 0.1
    assert scipy.stats.kstest(noise.ravel(), "norm").statistic < 0.004
    other = (run("add_noise(0.1)", flat, "--seed", "2") - 0.5) / 0.1
    for beside in (other, *(np.roll(noise, 1, axis) for axis in range(3))):
        assert abs((noise * beside).mean()) < 0.01
    assert_equal((run("add_noise(0.1)", flat, "--seed", "1") - 0.5) / 0.1, noise)
