"""Filters as functions, variables, graphs, pickles and display."""

import copy
import inspect
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gaso
from gaso import _native


def test_every_filter_is_a_documented_function():
    for entry in _native.registry():
        function = getattr(gaso, entry["name"])
        assert function.__module__ == "gaso.filters", "another name in the package hides it"
        assert function.__doc__.startswith(entry["summary"])
        parameters = inspect.signature(function).parameters
        for name in (parameter["name"] for parameter in entry["parameters"]):
            assert f"{name}:" in function.__doc__
            if name in ("width", "height"):
                assert parameters[name].kind == inspect.Parameter.KEYWORD_ONLY


@pytest.mark.parametrize(
    ("pipeline", "text"),
    [
        (gaso.Pipeline(), ""),
        (gaso.gaussian(np.float32(1.5)) | gaso.invert(), "gaussian(1.5) | invert"),
        (gaso.resize(short=8, antialias=False), "resize(antialias=false, short=8)"),
        (gaso.crop(1, 2, width=3, height=4), "crop(1, 2, width=3, height=4)"),
        (gaso.normalize((0.5,), np.array([0.25])), "normalize([0.5], [0.25])"),
        (gaso.pad(1, 1, 1, 1, border="wrap"), "pad(1, 1, 1, 1, border=wrap)"),
        (gaso.convolve(np.ones((1, 3), int), divisor=3), "convolve([[1, 1, 1]], divisor=3)"),
        (gaso.expr("c * k", k="$k"), 'expr("c * k", k=$k)'),
        (gaso.keep("a") | gaso.blend(gaso.Name("a")), "keep(a) | blend(a)"),
    ],
)
def test_functions_and_text_agree(pipeline, text):
    assert str(pipeline) == text
    assert pipeline == gaso.parse(text) == eval(repr(pipeline))
    assert hash(pipeline) == hash(gaso.parse(text))


def test_a_variable_has_one_value_or_one_for_each_image(place, noise):
    images = noise(3, 9, 11, 3)
    pipeline = gaso.threshold("$level")
    fixed = [
        gaso.threshold(level)(image) for level, image in zip([0.2, 0.5, 0.7], images, strict=True)
    ]
    assert_array_equal(
        place.get(pipeline(place.put(images), level=np.array([0.2, 0.5, 0.7]))), fixed
    )
    assert_array_equal(place.get(pipeline(place.put(images), level=0.5))[1], fixed[1])


def test_further_inputs_and_outputs(place, noise):
    images, other = noise(2, 9, 11, 3) // 2, noise(9, 11, 3) // 2
    pipeline = gaso.parse("blend($other, 1, mode=add) | output($sum) | invert")
    result, further = pipeline(place.put(images), other=place.put(other))
    assert list(further) == ["sum"]
    assert_array_equal(place.get(further["sum"]), images + other)
    assert_array_equal(place.get(result), 255 - (images + other))


def test_a_further_output_can_be_given(noise):
    image, kept = noise(9, 11), np.zeros((9, 11), np.uint8)
    _, further = gaso.parse("invert | output($kept) | box(3)")(image, kept=kept)
    assert further["kept"] is kept
    assert_array_equal(kept, 255 - image)


def test_an_array_can_stand_for_a_file(noise):
    image, logo = noise(9, 11, 3), noise(2, 3, 3)
    expected = image.copy()
    expected[4:6, 1:4] = logo
    pipeline = gaso.overlay(logo, 1, 4)
    logo[...] = 0
    assert_array_equal(pickle.loads(pickle.dumps(pipeline))(image), expected)


def test_a_shaders_variable_may_be_an_image(noise):
    image, other = noise(9, 11, 3), noise(9, 11, 3)
    assert_array_equal(gaso.expr("texture(t, uv)", t="$t")(image, t=other), other)


def test_a_pipeline_keeps_the_files_as_they_were(noise, shader_file):
    image = noise(9, 11, 3)
    before = gaso.shader(shader_file)
    shader_file.write_text(shader_file.read_text().replace("gain = 1.0", "gain = 0.0"))
    after = gaso.shader(shader_file)
    assert before != after
    assert_array_equal(after(image), image)
    assert_array_equal(before(image), gaso.shader(shader_file, gain=1)(image))


def test_a_list_of_mpv_shaders_is_one_set(noise, tmp_path):
    files = [tmp_path / "save.glsl", tmp_path / "use.glsl"]
    head = "//!HOOK MAIN\n//!BIND HOOKED\n"
    files[0].write_text(head + "//!SAVE A\nvec4 hook() { return 1.0 - HOOKED_texOff(0); }")
    files[1].write_text(head + "//!BIND A\nvec4 hook() { return A_texOff(0); }")
    pipeline = gaso.shader(files)
    files[1].unlink()
    image = noise(6, 8, 3)
    assert_array_equal(pipeline(image), 255 - image)
    assert "use.glsl:1" in pipeline.explain(image)


def test_a_pickle_needs_no_files(noise, shader_file, tmp_path, run_script):
    folder = tmp_path / "look"
    folder.mkdir()
    shutil.move(shader_file, folder)
    gaso.save(noise(9, 11, 3), folder / "other.png")
    (folder / "look.chain").write_text('shader("sharpen.glsl", gain=2)\n| blend("other.png")')
    pipeline = gaso.invert() | gaso.Pipeline.from_file(folder / "look.chain")
    image = noise(9, 11, 3)
    (tmp_path / "job.pickle").write_bytes(pickle.dumps((pipeline, image, pipeline(image))))
    shutil.rmtree(folder)
    assert copy.deepcopy(pipeline) == pipeline
    script = """
        import pickle
        pipeline, image, expected = pickle.load(open("job.pickle", "rb"))
        print((pipeline(image) == expected).all())
    """
    assert run_script(script) == "True"


def test_version_1_of_the_pickle_is_read_and_a_later_one_is_refused():
    def pickled(version):
        state = b"(dVversion\nI%d\nsVsources\n(l(Vinvert\nV\n(dtas" % version
        return b"\x80\x02cgaso\nPipeline\n)\x81" + state + b"b."

    assert pickle.loads(pickled(1)) == gaso.invert()
    with pytest.raises(pickle.UnpicklingError, match="use a newer gaso"):
        pickle.loads(pickled(2))


def test_errors_name_the_users_file(noise, shader_file):
    shader_file.write_text(shader_file.read_text().replace("gain *", "gian *"))
    with pytest.raises(ValueError, match=r"sharpen\.glsl:9") as caught:
        gaso.shader(shader_file)(noise(4, 4))
    assert "/proc" not in str(caught.value)


def test_explain(noise):
    pipeline = gaso.gaussian(2) | gaso.invert()
    text = pipeline.explain(noise(3, 40, 50), layout="chw")
    assert "50x40 rgbp8" in text
    assert "invert" in text
    assert repr(text) == text
    assert "64x48 gray16" in pipeline.explain(width=64, height=48, format="gray16")
    assert "__global__" in pipeline.explain(device="cuda", emit="cuda")
    with pytest.raises(ValueError, match="'ir', 'cuda', 'llvm' or 'glsl'"):
        pipeline.explain(emit="ptx")


def test_a_notebook_shows_each_filter():
    html = (gaso.invert() | gaso.expr("c.r < 0.5 ? 0.0 : 1.0"))._repr_html_()
    assert html.count("<tr>") == 2
    assert "c.r &lt; 0.5" in html
    assert gaso.invert.__doc__.splitlines()[0].split(",")[0][:20] in html


def test_a_type_checker_knows_the_filters(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(
        "import numpy, gaso\n"
        "image = numpy.zeros((4, 4), numpy.uint8)\n"
        "pipeline = gaso.resize(short=2, method='area') | gaso.normalize([0.5], numpy.ones(1))\n"
        "pipeline(image).shape\n"
        "gaso.resize(short=2, method='sinc')\n"
        "pipeline(gaso.load('a.png')).no_such_name\n"
        "pipeline.batch([image]).no_such_name\n"
        "pipeline.batch(['a.png', b'bytes']).no_such_name\n"
        "next(iter(gaso.Loader(['a.png'], pipeline))).images.no_such_name\n"
        "mixed: list[object] = ['a.png', image]\n"
        "pipeline.batch(mixed)\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "user.py"]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in found.splitlines()] == list("56789"), found


def test_only_a_sequence_remembers_earlier_frames(place, noise):
    frames = noise(4, 16, 20, 3) // 16 + 100
    pipeline = gaso.denoise(0.05)
    whole = pipeline(frames)
    assert (whole[3] != pipeline(frames[3])).any()
    assert_array_equal(place.get(pipeline(place.put(frames))), whole)
    step = pipeline.sequence()
    assert_array_equal([place.get(step(place.put(frame))) for frame in frames], whole)
    with pytest.raises(ValueError, match="sequence's first call"):
        step(place.put(frames[0, 2:]))
    step.reset()
    assert_array_equal(place.get(step(place.put(frames[3]))), pipeline(frames[3]))


def test_a_filter_may_give_more_frames_than_it_takes(noise):
    fields = gaso.deinterlace(rate="field")
    assert fields(noise(16, 20)).shape == (2, 16, 20)
    assert fields(noise(3, 16, 20, 3)).shape == (6, 16, 20, 3)


def test_a_chain_file_may_be_utf16(tmp_path):
    (tmp_path / "wide.chain").write_bytes("invert |\r\n flip(x)\r\n".encode("utf-16"))
    assert gaso.Pipeline.from_file(tmp_path / "wide.chain") == gaso.parse("invert | flip(x)")
