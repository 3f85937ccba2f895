"""Video files as arrays."""

from __future__ import annotations

import math
import operator
import os
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

from gaso import _calls, _devices, _native, _views
from gaso._libraries import library_named
from gaso._pipeline import Pipeline

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NO_FILTERS = Pipeline()
# A child of a fork has its parent's decoders without their threads, so it must never close them.
_inherited: list[_native.Video] = []


class Frames(Iterator["NDArray[Any]"]):
    """What `frames` returns.

    Attributes:
        rate: The video's frames per second.
        time: The file's timestamp of the frame that was given last, in seconds.
    """

    __module__ = "gaso"

    def __init__(self, path: Path, reader: _native.VideoReader) -> None:
        self.rate = reader.rate
        self.time = math.nan
        self._frames = _filtered(path, reader)

    def __next__(self) -> NDArray[Any]:
        frame, self.time = next(self._frames)
        return frame

    def close(self) -> None:
        """Closes the file now, and not when this is dropped."""
        self._frames.close()


def _checked(
    pipeline: Pipeline | None, values: Mapping[str, Any]
) -> tuple[_native.Chain, dict[str, list[float]]]:
    pipeline = _NO_FILTERS if pipeline is None else pipeline
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"expected a gaso.Pipeline, but got {type(pipeline).__name__}")
    chain = pipeline._chain
    if {"image", "output"} & set(chain.roles.values()) or any(
        _calls.stands_for_image(chain, name, value) for name, value in values.items()
    ):
        raise ValueError("expected a chain without further inputs or outputs")
    return chain.native, {name: _calls.numbers_of(name, value) for name, value in values.items()}


def _usable_device(device: object) -> int:
    number = _devices.number_of(device)
    if _devices.is_cuda(number):
        _devices.check_cuda()
    return number


def _axes_of_frame(layout: _native.Layout) -> str:
    return _views.axes_of_result("hw", layout.format, layout).removeprefix("n")


def _filtered(path: Path, reader: _native.VideoReader) -> Generator[tuple[NDArray[Any], float]]:
    from gaso._tagged import tagged

    while read := reader.read():
        memory, layout, traits, time = read
        shape = _views.shape_of(layout, _axes_of_frame(layout))
        yield tagged(memory.view(layout.format.dtype).reshape(shape), traits), time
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
    """Iterates over a video's frames, upright, as NumPy arrays.

    What cannot be read as it was meant gives a warning at once, and damage gives one at the end.

    Args:
        pipeline: Runs on each frame as it was decoded. YUV results become RGB of 8 or 16 bits.
        start: Where to begin, in seconds.
        count: The most frames to read.
        device: Where the pipeline runs.
        **values: Numbers for the chain's `$name`s.
    """
    chain, numbers = _checked(pipeline, values)
    if not 0 <= start < 1e9:
        raise ValueError(f"expected a start of 0 seconds or more, but got {start}")
    if count is not None and not 1 <= (count := operator.index(count)) < 2**63:
        raise ValueError(f"expected a count of at least 1, but got {count}")
    number = _usable_device(device)
    file = Path(path)
    if str(file) != "-":
        file.stat()  # For Python's usual errors.
    reader = _native.VideoReader(file, float(start), count, chain, number, numbers)
    for note in reader.notes():
        warnings.warn(f"{file}: {note}", stacklevel=2)
    return Frames(file, reader)


class Video:
    """A video's frames by their numbers, exactly as reading it from the start would give them.

    `video[i]` is a frame, and a slice or a list of numbers is a batch. Frames are upright, and YUV
    becomes RGB of 8 or 16 bits. It can be pickled, and used after a fork.

    Args:
        source: A path, or the bytes of a file.
        device: Where frames are decoded and filtered. On a GPU, NVDEC decodes them if it can.
        library: "numpy", "torch", "cupy" or "jax". Arrays of the last three stay on the device.

    Attributes:
        rate: The frames a second; the usual rate, if it varies.
        times: The file's timestamp of each frame, in seconds.
    """

    __module__ = "gaso"

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes | bytearray | memoryview,
        *,
        device: object = "cpu",
        library: str = "numpy",
    ) -> None:
        self._source: Path | bytes
        if isinstance(source, (bytes, bytearray, memoryview)):
            self._source = bytes(source)
        else:
            Path(source).stat()  # For Python's usual errors.
            self._source = Path(source).absolute()
        self._device, self._library = device, library
        self._opened: tuple[int, threading.Lock, _native.Video] | None = None
        native = self._open()[1]
        self.rate, self.times = native.rate, tuple(native.times())
        self._warn(native)

    def _open(self) -> tuple[threading.Lock, _native.Video]:
        if self._opened is None or self._opened[0] != os.getpid():
            self.close()
            data = self._source if isinstance(self._source, bytes) else None
            self._opened = os.getpid(), threading.Lock(), _native.Video(self._name(), data)
        return self._opened[1:]

    def _name(self) -> Path:
        return self._source if isinstance(self._source, Path) else Path("the bytes")

    def _warn(self, native: _native.Video) -> None:
        for problem in native.take_problems():
            warnings.warn(f"{self._name()}: {problem}", stacklevel=3)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, index: SupportsIndex | slice | Iterable[SupportsIndex]) -> Any:
        if isinstance(index, slice):
            return self.read(range(len(self))[index])
        if isinstance(index, Iterable) and getattr(index, "ndim", 1) > 0:
            return self.read(index)
        if not isinstance(index, SupportsIndex):
            raise TypeError(f"expected a number, a slice or a list, but got {type(index).__name__}")
        return self.read([index])[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def read(
        self,
        indices: Iterable[SupportsIndex],
        pipeline: Pipeline | None = None,
        *,
        device: object = None,
        library: str | None = None,
        **values: Any,
    ) -> Any:
        """Returns those frames as one batch, in that order.

        Args:
            pipeline: Runs on the frames as they were decoded, and takes them as one clip.
            device, library: In place of the video's own.
            **values: Numbers for the chain's `$name`s.
        """
        chain, numbers = _checked(pipeline, values)
        wanted = [self._place_of(index) for index in indices]
        number = _usable_device(self._device if device is None else device)
        maker = library_named(library or self._library)
        home = number if _devices.is_cuda(number) and maker.name != "NumPy" else _devices.CPU
        lock, native = self._open()
        with lock:
            layout, traits = native.prepare(wanted, chain, number, numbers)
            axes, format = "n" + _axes_of_frame(layout), layout.format
            array = maker.empty(_views.shape_of(layout, axes), format.dtype, maker.nothing_on(home))
            target = _native.write(maker.export(array), axes, format)
            if home != _devices.CPU:
                _native.wait_for_stream(home, maker.stream(home))
            native.fill(target)
            self._warn(native)
        return maker.finished(array, format, traits if maker.name == "NumPy" else None)

    def _place_of(self, index: SupportsIndex) -> int:
        number = operator.index(index)
        if not -len(self) <= number < len(self):
            raise IndexError(f"there is no frame {number}; the video has {len(self)}")
        return number % len(self)

    def close(self) -> None:
        """Frees the decoder now. Reading again opens the file anew."""
        opened, self._opened = getattr(self, "_opened", None), None
        if opened is not None and opened[0] != os.getpid():
            _inherited.append(opened[2])

    __del__ = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"version": 1, "_opened": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("version") != 1:
            raise ValueError("this video was pickled by a newer gaso")
        self.__dict__.update(state)
