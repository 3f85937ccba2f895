"""Times gaso beside a plain copy and other libraries, and prints a Markdown table."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from peers import MODULES, Peer
from program import Gaso, RowError, Timing
from rows import ROWS, Row
from timers import THREADS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build/release/bin/gaso"
    parser.add_argument("--gaso", type=Path, default=built, help="the program to time")
    parser.add_argument(
        "--device", help="cpu, cuda or cuda:N; by default the CPU and any first GPU"
    )
    names = [row.name for row in ROWS]
    parser.add_argument("--rows", nargs="+", choices=names, default=names)
    peers = [name for modules in MODULES.values() for name in modules]
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument(
        "--patience", type=float, default=90, help="seconds to wait for a silent peer"
    )
    return parser.parse_args()


def table_line(row: Row, device: str, result: Timing | RowError, peers: list[Peer]) -> list[str]:
    times = [peer.times.get(row.task) for peer in peers]
    theirs = [f"{ms:.3f}" if ms else "" for ms in times]
    start = [row.name, f"{row.size(device)} {row.format}"]
    if isinstance(result, RowError):
        return [*start, "failed", "", "", "", *theirs, ""]
    fastest = min(filter(None, times), default=None)
    return [
        *start,
        f"{result.ms:.3f}",
        f"{result.copy_ms:.3f}",
        f"{result.copy_ms / result.ms:.0%}",
        str(result.launches),
        *theirs,
        f"{fastest / result.ms:.2f}x" if fastest else "",
    ]


def print_table(device: str, results: dict[Row, Timing | RowError], peers: list[Peer]) -> None:
    timed = [peer for peer in peers if peer.times]
    heads = ["Row", "Input", "gaso ms", "Copy ms", "Of copy speed", "Launches"]
    heads += [*(f"{peer.name} ms" for peer in timed), "Speed over fastest peer"]
    lines = [heads, ["---", "---", *["--:"] * (len(heads) - 2)]]
    lines += [table_line(row, device, result, timed) for row, result in results.items()]
    for cells in lines:
        print(f"| {' | '.join(cells)} |")
    print()
    for peer in peers:
        print(f"- {peer.name}: {'; '.join(filter(None, [peer.version, *peer.problems]))}")
    for row, result in results.items():
        if isinstance(result, RowError):
            print(f"- gaso failed on {row.name}: {result}")
    print(flush=True)


def compare(gaso: Gaso, options: argparse.Namespace) -> bool:
    """Returns whether every result of gaso's was right."""
    print(f"## {gaso.device}: {gaso.hardware()}\n", flush=True)
    rows = [row for row in ROWS if row.name in options.rows]
    tasks = {row.task: row.size(gaso.device) for row in rows}
    results: dict[Row, Timing | RowError] = {}
    peers = []
    with ExitStack() as cleanup:
        # Checking and the peers' compiling overlap. Timing starts once all of it is over.
        for name, module in MODULES[gaso.device.partition(":")[0]].items():
            if name in options.peers:
                peers.append(Peer(name, module, tasks, gaso.device))
                cleanup.callback(peers[-1].stop)
        with ThreadPoolExecutor(THREADS) as pool:
            checks = {row: pool.submit(gaso.check, row) for row in rows}
        for peer in peers:
            peer.wait(options.patience)

        for row, check in checks.items():
            try:
                check.result()
                results[row] = gaso.time(row)
            except RowError as error:
                results[row] = error
        for peer in peers:
            peer.time(options.patience)
    print_table(gaso.device, results, peers)
    return all(isinstance(result, Timing) for result in results.values())


def main() -> int:
    options = parse_arguments()
    passed = True
    for device in [options.device] if options.device else ["cpu", "cuda"]:
        try:
            passed &= compare(Gaso(options.gaso.resolve(), device), options)
        except RowError as error:
            print(f"{device} was not timed: {error}", file=sys.stderr)
            passed &= device == "cuda" and not options.device
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
