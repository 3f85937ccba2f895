"""Still images, in the formats that the command knows."""

from __future__ import annotations

import operator
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gaso import _native, _views
from gaso._libraries import library_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_POLICIES = ("safe", "all", "none")


def policy_named(metadata: str | None) -> int | None:
    if metadata is not None and metadata not in _POLICIES:
        raise ValueError(f"expected metadata to be 'safe', 'all' or 'none', but got {metadata!r}")
    return None if metadata is None else _POLICIES.index(metadata)


def load(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Reads a picture as an array of shape (H, W, C), or (H, W) if it is gray.

    Several pages are (N, H, W, C). Depth and alpha are kept, and EXIF orientation is applied. The
    result is a `TaggedArray`, so pipelines and `save` know its colour space and metadata.
    """
    import numpy

    from gaso._tagged import tagged

    Path(path).stat()  # For Python's usual errors.
    image, notes = _native.load(Path(path))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    layout = image.layout
    axes = "nhwc" if layout.frames > 1 else "hw" if layout.format.channels == 1 else "hwc"
    array = numpy.empty(_views.shape_of(layout, axes), layout.format.dtype)
    image.copy_to(_native.write(array, axes, layout.format))
    result: NDArray[Any] = tagged(array, _native.Traits.of_view(image))
    return result


def save(
    image: Any,
    path: str | os.PathLike[str],
    *,
    layout: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    replace: bool = True,
    metadata: Literal["safe", "all", "none"] | None = None,
    accept_loss: bool = False,
) -> None:
    """Writes an image of any library, in the file format that the extension names.

    The file appears whole or not at all. What it cannot hold, such as alpha, gives a warning.

    Args:
        layout, format: What the array holds, as for a call of a pipeline.
        quality: From 1 to 100, for lossy formats.
        replace: If false, an existing file is an error.
        metadata: Which of a loaded picture's is kept. By default it is "safe", which leaves out the
            place and serial numbers, or "all" if the picture is written over its own file.
        accept_loss: Whether its own file may be replaced although part of that would be lost.
    """
    if quality is not None and not 1 <= (quality := operator.index(quality)) <= 100:
        raise ValueError(f"expected a quality from 1 to 100, but got {quality}")
    policy = policy_named(metadata)
    library = library_of(image)
    array = library.on_host(library.readable(image))
    host = library_of(array)
    named = None if format is None else _views.format_named(format)
    view = _views.to_read(host, array, _views.axes_named(layout), named)
    view = _views.described(view, library.traits_of(image))
    for note in _native.save(view, Path(path), quality, bool(replace), policy, bool(accept_loss)):
        warnings.warn(note, stacklevel=2)
