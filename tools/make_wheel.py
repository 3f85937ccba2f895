"""Builds wheels, and tries them as a user would. `./dev wheel` runs it; see docs/install.md."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import manylinux

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "build/dist"
MOST_BYTES = 55_000_000
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


def run(*words: str | Path, folder: Path = ROOT, **variables: str) -> None:
    subprocess.run(words, cwd=folder, check=True, env=os.environ | variables)


def build(python: Path, folder: Path, settings: dict[str, str], **variables: str) -> Path:
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    words = ["wheel", "--no-deps", "--no-build-isolation", "-w", str(folder), *options]
    run(python, *PIP, *words, ROOT, folder=ROOT, **variables)
    [wheel] = folder.glob("*.whl")
    return wheel


def repair(wheel: Path, *options: str, **variables: str) -> Path:
    """Bundles the shared libraries. FFmpeg is left out, for its size and its licences."""
    folder = wheel.parent / "repaired"
    excluded = [f"--exclude=lib{name}*" for name in ("avcodec", "avformat", "avutil", "sw")]
    run("auditwheel", "repair", *excluded, *options, "-w", folder, wheel, folder=ROOT, **variables)
    [repaired] = folder.glob("*.whl")
    return repaired


def wheel_for_this_system(python: Path, folder: Path) -> Path:
    # With the release preset's flags and its name for the compiler, ccache has the objects.
    return repair(build(python, folder, {}, CXX=os.environ.get("CXX", "c++")))


def wheel_for_manylinux(python: Path, folder: Path) -> Path:
    plain = build(python, folder, manylinux.build_settings())
    run(sys.executable, "-m", "wheel", "unpack", "--dest", folder, plain)
    plain.unlink()
    [tree] = folder.glob("gaso-*")
    libraries = folder / "libraries"
    manylinux.complete(tree, libraries)
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", folder, tree)
    options = ["--plat", manylinux.PLATFORM, "--only-plat"]
    return repair(plain, *options, LD_LIBRARY_PATH=str(libraries))


def try_out(python: Path, wheel: Path, folder: Path) -> None:
    run(python, "-m", "venv", folder / "venv")
    programs = folder / "venv/bin"
    run(programs / "python", *PIP, "install", wheel, PYTHONPATH="")
    run(programs / "gaso", "run", "noise:640x480:rgb8", "photo.png", folder=folder, PYTHONPATH="")
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    run(programs / "python", "-I", "-c", example, folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev wheel")
    parser.add_argument("--manylinux", action="store_true", help="build the wheels of a release")
    if parser.parse_args().manylinux:
        make, pythons, home = wheel_for_manylinux, manylinux.prepare(), DIST / "manylinux"
    else:
        make, pythons, home = wheel_for_this_system, [Path(sys.executable)], DIST
    home.mkdir(parents=True, exist_ok=True)
    for old in home.glob("gaso-*.whl"):
        old.unlink()
    for python in pythons:
        with tempfile.TemporaryDirectory() as folder:
            wheel = Path(shutil.copy(make(python, Path(folder)), home))
            try_out(python, wheel, Path(folder))
        size = wheel.stat().st_size
        print(f"The wheel is {wheel}, of {size / 1e6:.1f} MB")
        if size > MOST_BYTES:
            sys.exit(f"error: it should be under {MOST_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
