"""Runs a folder of mpv shaders in gaso and in libplacebo, and compares the pictures.

The reference is an ffmpeg with the libplacebo filter, on any Vulkan device. See docs/mpv.md.
"""

import argparse
import itertools
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float64]

# The same scaler as gaso's, and none of the steps that a player adds for the screen.
REFERENCE_OPTIONS = (
    "format=rgba64le:dithering=none:sigmoid=0:disable_linear=1:upscaler=catmull_rom"
    ":downscaler=catmull_rom:extra_opts=correct_subpixel_offset=yes"
)


class RunError(Exception):
    """A program failed, or took too long."""


@dataclass(frozen=True)
class Verdict:
    agrees: bool
    detail: str


def psnr(first: Levels, second: Levels) -> float:
    return float(-10 * np.log10(max(float(np.mean((first - second) ** 2)), 1e-12)))


def settings_for(code: bytes) -> Iterable[tuple[str, float]]:
    """Formats and scales. A shader gets the first under which one of its passes runs."""
    # If only an offset is left to undo, libplacebo is bilinear across, whatever its scaler.
    offsets = re.search(rb"//!OFFSET +[-\d]", code) is not None
    scales = [3, 2, 1.5, 1, 0.5] if offsets else [2, 1.5, 1, 3, 0.5]
    return itertools.product(["yuv444p", "yuv420p"], scales)


def makes_noise(code: bytes) -> bool:
    without_comments = re.sub(rb"//.*|/\*(?s:.*?)\*/", b"", code)
    return re.search(rb"\brand(om)?\b", without_comments) is not None


def compare_noise(ours: Levels, theirs: Levels) -> Verdict:
    """Each is what the shader added to the picture."""
    spread = float(ours.std() / theirs.std())
    bias = float(abs(ours.mean() - theirs.mean()) / theirs.std())
    detail = f"noise with {spread:.2f} of the deviation, and a mean {bias:.2f} of it away"
    return Verdict(abs(spread - 1) < 0.1 and bias < 0.1, detail)


@dataclass(frozen=True)
class Comparison:
    options: argparse.Namespace
    folder: Path
    plain: dict[tuple[str, int], Levels] = field(default_factory=dict)  # Without a shader.

    def call(self, *command: str | Path) -> str:
        """Returns what the program wrote to standard error."""
        name = Path(command[0]).name
        try:
            result = subprocess.run(
                command,
                cwd=self.folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=self.options.timeout,
            )
        except subprocess.TimeoutExpired as error:
            raise RunError(f"{name} took over {error.timeout:g} s") from error
        if result.returncode != 0:
            message = result.stderr.strip().partition("\n")[0]
            raise RunError(f"{name}: {message or f'exit status {result.returncode}'}")
        return result.stderr

    def ffmpeg(self, *arguments: str | Path) -> None:
        # It exits with 0 even if the shader did not compile.
        if log := self.call(self.options.ffmpeg, "-nostdin", "-v", "error", "-y", *arguments):
            raise RunError("ffmpeg: " + log.strip().partition("\n")[0])

    def input(self, format: str) -> str:
        name = f"{format}.y4m"
        if not (self.folder / name).exists():
            side = self.options.side
            chain = f"crop={side}:{side},format={format},setparams=chroma_location=left"
            self.ffmpeg("-i", self.options.picture.resolve(), "-vf", chain, name)
        return name

    def ours(self, format: str, side: int) -> Levels:
        chain = f'shader("shader.glsl", width={side}, height={side}, format=rgb16)'
        arguments = ["ours.npy", "-y", "-f", chain, "--device", self.options.device]
        self.call(self.options.gaso, "run", self.input(format), *arguments)
        return np.asarray(np.load(self.folder / "ours.npy").reshape(side, side, 3) / 65535)

    def theirs(self, format: str, side: int, *, with_shader: bool) -> Levels:
        chain = f"libplacebo=w={side}:h={side}:{REFERENCE_OPTIONS}"
        if with_shader:
            chain += ":custom_shader_path=shader.glsl"
        source = ["-init_hw_device", "vulkan", "-i", self.input(format)]
        self.ffmpeg(*source, "-vf", chain, "-f", "rawvideo", "theirs.raw")
        samples = np.fromfile(self.folder / "theirs.raw", "<u2").reshape(side, side, 4)
        return np.asarray(samples[..., :3] / 65535)

    def judge(self, shader: Path) -> Verdict:
        code = shader.read_bytes()
        # Under a plain name, which neither program's syntax needs escaped.
        (self.folder / "shader.glsl").write_bytes(code)
        for format, scale in settings_for(code):
            side = round(self.options.side * scale)
            start = time.monotonic()
            try:
                ours = self.ours(format, side)
            except RunError as error:
                if "no pass ran" not in str(error):
                    raise
                continue
            setting = f"{format} x{scale:g}, {time.monotonic() - start:.1f} s"
            theirs = self.theirs(format, side, with_shader=True)
            if (format, side) not in self.plain:
                self.plain[format, side] = self.theirs(format, side, with_shader=False)
            plain = self.plain[format, side]
            if np.array_equal(theirs, plain):
                advice = "it may need a larger --side"
                return Verdict(False, f"no effect in libplacebo; {advice} ({setting})")
            agreement = psnr(ours, theirs)
            if agreement < self.options.least and makes_noise(code):
                verdict = compare_noise(ours - plain, theirs - plain)
                return Verdict(verdict.agrees, f"{verdict.detail} ({setting})")
            detail = f"{agreement:.1f} dB; {psnr(plain, theirs):.1f} without the shader ({setting})"
            return Verdict(agreement >= self.options.least, detail)
        return Verdict(False, "no pass ran at any size")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build/release/bin/gaso"
    parser.add_argument("picture", type=Path, help="a photograph")
    parser.add_argument("shaders", type=Path, nargs="+", help="files, or folders to search")
    parser.add_argument("--gaso", type=program, default=built)
    parser.add_argument("--ffmpeg", type=program, default="ffmpeg")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--side", type=int, default=128, help="of the square that is cut out")
    parser.add_argument("--least", type=float, default=50, help="the PSNR that counts as agreeing")
    parser.add_argument("--sample", type=int, help="try only this many, chosen by --seed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each program")
    return parser.parse_args()


def program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"there is no program {name}")


def shaders_in(paths: list[Path]) -> list[Path]:
    files = [path for path in paths if not path.is_dir()]
    for folder in filter(Path.is_dir, paths):
        candidates = sorted(file for file in folder.rglob("*") if file.suffix in (".glsl", ".hook"))
        files += [file for file in candidates if b"//!HOOK" in file.read_bytes()]
    return files


def main() -> int:
    options = parse_arguments()
    shaders = shaders_in(options.shaders)
    if options.sample is not None and options.sample < len(shaders):
        shaders = sorted(random.Random(options.seed).sample(shaders, options.sample))
    agreeing = 0
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(options, Path(folder))
        for shader in shaders:
            try:
                verdict = comparison.judge(shader)
            except (RunError, OSError) as error:
                verdict = Verdict(False, str(error))
            agreeing += verdict.agrees
            print(f"{'ok  ' if verdict.agrees else 'FAIL'} {shader}: {verdict.detail}", flush=True)
    print(f"{agreeing} of {len(shaders)} agree")
    return 0 if shaders and agreeing == len(shaders) else 1


if __name__ == "__main__":
    sys.exit(main())
