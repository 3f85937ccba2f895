"""Rewrites the performance page's tables and charts from what compare.py --json saved."""

import argparse
import re
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from results import Results, load, markdown

OURS, THEIRS, INK = "#1668b8", "#b4bac2", "#24292f"


def draw(results: Results, path: Path) -> None:
    lines = results.lines
    figure = Figure(figsize=(8, 1.1 + 0.5 * len(lines)), layout="constrained")
    axes = figure.subplots()
    ours = [100 * line.copy_ms / line.ms for line in lines]
    bars = axes.barh([place - 0.2 for place in range(len(lines))], ours, 0.38, color=OURS)
    axes.bar_label(bars, [f"gaso {share:.0f}%" for share in ours], padding=4, color=INK)
    for place, line in enumerate(lines):
        if line.peers:
            ms, peer = min((ms, peer) for peer, ms in line.peers.items())
            share = 100 * line.copy_ms / ms
            bar = axes.barh(place + 0.2, share, 0.38, color=THEIRS)
            axes.bar_label(bar, [f"{peer} {share:.0f}%"], padding=4, color=INK)
    axes.set_yticks(range(len(lines)), [line.name for line in lines])
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.set_xlim(0, 1.2 * max(100, axes.dataLim.x1))
    axes.set_xticks([0, 25, 50, 75, 100], ["0", "25%", "50%", "75%", "A copy"])
    axes.set_title(f"Share of copy speed, beside the fastest peer\n{results.hardware}", loc="left")
    axes.tick_params(left=False)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gaso"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def rewrite(page: Path, results: Results) -> None:
    kind = results.device.partition(":")[0]
    begin, end = f"<!-- bench/report.py: {kind} -->", "<!-- end -->"
    text = page.read_text()
    section = re.search(f"{re.escape(begin)}.*?{end}", text, re.DOTALL)
    if not section:
        raise ValueError(f"{page} has no part from {begin} to {end}")
    chart = f"images/speed-{kind}.svg"
    draw(results, page.parent / chart)
    picture = f"![The table below as a bar chart]({chart})"
    parts = "\n\n".join([begin, picture, markdown(results), end])
    page.write_text(text[: section.start()] + parts + text[section.end() :])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="a file from compare.py --json")
    default = Path(__file__).resolve().parent.parent / "docs/performance.md"
    parser.add_argument("--page", type=Path, default=default)
    options = parser.parse_args()
    try:
        runs = [run for path in options.results for run in load(path)]
        if failed := [row for run in runs for row in run.failures]:
            raise ValueError(f"gaso failed on {', '.join(failed)}, so the table would be partial")
        for run in runs:
            rewrite(options.page, run)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
