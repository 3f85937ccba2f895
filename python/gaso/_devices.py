"""Where pipelines run, and what a fork or the interpreter's exit means for that."""

import atexit
import contextlib
import functools
import operator
import os
import sys
from typing import NamedTuple

from gaso import _native

CPU = -1  # CUDA's GPUs are numbered from 0.
GL = -2


class Device(NamedTuple):
    """A place where pipelines run."""

    name: str
    description: str
    problem: str  # Why it cannot be used; empty if it can.


class _Cuda:
    lost = False


def devices() -> list[Device]:
    """Lists the CPU, every CUDA GPU or why there is none, and gl. Starts CUDA and OpenGL."""
    check_cuda()
    return [Device(*entry) for entry in _native.devices()]


def set_threads(count: int | None) -> None:
    """Limits the threads that each call uses on the CPU. None allows one for each core."""
    if count is not None and not 1 <= operator.index(count) < 2**31:
        raise ValueError(f"expected at least 1 thread, or None for every core, but got {count}")
    _native.limit_threads(operator.index(count or 0))


@functools.lru_cache(maxsize=64)
def _number_of_name(name: str) -> int:
    return _native.device_number(name)


def _current_gpu() -> int:
    """As PyTorch or CuPy has been told, if either is in use."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    with contextlib.suppress(RuntimeError):  # There is no driver, which the call will report.
        if cupy is not None:
            return int(cupy.cuda.runtime.getDevice())
    return 0


def number_of(device: object) -> int:
    """Reads a name, a `Device` or a `torch.device`."""
    if isinstance(device, Device):
        device = device.name
    if not isinstance(device, str) and type(device).__name__ != "device":
        raise TypeError(
            f"expected the device as 'cpu', 'cuda', 'cuda:N' or 'gl', but got {device!r}"
        )
    return _current_gpu() if str(device) == "cuda" else _number_of_name(str(device))


def name_of(number: int) -> str:
    return {CPU: "cpu", GL: "gl"}.get(number, f"cuda:{number}")


def is_cuda(number: int) -> bool:
    return number >= 0


def check_cuda() -> None:
    if _Cuda.lost:
        raise _native.Error(
            "CUDA cannot be used in a process forked from one that had started it; start workers "
            "with 'spawn', as in DataLoader(..., multiprocessing_context='spawn'), "
            "or run on the CPU"
        )


def _start_as_child() -> None:
    _native.resume_work()
    _Cuda.lost = _native.has_started_cuda()
    # Forked workers come several at a time, and would fight over the cores.
    _native.limit_threads(1)


os.register_at_fork(
    before=_native.pause_work, after_in_parent=_native.resume_work, after_in_child=_start_as_child
)
atexit.register(_native.pause_work)
