"""The rows written in PyTorch and fused by torch.compile."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

from reference import BINOMIAL, DEVIATION, HARRIS_K, MEAN, Array, bt709_to_rgb, gaussian_taps
from timers import Work, time_on_gpu

VERSION = str(torch.__version__)
UNSHARP_TAPS = tuple(gaussian_taps(1, 3))


def time(work: Work) -> float:
    return time_on_gpu(
        work, lambda: torch.cuda.Event(enable_timing=True), torch.cuda.Event.elapsed_time
    )


def to_numpy(result: Any) -> Any:
    return result.cpu().numpy()


def _on_gpu(image: Array) -> Any:
    return torch.from_numpy(image).cuda().contiguous()


def _compiled(function: Callable[..., Any], *tensors: Any) -> Work:
    fused = torch.compile(function, dynamic=False)
    return lambda: fused(*tensors)


def _window_sum(planes: Any, taps: Sequence[float]) -> Any:
    _, height, width = planes.shape
    padded = functional.pad(planes.float(), [len(taps) // 2] * 4, mode="replicate")
    total: Any = 0
    for y, down in enumerate(taps):
        for x, across in enumerate(taps):
            total = total + down * across * padded[:, y : y + height, x : x + width]
    return total


def _mean3(image: Any) -> Any:
    return (_window_sum(image[None], (1, 1, 1))[0] / 9).to(torch.uint8)


def _gauss5(image: Any) -> Any:
    planes = _window_sum(image.permute(2, 0, 1), BINOMIAL)
    return (planes / 256 + 0.5).to(torch.uint8).permute(1, 2, 0).contiguous()


def _unsharp(image: Any) -> Any:
    planes = image.permute(2, 0, 1)
    sharp = 2 * planes.float() - _window_sum(planes, UNSHARP_TAPS)
    return (sharp + 0.5).clamp(0, 255).to(torch.uint8).permute(1, 2, 0).contiguous()


def _harris(image: Any) -> Any:
    padded = functional.pad(image[None].float() / (255 * 12), [1] * 4, mode="replicate")
    across, down = padded[..., 2:] - padded[..., :-2], padded[:, 2:] - padded[:, :-2]
    dx = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
    dy = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    xx, yy, xy = (_window_sum(product, (1, 1, 1))[0] for product in (dx * dx, dy * dy, dx * dy))
    return xx * yy - xy * xy - HARRIS_K * (xx + yy) ** 2


def _prepare(luma: Any, chroma: Any, mean: Any, deviation: Any) -> Any:
    full = chroma.float().repeat_interleave(2, dim=1).repeat_interleave(2, dim=2)
    rgb = torch.stack(bt709_to_rgb(luma.float(), full[..., 0], full[..., 1]), dim=1)
    return (functional.avg_pool2d(rgb.clamp(0, 1), 2) - mean) / deviation


def _preprocess(nv12: Array) -> Work:
    frames, rows, width = nv12.shape
    luma = _on_gpu(nv12[:, : rows * 2 // 3])
    chroma = _on_gpu(nv12[:, rows * 2 // 3 :]).view(frames, rows // 3, width // 2, 2)
    constants = (torch.tensor(three, device="cuda").view(3, 1, 1) for three in (MEAN, DEVIATION))
    return _compiled(_prepare, luma, chroma, *constants)


TASKS = {
    "mean3": lambda image: _compiled(_mean3, _on_gpu(image)),
    "gauss5": lambda image: _compiled(_gauss5, _on_gpu(image)),
    "unsharp": lambda image: _compiled(_unsharp, _on_gpu(image)),
    "harris": lambda image: _compiled(_harris, _on_gpu(image)),
    "preprocess": _preprocess,
}
