"""Pipelines over chunked arrays larger than memory. Install with `pip install "gaso[dask]"`."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from gaso import _calls, _devices, _native, _plans, _views
from gaso._pipeline import Pipeline
from gaso._tagged import tagged

try:
    import dask.array
except ImportError as error:
    raise ImportError('gaso.dask needs Dask; run: pip install "gaso[dask]"') from error

__all__ = ["map"]

# Filters act alike at any size above this, and none needs to be planned for a larger one.
_LARGEST_SIDE = 1 << 16


def _filter_chunk(
    chunk: Any,
    like: Any,
    pipeline: Pipeline,
    options: Mapping[str, Any],
    margins: Mapping[str, int],
    axes: tuple[str, str],
    block_info: Any,
) -> Any:
    place, counts = block_info[0]["chunk-location"], block_info[0]["num-chunks"]
    # Joining a chunk with its neighbours has lost what a loaded picture knew.
    result = pipeline(tagged(chunk, getattr(like, "_traits", None)), **options)
    kept = {}
    for axis, margin in margins.items():
        index = axes[0].index(axis)
        is_first, is_last = place[index] == 0, place[index] == counts[index] - 1
        kept[axis] = slice(0 if is_first else margin, None if is_last else -margin)
    return result[tuple(kept.get(axis, slice(None)) for axis in axes[1])]


def _recut(lengths: Sequence[int], least: int, period: int) -> tuple[int, ...]:
    """Chunks near those given, none shorter than `least`, that start at multiples of `period`."""
    total, cuts = sum(lengths), [0]
    for end in itertools.accumulate(lengths):
        cut = end - end % period
        if end < total and min(cut - cuts[-1], total - cut) >= max(least, 1):
            cuts.append(cut)
    return tuple(end - start for start, end in itertools.pairwise([*cuts, total]))


def _plan(
    pipeline: Pipeline,
    array: Any,
    layout: str | None,
    format: str | None,
    values: Mapping[str, Any],
) -> tuple[str, str, _native.Format, dict[str, tuple[int, int]]]:
    """Returns the axes of the array and of the result, the result's format, and the reach."""
    chain = pipeline._chain
    call = _calls.Call(chain, layout, format, None)
    if call.format is not None and call.format.is_yuv:
        raise ValueError(f"expected gray or RGB, since {format} has its planes one below another")
    # A corner of the array, with all its channels, gets the checks of an ordinary call.
    source = call.read_first(numpy.empty([min(n, 5) for n in array.shape], array.dtype))
    lengths = dict(zip(source.axes, array.shape, strict=True))
    sides = (min(lengths[axis], _LARGEST_SIDE) for axis in "wh")
    input = _native.Layout(next(sides), next(sides), source.layout.format, 2)
    for name, value in values.items():
        if _calls.stands_for_image(chain, name, value):
            raise ValueError(f"the pipeline cannot be run in chunks, since ${name} is an image")
    native = _plans.fitted(call.request({}), source)
    across, down = native.reach(input)
    result = native.output_layout(input, {}).format
    if "chw" in source.axes:
        result = result.packed_as(True)
    axes = _views.axes_of_result(source.axes, input.format, _native.Layout(1, 1, result, 1))
    return source.axes, axes, result, {"h": down, "w": across}


def map(
    pipeline: Pipeline,
    array: dask.array.Array,
    *,
    layout: str | None = None,
    format: str | None = None,
    device: str | None = None,
    **values: Any,
) -> dask.array.Array:
    """Filters a chunked array lazily, with exactly the result of one call on the whole.

    Each chunk borrows from its neighbours as much as the pipeline can see. The arguments are those
    of a call; each `$name` has one value for the whole array.

    Raises:
        ValueError: If the pipeline changes the size, or its pixels depend on their place, on a
            second image, or on pixels at any distance.
    """
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"expected a gaso.Pipeline, but got {type(pipeline).__name__}")
    if not isinstance(array, dask.array.Array):
        raise TypeError(f"expected a Dask array, but got {type(array).__name__}")
    if numpy.isnan(array.size):
        raise ValueError("expected an array of known shape; call its compute_chunk_sizes()")
    if device is not None:
        _devices.number_of(device)
    given, axes, result, reach = _plan(pipeline, array, layout, format, values)

    chunks, margins = {}, {}
    for axis, lengths in zip(given, array.chunks, strict=True):
        margin, period = reach.get(axis, (0, 1))
        margin += -margin % period
        chunks[axis] = (sum(lengths),) if axis == "c" else _recut(lengths, margin, period)
        if margin and len(chunks[axis]) > 1:
            margins[axis] = margin
    depth = {index: margins.get(axis, 0) for index, axis in enumerate(given)}
    widened = dask.array.overlap.overlap(
        array.rechunk(tuple(chunks.values())), depth, boundary="none", allow_rechunk=False
    )
    chunks["c"] = (result.channels,)
    return dask.array.map_blocks(
        _filter_chunk,
        widened,
        like=array._meta,
        pipeline=pipeline,
        options={"layout": layout, "format": format, "device": device, **values},
        margins=margins,
        axes=(given, axes),
        # The channels' axis may come, go or move.
        drop_axis=[given.index("c")] if "c" in given else [],
        new_axis=[axes.index("c")] if "c" in axes else [],
        chunks=tuple(chunks[axis] for axis in axes),
        dtype=result.dtype,
        meta=type(array._meta)((0,) * len(axes), result.dtype),
        token="gaso",
    )
