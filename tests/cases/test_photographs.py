"""Thumbnails, large pictures, and the files of phones and scanners."""

import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageCms
import pytest
from everyday import PROGRAM, command, decoded, is_near, noise, refuses_in_place, tool

import gaso

ORIENTATION, MAKE = 0x0112, 0x010F


def scene(width, height, channels=3):
    return cv2.resize(noise(height // 24, width // 24, channels), (width, height), interpolation=2)


def exif_with(**fields):
    exif = PIL.Image.Exif()
    exif.update({globals()[name]: value for name, value in fields.items()})
    return exif


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((np.asarray(a, float) - b) ** 2))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("box", ["100, 100", "150, 90, cover, method=lanczos", "400"])
def test_a_thumbnail_of_a_file_is_near_that_of_its_array(orientation, box):
    PIL.Image.fromarray(scene(1705, 1289)).save(
        "a.jpg", quality=95, exif=exif_with(ORIENTATION=orientation)
    )
    command(f"a.jpg a.npy -f 'thumbnail({box})'")
    pipeline, found = gaso.parse(f"thumbnail({box})"), np.load("a.npy")
    of_array = pipeline(gaso.load("a.jpg"))
    assert 40 < psnr(found, of_array) < 70
    assert np.array_equal(pipeline("a.jpg"), found)
    assert np.array_equal(pipeline.batch([Path("a.jpg").read_bytes()])[0], found)


def test_a_training_batch_shrinks_in_the_decoder_too():
    PIL.Image.fromarray(scene(1705, 1289)).save("a.jpg")
    pipeline = gaso.parse("thumbnail(96, 96, cover, true) | invert")
    assert np.array_equal(pipeline.augment(["a.jpg"]).images[0], pipeline("a.jpg"))


@pytest.mark.parametrize(
    "chain", ["invert | thumbnail(100)", "keep(a) | thumbnail(100) | overlay(a, -900, -900, 0.5)"]
)
def test_a_chain_that_needs_more_than_thumbnails_gets_every_pixel(chain):
    PIL.Image.fromarray(scene(1705, 1289)).save("a.jpg")
    command(f"a.jpg a.npy -f '{chain}'")
    assert np.array_equal(np.load("a.npy"), gaso.parse(chain)(gaso.load("a.jpg")))


def test_several_sizes_of_a_folder():
    os.mkdir("in")
    for name, size in (("a.jpg", (1705, 1289)), ("b.jpg", (900, 2001)), ("c.png", (300, 200))):
        PIL.Image.fromarray(scene(*size)).save(f"in/{name}")
    chain = "keep(a) | thumbnail($side) | output($large) | use(a) | thumbnail(50, 50, cover)"
    command(f"in small --output large=large -f '{chain}' --set side=400")
    sizes = [gaso.load(path).shape[:2] for path in sorted(Path("large").iterdir())]
    assert sizes == [(302, 400), (400, 180), (200, 300)]
    assert {gaso.load(path).shape for path in Path("small").iterdir()} == {(50, 50, 3)}


LARGE = {
    "a.jpg": {},
    "progressive.jpg": {"progressive": True},
    "a.png": {"compress_level": 1},
    "a.tif": {},
    "lzw.tif": {"compression": "tiff_lzw"},
    "jpeg.tif": {"compression": "jpeg"},
    "one-strip.tif": {"compression": "packbits", "strip_size": 1 << 30},
    "a.npy": {},
}


@pytest.fixture(scope="module", params=LARGE)
def large(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / request.param
    pixels = scene(1501, 7600)
    image = PIL.Image.fromarray(pixels).convert("YCbCr" if path.stem == "jpeg" else "RGB")
    np.save(path, pixels) if path.suffix == ".npy" else image.save(path, **LARGE[path.name])
    return path


def test_a_large_picture_has_the_pixels_of_a_whole_run(large):
    whole = gaso.load(large)
    for chain in ("unsharp(1) | resize(500, -1)", "crop(701, 5003, 300, 900)"):
        command(f"-y {large} out.npy -f '{chain}'")
        assert np.array_equal(np.load("out.npy"), gaso.parse(chain)(whole))


def test_a_large_picture_that_is_cut_off_harms_no_old_one(large):
    name = f"cut{large.suffix}"
    Path(name).write_bytes(large.read_bytes()[: large.stat().st_size * 3 // 4])
    Path("old.png").write_text("old")
    before = sorted(os.listdir())
    for chain in ("invert", "crop(0, 0, 9, 9)"):
        with pytest.raises(gaso.Error, match=f"cannot read '{name}'.*cut off"):
            command(f"-y {name} old.png -f '{chain}'")
    assert (Path("old.png").read_text(), sorted(os.listdir())) == ("old", before)


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "npy", "ppm"])
def test_a_large_picture_is_written_as_a_small_one_is(kind):
    image = PIL.Image.fromarray(scene(1501, 3000, 4))
    image.save("in.tif", dpi=(300, 300))
    command(f"in.tif out.{kind} -f 'flip(x)'")
    with pytest.warns() if kind in ("jpg", "ppm") else np.errstate():
        whole = gaso.save(gaso.flip("x")(gaso.load("in.tif")), type=kind)
    assert Path(f"out.{kind}").read_bytes() == whole

    # A limit on the size of files stands for a disk that fills up.
    before = sorted(os.listdir())
    done = subprocess.run(
        [PROGRAM, "run", "-y", "in.tif", f"out.{kind}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
    )
    assert (done.returncode, b"cannot write" in done.stderr) == (1, True)
    assert (Path(f"out.{kind}").read_bytes(), sorted(os.listdir())) == (whole, before)


def peak_megabytes(line):
    # A child's count starts from its parent's, so the parent must be a small one.
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", measure, PROGRAM, "run", "-y", *shlex.split(line)]
    return int(subprocess.check_output(words)) / 1024


@pytest.mark.parametrize("kind", ["jpg", "png", "tif"])
def test_memory_does_not_grow_with_the_height(kind):
    piece, peaks = scene(4000, 6000, 1), []
    for times in (1, 1, 10):  # The first fills the kernel cache.
        np.save("in.npy", np.tile(piece, (times, 1)))
        written = peak_megabytes(f"in.npy a.{kind} -f invert --device cpu")
        peaks.append((written, peak_megabytes(f"a.{kind} out.npy -f invert --device cpu")))
    assert peaks[2][0] < 1.5 * peaks[1][0]
    assert peaks[2][1] < 1.5 * peaks[1][1]
    assert is_near(np.load("out.npy", mmap_mode="r")[-500:], piece[-500:], 12 * (kind == "jpg"))


def test_jpeg_codes_are_fitted_to_the_picture():
    pixels = scene(640, 480)
    PIL.Image.fromarray(pixels).save("a.jpg", quality=85, optimize=True)
    assert len(gaso.save(pixels, type="jpg", quality=85)) <= Path("a.jpg").stat().st_size


@pytest.mark.parametrize("kind", ["png", "tif"])
def test_a_scan_is_written_with_one_bit(kind):
    gaso.save(scene(1003, 2500, 1), "scan.png")
    command(f"scan.png page.{kind} -f 'threshold(0.5)' --bilevel")
    expected = gaso.load("scan.png") > 127
    with PIL.Image.open(f"page.{kind}") as page:
        assert page.mode == "1"
        assert np.array_equal(np.asarray(page), expected)
    assert (
        gaso.save(np.uint8(expected) * 255, type=kind, bilevel=True)
        == Path(f"page.{kind}").read_bytes()
    )
    assert np.array_equal(gaso.load(f"page.{kind}"), expected * 255)
    for line, cause in (
        (f"scan.png no.{kind}", "has grays"),
        (f"tagged.jpg no.{kind}", r"convert\(gray8\)"),
        ("scan.png no.jpg", "for .png and .tif"),
    ):
        with pytest.raises(gaso.Error, match=cause):
            command(f"{line} --bilevel")
    assert not list(Path().glob("no.*"))


def read_png(name):
    pixels = cv2.imread(name, cv2.IMREAD_UNCHANGED)
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    "options", ["", "-d 10 -y 420", "-d 12 -y 422 -r limited", "--grid 2x2", "-p"]
)
def test_avif_has_the_pixels_of_avifdec(options, channels):
    cv2.imwrite("in.png", scene(256, 192, channels))
    tool(f"avifenc -s 10 {options} in.png a.avif")
    tool("avifdec a.avif expected.png")
    assert np.array_equal(gaso.load("a.avif"), read_png("expected.png"))


def test_avif_is_cropped_turned_and_mirrored():
    cv2.imwrite("in.png", scene(256, 192))
    tool("avifenc -s 10 -l --crop 10,20,100,60 --irot 1 --imir 1 in.png a.avif")
    assert np.array_equal(gaso.load("a.avif"), np.rot90(read_png("in.png")[20:80, 10:110])[:, ::-1])


@pytest.mark.parametrize(("channels", "bits"), [(3, 8), (4, 8), (3, 10)])
@pytest.mark.parametrize("size", [(256, 192), (131, 75)])
def test_heic_has_the_pixels_of_heif_convert(size, channels, bits):
    pixels = scene(*size, channels)
    cv2.imwrite("in.png", pixels if bits == 8 else pixels * np.uint16(257))
    tool(f"heif-enc -b {max(bits, 9)} -o a.heic in.png")
    tool("heif-convert a.heic expected.png")
    spare = -bits % 8  # That program leaves these bits 0, so that its white is not quite white.
    assert np.array_equal(gaso.load("a.heic") >> spare, read_png("expected.png") >> spare)


@pytest.mark.parametrize(
    ("kind", "encoder"), [("heic", "heif-enc -o"), ("avif", "avifenc -s 10 -o")]
)
def test_a_phones_picture_keeps_its_profile_and_exif_and_is_turned_once(front, kind, encoder):
    with PIL.Image.open("display-p3.png") as wide:
        icc = wide.info["icc_profile"]
    pixels = scene(256, 192)
    exif = exif_with(ORIENTATION=6, MAKE="Phone")
    PIL.Image.fromarray(pixels).save("in.jpg", quality=98, icc_profile=icc, exif=exif)
    tool(f"{encoder} a.{kind} in.jpg")
    front(f"a.{kind}", f"b.{kind}")
    front(f"b.{kind}", "out.png")
    with PIL.Image.open("out.png") as out:
        assert out.info["icc_profile"] == icc
        assert (out.getexif()[MAKE], out.getexif().get(ORIENTATION, 1)) == ("Phone", 1)
        # Only the file's own boxes turn it, and not every version of heif-enc writes those.
        assert psnr(out, np.rot90(pixels, -(b"irot" in Path(f"a.{kind}").read_bytes()))) > 30


@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_alpha_depth_and_hdr_are_written(kind):
    pixels = scene(128, 96, 4)
    cv2.imwrite("in.png", pixels)
    command(f"in.png a.{kind}")
    assert psnr(gaso.load(f"a.{kind}"), read_png("in.png")) > 30
    hdr = "convert(rgb16) | assume(transfer=pq, primaries=bt2020)"
    assert "10 bits" in command(f"in.png b.{kind} -f '{hdr}'")[0]
    assert psnr(gaso.load(f"b.{kind}") / 257, read_png("in.png")[..., :3]) > 30
    assert "tone-mapped" in command(f"b.{kind} b.jpg")[0]


def test_a_heic_in_tiles_is_joined_and_turned():
    y, x = np.mgrid[:100, :160]
    assert psnr(gaso.load("grid.heic"), np.rot90(np.dstack([x * 1.5, y * 2.5, 255 - x]), -1)) > 35
    tool("heif-convert grid.heic expected.png")
    assert np.array_equal(gaso.load("grid.heic"), read_png("expected.png"))


def test_a_lossless_avif_stays_so():
    cv2.imwrite("in.png", scene(128, 96, 4))
    command("in.png a.avif --quality 100")
    command("-y a.avif a.avif")
    assert np.array_equal(gaso.load("a.avif"), read_png("in.png"))


def test_further_pictures_of_a_heic_are_not_lost_in_place():
    cv2.imwrite("in.png", scene(128, 96))
    tool("heif-enc -o a.heic in.png in.png")
    refuses_in_place(lambda: command("-y a.heic a.heic"), "a.heic", "further pictures")


@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_a_folder_goes_on_after_one_that_is_cut_off(kind):
    os.mkdir("in")
    gaso.save(scene(256, 192), f"in/a.{kind.upper()}")
    whole = Path(f"in/a.{kind.upper()}").read_bytes()
    for size in (40, 300, len(whole) - 9):
        Path(f"in/cut-{size}.{kind}").write_bytes(whole[:size])
    with pytest.raises(gaso.Error, match=r"(?s)cut off.*3 of 4 failed"):
        command("in out --ext jpg")
    assert os.listdir("out") == ["a.jpg"]


def test_a_slideshow_keeps_the_shape_of_each_picture():
    os.mkdir("in")
    PIL.Image.new("RGB", (160, 80), "white").save("in/1.png")
    PIL.Image.new("RGB", (100, 200), "white").save("in/2.png")
    command("in show.y4m")
    first, second = decoded("show.y4m")
    assert is_near(first, 255)
    assert is_near(second[:, 60:100], 255)
    assert is_near(second[:, :60], 0)
    assert is_near(second[:, 100:], 0)
