"""The files that a pipeline names, held in memory so that it never depends on them again."""

import hashlib
import stat
from pathlib import Path
from typing import NamedTuple

from gaso import _native


class Contents(NamedTuple):
    native: _native.Contents
    digest: str


def hold(data: bytes) -> Contents:
    return Contents(_native.Contents(data), hashlib.blake2b(data, digest_size=16).hexdigest())


def read(path: Path) -> Contents:
    if stat.S_ISCHR(path.stat().st_mode):
        raise ValueError(f"expected a file, but {path} is a device")
    return hold(path.read_bytes())
