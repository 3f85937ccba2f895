"""A parsed chain with the contents of its files: all that a pipeline is."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gaso import _files, _native


class Source(NamedTuple):
    """A piece of chain text, and the contents of the files that it names, by their paths."""

    text: str
    folder: str
    files: dict[str, _files.Contents]


class Chain:
    def __init__(self, native: _native.Chain, sources: Sequence[Source], digests: str) -> None:
        self.native = native
        self.sources = tuple(sources)
        self._digests = digests

    @staticmethod
    def empty() -> "Chain":
        return Chain(_native.Chain.parse(b"", ""), [], "")

    @staticmethod
    def read(source: Source) -> "Chain":
        """Reads the files that `source` names and does not have yet."""
        native = _native.Chain.parse(source.text.encode(errors="surrogateescape"), source.folder)
        files: dict[str, _files.Contents] = {}
        # A file that is held may name others, as a model does those with its weights.
        while not files.keys() >= set(names := native.files()):
            for name in names:
                files[name] = files.get(name) or source.files.get(name) or _files.read(Path(name))
            native = native.holding([files[name].native for name in names])
        digests = "".join(files[name].digest for name in names)
        return Chain(native, [source._replace(files=files)], digests)

    def then(self, other: "Chain") -> "Chain":
        native = self.native.then(other.native)
        return Chain(native, self.sources + other.sources, self._digests + other._digests)

    @functools.cached_property
    def text(self) -> str:
        return " | ".join(text for text, _ in self.native.steps())

    @functools.cached_property
    def key(self) -> str:
        """Equal only for chains that compute the same."""
        return f"{self.text}\0{self._digests}"

    @functools.cached_property
    def roles(self) -> dict[str, str]:
        """Whether each `$name` is "numbers", an "image", "either" of those, or an "output"."""
        return self.native.roles()

    @functools.cached_property
    def follows_time(self) -> bool:
        """Whether it looks ahead, retimes, or shows something that changes as a clip goes on."""
        return _native.follows_time(self.native)

    @functools.cached_property
    def thumbnails(self) -> _native.ThumbnailLoader | None:
        """What shrinks a JPEG file in its decoder, if the chain starts with `thumbnail`."""
        loader = _native.ThumbnailLoader(self.native)
        return loader if loader.is_possible else None
