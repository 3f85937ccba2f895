"""What differs between the libraries whose arrays gaso takes. None is imported before its user."""

import contextlib
import importlib
import math
import sys
from typing import Any

from gaso import _native

Shape = tuple[int, ...]

_HUGE_PAGE = 2 << 20


def _ask_for_huge_pages(address: int, size: int) -> None:
    """As NumPy does. Faults on small pages would take as long as most filters."""
    import ctypes
    import mmap

    skipped = -address % _HUGE_PAGE
    whole = ctypes.c_size_t((size - skipped) // _HUGE_PAGE * _HUGE_PAGE)
    ctypes.CDLL(None).madvise(ctypes.c_void_p(address + skipped), whole, mmap.MADV_HUGEPAGE)


class Library:
    """NumPy, and the pattern for the others."""

    name = "NumPy"
    # Whether it has a current stream, so that a call need not wait for the GPU.
    has_streams = True
    can_be_written = True

    def __init__(self) -> None:
        import numpy

        self.numpy = numpy

    def readable(self, image: Any) -> Any:
        """The array whose memory holds the samples of `image`."""
        return image if image.flags.aligned else image.copy()

    def traits_of(self, image: Any) -> _native.Traits | None:
        """What the image knows of itself, such as that its last channel is opacity."""
        return getattr(image, "_traits", None)

    def export(self, array: Any) -> object:
        """The array or a DLPack capsule of it, without any wait or copy."""
        return array

    def contiguous(self, array: Any) -> Any:
        return array.copy(order="C")

    def empty(self, shape: Shape, dtype: str, like: Any) -> Any:
        if dtype == "bfloat16":
            raise TypeError(
                "expected PyTorch or JAX for bf16 results, since NumPy has no such type"
            )
        return self.numpy.empty(shape, dtype)

    def nothing_on(self, device: int) -> Any:
        """An array that `empty` and `from_host` can take their device from."""
        return None

    def from_host(self, array: Any, like: Any) -> Any:
        """A NumPy array as one of this library."""
        return array

    def has_type(self, array: Any, dtype: str) -> bool:
        return bool(array.dtype == dtype)

    def stream(self, device: int) -> int:
        return 0

    def written(self, out: Any) -> None:
        """Tells the library that an array of its user's was written."""

    def assign(self, out: Any, array: Any) -> None:
        out[...] = array

    def finished(self, array: Any, format: _native.Format, traits: _native.Traits | None) -> Any:
        """What the user gets for an array made by `empty`."""
        if traits is None:
            return array
        from gaso._tagged import tagged

        return tagged(array, traits)

    def on_host(self, array: Any) -> Any:
        return self.numpy.asarray(array)


def pillow_in_rgb(image: Any) -> Any:
    """Expands a palette or any other mode, and keeps its transparency as alpha."""
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


class Pillow(Library):
    name = "Pillow"
    can_be_written = False
    modes = ("L", "LA", "RGB", "RGBA", "I;16", "F")
    formats = ("gray8", "graya8", "rgb8", "rgba8", "gray16", "gray32f")

    def readable(self, image: Any) -> Any:
        if image.mode not in self.modes:
            raise ValueError(
                f"expected an image of mode {', '.join(self.modes)}, but got {image.mode}; "
                "convert it first, as in image.convert('RGB')"
            )
        return self.numpy.asarray(image)

    def traits_of(self, image: Any) -> _native.Traits | None:
        icc = image.info.get("icc_profile") or b""
        if not icc and image.mode not in ("LA", "RGBA"):
            return None
        format = _native.Format.parse(self.formats[self.modes.index(image.mode)])
        return _native.Traits.of_pillow(format, icc)

    def finished(self, array: Any, format: _native.Format, traits: _native.Traits | None) -> Any:
        if format.name not in self.formats or array.ndim > 2 + (format.channels > 1):
            return super().finished(array, format, traits)
        image = sys.modules["PIL.Image"].fromarray(array)
        if traits is not None and (icc := traits.profile):
            image.info["icc_profile"] = icc
        return image


class Torch(Library):
    name = "PyTorch"

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.to_dlpack = self.torch.utils.dlpack.to_dlpack
        # The public call takes longer than a launch.
        self.raw_stream = getattr(self.torch._C, "_cuda_getCurrentRawStream", None)

    def readable(self, image: Any) -> Any:
        return image.resolve_neg() if image.is_neg() else image

    def export(self, array: Any) -> object:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError("expected a tensor that needs no gradient; call .detach() on it")
        try:
            return self.to_dlpack(array)
        except (RuntimeError, BufferError) as error:
            raise ValueError(f"expected a dense tensor on the CPU or CUDA: {error}") from None

    def contiguous(self, array: Any) -> Any:
        return array.clone(memory_format=self.torch.contiguous_format)

    def empty(self, shape: Shape, dtype: str, like: Any) -> Any:
        tensor = self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=like.device)
        if like.is_cpu and tensor.nbytes >= 2 * _HUGE_PAGE:
            _ask_for_huge_pages(tensor.data_ptr(), tensor.nbytes)
        return tensor

    def nothing_on(self, device: int) -> Any:
        return self.torch.empty(0, device="cpu" if device < 0 else f"cuda:{device}")

    def from_host(self, array: Any, like: Any) -> Any:
        tensor = self.torch.from_numpy(array) if array.flags.writeable else self.torch.tensor(array)
        if like.is_cpu or tensor.nbytes > _HUGE_PAGE:
            return tensor.to(like.device)
        # A copy from ordinary memory would wait for all the work that is queued.
        return tensor.pin_memory().to(like.device, non_blocking=True)

    def has_type(self, array: Any, dtype: str) -> bool:
        return array.dtype is getattr(self.torch, dtype)

    def stream(self, device: int) -> int:
        if self.raw_stream is None:
            return int(self.torch.cuda.current_stream(device).cuda_stream)
        return int(self.raw_stream(device))

    def assign(self, out: Any, array: Any) -> None:
        try:
            out.copy_(array)
        except RuntimeError as error:
            raise ValueError(f"out cannot be written: {error}") from None

    def written(self, out: Any) -> None:
        if not out.is_inference():
            self.torch.autograd.graph.increment_version(out)

    def on_host(self, array: Any) -> Any:
        return array.detach().cpu().numpy()


class CuPy(Library):
    name = "CuPy"

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def readable(self, image: Any) -> Any:
        return image

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def contiguous(self, array: Any) -> Any:
        with array.device:
            return array.copy(order="C")

    def empty(self, shape: Shape, dtype: str, like: Any) -> Any:
        with like.device:
            return self.cupy.empty(shape, dtype)

    def nothing_on(self, device: int) -> Any:
        if device < 0:
            raise ValueError("expected device='cuda' for CuPy's arrays")
        with self.cupy.cuda.Device(device):
            return self.cupy.empty(0)

    def from_host(self, array: Any, like: Any) -> Any:
        with like.device:
            return self.cupy.asarray(array)

    def stream(self, device: int) -> int:
        return int(self.cupy.cuda.get_current_stream(device).ptr)

    def on_host(self, array: Any) -> Any:
        return array.get()


class Jax(Library):
    """JAX keeps its streams to itself, so each call waits for its input and for its own work."""

    name = "JAX"
    has_streams = False
    can_be_written = False

    def __init__(self) -> None:
        super().__init__()
        self.jax = sys.modules["jax"]
        # It left jax.experimental in version 0.8.
        home = (
            self.jax
            if hasattr(self.jax, "enable_x64")
            else importlib.import_module("jax.experimental")
        )
        self.enable_x64 = home.enable_x64

    def readable(self, image: Any) -> Any:
        if isinstance(image, self.jax.core.Tracer):
            raise TypeError("expected a concrete JAX array; under jit, use jax.pure_callback")
        if len(image.devices()) != 1:
            raise ValueError(f"expected an array on one device, but it is on {image.devices()}")
        return image

    def export(self, array: Any) -> object:
        return array.block_until_ready().__dlpack__()

    def contiguous(self, array: Any) -> Any:
        return self.jax.numpy.copy(array)

    def empty(self, shape: Shape, dtype: str, like: Any) -> Any:
        # JAX would otherwise narrow 64-bit results without a word.
        with self.enable_x64() if dtype.endswith("64") else contextlib.nullcontext():
            return self.jax.numpy.zeros(shape, dtype, device=next(iter(like.devices())))

    def nothing_on(self, device: int) -> Any:
        home = self.jax.devices("cpu")[0] if device < 0 else self.jax.devices("gpu")[device]
        return self.jax.numpy.zeros(0, device=home)

    def from_host(self, array: Any, like: Any) -> Any:
        return self.jax.device_put(array, next(iter(like.devices())))


_CLASSES: list[tuple[str, str, type[Library]]] = [
    ("numpy", "ndarray", Library),
    ("torch", "Tensor", Torch),
    ("cupy", "ndarray", CuPy),
    ("jax", "Array", Jax),
    ("PIL.Image", "Image", Pillow),
]
_libraries: dict[type[Library], Library] = {}
_by_type: dict[type, Library] = {}


def find_library(image: object) -> Library | None:
    if known := _by_type.get(type(image)):
        return known
    if isinstance(image, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError("expected an array without a mask; pass its .filled()")
    for module, name, kind in _CLASSES:
        if isinstance(image, getattr(sys.modules.get(module), name, ())):
            library = _by_type[type(image)] = _libraries.setdefault(kind, kind())
            return library
    return None


def library_named(name: str) -> Library:
    for module, _, kind in _CLASSES[:-1]:
        if module == name:
            importlib.import_module(module)
            return _libraries.get(kind) or _libraries.setdefault(kind, kind())
    raise ValueError(f"expected library to be 'numpy', 'torch', 'cupy' or 'jax', but got {name!r}")


def library_of(image: object) -> Library:
    library = _by_type.get(type(image)) or find_library(image)
    if library is None:
        raise TypeError(
            "expected a NumPy, PyTorch, CuPy or JAX array, a Pillow image or a picture's file, "
            f"but got {type(image).__name__}"
        )
    return library


def is_picture(value: Any) -> bool:
    """Tells an image from a shader's numbers, which have at most a 4x4 matrix for each entry."""
    if find_library(value) is None:
        return False
    if not hasattr(value, "shape"):
        return True
    return len(value.shape) > 1 and ("uint" in str(value.dtype) or math.prod(value.shape[1:]) > 16)


def is_on_host(array: Any) -> bool:
    cpu, pinned = 1, 3  # As DLPack numbers them.
    return not hasattr(array, "__dlpack_device__") or array.__dlpack_device__()[0] in (cpu, pinned)
