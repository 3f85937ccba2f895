"""Checks the given files, or all that git does not ignore. `./dev lint` runs it."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import tidy

ROOT = Path(__file__).resolve().parent.parent
CPP_SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh"}


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def is_shell_script(file: Path) -> bool:
    with file.open("rb") as stream:
        first_line = stream.readline(80)
    return first_line.startswith(b"#!") and first_line.rstrip().endswith(b"sh")


def passes(command: str, files: Sequence[Path]) -> bool:
    if not files:
        return True
    print(f"{command}: {len(files)} files", flush=True)
    names = [os.path.relpath(file, ROOT) for file in files]
    return subprocess.call([*command.split(), *names], cwd=ROOT) == 0


def main() -> int:
    files = [Path(name).resolve() for name in sys.argv[1:]] or project_files()
    for file in files:
        if not file.is_file():
            sys.exit(f"error: {file} is not a file")
    cpp = [file for file in files if file.suffix in CPP_SUFFIXES]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    verdicts = {
        "clang-format": passes("clang-format-19 --dry-run --Werror", cpp),
        "ruff format": passes("ruff format --quiet --diff", python),
        "ruff check": passes("ruff check --quiet", python),
        "mypy": passes("mypy --no-error-summary", typed),
        "shellcheck": passes("shellcheck", [file for file in files if is_shell_script(file)]),
        "clang-tidy": tidy.passes(ROOT, cpp, jobs=int(os.environ.get("JOBS", "1"))),
    }
    failed = [tool for tool, passed in verdicts.items() if not passed]
    print(f"lint failed: {', '.join(failed)}" if failed else "lint passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
