"""Whole encodes beside FFmpeg, OpenCV and VapourSynth's own filters, on real clips.

Each result is checked before it is timed. Times are the medians of turns that alternate.
"""

import argparse
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

THREADS = len(os.sched_getaffinity(0))
FFMPEG = f"ffmpeg -v error -nostdin -y -filter_threads {THREADS} -filter_complex_threads {THREADS}"
CLIPS = ("cockatoo.mp4", "Megamind.avi", "vtest.avi", "realshort.mp4")
DVD_CODING = "-c:v mpeg2video -b:v 6M -flags +ilme+ildct -aspect 16:9"
HDR_CODING = (
    "-pix_fmt yuv420p10 -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc "
    "-c:v libx265 -preset ultrafast -x265-params log-level=0"
)
Frames = NDArray[np.uint8]


def run(line: str, given: bytes | None = None) -> bytes:
    done = subprocess.run(shlex.split(line), input=given, capture_output=True)
    if done.returncode != 0:
        raise SystemExit(f"{line} failed:\n{done.stderr.decode()}")
    return done.stdout


def quietly(line: str) -> Callable[[], object]:
    return lambda: subprocess.run(
        shlex.split(line), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def compared(ours: Callable[[], object], theirs: Callable[[], object], turns: int) -> str:
    """Six cells of a row: the seconds of each and their ratio, and the same in processor time."""
    times: list[list[float]] = [[], [], [], []]
    for _ in range(turns):
        for side, work in enumerate((ours, theirs)):
            wall, processor = time.perf_counter(), processor_seconds()
            work()
            times[side].append(time.perf_counter() - wall)
            times[2 + side].append(processor_seconds() - processor)
    medians = [statistics.median(each) for each in times]
    return " | ".join(f"{a:.2f} | {b:.2f} | {b / a:.2f}" for a, b in (medians[:2], medians[2:]))


def print_head(first: str, peer: str, more: Sequence[str] = ()) -> None:
    cells = [
        first,
        "gaso, s",
        f"{peer}, s",
        "Ratio",
        "gaso, CPU s",
        f"{peer}, CPU s",
        "Ratio",
        *more,
    ]
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def psnr(a: Frames, b: Frames) -> float:
    count = min(len(a), len(b))
    errors = [
        np.mean((x.astype(np.float32) - y) ** 2) for x, y in zip(a[:count], b[:count], strict=True)
    ]
    return float(10 * np.log10(255**2 / max(float(np.mean(errors)), 1e-9)))


def luma(source: str, width: int, height: int, filters: str = "null") -> Frames:
    filters += ",format=yuv420p,extractplanes=y"
    raw = run(f"{FFMPEG} {source} -vf {filters} -fps_mode passthrough -f rawvideo -")
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width)


def require(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"error: {what}")


def telecined_with_cuts(film: Frames, seed: int) -> Frames:
    """Each scene is telecined by itself, and then cut at any frame, as an editor of video would."""
    random = np.random.default_rng(seed)
    scenes = []
    for scene in random.permutation(np.arange(len(film) // 36 * 36).reshape(-1, 36)):
        fields = np.repeat(scene, np.resize([2, 3], len(scene)))
        video = film[fields[0::2]].copy()
        video[:, 1::2] = film[fields[1::2], 1::2]
        scenes.append(video[random.integers(5) : len(video) - random.integers(5)])
    return np.concatenate(scenes)


def count_recovered(film: Frames, frames: Frames) -> int:
    """The originals that some frame is nearest to in both of its fields, which are its own."""
    found = set()
    small = film[:, :, ::8].astype(np.float32)
    for frame in frames[:, :, ::8].astype(np.float32):
        errors = np.square(small - frame).mean(axis=2)
        top, bottom = errors[:, 0::2].mean(axis=1), errors[:, 1::2].mean(axis=1)
        nearest = int((top + bottom).argmin())
        # A deinterlaced frame has one field that is much further from the film than the other.
        near = top[nearest] <= top.min() and bottom[nearest] <= bottom.min()
        if (
            near
            and max(top[nearest], bottom[nearest]) <= 2 * min(top[nearest], bottom[nearest]) + 0.5
        ):
            found.add(nearest)
    return len(found)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.gaso = f"{options.gaso.resolve()} run -y --device {options.device}"
        self.device: str = options.device
        self.clips: Path = options.clips.resolve()
        self.turns: int = options.turns

    def film(self) -> None:
        print("\n| Clip | Noise | Frames of video | Recovered by gaso | By fieldmatch,decimate |")
        print("|---|---|---|---|---|")
        for name in CLIPS:
            film = luma(f"-i {self.clips / name} -frames:v 180", 720, 480, "scale=720:480")
            video = telecined_with_cuts(film, 1)
            for sigma in (0, 3, 8):
                noise = np.random.default_rng(2).standard_normal(video.shape, np.float32) * sigma
                noisy = (video + noise).round().clip(0, 255).astype(np.uint8)
                chroma = np.full((len(video), 240, 720), 128, np.uint8)
                raw = "-f rawvideo -pix_fmt yuv420p -s 720x480 -r ntsc -i -"
                run(
                    f"{FFMPEG} {raw} -vf setfield=tff {DVD_CODING} cut.vob",
                    np.hstack([noisy, chroma]).tobytes(),
                )
                run(f"{self.gaso} cut.vob film.y4m -f inverse_telecine")
                ours = count_recovered(film, luma("-i film.y4m", 720, 480))
                theirs = count_recovered(film, luma("-i cut.vob", 720, 480, "fieldmatch,decimate"))
                print(f"| {name} | {sigma} | {len(video)} | {ours} | {theirs} |")

    def chains(self) -> None:
        source = f"-stream_loop 9 -i {self.clips / CLIPS[0]} -an"
        telecine = "setpts=N*1001/24000/TB,fps=24000/1001,scale=720:480,format=yuv420p,telecine"
        run(f"{FFMPEG} {source} -vf {telecine},setfield=tff -frames:v 1500 {DVD_CODING} dvd.vob")
        to_hdr = "zscale=3840:2160:tin=709:pin=709:min=709:t=smpte2084:p=2020:m=2020_ncl:npl=300"
        run(f"{FFMPEG} {source} -vf {to_hdr},format=yuv420p10 -frames:v 48 {HDR_CODING} hdr.mkv")
        Path("words.srt").write_text("1\n00:00:00,000 --> 00:01:00,000\nA line of subtitles\n")
        run(f"{FFMPEG} -i hdr.mkv -strict -1 raw.y4m")
        tags = "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
        hdr = (
            (1920, 1080),
            "assume(transfer=pq, primaries=bt2020, matrix=bt2020) | resize(1920, 1080) | tonemap"
            ' | dither(8) | subtitles("words.srt")',
            f"{tags},zscale=1920:1080:t=linear:npl=100,format=gbrpf32le,zscale=p=709,tonemap=hable,"
            "zscale=t=709:m=709:r=tv:d=ordered,format=yuv420p,subtitles=words.srt",
            15,  # The two curves differ.
        )
        dvd = (
            (854, 480),
            "inverse_telecine | resize(854, 480)",
            "fieldmatch,yadif=deint=interlaced,decimate,scale=854:480",
            35,
        )
        print_head(f"To raw frames, {THREADS} threads", "FFmpeg")
        for name, file, (size, chain, filters, least) in (
            ("DVD to film, 1,500 frames", "dvd.vob", dvd),
            ("4K HDR10 to 1080p SDR with subtitles, 48 raw frames", "raw.y4m", hdr),
            ("The same from HEVC", "hdr.mkv", hdr),
        ):
            run(f"{self.gaso} {file} first.y4m -f '{chain}' --frames 20")
            expected = luma(f"-i {file} -frames:v 12", *size, filters)
            require(psnr(luma("-i first.y4m", *size), expected) > least, f"{name} differs")
            ours = quietly(f"{self.gaso} {file} - -f '{chain}'")
            theirs = quietly(f"{FFMPEG} -i {file} -vf {filters} -f yuv4mpegpipe -")
            print(f"| {name} | {compared(ours, theirs, self.turns)} |")

    def gif(self) -> None:
        still = (
            "trim=end_frame=1,loop=39:1,setpts=N/20/TB[a];color=red:40x40[b];[a][b]overlay=n*10:100"
        )
        clips = [(name, "-t 3 -vf fps=10,scale=480:-2") for name in CLIPS]
        clips.append((CLIPS[0], f"-vf '{still}' -frames:v 40"))
        print_head("GIF", "FFmpeg", ["Size, of FFmpeg's", "gaso, dB", "FFmpeg, dB"])
        for name, options in clips:
            run(
                f"{FFMPEG} -i {self.clips / name} -an {options} -pix_fmt rgb24 -c:v rawvideo in.nut"
            )
            ours = quietly(f"{self.gaso} in.nut ours.gif")
            theirs = quietly(
                f"{FFMPEG} -i in.nut -vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse' theirs.gif"
            )
            ours(), theirs()
            decode = "-fps_mode passthrough -pix_fmt rgb24 -f rawvideo -"
            original, *made = (
                np.frombuffer(run(f"{FFMPEG} -i {file} {decode}"), np.uint8)[None]
                for file in ("in.nut", "ours.gif", "theirs.gif")
            )
            share = Path("ours.gif").stat().st_size / Path("theirs.gif").stat().st_size
            facts = " | ".join([f"{share:.2f}", *(f"{psnr(each, original):.1f}" for each in made)])
            title = "A still, with a square that moves" if still in options else name
            print(f"| {title} | {compared(ours, theirs, self.turns)} | {facts} |")

    def reading(self) -> None:
        import cv2

        import gaso

        print_head("Every fourth frame, as RGB", "OpenCV")
        full = "-vf scale=1920:1080 -pix_fmt yuv420p -preset veryfast -an"
        run(f"{FFMPEG} -i {self.clips / CLIPS[0]} {full} 1080p.mp4")
        for path in (Path("1080p.mp4"), self.clips / CLIPS[0], self.clips / CLIPS[2]):

            def ours(path: Path = path) -> Any:
                video = gaso.Video(path, device=self.device)
                return video.read(range(0, len(video), 4))

            def theirs(path: Path = path) -> list[Frames]:
                capture, frames, number = cv2.VideoCapture(str(path)), [], 0
                while capture.grab():
                    if number % 4 == 0:
                        frames.append(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))
                    number += 1
                return frames

            made, expected = ours(), np.array(theirs())
            require(made.shape == expected.shape and psnr(made, expected) > 32, f"{path} differs")
            del made, expected
            print(f"| {path.name} | {compared(ours, theirs, self.turns)} |")

    def nvdec(self) -> None:
        run(f"{FFMPEG} -f lavfi -i testsrc2=s=3840x2160:d=2 {HDR_CODING} part.mkv")
        run(f"{FFMPEG} -stream_loop 59 -i part.mkv -c copy hdr.mkv")
        ours = quietly(f"{self.gaso} hdr.mkv - -f 'resize(1920, 1080) | tonemap | dither(8)'")
        alone = quietly(f"{FFMPEG} -hwaccel cuda -hwaccel_output_format cuda -i hdr.mkv -f null -")
        ours()
        print_head("4K HEVC, 3,000 frames", "NVDEC alone")
        print(f"| To tone-mapped 1080p | {compared(ours, alone, self.turns)} |")

    def vapoursynth(self) -> None:
        import vapoursynth as vs

        core = vs.core
        wanted = "-frames:v 8 -s 1920x1080 -pix_fmt yuv420p -f rawvideo -"
        raw = run(f"{FFMPEG} -i {self.clips / CLIPS[0]} {wanted}")
        planes = np.split(
            np.frombuffer(raw, np.uint8).reshape(8, -1), [1920 * 1080, 1920 * 1350], axis=1
        )

        def paint(n: int, f: Any) -> Any:
            frame = f.copy()
            for plane, samples in zip(map(np.asarray, frame), planes, strict=True):
                plane[:] = samples[n].reshape(plane.shape)
            return frame

        blank = core.std.BlankClip(None, 1920, 1080, vs.YUV420P8, 8)
        painted = list(blank.std.ModifyFrame(blank, paint).frames())
        long = core.std.BlankClip(blank, length=1000, keep=True)
        source = long.std.ModifyFrame(long, lambda n, f: painted[n % 8])
        small = source.resize.Bicubic(1280, 720)
        blurred = small.std.Convolution([1, 4, 6, 4, 1], mode="hv")
        theirs = core.std.Expr([small, blurred], "x 2 * y -").vszip.Deband(grain=0)
        chain = "resize(1280, 720, method=bicubic) | unsharp(1, amount=1) | deband"
        ours = core.gaso.Filter(source, chain, device=self.device)
        first = [np.array(clip.get_frame(0)[0])[None] for clip in (ours, theirs)]
        require(psnr(*first) > 35, "the two results differ")

        def served(clip: Any) -> Callable[[], object]:
            return lambda: sum(1 for _ in clip.frames(close=True))

        print_head(f"VapourSynth, {core.num_threads} threads", "Its filters")
        print(f"| 1,000 frames to 720p | {compared(served(ours), served(theirs), self.turns)} |")


def main() -> None:
    usual = ["film", "chains", "gif", "reading"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaso", type=Path, default=Path("build/release/bin/gaso"))
    parser.add_argument("--clips", type=Path, default=Path("build/clips"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument(
        "--parts", nargs="+", choices=[*usual, "nvdec", "vapoursynth"], default=usual
    )
    options = parser.parse_args()
    # After any gaso that is installed, as it is beside the plug-in.
    sys.path.append(str(options.gaso.resolve().parents[1] / "python"))
    bench = Bench(options)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in options.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
