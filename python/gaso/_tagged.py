"""NumPy arrays that remember what their file said. It is imported only once NumPy is needed."""

from __future__ import annotations

import pickle
from typing import Any

import numpy

from gaso import _native

PICKLE_VERSION = 1


class TaggedArray(numpy.ndarray[Any, Any]):
    """A NumPy array that knows its colour space, whether its alpha is opacity, and its metadata.

    Pipelines and `save` heed those. Slices, copies and integer arithmetic keep them. Any other
    result may mean something else, and so knows nothing, as does `numpy.asarray(array)`.
    """

    __module__ = "gaso"
    _traits: _native.Traits | None

    def __array_finalize__(self, source: Any) -> None:
        is_alike = isinstance(source, TaggedArray) and source.dtype == self.dtype
        self._traits = source._traits if is_alike else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:
            return self
        plain = numpy.asarray(array)
        if plain.dtype == self.dtype and plain.dtype.kind == "u" and plain.shape == self.shape:
            return tagged(plain, self._traits)
        return plain[()] if plain.ndim == 0 else plain

    def __repr__(self) -> str:
        return repr(numpy.asarray(self))

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        state = self._traits and self._traits.state()
        return _unpickle, (PICKLE_VERSION, numpy.asarray(self), state)


def tagged(array: Any, traits: _native.Traits | None) -> Any:
    if traits is None:
        return array
    result = array.view(TaggedArray)
    result._traits = traits
    return result


def _unpickle(version: int, array: Any, state: tuple[Any, ...] | None) -> Any:
    if version != PICKLE_VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in version {version} of gaso's format, but this gaso reads "
            f"version {PICKLE_VERSION}; use a newer gaso"
        )
    return tagged(array, _native.Traits.from_state(state) if state else None)
