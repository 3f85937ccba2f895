"""The files that the survey's chains read, and its made-up pictures."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from reference import Array
from survey_rows import Size

BENCH = Path(__file__).resolve().parent


def _spiral(size: Size) -> Array:
    """A faint line with one bright end."""
    image = np.zeros((size.height, size.width), np.uint8)
    x, y, across, down = 2, 2, size.width - 8, size.height - 8
    for leg in range(min(size.width, size.height) // 4 - 1):
        dx, dy = ((across, 0), (0, down), (-across, 0), (0, -down))[leg % 4]
        (left, right), (top, bottom) = sorted((x, x + dx)), sorted((y, y + dy))
        image[top : bottom + 4, left : right + 4] = 20
        x, y = x + dx, y + dy
        if leg > 0 and leg % 2 == 0:
            across, down = across - 8, down - 8
    image[2:6, 2:10] = 44 - 3 * np.arange(8)
    return image


def _lens(size: Size) -> Array:
    y, x = np.mgrid[: size.height, : size.width].astype(np.float32)
    x, y = x - size.width / 2, y - size.height / 2
    bend = 1 + 0.147456 * (x**2 + y**2) / size.width**2
    return np.dstack([size.width / 2 + x / bend, size.height / 2 + y / bend]).astype(np.float32)


def _noise(*shape: int) -> Array:
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


def _write(path: Path, size: Size) -> None:
    arrays: dict[str, Callable[[], Array]] = {
        "flat.npy": lambda: np.full((size.height, size.width), 77, np.uint8),
        "spiral.npy": lambda: _spiral(size),
        "lens.npy": lambda: _lens(size),
        "logo.npy": lambda: _noise(300, 500, 4),
        "other.npy": lambda: _noise(size.height, size.width, 3),
    }
    if path.name in arrays:
        np.save(path, arrays[path.name]())
    elif path.name == "look.cube":
        grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 33)] * 3, indexing="ij")[::-1], -1)
        np.savetxt(path, grid.reshape(-1, 3) ** 0.9, "%.5f", header="LUT_3D_SIZE 33", comments="")
    elif path.name == "denoiser.onnx":
        import network_models

        path.write_bytes(network_models.dncnn(width=8, depth=1).SerializeToString())
    elif steps := re.fullmatch(r"march(\d+)", path.stem):
        path.write_text(f"#define STEPS {steps[1]}\n{(BENCH / 'march.glsl').read_text()}")
    else:
        home = BENCH.parent / "examples/kernels" if path.suffix == ".cu" else BENCH
        if (home / path.name).exists():  # Otherwise the row fails, and says what it lacks.
            shutil.copy(home / path.name, path)


def provide(text: str, size: Size, folder: Path) -> None:
    """Writes each file that the text names."""
    for name in re.findall(r"\b\w+\.(?:npy|cube|glsl|cu|onnx)\b", text):
        if not (folder / name).exists():
            _write(folder / name, size)
