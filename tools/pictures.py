"""Makes the pictures of docs/filters.md from the generated landscape. Needs Pillow."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
SHADERS = ROOT / "examples/shaders"
WIDTH, HEIGHT, CAPTION, GAP = 240, 160, 22, 6

SCENE = (
    f'shader("{SHADERS}/landscape.glsl", width=1200, height=800, format=rgb8)'
    f" | resize({WIDTH}, {HEIGHT})"
)
# Files that the chains below name, and how each is made from the scene.
PROPS = {"b.png": "flip(both)", "inset.png": "resize(90, 60) | pad(2, 2, 2, 2, fill=1)"}

DETAIL = "crop(120, 35, 80, 52)"
ENLARGE = f"resize({WIDTH}, 156, method=nearest)"
COMBS = (
    "keep(first) | pad(3, 0, 0, 0, border=clamp) | crop(0, 0, 240, 160)"
    ' | expr("mod(floor(uv.y * 160.0), 2.0) < 0.5 ? texture(other, uv) : c", other=first)'
)
GRAIN = 'expr("c + 0.14 * (fract(sin(dot(uv, vec2(917.3, 3571.9))) * 4375.5) - 0.5)")'
BANDS = 'expr("floor(c * 24.0 + 0.5) / 24.0")'
SKY = "crop(130, 10, 60, 40) | gaussian(5) | resize(240, 160)"

# A tile is a chain, which is its caption. In {braces} are parts that the caption leaves out, and
# after a closing brace, = starts words that only the caption has.
FAMILIES = {
    "neighbourhoods": [
        "",
        "gaussian(3)",
        "unsharp(2, amount=2)",
        "median(7)",
        "bilateral(4, 0.15)",
        "erode(7, shape=disk)",
        "dilate(7)",
        "sobel{ | cast(u8)}",
    ],
    "geometry": [
        "",
        "resize(100, 160)",
        "crop(90, 30, 120, 90)",
        "letterbox(160, 160)",
        "flip(x)",
        "{resize(120, 80) | }pad(60, 40, 60, 40, border=symmetric)",
        "rotate(20, expand=false)",
        "warp_perspective{([[1, 0.3, 0], [0, 1.4, 0], [0, 0.003, 1]])}",
    ],
    "tone": [
        "",
        "convert(gray8)",
        "invert",
        "gamma(2.2)",
        "levels(0.2, 0.7)",
        "threshold(0.5)",
        "assume(order=bgr)",
        "color_matrix{([[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]])}",
    ],
    "two-images": [
        'overlay("inset.png", 10, 10)',
        'blend("b.png")',
        'blend("b.png", 1, mode=multiply)',
        'blend("b.png", 1, mode=difference)',
    ],
    "whole-image": [
        "{convert(gray8) | }equalize",
        "{convert(gray8) | }clahe(3, 4)",
        "{convert(gray8) | }threshold(otsu)",
        "canny(0.2, 0.5)",
    ],
    "video": [
        f"{{{COMBS} | {DETAIL} | {ENLARGE}}}=Interlaced",
        f"{{{GRAIN}}}=Noisy",
        f"{{{SKY} | {BANDS}}}=Banded",
        f"{{{COMBS} | }}deinterlace{{ | {DETAIL} | {ENLARGE}}}",
        f"{{{GRAIN} | }}denoise",
        f"{{{SKY} | {BANDS} | }}deband(0.06, 48)",
    ],
    "your-own": [
        "",
        f'shader("{{{SHADERS}/}}sharpen.glsl", gain=6)',
        'expr("floor(c * 4.0) / 3.0")',
        'expr("c * (1.6 - 2.4 * length(uv - 0.5))")',
    ],
}


def chain_of(tile: str) -> str:
    return tile.partition("}=")[0].replace("{", "").replace("}", "") or "cast(u8)"


def caption_of(tile: str) -> str:
    return re.sub("{.*?}=?", "", tile) or "The input"


def filtered(gaso: Path, source: str, chain: str, target: Path) -> Image.Image:
    command = [str(gaso), "run", "-y", source, target.name, "-f", chain]
    subprocess.run(command, cwd=target.parent, check=True)
    with Image.open(target) as image:
        return image.convert("RGB")


def sheet(tiles: dict[str, Image.Image]) -> Image.Image:
    columns = 3 if len(tiles) == 6 else 4
    rows = -(-len(tiles) // columns)
    page = Image.new("RGB", (columns * (WIDTH + GAP) - GAP, rows * (HEIGHT + CAPTION)), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(13)
    for index, (caption, image) in enumerate(tiles.items()):
        left, top = index % columns * (WIDTH + GAP), index // columns * (HEIGHT + CAPTION)
        page.paste(image, (left + (WIDTH - image.width) // 2, top + (HEIGHT - image.height) // 2))
        pen.text((left + WIDTH // 2, top + HEIGHT + 3), caption, "black", font, anchor="ma")
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaso", type=Path, default=ROOT / "build/release/bin/gaso")
    gaso = parser.parse_args().gaso.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        filtered(gaso, "noise:1x1:rgb8", SCENE, folder / "scene.png")
        for file, chain in PROPS.items():
            filtered(gaso, "scene.png", chain, folder / file)
        for family, tiles in FAMILIES.items():
            made = {
                caption_of(tile): filtered(gaso, "scene.png", chain_of(tile), folder / "tile.png")
                for tile in tiles
            }
            sheet(made).save(ROOT / f"docs/images/{family}.jpg", quality=85, optimize=True)


if __name__ == "__main__":
    main()
