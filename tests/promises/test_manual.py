"""Runs the manual's examples, on small files of the names that they use."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gaso

ROOT = Path(__file__).parents[2]
BIN = ROOT / "build/release/bin"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HAS_CUDA = any(not device.problem for device in gaso.devices() if device.name.startswith("cuda"))
HOOK = "//!HOOK MAIN\n//!BIND HOOKED\nvec4 hook() { return HOOKED_tex(HOOKED_pos); }\n"
TOY = "void mainImage(out vec4 c, vec2 p) { c = vec4(p / iResolution.xy, iTime, 1); }\n"
MODEL = Path("/usr/share/assimp/models/glTF2/BoxTextured-glTF-Binary/BoxTextured.glb")

pytestmark = pytest.mark.skipif(
    not (BIN / "gaso").exists() or not shutil.which("ffmpeg") or not MODEL.exists(),
    reason="this needs what `./dev test` builds and installs",
)


def blocks(language):
    for page in PAGES:
        found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        for index, (tag, text) in enumerate(found):
            if tag == language:
                yield f"{page.stem}-{index}", text


def cases(pairs):
    return [pytest.param(text, id=name) for name, text in pairs]


def commands(of_gaso):
    for name, text in blocks("sh"):
        for line in text.replace("\\\n", "").splitlines():
            if bool(re.match(r"(cat \S+ \| |GASO_\S+ )?gaso ", line)) == of_gaso:
                yield name, line


def chains():
    for name, text in blocks(""):
        if text.startswith("#gaso"):
            yield name, text
        elif re.match(r"\w+\(", text):
            yield from ((name, line) for line in text.splitlines())


def shell(script, folder):
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    sharpen = (ROOT / "examples/shaders/sharpen.glsl").read_text()
    pytest.importorskip("onnx")
    import network_models

    texts = {
        "sharpen.glsl": sharpen,
        "grain.glsl": sharpen.replace("gain", "strength"),
        "upscale.glsl": HOOK,
        "restore.glsl": "//!PARAM strength\n//!TYPE float\n1\n\n" + HOOK,
        "ripple.glsl": TOY,
        "clouds.glsl": TOY,
        "look.chain": "gamma(2)",
        "words.srt": "1\n00:00:00,000 --> 00:03:00,000\nA line of subtitles\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "upscaler.onnx").write_bytes(network_models.compact(8, 1).SerializeToString())
    (folder / "examples").symlink_to(ROOT / "examples")
    shutil.copy(MODEL, folder / "chair.glb")
    shell(
        """mkdir photos season shots
        for name in in.png in.jpg photo.png photo.jpg logo.png noise.png scan.tif photos/a.JPG; do
          gaso run noise:64x48:rgb8 $name
        done
        gaso run noise:64x48:gray32f depth.npy
        gaso run depth.npy depth.png -f 'pack24(0, 100)'
        make() { ffmpeg -v error -f lavfi -i "testsrc=s=64x48:r=0.02:d=200" "$@"; }
        for name in in.mp4 sd.mkv season/1.mp4; do make -pix_fmt yuv420p $name; done
        make -i words.srt -pix_fmt yuv420p in.mkv
        ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=24000/1001:d=0.5 -vf telecine dvd.vob
        make -pix_fmt yuv420p10le -vf setparams=color_trc=smpte2084:color_primaries=bt2020 \
            -color_trc smpte2084 -color_primaries bt2020 -c:v ffv1 hdr.mkv
        make shots/f%04d.png""",
        folder,
    )
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("line", cases(commands(of_gaso=True)))
def test_a_command_succeeds(line, folder):
    if ("--device cuda" in line or "cuda_kernel" in line) and not HAS_CUDA:
        pytest.skip("there is no CUDA device")
    if not shutil.which("x264"):  # FFmpeg then shows that an encoder can read the pipe.
        line = re.sub(r"\| x264 .*", "| ffmpeg -f yuv4mpegpipe -i - out.264", line)
    if line.startswith("gaso view"):
        pytest.skip("it waits for its user; tests/viewer drives it")
    # One example's input is another's output, and a long turntable is slow without a GPU.
    line = re.sub(r"gaso (run|render) ", r"gaso \1 -y ", line)
    shell(line.replace("1920x1080 --frames 200", "64x48 --frames 2"), folder)


def output_of(*command):
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("line", cases(commands(of_gaso=False)))
def test_a_command_too_long_to_run_names_things_that_exist(line):
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["buildPresets"]
    assert set(re.findall(r"--preset (\S+)", line)) <= {preset["name"] for preset in presets}
    for task in re.findall(r"\./dev (\w+)", line):
        assert f"\n  {task} " in output_of("./dev", "help")
    for option in re.findall(r"-D(GASO_\w+)", line):
        assert f"\n{option}:BOOL=" in (BIN.parent / "CMakeCache.txt").read_text()
    for program in re.findall(r"(?:--target |release/bin/)(\w+)", line):
        assert (BIN / program).exists()
    for script in re.findall(r"\b(?:bench|tests|tools)/[\w/]+\.(?:py|sh)", line):
        assert (ROOT / script).exists()


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("schedules cpu 64 64 1 rgba8 'gaussian(1.5) | invert'", " ms"),
        ("cliffs cpu --shrink 64 unaligned invert", "of 1 are within"),
    ],
)
def test_a_benchmark_reports_on_a_small_image(command, wanted):
    done = subprocess.run(shlex.split(f"./{command}"), cwd=BIN, capture_output=True, text=True)
    assert wanted in done.stdout + done.stderr
    assert "FAILED" not in done.stdout


@pytest.mark.parametrize("chain", cases(chains()))
def test_a_chain_compiles(chain, folder):
    (folder / "a.chain").write_text(chain)
    mask = "--input mask=in.png" if "$mask" in chain else ""
    shell(f"gaso explain noise:1920x1080:rgb8 -f @a.chain --device cpu {mask}", folder)


@pytest.mark.parametrize("source", cases(blocks("python")))
def test_python_runs(source, folder):
    if "ray.data" in source:
        pytest.skip("it needs a cluster, so tests/python/test_ray.py runs it")
    batch = np.zeros((2, 48, 64, 3), np.uint8)
    names = {"gaso": gaso, "frames": batch, "batch": batch, "background": batch[0]}
    names |= {"images": list(batch.transpose(0, 3, 1, 2).copy()), "coins": [0, 1]}
    names |= dict.fromkeys(["xs", "ys", "widths", "heights"], (8, 9))
    names |= {"paths": ["in.jpg", "in.png"], "labels": [0, 1], "step": lambda *_: None}
    names |= {"masks": batch[..., 0], "boxes": [[[1, 2, 30, 40]]] * 2, "points": [[[5, 6]]] * 2}
    names["upload"] = Path("in.jpg").read_bytes()
    if "zarr" in source:
        pytest.importorskip("zarr")
        names["dask"] = pytest.importorskip("dask")
        pytest.importorskip("dask.array").from_array(batch[0], (16, 16, 3)).to_zarr("slide.zarr")
    given, files = dict(names), set(folder.rglob("*"))
    exec(source, names)
    assigned = any(value is not given.get(name) for name, value in names.items() if name[0] != "_")
    assert assigned or set(folder.rglob("*")) > files


@pytest.fixture(scope="module")
def cpp_examples(tmp_path_factory):
    """One program, whose argument names the example to run."""
    folder = tmp_path_factory.mktemp("cpp")
    scaffold = Path(__file__).with_name("scaffold.inc").read_text()
    examples = "".join(
        f'if (name == "{name}") [] {{\n{text}\n}}();\n'
        for name, text in blocks("cpp")
        if not name.startswith("architecture")
    )
    (folder / "main.cpp").write_text(scaffold.replace("EXAMPLES", examples))
    libraries = f"-L{BIN} -Wl,-rpath,{BIN} -lgaso_scene -lgaso -lgaso_cuda"
    shell(f"g++ -std=c++20 -I{ROOT}/include main.cpp {libraries} -o examples", folder)
    return folder / "examples"


@pytest.mark.parametrize(("name", "source"), [pytest.param(*b, id=b[0]) for b in blocks("cpp")])
def test_cpp_compiles_and_runs(name, source, cpp_examples, folder):
    if name.startswith("architecture"):
        pytest.skip("it is a sketch of gaso's own code")
    if re.search(r"Screen|GlBuffer|device_input", source):
        pytest.skip("it compiles; running it needs a window, or the user's memory on a GPU")
    if "Context::primary" in source and not HAS_CUDA:
        pytest.skip("it compiles; there is no CUDA device")
    shell(f"{cpp_examples} {name}", folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
