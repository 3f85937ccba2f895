"""What a wheel for any Linux needs: conda-forge's compiler and libraries, for glibc 2.28."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

PLATFORM = "manylinux_2_28_x86_64"
HOME = Path(__file__).resolve().parent.parent / "build/manylinux"
TOOLCHAIN = HOME / "toolchain"
TOOL_PREFIX = f"{TOOLCHAIN}/bin/x86_64-conda-linux-gnu-"
PACKAGES = [
    "gxx_linux-64=14",
    "sysroot_linux-64=2.28",
    "llvmdev=19",
    "glslang=16",
    "spirv-tools",
    "spirv-headers",
    "tbb-devel",
    "fmt",
    "xxhash",
    "cli11",
    "nlohmann_json",
    "pugixml",
    "lcms2",
    "zlib",
    "zstd",
    "libdeflate",
    "libjpeg-turbo",
    "libpng",
    "libtiff",
    "libwebp-base",
    "openexr",
    "giflib=5",
    "libavif",
    "libheif",
    "libass",
    "libegl-devel",
    "libgles-devel",
]
# The oldest of each release, since a module also runs with the later ones of its number.
FFMPEGS = ["9.0", "8.0", "7.0", "6.0", "5.1"]
# The second has the stable ABI, which serves every later Python.
PYTHONS = ["3.11", "3.12"]
# These are in the module itself, so no library's name points to their notices.
COMPILED_IN = ["llvmdev", "spirv-headers", "cli11", "nlohmann_json"]
# It is headers alone, and conda-forge has no package of it.
PROTOZERO = Path("/usr/include/protozero")
# conda-forge's packages lack these texts.
NOTICES_FROM_DEBIAN = {
    "protozero": "/usr/share/doc/libprotozero-dev/copyright",
    "pugixml": "/usr/share/doc/libpugixml-dev/copyright",
    "libstdcxx": "/usr/share/common-licenses/GPL-3",
}
# Every Linux has these, and auditwheel checks that theirs are new enough.
OF_THE_SYSTEM = {"libgcc_s.so.1", "libz.so.1"}
RUNTIME, PRIVATE_RUNTIME = "libstdc++.so.6", "libgaso_stdc++.so.6"


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(prefix: Path, *packages: str) -> Path:
    if not prefix.exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        output_of(*create, "--prefix", prefix, *packages)
    return prefix


def prepare() -> list[Path]:
    """Installs what is missing, and returns the interpreters to build for."""
    if not shutil.which("micromamba"):
        sys.exit("error: --manylinux takes its compiler from conda-forge; install micromamba first")
    install(TOOLCHAIN, *PACKAGES)
    shutil.copytree(PROTOZERO, TOOLCHAIN / "include/protozero", dirs_exist_ok=True)
    # It comes with LLVM's dependencies, and would hide glibc's own.
    (TOOLCHAIN / "include/iconv.h").unlink(missing_ok=True)
    for version in FFMPEGS:
        install(HOME / f"ffmpeg-{version}", "--no-deps", f"ffmpeg={version}")
    pythons = []
    for version in PYTHONS:
        python = install(HOME / f"python-{version}", f"python={version}", "pip") / "bin/python"
        output_of(
            python,
            "-m",
            "pip",
            "install",
            "--root-user-action=ignore",
            "nanobind==3.1.*",
            "scikit-build-core",
        )
        pythons.append(python)
    return pythons


def build_settings() -> dict[str, str]:
    defines = {
        "CMAKE_C_COMPILER": f"{TOOL_PREFIX}gcc",
        "CMAKE_CXX_COMPILER": f"{TOOL_PREFIX}g++",
        # Nothing may come from the system, whose glibc is newer.
        "CMAKE_PREFIX_PATH": str(TOOLCHAIN),
        "CMAKE_IGNORE_PREFIX_PATH": "/;/usr;/usr/local",
        # An old libgcc_s has no conversions of _Float16.
        "CMAKE_CXX_STANDARD_LIBRARIES": "-lgcc",
        "GASO_MOLD": "OFF",
        "GASO_FFMPEG_ROOTS": ";".join(str(HOME / f"ffmpeg-{version}") for version in FFMPEGS),
    }
    settings = {f"cmake.define.{name}": value for name, value in defines.items()}
    return settings | {"build-dir": str(HOME / "build")}


def needed_by(file: Path) -> list[str]:
    return output_of("patchelf", "--print-needed", file).split()


def gather_libraries(modules: list[Path], folder: Path) -> list[Path]:
    """Copies each of the toolchain's libraries that the modules need, directly or not."""
    folder.mkdir()
    unread = list(modules)
    while unread:
        for name in needed_by(unread.pop()):
            original, copy = TOOLCHAIN / "lib" / name, folder / name
            if original.exists() and name not in OF_THE_SYSTEM and not copy.exists():
                output_of(f"{TOOL_PREFIX}strip", "--strip-unneeded", original, "-o", copy)
                unread.append(copy)
    return sorted(folder.iterdir())


def make_runtime_private(runtime: Path, files: list[Path]) -> None:
    """Gives the C++ runtime, its symbols and their versions names that nothing else has.

    conda-forge's libraries need a newer runtime than an old Linux has, so the wheel brings one.
    Under its usual names, the loader would mix it with the system's, which NumPy or PyTorch loads.
    """
    symbols = output_of("nm", "--dynamic", "--defined-only", runtime)
    names = set(re.findall(r" (_Z\w+|__(?:cxa|gxx|dynamic|once)_\w+)", symbols))
    renames = runtime.with_name("renames.txt")
    renames.write_text("".join(f"{name} gaso{name}\n" for name in sorted(names)))
    for file in files:
        output_of("patchelf", "--remove-rpath", file)
        if file == runtime or RUNTIME in needed_by(file):
            output_of("patchelf", "--rename-dynamic-symbols", renames, file)
            output_of("patchelf", "--replace-needed", RUNTIME, PRIVATE_RUNTIME, file)
            # Under these names, auditwheel takes the versions for demands on the system.
            content = file.read_bytes().replace(b"\0GLIBCXX_3.", b"\0GASOCXX_3.")
            file.write_bytes(content.replace(b"\0CXXABI_1.", b"\0GSOABI_1."))
    output_of("patchelf", "--set-soname", PRIVATE_RUNTIME, runtime)
    runtime.rename(runtime.with_name(PRIVATE_RUNTIME))


def copy_notices(libraries: list[Path], folder: Path) -> None:
    bundled = {f"lib/{library.name}" for library in libraries}
    for record in TOOLCHAIN.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if package["name"] in COMPILED_IN or bundled.intersection(package["files"]):
            notices = folder / f"{package['name']}-{package['version']}"
            texts = Path(package["extracted_package_dir"], "info/licenses")
            notices.mkdir(parents=True)
            (notices / "SPDX").write_text(f"{package['license']}\n")
            if texts.exists():
                shutil.copytree(texts, notices, dirs_exist_ok=True)
            for name in package["files"]:
                if name.startswith("share/licenses/"):
                    shutil.copy(TOOLCHAIN / name, notices)
    for name, text in NOTICES_FROM_DEBIAN.items():
        shutil.copy(text, folder / f"{name}.txt")


def complete(tree: Path, folder: Path) -> None:
    """Readies an unpacked wheel, and leaves in `folder` the libraries that it must bundle."""
    # Its structures differ between versions, so the system's would seldom fit.
    [avif] = TOOLCHAIN.glob("lib/libavif.so.[0-9][0-9]")
    shutil.copy(avif, tree / "gaso")
    modules = list(tree.glob("gaso/*.so*"))
    libraries = gather_libraries(modules, folder)
    [metadata] = tree.glob("*.dist-info")
    copy_notices([avif, *libraries], metadata / "licenses")
    make_runtime_private(folder / RUNTIME, modules + libraries)
    [native] = tree.glob("gaso/_native*.so")
    output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", native)
