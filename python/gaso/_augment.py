"""One training batch, from files or arrays, with its masks, boxes and keypoints."""

from __future__ import annotations

import operator
import secrets
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from gaso import _calls, _devices, _io, _native, _views
from gaso._libraries import library_named, library_of, pillow_in_rgb
from gaso._recent import Recent

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gaso._chain import Chain

Array = TypeVar("Array")
OnError = Literal["raise", "skip"]
MOST_CHAINS = 8


@dataclass
class Batch(Generic[Array]):
    """What `Pipeline.augment` and `Loader` give. What was not asked for is None.

    Attributes:
        images: One array, whose first axis counts the images.
        indices: Of the items that those came from.
        labels: One array if they are numbers, and otherwise a list.
        masks: One array, of the type that the masks have.
        boxes: For each image, the rows x1, y1, x2, y2 of the boxes that are left.
        kept: For each image, which of its boxes those are.
        keypoints: For each image, rows of x and y. They may lie outside the image.
        skipped: Why each damaged item was left out, by its index.
    """

    __module__ = "gaso"

    images: Array
    indices: list[int]
    labels: Any = None
    masks: Array | None = None
    boxes: list[Array] | None = None
    kept: list[Array] | None = None
    keypoints: list[Array] | None = None
    skipped: dict[int, str] = field(default_factory=dict)

    if not TYPE_CHECKING:  # A checker should still see that a batch cannot be unpacked.

        def __iter__(self) -> None:
            raise TypeError("a Batch is no tuple; use its attributes, such as images and labels")


@dataclass(frozen=True)
class Data:
    """The items, and what goes with each."""

    items: Sequence[Any]
    labels: Sequence[Any] | None = None
    masks: Sequence[Any] | None = None
    boxes: Sequence[Any] | None = None
    keypoints: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if _io.is_encoded(self.items) or not hasattr(self.items, "__len__"):
            raise TypeError(f"expected a list of items, but got {type(self.items).__name__}")
        if len(self.items) == 0:
            raise ValueError("expected at least one item")
        for name in ("labels", "masks", "boxes", "keypoints"):
            given = getattr(self, name)
            if given is not None and len(given) != len(self.items):
                raise ValueError(f"expected {name} for {len(self.items)} items, not {len(given)}")


def checked_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbits(64)
    if not 0 <= operator.index(seed) < 1 << 64:
        raise ValueError(f"expected a seed from 0 to 2**64 - 1, but got {seed}")
    return int(seed)


def _on_host(value: Any) -> NDArray[Any]:
    import numpy

    is_array = hasattr(value, "__dlpack__")
    return numpy.asarray(library_of(value).on_host(value) if is_array else value)


def _mask_of(given: Any, index: int) -> NDArray[Any]:
    mask = _io.load(given, palette="indices") if _io.is_encoded(given) else _on_host(given)
    if mask.ndim != 2 or mask.dtype.kind not in "biu":
        raise ValueError(
            f"expected mask {index} to be integers of shape (H, W), "
            f"but it is {mask.dtype} of shape {mask.shape}"
        )
    return mask


def _as_channels(masks: NDArray[Any]) -> NDArray[Any]:
    """No mask is blended, so a wide integer can pass as several channels of 16 bits."""
    import numpy

    return numpy.ascontiguousarray(masks)[..., None].view("u1" if masks.itemsize == 1 else "u2")


def _points_of(given: Any, columns: int, what: str) -> list[float]:
    points = _on_host(given).astype(float)
    if points.size and (points.ndim < 2 or points.shape[-1] != columns):
        raise ValueError(f"expected {what} to have rows of {columns}, but got {points.shape}")
    numbers: list[float] = points.ravel().tolist()
    return numbers


class Shared:
    """A chain's compiled programs, and the feeders that no batch is using."""

    def __init__(self, programs: _native.BatchPrograms) -> None:
        self.programs = programs
        self.idle: list[_native.Feeder] = []


_shared: Recent[Shared] = Recent()


class Augmenter:
    """The settings that all batches of a `Loader`, or the one of a call, have."""

    def __init__(
        self,
        chain: Chain,
        data: Data,
        batch_size: int,
        *,
        device: object,
        library: str,
        format: str,
        on_error: OnError = "raise",
        mask_fill: int = 255,
        min_visible: float = 0.1,
        values: Mapping[str, Any] | None = None,
    ) -> None:
        if on_error not in ("raise", "skip"):
            raise ValueError(f"expected on_error to be 'raise' or 'skip', but got {on_error!r}")
        self.data, self.skips = data, on_error == "skip"
        self.mask_fill, self.min_visible = operator.index(mask_fill), float(min_visible)
        self.values = {}
        for name, value in (values or {}).items():
            if _calls.stands_for_image(chain, name, value):
                raise ValueError(f"expected numbers for ${name}; name an image's file in the chain")
            self.values[name] = _calls.numbers_of(name, value)
        self.device = _devices.number_of(device)
        if _devices.is_cuda(self.device):
            _devices.check_cuda()
        self.library = library_named(library)
        self.home = self.device if library != "numpy" and self.device >= 0 else _devices.CPU
        self.like = self.library.nothing_on(self.home)
        decoded = _views.format_named(format).packed_as(False)
        # Few capacities, so that few programs serve batches of every length.
        capacity = max(2, 1 << (batch_size - 1).bit_length()) if self.device >= 0 else 1
        key: Hashable = (chain.key, self.device, decoded.name, capacity)
        self.shared = _shared.use(key) or _shared.add(
            key,
            Shared(_native.BatchPrograms(chain.native, decoded, self.device, capacity)),
            MOST_CHAINS,
        )
        self.result = self.shared.programs.output
        format_made = self.result.format
        # Patches are a table, and gray pictures keep their channel, as models expect.
        is_table = format_made.channels == 1 and chain.text.rpartition("| ")[2].startswith("patch")
        self.axes = "nhw" if is_table else "nchw" if format_made.is_planar else "nhwc"


class Job:
    """One batch. Only `fill` may be on another thread than the one that uses the batch."""

    def __init__(self, owner: Augmenter, indices: list[int], seed: int, epoch: int) -> None:
        self.owner, self.indices = owner, indices
        self.request = request = _native.BatchRequest()
        request.seed, request.epoch, request.values = seed, epoch, owner.values
        request.skips_damaged, request.least_visible = owner.skips, owner.min_visible
        library, result = owner.library, owner.result
        shape = (len(indices), *_views.shape_of(result, owner.axes)[1:])
        self.images = library.empty(shape, result.format.dtype, owner.like)
        target = _native.write(library.export(self.images), owner.axes, result.format)
        request.write_images_to(target, result)
        if owner.home != _devices.CPU:
            # That memory may have been another array's, which queued work is still reading.
            request.come_after(owner.home, library.stream(owner.home))
        self.masks: NDArray[Any] | None = None
        self.count = 0

    def _source(self, index: int) -> object:
        item = self.owner.data.items[index]
        if _io.is_encoded(item):
            return _io.path_or_bytes(item)
        try:
            if getattr(item, "mode", None) in ("1", "P", "PA", "CMYK", "YCbCr"):
                item = pillow_in_rgb(item)
            library = library_of(item)
            view = _views.to_read(library, library.readable(item), "", None)
        except (TypeError, ValueError) as error:
            error.args = (f"item {index}: {error}",)
            raise
        return _views.described(view, library.traits_of(item))

    def _mask_views(self, given: Sequence[Any]) -> list[_native.View]:
        import numpy

        masks = [_mask_of(given[index], index) for index in self.indices]
        dtype = numpy.result_type(*{mask.dtype for mask in masks})
        size = self.owner.shared.programs.size_of_masks()
        self.masks = numpy.empty((len(masks), size.height, size.width), dtype)
        channels = _as_channels(self.masks)
        # Where it cannot be held, as 255 cannot by booleans, the fill is the background's 0.
        fits = dtype.kind != "b" and (
            numpy.iinfo(dtype).min <= self.owner.mask_fill <= numpy.iinfo(dtype).max
        )
        if not fits and self.owner.mask_fill not in (0, 255):
            raise ValueError(f"expected a mask_fill that {dtype} can hold")
        fill = _as_channels(numpy.array([self.owner.mask_fill if fits else 0], dtype))
        levels = (fill[0] / numpy.iinfo(fill.dtype).max).tolist()
        self.request.write_masks_to(_native.write(channels, "nhwc", None), levels)
        host = library_named("numpy")
        return [
            _views.to_read(host, _as_channels(mask.astype(dtype, copy=False)), "hwc", None)
            for mask in masks
        ]

    def fill(self) -> Job:
        data, request, shared = self.owner.data, self.request, self.owner.shared
        sources = [self._source(index) for index in self.indices]
        request.add_items(sources, self.indices)
        masks = None if data.masks is None else self._mask_views(data.masks)
        if masks is not None or data.boxes is not None or data.keypoints is not None:
            for place, index in enumerate(self.indices):
                request.annotate(
                    place,
                    None if masks is None else masks[place],
                    None if data.boxes is None else _points_of(data.boxes[index], 4, "boxes"),
                    None
                    if data.keypoints is None
                    else _points_of(data.keypoints[index], 2, "keypoints"),
                )
        try:
            feeder = shared.idle.pop()
        except IndexError:
            feeder = shared.programs.feeder()
        self.count = feeder.run(request)
        shared.idle.append(feeder)
        return self

    def _labels(self, indices: list[int]) -> Any:
        import numpy

        given = self.owner.data.labels
        if given is None:
            return None
        if hasattr(given, "__dlpack__"):
            labels = _on_host(given[indices])  # type: ignore[call-overload]
        else:
            listed = [given[index] for index in indices]
            try:
                labels = numpy.asarray(listed)
            except ValueError:  # They differ in shape.
                return listed
            if labels.dtype.kind not in "biuf":
                return listed
        return self._moved(labels) if labels.dtype.kind in "biuf" else list(labels)

    def _moved(self, array: NDArray[Any]) -> Any:
        return self.owner.library.from_host(array, self.owner.like)

    def _each(self, lists: Sequence[Sequence[float]], shape: Sequence[int], dtype: str) -> Any:
        """An array for each image, from one copy to the device."""
        import numpy

        whole = self._moved(numpy.array([n for own in lists for n in own], dtype).reshape(shape))
        width = shape[-1] if len(shape) > 1 else 1
        ends = numpy.cumsum([len(own) // width for own in lists]).tolist()
        return [whole[end - len(own) // width : end] for own, end in zip(lists, ends, strict=True)]

    def finish(self) -> Batch[Any]:
        data, damage = self.owner.data, self.request.damage()
        places = [place for place, reason in enumerate(damage) if not reason]
        indices = [self.indices[place] for place in places]
        images = self.images if self.count == len(damage) else self.images[: self.count]
        batch = Batch(images, indices, self._labels(indices))
        batch.skipped = {index: why for index, why in zip(self.indices, damage, strict=True) if why}
        if self.masks is not None:
            batch.masks = self._moved(self.masks[: self.count])
        if data.boxes is None and data.keypoints is None:
            return batch
        found = [self.request.annotations(place) for place in places]
        if data.boxes is not None:
            batch.boxes = self._each([own[0] for own in found], (-1, 4), "float32")
            batch.kept = self._each([own[1] for own in found], (-1,), "int64")
        if data.keypoints is not None:
            moved = self._each([own[2] for own in found], (-1, 2), "float32")
            shapes = [_on_host(data.keypoints[index]).shape for index in indices]
            batch.keypoints = [
                points.reshape(shape) if len(shape) > 2 else points
                for points, shape in zip(moved, shapes, strict=True)
            ]
        return batch
