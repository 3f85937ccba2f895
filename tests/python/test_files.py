"""Pictures, video, devices and the command."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import gaso

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("shape", [(9, 11), (9, 11, 2), (9, 11, 3), (9, 11, 4)])
def test_pillow_reads_what_is_saved_and_the_reverse(noise, tmp_path, shape):
    image = noise(*shape)
    gaso.save(image[:, ::-1], tmp_path / "ours.png")
    assert_array_equal(np.asarray(Image.open(tmp_path / "ours.png")), image[:, ::-1])
    Image.fromarray(image).save(tmp_path / "theirs.png")
    assert_array_equal(gaso.load(tmp_path / "theirs.png"), image, strict=True)


def test_any_array_can_be_saved(place, noise, tmp_path):
    planes = noise(3, 9, 11)
    gaso.save(place.put(planes), tmp_path / "a.png", layout="chw", format="bgr8")
    assert_array_equal(gaso.load(tmp_path / "a.png"), planes[::-1].transpose(1, 2, 0))


def test_losses_and_failures_are_reported(noise, tmp_path):
    path = tmp_path / "a\udcff.jpg"
    with pytest.warns(UserWarning, match="alpha"):
        gaso.save(noise(9, 11, 4), path)
    with pytest.raises((gaso.Error, FileExistsError), match="exists"):
        gaso.save(noise(9, 11), path, replace=False)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(gaso.Error):
        gaso.load(path)
    with pytest.raises(FileNotFoundError):
        gaso.load(tmp_path / "absent.png")


@pytest.fixture
def clip(noise, tmp_path):
    """Five frames of 4:2:0, and a Y4M file of them."""
    frames = noise(5, 24, 32)
    header = b"YUV4MPEG2 W32 H16 F10:1 Ip C420mpeg2\n"
    (tmp_path / "clip.y4m").write_bytes(header + b"".join(b"FRAME\n" + f.tobytes() for f in frames))
    return frames, tmp_path / "clip.y4m"


def test_frames(clip):
    frames, path = clip
    rgb = gaso.convert("rgb8")
    assert_array_equal(list(gaso.frames(path)), rgb(frames, format="yuv420p"), strict=True)
    pipeline = rgb | gaso.threshold("$level") | gaso.planar()
    video = gaso.frames(path, pipeline, start=0.2, count=2, level=0.4)
    assert video.rate == 10
    found, times = zip(*((frame, video.time) for frame in video), strict=True)
    assert_array_equal(found, pipeline(frames[2:4], format="yuv420p", level=0.4))
    assert times == pytest.approx([0.2, 0.3])


def test_a_cut_off_video_gives_its_frames_and_a_warning(clip):
    _, path = clip
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.warns(UserWarning, match="cut off"):
        assert len(list(gaso.frames(path))) == 4


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_frames_are_upright_as_ffmpeg_shows_them(clip, tmp_path, degrees):
    def ffmpeg(*arguments):
        return subprocess.check_output(["ffmpeg", "-v", "error", *arguments], cwd=tmp_path)

    ffmpeg("-i", clip[1], "-c:v", "png", "plain.mov")
    if b"display_rotation" in ffmpeg("-h", "long"):
        ffmpeg("-display_rotation", str(degrees), "-i", "plain.mov", "-c", "copy", "a.mov")
    else:
        ffmpeg("-i", "plain.mov", "-c", "copy", "-metadata:s:v", f"rotate={degrees}", "a.mov")
    found = np.stack(list(gaso.frames(tmp_path / "a.mov")))
    assert found.shape == ((5, 32, 16, 3) if degrees % 180 else (5, 16, 32, 3))
    assert found.tobytes() == ffmpeg("-i", "a.mov", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")


def test_devices():
    cpu, gpu, *_ = gaso.devices()
    assert (cpu.name, cpu.problem, gpu.name) == ("cpu", "", "cuda")
    assert gaso.invert()(np.zeros((1, 1), np.uint8), device=cpu) == 255


def test_the_command(noise, tmp_path):
    def command(*arguments):
        words = [sys.executable, "-m", "gaso", *arguments]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    image = noise(9, 11, 3)
    np.save(tmp_path / "in.npy", image)
    assert command("run", "in.npy", "out.npy", "-f", "gaussian(2)").returncode == 0
    assert_array_equal(np.load(tmp_path / "out.npy"), gaso.gaussian(2)(image))
    wrong = command("run", "in.npy", "other.npy", "-f", "gausian(2)")
    assert (wrong.returncode, "did you mean" in wrong.stderr) == (2, True)
    assert gaso.__version__ in command("--version").stdout


def test_the_readmes_example(noise, tmp_path, run_script):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    gaso.save(noise(300, 400, 3), tmp_path / "photo.png")
    assert run_script(example) == "(1, 3, 224, 224)"
