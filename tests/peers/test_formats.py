"""Files that Pillow and OpenCV write are read to the same pixels, and they read gaso's."""

import os
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
import pytest
from numpy.testing import assert_array_equal
from PIL.ExifTags import GPS, IFD, Base

NOISE = np.random.default_rng(1).integers(0, 256, (37, 53, 4), np.uint8)


def data_folder(name):
    if "GASO_TEST_DATA" not in os.environ:
        pytest.skip("GASO_TEST_DATA is not set")
    return Path(os.environ["GASO_TEST_DATA"], name)


def picture(mode):
    whole = PIL.Image.fromarray(NOISE)
    return whole.convert(mode) if mode.endswith("A") else whole.convert("RGB").convert(mode)


@pytest.fixture
def read(command, tmp_path):
    def samples(path):
        command("run", "-y", path, tmp_path / "read.npy")
        return np.load(tmp_path / "read.npy")

    return samples


def test_pngsuite(command, tmp_path):
    files = sorted(data_folder("pngsuite").glob("*.png"))
    command("run", data_folder("pngsuite"), tmp_path, "--ext", "npy")
    assert len(files) == 161
    for file in files:
        ours = np.atleast_3d(np.load(tmp_path / f"{file.stem}.npy"))
        theirs = np.atleast_3d(cv2.imread(str(file), cv2.IMREAD_UNCHANGED))
        if theirs.shape[2] == 1 and ours.shape[2] == 2:
            # OpenCV ignores a transparent gray, and all of these make it white.
            theirs = np.dstack([theirs, np.where(theirs == np.iinfo(theirs.dtype).max, 0, -1)])
        else:
            theirs = theirs[..., {1: [0], 2: [0, 3], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[ours.shape[2]]]
        assert_array_equal(ours, theirs.astype(ours.dtype), file.name)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_come_upright(read, orientation):
    file = data_folder("orientation") / f"Portrait_{orientation}.jpg"
    with PIL.Image.open(file) as stored:
        assert_array_equal(read(file), PIL.ImageOps.exif_transpose(stored))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["png", "webp", "tif"])
def test_orientation_in_other_formats(read, tmp_path, kind, orientation):
    stored = picture("RGB")
    stored.getexif()[Base.Orientation] = orientation
    stored.save(tmp_path / f"a.{kind}", exif=stored.getexif(), lossless=True)
    assert_array_equal(read(tmp_path / f"a.{kind}"), PIL.ImageOps.exif_transpose(stored))


TIFF_COMPRESSIONS = ["raw", "tiff_lzw", "packbits", "tiff_adobe_deflate", "jpeg"]


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("jpg", m, {"progressive": p}) for m in ("L", "RGB", "CMYK") for p in (False, True)],
        *[("tif", "RGB", {"compression": name}) for name in TIFF_COMPRESSIONS],
        *[("tif", mode, {}) for mode in ("1", "L", "LA", "P", "RGBA", "CMYK", "F")],
        *[("tif", "1", {"compression": name}) for name in ("group3", "group4")],
        *[("ppm", mode, {}) for mode in ("1", "L", "RGB", "F")],
        *[("webp", m, {"lossless": exact}) for m in ("RGB", "RGBA") for exact in (False, True)],
    ],
    ids=str,
)
def test_reading(read, tmp_path, kind, mode, options):
    picture(mode).save(tmp_path / f"a.{kind}", **options)
    with PIL.Image.open(tmp_path / f"a.{kind}") as file:
        theirs = file.convert({"1": "L", "P": "RGB", "CMYK": "RGB"}.get(mode, mode))
    assert_array_equal(read(tmp_path / f"a.{kind}"), theirs)


@pytest.mark.parametrize(
    ("kind", "dtype", "channels"),
    [
        *[(k, t, c) for k in ("png", "tif") for t in (np.uint8, np.uint16) for c in (1, 3)],
        ("png", np.uint16, 4),
        ("tif", np.float32, 3),
        ("pnm", np.uint16, 3),
        ("pfm", np.float32, 3),
        ("webp", np.uint8, 4),
    ],
)
def test_writing(command, tmp_path, kind, dtype, channels):
    image = (NOISE[..., :channels] * np.uint16(251)).astype(dtype)
    np.save(tmp_path / "a.npy", image)
    command("run", "a.npy", f"a.{kind}", "--quality", "100", folder=tmp_path)
    theirs = np.atleast_3d(cv2.imread(str(tmp_path / f"a.{kind}"), cv2.IMREAD_UNCHANGED))
    assert_array_equal(theirs[..., [2, 1, 0, 3][:channels] if channels > 1 else [0]], image)


@pytest.mark.parametrize("source", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("target", ["jpg", "png", "tif", "webp"])
def test_metadata_is_carried(command, tmp_path, source, target):
    profile = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    exif = PIL.Image.Exif()
    exif[Base.Orientation] = 6
    exif[Base.Artist] = "Someone"
    exif[IFD.Exif] = {Base.FNumber: 2.5, Base.ExifImageWidth: 53}
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (35.0, 40.0, 1.5)}
    picture("RGB").save(tmp_path / f"a.{source}", exif=exif.tobytes(), icc_profile=profile)
    command(
        "run",
        f"a.{source}",
        f"b.{target}",
        "-f",
        "crop(0, 0, 20, 50)",
        "--metadata=all",
        folder=tmp_path,
    )
    with PIL.Image.open(tmp_path / f"b.{target}") as result:
        found = result.getexif()
        assert result.info["icc_profile"] == profile
        assert found.get(Base.Orientation, 1) == 1
        assert found[Base.Artist] == "Someone"
        assert found.get_ifd(IFD.Exif) == {Base.FNumber: 2.5, Base.ExifImageWidth: 20}
        assert found.get_ifd(IFD.GPSInfo) == {GPS.GPSLatitude: (35, 40, 1.5)}
        assert PIL.ImageOps.exif_transpose(result).size == (20, 50)
