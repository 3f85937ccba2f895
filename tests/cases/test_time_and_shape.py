"""Video keeps its length, its pace, its shape and its fields."""

import itertools
import re
import struct
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest
from everyday import command, decoded, ffmpeg, is_near, noise, picture, probe, shown, video_of

import gaso


def size_of(name):
    video = video_of(name)
    return video["width"], video["height"]


def test_a_phone_clip_is_filtered_upright():
    command("phone.mp4 a.npy --frames 1 -f 'crop(0, 80, 40, 40) | convert(rgb8)'")
    assert np.array_equal(
        np.load("a.npy"), next(gaso.frames("phone.mp4", gaso.parse("crop(0, 80, 40, 40)")))
    )
    ffmpeg("-i phone.mp4 -frames:v 1 -vf crop=40:40:0:80 player.png")
    assert np.abs(np.load("a.npy") - shown("player.png")).mean() < 12
    command("phone.mp4 a.mp4 -f 'resize(36, -2)'")
    assert size_of("a.mp4") == (36, 64)
    assert "rotation" not in str(video_of("a.mp4"))
    command("phone.mp4 b.mp4 --no-upright -f 'resize(64, -2)'")
    assert size_of("b.mp4") == (64, 36)
    assert "rotation" in str(video_of("b.mp4"))
    command("phone.mp4 a.csv -f 'crop(0, 80, 40, 40) | stats'")


@pytest.mark.parametrize("kind", ["y4m", "avi", "h264", "mpg"])
def test_a_variable_rate_keeps_its_length_where_the_rate_is_constant(kind):
    command(f"variable-rate.mp4 a.{kind}")
    # The last frame starts at 85, and versions of FFmpeg say that it lasts for 1 or for 5.
    assert int(video_of(f"a.{kind}")["nb_read_frames"]) in (86, 90)


def test_each_frame_shows_at_its_own_time():
    command("variable-rate.mp4 a.y4m")
    frames = probe("variable-rate.mp4", "-show_frames")["frames"]
    places = [round(float(frame["pts_time"]) * 30) for frame in frames]
    assert is_near(decoded("a.y4m")[places], decoded("variable-rate.mp4"), 0)


@pytest.mark.parametrize("source", ["soft-telecine.vob", "film.mkv"])
@pytest.mark.parametrize("kind", ["y4m", "mp4", "mov"])
def test_film_has_a_constant_rate(source, kind):
    command(f"{source} a.{kind}")
    video = video_of(f"a.{kind}")
    assert video["r_frame_rate"] == video["avg_frame_rate"] == "24000/1001"
    assert video["nb_read_frames"] == video_of(source)["nb_read_frames"]
    times = [float(frame["pts_time"]) for frame in probe(f"a.{kind}", "-show_frames")["frames"]]
    assert is_near(np.diff(times), 1001 / 24000, 2e-6)


def test_film_passes_through_deinterlace_unless_a_parity_is_given():
    def result(source, chain):
        command(f"{source} a.y4m -y -f '{chain}'")
        frames = np.stack(list(gaso.frames(source, gaso.parse(chain))))
        assert np.array_equal(frames, np.stack(list(gaso.frames("a.y4m"))))
        return frames

    plain = result("soft-telecine.vob", "")
    assert np.array_equal(result("soft-telecine.vob", "deinterlace"), plain)
    assert not np.array_equal(result("soft-telecine.vob", "deinterlace(parity=tff)"), plain)
    assert not np.array_equal(result("film.mkv", "deinterlace"), result("film.mkv", ""))


def timing_of(name):
    """How often it plays, and each delay."""
    with PIL.Image.open(name) as image:
        plays = image.info.get("loop")
        if image.format == "GIF":
            plays = 1 if plays is None else plays and plays + 1
        delays = []
        for frame in PIL.ImageSequence.Iterator(image):
            frame.load()
            delays.append(frame.info["duration"])
        return plays, delays


@pytest.mark.parametrize("loop", [None, 0, 2])
def test_an_animation_keeps_its_loops_and_delays(loop):
    if loop is not None:
        with PIL.Image.open("plays-once.gif") as image:
            frames = [frame.copy() for frame in PIL.ImageSequence.Iterator(image)]
        delays = [100, 300, 1500]
        frames[0].save(
            "plays-once.gif", save_all=True, append_images=frames[1:], duration=delays, loop=loop
        )
    names = ["plays-once.gif", "1.gif", "2.apng", "3.png", "4.webp", "5.webp", "6.gif"]
    for source, target in itertools.pairwise(names):
        command(f"{source} {target} -f invert")
        assert timing_of(target) == timing_of(names[0]), target


def test_animations_in_a_folder_stay_animations():
    Path("all").mkdir()
    frames = [picture(), picture("L").convert("RGB")]
    for name in ("a.png", "b.webp"):
        frames[0].save(
            f"all/{name}",
            save_all=True,
            append_images=frames[1:],
            duration=[40, 70],
            loop=3,
            lossless=True,
        )
    command("all all -y -f invert")
    for name in ("a.png", "b.webp"):
        assert timing_of(f"all/{name}") == (3, [40, 70])
        assert is_near(shown(f"all/{name}"), 255 - noise(24, 32, 3), 0)


@pytest.mark.parametrize(
    "chain", ["resize(32, 48)", "resize(96, 108)", "letterbox(64, 36)", "gamma(1)"]
)
def test_fields_are_kept_apart(chain):
    command(f"two-fields.y4m a.y4m -f '{chain}'")
    assert video_of("a.y4m")["field_order"] == "tt"
    before, after = next(gaso.frames("two-fields.y4m")), next(gaso.frames("a.y4m"))
    middle = after.shape[1] // 2
    for field in (0, 1):
        assert is_near(after[field::2, middle], before[field, 0], 3)
    assert not is_near(before[0, 0], before[1, 0], 50)


@pytest.mark.parametrize("kind", ["gif", "webm"])
def test_what_cannot_be_interlaced_is_deinterlaced(kind):
    assert any("deinterlaced" in note for note in command(f"two-fields.y4m a.{kind}"))
    frame = decoded(f"a.{kind}")[0]
    assert is_near(frame[10], frame[11], 8)


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("a.png --frames 1", (128, 72)),
        ("a.gif", (128, 72)),
        ("a.jpg --frames 1 -f 'resize(64, -1)'", (64, 36)),
        ("a.png --frames 1 -f 'resize(50, 50)'", (50, 50)),
        ("a.png --frames 1 --pixel-aspect 1:1", (72, 72)),
    ],
)
def test_a_picture_gets_square_pixels(line, size):
    command(f"anamorphic.mp4 {line}")
    assert size_of(line.split()[0]) == size


def test_a_frame_in_python_is_saved_as_the_command_saves_it():
    for source in ("anamorphic.mp4", "hdr.mp4"):
        command(f"{source} a.bmp -y --frames 1")
        with warnings.catch_warnings(action="ignore"):
            gaso.save(next(gaso.frames(source)), "b.bmp")
        assert np.abs(shown("a.bmp") - shown("b.bmp")).mean() < 2


def test_letterbox_keeps_the_shape_that_a_player_shows():
    command("anamorphic.mp4 a.mp4 -f 'letterbox(128, 128, fill=[1, 0, 1])' --crf 0")
    assert video_of("a.mp4")["sample_aspect_ratio"] == "1:1"
    is_filled = (np.abs(decoded("a.mp4")[0] - (255, 0, 255)) < 90).all(axis=(1, 2))
    assert is_filled.sum() == 128 - 72


def crop_matroska():
    ffmpeg(
        "-i film.mkv -frames:v 2 -c:v ffv1 -write_crc32 0 -metadata:s:v title=123456789012345 a.mkv"
    )
    whole = Path("a.mkv").read_bytes()
    # The crop takes the place of the title, so that no other size changes.
    title = b"\x53\x6e\x8f123456789012345"
    crop = b"\x54\xcc\x81\x04\x54\xbb\x81\x02\x54\xdd\x81\x08\x54\xaa\x83\0\0\x06"
    found = re.search(rb"(?s)\xe0([\x80-\xff]|\x01.{7})(?=\xb0\x81\x40)", whole)
    size = (int.from_bytes(found[1]) + len(crop)).to_bytes(len(found[1]))
    grown = whole[: found.start()] + b"\xe0" + size + crop + whole[found.end() :]
    Path("a.mkv").write_bytes(grown.replace(title, b""))
    return "a.mkv"


def crop_quicktime():
    ffmpeg("-i film.mkv -frames:v 2 -c:v libx264 a.mov")
    whole = bytearray(Path("a.mov").read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 52, 1, 40, 1, -2, 1, -2, 1)
    at = whole.index(b"moov")
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = whole.index(box, at)
        whole[at - 4 : at] = (int.from_bytes(whole[at - 4 : at]) + len(aperture)).to_bytes(4)
    at = whole.index(b"avcC", at) - 4
    Path("a.mov").write_bytes(whole[:at] + aperture + whole[at:])
    return "a.mov"


@pytest.mark.parametrize("make", [crop_matroska, crop_quicktime])
def test_a_containers_crop_is_applied(make):
    command(f"{make()} a.y4m")
    assert size_of("a.y4m") == (52, 40)
    ffmpeg("-i film.mkv -frames:v 2 -vf crop=52:40:4:2 expected.y4m")
    assert np.abs(decoded("a.y4m") - decoded("expected.y4m")).mean() < 6


@pytest.mark.parametrize(("kind", "size"), [("m2ts", 192), ("mts", 192), ("ts", 188)])
def test_transport_packets_have_their_types_size(kind, size):
    command(f"unknown-track.mov a.{kind}")
    packets = np.fromfile(f"a.{kind}", np.uint8).reshape(-1, size)
    assert (packets[:, size - 188] == 0x47).all()
    assert [stream["codec_tag"] for stream in probe(f"a.{kind}")["streams"]] == ["0x001b", "0x000f"]
