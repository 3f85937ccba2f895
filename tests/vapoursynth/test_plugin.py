"""The plug-in, as its wheel installs it. `./dev vapoursynth` runs these."""

import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import gaso

vs = pytest.importorskip("vapoursynth", reason="`./dev vapoursynth` runs these")
core = vs.core
core.num_threads = 8
NTSC = Fraction(30000, 1001)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if not any(not each.problem and each.name.startswith(request.param) for each in gaso.devices()):
        pytest.skip(f"there is no {request.param} device")
    return request.param


def moving_clip(format=vs.YUV420P8, length=43, **properties):
    blank = core.std.BlankClip(None, 64, 48, format, length, *NTSC.as_integer_ratio())

    def paint(n, f):
        frame = f.copy()
        for plane in map(np.asarray, frame):
            y, x = np.indices(plane.shape)
            levels = 0.5 + 0.25 * np.sin((x + 2 * n) / 3) * np.cos(y / 9)
            levels += np.random.default_rng(n).normal(0, 0.01, plane.shape)
            is_float = plane.dtype.kind == "f"
            plane[:] = levels - 0.4 if is_float else levels * 2**frame.format.bits_per_sample
        return frame

    clip = core.std.ModifyFrame(blank, blank, paint)
    return clip.std.SetFrameProps(**properties) if properties else clip


def samples(frame):
    return np.concatenate([np.asarray(plane).ravel() for plane in frame])


def in_any_order(clip, seed):
    order = random.Random(seed).sample(range(len(clip)), len(clip))
    coming = {number: clip.get_frame_async(number) for number in order}
    return np.array([samples(coming[number].result()) for number in range(len(clip))])


@pytest.mark.parametrize(
    ("format", "name"),
    [
        (vs.YUV420P8, "yuv420p"),
        (vs.YUV422P10, "yuv422p10"),
        (vs.YUV444P16, "yuv444p16"),
        (vs.GRAY8, "gray8"),
        (vs.RGB24, "rgb8"),
        (vs.RGBH, "rgb16f"),
        (vs.RGBS, "rgb32f"),
    ],
)
def test_frames_are_those_of_a_call(device, format, name):
    clip, chain = moving_clip(format, 12), "resize(48, 36) | unsharp(1)"
    filtered = core.gaso.Filter(clip, chain, device=device)
    assert (filtered.format.id, filtered.width, filtered.fps) == (format, 48, NTSC)
    shape, layout = ((3, 48, 64), "chw") if "rgb" in name else ((-1, 64), "hw")
    for frame, made in zip(clip.frames(), in_any_order(filtered, 1), strict=True):
        expected = gaso.parse(chain)(samples(frame).reshape(shape), format=name, layout=layout)
        assert np.array_equal(made, expected.ravel())


@pytest.mark.parametrize(
    "chain",
    [
        "deinterlace",
        "deinterlace(rate=field, ahead=true) | deinterlace",
        "denoise",
        "deinterlace(rate=field) | denoise | fps(20)",
        "fps(12)",
        "deinterlace | fps(50) | text('{frame}')",
        "inverse_telecine",
        "inverse_telecine | fps(10) | deinterlace",
    ],
)
def test_a_chain_that_follows_time_gives_a_streams_frames_in_any_order(device, chain):
    clip = moving_clip()
    stream = gaso.parse(chain).stream(rate=NTSC)
    whole = np.array([samples(frame).reshape(-1, 64) for frame in clip.frames()])
    expected = stream.push(whole, layout="nhw", format="yuv420p") + stream.flush()
    for seed in range(2):
        filtered = core.gaso.Filter(clip, chain, device=device)
        assert np.array_equal(
            in_any_order(filtered, seed), [frame.ravel() for frame, _ in expected]
        )
    assert float(1 / filtered.fps) == pytest.approx(expected[1][1])
    properties = filtered.get_frame(0).props
    assert Fraction(properties["_DurationDen"], properties["_DurationNum"]) == filtered.fps


def test_a_shader_that_counts_frames_gives_the_same_frame_whatever_the_order(device, tmp_path):
    path = tmp_path / "count.glsl"
    path.write_text("void mainImage(out vec4 c, vec2 p) { c = vec4(float(iFrame) / 255.0); }")
    clip, chain = moving_clip(vs.RGB24), f'shader("{path}")'
    in_order = [samples(frame) for frame in core.gaso.Filter(clip, chain, device).frames(1)]
    assert np.array_equal(in_any_order(core.gaso.Filter(clip, chain, device), 3), in_order)
    assert [frame[0] for frame in in_order] == [*range(32), *range(16, 27)]


@pytest.mark.parametrize("format", [vs.YUV444P8, vs.YUV444PS])
def test_each_frames_properties_decide_its_colours(format):
    clips = [
        moving_clip(format, 1, _Matrix=matrix, _Range=range)
        for matrix, range in [(1, 0), (6, 1), (9, 0)]
    ]
    clip = core.std.Splice(clips)
    ours = core.gaso.Filter(clip, "convert(rgb32f)")
    theirs = core.resize.Point(clip, format=vs.RGBS)
    for made, expected in zip(ours.frames(), theirs.frames(), strict=True):
        assert np.abs(samples(made).clip(0, 1) - samples(expected).clip(0, 1)).max() < 1e-3
        assert (made.props["_Matrix"], made.props["_Range"]) == (0, 1)
    same = core.gaso.Filter(clip, "flip(x) | flip(x)")
    assert np.allclose(samples(same.get_frame(0)), samples(clip.get_frame(0)), atol=1e-6)


def test_properties_say_what_the_chain_has_done():
    hdr = {"_Matrix": 9, "_Transfer": 16, "_Primaries": 9, "ContentLightLevelMax": 1000}
    clip = moving_clip(vs.YUV420P10, 1, _FieldBased=2, Mine=7, **hdr)
    kept = core.gaso.Filter(clip, "resize(32, 48)").get_frame(0).props
    assert {name: kept[name] for name in hdr} == hdr
    assert (kept["_FieldBased"], kept["_SARNum"], kept["_SARDen"], kept["Mine"]) == (2, 2, 1, 7)
    changed = core.gaso.Filter(clip, "deinterlace | tonemap | dither(8)").get_frame(0)
    assert changed.format.id == vs.YUV420P8
    names = ["_Matrix", "_Transfer", "_Primaries", "_FieldBased", "ContentLightLevelMax"]
    assert [changed.props.get(name) for name in names] == [1, 1, 1, 0, None]


@pytest.mark.parametrize(("fields", "kept"), [(2, 0), (1, 1)])
def test_the_field_that_a_frame_says_is_first_stays(fields, kept):
    clip = moving_clip(vs.GRAY8, 1, _FieldBased=fields)
    before, after = (
        np.asarray(each.get_frame(0)[0]) for each in (clip, clip.gaso.Filter("deinterlace"))
    )
    assert np.array_equal(before[kept::2], after[kept::2])
    assert not np.array_equal(before, after)


@pytest.mark.parametrize(
    ("format", "chain", "message"),
    [
        (vs.YUV420P8, "gausian(1)", "did you mean 'gaussian'"),
        (vs.YUV410P8, "invert", "cannot take YUV410P8"),
        (vs.RGB24, "convert(rgba8)", "no alpha"),
        (vs.RGB24, "histogram", "ends in numbers"),
        (vs.RGB24, "crop(0, 0, 33, 9) | convert(nv12)", "even sides"),
    ],
)
def test_a_mistake_is_an_error_of_the_script(format, chain, message):
    with pytest.raises(vs.Error, match=message):
        core.gaso.Filter(moving_clip(format), chain)


def test_vspipe_finds_it_without_configuration(tmp_path, monkeypatch):
    (tmp_path / "a.vpy").write_text(
        "import vapoursynth as vs\n"
        "vs.core.std.BlankClip(None, 4, 2, vs.GRAY8, 3).gaso.Filter('invert').set_output()\n"
    )
    programs = Path(sys.executable).parent.resolve()
    # vspipe itself must be told where its Python is, whose shared library conda does not name.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    configure = (
        "import runpy, sysconfig; found = sysconfig.get_config_vars(); "
        "found['LIBRARY'] = f\"libpython{found['VERSION']}.so\"; runpy.run_module('vapoursynth', "
        "run_name='__main__')"
    )
    subprocess.run([programs / "python", "-c", configure, "config"], check=True)
    assert subprocess.check_output([programs / "vspipe", tmp_path / "a.vpy", "-"]) == b"\xff" * 24
