"""Whole jobs, from file to file."""

import os
import signal
import threading

import numpy as np
import pytest

import gaso


def noise(width, height):
    return np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)


@pytest.fixture
def photos(tmp_path):
    images = [noise(40 + 17 * index, 90 - 11 * index) for index in range(4)]
    (tmp_path / "in").mkdir()
    for index, image in enumerate(images):
        gaso.save(image, tmp_path / f"in/{index}.png")
    return images


def test_a_folder_gets_the_pixels_of_a_call(tmp_path, photos):
    pipeline = gaso.gaussian(1) | gaso.resize(short=32, method="lanczos")
    gaso.run(tmp_path / "in", f"{tmp_path}/out/", pipeline, ext="tif")
    for index, image in enumerate(photos):
        assert np.array_equal(gaso.load(tmp_path / f"out/{index}.tif"), pipeline(image))


def test_names_take_numbers_and_paths(tmp_path, photos):
    chain = "overlay($logo, $x, 0) | output($marked) | invert"
    first, logo = tmp_path / "in/0.png", tmp_path / "in/3.png"
    gaso.run(first, tmp_path / "a.png", chain, logo=logo, x=5, marked=tmp_path / "b.png")
    marked = gaso.overlay(photos[3], 5, 0)(photos[0])
    assert np.array_equal(gaso.load(tmp_path / "b.png"), marked)
    assert np.array_equal(gaso.load(tmp_path / "a.png"), 255 - marked)
    with pytest.raises(TypeError, match=r"a path for \$logo"):
        gaso.run(first, tmp_path / "c.png", chain, logo=photos[3], x=5, marked="d.png")
    with pytest.raises(TypeError, match="unexpected argument 'qualty'"):
        gaso.run(first, tmp_path / "c.png", qualty=5)


def test_video_is_encoded_with_its_options(tmp_path):
    options = {"crf": 20, "rate": 30000 / 1001, "frames": 4, "encoder": {"tune": "film"}}
    with pytest.warns(UserWarning, match="is written as yuv"):
        gaso.run("noise:64x48x9:rgb8", tmp_path / "a.mp4", gaso.gaussian(2), **options)
    assert b"crf=20.0" in (tmp_path / "a.mp4").read_bytes()
    frames = gaso.frames(tmp_path / "a.mp4")
    assert frames.rate == pytest.approx(29.97, abs=0.001)
    assert [frame.shape for frame in frames] == [(48, 64, 3)] * 4


def test_messages_name_arguments_and_leave_files_alone(tmp_path, photos):
    gaso.save(photos[0], tmp_path / "a --ext.png")
    with pytest.raises(gaso.Error, match=r"a --ext\.png' already exists; add replace=True to"):
        gaso.run(tmp_path / "in/1.png", tmp_path / "a --ext.png")
    with pytest.warns(UserWarning, match=r"^quality has no effect"):
        gaso.run(tmp_path / "in/1.png", tmp_path / "a --ext.png", replace=True, quality=5)
    with pytest.raises(ValueError, match=r"^jobs is 0"):
        gaso.run(tmp_path / "in", f"{tmp_path}/out/", jobs=0)


def test_ctrl_c_ends_a_job_and_leaves_no_output(tmp_path):
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    # A shell starts its background jobs with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            gaso.run("noise:64x64x1000000:gray8", tmp_path / "long.y4m", "resize(2, 2)")
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert not (tmp_path / "long.y4m").exists()


def test_a_size_has_the_same_pixels_however_often_it_comes(photos):
    pipeline = gaso.resize(width=21, height=19, method="lanczos") | gaso.flip("x")
    pipeline(photos[0])
    results = [pipeline(photos[1]) for _ in range(20)]
    assert all(np.array_equal(result, results[0]) for result in results)


def test_ext_is_for_a_folder_and_not_for_a_table(photos, tmp_path):
    table = tmp_path / "stats.csv"
    with pytest.raises(gaso.UsageError, match="ext is for an OUTPUT that is a folder"):
        gaso.run(tmp_path / "in", table, "stats", ext="tif")
    assert not table.exists()
    chain = "keep(whole) | stats | output($table) | use(whole)"
    gaso.run(tmp_path / "in", f"{tmp_path}/out/", chain, ext="tif", table=table)
    assert len(list(tmp_path.glob("out/*.tif"))) == len(photos)
    assert len(table.read_text().splitlines()) == 1 + 3 * len(photos)


def test_bilevel_on_a_video_gives_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="^bilevel has no effect on a video"):
        gaso.run("noise:8x8x2:gray8", tmp_path / "out.y4m", "threshold(0.5)", bilevel=True)
