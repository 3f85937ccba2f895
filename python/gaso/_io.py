"""Still images, in the formats that the command knows."""

from __future__ import annotations

import operator
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaso import _native, _views
from gaso._libraries import library_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


def load(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Reads a picture as an array of shape (H, W, C), or (H, W) if it is gray.

    Depth and alpha are kept, and EXIF orientation is applied.
    """
    import numpy

    Path(path).stat()  # For Python's usual errors.
    image, notes = _native.load(Path(path))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    layout = image.layout
    axes = "hw" if layout.format.channels == 1 else "hwc"
    array = numpy.empty(_views.shape_of(layout, axes), layout.format.dtype)
    image.copy_to(_native.write(array, axes, layout.format))
    return array


def save(
    image: Any,
    path: str | os.PathLike[str],
    *,
    layout: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    replace: bool = True,
) -> None:
    """Writes an image of any library, in the file format that the extension names.

    The file appears whole or not at all. What it cannot hold, such as alpha, gives a warning.

    Args:
        layout, format: What the array holds, as for a call of a pipeline.
        quality: From 1 to 100, for lossy formats.
        replace: If false, an existing file is an error.
    """
    if quality is not None and not 1 <= (quality := operator.index(quality)) <= 100:
        raise ValueError(f"expected a quality from 1 to 100, but got {quality}")
    library = library_of(image)
    array = library.on_host(library.readable(image))
    host = library_of(array)
    named = None if format is None else _views.format_named(format)
    view = _views.to_read(host, array, _views.axes_named(layout), named)
    for note in _native.save(view, Path(path), quality, bool(replace)):
        warnings.warn(note, stacklevel=2)
