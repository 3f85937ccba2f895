"""A parsed chain with the contents of its files: all that a pipeline is."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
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
        names = native.files()
        files = {name: source.files.get(name) or _files.read(Path(name)) for name in names}
        native = native.with_stand_ins([os.fspath(files[name].path) for name in names])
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

    def with_file_names(self, text: str) -> str:
        """The text, with files called what the user calls them."""
        named = [pair for source in self.sources for pair in source.files.items()]
        for name, contents in sorted(named, key=lambda pair: -len(str(pair[1].path))):
            text = text.replace(str(contents.path), name)
        return text

    @contextlib.contextmanager
    def naming_its_files(self) -> Iterator[None]:
        """Makes errors call files what the user calls them."""
        try:
            yield
        except _native.Error as error:
            error.args = (self.with_file_names(str(error)),)
            raise
