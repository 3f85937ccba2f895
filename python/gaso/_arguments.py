"""From the arguments of a filter's function to chain text."""

from __future__ import annotations

import io
import math
import numbers
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gaso import _files
from gaso._chain import Chain, Source
from gaso._io import is_encoded, loaded, save
from gaso._libraries import is_picture, library_of
from gaso._pipeline import Pipeline

if TYPE_CHECKING:
    from typing import Protocol

    from gaso._io import Encoded

    class HasDLPack(Protocol):
        def __dlpack_device__(self) -> Any: ...

    class PillowImage(Protocol):
        def getbands(self) -> Any: ...

    Numbers = float | Sequence[float] | HasDLPack
    Matrix = Sequence[Sequence[float]] | HasDLPack
    File = str | os.PathLike[str]
    Files = File | Sequence[File]
    Picture = Encoded | HasDLPack | PillowImage | "Name"
    Argument = Numbers | Matrix | Picture | "Uniform"

REQUIRED = object()
_DEEPEST = 16


class Name(NamedTuple):
    """Stands for the image that `keep` gave this name, where a string would name a file."""

    word: str


class Uniform(NamedTuple):
    """A number that is drawn for each image; see `uniform`."""

    low: float
    high: float


def uniform(low: float, high: float) -> Uniform:
    """Stands wherever a "$name" may, for a number from `low` to `high` that each image draws."""
    return Uniform(low, high)


def _chains(pipelines: Sequence[object], files: dict[str, _files.Contents]) -> str:
    for pipeline in pipelines:
        if not isinstance(pipeline, Pipeline):
            raise TypeError(f"expected a pipeline, but got {type(pipeline).__name__}")
        for source in pipeline._chain.sources:
            files.update(source.files)
    return ", ".join(str(pipeline) or "copy" for pipeline in pipelines)


def _is_word(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _word(text: str) -> str:
    if not _is_word(text):
        raise ValueError(f"expected a name of letters, digits and '_', but got {text!r}")
    return text


def _numbers(value: Any, depth: int = 0) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, numbers.Real):
        if not math.isfinite(value):
            raise ValueError(f"expected a finite number, but got {value}")
        return repr(float(value))
    if isinstance(value, (list, tuple, range)) and depth < _DEEPEST:
        return "[" + ", ".join(_numbers(item, depth + 1) for item in value) + "]"
    raise TypeError(f"expected numbers, but got {type(value).__name__}")


def _held_array(image: Any, files: dict[str, _files.Contents]) -> str:
    import numpy

    library = library_of(image)
    array = library.on_host(library.readable(image))
    traits = library.traits_of(image)
    if traits is not None and traits.has_tags:
        # A TIFF file says that its alpha is opacity, and which colour space it is in.
        contents = _files.hold(save(image, type="tif", metadata="none"))
    else:
        data = io.BytesIO()
        numpy.save(data, numpy.ascontiguousarray(array), allow_pickle=False)
        contents = _files.hold(data.getvalue())
    name = f"array {'x'.join(map(str, array.shape))} {contents.digest[:12]}"
    files[name] = contents
    return _quoted(name)


def _literal(kind: str, value: Any, files: dict[str, _files.Contents]) -> str:
    if kind in ("chain", "chains"):
        return _chains([value] if kind == "chain" else value, files)
    if isinstance(value, Uniform):
        return f"uniform({_numbers(value.low)}, {_numbers(value.high)})"
    if isinstance(value, Name):
        return _word(value.word)
    if isinstance(value, str):
        if kind != "text" and value.startswith("$") and _is_word(value[1:]):
            return value
        is_string = kind in ("text", "file", "image", "other") or not _is_word(value)
        return _quoted(value) if is_string else value
    if isinstance(value, os.PathLike):
        return _quoted(os.fsdecode(value))
    if kind == "image" or (kind == "other" and (is_encoded(value) or is_picture(value))):
        return _held_array(loaded(value), files)
    if kind == "file" and isinstance(value, (list, tuple)) and value:
        return "[" + ", ".join(_quoted(os.fsdecode(item)) for item in value) + "]"
    if kind in ("text", "file", "word", "word or file", "format", "name", "output"):
        raise TypeError(f"expected a string, but got {type(value).__name__}")
    return _numbers(value)


def call(
    filter: str,
    *parameters: tuple[str, str, object, object],
    others: Mapping[str, object] | None = None,
) -> Pipeline:
    """Each parameter is its name, kind, default and value."""
    given = [*parameters, *((_word(name), "other", None, v) for name, v in (others or {}).items())]
    files: dict[str, _files.Contents] = {}
    written: list[str] = []
    positional = True
    for name, kind, default, value in given:
        positional &= default is REQUIRED and name not in ("width", "height")
        if kind != "other" and type(value) is type(default) and value == default:
            continue
        try:
            literal = _literal(kind, value, files)
        except (TypeError, ValueError) as error:
            error.args = (f"{filter}: {name}: {error}",)
            raise
        written.append(literal if positional else f"{name}={literal}")
    text = f"{filter}({', '.join(written)})" if written else filter
    return Pipeline._of(Chain.read(Source(text, "", files)))
