"""From arrays to views of their samples, and from a result's layout to its array's shape."""

import functools
from typing import Any

from gaso import _native
from gaso._libraries import Library, Shape


@functools.lru_cache(maxsize=256)
def _format_named(name: str) -> _native.Format:
    return _native.Format.parse(name)


def format_named(name: str) -> _native.Format:
    if not isinstance(name, str):
        raise TypeError(f"expected the format as a name such as 'bgr8', but got {name!r}")
    return _format_named(name)


def axes_named(layout: str | None) -> str:
    if layout is None:
        return ""
    if not isinstance(layout, str):
        raise TypeError(f"expected the layout as a string such as 'chw', but got {layout!r}")
    return layout.lower()


def to_read(library: Library, array: Any, axes: str, format: _native.Format | None) -> _native.View:
    """Copies the array only if its columns or channels are reversed, spaced out or repeated."""
    exported = library.export(array)
    try:
        view = _native.read(exported, axes, format)
    except TypeError:
        raise TypeError(
            f"expected samples of type uint8, uint16, float16 or float32, but got {array.dtype}"
        ) from None
    if view.direct:
        return view
    return _native.read(library.export(library.contiguous(array)), axes, format)


def described(view: _native.View, traits: _native.Traits | None) -> _native.View:
    return view if traits is None else traits.describe(view)


def axes_of_result(given: str, source: _native.Format, result: _native.Layout) -> str:
    """The input's axes, unless the chain has changed the packing or the number of channels."""
    format = result.format
    frames = "n" if given[0] == "n" or result.frames > 1 else ""
    is_table = format.channels == 1 and format.dtype.endswith("64")
    if format.is_yuv or is_table:
        return frames + "hw"
    if format.is_planar:
        return frames + "chw"
    if format.channels > 1:
        return frames + "hwc"
    if given == "hwc" and source.channels > 1:
        return frames + "hw"
    return frames + given.removeprefix("n")


def shape_of(layout: _native.Layout, axes: str) -> Shape:
    format = layout.format
    height = layout.height
    if format.is_yuv:
        sample_bytes = {"uint8": 1, "float32": 4}.get(format.dtype, 2)
        height = layout.bytes // (layout.frames * layout.width * sample_bytes)
    lengths = {"n": layout.frames, "c": format.channels, "h": height, "w": layout.width}
    return tuple(lengths[axis] for axis in axes)
