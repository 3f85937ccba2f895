"""Files as people have them, the three front ends, and other programs' view of a result."""

import functools
import io
import json
import os
import shlex
import shutil
import struct
import subprocess
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageCms
import pytest

import gaso

DATA = Path(__file__).with_name("data")
PROGRAM = Path(os.environ.get("GASO", DATA.parents[2] / "build/release/bin/gaso")).resolve()


def notes_of(*words):
    done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        assert done.returncode in (1, 2)
        raise gaso.Error(done.stderr)
    return done.stderr.splitlines()


def command(line):
    """Returns the notes of `gaso run`, or raises its error."""
    return notes_of(PROGRAM, "run", *shlex.split(line))


def by_command(source, target, chain="", metadata=None, accept_loss=False, quality=None):
    options = ["-f", chain] * bool(chain) + ["--accept-loss"] * accept_loss
    options += ["--metadata", metadata] * bool(metadata) + ["--quality", str(quality)] * bool(
        quality
    )
    return notes_of(PROGRAM, "run", "-y", source, target, *options)


def by_cpp(source, target, chain="", metadata=None, accept_loss=False, quality=None):
    options = [str(word) for word in (metadata, accept_loss and "accept-loss", quality) if word]
    return notes_of(PROGRAM.with_name("through_cpp"), source, target, chain, *options)


def by_python(source, target, chain="", **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        gaso.save(gaso.parse(chain)(gaso.load(source)), target, **options)
    return [str(warning.message) for warning in caught]


def refuses_in_place(run, name, loss):
    before = Path(name).read_bytes(), sorted(os.listdir())
    with pytest.raises(gaso.Error, match=f"(?s){loss}.*accept.loss"):
        run()
    assert (Path(name).read_bytes(), sorted(os.listdir())) == before


def tool(line):
    if not shutil.which(line.split()[0]):
        pytest.skip(f"{line.split()[0]} is not installed")
    subprocess.run(shlex.split(line), check=True, capture_output=True)


def output_of(program, line):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.check_output([program, "-v", "error", *shlex.split(line)])


ffmpeg = functools.partial(output_of, "ffmpeg")


def probe(name, options=""):
    return json.loads(output_of("ffprobe", f"-of json -show_streams -show_format {options} {name}"))


def video_of(name):
    return probe(name, "-count_frames -select_streams v")["streams"][0]


def decoded(name):
    """The frames as RGB, without a rotation."""
    video = video_of(name)
    raw = ffmpeg(f"-noautorotate -i {name} -fps_mode passthrough -pix_fmt rgb24 -f rawvideo -")
    return np.frombuffer(raw, np.uint8).reshape(-1, video["height"], video["width"], 3).astype(int)


def with_beeps(name, seconds, options, rate=48000):
    """A clip that flashes and beeps at each whole second but the first."""
    flashes = f"color=s=32x32:d={seconds},negate=enable='gte(t,1)*lt(mod(t+0.001,1),0.2)'"
    ffmpeg(f"""-f lavfi -i "{flashes}" {beeps(seconds, rate)} {options} {name}""")


def beeps(seconds, rate=48000):
    wave = "gte(t,1)*lt(mod(t,1),0.2)*cos(4000*t)/2"
    return f"""-f lavfi -i "aevalsrc='{wave}':d={seconds}:s={rate}" """


def sound_offsets(name):
    """In seconds, how long after each flash its beep starts for a player that counts samples."""

    def times(kind, more=""):
        entries = probe(
            name, f"-select_streams {kind} -show_entries frame=best_effort_timestamp_time {more}"
        )
        return np.array([float(frame["best_effort_timestamp_time"]) for frame in entries["frames"]])

    gray = ffmpeg(f"-i {name} -an -fps_mode passthrough -s 1x1 -pix_fmt gray -f rawvideo -")
    flashes = times("v")[1:][np.diff((np.frombuffer(gray, np.uint8) > 128).astype(int)) > 0]
    samples = np.frombuffer(ffmpeg(f"-i {name} -vn -ac 1 -ar 8000 -f f32le -"), np.float32)
    loud = np.flatnonzero(np.abs(samples) > 0.25)
    starts = (
        loud[np.diff(loud, prepend=-8000) > 2000] / 8000 + times("a", "-read_intervals %+#9")[0]
    )
    return np.array([starts[np.abs(starts - flash).argmin()] - flash for flash in flashes])


def shown(name):
    """In sRGB, as a viewer that heeds profiles shows a picture."""
    if Path(name).suffix == ".avif":
        tool(f"avifdec {name} shown.png")
        name = "shown.png"
    if Path(name).suffix not in (".png", ".jpg", ".tif", ".webp", ".gif", ".bmp", ".ppm"):
        return decoded(name)[0]
    with PIL.Image.open(name) as image:
        return in_srgb(image)


def in_srgb(image):
    if icc := image.info.get("icc_profile"):
        opaque = image.convert("L" if image.mode in ("L", "LA") else "RGB")
        srgb = PIL.ImageCms.createProfile("sRGB")
        image = PIL.ImageCms.profileToProfile(opaque, io.BytesIO(icc), srgb, outputMode="RGB")
    return np.asarray(image.convert("RGB")).astype(int)


def is_near(pixels, expected, distance=2):
    return np.abs(np.asarray(pixels, float) - expected).max() <= distance


def noise(*shape):
    return np.random.default_rng(3).integers(0, 256, shape, np.uint8)


def picture(mode="RGB"):
    return PIL.Image.fromarray(noise(24, 32, 3)).convert(mode)


def with_segment(name, marker, data):
    whole = Path(name).read_bytes()
    segment = struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data
    Path(name).write_bytes(whole[:2] + segment + whole[2:])


def skip_if_ffmpeg_knows_the_track():
    if "codec_name" in probe("unknown-track.mov")["streams"][2]:
        pytest.skip("this FFmpeg knows the track, and so can copy it into .mov")
