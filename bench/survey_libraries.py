"""Times the survey's rows through other libraries and gaso's Python package.

A peer is a module with these names:

FILTERS   For a filter's name, the ways to do it. Each takes an image and the filter's arguments,
          and returns a Work, or raises NotImplementedError. For YUV the name starts with the
          format, as in "nv12 convert".
STACKED   The filters that may take a batch as one tall image, which saves calls.
VERSION, upload(array), to_numpy(array) and time(work)
"""

import ast
import contextlib
import importlib
import inspect
import itertools
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from peer_check import LEAST_CORRELATION, correlation
from reference import Array
from survey_programs import Case
from survey_rows import CHANCE
from timers import Work, time_on_cpu

PYTHON = "Python"
ONE_CORE = "fast_image_resize"
PEERS = {
    "cpu": {"OpenCV": "survey_opencv", ONE_CORE: "survey_resizer"},
    "cuda": {"NPP": "survey_npp", "CuPy": "survey_cupy"},
}
PATIENCE_S = 120


class Step(NamedTuple):
    name: str
    arguments: list[Any]
    options: dict[str, Any]


class Outcome(NamedTuple):
    ms: float = 0
    problem: str = ""


def steps_of(chain: str) -> list[Step]:
    """Most chains are expressions of Python too. The others have no steps."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return {"true": True, "false": False}.get(node.id, node.id)
        return ast.literal_eval(node)

    def steps(node: ast.expr) -> list[Step]:
        if isinstance(node, ast.BinOp):
            return steps(node.left) + steps(node.right)
        if isinstance(node, ast.Call):
            options = {str(word.arg): value(word.value) for word in node.keywords}
            return [Step(value(node.func), [*map(value, node.args)], options)]
        return [Step(value(node), [], {})]

    try:
        return steps(ast.parse(chain, mode="eval").body)
    except (SyntaxError, ValueError):
        return []


def _ways(peer: Any, case: Case) -> list[tuple[Callable[..., Work], ...]]:
    """Each is a function for each step."""
    choices: list[list[Callable[..., Work]]] = []
    prefix = "" if case.row.format.startswith(("gray", "rgb")) else f"{case.row.format} "
    for step in steps_of(case.chain):
        choices.append([])
        for function in peer.FILTERS.get(prefix + step.name, []):
            with contextlib.suppress(TypeError):
                inspect.signature(function).bind(None, *step.arguments, **step.options)
                choices[-1].append(function)
    return list(itertools.product(*choices)) if choices else []


def _chained(way: Sequence[Callable[..., Work]], steps: list[Step], image: Any) -> list[Work]:
    works = []
    for function, step in zip(way, steps, strict=True):
        works.append(function(image, *step.arguments, **step.options))
        image = works[-1]()
    return works


def _on_host(peer: Any, result: Any) -> Array:
    if isinstance(result, list | tuple):
        return np.array([_on_host(peer, part) for part in result], np.float64).squeeze()
    return np.asarray(peer.to_numpy(result))


def _difference(given: Array, expected: Array, made: Array) -> str:
    """Peers round, scale and treat borders in their own ways, so only the middle is compared."""
    expected, made = expected.squeeze(), made.squeeze()
    if made.shape != expected.shape:
        return f"its result's shape is {made.shape}, not {expected.shape}"
    middle = tuple(slice(n // 8, n - n // 8, 1 + n // 700) for n in expected.shape)
    wanted, got = expected[middle].astype(np.float64), made[middle].astype(np.float64)
    if np.sqrt(np.mean((wanted - got) ** 2)) <= (1e-4 if expected.dtype.kind == "f" else 1.5):
        return ""
    if (likeness := correlation(got, wanted)) < LEAST_CORRELATION:
        return f"its result's correlation with gaso's is only {likeness:.2f}"
    if (given.shape, given.dtype) == (expected.shape, expected.dtype):
        change = correlation(got - given[middle], wanted - given[middle])
        if change < 0.5:
            return f"what it changes has a correlation with gaso's of only {change:.2f}"
    return ""


def _time_way(peer: Any, way: Sequence[Callable[..., Work]], case: Case) -> Outcome:
    steps, frames = steps_of(case.chain), case.size.frames
    given, expected = np.load(case.input_file), np.load(case.result_file)
    is_tall = frames > 1 and all(function in peer.STACKED for function in way)
    images = [np.concatenate([given] * frames)] if is_tall else [given] * frames
    if is_tall and steps[0].name == "resize":
        steps[0].arguments[1] *= frames
    chains = [_chained(way, steps, peer.upload(image)) for image in images]
    result: Any = chains[0][-1]()
    made = _on_host(peer, result[: len(expected)] if is_tall else result)
    ms = peer.time(lambda: [work() for chain in chains for work in chain])
    if difference := _difference(given, expected, made):
        return Outcome(problem=f"{difference}, so its {ms:.3g} ms do not count")
    return Outcome(ms)


def _time_peer(module: str, case: Case) -> Outcome:
    peer = importlib.import_module(module)
    outcomes = []
    for way in _ways(peer, case):
        try:
            outcomes.append(_time_way(peer, way, case))
        except NotImplementedError:
            continue
        except Exception as error:
            outcomes.append(Outcome(problem=repr(error)))
    return min(outcomes, key=lambda outcome: (not outcome.ms, outcome.ms), default=Outcome())


def _time_python(device: str, case: Case) -> Outcome:
    import gaso

    upload, to_numpy, time = np.asarray, np.asarray, time_on_cpu
    if device != "cpu":
        import survey_cupy

        upload, to_numpy, time = survey_cupy.upload, survey_cupy.to_numpy, survey_cupy.time
    batch = upload(np.stack([np.load(case.input_file)] * case.size.frames))
    pipeline: Any = gaso.parse(case.chain)
    options: dict[str, object] = {"format": case.row.format}
    options |= {"layout": "nhw"} if batch.ndim == 3 else {}
    result = pipeline(batch, **options)
    if isinstance(result, tuple):
        result = result[0]
    if to_numpy(result[0]).tobytes() != np.load(case.result_file).tobytes():
        return Outcome(problem="its pixels differ from those of C++")
    return Outcome(time(lambda: pipeline(batch, out=result, **options)))


def _version(module: str) -> str:
    library = importlib.import_module(module)
    return str(getattr(library, "VERSION", None) or library.__version__)


def _has(module: str, cases: list[Case]) -> list[bool]:
    return [bool(_ways(importlib.import_module(module), case)) for case in cases]


def _prepare(device: str) -> None:
    os.dup2(2, 1)  # Whatever a library prints stays out of the table.
    if index := device.partition(":")[2]:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(index)] if visible else index


def _in_folder(folder: str, function: Callable[..., Any], *arguments: object) -> Any:
    os.chdir(folder)
    signal.alarm(PATIENCE_S)
    try:
        return function(*arguments)
    finally:
        signal.alarm(0)


class Library:
    """Runs in a process of its own, which is replaced after a failure that may have spoilt it."""

    def __init__(self, name: str, module: str, device: str) -> None:
        self.name, self._module, self._device = name, module, device
        self._process: ProcessPoolExecutor | None = None
        try:
            self.version, self.is_present = self._call("/", _version, module), True
        except Exception as error:
            self.version, self.is_present = f"absent ({error})", False

    def among(self, cases: list[Case]) -> list[Case]:
        """Those that it may have, to judge by their chains."""
        if not self.is_present:
            return []
        if self.name == PYTHON:  # A plain call takes no seed, so its draws cannot be checked.
            return [case for case in cases if case.row not in CHANCE]
        return list(itertools.compress(cases, self._call("/", _has, self._module, cases)))

    def time(self, case: Case) -> None:
        job = (_time_python, self._device) if self.name == PYTHON else (_time_peer, self._module)
        try:
            outcome = self._call(str(case.stem.parent), *job, case)
        except Exception as error:
            outcome = Outcome(problem=repr(error))
        if outcome.ms:
            case.others[self.name] = outcome.ms
        elif outcome.problem:
            case.problems[self.name] = " ".join(outcome.problem.split())[:200]
            if "correlation" not in outcome.problem:
                self.close()

    def close(self) -> None:
        if self._process:
            self._process.shutdown()
        self._process = None

    def _call(self, folder: str, *job: Any) -> Any:
        spawning = multiprocessing.get_context("spawn")
        self._process = self._process or ProcessPoolExecutor(1, spawning, _prepare, (self._device,))
        return self._process.submit(_in_folder, folder, *job).result()
