"""Whole jobs, from file to file."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from gaso import _calls, _devices, _native
from gaso._augment import checked_seed
from gaso._io import policy_named
from gaso._pipeline import Pipeline, as_pipeline

if TYPE_CHECKING:
    from fractions import Fraction


def _ratio(value: float | Fraction | None) -> tuple[int, int] | None:
    from fractions import Fraction

    return None if value is None else Fraction(value).limit_denominator(10_000).as_integer_ratio()


def _wait_for(job: _native.Job, input: str, output: str, chain: _native.Chain) -> list[str]:
    """The job has a thread of its own, so that this one can take Ctrl-C and wind it up."""
    from concurrent.futures import ThreadPoolExecutor, wait

    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(job.run, input, output, chain)
            while not running.done():  # A signal that reaches another thread ends no wait.
                wait([running], timeout=0.1)
            return running.result()
        finally:
            job.stop()


def run(
    input: str | os.PathLike[str],
    output: str | os.PathLike[str],
    pipeline: Pipeline | str = "",
    /,
    *,
    device: object = "auto",
    replace: bool = False,
    skip_existing: bool = False,
    accept_loss: bool = False,
    metadata: Literal["safe", "all", "none"] | None = None,
    seed: int | None = None,
    quality: int | None = None,
    bilevel: bool = False,
    ext: str = "",
    jobs: int | None = None,
    layout: Literal["hwc", "chw", "nhw", "nhwc", "nchw"] = "hwc",
    codec: str = "",
    crf: float | None = None,
    preset: str = "",
    encoder: Mapping[str, object] | None = None,
    audio: str = "",
    start: float = 0,
    end: float | None = None,
    duration: float | None = None,
    frames: int | None = None,
    rate: float | Fraction | None = None,
    pixel_aspect: float | Fraction | None = None,
    drop: str | Sequence[str] = (),
    upright: bool = True,
    nvdec: bool = True,
    **values: Any,
) -> None:
    """Filters a picture, a video, or the files of a folder or a glob, as `gaso run` does.

    Each argument is the command's option of that name, and each of its notes is a warning. If some
    of many files fail, the others are done, and then the error names them.

    Args:
        replace: Whether an output that exists is replaced, as with `-y`.
        encoder: Further options of the video's encoder or muxer, such as `{"tune": "film"}`.
        **values: For each `$name` in the chain: numbers, or a path to read or to write.
    """
    pipeline = as_pipeline(pipeline)
    chain = pipeline._chain
    inputs: dict[str, str] = {}
    outputs: dict[str, str] = {}
    numbers: dict[str, list[float]] = {}
    for name, value in values.items():
        is_image = _calls.stands_for_image(chain, name, value) or chain.roles[name] == "output"
        if isinstance(value, (str, os.PathLike)) and chain.roles[name] != "numbers":
            (outputs if chain.roles[name] == "output" else inputs)[name] = os.fsdecode(value)
        elif is_image:
            raise TypeError(f"expected a path for ${name}, but got {type(value).__name__}")
        else:
            numbers[name] = _calls.numbers_of(name, value)

    number = None if device == "auto" else _devices.number_of(device)
    if number is not None and _devices.is_cuda(number):
        _devices.check_cuda()
    job = _native.Job()
    job.values, job.ext, job.codec, job.preset, job.start = numbers, ext, codec, preset, start
    job.replace, job.skip_existing, job.accept_loss = replace, skip_existing, accept_loss
    job.upright, job.nvdec, job.audio, job.end, job.duration = upright, nvdec, audio, end, duration
    job.bilevel = bilevel
    job.seed = None if seed is None else checked_seed(seed)
    job.quality, job.jobs, job.crf, job.frames = quality, jobs, crf, frames
    job.encoder_options = [f"{key}={value}" for key, value in (encoder or {}).items()]
    job.drop = drop.split(",") if isinstance(drop, str) else list(drop)
    job.set_the_rest(
        None if number is None else _devices.name_of(number),
        str(layout),
        policy_named(metadata),
        _ratio(rate),
        _ratio(pixel_aspect),
        inputs,
        outputs,
    )
    notes = _wait_for(job, os.fsdecode(input), os.fsdecode(output), chain.native)
    for note in notes:
        warnings.warn(note, stacklevel=2)
