"""Threads, forks, workers, the interpreter's exit, and memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gaso
from gaso import _calls, _plans, _runners


def test_threads_share_a_pipeline(noise):
    pipeline = gaso.gaussian(3) | gaso.transpose() | gaso.median(3)
    images = [noise(150, 200 + index % 3, 3) for index in range(24)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(pipeline, images))
    for result, image in zip(results, images, strict=True):
        assert_array_equal(result, pipeline(image))


def test_other_threads_run_during_a_call():
    """Only a thread that runs meanwhile can see the result partly written."""
    image = np.full((2000, 2000), 255, np.uint8)
    out = np.zeros_like(image)
    pipeline, stop, seen = gaso.median(5), threading.Event(), threading.Event()

    def watch():
        while not stop.is_set():
            # The start is read first, and cleared first.
            if out[0, 0] and not out[-1, -1]:
                seen.set()

    watcher = threading.Thread(target=watch)
    watcher.start()
    for _ in range(200):
        out[0, 0] = 0
        out[-1, -1] = 0
        pipeline(image, out=out)
        if seen.is_set():
            break
    stop.set()
    watcher.join()
    assert seen.is_set()


def test_import_is_light_and_host_arrays_start_no_cuda(run_script):
    script = """
        import sys, gaso
        print([name for name in ("numpy", "torch", "PIL", "ray", "dask") if name in sys.modules])
        import numpy
        gaso.gaussian(2)(numpy.zeros((3000, 3000), "uint8"))
        maps = open("/proc/self/maps").read()
        print([name for name in ("libcuda", "libnvrtc", "libLLVM", "libav") if name in maps])
    """
    assert run_script(script) == "[]\n[]"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_after_the_parent_has_run(run_script, shader_file, method):
    script = """
        import multiprocessing, sys, threading
        import numpy, gaso

        def work(pipeline, image):
            return pipeline(image), gaso.box(5)(image)

        def stay_busy():
            for size in range(100, 10_000):
                gaso.box(3)(numpy.zeros((300, size), "uint8"))

        if __name__ == "__main__":
            image = numpy.random.default_rng(0).integers(0, 256, (500, 600, 3), "uint8")
            pipeline = gaso.shader("sharpen.glsl")
            expected = pipeline(image)
            threading.Thread(target=stay_busy, daemon=True).start()
            with multiprocessing.get_context(sys.argv[1]).Pool(2, maxtasksperchild=1) as pool:
                results = pool.starmap(work, [(pipeline, image)] * 3, chunksize=1)
            print((numpy.array(results) == [expected, gaso.box(5)(image)]).all())
    """
    assert run_script(script, method) == "True"


def test_a_forked_child_can_exit_in_the_ordinary_way(run_script):
    script = """
        import os, sys, numpy, gaso
        image = numpy.zeros((1000, 1000), "uint8")
        gaso.invert()(image)
        if os.fork() == 0:
            gaso.set_threads(None)
            sys.exit(int(gaso.invert()(image).min()) - 248)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_script(script) == "7"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader(run_script, shader_file, method):
    pytest.importorskip("torch")
    script = """
        import sys, torch, gaso

        if __name__ == "__main__":
            images = [torch.randint(256, (300 + n, 400 - n, 3)).byte() for n in range(6)]
            prepare = gaso.resize(width=256, height=256) | gaso.shader("sharpen.glsl")
            expected = prepare.batch(images)
            loader = torch.utils.data.DataLoader(
                images, 2, num_workers=2, collate_fn=prepare.batch,
                multiprocessing_context=sys.argv[1],
            )
            print(torch.equal(torch.cat(list(loader)), expected))
    """
    assert run_script(script, method) == "True"


def test_the_caches_are_bounded(monkeypatch):
    monkeypatch.setattr(_plans, "MOST_PLANS", 3)
    monkeypatch.setattr(_runners, "MOST_RUNNERS", 5)
    for size in range(10, 20):
        assert gaso.invert()(np.zeros((7, size), np.uint8)).min() == 255
        assert gaso.pad(size, 0, 0, 0)(np.zeros((7, 9), np.uint8)).shape == (7, 9 + size)
    assert len(_plans._plans) == 3
    assert len(_calls.shared_runners._idle) == 5


def test_idle_scratch_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(_runners, "MOST_SCRATCH_BYTES", 100_000)
    pipeline = gaso.median(5) | gaso.box(9, border="wrap")
    for size in range(100, 110):
        pipeline(np.zeros((size, 100), np.uint8))
    idle = _calls.shared_runners._idle.values()
    assert 0 < sum(runner.scratch_bytes for runners in idle for runner in runners) <= 100_000


def test_memory_levels_off_when_each_call_has_a_new_size(run_script):
    script = """
        import numpy, gaso

        def resident_after(heights):
            for height in heights:
                gaso.invert()(numpy.zeros((height, 16), "uint8"))
            return int(open("/proc/self/statm").read().split()[1]) * 4096

        early = resident_after(range(16, 600))
        print(resident_after(range(600, 2000)) - early)
    """
    assert int(run_script(script)) < 8 << 20
