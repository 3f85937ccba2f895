"""Times the survey's rows through C++ and through the command."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from survey_rows import Row, Size
from timers import THREADS


@dataclass
class Case:
    """A row on one input, and what has been measured of it."""

    row: Row
    size: Size
    content: str  # "noise", or a picture's file.
    stem: Path  # Where the first frame of its input and result are kept, if they are wanted.
    measured: dict[str, float] = field(default_factory=dict)  # What time_chains prints.
    others: dict[str, float] = field(default_factory=dict)  # Front ends' and peers' times.
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def chain(self) -> str:
        return self.row.chain(self.size)

    @property
    def input_file(self) -> Path:
        return self.stem.with_suffix(".in.npy")

    @property
    def result_file(self) -> Path:
        return self.stem.with_suffix(".out.npy")


def _last_line(text: str, status: int) -> str:
    return text.strip().rpartition("\n")[2] or f"exit status {status}"


def time_in_cpp(program: Path, device: str, cases: list[Case], kept: list[Case]) -> None:
    """A case that ends the program is noted, and the rest are tried again."""
    while cases:
        lines = [
            f"{f'>{case.stem.name} ' if case in kept else ''}{' '.join(map(str, case.size))} "
            f"{case.row.format} {case.content} {case.chain}\n"
            for case in cases
        ]
        folder = cases[0].stem.parent
        done = subprocess.run(
            [program, device], input="".join(lines), cwd=folder, capture_output=True, text=True
        )
        reports = [json.loads(line) for line in done.stdout.splitlines()]
        if len(reports) < len(cases):
            reports.append({"problem": _last_line(done.stderr, done.returncode)})
        for case, report in zip(cases, reports, strict=False):
            if "problem" in report:
                case.problems["gaso"] = report["problem"]
            else:
                case.measured = report
        cases = cases[len(reports) :]


def _input_of(case: Case) -> list[str]:
    """Empty for a picture in a format that the command reads from no file."""
    format, size = case.row.format, case.size
    if case.content == "noise":
        return [f"noise:{size}:{format}"]
    name = f"{Path(case.content).stem}-{format}"
    if format == "yuv420p":
        clip = case.stem.with_name(f"{name}.y4m")
        if not clip.exists():
            header = f"YUV4MPEG2 W{size.width} H{size.height} F25:1 C420mpeg2\n".encode()
            frame = b"FRAME\n" + np.load(case.input_file).tobytes()
            clip.write_bytes(header + frame * size.frames)
        return [clip.name]
    if not format.startswith(("gray", "rgb")):
        return []
    batch = case.stem.with_name(f"{name}.npy")
    if not batch.exists():
        np.save(batch, np.stack([np.atleast_3d(np.load(case.input_file))] * size.frames))
    return [batch.name, "--layout", "nhwc"]


def time_command(name: str, program: Path, device: str, cases: list[Case]) -> None:
    # A baseline may be a release without random filters.
    seeds = b"--seed" in subprocess.run([program, "bench", "--help"], capture_output=True).stdout

    def call(command: str, case: Case) -> subprocess.CompletedProcess[str]:
        words = [command, *_input_of(case), "-f", case.chain, "--device", device, "--json"]
        words += ["--seed", "1"] if command == "bench" and seeds else []
        return subprocess.run(
            [program, *words], cwd=case.stem.parent, capture_output=True, text=True
        )

    cases = [case for case in cases if _input_of(case)]
    if device != "cpu":  # This fills the cache, on all cores.
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(lambda case: call("explain", case), cases))
    for case in cases:
        done = call("bench", case)
        if done.returncode == 0:
            case.others[name] = json.loads(done.stdout)["ms"]
        else:
            case.problems[name] = _last_line(done.stderr, done.returncode)
