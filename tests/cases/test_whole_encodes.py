"""Everyday encodes, each of which is one command."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from everyday import beeps, command, decoded, ffmpeg, probe, sound_offsets, video_of, with_beeps

FLASHES = "drawbox=c=white:t=fill:enable='gte(t,1)*lt(mod(t+0.001,1),0.2)'"


def kinds_in(name):
    return [stream["codec_name"] for stream in probe(name)["streams"]]


def test_a_telecined_anamorphic_dvd_becomes_a_progressive_square_mp4_with_aac():
    film = (
        f"color=s=720x480:r=24:d=6[a];color=gray:64x200[b];[a][b]overlay=x=n*4:shortest=1,{FLASHES}"
    )
    coding = "-c:v mpeg2video -q:v 2 -flags +ilme+ildct -aspect 16:9 -c:a ac3 -ac 2"
    ffmpeg(f"""-f lavfi -i "{film},telecine,setfield=tff" {beeps(6)} {coding} dvd.vob""")
    command("dvd.vob film.mp4 -f 'inverse_telecine | resize(854, 480)' --preset ultrafast")
    video = video_of("film.mp4")
    assert kinds_in("film.mp4") == ["h264", "aac"]
    facts = [video[name] for name in ("r_frame_rate", "sample_aspect_ratio", "field_order")]
    assert facts == ["24/1", "1:1", "progressive"]
    frames = decoded("film.mp4")[:, 40:42, :, 1]
    edges = (frames > 64).argmax(axis=2)
    dark = np.flatnonzero(frames[:, 0, -1] < 64)
    assert len(frames) == 144
    assert np.abs(edges[dark] - (dark[:, None] * 4 * 854 / 720 + edges[0])).max() < 2
    assert np.abs(sound_offsets("film.mp4")).max() < 0.01


def test_a_rotated_phone_clip_becomes_a_cropped_webm_with_a_logo():
    scene = f"color=s=128x72:r=30:d=4,drawbox=0:0:32:72:red:fill,{FLASHES}"
    ffmpeg(f"""-f lavfi -i "{scene}" {beeps(4, 44100)} stored.mp4""")
    whole = Path("stored.mp4").read_bytes()
    # A quarter turn clockwise, in the first track's matrix.
    at = whole.index(b"tkhd") + 44
    turn = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    Path("clip.mp4").write_bytes(whole[:at] + turn + whole[at + len(turn) :])
    PIL.Image.new("RGBA", (16, 16), (0, 0, 255, 255)).save("mark.png")
    command("""clip.mp4 a.webm -f 'crop(0, 16, 72, 72) | overlay("mark.png", 48, 48)'""")
    assert kinds_in("a.webm") == ["vp9", "opus"]
    first = decoded("a.webm")[0]
    assert first.shape == (72, 72, 3)
    colours = [first[6, 36], first[30, 36], first[56, 56]]
    assert np.abs(np.array(colours) - [[255, 0, 0], [0, 0, 0], [0, 0, 255]]).max() < 12
    assert np.abs(sound_offsets("a.webm")).max() < 0.01


def test_hdr10_becomes_sdr_with_burnt_in_subtitles():
    Path("words.srt").write_text("1\n00:00:00,000 --> 00:00:09,000\nHHHHHH\n")
    ffmpeg("-i hdr.mp4 -i words.srt -c copy film.mkv -y")
    chain = "resize(1280, 720) | tonemap | dither(8)"
    command(f"film.mkv plain.mp4 -f '{chain}' --drop subtitles --crf 4")
    command(f"film.mkv a.mp4 -f '{chain} | subtitles(stream=0)' --drop subtitles --crf 4")
    video = video_of("a.mp4")
    facts = [video[name] for name in ("pix_fmt", "color_transfer", "color_primaries")]
    assert facts == ["yuv420p", "bt709", "bt709"]
    burnt, plain = decoded("a.mp4")[0], decoded("plain.mp4")[0]
    assert np.abs(burnt - plain)[:600].mean() < 1
    assert (burnt[600:].min(axis=2) > 245).sum() > (plain[600:].min(axis=2) > 245).sum() + 500


def test_three_seconds_become_a_gif_at_ten_frames_a_second():
    with_beeps("clip.mp4", 6, "")
    command("clip.mp4 a.gif --start 1.6 --duration 3 -f 'fps(10) | resize(16, -1)'")
    with PIL.Image.open("a.gif") as image:
        assert (image.n_frames, image.size, image.info["duration"]) == (30, (16, 16), 100)
    assert np.flatnonzero(decoded("a.gif")[:, 8, 8, 0] > 128).tolist() == [4, 5, 14, 15, 24, 25]


@pytest.mark.parametrize("chain", ["fps(50)", "inverse_telecine(decimate=false)"])
@pytest.mark.parametrize("source", ["a.ts", "a.mkv --start 7.4"])
def test_sound_stays_with_frames_that_get_a_new_clock(source, chain):
    with_beeps(source.split()[0], 12, "-c:a ac3")
    command(f"{source} b.mp4 -f '{chain}'")
    assert np.abs(sound_offsets("b.mp4")).max() < 0.01


def test_sound_stays_with_recovered_film_for_ten_minutes():
    film = f"color=s=32x32:r=24:d=600,noise=c0s=9:c0f=t,{FLASHES},telecine"
    coding = "-c:v mpeg2video -q:v 2 -flags +ilme+ildct -c:a mp2"
    ffmpeg(f"""-f lavfi -i "{film},setfield=tff" {beeps(600, 16000)} {coding} dvd.vob""")
    command("dvd.vob film.mp4 -f inverse_telecine --preset ultrafast aac_coder:a=fast")
    offsets = sound_offsets("film.mp4")
    assert len(offsets) == 599
    assert np.abs(offsets).max() < 0.01
