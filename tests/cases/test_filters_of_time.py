"""Chains that drop or add frames, look ahead, or show something that changes."""

import os
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from everyday import command, ffmpeg, noise, probe, video_of

import gaso

NTSC = Fraction(30000, 1001)


@pytest.fixture(params=["cpu", "cuda", "gl"])
def device(request):
    if not any(not each.problem and each.name.startswith(request.param) for each in gaso.devices()):
        pytest.skip(f"there is no {request.param} device")
    return request.param


def numbered(count, height=8, width=8):
    return np.arange(count, dtype=np.uint8)[:, None, None] + np.zeros((height, width), np.uint8)


def save_clip(frames, name, options=""):
    np.save("frames.npy", frames)
    command(f"frames.npy {name} -y --layout {'nhwc'[: frames.ndim]} {options}")


def gray_frames(name):
    video = video_of(name)
    raw = ffmpeg(f"-i {name} -fps_mode passthrough -pix_fmt gray -f rawvideo -")
    return np.frombuffer(raw, np.uint8).reshape(-1, video["height"], video["width"])


def times_of(name):
    packets = probe(name, "-select_streams v -show_entries packet=pts_time")["packets"]
    return sorted(float(packet["pts_time"]) for packet in packets)


@pytest.mark.parametrize("rate", ["10", "12.5", "29.97", "60", "0.5"])
@pytest.mark.parametrize("source", ["even.nut", "variable-rate.mp4"])
def test_fps_gives_ffmpegs_frames_and_times(device, source, rate):
    save_clip(numbered(53), "even.nut")
    theirs = rate.replace("29.97", "ntsc")
    ffmpeg(f"-i {source} -an -vf fps={theirs} -fps_mode passthrough -c:v ffv1 theirs.nut")
    command(f"{source} ours.nut -f 'fps({rate})' --device {device} --drop audio")
    assert np.array_equal(gray_frames("ours.nut"), gray_frames("theirs.nut"))
    assert times_of("ours.nut") == pytest.approx(times_of("theirs.nut"), abs=1e-4)


def film(count, seed=0):
    """Soft blobs that move across, so that no two frames are alike."""
    y, x = np.indices((96, 128))
    pitch = 3 + seed
    waves = [np.sin((x + 3 * n) / pitch) * np.cos((y + seed * n) / 11) for n in range(count)]
    return (128 + 90 * np.array(waves)).astype(np.uint8)


def telecined(frames, first_row=0):
    fields = np.repeat(np.arange(len(frames)), np.resize([2, 3], len(frames)))
    video = frames[fields[0::2]].copy()
    video[:, 1 - first_row :: 2] = frames[fields[1::2], 1 - first_row :: 2]
    return video


def through_stream(chain, frames, device="cpu", step=7):
    stream = gaso.parse(chain).stream(rate=NTSC, device=device)
    ready = []
    for first in range(0, len(frames), step):
        ready += stream.push(frames[first : first + step], layout="nhw")
    results, times = zip(*ready, *stream.flush(), strict=True)
    return np.array(results), np.array(times)


def places_in(originals, frames):
    """Which original each frame is, or -1."""
    errors = np.abs(frames[:, None].astype(int) - originals[None]).mean(axis=(2, 3))
    return np.where(errors.min(axis=1) < 3, errors.argmin(axis=1), -1).tolist()


@pytest.mark.parametrize("skipped", [0, 1, 3, 4])
@pytest.mark.parametrize("first_row", [0, 1])
def test_inverse_telecine_finds_any_phase_and_field_order(device, skipped, first_row):
    originals = film(32)
    video = telecined(originals, first_row)[skipped : skipped + 35]
    frames, times = through_stream("inverse_telecine", video, device)
    first = places_in(originals, frames)[1] - 1
    assert np.array_equal(frames[1:-1], originals[first + 1 : first + 27])
    assert times == pytest.approx(np.arange(28) * 1001 / 24000)


def test_inverse_telecine_follows_the_cadence_across_cuts_and_through_noise(device):
    scenes = [film(16, seed) for seed in range(3)]
    parts = [
        telecined(scene)[a:b] for scene, a, b in zip(scenes, (0, 3, 1), (15, 18, 16), strict=True)
    ]
    video = np.concatenate(parts)
    noisy = (video + np.random.default_rng(1).normal(0, 2, video.shape)).round().astype(np.uint8)
    frames, _ = through_stream("inverse_telecine", noisy, device)
    found = places_in(np.concatenate(scenes), frames)
    assert found == [*range(12), *range(18, 30), *range(33, 45)]


def test_inverse_telecine_deinterlaces_what_has_no_match(device):
    fields = film(20)
    video = fields[0::2].copy()
    video[:, 1::2] = fields[1::2, 1::2]
    frames, _ = through_stream("inverse_telecine(decimate=false)", video, device)
    assert np.array_equal(frames, gaso.deinterlace()(video, layout="nhw"))


def test_inverse_telecine_passes_soft_telecine():
    command("soft-telecine.vob plain.nut --drop audio")
    command("soft-telecine.vob a.nut -f inverse_telecine --drop audio")
    assert np.array_equal(gray_frames("a.nut"), gray_frames("plain.nut"))
    assert np.diff(times_of("a.nut")) == pytest.approx(1001 / 24000, abs=1e-5)


def test_looking_ahead_changes_only_second_fields_and_keeps_their_times(device):
    video = noise(24, 32) // 2 + numbered(10, 24, 32)
    plain, _ = through_stream("deinterlace(rate=field)", video, device)
    chain = "deinterlace(rate=field, ahead=true)"
    ahead, times = through_stream(chain, video, device, step=1)
    assert times == pytest.approx(np.arange(20) * 1001 / 60000)
    assert np.array_equal(ahead[0::2], plain[0::2])
    video[5] += 9
    changed = (through_stream(chain, video, device)[0] != ahead).any(axis=(1, 2))
    assert np.flatnonzero(changed)[0] == 9


def test_looking_ahead_makes_better_second_fields():
    path = Path(os.environ.get("GASO_TEST_CLIPS", "none")) / "vtest.avi"
    if not path.exists():
        pytest.skip("GASO_TEST_CLIPS does not have vtest.avi")
    fields = np.array(list(gaso.frames(path, gaso.parse("convert(gray8)"), count=20)))
    video = fields[0::2].copy()
    video[:, 1::2] = fields[1::2, 1::2]
    errors = [
        np.square(gaso.deinterlace("field", ahead=ahead)(video, layout="nhw") - 1.0 * fields).mean()
        for ahead in (True, False)
    ]
    assert errors[0] < errors[1]


def test_a_stream_gives_what_is_ready_and_a_batch_is_a_whole_clip():
    pipeline = gaso.parse("levels(0, $top) | fps(10) | invert")
    stream = pipeline.stream(rate=30)
    frame = np.zeros((8, 8), np.uint8)
    counts = []
    for _ in range(6):
        frame += 1  # The stream must not go on reading it.
        counts.append([(255 - int(made[0, 0]), time) for made, time in stream.push(frame, top=1)])
    assert counts == [[], [], [(2, 0)], [], [], [(5, pytest.approx(0.1))]]
    assert stream.flush() == []
    uneven = stream.push(numbered(3), layout="nhw", times=[0, 0.31, 0.5], top=1)
    assert [255 - int(made[0, 0]) for made, _ in uneven] == [0, 0, 0, 1, 1]
    clip = pipeline(numbered(10)[:, None].repeat(3, axis=1), layout="nchw", top=1)
    assert clip.shape == (4, 3, 8, 8)
    assert (255 - clip[:, 0, 0, 0]).tolist() == [1, 3, 6, 8]


def test_a_table_measures_the_frames_that_fps_passes_on(device):
    save_clip(numbered(50), "a.nut")
    command(f"a.nut a.csv -f 'fps(2) | histogram' --device {device}")
    counts = np.loadtxt("a.csv", delimiter=",", skiprows=1)[:, 2:]
    assert counts.argmax(axis=1).tolist() == [6, 18, 31, 43]


def test_what_cannot_follow_time_is_refused():
    frame = np.zeros((8, 8), np.uint8)
    for chain in ("fps(10)", "deinterlace(ahead=true)", "subtitles(stream=0)"):
        with pytest.raises(gaso.UsageError, match=r"pipeline.stream\(\)"):
            gaso.parse(chain)(frame)
        with pytest.raises(gaso.UsageError, match=r"pipeline.stream\(\)"):
            gaso.parse(chain).sequence()
    for chain, message in [
        ("keep(a) | fps(5) | blend(a)", "kept before fps"),
        ("maybe(0.5, fps(5))", "cannot be inside"),
    ]:
        with pytest.raises(gaso.Error, match=message):
            command(f"phone.mp4 a.mkv -f '{chain}'")
    with pytest.raises(gaso.Error, match="only some of its frames"):
        command("phone.mp4 phone.mp4 -y -f 'fps(2)'")


SUBTITLES = (
    "1\n00:00:00,400 --> 00:00:00,800\nCafé\n\n2\n00:00:01,200 --> 00:00:01,400\n<b>Two</b>\n"
)


def lit_frames(name):
    return np.flatnonzero(gray_frames(name).max(axis=(1, 2)) > 128).tolist()


@pytest.fixture
def black():
    ffmpeg("-f lavfi -i color=s=320x180:d=2 -c:v ffv1 black.mkv")
    Path("words.srt").write_text(SUBTITLES, "utf-8")


@pytest.mark.usefixtures("black")
def test_subtitles_look_as_ffmpegs_do_and_keep_their_times_after_a_start(device):
    command(f"""black.mkv a.nut -f 'subtitles("words.srt")' --device {device}""")
    ffmpeg("-i black.mkv -vf subtitles=words.srt -c:v ffv1 theirs.nut")
    assert lit_frames("a.nut") == [*range(10, 20), *range(30, 35)]
    assert np.abs(gray_frames("a.nut").astype(int) - gray_frames("theirs.nut")).max() <= 4
    command("""black.mkv b.nut -f 'fps(50) | subtitles("words.srt")' --start 0.6 --end 1""")
    assert lit_frames("b.nut") == list(range(10))


@pytest.mark.usefixtures("black")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_subtitles_may_be_saved_in_any_usual_way(encoding):
    command("""black.mkv a.nut -f 'subtitles("words.srt")'""")
    Path("saved.srt").write_text(SUBTITLES, encoding, newline="\r\n")
    gaso.run("black.mkv", "b.nut", gaso.subtitles("saved.srt"))
    assert np.array_equal(gray_frames("a.nut"), gray_frames("b.nut"))


@pytest.mark.usefixtures("black")
def test_a_files_own_subtitles_use_its_attached_font():
    font = Path("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf")
    if not font.exists():
        pytest.skip("DejaVu is not installed")
    # Under a name that no installed font has.
    renamed = font.read_bytes()
    for encoding in ("ascii", "utf-16-be"):
        renamed = renamed.replace("DejaVu".encode(encoding), "Attach".encode(encoding))
    Path("own.ttf").write_bytes(renamed)
    ffmpeg("-i words.srt plain.ass")
    for name in ("Attach", "DejaVu"):
        Path(f"{name}.ass").write_text(
            Path("plain.ass").read_text().replace("Arial", f"{name} Serif")
        )
    streams = "-i black.mkv -i words.srt -i Attach.ass -map 0 -map 1 -map 2 -c copy"
    ffmpeg(f"{streams} -attach own.ttf -metadata:s:t mimetype=font/ttf film.mkv -y")
    command("film.mkv own.mkv -f 'subtitles(stream=1)' --codec ffv1")
    for name in ("Attach", "DejaVu"):
        command(f"""black.mkv {name}.nut -f 'subtitles("{name}.ass")'""")
    assert np.array_equal(gray_frames("own.mkv")[12], gray_frames("DejaVu.nut")[12])
    assert not np.array_equal(gray_frames("own.mkv")[12], gray_frames("Attach.nut")[12])


@pytest.mark.parametrize("size", ["320x180", "322x182"])
def test_subtitles_look_the_same_wherever_others_are(device, size):
    ffmpeg(f"-f lavfi -i testsrc2=s={size}:d=0.4 -pix_fmt yuv420p -c:v ffv1 in.mkv")
    lines = [
        (0, 3, '<font color="red">Low</font>'),
        (1, 2, "one\ntwo\nthree"),
        (2, 4, "{\\an8}High"),
    ]
    cues = [f"1\n00:00:00,{a}00 --> 00:00:00,{b}00\n{words}\n\n" for a, b, words in lines]
    Path("words.srt").write_text("".join(cues))
    command(f"""in.mkv a.nut -f 'subtitles("words.srt")' --device {device}""")
    # A chain that remembers frames always takes the whole layer.
    whole = 'keep(a) | deinterlace | keep(b) | use(a) | blend(b, 0) | subtitles("words.srt")'
    command(f"in.mkv b.nut -f '{whole}'")
    assert ffmpeg("-i a.nut -f rawvideo -") == ffmpeg("-i b.nut -f rawvideo -")


@pytest.mark.usefixtures("black")
def test_subtitles_that_cannot_be_shown_are_an_error():
    Path("old.srt").write_text(SUBTITLES, "latin-1")
    for chain, message in [
        ("subtitles", "has no subtitles"),
        ('subtitles("words.srt", 1)', "goes from 0 to 0"),
        ('subtitles("old.srt")', "not in UTF-8"),
        ('subtitles("none.srt")', "none.srt"),
    ]:
        with pytest.raises(gaso.Error, match=message):
            command(f"black.mkv a.mkv -f '{chain}'")
    assert not list(Path().glob("a.*"))


def inked(image):
    rows, columns = np.nonzero(np.asarray(image) > 128)
    return columns.min(), rows.min(), columns.max(), rows.max()


def test_text_is_placed_sized_and_taken_literally(device):
    page = np.zeros((200, 400), np.uint8)
    left, top, right, bottom = inked(gaso.text("H", size=40)(page, device=device))
    assert 20 <= left < 26 < top < bottom < 60
    far = inked(gaso.text("H", "bottom_right", 80, margin=0)(page, device=device))
    assert (far[2], far[2] - far[0]) == pytest.approx((393, 2 * (right - left)), abs=3)
    for words in (r"{\\fs90}a", r"a\\Nb"):
        box = inked(gaso.text(words, size=40)(page))
        assert box[3] < 66 < box[2]
    assert inked(gaso.text("a\nb", size=40)(page))[3] > 80
    red = gaso.text("H", color=[1, 0, 0], size=40)(np.zeros((99, 99, 3), np.uint8))
    assert red.max(axis=(0, 1)).tolist() == [255, 0, 0]


@pytest.mark.usefixtures("black")
def test_text_fills_in_the_time_the_frame_and_the_name(device):
    fields = "{name} {frame} {time} {{time}}"
    gaso.run("black.mkv", "a.nut", gaso.text(fields, size=18), start=1, frames=4, device=device)
    gaso.run("black.mkv", "b.nut", gaso.text("black 3 00:00:01.120 {{time}}", size=18), frames=1)
    assert np.array_equal(gray_frames("a.nut")[3], gray_frames("b.nut")[0])


def test_text_names_each_picture_of_a_folder():
    os.mkdir("in")
    for name in ("one", "{time}"):
        PIL.Image.new("L", (120, 40)).save(f"in/{name}.png")
    gaso.run("in", "out/", gaso.text("{name}", size=20))
    for name, words in (("one", "one"), ("{time}", "{{time}}")):
        expected = gaso.text(words, size=20)(f"in/{name}.png")
        assert np.array_equal(gaso.load(f"out/{name}.png"), expected)


def test_text_keeps_its_shape_on_wide_pixels():
    ffmpeg("-f lavfi -i color=s=160x90:d=0.1,setsar=2 -c:v ffv1 wide.mkv")
    command("""wide.mkv a.nut -f 'text("HHH", size=40)'""")
    stored = inked(gray_frames("a.nut")[0])
    square = inked(gaso.text("HHH", size=40)(np.zeros((90, 320), np.uint8)))
    assert (2 * stored[0], 2 * stored[2]) == pytest.approx((square[0], square[2]), abs=3)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("top.nut", [0, 0, 0, 1, 1, 2, 2, 2, 2, 2, 2, 2]),
        ("top.gif", [0, 0, 0, 1, 1, 2, 2, 2, 0, 0, 1, 1]),
        ("top.apng", [0, 0, 0, 1, 1, 2, 2, 2, 0, 0, 1, 1]),
    ],
)
def test_a_video_plays_as_the_other_image_and_an_animation_loops(device, other, expected):
    save_clip(numbered(3) * 100, other, "--rate 10")
    save_clip(np.zeros((12, 16, 16), np.uint8), "below.nut")
    command(f"""below.nut a.nut -f 'overlay("{other}", 4, 4)' --device {device}""")
    command(f"below.nut b.nut -f 'overlay($top, 4, 4)' --input top={other}")
    batch = gaso.blend(other, 1)(np.zeros((12, 8, 8), np.uint8), layout="nhw", device=device)
    for frames in (gray_frames("a.nut"), gray_frames("b.nut"), batch):
        assert (frames[:, 6, 6] // 100).tolist() == expected


def test_a_phones_video_is_upright_as_the_other_image():
    command("phone.mp4 alone.nut --drop audio")
    shutil.copy("alone.nut", "below.nut")
    command("""below.nut a.nut -f 'invert | blend("phone.mp4", 1)'""")
    assert np.array_equal(gray_frames("a.nut"), gray_frames("alone.nut"))
