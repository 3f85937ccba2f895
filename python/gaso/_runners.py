"""Where calls get their runners, which own scratch memory and serve one stream each."""

import contextlib
import threading
from collections.abc import Hashable

from gaso import _native, _plans
from gaso._recent import Recent

MOST_RUNNERS = 512
MOST_SCRATCH_BYTES = 1 << 30
_PER_THREAD_STREAM = 2  # CUDA's one handle for a different stream on each thread.


class Runners:
    """Lends each call a runner of its own. None remembers earlier frames."""

    remembers = False

    def plan_for(self, request: _plans.Request, source: _native.View) -> _plans.Plan:
        return _plans.for_view(request, source)

    def __init__(self) -> None:
        self._idle: Recent[list[_native.Runner]] = Recent()
        self._in_graphs: dict[_native.Runner, None] = {}

    def take(
        self, program: _native.Program, stream: int
    ) -> tuple[_native.Runner, list[_native.Runner]]:
        """Returns a runner, and the list to append it to after the call."""
        if stream and program.is_capturing(stream):
            # A graph may be replayed at any time, so nothing else can share its memory.
            runner = program.runner(stream)
            self._in_graphs[runner] = None
            return runner, []
        if self._in_graphs:
            self._release_one_graph()
        key = (program.plan, stream, stream == _PER_THREAD_STREAM and threading.get_ident())
        idle = self._idle.use(key)
        if idle is None:
            self._make_room(program.scratch_bytes or program.is_general)
            idle = self._idle.add(key, [], MOST_RUNNERS)
        try:
            return idle.pop(), idle
        except IndexError:
            pass  # An error in making a runner should not be shown as following from this one.
        return program.runner(stream), idle

    def _release_one_graph(self) -> None:
        """Looks at each in turn, one for each call."""
        with contextlib.suppress(KeyError, RuntimeError, StopIteration):
            runner = next(iter(self._in_graphs))
            del self._in_graphs[runner]
            if runner.serves_a_graph:
                self._in_graphs[runner] = None

    def _make_room(self, wanted: int) -> None:
        if not wanted:
            return
        listed = list(self._idle.items())
        entries = [(key, sum(runner.scratch_bytes for runner in idle)) for key, idle in listed]
        held = sum(size for _, size in entries)
        for key, size in entries:
            if size and held + wanted > MOST_SCRATCH_BYTES:
                self._idle.pop(key, None)
                held -= size


class OneRunner(Runners):
    """Keeps one runner, and with it the frames that it has seen."""

    remembers = True

    def __init__(self) -> None:
        self._plan: tuple[Hashable, _plans.Plan] | None = None
        self._runner: tuple[int, _native.Runner] | None = None

    def plan_for(self, request: _plans.Request, source: _native.View) -> _plans.Plan:
        key = request.key(source)
        if self._plan is None:
            self._plan = key, _plans.for_view(request, source)
        if self._plan[0] != key:
            raise ValueError(
                "expected the shape, type and device of the sequence's first call; "
                "call reset() to start anew"
            )
        return self._plan[1]

    def take(
        self, program: _native.Program, stream: int
    ) -> tuple[_native.Runner, list[_native.Runner]]:
        if stream and program.is_capturing(stream):
            raise ValueError("a sequence cannot be captured in a CUDA graph")
        if self._runner is None:
            self._runner = stream, program.runner(stream)
        if self._runner[0] != stream:
            raise ValueError("expected the CUDA stream of the sequence's first call")
        return self._runner[1], []
