"""Image filters, fused and compiled for CUDA or the CPU, with the same pixels on each.

prepare = gaso.resize(short=256) | gaso.center_crop(width=224, height=224) | gaso.planar()
result = prepare(image)  # NumPy, PyTorch, CuPy, JAX or Pillow; the same kind comes back
"""

import importlib as _importlib
from typing import TYPE_CHECKING

from gaso import _native
from gaso._arguments import Name as Name
from gaso._arguments import uniform as uniform
from gaso._augment import Batch as Batch
from gaso._devices import Device as Device
from gaso._devices import devices as devices
from gaso._devices import set_threads as set_threads
from gaso._huggingface import Processor as Processor
from gaso._huggingface import from_huggingface as from_huggingface
from gaso._io import load as load
from gaso._io import save as save
from gaso._loader import Loader as Loader
from gaso._native import Error as Error
from gaso._native import UsageError as UsageError
from gaso._pipeline import FrameSequence as FrameSequence
from gaso._pipeline import Pipeline as Pipeline
from gaso._pipeline import parse as parse
from gaso._run import run as run
from gaso._streams import FrameStream as FrameStream
from gaso._video import Frames as Frames
from gaso._video import Video as Video
from gaso._video import frames as frames
from gaso._video_writer import VideoWriter as VideoWriter
from gaso.filters import *  # noqa: F403

__version__: str = _native.version

if TYPE_CHECKING:
    from gaso import dask as dask
    from gaso import ray as ray
    from gaso._tagged import TaggedArray as TaggedArray
else:

    def __getattr__(name: str) -> object:
        if name in ("dask", "ray"):
            return _importlib.import_module(f"gaso.{name}")
        if name == "TaggedArray":
            return _importlib.import_module("gaso._tagged").TaggedArray
        raise AttributeError(f"module 'gaso' has no attribute {name!r}")
