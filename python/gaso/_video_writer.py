"""Arrays into a video file."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gaso import _native, _streams
from gaso._calls import Call
from gaso._chain import Chain
from gaso._io import loaded

if TYPE_CHECKING:
    from fractions import Fraction


class VideoWriter:
    """Encodes frames into a file, as `gaso run` would with the options of these names.

    The file grows as NAME.partial.EXT, and gets its name from `close` or the end of a `with` block.
    If an exception ends the block, the partial file stays, and plays.
    """

    __module__ = "gaso"

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        rate: float | Fraction = _streams.DEFAULT_RATE,
        codec: str = "",
        crf: float | None = None,
        preset: str = "",
        encoder: Mapping[str, object] | None = None,
        replace: bool = True,
    ) -> None:
        options = [f"{key}={value}" for key, value in (encoder or {}).items()]
        self._lock = threading.Lock()
        self._chain = Chain.empty()
        self._native = _native.VideoWriter(
            Path(path), _streams.rate_of(rate), codec, crf, preset, options, replace
        )

    def write(
        self, frames: Any, /, *, layout: str | None = None, format: str | None = None
    ) -> None:
        """Takes a frame, a batch or a list of either, on any device and each like the first.

        `layout` and `format` are as in a call of a pipeline.
        """
        for each in frames if isinstance(frames, (list, tuple)) else [frames]:
            call = Call(self._chain, layout, format, None)
            source = call.read_first(loaded(each, call.format))
            _streams.wait_for_library(call)
            with self._lock:
                self._native.write(source)

    def close(self) -> None:
        """Finishes the file. Each note is a warning."""
        with self._lock:
            notes = self._native.close()
        for note in notes:
            warnings.warn(note, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self.close()
            return
        with self._lock:
            self._native.abandon()
