"""Frames that follow each other in time, through any chain."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gaso import _calls, _devices, _native, _plans, _views
from gaso._calls import Call
from gaso._chain import Chain
from gaso._io import loaded
from gaso._libraries import library_of

if TYPE_CHECKING:
    from fractions import Fraction

DEFAULT_RATE = 25


def rate_of(rate: float | Fraction) -> tuple[int, int]:
    from fractions import Fraction

    if not 0.001 <= rate <= 100_000:
        raise ValueError(f"expected a rate above 0 frames a second, but got {rate}")
    # Television's rates are known by their roundings.
    if isinstance(rate, float) and round(rate, 2) in (23.98, 29.97, 59.94):
        return math.ceil(rate) * 1000, 1001
    return Fraction(rate).limit_denominator(10_000).as_integer_ratio()


def wait_for_library(call: Call) -> None:
    """Streams and files do their work apart from the array library's current stream."""
    if call.home != _devices.CPU:
        _native.wait_for_stream(call.home, call.stream)


class FrameStream:
    """What `Pipeline.stream` returns: it takes frames in order, and gives the results."""

    __module__ = "gaso"

    def __init__(
        self, chain: Chain, rate: float | Fraction, device: object, source: str | os.PathLike[str]
    ) -> None:
        self._chain, self._rate, self._device = chain, rate_of(rate), device
        self._source = os.fsdecode(source)
        self._lock = threading.Lock()
        self._started: tuple[_native.Stream, Call, _native.View] | None = None

    def push(
        self,
        frames: Any,
        /,
        *,
        times: Sequence[float] | None = None,
        layout: str | None = None,
        format: str | None = None,
        **values: Any,
    ) -> list[tuple[Any, float]]:
        """Takes a frame or a batch, and returns each result that is ready with its time in seconds.

        Args:
            times: The seconds of each frame, if they do not follow at the stream's rate.
            layout, format, **values: As in a call of the pipeline.
        """
        call = Call(self._chain, layout, format, self._device)
        with self._lock:
            source = call.read_first(loaded(frames, call.format))
            return self._as_arrays(self._push(call, source, times, values))

    def flush(self) -> list[tuple[Any, float]]:
        """Returns the rest. The next frame starts another clip, at time 0."""
        with self._lock:
            return self._as_arrays(self._started[0].flush()) if self._started else []

    def _push(
        self,
        call: Call,
        source: _native.View,
        times: Sequence[float] | None,
        values: Mapping[str, Any],
    ) -> list[tuple[_native.View, float]]:
        images, numbers = {}, {}
        for name, value in values.items():
            if _calls.stands_for_image(self._chain, name, value):
                images[name] = call.read_further(name, value)
            else:
                numbers[name] = _calls.numbers_of(name, value)
        native = self._started[0] if self._started else self._open(call.request(images), source)
        wait_for_library(call)
        ready = native.push(
            source, numbers, images, [] if times is None else [float(time) for time in times]
        )
        self._started = native, call, source
        return ready

    def _open(self, request: _plans.Request, source: _native.View) -> _native.Stream:
        chain = _plans.with_packing(request, source, source.layout, "chw" in source.axes or None)
        return _native.Stream(chain, self._rate, request.device, self._source)

    def _allocate(
        self, like: _native.Layout, count: int | None
    ) -> tuple[Any, _native.View, _plans.Result]:
        """An array for one frame, or with a count for a batch."""
        assert self._started is not None
        _, call, source = self._started
        axes = _views.axes_of_result(source.axes.removeprefix("n"), source.layout.format, like)
        shape = _views.shape_of(like, axes)
        if count is not None:
            axes, shape = "n" + axes, (count, *shape)
        result = _plans.Result(shape, like.format.dtype, axes, like.format, like)
        array, target = call.allocate(result)
        wait_for_library(call)
        return array, target, result

    def _as_arrays(self, ready: list[tuple[_native.View, float]]) -> list[tuple[Any, float]]:
        assert self._started is not None
        timed = []
        for view, time in ready:
            array, target, result = self._allocate(view.layout, None)
            view.copy_to(target)
            timed.append((self._started[1].finished(array, result), time))
        return timed


def run(call: Call, image: Any, out: Any, values: Mapping[str, Any]) -> Any:
    """A call of a chain that follows time, which takes a batch as a whole clip."""
    image = loaded(image, call.format)
    source = call.read_first(image)
    if not source.axes.startswith("n"):
        return _calls.run(call, image, out, values)
    stream = FrameStream(call.chain, DEFAULT_RATE, None, "")
    ready = stream._push(call, source, None, values)
    assert stream._started is not None
    ready += stream._started[0].flush()
    array, target, result = stream._allocate(ready[0][0].layout, len(ready))
    for index, (view, _) in enumerate(ready):
        view.copy_to(target.frames(index, 1))
    if out is None:
        return call.finished(array, result)
    call.to_write("out", out, result)
    library_of(out).assign(out, array)
    return out
