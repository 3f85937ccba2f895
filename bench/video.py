"""Times whole runs on video: beside FFmpeg's filters, beside their own stages, and for memory."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SIZE = "1920x1080"
# FFmpeg's unsharp of size 5 is a binomial blur whose sigma is 1. It sharpens only luma, and
# gaso chroma too.
CHAIN = "resize(1280, 720, method={}) | unsharp(1, amount=1)"
FFMPEG_FILTERS = "scale=1280:720:flags={},unsharp=5:5:1"


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    messages: str


def run(*command: object) -> Run:
    start = time.perf_counter()
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        messages = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{messages}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, messages)


@dataclass(frozen=True)
class Bench:
    gaso: Path
    device: str
    frames: int
    repeats: int
    folder: Path

    def filter(self, source: object, target: object, method: str, *options: object) -> Run:
        chain = CHAIN.format(method)
        return run(
            self.gaso, "run", "-y", source, target, "-f", chain, "--device", self.device, *options
        )

    def beside_ffmpeg(self) -> None:
        clip = self.folder / "in.y4m"
        threads = len(os.sched_getaffinity(0))
        ffmpeg = ["ffmpeg", "-v", "error", "-nostdin", "-filter_threads", threads, "-i", clip]
        print(f"| Y4M, {SIZE} to 1280x720, {threads} threads | gaso, fps | FFmpeg, fps | Ratio |")
        print("|---|---|---|---|")
        for method in ("bicubic", "lanczos"):
            self.filter(clip, "-", method, "--frames", 1)
            filters = ["-vf", FFMPEG_FILTERS.format(method), "-f", "yuv4mpegpipe", "-"]
            pairs = [
                (self.filter(clip, "-", method).seconds, run(*ffmpeg, *filters).seconds)
                for _ in range(self.repeats)
            ]
            ours, theirs = (
                self.frames / statistics.median(side) for side in zip(*pairs, strict=True)
            )
            print(f"| {method} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |")

    def beside_stages(self) -> None:
        clip = self.folder / "in.mp4"
        source = f"testsrc2=s={SIZE}:r=25:d={self.frames / 25}"
        run("ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, "-preset", "ultrafast", clip)
        print("\n| Run | Seconds | Slowest stage | Its seconds | Ratio |\n|---|---|---|---|---|")
        for name, given, target, options in (
            ("Y4M to Y4M", self.folder / "in.y4m", "-", []),
            ("H.264 to H.264", clip, self.folder / "out.mkv", ["--preset", "fast", "threads=2"]),
        ):
            self.filter(given, target, "bicubic", "--frames", 1, *options)
            whole = self.filter(given, target, "bicubic", "--stats", *options)
            stages = re.findall(r"^  (\w+) +([\d.]+) ", whole.messages, re.MULTILINE)
            seconds, stage = max((float(seconds), stage) for stage, seconds in stages)
            print(
                f"| {name} | {whole.seconds:.2f} | {stage} | {seconds:.2f} "
                f"| {whole.seconds / seconds:.2f} |"
            )

    def memory(self) -> None:
        print(
            f"\n| Peak MiB | {self.frames} frames | {10 * self.frames} | Ratio |\n|---|---|---|---|"
        )
        peaks: dict[str, list[float]] = {"Y4M": [], ".mp4": [], ".mkv": []}
        for frames in (self.frames, 10 * self.frames):
            clip = self.folder / f"{frames}.mkv"
            sources = f"testsrc2=s=320x180:r=25:d={frames / 25}[out0];sine=d={frames / 25}[out1]"
            run("ffmpeg", "-v", "error", "-f", "lavfi", "-i", sources, "-preset", "ultrafast", clip)
            for kind, list_of_kind in peaks.items():
                target = "-" if kind == "Y4M" else self.folder / f"out{kind}"
                options = [] if kind == "Y4M" else ["--preset", "ultrafast"]
                self.filter(clip, target, "bicubic", "--frames", 1, *options)
                list_of_kind.append(self.filter(clip, target, "bicubic", *options).megabytes)
        for kind, (few, many) in peaks.items():
            print(f"| H.264 with audio to {kind} | {few:.1f} | {many:.1f} | {many / few:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaso", type=Path, default=Path("build/release/bin/gaso"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=3)
    parts = ("ffmpeg", "stages", "memory")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.gaso, options.device, options.frames, options.repeats, Path(folder))
        run(bench.gaso, "run", f"noise:{SIZE}x{bench.frames}:yuv420p", bench.folder / "in.y4m")
        if "ffmpeg" in options.parts:
            bench.beside_ffmpeg()
        if "stages" in options.parts:
            bench.beside_stages()
        if "memory" in options.parts:
            bench.memory()


if __name__ == "__main__":
    main()
