"""The files that a pipeline names, held in memory so that it never depends on them again."""

import hashlib
import os
import stat
import weakref
from pathlib import Path

from gaso import _native


class Contents:
    """Bytes that the native code can open by a path. They vanish with the process."""

    def __init__(self, data: bytes, digest: str) -> None:
        self.digest = digest
        descriptor = _native.memory_file()
        weakref.finalize(self, os.close, descriptor).atexit = False  # type: ignore[misc]
        self.path = Path(f"/proc/self/fd/{descriptor}")
        with open(descriptor, "wb", closefd=False) as file:
            file.write(data)

    def data(self) -> bytes:
        return self.path.read_bytes()


# Equal files share a descriptor, of which a process has few.
_held: weakref.WeakValueDictionary[str, Contents] = weakref.WeakValueDictionary()


def hold(data: bytes) -> Contents:
    digest = hashlib.blake2b(data, digest_size=16).hexdigest()
    return _held.get(digest) or _held.setdefault(digest, Contents(data, digest))


def read(path: Path) -> Contents:
    if stat.S_ISCHR(path.stat().st_mode):
        raise ValueError(f"expected a file, but {path} is a device")
    return hold(path.read_bytes())
