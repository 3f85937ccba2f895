"""Times networks from ONNX files and mpv shaders beside other ways to run them.

On the CPU the peers are ONNX Runtime and OpenVINO, in f32 on the same threads. On CUDA they are
PyTorch with cuDNN, torch.compile and TensorRT, in f16. A peer that is not installed is left out.
Without files it makes models of the usual shapes, with random weights.
"""

import argparse
import functools
import math
import multiprocessing
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import gaso
import network_models
import network_peers
from timers import THREADS, Work, time_on_cpu, time_on_gpu

MOST_ERROR = 1e-4  # Between results in f32, as a share of the largest.
LEAST_DB = 55  # Of fast=true, against the exact result.
LEAST_DB_OF_PEER = 40  # A peer rounds its sums to f16 more often.

Peer = Callable[[onnx.ModelProto, Any], Work]


@dataclass
class Case:
    path: Path
    channels: int
    model: onnx.ModelProto | None  # What the peers run.

    @property
    def is_shader(self) -> bool:
        return self.path.suffix != ".onnx"

    def pipeline(self, fast: bool) -> gaso.Pipeline:
        call = f'shader("{self.path}", scale=2' if self.is_shader else f'network("{self.path}"'
        return gaso.parse(f"{call}, fast={str(fast).lower()})")


def case_of(path: Path) -> Case:
    if path.suffix == ".onnx":
        model = onnx.load(path)
        return Case(path, network_peers.layout_of(model)[0], model)
    channels = 1 if re.search(r"^//!HOOK LUMA", path.read_text(), re.MULTILINE) else 3
    shape = re.fullmatch(r"ArtCNN_C(\d+)F(\d+)(_D[NS])?", path.stem)
    return Case(
        path, channels, network_models.artcnn(int(shape[2]), int(shape[1])) if shape else None
    )


def picture(photo: Path, size: str, channels: int) -> Any:
    """Mirrored copies fill the size, so that its detail stays as fine as it was."""
    width, height = map(int, size.split("x"))
    image = np.atleast_3d(gaso.load(photo, format="gray32f" if channels == 1 else "rgb32f"))
    more = [(0, max(height - image.shape[0], 0)), (0, max(width - image.shape[1], 0)), (0, 0)]
    return np.pad(np.asarray(image), more, "symmetric")[:height, :width].copy()


def first_call_seconds(case: Case, image: Any, device: str, fast: bool) -> float:
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(GASO_CACHE_DIR=cache, CUDA_CACHE_DISABLE="1")
        gaso.parse("invert")(image, device=device)  # Starts the device and loads its compiler.
        pipeline, stamps = case.pipeline(fast), [time.perf_counter()]
        for _ in range(2):
            pipeline(image, device=device)
            stamps.append(time.perf_counter())
    return 2 * stamps[1] - stamps[0] - stamps[2]


def compile_seconds(case: Case, image: Any, device: str, fast: bool) -> float:
    """What a first call takes beyond a second, in a new process with an empty cache."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(first_call_seconds, case, image, device, fast).result()


def decibels(one: Any, other: Any) -> float:
    error = float((one.float() - other.float()).square().mean())
    return math.inf if error == 0 else -10 * math.log10(error)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.has_failed = False

    def row(self, name: str, is_right: bool, timer: Callable[[], float], note: str) -> float:
        """A wrong result is not timed."""
        self.has_failed |= not is_right
        ms = timer() if is_right else math.inf
        print(f"  {name:16}{f'{ms:.3f} ms' if is_right else 'FAILED':>14}   {note}", flush=True)
        return ms

    def compiling(self, case: Case, image: Any, device: str, fast: bool) -> str:
        if self.options.skip_compile_times:
            return ""
        return f"compiles in {compile_seconds(case, image, device, fast):.2f} s"

    def start(self, name: str, peer: Peer, case: Case, image: Any) -> Work | None:
        try:
            return peer(case.model, image) if case.model else None
        except (ImportError, NotImplementedError) as error:
            print(f"  {name:16}{'left out':>14}   {error}")
            return None

    def on_cpu(self, case: Case) -> None:
        image = picture(self.options.photo, self.options.cpu_size, case.channels)
        print(f"\n{case.path.name} from {self.options.cpu_size}, on {THREADS} threads")
        planes = image.transpose(2, 0, 1)[None].copy()
        pipeline = case.pipeline(fast=False)
        ours = np.asarray(pipeline(image))
        works: dict[str, Work] = {"gaso": lambda: pipeline(image, out=ours)}
        notes = {"gaso": (True, self.compiling(case, image, "cpu", False))}
        peers: dict[str, Peer] = {
            "ONNX Runtime": network_peers.onnx_runtime,
            "OpenVINO": network_peers.openvino,
        }
        for name, peer in peers.items():
            if work := self.start(name, peer, case, planes):
                works[name], notes[name] = work, (True, "the same shape, with other weights")
                if not case.is_shader:
                    theirs = np.asarray(work())[0].transpose(1, 2, 0)
                    error = np.abs(theirs - ours).max() / max(np.abs(theirs).max(), 1)
                    notes[name] = (error <= MOST_ERROR, f"differs by {error:.1e}")
        if not all(is_right for is_right, _ in notes.values()):
            notes["gaso"] = (False, "it disagrees with a peer")
        # They take turns, with a pause in which the last one's threads stop spinning.
        best = dict.fromkeys(works, math.inf)
        for name in [name for name in works if notes[name][0]] * self.options.rounds:
            time.sleep(0.1)
            best[name] = min(best[name], time_on_cpu(works[name]))
        for name, (is_right, note) in notes.items():
            ratio = (
                "" if name == "gaso" else f"; gaso is {best[name] / best['gaso']:.2f} times as fast"
            )
            self.row(name, is_right, functools.partial(best.__getitem__, name), note + ratio)

    def beside_torch(self, case: Case) -> None:
        import torch

        device = self.options.torch_device
        torch.backends.cudnn.benchmark = True
        torch.set_grad_enabled(False)
        host = picture(self.options.photo, self.options.size, case.channels).astype(np.float16)
        image = torch.from_numpy(host).to(device)
        card = torch.cuda.get_device_name() if device == "cuda" else device
        print(f"\n{case.path.name} from {self.options.size}, in and out as f16, on {card}")

        def timed(work: Work) -> float:
            if device == "cpu":
                return time_on_cpu(work)
            event = functools.partial(torch.cuda.Event, enable_timing=True)
            rounds = range(self.options.rounds)
            return min(time_on_gpu(work, event, torch.cuda.Event.elapsed_time) for _ in rounds)

        def row(name: str, is_right: bool, work: Work, note: str) -> float:
            return self.row(name, is_right, lambda: timed(work), note)

        slow, quick = case.pipeline(fast=False), case.pipeline(fast=True)
        exact, fast = slow(image), quick(image)
        db = decibels(fast, exact)
        note = f"{db:.1f} dB from exact; {self.compiling(case, host, device, True)}"
        ours = row("gaso, fast", db >= LEAST_DB, lambda: quick(image, out=fast), note)
        note = self.compiling(case, host, device, False)
        row("gaso, exact", True, lambda: slow(image, out=exact), note)

        peers: dict[str, Peer] = {"PyTorch, eager": network_peers.torch_eager}
        for mode in self.options.compile_modes.split(","):
            name = "torch.compile" if mode == "default" else mode
            peers[name] = functools.partial(network_peers.torch_compiled, mode=mode)
        peers["TensorRT"] = network_peers.tensorrt
        planes = image[None].permute(0, 3, 1, 2)
        if case.is_shader and case.model:  # The peers have other weights, and so another result.
            wanted = network_peers.torch_eager(case.model, planes.float())()
        else:
            wanted = exact[None].permute(0, 3, 1, 2)
        times = {}
        for name, peer in peers.items():
            if work := self.start(name, peer, case, planes):
                db = decibels(work(), wanted)
                times[name] = row(name, db >= LEAST_DB_OF_PEER, work, f"{db:.1f} dB from exact")
        if times:
            best = min(times, key=times.__getitem__)
            print(f"  gaso is {times[best] / ours:.2f} times as fast as {best}, the best peer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("files", nargs="*", type=Path, help="ONNX models, and shaders that double")
    parser.add_argument("--photo", type=Path, required=True)
    parser.add_argument("--size", default="1920x1080", help="of the input for `cuda`")
    parser.add_argument("--cpu-size", default="640x360", help="of the input for `cpu`")
    parser.add_argument("--rounds", type=int, default=3, help="the best of them counts")
    parser.add_argument("--compile-modes", default="default", help="torch.compile's, with commas")
    parser.add_argument("--torch-device", default="cuda", help="cpu tries `cuda` without a GPU")
    parser.add_argument("--skip-compile-times", action="store_true")
    options = parser.parse_intermixed_args()
    gaso.set_threads(THREADS)
    bench = Bench(options)
    with tempfile.TemporaryDirectory() as folder:
        files = list(options.files)
        for name, make in () if files else network_models.USUAL.items():
            files.append(Path(folder, f"{name}.onnx"))
            onnx.save(make(), files[-1])
        for case in map(case_of, files):
            (bench.on_cpu if options.device == "cpu" else bench.beside_torch)(case)
    sys.exit(bench.has_failed)


if __name__ == "__main__":
    main()
