"""The survey's tables."""

import statistics
from collections.abc import Iterator

from survey_programs import Case
from survey_rows import GROUPS, RATIOS, Row


def _name(case: Case) -> str:
    chain = case.chain if len(case.chain) < 90 else f"{case.chain[:60]}…"
    return f"{case.row.format} `{chain}`"


def _table(
    cases: list[Case], front_ends: list[str], rivals: list[str], rate: float
) -> Iterator[str]:
    def floor_of(case: Case) -> tuple[float, str]:
        arithmetic = case.measured["operations"] / rate
        return max((case.measured["copy_ms"], "bytes"), (arithmetic, "arithmetic"))

    heads = ["ms", "Of copy", "Floor, ms", "Set by", "Of floor", "Launches", "Compile, ms"]
    heads += [f"{name}, ms" for name in front_ends] + [f"{name}, ms (speed-up)" for name in rivals]
    yield "| Row | " + " | ".join(heads) + " |"
    yield "|---" + "|--:" * len(heads) + "|"
    for case in sorted(cases, key=lambda case: floor_of(case)[0] / case.measured["ms"]):
        ms, (floor, cause), others = case.measured["ms"], floor_of(case), case.others
        cells = [
            _name(case).replace("|", "\\|"),
            f"{ms:.3f}",
            f"{case.measured['copy_ms'] / ms:.1%}",
        ]
        cells += [f"{floor:.3f}", cause, f"{floor / ms:.0%}"]
        cells += [f"{case.measured[key]:.0f}" for key in ("launches", "compile_ms")]
        cells += [f"{others[name]:.3f}" if name in others else "" for name in front_ends]
        cells += [
            f"{others[name]:.3f} ({others[name] / ms:.2f})" if name in others else ""
            for name in rivals
        ]
        yield "| " + " | ".join(cells) + " |"


def _means(title: str, cases: list[Case], rivals: list[str]) -> Iterator[str]:
    shares = [case.measured["copy_ms"] / case.measured["ms"] for case in cases]
    mean = statistics.geometric_mean(shares)
    yield f"- {title}, {len(cases)} rows: {mean:.1%} of a copy's speed."
    for rival in rivals:
        gains = {_name(c): c.others[rival] / c.measured["ms"] for c in cases if rival in c.others}
        if gains:
            worst = min(gains, key=gains.__getitem__)
            yield (
                f"  - {statistics.geometric_mean(gains.values()):.2f} times {rival}'s on "
                f"{len(gains)}, and slower on {sum(gain < 1 for gain in gains.values())}. "
                f"The least is {gains[worst]:.2f}, for {worst}."
            )


def markdown(cases: list[Case], front_ends: list[str], rivals: list[str], rate: float) -> str:
    """Rivals are peers and the baseline. The rate is in operations for each millisecond."""
    timed: dict[Row, Case] = {case.row: case for case in cases if case.measured}
    names = {name for case in cases for name in case.others}
    front_ends, rivals = (
        [name for name in given if name in names] for given in (front_ends, rivals)
    )
    lines = [*_table(list(timed.values()), front_ends, rivals, rate), ""]
    groups = {"All": list(timed)} | {name.title(): GROUPS[name] for name in ("everyday", "heavy")}
    shown = []
    for title, rows in groups.items():
        members = [case for row, case in timed.items() if row in rows]
        if members and members not in shown:
            lines += _means(title, members, rivals)
            shown.append(members)
    for title, pair in RATIOS.items():
        if all(row in timed for row in pair):
            first, second = (timed[row].measured["ms"] for row in pair)
            lines.append(f"- {title}: {first / second:.2f} of the time.")
    for case in cases:
        lines += [f"- {who} on {_name(case)}: {problem}" for who, problem in case.problems.items()]
    return "\n".join(lines)
