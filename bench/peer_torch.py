"""The rows written in PyTorch and fused by torch.compile."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

from reference import BINOMIAL, DEVIATION, MEAN, bt709_to_rgb
from rows import Size
from timers import Work, time_on_gpu

VERSION = str(torch.__version__)


def time(work: Work) -> float:
    return time_on_gpu(
        work, lambda: torch.cuda.Event(enable_timing=True), torch.cuda.Event.elapsed_time
    )


def _noise(*shape: int) -> Any:
    return torch.randint(256, shape, dtype=torch.uint8, device="cuda")


def _compiled(function: Callable[..., Any], *tensors: Any) -> Work:
    fused = torch.compile(function, dynamic=False)
    return lambda: fused(*tensors)


def _window_sum(planes: Any, taps: Sequence[int]) -> Any:
    _, height, width = planes.shape
    padded = functional.pad(planes.float(), [len(taps) // 2] * 4, mode="replicate")
    total: Any = 0
    for y, down in enumerate(taps):
        for x, across in enumerate(taps):
            total = total + down * across * padded[:, y : y + height, x : x + width]
    return total


def _mean3(image: Any) -> Any:
    return (_window_sum(image, (1, 1, 1)) / 9).to(torch.uint8)


def _gauss5(image: Any) -> Any:
    planes = _window_sum(image.permute(2, 0, 1), BINOMIAL)
    return (planes / 256 + 0.5).to(torch.uint8).permute(1, 2, 0).contiguous()


def _prepare(luma: Any, chroma: Any, mean: Any, deviation: Any) -> Any:
    full = chroma.float().repeat_interleave(2, dim=1).repeat_interleave(2, dim=2)
    rgb = torch.stack(bt709_to_rgb(luma.float(), full[..., 0], full[..., 1]), dim=1)
    return (functional.avg_pool2d(rgb.clamp(0, 1), 2) - mean) / deviation


def _preprocess(size: Size) -> Work:
    luma = _noise(size.frames, size.height, size.width)
    chroma = _noise(size.frames, size.height // 2, size.width // 2, 2)
    constants = (torch.tensor(three, device="cuda").view(3, 1, 1) for three in (MEAN, DEVIATION))
    return _compiled(_prepare, luma, chroma, *constants)


TASKS = {
    "mean3": lambda size: _compiled(_mean3, _noise(1, size.height, size.width)),
    "gauss5": lambda size: _compiled(_gauss5, _noise(size.height, size.width, 4)),
    "preprocess": _preprocess,
}
