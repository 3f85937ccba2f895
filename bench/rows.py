"""The workloads. To add one, give it a row here, a reference, and an entry in any peer's TASKS."""

from collections.abc import Callable
from dataclasses import dataclass

import cnn
import reference


@dataclass(frozen=True)
class Size:
    width: int
    height: int
    frames: int = 1

    def __str__(self) -> str:
        return f"{self.width}x{self.height}" + (f"x{self.frames}" if self.frames > 1 else "")


@dataclass(frozen=True)
class Row:
    name: str
    task: str  # What the peers are asked for.
    format: str
    chain: Callable[[Size], str]  # Files that it names are in this folder.
    expected: Callable[[reference.Array], reference.Array]
    cpu_size: Size
    cuda_size: Size
    # The share of copy speed to reach on an H100. A row without one counts in no mean.
    target: float | None = None
    tolerance: float = 0
    check_size: Size = Size(1024, 600)

    def size(self, device: str) -> Size:
        return self.cpu_size if device == "cpu" else self.cuda_size


SMALL, MEDIUM, LARGE = Size(4096, 4096), Size(8192, 8192), Size(16384, 16384)

ROWS = [
    Row(
        name="mean3",
        task="mean3",
        format="gray8",
        chain=lambda _: "box(3, round=down)",
        expected=reference.mean3_down,
        target=0.9,
        cpu_size=MEDIUM,
        cuda_size=LARGE,
    ),
    Row(
        name="mean3-glsl",
        task="mean3",
        format="gray8",
        chain=lambda _: 'shader("mean3.glsl")',
        expected=reference.mean3,
        cpu_size=MEDIUM,
        cuda_size=LARGE,
    ),
    Row(
        name="median3",
        task="median3",
        format="gray8",
        chain=lambda _: "median(3)",
        expected=reference.median3,
        target=0.72,
        cpu_size=MEDIUM,
        cuda_size=LARGE,
    ),
    Row(
        name="gauss5",
        task="gauss5",
        format="rgba8",
        chain=lambda _: f"separable({list(reference.BINOMIAL)})",
        expected=reference.gauss5,
        target=0.8,
        cpu_size=SMALL,
        cuda_size=MEDIUM,
    ),
    Row(
        name="gauss19",
        task="gauss19",
        format="gray32f",
        chain=lambda _: "gaussian(3)",
        expected=reference.gauss19,
        target=0.5,
        tolerance=1e-5,
        cpu_size=SMALL,
        cuda_size=MEDIUM,
    ),
    Row(
        name="unsharp",
        task="unsharp",
        format="rgba8",
        chain=lambda _: "unsharp(1)",
        expected=reference.unsharp,
        target=0.7,
        tolerance=1,
        cpu_size=SMALL,
        cuda_size=MEDIUM,
    ),
    Row(
        name="harris",
        task="harris",
        format="gray8",
        chain=lambda _: "harris",
        expected=reference.harris,
        target=0.65,
        tolerance=1e-7,  # The responses are below 0.02.
        cpu_size=SMALL,
        cuda_size=MEDIUM,
    ),
    Row(
        name="resize",
        task="resize",
        format="rgb8",
        chain=lambda size: (
            f"resize({reference.shrunk(size.width)}, {reference.shrunk(size.height)}, "
            "method=lanczos)"
        ),
        expected=reference.resize,
        target=0.45,
        tolerance=1,
        cpu_size=SMALL,
        cuda_size=MEDIUM,
    ),
    Row(
        name="preprocess",
        task="preprocess",
        format="nv12",
        chain=lambda size: (
            "convert(rgb32f, chroma=nearest)"
            f" | resize({size.width // 2}, {size.height // 2}, method=area)"
            f" | normalize({list(reference.MEAN)}, {list(reference.DEVIATION)}) | planar"
        ),
        expected=reference.preprocess,
        target=0.8,
        tolerance=2.6e-5,  # 1e-5 of the largest value.
        cpu_size=Size(1920, 1080, 8),
        cuda_size=Size(1920, 1080, 32),
        check_size=Size(1920, 1080, 2),
    ),
    Row(
        name="cnn",
        task="cnn",
        format="rgba16f",
        chain=lambda _: 'shader("cnn.glsl", scale=2)',
        expected=cnn.upscaled,
        tolerance=4e-3,  # A layer's halves may round the other way.
        cpu_size=Size(1920, 1080),
        cuda_size=Size(1920, 1080),
        check_size=Size(320, 200),
    ),
]
