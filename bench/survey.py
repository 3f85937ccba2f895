"""Times every filter beside its floor and its peers, and prints Markdown tables.

See docs/benchmarks.md.
"""

import argparse
import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from survey_inputs import provide
from survey_libraries import ONE_CORE, PEERS, PYTHON, Library
from survey_programs import Case, time_command, time_in_cpp
from survey_report import markdown
from survey_rows import ARITHMETIC, CONTENTS, GROUPS, ROWS, SIZES, USUAL_CONTENTS, Row, Size

COMMAND, BASELINE = "Command", "Baseline"


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parent.parent / "build/release/bin"
    data = os.environ.get("GASO_TEST_DATA")
    peers = [name for modules in PEERS.values() for name in modules]

    def file(text: str) -> Path:
        if not Path(text).is_file():
            raise argparse.ArgumentTypeError(f"{text} is not a file")
        return Path(text).resolve()

    def size(text: str) -> str:
        return text if text in SIZES["cpu"] else str(Size.parse(text))

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help=f"groups ({', '.join(GROUPS)}), or parts of 'FORMAT CHAIN'")
    add("--device", default="cpu", help="cpu, cuda or cuda:N")
    add("--sizes", nargs="+", type=size, default=["small", "large"], help="or WxH[xFRAMES]")
    add("--contents", nargs="+", choices=CONTENTS, default=CONTENTS)
    add("--photo", type=file, default=data and f"{data}/photos/coffee.png", help="of any size")
    add(
        "--also",
        nargs="*",
        choices=["python", "command"],
        default=["python", "command"],
        help="the front ends beside C++",
    )
    add("--peers", nargs="*", choices=peers, default=peers)
    add("--baseline", type=file, help="another build's gaso program")
    add("--gaso", type=Path, default=built / "gaso")
    add("--time-chains", type=file, default=str(built / "time_chains"))
    add("--json", type=Path, help="also save each measurement here")
    options = parser.parse_args()
    if options.device.partition(":")[0] not in SIZES:
        parser.error("the device must be cpu, cuda or cuda:N")
    if "command" in options.also and not options.gaso.is_file():
        parser.error(f"{options.gaso} is not a file; give --gaso, or leave it out with --also")
    return options


def chosen_rows(words: list[str], kind: str) -> list[Row]:
    def is_named(row: Row, word: str) -> bool:
        text = f"{row.format} {row.chain(SIZES['cuda']['large'])}"
        return row in GROUPS[word] if word in GROUPS else word in text

    rows = [row for row in ROWS if row.only_on in ("", kind)]
    for word in words:
        if not any(is_named(row, word) for row in rows):
            sys.exit(f"error: no row has '{word}'; bench/survey_rows.py lists them")
    return [row for row in rows if any(is_named(row, word) for word in words or [""])]


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """Processes that start meanwhile inherit it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Survey:
    """Measures rows with one set of cores and libraries."""

    def __init__(self, options: argparse.Namespace, modules: dict[str, str]) -> None:
        self.options = options
        self.libraries = [Library(name, modules[name], options.device) for name in modules]
        self.commands = {BASELINE: options.baseline} if options.baseline else {}
        if "command" in options.also:
            self.commands[COMMAND] = options.gaso.resolve()
        self.records: list[dict[str, object]] = []
        self.has_failed = False
        self._rate = 0.0

    def cases(self, rows: list[Row], size: Size, content: str, folder: Path) -> list[Case]:
        source = content if content == "noise" else f"{content}.npy"
        if content == "photo":
            source = f"photo{self.options.photo.suffix}"
            if not (folder / source).exists():
                (folder / source).symlink_to(self.options.photo)
        cases = [Case(row, size, source, folder / str(index)) for index, row in enumerate(rows)]
        for case in cases:
            provide(f"{source} {case.chain}", size, folder)
        return cases

    def measure(self, cases: list[Case]) -> None:
        theirs = {library: library.among(cases) for library in self.libraries}
        kept = [case for some in theirs.values() for case in some]
        kept += [case for case in cases if self.commands and case.content != "noise"]
        time_in_cpp(self.options.time_chains, self.options.device, cases, kept)
        for library, some in theirs.items():
            for case in some:
                if case.measured:
                    library.time(case)
        for name, program in self.commands.items():
            time_command(name, program, self.options.device, [c for c in cases if c.measured])
        for case in cases:
            case.input_file.unlink(missing_ok=True)
            case.result_file.unlink(missing_ok=True)

    def rate(self, folder: Path) -> float:
        """Operations in a millisecond."""
        if not self._rate:
            size = Size(1024, 512) if self.options.device == "cpu" else Size(3840, 2160)
            cases = self.cases([ARITHMETIC] * 3, size, "noise", folder)
            time_in_cpp(self.options.time_chains, self.options.device, cases, [])
            for case in cases:
                if not case.measured:
                    sys.exit(f"error: {case.problems['gaso']}")
                self._rate = max(self._rate, case.measured["operations"] / case.measured["ms"])
        return self._rate

    def tabulate(self, title: str, rows: list[Row], size: Size, content: str) -> None:
        # A GPU's rows compile side by side. A CPU's are timed soon after their peers.
        at_once = 6 if self.options.device == "cpu" else 48
        with tempfile.TemporaryDirectory() as name:
            rate = self.rate(Path(name))
            cases = self.cases(rows, size, content, Path(name))
            for first in range(0, len(cases), at_once):
                self.measure(cases[first : first + at_once])
        peers = [library.name for library in self.libraries if library.name != PYTHON]
        print(f"## {title}, {size}, {content}\n")
        print(f"Arithmetic runs at {rate / 1e6:,.0f} billion operations a second.\n")
        print(markdown(cases, [PYTHON, COMMAND], [*peers, BASELINE], rate), end="\n\n", flush=True)
        for case in cases:
            self.has_failed |= bool({"gaso", PYTHON, COMMAND} & case.problems.keys())
            where = {"device": title, "size": str(size), "content": content}
            what = {"format": case.row.format, "chain": case.chain, **case.measured}
            self.records.append(where | what | {"others": case.others, "problems": case.problems})

    def run(self, title: str, rows: list[Row]) -> None:
        named = SIZES[self.options.device.partition(":")[0]]
        for size in self.options.sizes:
            for content in self.options.contents:
                some = [row for row in rows if content in USUAL_CONTENTS + row.hard_contents]
                if some and (content != "photo" or self.options.photo):
                    self.tabulate(title, some, named.get(size) or Size.parse(size), content)
        for library in self.libraries:
            print(f"{library.name}: {library.version}\n")
            library.close()


def main() -> int:
    options = parse_arguments()
    kind = options.device.partition(":")[0]
    rows = chosen_rows(options.rows, kind)
    if "photo" in options.contents and not options.photo:
        print("Without --photo, the rows for a photograph are left out.\n")
    modules = {name: module for name, module in PEERS[kind].items() if name in options.peers}
    alone = modules.pop(ONE_CORE, None)
    surveys = [Survey(options, modules | ({PYTHON: "gaso"} if "python" in options.also else {}))]
    surveys[0].run(options.device, rows)
    resizes = [
        row for row in rows if row.format in ("rgb8", "rgba8") and row.template.startswith("resize")
    ]
    if alone and resizes:
        with on_one_core():
            surveys.append(Survey(options, {ONE_CORE: alone}))
            surveys[1].commands.pop(COMMAND, None)
            surveys[1].run("One core", resizes if surveys[1].libraries[0].is_present else [])
    if options.json:
        records = [record for survey in surveys for record in survey.records]
        options.json.write_text(json.dumps(records, indent=1))
    return int(any(survey.has_failed for survey in surveys))


if __name__ == "__main__":
    sys.exit(main())
