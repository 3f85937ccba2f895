"""The pipeline, which is all that most users touch."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from gaso import (
    _augment,
    _calls,
    _devices,
    _display,
    _files,
    _io,
    _lists,
    _native,
    _plans,
    _streams,
    _views,
)
from gaso._calls import Call
from gaso._chain import Chain, Source
from gaso._runners import OneRunner
from gaso._streams import FrameStream

if TYPE_CHECKING:
    from fractions import Fraction

    from numpy.typing import NDArray

    from gaso._arguments import HasDLPack, PillowImage
    from gaso._augment import Batch, OnError
    from gaso._io import Encoded

    Array = TypeVar("Array", bound=HasDLPack)

    # No overload may take Any, or a type checker would give up on every array of Any.
    Mixture = Sequence[Encoded | PillowImage] | list[object] | tuple[object, ...]

PICKLE_VERSION = 1


class Pipeline:
    """A chain of filters, not tied to a size, a type or a device.

    Make one with a filter's function or with `parse`, and join them with `|`. `Pipeline()` copies
    its input. It never changes, holds the files that it names, can be shared between threads, and
    can be pickled.
    """

    __module__ = "gaso"
    __slots__ = ("__weakref__", "_chain")
    _chain: Chain

    def __init__(self) -> None:
        self._chain = Chain.empty()

    @classmethod
    def _of(cls, chain: Chain) -> Pipeline:
        pipeline = cls.__new__(cls)
        pipeline._chain = chain
        return pipeline

    @staticmethod
    def from_file(path: str | os.PathLike[str]) -> Pipeline:
        """Reads a chain file. The files that it names are looked for beside it."""
        Path(path).stat()  # For Python's usual errors.
        return parse(_native.read_chain_file(Path(path)), folder=os.path.dirname(path))

    @overload
    def __call__(
        self,
        image: Array,
        /,
        *,
        out: Array | None = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Array: ...

    @overload
    def __call__(
        self,
        image: Encoded,
        /,
        *,
        out: NDArray[Any] | None = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> NDArray[Any]: ...

    @overload
    def __call__(
        self,
        image: list[Array],
        /,
        *,
        out: list[Array] | None = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> list[Array]: ...

    @overload
    def __call__(
        self,
        image: PillowImage | Mixture,
        /,
        *,
        out: Any = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Any: ...

    def __call__(
        self,
        image: Any,
        /,
        *,
        out: Any = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Any:
        """Filters an image, a batch, or each of a list of images.

        On a GPU, the work is queued on the library's current stream.

        Args:
            image: A NumPy, PyTorch, CuPy or JAX array of uint8, uint16, float16 or float32, a
                Pillow image, a picture's path, bytes or file object, or a list of those.
            out: An array to write in place of a new one, or a list of them for a list.
            layout: The order of the axes: "chw", "nchw" or "nhw". By default it is "hw", "hwc" or
                "nhwc".
            format: What the channels are, such as "bgr8" or "nv12". By default, 1 to 4 channels are
                gray, gray with alpha, RGB and RGBA.
            device: "cuda", "cuda:N" or "gl" sends an array in host memory to a GPU and back. By
                default the work is done where the array is.
            **values: For each `$name` in the chain: a number, a list, one of those for each image,
                or an image.

        Returns:
            An array of the same library on the same device, or a list of them. If the chain has
            `output($name)`, a pair of the result and a dictionary of the further outputs.
        """
        call = Call(self._chain, layout, format, device)
        if isinstance(image, (list, tuple)):
            return _lists.run_each(call, image, out, values)
        if self._chain.follows_time:
            return _streams.run(call, image, out, values)
        return _calls.run(call, image, out, values)

    @overload
    def batch(
        self,
        images: Sequence[Array],
        /,
        *,
        out: Array | None = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Array: ...

    @overload
    def batch(
        self,
        images: Sequence[Encoded],
        /,
        *,
        out: NDArray[Any] | None = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> NDArray[Any]: ...

    @overload
    def batch(
        self,
        images: Mixture,
        /,
        *,
        out: Any = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Any: ...

    def batch(
        self,
        images: Sequence[Any],
        /,
        *,
        out: Any = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Any:
        """Filters a list of images, which the chain brings to one size, into one array.

        Its first axis counts the images. The arguments and the pixels are those of a call.
        """
        if not isinstance(images, (list, tuple)):
            raise TypeError(f"expected a list of images, but got {type(images).__name__}")
        return _lists.run_batch(Call(self._chain, layout, format, device), images, out, values)

    @overload
    def augment(
        self,
        items: Sequence[Any],
        /,
        *,
        masks: Sequence[Any] | None = None,
        boxes: Sequence[Any] | None = None,
        keypoints: Sequence[Any] | None = None,
        seed: int | None = None,
        epoch: int = 0,
        device: object = "cpu",
        library: Literal["numpy"] = "numpy",
        format: str = "rgb8",
        on_error: OnError = "raise",
        mask_fill: int = 255,
        min_visible: float = 0.1,
        **values: Any,
    ) -> Batch[NDArray[Any]]: ...

    @overload
    def augment(
        self,
        items: Sequence[Any],
        /,
        *,
        masks: Sequence[Any] | None = None,
        boxes: Sequence[Any] | None = None,
        keypoints: Sequence[Any] | None = None,
        seed: int | None = None,
        epoch: int = 0,
        device: object = "cpu",
        library: str,
        format: str = "rgb8",
        on_error: OnError = "raise",
        mask_fill: int = 255,
        min_visible: float = 0.1,
        **values: Any,
    ) -> Batch[Any]: ...

    def augment(
        self,
        items: Sequence[Any],
        /,
        *,
        masks: Sequence[Any] | None = None,
        boxes: Sequence[Any] | None = None,
        keypoints: Sequence[Any] | None = None,
        seed: int | None = None,
        epoch: int = 0,
        device: object = "cpu",
        library: str = "numpy",
        format: str = "rgb8",
        on_error: OnError = "raise",
        mask_fill: int = 255,
        min_visible: float = 0.1,
        **values: Any,
    ) -> Batch[Any]:
        """Makes one training batch, in which masks, boxes and keypoints follow their images.

        The items are paths, encoded bytes or arrays, and the arguments are those of `Loader`.
        Without a seed, it draws a fresh one.
        """
        data = _augment.Data(items, None, masks, boxes, keypoints)
        augmenter = _augment.Augmenter(
            self._chain,
            data,
            len(items),
            device=device,
            library=library,
            format=format,
            on_error=on_error,
            mask_fill=mask_fill,
            min_visible=min_visible,
            values=values,
        )
        job = _augment.Job(augmenter, list(range(len(items))), _augment.checked_seed(seed), epoch)
        return job.fill().finish()

    def collate(self, pairs: Sequence[tuple[Any, Any]]) -> tuple[Any, Any]:
        """A `collate_fn` for pairs of an item and its label. It returns the images and the labels.

        They are PyTorch's tensors if that has been imported, and otherwise NumPy's arrays.
        """
        if not all(isinstance(pair, (tuple, list)) and len(pair) == 2 for pair in pairs):
            raise TypeError("expected pairs of an item and its label")
        items, labels = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if torch := sys.modules.get("torch"):
            return self.augment(items, library="torch").images, torch.utils.data.default_collate(
                labels
            )
        import numpy

        return self.augment(items).images, numpy.asarray(labels)

    def sequence(self) -> FrameSequence:
        """Returns a callable for consecutive frames, which filters such as `denoise` need."""
        return FrameSequence(self)

    def stream(
        self,
        *,
        rate: float | Fraction = _streams.DEFAULT_RATE,
        device: object = None,
        source: str | os.PathLike[str] = "",
    ) -> FrameStream:
        """Returns a stream, which runs any chain, even one that looks ahead or drops frames.

        Args:
            rate: The frames a second that are pushed.
            device: As in a call.
            source: The file that `subtitles` reads and `text` names, if they need one.
        """
        return FrameStream(self._chain, rate, device, source)

    def explain(
        self,
        image: Any = None,
        /,
        *,
        width: int = 1920,
        height: int = 1080,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        emit: Literal["ir", "cuda", "llvm", "glsl"] | None = None,
        **values: Any,
    ) -> str:
        """Says which kernels a call becomes, and where each stage lives. It needs no GPU.

        Args:
            image: The array to plan for. Without one, it is of `width`, `height` and `format`.
            emit: Gives this form of the code instead.
            **values: The further inputs, if the chain has any.
        """
        chain = self._chain
        call = Call(chain, layout, format, None)
        native, home, inputs = chain.native, _devices.CPU, {}
        if image is None:
            if any(_calls.stands_for_image(chain, name, value) for name, value in values.items()):
                raise TypeError("expected an image beside the further inputs")
            input = _native.Layout(width, height, _views.format_named(format or "rgb8"), 1)
        else:
            source = call.read_first(_io.loaded(image))
            input, home = source.layout, source.device
            native = _plans.fitted(call.request({}), source)
            for name, value in values.items():
                if _calls.stands_for_image(chain, name, value):
                    inputs[name] = call.read_further(name, value).layout
        number = home if device is None else _devices.number_of(device)
        if _devices.is_cuda(number):
            _devices.check_cuda()
        text = native.explain(input, number, inputs, emit or "")
        return _display.Explanation(text)

    def __or__(self, other: Pipeline) -> Pipeline:
        if not isinstance(other, Pipeline):
            return NotImplemented
        return Pipeline._of(self._chain.then(other._chain))

    def __str__(self) -> str:
        """The chain, as `parse` and the command read it."""
        return self._chain.text

    def __repr__(self) -> str:
        return f"gaso.parse({self._chain.text!r})"

    def _repr_html_(self) -> str:
        return _display.steps_as_html(self._chain.native.steps())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pipeline):
            return NotImplemented
        return self._chain.key == other._chain.key

    def __hash__(self) -> int:
        return hash(self._chain.key)

    def __getstate__(self) -> dict[str, Any]:
        sources = [
            (text, folder, {name: contents.native.data() for name, contents in files.items()})
            for text, folder, files in self._chain.sources
        ]
        return {"version": PICKLE_VERSION, "sources": sources}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != PICKLE_VERSION:
            import pickle

            raise pickle.UnpicklingError(
                f"this pipeline was pickled in version {state['version']} of gaso's format, but "
                f"this gaso reads version {PICKLE_VERSION}; use a newer gaso"
            )
        self._chain = Chain.empty()
        for text, folder, files in state["sources"]:
            held = {name: _files.hold(data) for name, data in files.items()}
            self._chain = self._chain.then(Chain.read(Source(text, folder, held)))


class FrameSequence:
    """Runs a pipeline on frames or batches that follow each other, and remembers earlier ones."""

    __module__ = "gaso"

    def __init__(self, pipeline: Pipeline) -> None:
        if pipeline._chain.follows_time:
            raise _native.UsageError(
                "this chain looks ahead, changes the number of frames or shows something that "
                "plays, which a sequence cannot; use pipeline.stream()"
            )
        self._chain = pipeline._chain
        self._runner = OneRunner()

    def __call__(
        self,
        frames: Any,
        /,
        *,
        out: Any = None,
        layout: str | None = None,
        format: str | None = None,
        device: object = None,
        **values: Any,
    ) -> Any:
        """As a call of the pipeline on an array, which must be alike each time."""
        call = Call(self._chain, layout, format, device)
        return _calls.run(call, frames, out, values, self._runner)

    def reset(self) -> None:
        """Forgets the earlier frames."""
        self._runner = OneRunner()


def parse(chain: str, *, folder: str | os.PathLike[str] = "") -> Pipeline:
    """Reads a chain such as "resize(640, 360) | gaussian(2)", and the files that it names.

    Args:
        folder: Where relative file names start; by default, the working folder.
    """
    if not isinstance(chain, str):
        raise TypeError(f"expected the chain as a string, but got {type(chain).__name__}")
    return Pipeline._of(Chain.read(Source(chain, os.fsdecode(folder), {})))


def as_pipeline(given: Pipeline | str) -> Pipeline:
    if not isinstance(given, (Pipeline, str)):
        raise TypeError(f"expected a gaso.Pipeline or a chain, but got {type(given).__name__}")
    return parse(given) if isinstance(given, str) else given
