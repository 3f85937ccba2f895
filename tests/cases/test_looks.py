"""A picture looks the same after a run as before."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.PngImagePlugin
import pytest
from everyday import command, decoded, ffmpeg, is_near, picture, shown, video_of

import gaso

ORANGE, GREEN = (200, 90, 50), (60, 160, 90)


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "webp", "gif", "avif", "bmp", "ppm"])
def test_a_profile_is_carried_or_applied(front, kind):
    front("display-p3.png", f"a.{kind}", "gaussian(1)")
    assert is_near(shown(f"a.{kind}"), ORANGE, 3)


def test_each_picture_of_a_video_has_its_own_profile_applied():
    shutil.copy("display-p3.png", "f2.png")
    with PIL.Image.open("f2.png") as image:
        PIL.Image.new("RGB", image.size, ORANGE).save("f1.png")
    for source in ("f2.png", "f%d.png"):
        command(f"{source} a.mp4 -y")
        assert is_near(decoded("a.mp4"), ORANGE, 4)


def test_numbers_for_a_program_are_not_converted(front):
    front("display-p3.png", "a.npy")
    with PIL.Image.open("display-p3.png") as image:
        assert np.array_equal(np.load("a.npy"), image)
    command("hdr.mp4 a.y4m")
    assert ffmpeg("-i a.y4m -f rawvideo -") == ffmpeg("-i hdr.mp4 -f rawvideo -")


@pytest.mark.parametrize(
    "chain", ['overlay("logo.png", 0, 0)', 'linearize | overlay("logo.png", 0, 0)']
)
def test_a_logo_keeps_its_colour_on_a_picture_in_another_space(front, chain):
    front("display-p3.png", "a.jpg", chain, quality=100)
    assert is_near(shown("a.jpg")[2, 2], GREEN)
    front("logo.png", "b.png", 'overlay("display-p3.png", 0, 0)')
    assert is_near(shown("b.png")[2, 2], ORANGE)


def test_a_wide_picture_keeps_its_colour_on_video():
    command("""film.mkv a.png --frames 1 -f 'overlay("display-p3.png", 0, 0)' """)
    assert is_near(shown("a.png")[4, 4], ORANGE)


def table_profile():
    """One that maps RGB to Lab by a cube, as scanners' and printers' profiles do."""
    levels = np.linspace(0, 255, 9).round().astype(np.uint8)
    corners = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1).reshape(1, -1, 3)
    srgb, lab = (PIL.ImageCms.createProfile(name) for name in ("sRGB", "LAB"))
    duller = PIL.Image.fromarray((corners[..., ::-1] * 0.6 + 50).astype(np.uint8))
    cube = np.asarray(PIL.ImageCms.profileToProfile(duller, srgb, lab, outputMode="LAB"))
    ramps, matrix = bytes(range(256)) * 3, (np.eye(3) * 65536).astype(">i4").tobytes()
    cube = (cube.astype(np.uint8) ^ np.uint8([0, 128, 128])).tobytes()
    table = b"mft1\0\0\0\0\3\3\x09\0" + matrix + ramps + cube + ramps
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x2100000, b"scnrRGB Lab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_to_profile_is_as_little_cms_converts(front):
    with PIL.Image.open("display-p3.png") as image:
        wide = image.info["icc_profile"]
    Path("wide.icc").write_bytes(wide)
    for icc in (wide, table_profile()):
        picture().save("a.png", icc_profile=icc)
        front("a.png", "b.ppm", "to_profile(srgb)")
        assert is_near(shown("b.ppm"), shown("a.png"), 2)
    picture().save("plain.png")
    front("plain.png", "c.png", 'to_profile("wide.icc")')
    srgb = PIL.ImageCms.createProfile("sRGB")
    with PIL.Image.open("c.png") as image:
        assert image.info["icc_profile"] == wide
        assert is_near(image, PIL.ImageCms.profileToProfile(picture(), srgb, "wide.icc"), 1)
    with pytest.raises(gaso.Error, match="not an ICC profile"):
        front("plain.png", "c.png", 'to_profile("curve.cube")')


def test_a_pngs_gamma_is_heeded(front):
    chunks = PIL.PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    PIL.Image.new("RGB", (8, 8), (46, 46, 46)).save("a.png", pnginfo=chunks)
    for name in ("b.jpg", "b.bmp"):
        front("a.png", name)
        assert is_near(shown(name), 118)


def test_a_cameras_adobe_rgb_is_heeded(front):
    exif = PIL.Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    PIL.Image.new("RGB", (8, 8), (177, 90, 56)).save("a.jpg", exif=exif, quality=100)
    for name, chain in (("b.bmp", ""), ("b.jpg", "to_profile(srgb)")):
        front("a.jpg", name, chain)
        assert is_near(gaso.to_profile("srgb")(gaso.load(name)), ORANGE, 3)


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "gif"])
def test_exr_is_linear(front, kind):
    front("gray18.exr", f"a.{kind}")
    with PIL.Image.open(f"a.{kind}") as image:
        assert is_near(image.convert("RGB"), 118, 1)


def test_exr_is_linear_in_video_and_by_way_of_a_float_tiff(front):
    front("gray18.exr", "a.tif")
    command("a.tif a.mp4")
    assert is_near(decoded("a.mp4"), 118)


def stored_in_exr(name):
    return np.frombuffer(ffmpeg(f"-i {name} -f rawvideo -pix_fmt gbrapf32le -"), np.float32)


@pytest.mark.parametrize("chain", ["", "cast(f32)", "linearize"])
def test_exr_is_written_linear_and_premultiplied(front, chain):
    PIL.Image.new("RGBA", (1, 1), (118, 118, 118, 128)).save("a.png")
    front("a.png", "a.exr", chain)
    assert is_near(stored_in_exr("a.exr"), [0.091, 0.091, 0.091, 0.502], 1e-3)
    front("a.exr", "b.png")
    assert is_near(gaso.load("b.png") / 257, [118, 118, 118, 128], 0.1)


def test_halves_above_one_are_kept(front):
    np.float32([4, 0.25, 1000, 1]).tofile("raw")
    ffmpeg("-f rawvideo -s 1x1 -pix_fmt gbrapf32le -i raw -format half half.exr")
    front("half.exr", "a.exr")
    assert gaso.load("a.exr").ravel().tolist() == [1000, 4, 0.25, 1]


@pytest.mark.parametrize(
    "target", ["a.jpg --frames 1 --quality 100", "a.gif", "a.avi", "a.tif --frames 1"]
)
def test_hdr_is_tone_mapped_for_what_cannot_say_it(target):
    assert any("tone-mapped" in note for note in command(f"hdr.mp4 {target}"))
    command("hdr.mp4 asked.ppm --frames 1 -f 'convert(rgb32f) | tonemap | convert(rgb8)'")
    assert np.abs(decoded(target.split()[0])[0] - shown("asked.ppm")).mean() < 10


def test_hdr_stays_where_it_can_be_said():
    assert command("hdr.mp4 a.mkv") == []
    assert video_of("a.mkv")["color_transfer"] == "smpte2084"


@pytest.mark.parametrize("name", ["gain-map.jpg", "motion.jpg"])
def test_no_metadata_outlives_what_it_describes(front, name):
    front(name, "a.jpg", "resize(scale=0.5)", metadata="all")
    assert not re.search(b"hdrgm|GainMap|Container|MPF|MicroVideo", Path("a.jpg").read_bytes())


@pytest.mark.parametrize("kind", ["avi", "ogv", "wmv"])
def test_a_matrix_that_cannot_be_said_is_the_one_that_players_assume(kind):
    if kind == "ogv" and b"libtheora" not in subprocess.check_output(
        ["ffmpeg", "-v", "0", "-encoders"]
    ):
        pytest.skip("this FFmpeg cannot write Theora")
    PIL.Image.new("RGB", (64, 48), GREEN).save("a.png")
    command("a.png a.mkv -f 'convert(yuv420p, bt709, full)'")
    command(f"a.mkv a.{kind}")
    assert is_near(decoded(f"a.{kind}"), GREEN, 4)
