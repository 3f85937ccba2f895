"""gaso.Video and gaso.VideoWriter."""

import multiprocessing
import os
import pickle
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gaso

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def make(path, options=""):
    source = ["-f", "lavfi", "-i", "testsrc2=s=160x128:r=25:d=4"]
    subprocess.run(["ffmpeg", "-v", "error", *source, *options.split(), path], check=True)
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make(tmp_path_factory.mktemp("clip") / "a.mp4", "-g 16")


@pytest.mark.parametrize("open_video", [gaso.frames, gaso.Video])
def test_a_matrix_that_is_not_known_gives_a_warning(open_video, tmp_path):
    path = make(tmp_path / "a.mkv", "-frames:v 2 -c:v ffv1 -colorspace ycgco")
    with pytest.warns(UserWarning, match="a.mkv: gaso does not know the matrix ycgco") as caught:
        assert len(list(open_video(path))) == 2
    assert len(caught) == 1


def check_any_order(path, **options):
    expected = np.array(list(gaso.frames(path)))
    video = gaso.Video(path, **options)
    assert len(video) == len(expected)
    for index in [len(video) - 1, 0, *random.Random(1).sample(range(len(video)), 12)]:
        assert np.array_equal(video[index], expected[index]), index
    for first in range(3):
        assert np.array_equal(video[first:40:4], expected[first:40:4])
        assert np.array_equal(video[38], expected[38])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open.mp4", "-x264-params open-gop=1:keyint=12"),
        ("hevc.mkv", "-c:v libx265 -x265-params keyint=12:log-level=0"),
        ("uneven.webm", "-g 20 -vf select=mod(n\\,7) -fps_mode vfr -cpu-used 8"),
        ("fields.ts", "-g 12 -flags +ildct -c:v libx264"),
        ("b.avi", "-bf 2"),
        ("plain.avi", "-c:v msmpeg4"),
        ("simple.mp4", "-c:v mpeg4 -bf 1"),
        ("dvd.vob", "-bf 2"),
        ("bare.h264", ""),
        ("a.y4m", ""),
        ("a.gif", ""),
    ],
)
def test_a_frame_by_its_number_is_the_one_read_in_order(tmp_path, name, options):
    check_any_order(make(tmp_path / name, options))


@pytest.mark.parametrize("name", ["cockatoo.mp4", "Megamind.avi", "realshort.mp4"])
def test_so_it_is_in_real_clips(name):
    path = Path(os.environ.get("GASO_TEST_CLIPS", "none")) / name
    if not path.exists():
        pytest.skip("GASO_TEST_CLIPS does not have it")
    small = gaso.resize(width=64, height=36)
    expected = np.array(list(gaso.frames(path, small)))
    video = gaso.Video(path)
    assert len(video) == len(expected)
    for index in random.Random(2).sample(range(len(video)), 5):
        assert np.array_equal(video.read([index], small)[0], expected[index])


def test_so_it_is_after_an_edit_and_a_jump_of_the_clock(clip, tmp_path):
    copy = ["ffmpeg", "-v", "error", "-ss", "1.1", "-i", clip, "-c", "copy"]
    subprocess.run([*copy, tmp_path / "cut.mp4"], check=True)
    check_any_order(tmp_path / "cut.mp4")
    parts = [
        make(tmp_path / f"{n}.ts", flip).read_bytes() for n, flip in enumerate(["", "-vf hflip"])
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    check_any_order(tmp_path / "joined.ts")


def test_batches_take_any_numbers_and_a_pipeline(clip):
    pipeline = gaso.parse("resize(32, 16) | gamma($g) | convert(rgb32f) | planar")
    expected = np.array(list(gaso.frames(clip, pipeline, g=2)))
    video = gaso.Video(clip.read_bytes())
    assert (video.rate, video.times[50]) == (25, 2)
    assert np.array_equal(video.read([70, 3, 70, -1], pipeline, g=2), expected[[70, 3, 70, -1]])
    assert np.array_equal(video[10:20:4], [video[n] for n in np.arange(10, 20, 4)])
    with pytest.raises(IndexError, match="has 100"):
        video[100]
    with pytest.raises(ValueError, match="no frames"):
        video.read([])


@pytest.mark.parametrize("chain", ["denoise", "fps(10) | invert", "deinterlace(rate=field)"])
def test_a_batch_is_a_clip_to_filters_that_follow_time(clip, chain):
    pipeline, video = gaso.parse(chain), gaso.Video(clip)
    expected = list(gaso.frames(clip, pipeline, count=20))
    for _ in range(2):
        assert np.array_equal(video.read(range(20), pipeline), expected)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_video_works_after_pickling_and_in_a_fork(clip):
    video = gaso.Video(clip)
    first = video[5]
    assert np.array_equal(pickle.loads(pickle.dumps(video))[5], first)
    expected = gaso.Video(clip)[9]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(not np.array_equal(video[9], expected))
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_results_stay_on_a_gpu(clip):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    pipeline = gaso.parse("resize(64, 48) | convert(rgb8) | planar")
    batch = gaso.Video(clip, device="cuda", library="torch").read(range(0, 100, 4), pipeline)
    assert batch.is_cuda
    assert np.array_equal(batch.cpu(), gaso.Video(clip).read(range(0, 100, 4), pipeline))
    retimed = gaso.fps(10)(batch, layout="nchw")
    assert torch.equal(retimed.cpu(), gaso.fps(10)(batch.cpu(), layout="nchw"))
    with gaso.VideoWriter(clip.with_name("gpu.nut")) as writer:
        writer.write(batch, layout="nchw")
    assert np.array_equal(gaso.Video(clip.with_name("gpu.nut"))[:], batch.permute(0, 2, 3, 1).cpu())


def test_a_gpu_decodes_the_same_frames_in_any_order(clip):
    if not any(each.name.startswith("cuda") and not each.problem for each in gaso.devices()):
        pytest.skip("there is no CUDA device")
    check_any_order(clip, device="cuda")


def test_a_writer_takes_frames_batches_and_lists(tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (7, 21, 33, 3), np.uint8)
    with gaso.VideoWriter(tmp_path / "a.mkv", rate=29.97, codec="ffv1") as writer:
        writer.write(frames[0])
        writer.write(frames[1:4])
        writer.write(list(frames[4:]))
    video = gaso.Video(tmp_path / "a.mkv")
    assert np.array_equal(video[:][..., :3], frames)
    assert video.rate == pytest.approx(30000 / 1001)
    with pytest.warns(UserWarning), gaso.VideoWriter(tmp_path / "a.mp4", crf=10) as writer:
        writer.write(np.full((3, 3, 21, 33), 0.5, np.float32), layout="nchw")
    assert np.abs(gaso.Video(tmp_path / "a.mp4")[:] / 65535 - 0.5).max() < 0.01


def test_a_writer_that_fails_loses_nothing(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(b"old")
    with pytest.raises(gaso.Error, match="already exists"):
        gaso.VideoWriter(path, replace=False)
    with pytest.raises(ValueError, match="no frames"), gaso.VideoWriter(path):
        pass
    writer = gaso.VideoWriter(path)
    writer.write(np.zeros((5, 16, 16, 3), np.uint8))
    with pytest.raises(ValueError, match="the first was 16x16"), writer:
        writer.write(np.zeros((8, 8, 3), np.uint8))
    assert path.read_bytes() == b"old"
    assert len(gaso.Video(tmp_path / "a.partial.mp4")) == 5
    with pytest.raises(ValueError, match="closed"):
        writer.write(np.zeros((16, 16, 3), np.uint8))
