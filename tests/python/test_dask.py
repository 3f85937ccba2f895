import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gaso

da = pytest.importorskip("dask.array")


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    # The scheduler and workers serve HTTP even without a dashboard.
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(**options, **quiet) as cluster, cluster.get_client() as client:
        yield client


def test_a_cluster_gives_the_pixels_of_one_call(client, noise, shader_file):
    pipeline = gaso.gaussian(2) | gaso.shader(shader_file, gain="$gain") | gaso.median(3)
    shader_file.unlink()
    image = noise(100, 130, 3)
    result = gaso.dask.map(pipeline, da.from_array(image, (37, 50, 1)), gain=2)
    assert result.numblocks == (3, 3, 1)
    assert_array_equal(client.compute(result).result(), pipeline(image, gain=2), strict=True)


@pytest.mark.parametrize(
    ("chain", "shape", "chunks", "layout"),
    [
        ("invert", (30, 40), 16, None),
        ("gaussian(3, border=reflect101) | sobel(x)", (41, 43), 4, None),
        ("box(5, border=zero) | erode(3) | convert(gray8)", (30, 41, 3), 20, None),
        ("convolve([[1, 0, 0, 0, 0]], border=symmetric) | convert(rgb8)", (9, 41), 10, None),
        ("unsharp(1) | cast(f32) | planar", (3, 30, 40, 3), (2, 16, 16, 2), None),
        ("bilateral(2, 0.2) | convert(rgba8)", (3, 30, 40), (1, 16, 16), "chw"),
        ("box(9)", (2, 3, 70), (1, 1, 20), "nhw"),
        ("box(21) | dilate(13)", (150, 170), 59, None),
        ("cast(f32) | gamma(2.2) | box(61)", (700, 40), (230, 40), None),
        ("cast(u16) | gamma(2.2) | dither(3)", (70, 90), 23, None),
        ("open(9, shape=disk) | median(9)", (50, 60), 25, None),
    ],
)
def test_chunk_borders_do_not_show(noise, chain, shape, chunks, layout):
    image, pipeline = noise(*shape), gaso.parse(chain)
    result = gaso.dask.map(pipeline, da.from_array(image, chunks), layout=layout)
    expected = pipeline(image, layout=layout)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert result.npartitions > 1
    assert_array_equal(result.compute(scheduler="threads"), expected, strict=True)


def test_only_the_chunks_that_are_needed_are_made():
    terabyte = da.ones((1 << 20, 1 << 20), dtype="uint8", chunks=((64, 64, (1 << 20) - 128),) * 2)
    result = gaso.dask.map(gaso.box(3) | gaso.invert(), terabyte)
    assert (result[:64, :64].compute(scheduler="synchronous") == 254).all()


@pytest.mark.parametrize(
    "chain",
    [
        *["resize(scale=2)", "resize(40, 40)", "crop(0, 0, 40, 40)", "transpose", "flip(x)"],
        *["flip(y)", "box(3, border=wrap)", "rotate(5, expand=false)", "equalize", "clahe"],
        *['expr("c * uv.x")', 'expr("c * gl_FragCoord.y")', 'overlay("logo.png", 1, 1)'],
        *["invert | output($more)", "threshold(otsu)", "denoise(0.1)", "canny(0.1, 0.2)"],
    ],
)
def test_what_cannot_be_chunked_is_refused(chain, noise, tmp_path):
    gaso.save(noise(4, 4), tmp_path / "logo.png")
    pipeline = gaso.parse(chain, folder=tmp_path)
    with pytest.raises(ValueError, match="cannot be run in chunks"):
        gaso.dask.map(pipeline, da.zeros((40, 40), dtype="uint16", chunks=20))


def test_wrong_arrays_are_refused_at_once():
    with pytest.raises(TypeError, match="but got float64"):
        gaso.dask.map(gaso.invert(), da.zeros((8, 8)))
    with pytest.raises(ValueError, match="1 to 4 channels"):
        gaso.dask.map(gaso.invert(), da.zeros((8, 8, 9), dtype="uint8"))
    with pytest.raises(TypeError, match="Dask array"):
        gaso.dask.map(gaso.invert(), np.zeros((8, 8), "uint8"))
