"""Times an mpv upscaler on 4:4:4 video in gaso and in FFmpeg's libplacebo filter."""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from video import run

LEAST_PSNR = 45  # Both results are rounded to 8 bits.
PLACEBO_OPTIONS = "format=yuv444p:dithering=none:sigmoid=0:disable_linear=1:upscaler=catmull_rom"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="a photograph, which is scaled to 1920x1080")
    parser.add_argument("shader", type=Path)
    parser.add_argument("--gaso", default=Path(__file__).parents[1] / "build/release/bin/gaso")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="one with the libplacebo filter")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--frames", type=int, default=10)
    return parser.parse_args()


def seconds_per_frame(filter_frames: Callable[[int, str], float], frames: int) -> float:
    """A run of one frame stands for starting and compiling."""
    return statistics.median(
        (filter_frames(1 + frames, "-") - filter_frames(1, "-")) / frames for _ in range(3)
    )


def first_frame(file: Path) -> np.typing.NDArray[np.float64]:
    return np.frombuffer(file.read_bytes().partition(b"\nFRAME\n")[2], np.uint8) / 255


def compare(options: argparse.Namespace, folder: Path) -> None:
    clip, shader = folder / "in.y4m", folder / "shader.glsl"
    shader.write_bytes(options.shader.read_bytes())
    ffmpeg = [options.ffmpeg, "-nostdin", "-v", "error"]
    source = ["-loop", 1, "-i", options.picture, "-frames", 1 + options.frames]
    run(*ffmpeg, *source, "-vf", "scale=1920:1080,format=yuv444p", clip)

    def ours(frames: int, target: str) -> float:
        chain = ["-f", f'shader("{shader}", scale=2)', "--device", options.device]
        return run(options.gaso, "run", clip, target, *chain, "--frames", frames).seconds

    def theirs(frames: int, target: str) -> float:
        placebo = f"libplacebo=w=iw*2:h=ih*2:custom_shader_path={shader}:{PLACEBO_OPTIONS}"
        chain = ["-vf", f"trim=end_frame={frames},{placebo}", "-f", "yuv4mpegpipe"]
        return run(*ffmpeg, "-init_hw_device", "vulkan", "-i", clip, *chain, target).seconds

    os.environ["GASO_CACHE_DIR"] = str(folder / "cache")
    cold = ours(1, str(folder / "ours.y4m"))
    theirs(1, str(folder / "theirs.y4m"))
    difference = first_frame(folder / "ours.y4m") - first_frame(folder / "theirs.y4m")
    psnr = -10 * np.log10(max(float(np.mean(difference**2)), 1e-12))
    if psnr < LEAST_PSNR:
        raise SystemExit(f"error: the results agree at only {psnr:.1f} dB")
    ours_ms, theirs_ms = (1e3 * seconds_per_frame(side, options.frames) for side in (ours, theirs))
    print(f"The results agree at {psnr:.1f} dB. Compiling and one frame take gaso {cold:.1f} s.")
    print(f"A frame: gaso {ours_ms:.0f} ms, libplacebo {theirs_ms:.0f} ms.")
    print(f"gaso is {theirs_ms / ours_ms:.1f} times as fast.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        compare(parse_arguments(), Path(temporary))
