"""Hugging Face's image processors as pipelines, with the pixels of their Pillow versions."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gaso import _augment, _calls, _devices, _io, _lists, _native, _plans
from gaso._libraries import Library, library_named, pillow_in_rgb
from gaso._pipeline import Pipeline, parse
from gaso._runners import Runners

Size = tuple[int, int]  # A width and a height.

_METHODS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "area"}
_LIBRARIES = {"pt": "torch", "np": "numpy", "jax": "jax", None: "numpy"}
# These say nothing of the pixels.
_IDLE = {
    "image_processor_type",
    "feature_extractor_type",
    "processor_class",
    "_processor_class",
    "format",
    "do_convert_annotations",
    "return_tensors",
    "device",
    "disable_grouping",
    "input_data_format",
}
_HALVES = {"image_mean": 0.5, "image_std": 0.5}
_CLIP = {
    "resample": 3,
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}
_CROPPED = {**_CLIP, "size": 224, "crop_size": 224, "do_center_crop": True}
# What each takes for a setting that a model's file leaves out.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "ViT": {**_HALVES, "resample": 2, "size": 224, "default_to_square": True},
    "Siglip": {**_HALVES, "resample": 3, "size": {"height": 224, "width": 224}},
    "CLIP": _CROPPED,
    "Bit": _CROPPED,
    "ConvNext": {**_HALVES, "resample": 3, "size": 384, "crop_pct": 224 / 256},
    "Detr": {
        "resample": 2,
        "image_mean": [0.485, 0.456, 0.406],
        "image_std": [0.229, 0.224, 0.225],
        "size": 800,
        "max_size": 1333,
        "do_pad": True,
    },
    "Qwen2VL": {
        **_CLIP,
        "size": {"shortest_edge": 56 * 56, "longest_edge": 28 * 28 * 1280},
        "patch_size": 14,
        "temporal_patch_size": 2,
        "merge_size": 2,
    },
}


def _drops_alpha(processor: Any) -> bool:
    """Some releases of Hugging Face do, and later ones lay the picture over white."""
    if not getattr(processor, "do_convert_rgb", False):
        return False
    import numpy
    from PIL import Image

    found = [processor(Image.new(mode, (56, 56)))["pixel_values"] for mode in ("RGBA", "RGB")]
    return numpy.array_equal(*found)


class Settings:
    """A processor's settings. Each is taken once, so that those that are left are unknown."""

    def __init__(self, processor: Any) -> None:
        processor = getattr(processor, "image_processor", processor)
        given = dict(processor if isinstance(processor, Mapping) else processor.to_dict())
        name = given.get("image_processor_type") or given.get("feature_extractor_type") or ""
        self.kind = name.partition("ImageProcessor")[0].partition("FeatureExtractor")[0]
        if self.kind not in _DEFAULTS:
            kinds = ", ".join(_DEFAULTS)
            raise ValueError(f"expected a processor of {kinds}, but got {name or 'no type'}")
        self.drops_alpha = _drops_alpha(processor)
        own = {key: value for key, value in given.items() if value is not None and key not in _IDLE}
        self._left = _DEFAULTS[self.kind] | own

    def take(self, key: str, usual: Any = None) -> Any:
        return self._left.pop(key, usual)

    def size(self, key: str, square: bool) -> dict[str, int]:
        size = self.take(key)
        if isinstance(size, int):
            return {"height": size, "width": size} if square else {"shortest_edge": size}
        if isinstance(size, (list, tuple)):
            return dict(zip(("height", "width"), size, strict=True))
        return {name: side for name, side in dict(size or {}).items() if side is not None}

    def refuse(self, key: str, value: object) -> ValueError:
        return ValueError(f"gaso does not know the setting {key}={value!r} of {self.kind}")

    def check_all_are_taken(self) -> None:
        if self.take("data_format", "channels_first") != "channels_first":
            raise self.refuse("data_format", "channels_last")
        for key, value in self._left.items():
            if value is not False or not key.startswith("do_"):
                raise self.refuse(key, value)


def _pillow() -> str:
    """The one that the processor itself would use, if it is loaded."""
    major = getattr(sys.modules.get("PIL"), "__version__", "13").partition(".")[0]
    return "pillow12" if int(major) < 13 else "pillow"


def _scaling(settings: Settings) -> str:
    """gaso's levels are already over 255, so any other factor goes into the mean and deviation."""
    factor = settings.take("rescale_factor", 1 / 255)
    unit = 255 * (factor if settings.take("do_rescale", True) else 1)
    numbers = [settings.take("image_mean"), settings.take("image_std")]
    if not settings.take("do_normalize", True):
        numbers = [0, 1]
    lists = [given if isinstance(given, (list, tuple)) else [given] for given in numbers]
    return "normalize({}, {})".format(*([number / unit for number in each] for each in lists))


def _within(size: Size, shortest: int, longest: int) -> Size:
    short, long = sorted(size)
    exact = longest * short / long if long / short * shortest > longest else shortest
    if round(exact) == short:
        return size
    other = int(exact * long / short)
    return (round(exact), other) if size[0] < size[1] else (other, round(exact))


def _in_multiples(size: Size, step: int, fewest: int, most: int) -> Size:
    if max(size) > 200 * min(size):
        raise ValueError(f"expected sides within a ratio of 200, but got {size[0]}x{size[1]}")
    steps = [round(side / step) for side in size]
    if math.prod(steps) * step**2 > most:
        shrink = math.sqrt(math.prod(size) / most)
        steps = [max(1, math.floor(side / shrink / step)) for side in size]
    elif math.prod(steps) * step**2 < fewest:
        grow = math.sqrt(fewest / math.prod(size))
        steps = [math.ceil(side * grow / step) for side in size]
    return steps[0] * step, steps[1] * step


class _SizedRunners(Runners):
    def __init__(self, values: Mapping[str, list[float]]) -> None:
        self._values = values

    def plan_for(self, request: _plans.Request, source: _native.View) -> _plans.Plan:
        return _plans.for_values(request, source, self._values)

    def take(
        self, program: _native.Program, stream: int
    ) -> tuple[_native.Runner, list[_native.Runner]]:
        return _calls.shared_runners.take(program, stream)


def _opaque_rgb(image: Any, drops_alpha: bool) -> Any:
    if getattr(image, "mode", "RGB") not in ("RGB", "L") and hasattr(image, "convert"):
        image = pillow_in_rgb(image)
    if hasattr(image, "convert"):
        image = library_named("numpy").on_host(image)
    if image.ndim == 3 and image.shape[2] not in (1, 2, 3, 4):
        image = image.swapaxes(0, 1).swapaxes(1, 2)
    channels = image.shape[2] if image.ndim == 3 else 1
    if "uint" not in str(image.dtype):
        raise TypeError(f"expected 8-bit samples, as Pillow has them, but got {image.dtype}")
    if channels == 3 and "uint8" in str(image.dtype):
        return image
    flatten = "assume(alpha=straight) | flatten | " if channels % 2 == 0 and not drops_alpha else ""
    return parse(flatten + "convert(rgb8)")(image)


class Processor:
    """What `from_huggingface` returns. `pipeline` is the chain for one image."""

    __module__ = "gaso"

    def __init__(self, settings: Settings) -> None:
        resample = int(settings.take("resample"))
        if resample not in _METHODS:
            raise settings.refuse("resample", resample)
        self._kind, self._method = settings.kind, f"method={_METHODS[resample]}, like={_pillow()}"
        self._drops_alpha = settings.drops_alpha
        self._size_for: Callable[[Size], Size] | None = None
        self._pads = settings.kind == "Detr" and settings.take("do_pad")
        self._pad_size = settings.size("pad_size", True) if settings.kind == "Detr" else {}
        settings.take("do_convert_rgb")  # Without it, nothing but RGB would get through.
        steps = [*self._sizing(settings), _scaling(settings)]
        self.pipeline: Pipeline = parse(" | ".join([*steps, self._packing(settings)]))
        settings.check_all_are_taken()

    def _packing(self, settings: Settings) -> str:
        if self._kind != "Qwen2VL":
            return "planar"
        self._patch = patch = settings.take("patch_size")
        merge, repeat = settings.take("merge_size"), settings.take("temporal_patch_size")
        self._step, self._row_length = patch * merge, 3 * repeat * patch**2
        return f"patchify({patch}, {merge}, {repeat})"

    def _sizing(self, settings: Settings) -> list[str]:
        size = settings.size("size", settings.take("default_to_square", False))
        crop = settings.size("crop_size", True)
        crop = crop if settings.take("do_center_crop") else {}
        share = settings.take("crop_pct") if self._kind == "ConvNext" else None
        if self._kind == "Detr" and "shortest_edge" in size:
            size.setdefault("longest_edge", settings.take("max_size"))
        if self._kind == "Detr":
            settings.take("max_size")
        if self._kind == "Qwen2VL":
            fewest = settings.take("min_pixels", size.get("shortest_edge"))
            most = settings.take("max_pixels", size.get("longest_edge"))
            self._size_for = lambda given: _in_multiples(given, self._step, fewest, most)
            steps = ["resize($width, $height, {})"]
        elif size.keys() == {"shortest_edge", "longest_edge"}:
            self._size_for = lambda given: _within(
                given, size["shortest_edge"], size["longest_edge"]
            )
            steps = ["resize($width, $height, {})"]
        elif size.keys() == {"height", "width"} and share is None:
            steps = [f"resize({size['width']}, {size['height']}, {{}})"]
        elif size.keys() != {"shortest_edge"}:
            raise settings.refuse("size", size)
        elif share is None:
            steps = [f"resize(short={size['shortest_edge']}, {{}})"]
        elif (side := size["shortest_edge"]) < 384:
            steps = [f"resize(short={int(side / share)}, {{}})"]
            steps.append(f"center_crop({side}, {side}, round=down)")
        else:
            steps = [f"resize({side}, {side}, {{}})"]
        if not settings.take("do_resize", True):
            steps, self._size_for = [], None
        is_fixed = bool(crop) or (bool(steps) and (share is not None or "height" in size))
        self._is_one_batch = (
            is_fixed and not self._size_for and self._kind not in ("Detr", "Qwen2VL")
        )
        if crop:
            steps.append(f"center_crop({crop['width']}, {crop['height']}, round=down)")
        return [step.format(self._method) for step in steps]

    def __call__(
        self,
        images: Any,
        *,
        device: object = "cpu",
        library: str | None = None,
        return_tensors: str | None = None,
    ) -> dict[str, Any]:
        """Takes one image or a list: paths, encoded bytes, Pillow images or arrays.

        `device` and `library` are as for `Loader`; `return_tensors="pt"` is `library="torch"`.
        """
        if return_tensors not in _LIBRARIES:
            raise ValueError(f"expected return_tensors to be 'pt' or 'np', not {return_tensors!r}")
        name = library or _LIBRARIES[return_tensors]
        is_many = isinstance(images, (list, tuple)) or getattr(images, "ndim", 0) == 4
        items = [
            _io.path_or_bytes(i) if _io.is_encoded(i) else i
            for i in (images if is_many else [images])
        ]
        if self._is_one_batch:
            return {"pixel_values": self._as_one_batch(items, device, name)}
        loaded = [_opaque_rgb(image, self._drops_alpha) for image in _lists.all_loaded(items)]
        return self._one_by_one(loaded, device, name)

    def _as_one_batch(self, items: Sequence[Any], device: object, library: str) -> Any:
        ready = [i if _io.is_encoded(i) else _opaque_rgb(i, self._drops_alpha) for i in items]
        data = _augment.Data(ready)
        owner = _augment.Augmenter(
            self.pipeline._chain, data, len(items), device=device, library=library, format="rgb8"
        )
        job = _augment.Job(owner, list(range(len(items))), 0, 0).fill()
        if not job.request.dropped_alpha():
            return job.images
        return self._as_one_batch(_lists.all_loaded(ready), device, library)

    def _one_by_one(self, images: Sequence[Any], device: object, name: str) -> dict[str, Any]:
        import numpy

        library, number = library_named(name), _devices.number_of(device)
        if not library.can_be_written:
            raise ValueError(f"expected a library whose arrays can be written, but got {name}")
        like = library.nothing_on(_devices.CPU if name == "numpy" else number)
        resizes = self._size_for is not None
        sizes = [(int(image.shape[1]), int(image.shape[0])) for image in images]
        if self._size_for:
            sizes = [self._size_for(size) for size in sizes]
        elif self._kind != "Qwen2VL":
            sizes = [self._size_of_result(size) for size in sizes]

        def fill(image: Any, size: Size, out: Any) -> None:
            values = {"width": [float(size[0])], "height": [float(size[1])]} if resizes else {}
            call = _calls.Call(self.pipeline._chain, "hwc", None, device)
            runners = _SizedRunners(values) if resizes else _calls.shared_runners
            _calls.run(call, _beside(library, image, like), out, values, runners)

        if self._kind == "Qwen2VL":
            grids = numpy.array([(1, h // self._patch, w // self._patch) for w, h in sizes])
            ends = grids.prod(1).cumsum().tolist()
            patches = library.empty((ends[-1], self._row_length), "float32", like)
            for image, size, start, end in zip(images, sizes, [0, *ends], ends, strict=False):
                fill(image, size, patches[start:end])
            return {"pixel_values": patches, "image_grid_thw": library.from_host(grids, like)}

        if not self._pads and len(set(sizes)) > 1:
            raise ValueError("expected results of one size, since this processor does not pad")
        width = self._pad_size.get("width") or max(size[0] for size in sizes)
        height = self._pad_size.get("height") or max(size[1] for size in sizes)
        if any(w > width or h > height for w, h in sizes):
            raise ValueError(f"expected results within the pad_size of {width}x{height}")
        pixels = library.empty((len(images), 3, height, width), "float32", like)
        mask = library.empty((len(images), height, width), "int64", like)
        pixels[...] = mask[...] = 0
        for index, (image, (w, h)) in enumerate(zip(images, sizes, strict=True)):
            fill(image, (w, h), pixels[index, :, :h, :w])
            mask[index, :h, :w] = 1
        return (
            {"pixel_values": pixels, "pixel_mask": mask} if self._pads else {"pixel_values": pixels}
        )

    def _size_of_result(self, size: Size) -> Size:
        given = _native.Layout(*size, _native.Format.parse("rgb8"), 1)
        result = self.pipeline._chain.native.output_layout(given, {})
        return result.width, result.height


def _beside(library: Library, image: Any, like: Any) -> Any:
    import numpy

    return library.from_host(image, like) if isinstance(image, numpy.ndarray) else image


def from_huggingface(processor: Any) -> Processor:
    """Does what one of Hugging Face's image processors does, with the pixels of its Pillow version.

    Args:
        processor: One of ViT, CLIP, SigLIP, BiT (which DINOv2 uses), ConvNeXt, DETR or Qwen2-VL;
            or the dictionary in its preprocessor_config.json. A setting that gaso does not know is
            an error.
    """
    return Processor(Settings(processor))
