"""Runs clang-tidy, and remembers in the user's cache which sources passed.

A verdict is keyed on contents and on paths relative to the checkout, so all clones share it.
"""

import contextlib
import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# From version 22 on it skips system headers, which were three quarters of its work.
# The build's flags are GCC's, and the build already fails on the compiler's warnings.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w", "--extra-arg=-Wno-unknown-warning-option"]
BUILD = "build/release"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """One source file, or one batch of them, as the build compiles it."""

    source: Path
    command: str
    files: frozenset[Path]  # The source and every project header that it may include.


def included_files(source: Path, folders: Sequence[Path]) -> frozenset[Path]:
    """Ignores #if and the search order, so it can only find too much."""
    found = {source}
    unread = [source]
    while unread:
        file = unread.pop()
        for name in INCLUDE.findall(file.read_bytes()):
            candidates = (folder / os.fsdecode(name) for folder in [file.parent, *folders])
            headers = {path.resolve() for path in candidates if path.is_file()} - found
            found |= headers
            unread += headers
    return frozenset(found)


def read_units(root: Path) -> list[Unit]:
    units = []
    for entry in json.loads((root / BUILD / "compile_commands.json").read_bytes()):
        folders = [Path(word[2:]) for word in shlex.split(entry["command"]) if word[:2] == "-I"]
        ours = [folder for folder in folders if folder.resolve().is_relative_to(root)]
        source = Path(entry["file"]).resolve()
        units.append(Unit(source, entry["command"], included_files(source, ours)))
    return units


def units_covering(files: Sequence[Path], units: Sequence[Unit]) -> list[Unit]:
    """A header, or a source in a batch, is checked through one unit that includes it."""
    chosen = [unit for unit in units if unit.source in files]
    for file in files:
        if any(file in unit.files for unit in chosen):
            continue
        users = [unit for unit in units if file in unit.files]
        if users:
            chosen.append(min(users, key=lambda unit: len(unit.files)))
        else:
            print(f"clang-tidy: skipping {file}, which the build does not compile")
    return chosen


def verdict_key(root: Path, unit: Unit, version: str) -> str:
    configs = [folder / ".clang-tidy" for folder in unit.source.parents]
    inputs = [*unit.files, *(path for path in configs if path.is_relative_to(root))]
    contents = {
        os.path.relpath(file, root): hashlib.sha256(
            file.read_bytes().replace(bytes(root), b".")  # A batch names its sources in full.
        ).hexdigest()
        for file in inputs
        if file.is_file()
    }
    command = re.sub(re.escape(str(root)) + r"(?![\w.-])", ".", unit.command)
    facts = [version, TIDY, command, contents]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def passes(root: Path, files: Sequence[Path], jobs: int) -> bool:
    if not files:
        return True
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gaso-lint"
    # The later lines name the host's processor.
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]

    def verdict(unit: Unit) -> Path:
        return cache / verdict_key(root, unit, version)

    def check(unit: Unit) -> bool:
        before = verdict(unit)
        command = [*TIDY, "-p", BUILD, str(unit.source)]
        result = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
        elif verdict(unit) == before:  # Nothing was edited meanwhile.
            with contextlib.suppress(OSError):
                cache.mkdir(parents=True, exist_ok=True)
                before.touch()
        return result.returncode == 0

    units = units_covering(files, read_units(root))
    unchecked = [unit for unit in units if not verdict(unit).exists()]
    print(f"{TIDY[0]}: {len(units)} files, {len(units) - len(unchecked)} cached", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(check, unchecked))
    return all(results)
