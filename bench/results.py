"""What one device's run measured, as JSON and as Markdown."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

VERSION = 1


@dataclass(frozen=True)
class Line:
    name: str
    input: str
    ms: float
    copy_ms: float
    launches: int
    target: float | None  # None for a row outside the suite, which no mean counts.
    peers: dict[str, float]  # Milliseconds.


@dataclass(frozen=True)
class Results:
    device: str
    hardware: str
    lines: list[Line] = field(default_factory=list)
    peers: dict[str, str] = field(default_factory=dict)  # Each one's version and problems.
    failures: dict[str, str] = field(default_factory=dict)  # gaso's, by row.

    def timed_peers(self) -> list[str]:
        return [peer for peer in self.peers if any(peer in line.peers for line in self.lines)]


def save(runs: list[Results], path: Path) -> None:
    path.write_text(json.dumps({"version": VERSION, "runs": [asdict(run) for run in runs]}) + "\n")


def load(path: Path) -> list[Results]:
    saved = json.loads(path.read_text())
    if saved.get("version") != VERSION:
        raise ValueError(f"{path} is not version {VERSION} of what compare.py --json writes")
    return [
        Results(**run | {"lines": [Line(**line) for line in run["lines"]]}) for run in saved["runs"]
    ]


def _speed_up(lines: list[Line], peers: list[str]) -> str:
    """The geometric mean, over the lines that any of the peers ran, against the fastest of them."""
    times = [(line, [line.peers[peer] for peer in peers if peer in line.peers]) for line in lines]
    ratios = [min(theirs) / line.ms for line, theirs in times if theirs]
    return f"{statistics.geometric_mean(ratios):.2f}x" if ratios else ""


def markdown(results: Results) -> str:
    peers = results.timed_peers()
    on_gpu = results.device != "cpu"
    digits = 3 if on_gpu else 1
    suite = [line for line in results.lines if line.target]

    def cells(line: Line) -> list[str]:
        share = f"{line.copy_ms / line.ms:.0%}"
        return [
            f"`{line.name}`",
            line.input,
            *(f"{ms:.{digits}f}" for ms in (line.ms, line.copy_ms)),
            f"{share} ({line.target:.0%})" if on_gpu and line.target else share,
            str(line.launches),
            *(f"{line.peers[peer]:.{digits}f}" if peer in line.peers else "" for peer in peers),
            _speed_up([line], peers),
        ]

    share = "Of copy speed (target)" if on_gpu else "Of copy speed"
    heads = ["Row", "Input", "gaso", "Copy", share, "Launches", *peers, "Over the fastest peer"]
    means = [_speed_up(suite, group) for group in [*([peer] for peer in peers), peers]]
    table = [
        heads,
        ["---", "---", *["--:"] * (len(heads) - 2)],
        *map(cells, results.lines),
        ["gaso's speed-up, geometric mean", *[""] * 5, *means],
    ]
    notes = [f"- {peer}: {note}" for peer, note in results.peers.items()]
    notes += [f"- gaso failed on `{row}`: {why}" for row, why in results.failures.items()]
    rows = [f"| {' | '.join(row)} |" for row in table]
    return "\n".join([f"{results.hardware}. Times are in ms.", "", *rows, "", *notes]).strip()
