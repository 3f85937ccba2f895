"""Video files as arrays."""

from __future__ import annotations

import math
import operator
import os
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaso import _calls, _devices, _native, _views
from gaso._pipeline import Pipeline, parse

if TYPE_CHECKING:
    from numpy.typing import NDArray

_RGB_OF_YUV = {"uint8": "rgb8", "uint16": "rgb16", "float16": "rgb16f", "float32": "rgb32f"}


class Frames(Iterator["NDArray[Any]"]):
    """What `frames` returns.

    Attributes:
        rate: The video's frames per second.
        time: The file's timestamp of the frame that was given last, in seconds.
    """

    __module__ = "gaso"

    def __init__(
        self, path: Path, reader: _native.VideoReader, pipeline: Pipeline, device: int, values: Any
    ) -> None:
        self.rate = reader.rate
        self.time = math.nan
        self._frames = _filtered(path, reader, parse(reader.upright) | pipeline, device, values)

    def __next__(self) -> NDArray[Any]:
        frame, self.time = next(self._frames)
        return frame

    def close(self) -> None:
        """Closes the file now, and not when this is dropped."""
        self._frames.close()


def _compile(pipeline: Pipeline, layout: _native.Layout, device: int) -> _native.Program:
    if _devices.is_cuda(device):
        _devices.check_cuda()
    format = pipeline._chain.native.output_layout(layout, {}).format
    if format.is_yuv:
        pipeline |= parse(f"convert({_RGB_OF_YUV[format.dtype]})")
    program = pipeline._chain.native.programs(device, {}).get(layout, {})
    if _devices.is_cuda(device):
        _devices.note_cuda_started()
    return program


def _filtered(
    path: Path, reader: _native.VideoReader, pipeline: Pipeline, device: int, values: Any
) -> Generator[tuple[NDArray[Any], float]]:
    import numpy

    from gaso._tagged import tagged

    layout = None
    while read := reader.read():
        source, time, is_film = read
        if layout is None or source.layout != layout:
            layout = source.layout
            stored = layout.format
            # A decoder's planes are no request for channels first.
            repack = stored.is_planar and not stored.is_yuv
            first = parse(f"convert({stored.packed_as(False).name})" if repack else "")
            program = _compile(first | pipeline, layout, device)
            runner, result = program.runner(0), program.output
            axes = "n" + _views.axes_of_result("hw", stored, result).removeprefix("n")
            shape, format = _views.shape_of(result, axes), result.format
            traits = _native.Traits.of_view(source).for_result(result)
        array = numpy.empty(shape, format.dtype)
        runner.run(
            source, _native.write(array, axes, format), values | {"#film": [float(is_film)]}, True
        )
        for index, frame in enumerate(array):
            yield tagged(frame, traits), time + (index and index / (len(array) * reader.rate))
    for problem in reader.problems():
        warnings.warn(f"{path}: {problem}", stacklevel=3)


def frames(
    path: str | os.PathLike[str],
    pipeline: Pipeline | None = None,
    *,
    start: float = 0,
    count: int | None = None,
    device: object = "cpu",
    **values: Any,
) -> Frames:
    """Iterates over a video's frames, upright, as NumPy arrays. Damage gives a warning at the end.

    Args:
        pipeline: Runs on each frame as it was decoded. YUV results become RGB of 8 or 16 bits.
        start: Where to begin, in seconds.
        count: The most frames to read.
        device: Where the pipeline runs.
        **values: Numbers for the chain's `$name`s.
    """
    pipeline = Pipeline() if pipeline is None else pipeline
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"expected a gaso.Pipeline, but got {type(pipeline).__name__}")
    if not 0 <= start < 1e9:
        raise ValueError(f"expected a start of 0 seconds or more, but got {start}")
    if count is not None and not 1 <= (count := operator.index(count)) < 2**63:
        raise ValueError(f"expected a count of at least 1, but got {count}")
    chain = pipeline._chain
    if {"image", "output"} & set(chain.roles.values()) or any(
        _calls.stands_for_image(chain, name, value) for name, value in values.items()
    ):
        raise ValueError("expected a chain without further inputs or outputs")
    numbers = {name: _calls.numbers_of(name, value) for name, value in values.items()}
    number = _devices.number_of(device)
    file = Path(path)
    if str(file) != "-":
        file.stat()  # For Python's usual errors.
    return Frames(file, _native.VideoReader(file, float(start), count), pipeline, number, numbers)
