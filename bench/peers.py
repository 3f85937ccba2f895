"""Runs other libraries, each in a process of its own, so that one's crash spares the rest.

A peer is a module with VERSION, TASKS (from a task's name to a function that takes the input as a
NumPy array and returns a Work), time(work), and to_numpy(what a Work returns). Importing it raises
ImportError if the library is absent.
"""

import importlib
import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import peer_check
from rows import ROWS

MODULES = {
    "cpu": {"OpenCV": "peer_opencv", "Pillow": "peer_pillow", "Halide": "peer_halide"},
    "cuda": {
        "NPP": "peer_npp",
        "CuPy": "peer_cupy",
        "torch.compile": "peer_torch",
        "CV-CUDA": "peer_cvcuda",
    },
}


def _serve(parent: Connection, module: str, tasks: list[str], device: str) -> None:
    os.dup2(2, 1)  # Whatever a library prints stays out of the table.
    if index := device.partition(":")[2]:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(index)] if visible else index

    def attempt(what: str, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except ImportError as error:
            parent.send(("problem", f"absent ({error})"))
        except Exception as error:
            parent.send(("problem", f"{what} failed ({' '.join(repr(error).split())[:200]})"))
        return None

    def warmed_up(task: str) -> Any:
        row = next(row for row in ROWS if row.task == task)
        image = peer_check.input_for(row, row.size(device))
        work = peer.TASKS[task](image)
        peer_check.check(row, image, peer.to_numpy(work()))
        peer.time(work)
        return work

    works = {}
    if peer := attempt("loading", importlib.import_module, module):
        parent.send(("version", peer.VERSION))
        works = {task: attempt(task, warmed_up, task) for task in tasks if task in peer.TASKS}
    parent.send(("done", None))
    parent.recv()
    for task, work in works.items():
        if work and (ms := attempt(task, peer.time, work)):
            parent.send(("time", {task: ms}))
    parent.send(("done", None))


class Peer:
    """Starts loading and compiling at once, but times nothing until it is asked to."""

    def __init__(self, name: str, module: str, tasks: list[str], device: str) -> None:
        self.name = name
        self.version = ""
        self.times: dict[str, float] = {}
        self.problems: list[str] = []
        context = multiprocessing.get_context("spawn")
        self._child, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, module, tasks, device))
        self._process.start()
        theirs.close()

    def wait(self, patience: float) -> None:
        try:
            while self._child.poll(patience):
                match self._child.recv():
                    case "version", version:
                        self.version = version
                    case "time", times:
                        self.times |= times
                    case "problem", problem:
                        self.problems.append(problem)
                    case _:
                        return
            self.problems.append(f"stopped after {patience:g} s of silence")
        except (EOFError, OSError):
            self.problems.append("crashed")
        self.stop()

    def time(self, patience: float) -> None:
        if self._process.is_alive():
            self._child.send("time")
            self.wait(patience)
        self.stop()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
