"""Filters arrays with the ffmpeg program, and skips the test if it or the filter is missing."""

import shutil
import subprocess

import numpy as np
import pytest


def _planes(planes, pixel_format, filters, folder=None):
    if not shutil.which("ffmpeg"):
        pytest.skip("the ffmpeg program is not installed")
    raw = ["-f", "rawvideo", "-pix_fmt", pixel_format]
    source = [*raw, "-s", f"{planes.shape[2]}x{planes.shape[1]}", "-i", "-"]
    # The vector code of FFmpeg 7.1's lut3d spoils the first columns at some widths.
    command = ["ffmpeg", "-v", "error", "-cpuflags", "0", *source, "-vf", filters, *raw, "-"]
    done = subprocess.run(command, input=planes.tobytes(), cwd=folder, capture_output=True)
    if b"No such filter" in done.stderr:
        pytest.skip(f"this ffmpeg cannot run {filters}")
    assert done.returncode == 0, done.stderr
    return np.frombuffer(done.stdout, planes.dtype).reshape(-1, *planes.shape[1:])


def on_gray(frames, filters):
    return _planes(frames, "gray", filters)


def on_floats(rgb, filters, folder=None):
    green, blue, red = _planes(rgb.transpose(2, 0, 1)[[1, 2, 0]], "gbrpf32le", filters, folder)
    return np.dstack([red, green, blue])
