import cv2
import ffmpeg_program as ffmpeg
import numpy as np
import PIL.Image
import PIL.ImageChops
import pytest
from agreement import as_type, assert_close, assert_equal


def test_cast(run, rgb):
    assert_equal(run("cast(u16)", rgb), as_type(rgb, np.uint16))
    assert_equal(run("cast(f16)", rgb), as_type(rgb, np.float16))
    assert_close(run("cast(f32)", rgb), rgb / 255)


def test_convert(run, rgb):
    assert_close(run("convert(gray8)", rgb), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    assert_equal(run("convert(bgra8)", rgb), cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA))


def test_convert_from_nv12(command, device, tmp_path):
    noise = "noise:160x120:nv12"
    command("run", noise, "nv12.npy", folder=tmp_path)
    chain = "convert(rgb8, chroma=nearest)"
    command("run", noise, "rgb.npy", "-f", chain, "--device", device, folder=tmp_path)
    nv12 = np.load(tmp_path / "nv12.npy")
    expected = cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12)
    legal = nv12[:120] >= 16  # OpenCV raises darker luma to black before it adds chroma.
    assert_close(np.load(tmp_path / "rgb.npy")[legal], expected[legal])


def test_normalize_and_planar(run, rgb):
    mean, deviation = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    expected = ((rgb / 255 - mean) / deviation).transpose(2, 0, 1)
    assert_close(run(f"normalize({mean}, {deviation}) | planar", rgb), expected)


def test_tone(run, rgb):
    assert_equal(run("invert", rgb), cv2.bitwise_not(rgb))
    assert_equal(run("threshold(0.4)", rgb), cv2.threshold(rgb, 102, 255, cv2.THRESH_BINARY)[1])
    assert_close(run("gamma(2.2)", rgb), 255 * (rgb / 255) ** (1 / 2.2))
    stretched = ((rgb / 255 - 0.1) / 0.7).clip(0)
    assert_close(run("levels(0.1, 0.8, gamma=1.5)", rgb), 255 * stretched ** (1 / 1.5))


def test_color_matrix(run, rgb):
    rows = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [-0.272, 0.534, 0.131]]
    expected = cv2.transform(rgb.astype(np.float64), np.array(rows))
    assert_close(run(f"color_matrix({rows})", rgb), expected)


def test_lut3d(run, rgb, tmp_path):
    entries = np.random.default_rng(3).uniform(0, 1, (5**3, 3))
    np.savetxt(tmp_path / "look.cube", entries, "%.6f", header="LUT_3D_SIZE 5", comments="")
    image = as_type(rgb, np.float32)
    expected = ffmpeg.on_floats(image, "lut3d=look.cube", tmp_path)
    assert_close(run('lut3d("look.cube")', image), expected)


@pytest.mark.parametrize("mode", ["normal", "add", "multiply", "screen", "difference"])
def test_blend(run, rgb, mode):
    other = np.ascontiguousarray(rgb[::-1, :, ::-1])
    under, over = PIL.Image.fromarray(rgb), PIL.Image.fromarray(other)
    if mode == "normal":
        opacity, expected = 0.3, PIL.Image.blend(under, over, 0.3)
    else:
        opacity, expected = 1, getattr(PIL.ImageChops, mode)(under, over)
    actual = run(f'blend("other.npy", {opacity}, mode={mode})', rgb, other=other)
    assert_close(actual, np.asarray(expected), bias=0.55)  # Pillow truncates.


def test_overlay(run, rgb, tmp_path):
    logo = PIL.Image.fromarray(np.random.default_rng(4).integers(0, 256, (70, 90, 4), np.uint8))
    logo.save(tmp_path / "logo.png")
    expected = PIL.Image.fromarray(rgb).convert("RGBA")
    expected.alpha_composite(logo, (120, 30))
    assert_close(run('overlay("logo.png", 120, 30)', rgb), np.asarray(expected)[..., :3])


def test_convert_to_yuv(run, rgb):
    y, red, blue = np.moveaxis(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), -1, 0)
    planes = run("convert(yuv444p, matrix=bt601, range=full)", rgb).reshape(3, *y.shape)
    assert_close(planes, np.stack([y, blue, red]))


@pytest.mark.parametrize(("ours", "theirs"), [("srgb", "iec61966-2-1"), ("pq", "smpte2084")])
def test_transfer_curves(run, rgb, ours, theirs):
    coded = as_type(rgb, np.float32)
    light = ffmpeg.on_floats(coded, f"zscale=tin={theirs}:t=linear:npl=10000:agamma=0")
    # zimg works in f32, in which PQ's powers lose digits.
    actual = run(f"assume(transfer={ours}) | linearize", coded)
    np.testing.assert_allclose(actual, light, rtol=1e-3, atol=2e-5)
    assert_close(run(f"delinearize({ours}) | cast(u8)", light), rgb)


def test_dither_keeps_the_mean(run, rgb):
    row = rgb[0, :16, 0].astype(np.uint16) * 256 + rgb[1, :16, 1]
    squares = row.repeat(16)[None].repeat(16, axis=0)
    means = run("dither(8)", squares).reshape(16, 16, 16).mean(axis=(0, 2))
    np.testing.assert_allclose(means, row / 257, atol=1 / 256)
