"""Still images, in the formats that the command knows."""

from __future__ import annotations

import operator
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, overload

from gaso import _native, _views
from gaso._libraries import library_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    class Readable(Protocol):
        def read(self) -> bytes: ...

    class Writable(Protocol):
        def write(self, data: bytes, /) -> object: ...

    Policy = Literal["safe", "all", "none"]
    PathName = str | os.PathLike[str]
    Encoded = PathName | bytes | bytearray | memoryview | Readable

_POLICIES = ("safe", "all", "none")


def policy_named(metadata: str | None) -> int | None:
    if metadata is not None and metadata not in _POLICIES:
        raise ValueError(f"expected metadata to be 'safe', 'all' or 'none', but got {metadata!r}")
    return None if metadata is None else _POLICIES.index(metadata)


def is_encoded(item: object) -> bool:
    """Whether it is a picture's path, bytes or file object, and not its pixels."""
    return isinstance(item, (str, os.PathLike, bytes, bytearray, memoryview)) or hasattr(
        item, "read"
    )


def path_or_bytes(source: Any) -> PathName | bytes:
    if isinstance(source, (str, os.PathLike, bytes)):
        return source
    data = source.read() if hasattr(source, "read") else source
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(
            "expected a path, bytes or a file that is open in binary mode, "
            f"but got {type(source).__name__}"
        )
    return bytes(data)


def load(
    path: Encoded,
    *,
    format: str | None = None,
    upright: bool = True,
    palette: Literal["colors", "indices"] = "colors",
) -> NDArray[Any]:
    """Reads a picture as an array of shape (H, W, C), or (H, W) if it is gray.

    Several pages are (N, H, W, C). The result is a `TaggedArray`, so pipelines and `save` know its
    colour space and metadata.

    Args:
        path: A file's name, its bytes, or a file object.
        format: What to convert it to, such as "rgb8". By default, depth and alpha are kept.
        upright: Whether EXIF orientation is applied.
        palette: With "indices", a PNG's palette is left out, as a mask wants.
    """
    if palette not in ("colors", "indices"):
        raise ValueError(f"expected palette to be 'colors' or 'indices', but got {palette!r}")
    return _load(path, format, bool(upright), palette == "indices", None)


def _load(
    path: Encoded,
    format: str | None,
    upright: bool,
    indices: bool,
    thumbnails: _native.ThumbnailLoader | None,
) -> NDArray[Any]:
    from gaso._pipeline import parse
    from gaso._tagged import tagged

    source = path_or_bytes(path)
    if isinstance(source, bytes):
        name, data = Path(str(getattr(path, "name", "the bytes"))), source
    else:
        name, data = Path(source), None
        name.stat()  # For Python's usual errors.
    memory, layout, traits, notes = _native.load(name, data, upright, indices, thumbnails)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    axes = "nhwc" if layout.frames > 1 else "hw" if layout.format.channels == 1 else "hwc"
    stored = axes.replace("hwc", "chw") if layout.format.is_planar else axes
    array = memory.view(layout.format.dtype).reshape(_views.shape_of(layout, stored))
    if stored != axes:
        array = array.transpose([stored.index(axis) for axis in axes]).copy()
    result: NDArray[Any] = tagged(array, traits)
    if format is None or _views.format_named(format).name == layout.format.name:
        return result
    return parse(f"convert({_views.format_named(format).name})")(result)


def loaded(
    item: Any,
    format: _native.Format | None = None,
    thumbnails: _native.ThumbnailLoader | None = None,
) -> Any:
    name = None if format is None else format.name
    return _load(item, name, True, False, thumbnails) if is_encoded(item) else item


@overload
def save(
    image: Any,
    path: None = None,
    *,
    type: str,
    layout: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    bilevel: bool = False,
    metadata: Policy | None = None,
) -> bytes: ...


@overload
def save(
    image: Any,
    path: PathName | Writable,
    *,
    type: str | None = None,
    layout: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    bilevel: bool = False,
    replace: bool = True,
    metadata: Policy | None = None,
    accept_loss: bool = False,
) -> None: ...


def save(
    image: Any,
    path: PathName | Writable | None = None,
    *,
    type: str | None = None,
    layout: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    bilevel: bool = False,
    replace: bool = True,
    metadata: Policy | None = None,
    accept_loss: bool = False,
) -> bytes | None:
    """Writes an image of any library, in the file format that the extension names.

    The file appears whole or not at all. What it cannot hold, such as alpha, gives a warning.

    Args:
        path: A file's name or a file object. Without one, the bytes are returned.
        type: The extension, such as "png", where there is no name to say it.
        layout, format: What the array holds, as for a call of a pipeline.
        quality: From 1 to 100, for lossy formats.
        bilevel: Whether a black-and-white PNG or TIFF is stored with 1 bit a pixel.
        replace: If false, an existing file is an error.
        metadata: Which of a loaded picture's is kept. By default it is "safe", which leaves out the
            place and serial numbers, or "all" if the picture is written over its own file.
        accept_loss: Whether its own file may be replaced although part of that would be lost.
    """
    if quality is not None and not 1 <= (quality := operator.index(quality)) <= 100:
        raise ValueError(f"expected a quality from 1 to 100, but got {quality}")
    policy = policy_named(metadata)
    is_named = isinstance(path, (str, os.PathLike))
    if is_named and type is not None:
        raise ValueError("expected no type beside a file's name, whose extension says it")
    name = path if isinstance(path, (str, os.PathLike)) else type
    name = name or Path(str(getattr(path, "name", ""))).suffix
    if not name and not is_named:
        raise ValueError("expected a type such as 'png', since there is no file's name to say it")
    image = loaded(image)
    library = library_of(image)
    array = library.on_host(library.readable(image))
    host = library_of(array)
    named = None if format is None else _views.format_named(format)
    view = _views.to_read(host, array, _views.axes_named(layout), named)
    view = _views.described(view, library.traits_of(image))
    data, notes = _native.save(
        view,
        Path(name),
        not is_named,
        quality,
        bool(replace),
        policy,
        bool(accept_loss),
        bool(bilevel),
    )
    for note in notes:
        warnings.warn(note, stacklevel=2)
    if path is not None and not isinstance(path, (str, os.PathLike)):
        path.write(data)
    return data if path is None else None
