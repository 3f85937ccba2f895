"""Times gaso beside a plain copy and other libraries, and prints a Markdown table."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from peers import MODULES, Peer
from program import Gaso, RowError
from results import Line, Results, markdown, save
from rows import ROWS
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
    parser.add_argument("--json", type=Path, help="also save the results here, for report.py")
    return parser.parse_args()


def compare(gaso: Gaso, options: argparse.Namespace) -> Results:
    results = Results(gaso.device, gaso.hardware())
    rows = [row for row in ROWS if row.name in options.rows]
    tasks = list(dict.fromkeys(row.task for row in rows))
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

        timings = {}
        for row, check in checks.items():
            try:
                check.result()
                timings[row] = gaso.time(row)
            except RowError as error:
                results.failures[row.name] = str(error)
        for peer in peers:
            peer.time(options.patience)

    for row, timing in timings.items():
        results.lines.append(
            Line(
                name=row.name,
                input=f"{row.size(gaso.device)} {row.format}",
                **asdict(timing),
                target=row.target,
                peers={peer.name: peer.times[row.task] for peer in peers if row.task in peer.times},
            )
        )
    for peer in peers:
        results.peers[peer.name] = "; ".join(filter(None, [peer.version, *peer.problems]))
    return results


def main() -> int:
    options = parse_arguments()
    passed, runs = True, []
    for device in [options.device] if options.device else ["cpu", "cuda"]:
        try:
            runs.append(compare(Gaso(options.gaso.resolve(), device), options))
            print(f"## {device}\n\n{markdown(runs[-1])}\n", flush=True)
            passed &= not runs[-1].failures
        except RowError as error:
            print(f"{device} was not timed: {error}", file=sys.stderr)
            passed &= device == "cuda" and not options.device
    if options.json:
        save(runs, options.json)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
