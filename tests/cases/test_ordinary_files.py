"""Files that other programs take are taken."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from everyday import (
    PROGRAM,
    command,
    decoded,
    ffmpeg,
    is_near,
    noise,
    picture,
    probe,
    shown,
    skip_if_ffmpeg_knows_the_track,
    video_of,
)

import gaso


def test_damage_that_touches_no_pixel_is_a_note(front):
    assert len(front("no-end-marker.jpg", "a.png")) == 1
    for progressive in (False, True):
        picture().save("whole.jpg", progressive=progressive)
        whole = Path("whole.jpg").read_bytes()
        for ending in (b"", b"some stray bytes that are not pixels\xff\xd9"):
            Path("b.jpg").write_bytes(whole[:-2] + ending)
            assert len(front("b.jpg", "b.png")) == 1
            assert is_near(shown("b.png"), shown("whole.jpg"), 0)
        for size in (len(whole) - 12, whole.rindex(b"\xff\xda")):
            Path("cut.jpg").write_bytes(whole[:size])
            with pytest.raises(gaso.Error, match="cut off"):
                front("cut.jpg", "b.png")


@pytest.mark.parametrize("kind", ["mp4", "mkv", "mov"])
def test_a_track_of_an_unknown_kind_is_left_out(kind):
    if kind == "mov":
        skip_if_ffmpeg_knows_the_track()
    assert any("stream 2" in note for note in command(f"unknown-track.mov a.{kind}"))
    assert [stream["codec_name"] for stream in probe(f"a.{kind}")["streams"]] == ["h264", "aac"]


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_an_odd_size_is_made_even(codec):
    assert any(
        "repeated" in note for note in command(f"odd-size.gif a.mp4 --codec {codec} --crf 1")
    )
    assert video_of("a.mp4")["pix_fmt"] == "yuv420p"
    frame = decoded("a.mp4")[0]
    assert frame.shape == (38, 52, 3)
    assert is_near(frame[-1], frame[-2], 6)
    assert is_near(frame[:, -1], frame[:, -2], 6)


def test_a_cube_of_curves_is_applied(front):
    lines = Path("curve.cube").read_text().splitlines()
    curves = np.array([line.split() for line in lines if line[:1].isdigit()], float)
    picture().save("a.png")
    front("a.png", "b.png", 'lut3d("curve.cube")')
    for c in range(3):
        expected = np.interp(
            noise(24, 32, 3)[..., c], np.linspace(0, 255, len(curves)), curves[:, c]
        )
        assert is_near(shown("b.png")[..., c], 255 * expected, 0.51)


def test_a_damaged_file_costs_a_table_only_its_own_rows():
    Path("all").mkdir()
    for name in ("a.png", "b.png", "c.png"):
        picture("L").save(f"all/{name}")
    Path("all/b.png").write_bytes(Path("all/b.png").read_bytes()[:99])
    done = subprocess.run([PROGRAM, "run", "all", "a.csv", "-f", "stats"], capture_output=True)
    assert done.returncode == 1
    assert b"b.png" in done.stderr
    assert [line[:5] for line in Path("a.csv").read_text().splitlines()[1:]] == ["a.png", "c.png"]


def test_floats_go_to_ffv1_in_a_form_that_is_not_experimental():
    command("noise:16x16x2:rgb32f a.mkv --codec ffv1")
    assert video_of("a.mkv")["pix_fmt"] in ("rgb48le", "gbrp16le")


def test_nvenc_takes_a_crf():
    if b"h264_nvenc" not in ffmpeg("-encoders"):
        pytest.skip("this FFmpeg has no NVENC")
    with pytest.raises(gaso.Error, match="does not take cq=99"):
        command("film.mkv a.mkv --codec h264_nvenc --crf 99")
