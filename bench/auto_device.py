"""Times --device auto beside the CPU and CUDA, from 64x64 to 8K.

Exits with 1 if the device that auto chose takes over 25% longer than the better one.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SIZES = ["64x64", "256x256", "1024x1024", "1920x1080", "3840x2160", "7680x4320"]
CHAINS = ["invert", "gaussian(3)", "bilateral(4, 0.1)", "median(15)"]
DEVICES = ["cpu", "cuda", "auto"]
MOST = 1.25

# Takes the program, the arguments and the repeats. Gives the device that was used and its ms.
Measure = Callable[[str, list[str], int], tuple[str, float]]


def call(*words: str) -> str:
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr.strip() or f"{words[0]} ended with status {done.returncode}")
    return done.stdout


def report(*words: str) -> Any:
    return json.loads(call(*words, "--json"))


def whole_run(gaso: str, arguments: list[str], repeats: int) -> tuple[str, float]:
    """From start to exit. A first run, which fills the kernel cache, is not counted."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(1 + repeats):
            begin = time.perf_counter()
            call(gaso, "run", *arguments, f"{folder}/out.npy", "-y")
            times.append(1e3 * (time.perf_counter() - begin))
    device = arguments[-1]
    if device == "auto":
        device = report(gaso, "explain", *arguments)["device"]
    return device, statistics.median(times[1:])


def kernels_only(gaso: str, arguments: list[str], _: int) -> tuple[str, float]:
    """On data that is already on the device."""
    timing = report(gaso, "bench", *arguments)
    return timing["device"], timing["ms"]


def print_table(measure: Measure, options: argparse.Namespace) -> float:
    """Returns the worst ratio of the chosen device's time to the better one's."""
    print("| Chain | Size | cpu | cuda | auto | Chosen | Chosen / best | auto / best |")
    print("|---|---|--:|--:|--:|---|--:|--:|")
    worst = 1.0
    for chain in options.chains:
        for size in options.sizes:
            arguments = [f"noise:{size}:rgb8", "-f", chain, "--device"]
            found = {
                device: measure(options.gaso, [*arguments, device], options.repeats)
                for device in options.devices
            }
            chosen, auto_ms = found.pop("auto")
            best = min(ms for _, ms in found.values())
            ratio = found[chosen][1] / best
            worst = max(worst, ratio)
            times = " | ".join(f"{found[d][1]:.4g}" if d in found else "" for d in DEVICES[:2])
            print(
                f"| `{chain}` | {size} | {times} | {auto_ms:.4g} | {chosen} | {ratio:.2f} "
                f"| {auto_ms / best:.2f} |",
                flush=True,
            )
    return worst


def main() -> int:
    measures: dict[str, Measure] = {"run": whole_run, "bench": kernels_only}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaso", default=str(Path(__file__).parents[1] / "build/release/bin/gaso"))
    parser.add_argument("--commands", nargs="+", choices=list(measures), default=list(measures))
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--chains", nargs="+", default=CHAINS)
    parser.add_argument("--repeats", type=int, default=3, help="of each whole run")
    options = parser.parse_args()
    options.devices = ["auto"]
    for device in report(options.gaso, "devices"):
        if device["name"] not in DEVICES:
            continue
        print(f"{device['name']}: {device['problem'] or device['description']}")
        if device["available"]:
            options.devices.append(device["name"])
    worst = 1.0
    for command in options.commands:
        print(f"\ngaso {command}, in ms\n")
        worst = max(worst, print_table(measures[command], options))
    print(f"\nThe worst choice takes {worst:.2f} times as long as the better device.")
    return 0 if worst <= MOST else 1


if __name__ == "__main__":
    sys.exit(main())
