"""A run over its own input keeps all that the chain did not ask to change, or is refused."""

import filecmp
import functools
import itertools
import re
import shutil
from pathlib import Path

import PIL.Image
import PIL.IptcImagePlugin
import PIL.PngImagePlugin
import pytest
from everyday import (
    command,
    ffmpeg,
    is_near,
    noise,
    picture,
    refuses_in_place,
    shown,
    skip_if_ffmpeg_knows_the_track,
    video_of,
    with_segment,
)

import gaso


def make_two_pictures():
    picture().save("two.jpg", "MPO", save_all=True, append_images=[picture()])


def make_trailer():
    picture().save("trailer.png")
    Path("trailer.png").write_bytes(Path("trailer.png").read_bytes() + b"PK\3\4 an archive")


def make_thermal():
    picture().save("thermal.jpg")
    with_segment("thermal.jpg", 0xE1, b"FLIR\0 temperatures")


LOSSES = [
    ("motion.jpg", None, "a video after its picture"),
    ("layers.exr", None, "Z, diffuse.B"),
    ("geo.tif", None, "GeoTIFF"),
    ("gain-map.jpg", None, "gain map"),
    ("cmyk.jpg", lambda: picture("CMYK").save("cmyk.jpg"), "CMYK"),
    ("cmyk.tif", lambda: picture("CMYK").save("cmyk.tif"), "CMYK"),
    ("int32.tif", lambda: picture("I").save("int32.tif"), "32-bit signed integers"),
    ("own.tif", lambda: picture().save("own.tif", tiffinfo={65000: "a field"}), "tag 65000"),
    ("two.jpg", make_two_pictures, "further pictures"),
    ("trailer.png", make_trailer, "more bytes"),
    ("thermal.jpg", make_thermal, "APP1"),
]


@pytest.mark.parametrize(("name", "make", "loss"), LOSSES, ids=[row[0] for row in LOSSES])
def test_what_a_reader_leaves_out_is_a_note_and_in_place_a_refusal(front, name, make, loss):
    if make:
        make()
    assert any(loss in note for note in front(name, "other.tif", "invert"))
    refuses_in_place(lambda: front(name, name, "invert"), name, loss)
    front(name, name, "invert", accept_loss=True)
    assert front(name, name, "invert") == []


def test_another_name_for_the_input_is_the_input(front):
    Path("link.jpg").symlink_to("motion.jpg")
    refuses_in_place(lambda: front("./motion.jpg", "link.jpg"), "motion.jpg", "a video")


def test_a_misnamed_file_does_not_lose_its_alpha_or_its_exactness(front):
    shutil.copy("hidden-pixels.png", "really-png.jpg")
    run = functools.partial(front, "really-png.jpg", "really-png.jpg")
    refuses_in_place(run, "really-png.jpg", "alpha.*lossless")


def test_a_folder_goes_on_after_a_refusal():
    Path("all").mkdir()
    for name in ("motion.jpg", "logo.png"):
        shutil.copy(name, "all")
    with pytest.raises(gaso.Error, match="1 of 2 failed"):
        command("all all -y -f invert")
    assert filecmp.cmp("all/motion.jpg", "motion.jpg", shallow=False)
    assert is_near(shown("all/logo.png"), 255 - shown("logo.png"), 0)


@pytest.mark.parametrize("target", ["lossless.webp", "other.webp"])
def test_a_lossless_webp_stays_so_unless_a_quality_is_given(front, target):
    before = shown("lossless.webp")
    front("lossless.webp", "lossy.webp", "invert", quality=80)
    front("lossless.webp", target, "invert")
    assert is_near(shown(target), 255 - before, 0)
    assert b"VP8L" not in Path("lossy.webp").read_bytes()


def test_a_fourth_band_stays_one(front):
    PIL.Image.fromarray(noise(8, 8, 4)).convert("RGBX").save("bands.tif")
    front("bands.tif", "bands.tif")
    with PIL.Image.open("bands.tif") as image:
        assert image.tag_v2[338] == (0,)


@pytest.mark.parametrize(
    "codec",
    [
        "ffv1",
        "utvideo -pix_fmt yuv420p",
        "libx264 -qp 0",
        "libx265 -x265-params lossless=1:log-level=none",
    ],
)
def test_lossless_video_stays_so_unless_told_otherwise(codec):
    ffmpeg(f"-i film.mkv -frames:v 5 -c:v {codec} a.mkv")
    name, before = video_of("a.mkv")["codec_name"], ffmpeg("-i a.mkv -vf vflip -f rawvideo -")
    command("a.mkv a.mkv -y -f 'assume(siting=center) | flip(y)'")
    assert video_of("a.mkv")["codec_name"] == name
    assert ffmpeg("-i a.mkv -f rawvideo -") == before
    command("a.mkv a.mkv -y --crf 30")
    assert video_of("a.mkv")["codec_name"] == "h264"


@pytest.mark.parametrize(
    ("name", "make", "options", "loss"),
    [
        ("film.mkv", "", "--frames 5", "only some of its frames"),
        ("film.mkv", "", "--start 1", "only some of its frames"),
        ("unknown-track.mov", "", "", "stream 2"),
        ("a.ts", "-i film.mkv -f data -i curve.cube -map 0 -map 1 -c copy", "", "data"),
        ("a.mov", "-i film.mkv -frames:v 3 -c:v prores", "", "prores would become h264"),
    ],
)
def test_video_is_not_cut_or_stripped_in_place(name, make, options, loss):
    if make:
        ffmpeg(f"{make} {name}")
    if name == "unknown-track.mov":
        skip_if_ffmpeg_knows_the_track()
    refuses_in_place(lambda: command(f"{name} {name} -y {options}"), name, loss)
    before = Path(name).read_bytes()
    command(f"{name} {name} -y {options} --accept-loss")
    assert Path(name).read_bytes() != before


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp"])
def test_iptc_is_carried(front, kind):
    front("tagged.jpg", f"between.{kind}")
    front(f"between.{kind}", "last.jpg")
    with PIL.Image.open("last.jpg") as image:
        if kind == "webp":  # It has no place for IPTC, so XMP says the same.
            assert re.search(rb"<dc:rights>.*>Example<", image.info["xmp"])
            assert re.search(rb"<dc:subject>.*>test<", image.info["xmp"])
        else:
            found = PIL.IptcImagePlugin.getiptcinfo(image)
            assert (found[2, 116], found[2, 25]) == (b"Example", b"test")


def test_text_and_comments_are_carried(front):
    text = PIL.PngImagePlugin.PngInfo()
    text.add_text("Author", "Zoë")
    text.add_text("parameters", "a cat " * 20000, zip=True)
    text.add_itxt("Title", "画素")
    picture().save("text.png", pnginfo=text)
    assert front("text.png", "text.png", "invert") == []
    with PIL.Image.open("text.png") as image:
        assert image.text == {"Author": "Zoë", "parameters": "a cat " * 20000, "Title": "画素"}
    picture().save("0.jpg", comment="a remark")
    for source, target in itertools.pairwise(["0.jpg", "1.ppm", "2.png", "3.jpg", "4.tif"]):
        assert front(source, target) == []
        assert b"a remark" in Path(target).read_bytes()
