"""Builds the wheel, and tries it as a user would. `./dev wheel` runs it; options go to pip."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "build/dist"
MOST_BYTES = 55_000_000


def run(*words: str | Path, folder: Path = ROOT) -> None:
    subprocess.run(words, cwd=folder, check=True)


def build(folder: Path, options: list[str]) -> Path:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    # With the release preset's flags and its name for the compiler, ccache has the objects.
    os.environ.setdefault("CXX", "c++")
    options = ["--config-settings=cmake.define.GASO_WERROR=ON", *options]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, *options, ROOT)
    [plain] = folder.glob("*.whl")
    shutil.rmtree(DIST, ignore_errors=True)
    # This bundles the shared libraries. FFmpeg is left out, for its size and its licences.
    run("auditwheel", "repair", "--exclude=libav*", "--exclude=libsw*", "-w", DIST, plain)
    [wheel] = DIST.glob("*.whl")
    return wheel


def try_out(wheel: Path, folder: Path) -> None:
    run(sys.executable, "-m", "venv", folder / "venv")
    programs = folder / "venv/bin"
    run(programs / "pip", "install", "--quiet", "--disable-pip-version-check", wheel)
    run(programs / "gaso", "run", "noise:640x480:rgb8", "photo.png", folder=folder)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    run(programs / "python", "-I", "-c", example, folder=folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        wheel = build(Path(name), sys.argv[1:])
        try_out(wheel, Path(name))
    size = wheel.stat().st_size
    print(f"The wheel is {wheel}, of {size / 1e6:.1f} MB")
    if size > MOST_BYTES:
        sys.exit(f"error: it should be under {MOST_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
