"""Times mpv shaders with fast=true beside the same passes as OpenGL compute shaders.

It needs the gaso package and moderngl, and CuPy for CUDA. See docs/benchmarks.md.
"""

import argparse
import functools
import multiprocessing
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.synchronize import Lock
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

import gaso
from gl_player import Halves, Player
from timers import THREADS, Work, time_on_cpu, time_on_gpu

LEAST_PSNR = 45  # A sampler blends with 8-bit weights.
SCALES = [2, 1.5, 1, 3, 0.5]  # A shader gets the first at which one of its passes runs.


@dataclass(frozen=True)
class Row:
    shader: Path
    note: str
    ours: float = 0
    theirs: float = 0


class Bench:
    """One for each process. They compile side by side, and take turns to be timed."""

    turn: Lock

    def __init__(self, picture: Path, size: str, device: str) -> None:
        self.context = moderngl.create_context(
            450, standalone=True, backend="egl", libgl="libOpenGL.so.0", libegl="libEGL.so.1"
        )
        self.context.gc_mode = "auto"
        chain = f"resize({size.replace('x', ',')}) | convert(rgb16f)"
        self.rgb: Halves = gaso.parse(chain)(gaso.load(picture), device=device)
        self.upload: Callable[[Halves], Any] = np.asarray
        self.time_ours: Callable[[Work], float] = time_on_cpu
        if device == "cuda":
            import cupy

            self.upload = cupy.asarray
            self.time_ours = functools.partial(
                time_on_gpu, new_event=cupy.cuda.Event, elapsed=cupy.cuda.get_elapsed_time
            )

    def time_theirs(self, player: Player) -> float:
        """The best time, since a busy host can leave gaps between passes."""

        def run_and_wait() -> None:
            player.run()
            self.context.finish()

        if self.time_ours is time_on_cpu:
            return time_on_cpu(run_and_wait)
        queries = [self.context.query(time=True) for _ in range(16)]
        for query in queries:
            with query:
                player.run()
        return float(min(query.elapsed for query in queries) / 1e6)

    def compare(self, shader: Path, fast: str) -> Row:
        text = shader.read_text(errors="replace")
        if "//!HOOK CHROMA" in text:
            return Row(shader, "it needs YUV, which the peer lacks")
        picture = self.rgb[..., 1].copy() if "//!HOOK LUMA" in text else self.rgb
        source = self.upload(picture)
        for scale in SCALES:
            width, height = round(scale * picture.shape[1]), round(scale * picture.shape[0])
            ours = gaso.parse(f'shader("{shader}", width={width}, height={height}, fast={fast})')
            try:
                result = ours(source)
                break
            except ValueError as error:
                if "no pass ran" not in str(error):
                    raise
        else:
            return Row(shader, "it needs YUV, which the peer lacks")
        try:
            player = Player(self.context, text, picture, (width, height))
        except (moderngl.Error, KeyError, ValueError) as error:
            lines = [line for line in str(error).splitlines() if "error" in line]
            return Row(shader, f"the peer fails: {lines[0] if lines else error}")
        player.run()
        difference = (result - self.upload(player.result()))[16:-16, 16:-16].astype(np.float32)
        psnr = -10 * np.log10(max(float((difference**2).mean()), 1e-12))
        if not psnr >= LEAST_PSNR:
            return Row(shader, f"the results agree at only {psnr:.1f} dB")
        with self.turn:
            ours_ms = self.time_ours(lambda: ours(source, out=result))
            return Row(shader, f"x{scale:g}, {psnr:.0f} dB", ours_ms, self.time_theirs(player))


bench_for = functools.cache(Bench)


def take_turns(turn: Lock) -> None:
    Bench.turn = turn


def compare(options: argparse.Namespace, shader: Path) -> Row:
    return bench_for(options.picture, options.size, options.device).compare(shader, options.fast)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="a photograph")
    parser.add_argument("shaders", type=Path, nargs="+", help="files, or folders to search")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--fast", choices=["true", "false"], default="true")
    parser.add_argument("--jobs", type=int, default=THREADS, help="use 1 for the CPU")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    files = [file for path in options.shaders for file in [path, *sorted(path.rglob("*"))]]
    distinct = {file.read_bytes(): file for file in files if file.suffix in (".glsl", ".hook")}
    spawning = multiprocessing.get_context("spawn")
    ratios = []
    print("| Shader | gaso, ms | OpenGL, ms | Speed-up | Note |\n|---|--:|--:|--:|---|")
    with spawning.Pool(options.jobs, take_turns, [spawning.Lock()]) as pool:
        longest_first = [distinct[text] for text in sorted(distinct, key=len, reverse=True)]
        for row in pool.imap_unordered(functools.partial(compare, options), longest_first):
            times = " | | "
            if row.ours:
                ratios.append(row.theirs / row.ours)
                times = f"{row.ours:.3f} | {row.theirs:.3f} | {ratios[-1]:.2f}"
            print(f"| {row.shader} | {times} | {row.note} |", flush=True)
    mean = statistics.geometric_mean(ratios) if ratios else 0.0
    print(f"\nOver {len(ratios)} of {len(distinct)} files, gaso is {mean:.2f} times as fast.")
    return 0 if mean >= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
