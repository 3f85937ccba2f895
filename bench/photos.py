"""Times whole jobs on photographs beside libvips, with their start, on files that it makes itself.

It needs pyvips (pip install pyvips pyvips-binary), and for `thumbnails` the vipsthumbnail program.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEER = [sys.executable, str(HERE / "peer_vips.py")]
LEAST_PSNR = 30  # Between two lossy files, from resizes that differ in their kernels.

Words = list[str | Path | int]


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float
    said: str


def cost_of(words: Words) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, words)), stderr=subprocess.PIPE, text=True) as child:
        said = child.stderr.read() if child.stderr else ""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
    if status != 0:
        sys.exit(f"error: {words} failed:\n{said}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, said)


def ask_peer(*words: str | Path | int) -> str:
    return subprocess.check_output([*PEER, *map(str, words)], text=True).strip()


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.gaso: Words = [options.gaso, "run", "-y", "--quality", 85]

    def place(self, name: str) -> Path:
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def photographs(self, count: int) -> Path:
        """Twelve of them differ, and the rest are links to those."""
        first = self.place("first")
        if not any(first.iterdir()):
            ask_peer("make_photographs", first, 12)
        folder = self.place(f"photographs-{count}")
        for index in range(count):
            os.link(first / f"{index % 12:04}.jpg", folder / f"{index:04}.jpg")
        mean = sum(path.stat().st_size for path in folder.iterdir()) / count
        print(f"\n{count} JPEG files of 12 to 24 megapixels, and of {mean / 1e6:.1f} MB on average")
        return folder

    def compare(self, title: str, runs: dict[str, Words]) -> dict[str, Cost]:
        """They take turns, and the best of each counts. gaso's first run fills its kernel cache."""
        costs: dict[str, list[Cost]] = {name: [] for name in runs}
        for _ in range(self.options.rounds):
            for name, words in runs.items():
                costs[name].append(cost_of(words))
        print(f"\n{title:44}{'seconds':>9}{'processor':>11}{'MB':>7}{'first run':>11}")
        for name, each in costs.items():
            print(
                f"  {name:42}{min(cost.seconds for cost in each):9.3f}"
                f"{min(cost.processor_seconds for cost in each):11.3f}"
                f"{min(cost.megabytes for cost in each):7.0f}{each[0].seconds:11.3f}"
            )
        return {name: min(each, key=lambda cost: cost.seconds) for name, each in costs.items()}

    def check(self, ours: Path, theirs: Path) -> None:
        psnr = float(ask_peer("least_psnr", ours, theirs))
        sizes = [sum(path.stat().st_size for path in one.iterdir()) for one in (ours, theirs)]
        if psnr < LEAST_PSNR:
            sys.exit(f"error: the results agree at only {psnr:.1f} dB")
        print(f"  they agree at {psnr:.1f} dB; gaso's files are {sizes[0] / sizes[1]:.2f} as large")

    def thumbnails(self) -> None:
        source = self.photographs(12)
        for side in (400, 2048):
            ours, theirs = self.place(f"ours-{side}"), self.place(f"theirs-{side}")
            chain = f"thumbnail({side}, {side}, method=lanczos)"
            names = f"{theirs}/%s.jpg[Q=85,optimize_coding]"
            runs: dict[str, Words] = {
                "gaso": [*self.gaso, source, ours, "-f", chain, "--device", "cpu"],
                "pyvips, a file to each core": [*PEER, "thumbnails", source, theirs, side],
            }
            if shutil.which("vipsthumbnail"):
                files = sorted(source.iterdir())
                runs["vipsthumbnail"] = ["vipsthumbnail", "-s", side, "-o", names, *files]
            self.compare(f"Thumbnails of {side} pixels", runs)
            self.check(ours, theirs)

    def many(self) -> None:
        source = self.photographs(self.options.files)
        chain = "thumbnail(400, 400, method=lanczos)"
        theirs = self.place("theirs-many")
        runs: dict[str, Words] = {"pyvips": [*PEER, "thumbnails", source, theirs, 400]}
        for device in self.options.devices.split(","):
            options: Words = ["-f", chain, "--device", device, "--stats"]
            runs[f"gaso on {device}"] = [*self.gaso, source, self.place(device), *options]
        costs = self.compare("A folder to thumbnails of 400 pixels", runs)
        first, *others = map(self.place, self.options.devices.split(","))
        self.check(first, theirs)
        for other in others:
            if filecmp.cmpfiles(first, other, os.listdir(source), shallow=False)[1:] != ([], []):
                sys.exit(f"error: the files from {first.name} and from {other.name} differ")
        for name, cost in list(costs.items())[1:]:
            ratio = costs["pyvips"].seconds / cost.seconds
            print(f"\n{name} is {ratio:.2f} times as fast as pyvips: {cost.said}", end="")

    def large(self) -> None:
        width, height, source = 19200, 15000, self.folder / "large.tif"
        chain = "unsharp(1) | resize(2000, -1, method=lanczos)"
        ours, theirs = self.place("ours-large"), self.place("theirs-large")
        for compression, rows in (("none", height // 10), ("none", height), ("deflate", height)):
            ask_peer("make_tiff", source, width, rows, compression)
            kind = f"{width}x{rows} tiles, {compression}"
            peer: Words = [*PEER, "sharpen_and_shrink", source, theirs / "a.jpg", 2000]
            self.compare(
                f"unsharp | resize, {kind}",
                {
                    "gaso": [*self.gaso, source, ours / "a.jpg", "-f", chain, "--device", "cpu"],
                    "pyvips, by sharpen": [*peer, "sharpen"],
                    "pyvips, by gaussblur": [*peer, "gaussblur"],
                },
            )
            self.check(ours, theirs)
            part = (9000, rows // 2 - 500, 1000, 1000)
            self.compare(
                f"crop, {kind}",
                {
                    "gaso": [*self.gaso, source, ours / "a.jpg", "-f", f"crop{part}"],
                    "pyvips": [*PEER, "crop", source, theirs / "a.jpg", *part],
                },
            )
            self.check(ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=["thumbnails", "many", "large"])
    parser.add_argument("--gaso", default=HERE.parent / "build/release/bin/gaso")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--files", type=int, default=1000, help="for `many`")
    parser.add_argument("--devices", default="auto,cuda,cpu", help="for `many`")
    options = parser.parse_args()
    print(f"libvips {ask_peer('version')}, on {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as folder:
        for job in options.jobs:
            getattr(Bench(options, Path(folder)), job)()


if __name__ == "__main__":
    main()
