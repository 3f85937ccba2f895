"""What several peers must work out from a filter's arguments."""

import math

import numpy as np

from reference import Array


def turn(degrees: float, width: int, height: int) -> Array:
    """The matrix of warp_affine for a turn anticlockwise about the centre."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    linear = np.array([[cosine, sine], [-sine, cosine]])
    centre = np.array([width - 1, height - 1]) / 2
    return np.column_stack([linear, centre - linear @ centre])


def footprint(size: int, shape: str) -> Array:
    radius = size // 2
    dy, dx = np.abs(np.mgrid[-radius : radius + 1, -radius : radius + 1])
    disk = dx <= np.round(np.sqrt(radius**2 - dy**2))
    return np.array({"square": dx >= 0, "cross": dx * dy == 0, "disk": disk}[shape], np.uint8)


def needs_antialiasing(from_width: int, width: int, method: str, antialias: bool) -> bool:
    """Neither OpenCV nor NPP widens its kernels to shrink."""
    return antialias and width < from_width and method not in ("nearest", "area")
