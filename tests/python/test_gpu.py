"""Streams, graphs and memory on a GPU. The other files' tests of pixels run there too."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gaso
from gaso import _calls, _plans, _runners

# Two launches, with scratch memory between them.
CHAIN = gaso.gaussian(2) | gaso.box(9, border="wrap")
HALF_A_SECOND = 1_000_000_000  # In cycles.


def test_host_arrays_can_be_sent_to_the_gpu(cuda, noise):
    image, other = noise(40, 50, 3), noise(40, 50, 3)
    assert_array_equal(CHAIN(image[::-1], device="cuda"), CHAIN(image[::-1]), strict=True)
    graph = gaso.parse("blend($other) | output($mixed) | invert")
    result, further = graph(image, other=other, device="cuda")
    assert_array_equal(further["mixed"], graph(image, other=other)[1]["mixed"])
    assert_array_equal(result, 255 - further["mixed"])
    small, images = gaso.resize(width=8, height=8), [image, other[3:]]
    assert_array_equal(small.batch(images, device="cuda"), small.batch(images))


def test_devices_must_agree(torch_cuda):
    image = torch_cuda.zeros(8, 8, device="cuda")
    with pytest.raises(ValueError, match="expected out on cuda:0"):
        CHAIN(image, out=image.cpu())
    with pytest.raises(ValueError, match="expected an array on cpu"):
        CHAIN(image, device="cpu")
    with pytest.raises(ValueError, match="image 1: expected it on cuda:0"):
        CHAIN.batch([image, image.cpu()])
    with pytest.raises(ValueError, match="in host memory"):
        gaso.threshold("$level")(image, level=image[0, 0])


@pytest.mark.parametrize("side_stream", [False, True])
def test_torch_input_still_being_written(torch_cuda, noise, side_stream):
    torch, image = torch_cuda, noise(300, 400, 3)
    late = torch.from_numpy(image).cuda()
    given = torch.zeros_like(late)
    torch.cuda.synchronize()
    stream = torch.cuda.Stream() if side_stream else torch.cuda.current_stream()
    with torch.cuda.stream(stream):
        CHAIN(given)
        torch.cuda._sleep(HALF_A_SECOND)
        given.copy_(late)
        result = CHAIN(given)
        assert not stream.query(), "the call waited"
        given.zero_()
        assert_array_equal(result.cpu().numpy(), CHAIN(image))


def test_cupy_input_still_being_written(cupy, noise):
    image = noise(300, 400, 3)
    source = 'extern "C" __global__ void spin(long long n) {'
    spin = cupy.RawKernel(source + " for (n += clock64(); clock64() < n;); }", "spin")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        late, given = cupy.array(image), cupy.zeros(image.shape, "uint8")
        CHAIN(given)
        spin((1,), (1,), (np.int64(HALF_A_SECOND),))
        given[...] = late
        result = CHAIN(given)
        assert not stream.done, "the call waited"
        assert_array_equal(result.get(), CHAIN(image))


def test_nothing_but_the_kernel_runs(torch_cuda):
    torch = torch_cuda
    image = torch.zeros(2, 3, 100, 131, device="cuda")[:, :, 3:, 5:].permute(0, 2, 3, 1)
    out = gaso.invert()(image)
    allocations = torch.cuda.memory_stats()["allocation.all.allocated"]
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        gaso.invert()(image, out=out)
        torch.cuda.synchronize()
    on_gpu = [event.name for event in profile.events() if event.device_type.name == "CUDA"]
    assert len(on_gpu) == 1, on_gpu
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == allocations


def test_torch_graph_outlives_the_caches(torch_cuda, noise, monkeypatch):
    torch = torch_cuda
    given = torch.zeros(77, 91, 3, dtype=torch.uint8, device="cuda")
    small = gaso.resize(width=9, height=9)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # With no warm-up, so that compiling happens here.
        result = CHAIN(given)
        batch = small.batch([given, given[5:, 7:]])
    monkeypatch.setattr(_plans, "MOST_PLANS", 1)
    monkeypatch.setattr(_runners, "MOST_RUNNERS", 1)
    for size in range(60, 66):
        CHAIN(torch.zeros(size, 91, 3, dtype=torch.uint8, device="cuda"))
        image = noise(77, 91, 3)
        given.copy_(torch.from_numpy(image))
        graph.replay()
        assert_array_equal(result.cpu().numpy(), CHAIN(image))
        assert_array_equal(batch.cpu().numpy(), small.batch([image, image[5:, 7:]]))
    assert len(_calls.shared_runners._in_graphs) == 2
    del graph
    gc.collect()
    for _ in range(1000):
        CHAIN(given).cpu()
    assert not _calls.shared_runners._in_graphs


def test_cupy_graph(cupy, noise):
    image = noise(78, 92, 3)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        given, out = cupy.zeros(image.shape, "uint8"), cupy.zeros(image.shape, "uint8")
        stream.begin_capture()
        CHAIN(given, out=out)
        graph = stream.end_capture()
        given.set(image)
        graph.launch(stream)
        assert_array_equal(out.get(), CHAIN(image))


def test_threads_and_streams_share_a_pipeline(torch_cuda, noise):
    torch = torch_cuda

    def work(index):
        with torch.cuda.stream(streams[index % 2]):
            given = torch.from_numpy(images[index]).cuda()
            return [CHAIN(given) for _ in range(20)][-1].cpu().numpy()

    streams, images = [torch.cuda.Stream() for _ in range(2)], noise(16, 700, 900, 3)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, range(16))), CHAIN(images))


def test_memory_levels_off_when_each_call_has_a_new_size(torch_cuda):
    torch = torch_cuda
    image = torch.zeros(2, 2400, 256, dtype=torch.uint8, device="cuda")

    def free_after(heights):
        for height in heights:
            CHAIN(image[0, :height], out=image[1, :height])
        torch.cuda.synchronize()
        return torch.cuda.mem_get_info()[0]

    assert free_after(range(2400, 1800, -1)) - free_after(range(1800, 400, -1)) < 32 << 20


@pytest.mark.parametrize("starter", ["gaso", "torch"])
def test_cuda_after_a_fork_names_spawn(torch_cuda, run_script, starter):
    script = """
        import multiprocessing, sys, numpy, gaso
        image = numpy.zeros((8, 8), "uint8")

        def work():
            try:
                gaso.invert()(image, device="cuda")
            except gaso.Error as error:
                return gaso.invert()(image).min(), "spawn" in str(error)

        if sys.argv[1] == "gaso":
            gaso.invert()(image, device="cuda")
        else:
            __import__("torch").zeros(1, device="cuda")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.apply(work))
    """
    assert run_script(script, starter) == "255 True"


def test_a_fork_knows_that_auto_started_cuda(cuda, run_script, tmp_path):
    script = """
        import multiprocessing, sys, gaso

        def work():
            try:
                gaso.devices()
            except gaso.Error as error:
                return "multiprocessing_context" in str(error)

        gaso.run("noise:4096x4096:rgb8", sys.argv[1], " | ".join(["bilateral(8, 0.1)"] * 4))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(work))
    """
    assert run_script(script, str(tmp_path / "out.npy")) == "True"


def test_a_clean_exit_after_profiling(torch_cuda, run_script):
    script = """
        import torch, gaso
        image = gaso.invert()(torch.zeros(8, 8, device="cuda"))
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
            print(int(gaso.invert()(image).sum()))
    """
    assert run_script(script) == "0"
