"""The survey's rows: every filter, in its usual formats."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self


class Size(NamedTuple):
    width: int
    height: int
    frames: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split("x")))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}x{self.frames}"


UHD = Size(3840, 2160, 8)
SIZES = {
    "cpu": {"small": Size(768, 432), "large": Size(3264, 1836)},
    "cuda": {"small": Size(768, 432), "large": UHD},
}
USUAL_CONTENTS = ("noise", "photo")
CONTENTS = (*USUAL_CONTENTS, "flat", "spiral")


@dataclass(frozen=True)
class Row:
    format: str
    template: str  # A chain. {1920x1080} is a pair of numbers for UHD, which scales with the input.
    hard_contents: tuple[str, ...] = ()
    only_on: str = ""

    def chain(self, size: Size) -> str:
        def scaled(pair: re.Match[str]) -> str:
            across = round(int(pair[1]) * size.width / UHD.width)
            down = round(int(pair[2]) * size.height / UHD.height)
            return f"{max(across, 1)}, {max(down, 1)}"

        return re.sub(r"\{(\d+)x(\d+)\}", scaled, self.template)


def _rows(formats: str, *templates: str) -> list[Row]:
    return [Row(format, template) for format in formats.split() for template in templates]


_NINE_BY_NINE = [[(i * j + i) % 7 - 2 for j in range(9)] for i in range(9)]
_CANNY = "canny(0.2, 0.6)"

# The everyday chains that do the most work for each byte.
HEAVY = [
    *_rows(
        "rgb8",
        "resize({1333x750}, method=lanczos)",
        "resize({5760x3240})",
        'lut3d("look.cube")',
        "linearize | resize({1920x1080}) | delinearize | cast(u8)",
        "rotate(7, expand=false)",
        "rotate(7, expand=false, method=bicubic)",
        "warp_perspective([[1, 0.05, 10], [0.02, 1, 5], [0.00001, 0.00002, 1]])",
        'remap("lens.npy")',
        "gaussian(5)",
        "gaussian(25)",
        "box(31)",
        "median(5)",
        "bilateral(3, 0.1)",
    ),
    Row("rgba8", "assume(alpha=straight) | resize({1920x1080})"),
    *_rows(
        "gray8",
        "median(9)",
        "median(21)",
        "close(21, shape=disk)",
        f"convolve({str(_NINE_BY_NINE).replace(' ', '')}, 70)",
        "gaussian(1.4) | canny(0.1, 0.3)",
        "clahe",
    ),
    *_rows(
        "yuv420p",
        "resize({1920x1080}, method=lanczos)",
        "deinterlace",
        "denoise",
        "deband",
        'overlay("logo.npy", 64, 64, 0.5)',
        'text("Take 2")',
        "deinterlace | denoise | resize({1920x1080}) | unsharp(1) | deband",
    ),
    Row("nv12", "convert(rgb8) | letterbox({640x640}) | normalize(0, 1) | planar"),
    *_rows(
        "p010",
        "resize({1280x720})",
        "assume(transfer=pq, primaries=bt2020, matrix=bt2020) | tonemap(1000) | dither(8)",
    ),
]

EVERYDAY = [
    *HEAVY,
    *_rows(
        "rgb8",
        "resize({1280x720})",
        "resize({320x180}, method=area)",
        "resize({2560x1440}, method=bilinear, antialias=false)",
        "convert(yuv420p)",
        "gamma(2.2)",
        "rotate(90)",
        "gaussian(1)",
        "histogram",
        "stats",
    ),
    Row("nv12", "convert(rgb8)"),
    *_rows("gray8", "transpose", "erode(15)", "sobel", "equalize", "threshold(otsu)"),
]

NEIGHBOURHOODS = [
    *_rows("gray8 rgb8", "box(5)", "median(3)", "dilate(5)", "gaussian(2)"),
    *_rows("rgba8", "separable([1, 4, 6, 4, 1])", "gaussian(5)", "median(5)"),
    *_rows("gray16 gray32f", "gaussian(3)", "median(5)", "box(41)"),
    *_rows("rgb8", "convolve([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])", "unsharp(1)", "median(7)"),
    *_rows("gray8", "bilateral(2, 0.1)", "laplacian", "harris", "open(7, shape=disk)"),
    *_rows("gray8", "median(25)", "gaussian(12)"),
]

GEOMETRY = [
    *_rows(
        "rgba8",
        "resize({1280x720})",
        "resize({1333x750}, method=lanczos)",
        "resize({5760x3240})",
    ),
    *_rows("rgb8 rgba8", "resize({1600x900}, method=bilinear)"),
    *_rows(
        "gray8 rgb8 rgba8 gray32f",
        "warp_affine([[0.9, 0.2, 10], [-0.1, 1.1, 5]])",
    ),
    *_rows(
        "rgb8",
        "resize({1920x1080}, method=nearest)",
        "rotate(30, expand=false, method=nearest)",
        "crop({100x100}, {3600x2000})",
        "center_crop({3600x2000})",
        "thumbnail({1000x1000}, fit=cover)",
        "flip(x)",
        "flip(y)",
        "transpose",
        "pad(16, 16, 16, 16)",
    ),
]

TONE = [
    *_rows(
        "rgb8",
        "copy",
        "cast(f32)",
        "convert(gray8)",
        "planar",
        "patchify(12)",
        "invert",
        "levels(0.1, 0.9, 1.2)",
        "exposure(0.5)",
        "curves([[0, 0], [0.25, 0.18], [0.75, 0.82], [1, 1]])",
        "adaptive_threshold(31, 0.04)",
        "color_matrix([[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]])",
        "to_profile(display_p3)",
        "brightness(1.2)",
        "contrast(1.2)",
        "saturation(1.2)",
        "hue(0.1)",
        "sharpness(2)",
        "posterize(4)",
        "solarize(0.5)",
        "autocontrast",
        "erase({100x100}, {800x600})",
        'blend("other.npy")',
    ),
    Row("nv12", "convert(rgb8, matrix=bt601, chroma=nearest)"),
    Row("gray8", "threshold(0.5)"),
    Row("gray32f", "pack24(0, 1)"),
    Row("rgb16", "dither(8)"),
    Row("rgb32f", 'lut3d("look.cube")'),
    *_rows("rgba8", "unpack24(0, 1)", "flatten"),
]

# A flat picture sends every sample to one bin, and in a spiral one path holds every edge.
WHOLE_IMAGE = [
    Row("gray8", "histogram", ("flat",)),
    Row("gray16", "histogram(65536)", ("flat",)),
    Row("gray8", _CANNY, ("flat", "spiral")),
    *_rows("gray8 gray32f", "stats", "integral"),
    *_rows("rgb8", "integral", "equalize", "clahe", _CANNY),
    *_rows("gray16", "stats", "equalize", "clahe"),
    Row("gray32f", "histogram"),
]

CHANCE = _rows(
    "rgb8",
    "maybe(0.9, gaussian(1))",
    "one_of(invert, gaussian(1))",
    "random_resized_crop({1280x720})",
    "random_crop({3600x2000})",
    "add_noise(0.02)",
    "random_flip",
    "random_affine(15, method=bilinear)",
    "random_perspective(p=1)",
    "random_erase(p=1)",
    "color_jitter(0.4, 0.4, 0.4, 0.1)",
    "trivial_augment",
    "rand_augment",
)

_MEAN, _MEAN_SHADER = _rows("gray8", "box(3, round=down)", 'shader("mean3.glsl")')
_MARCH_128, _MARCH_256 = _rows("rgba8", 'shader("march128.glsl")', 'shader("march256.glsl")')
_SELDOM, _MOSTLY = (Row("rgb8", f'shader("branch.glsl", share={share})') for share in (0.03, 0.97))

SHADERS = [
    *(_MEAN, _MEAN_SHADER, _MARCH_128, _MARCH_256, _SELDOM, _MOSTLY),
    Row("rgb8", 'expr("c.rgb * c.rgb * (3.0 - 2.0 * c.rgb)")'),
    Row(
        "rgb8",
        "keep(sharp) | gaussian(2) | output($blurred) | keep(soft) | use(sharp) | blend(soft)",
    ),
    Row("gray8", 'network("denoiser.onnx", fast=true)'),
    Row("rgb8", 'cuda_kernel("posterize.cu", "posterize", levels=4)', only_on="cuda"),
]

GROUPS = {
    "heavy": HEAVY,
    "everyday": EVERYDAY,
    "neighbourhoods": NEIGHBOURHOODS,
    "geometry": GEOMETRY,
    "tone": TONE,
    "whole-image": WHOLE_IMAGE,
    "chance": CHANCE,
    "shaders": SHADERS,
}
ROWS = list(dict.fromkeys(row for group in GROUPS.values() for row in group))

# The first's time over the second's is printed.
RATIOS = {
    "The built-in 3x3 mean over the shader": (_MEAN, _MEAN_SHADER),
    "A march of 128 steps over one of 256": (_MARCH_128, _MARCH_256),
    "A branch in 3% of the rows over one in 97%": (_SELDOM, _MOSTLY),
}

# Its operations and its time give the device's rate of arithmetic.
ARITHMETIC = Row("rgba32f", 'shader("arithmetic.glsl")')
