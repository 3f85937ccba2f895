"""What an encode needs beside its filters: sound, a stretch of time, the muxer, and small GIFs."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest
from everyday import command, decoded, ffmpeg, noise, probe, sound_offsets, video_of, with_beeps

import gaso


def sound_of(name):
    return probe(name, "-select_streams a")["streams"][0]


@pytest.mark.parametrize(
    ("source", "coding", "target", "codec"),
    [
        ("a.mp4", "aac", "b.webm", "opus"),
        ("a.mkv", "ac3", "b.mp4", "aac"),
        ("a.ts", "mp2 -ar 44100", "b.webm", "opus"),
        ("a.mov", "pcm_s24le", "b.mp4", "aac"),
        ("a.webm", "libopus", "b.mkv --audio vorbis", "vorbis"),
        ("a.mkv", "flac", "b.ts", "aac"),
        ("a.mp4", "aac", "b.mkv --audio flac", "flac"),
        ("a.mp4", "aac", "b.mkv --audio opus b:a=48k --start 1.3 --end 3.5", "opus"),
    ],
)
def test_sound_is_converted_in_step_with_the_picture(source, coding, target, codec):
    with_beeps(source, 4, f"-c:a {coding}")
    notes = command(f"{source} {target}")
    name = target.split()[0]
    assert any(f"becomes {codec}" in note for note in notes) == ("--audio" not in target)
    assert sound_of(name)["codec_name"] == codec
    assert np.abs(sound_offsets(name) - sound_offsets(source).mean()).max() < 0.003


def test_sound_stays_in_step_for_ten_minutes_though_its_clock_drifts_and_it_has_a_gap():
    # The samples run 0.02% slow against their times, and half a second of them is missing.
    damage = (
        "aresample=8002,asetrate=8000,asetpts=PTS*8000/8002,aselect=not(between(t\\,9.3\\,9.8))"
    )
    with_beeps("a.mkv", 600, f"-af '{damage}' -c:a pcm_s16le", rate=8000)
    command("a.mkv b.mp4 --preset ultrafast")
    offsets = sound_offsets("b.mp4")
    assert len(offsets) >= 599
    assert np.abs(offsets).max() < 0.01


@pytest.mark.parametrize("target", ["b.webm", "b.mp4"])
def test_each_channel_of_surround_sound_keeps_its_place(target):
    pitches = [300, 400, 500, 60, 700, 800]
    tones = "|".join(f"0.3*sin(2*PI*{pitch}*t)" for pitch in pitches)
    sources = f"color=s=32x32:d=2[out0];aevalsrc={tones}:c=5.1(side):d=2[out1]"
    ffmpeg(f"-f lavfi -i '{sources}' -c:a ac3 a.mkv")
    command(f"a.mkv {target}")
    second = np.frombuffer(ffmpeg(f"-i {target} -ar 8000 -f f32le -"), "f4").reshape(-1, 6)[
        4000:12000
    ]
    assert np.abs(np.fft.rfft(second, axis=0)).argmax(axis=0).tolist() == pitches


@pytest.mark.parametrize(
    ("target", "codec"),
    [("b.avi", "ac3"), ("b.wmv", "wmav2"), ("b.vob", "ac3"), ("b.mxf", "pcm_s24le")],
)
def test_older_containers_get_sound_that_plays(target, codec):
    with_beeps("a.mkv", 2, "-c:a flac", rate=96000)
    command(f"a.mkv {target}")
    assert sound_of(target)["codec_name"] == codec
    samples = np.frombuffer(ffmpeg(f"-i {target} -ar 8000 -f f32le -"), np.float32)
    assert np.sum(samples**2) == pytest.approx(0.2 * 8000 / 8, rel=0.2)


def test_sound_that_players_take_is_copied_and_so_is_any_on_request():
    with_beeps("a.mkv", 1, "-c:a ac3")
    assert command("a.mkv b.mp4 --audio copy") == command("b.mp4 c.mp4") == []
    assert sound_of("c.mp4")["codec_name"] == "ac3"
    for options, message in [
        ("--audio copy", "cannot hold stream 1"),
        ("--audio aac", "cannot hold aac"),
        ("--audio h264", "no audio encoder"),
        ("speed:a=1", "does not take speed:a=1"),
    ]:
        with pytest.raises(gaso.Error, match=message):
            command(f"a.mkv d.webm {options}")
    assert not list(Path().glob("d.*"))


@pytest.mark.parametrize("source", ["a.mp4", "a.ts", "a.y4m", "a.webp", "f%02d.png"])
@pytest.mark.parametrize("limit", ["--end 0:01", "--duration 0.6"])
def test_a_stretch_has_the_frames_from_its_start_to_before_its_end(source, limit):
    np.save(
        "in.npy",
        np.arange(0, 200, 4, np.uint8)[:, None, None, None] + np.zeros((32, 32, 3), np.uint8),
    )
    command(f"in.npy {source} --layout nhwc")
    command(f"{source} b.mkv --codec ffv1 --start 0.4 {limit}")
    assert np.round(decoded("b.mkv")[:, 9, 9, 1] / 4).tolist() == list(range(10, 25))


def test_a_stretch_cuts_the_sound_and_refuses_what_makes_no_sense():
    with_beeps("a.mp4", 4, "")
    gaso.run("a.mp4", "b.mp4", start=1, duration=2)
    assert float(sound_of("b.mp4")["duration"]) == pytest.approx(2, abs=0.05)
    assert video_of("b.mp4")["nb_read_frames"] == "50"
    for options, message in [
        ("--start 2 --end 1", "after the start"),
        ("--end 1 --duration 1", "not both"),
        ("--duration 0", "more than 0"),
        ("--start 1.01 --end 1.02", "no frame"),
    ]:
        with pytest.raises(gaso.Error, match=message):
            command(f"a.mp4 c.mp4 {options}")
    with pytest.raises(gaso.Error, match="only some of its frames"):
        command("a.mp4 a.mp4 -y --end 2")


def test_an_mp4_has_its_index_first_unless_its_muxer_is_told_otherwise():
    def index_is_first(options):
        command(f"phone.mp4 b.mp4 -y {options}")
        assert len(decoded("b.mp4")) == len(decoded("phone.mp4"))
        whole = Path("b.mp4").read_bytes()
        return whole.index(b"moov") < whole.index(b"mdat")

    assert index_is_first("")
    assert not index_is_first("movflags=-faststart")
    assert index_is_first("brand=mp42 tune=film")
    assert probe("b.mp4")["format"]["tags"]["major_brand"] == "mp42"
    with pytest.raises(gaso.Error, match="muxer does not take movflags=quick"):
        command("phone.mp4 c.mp4 movflags=quick")


def frames_of_gif(name):
    with PIL.Image.open(name) as image:
        return np.array([frame.convert("RGBA") for frame in PIL.ImageSequence.Iterator(image)])


def test_a_gif_stores_only_what_changes():
    frames = np.tile(noise(120, 160, 3), (20, 1, 1, 1))
    for index in range(20):
        frames[index, 50:60, 5 * index : 5 * index + 10] = (255, 0, 0)
    np.save("in.npy", frames)
    command("in.npy all.gif --layout nhwc")
    command("in.npy one.gif --layout nhwc --frames 1")
    assert Path("all.gif").stat().st_size < 1.4 * Path("one.gif").stat().st_size
    shown = frames_of_gif("all.gif")[..., :3]
    assert np.array_equal(shown, decoded("all.gif"))
    assert np.array_equal(shown[-1, 50:60, :100], frames[-1, 50:60, :100])


def test_a_gif_of_few_colours_is_exact_as_its_transparent_parts_move():
    frames = np.zeros((8, 24, 32, 4), np.uint8)
    for index, left in enumerate([0, 4, 4, 8, 8, 2, 2, 2]):
        frames[index, 4:12, left : left + 8] = noise(8, 8, 4) | np.uint8([0, 0, 0, 255])
    frames[4, 20, 20] = frames[6] = 255
    np.save("in.npy", frames)
    command("in.npy a.gif --layout nhwc -f assume(alpha=straight)")
    shown = frames_of_gif("a.gif")
    assert np.array_equal(shown * (shown[..., 3:] > 0), frames)


def test_a_slow_fade_leaves_no_pixel_of_a_gif_behind():
    ramp = np.indices((64, 64, 1)).transpose(1, 2, 3, 0)[:, :, 0] * 2
    frames = np.array([ramp + step for step in range(40)], np.uint8)
    np.save("in.npy", frames)
    command("in.npy a.gif --layout nhwc")
    assert np.abs(decoded("a.gif") - frames).mean(axis=(1, 2, 3)).max() < 4


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("-ss 1", "--start"),
        ("-t 1", "--duration"),
        ("-vf yadif", "takes -f"),
        ("-f yadif", "deinterlace"),
        ("-f scale=1280:720", "resize"),
        ("-f hflip,vflip", "flip.x"),
        ("-f denoise,unsharp", "between filters"),
        ("--codec copy", "always encodes"),
        ("--start 1:99", "MINUTES:SECONDS"),
        ("-f crop=8:8", "arguments go in parentheses"),
    ],
)
def test_what_is_written_for_ffmpeg_gets_gasos_name(words, hint):
    with pytest.raises(gaso.Error, match=hint):
        command(f"phone.mp4 b.mp4 {words}")


def test_an_upscaler_without_a_size_says_what_it_lacks():
    Path("up.glsl").write_text(
        "//!HOOK MAIN\n//!BIND HOOKED\n//!WHEN OUTPUT.w MAIN.w >\n"
        "vec4 hook() { return HOOKED_tex(HOOKED_pos); }\n"
    )
    with pytest.raises(gaso.Error, match=r"is an upscaler.*add scale=2"):
        command("""phone.mp4 b.mp4 -f 'shader("up.glsl")'""")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("chain", ["", "fps(50) | resize(200, 120)", "convert(yuv444p) | invert"])
def test_frames_that_ffmpeg_takes_on_the_gpu_are_the_same(device, chain):
    if not any(not each.problem and each.name.startswith(device) for each in gaso.devices()):
        pytest.skip(f"there is no {device} device")
    ffmpeg("-f lavfi -i testsrc2=s=320x240:d=2 a.mp4")
    chain = f"-f '{chain}'" * bool(chain)
    command(f"a.mp4 host.nut {chain} --device cpu")
    notes = command(f"a.mp4 card.nut {chain} --device {device} --stats pix_fmt=cuda")
    assert ("handed to FFmpeg there" in notes[-1]) == (device == "cuda")
    assert np.array_equal(decoded("card.nut"), decoded("host.nut"))
