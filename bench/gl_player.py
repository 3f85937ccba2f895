"""Runs the passes of an mpv shader as OpenGL compute shaders, with the driver's own samplers.

It knows as much of the format as the public collections need for one plane of gray or sRGB.
"""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import moderngl
import numpy as np

Pair = tuple[float, float]
Halves = np.typing.NDArray[np.float16]

OPERATORS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}

HEAD = """#version 450
{extensions}
layout(local_size_x = {threads[0]}, local_size_y = {threads[1]}) in;
layout(binding = 0) writeonly uniform image2D out_image;
#define gl_FragCoord vec4(vec2(gl_GlobalInvocationID.xy) + 0.5, 0, 1)
const vec2 out_size = vec2{size}, input_size = vec2{source}, target_size = vec2{target};
const vec2 tex_offset = vec2(0);
const int frame = 0;
vec4 linearize(vec4 color) {{
  vec3 x = max(color.rgb, 0);
  x = mix(x / 12.92, pow((x + 0.055) / 1.055, vec3(2.4)), greaterThan(x, vec3(0.04045)));
  return vec4(0.999 * x + 0.001, color.a);
}}
vec4 delinearize(vec4 color) {{
  vec3 x = max((color.rgb - 0.001) / 0.999, 0);
  x = mix(12.92 * x, 1.055 * pow(x, vec3(1 / 2.4)) - 0.055, greaterThan(x, vec3(0.0031308)));
  return vec4(x, color.a);
}}
#define linearize linearize
#define delinearize delinearize
"""

IMAGE = """layout(binding = {unit}) uniform sampler2D {name}_raw;
#define {name}_size vec2{size}
#define {name}_pt (1.0 / {name}_size)
#define {name}_map(id) ((vec2(id) + 0.5) / out_size)
#define {name}_pos {name}_map(gl_GlobalInvocationID.xy)
#define {name}_off vec2(0)
#define {name}_mul 1.0
#define {name}_rot mat2(1)
#define {name}_tex(place) textureLod({name}_raw, place, 0.0)
#define {name}_texOff(step) {name}_tex({name}_pos + {name}_pt * vec2(step))
#define {name}_gather(place, channel) textureGather({name}_raw, place, channel)
"""

CATMULL_ROM = """vec4 hook() {{
  float centre = {start} + {step} * gl_FragCoord[{axis}] - 0.5, total = 0;
  vec2 place = gl_FragCoord.xy;
  vec4 sum = vec4(0);
  for (int i = 1; i <= {taps}; ++i) {{
    place[{axis}] = floor(centre - 2 * {lobe}) + i + 0.5;
    float t = min(abs(place[{axis}] - 0.5 - centre) / {lobe}, 2);
    float weight = t < 1 ? (1.5 * t - 2.5) * t * t + 1 : -0.5 * (t - 1) * (t - 2) * (t - 2);
    sum += weight * HOOKED_tex(place * HOOKED_pt);
    total += weight;
  }}
  return sum / total;
}}"""


@dataclass(frozen=True)
class Block:
    directives: list[tuple[str, str]]
    body: str

    def all(self, name: str) -> list[str]:
        return [text.replace("MAINPRESUB", "MAIN") for key, text in self.directives if key == name]

    def get(self, name: str, default: str = "") -> str:
        return [default, *self.all(name)][-1]


@dataclass(frozen=True)
class Plane:
    texture: Any
    components: int
    corner: Pair = (0, 0)  # Where the picture starts, in texels.


def blocks_of(text: str) -> list[Block]:
    found = re.findall(r"((?:^//!.*\n)+)((?:^(?!//!).*\n)*)", text + "\n", re.MULTILINE)
    return [Block(re.findall(r"//!(\w+) *(.*?) *\n", head), body) for head, body in found]


class Player:
    """Compiles the passes for one picture of shape (height, width) or (height, width, 3)."""

    def __init__(self, context: Any, text: str, picture: Halves, target: tuple[int, int]) -> None:
        self._context, self._target = context, target
        self._source = picture.shape[1], picture.shape[0]
        self._steps: list[tuple[Any, list[Any], Any, list[int]]] = []
        self._blocks = blocks_of(text)
        self._parameters = {b.get("PARAM"): b for b in self._blocks if b.get("PARAM")}
        self._planes: dict[str, Plane] = {}
        self._tables = {b.get("TEXTURE"): self._table(b) for b in self._blocks if b.get("TEXTURE")}
        self._gray = picture.ndim == 2
        texels = picture if self._gray else np.dstack([picture, np.ones_like(picture[..., 0])])
        components = 1 if self._gray else 3
        plane = Plane(self._texture(self._source, components, texels.tobytes()), components)
        for point in ["LUMA" if self._gray else "RGB", "NATIVE", "MAIN", "PREKERNEL"]:
            plane = self._hook(point, plane)
        plane = self._scale(self._scale(plane, 1), 0)
        for point in ["POSTKERNEL", "SCALED", "OUTPUT"]:
            plane = self._hook(point, plane)
        self._result = plane.texture

    def run(self) -> None:
        for program, inputs, output, groups in self._steps:
            for unit, texture in enumerate(inputs):
                texture.use(unit)
            output.bind_to_image(0, read=False)
            program.run(*groups)
            self._context.memory_barrier(moderngl.TEXTURE_FETCH_BARRIER_BIT)

    def result(self) -> Halves:
        self._context.memory_barrier()
        width, height = self._result.size
        texels = np.frombuffer(self._result.read(), np.float16).reshape(height, width, -1)
        return texels[..., 0] if self._gray else texels[..., :3]

    def _texture(self, size: Pair, components: int, data: bytes | None = None) -> Any:
        texture = self._context.texture(size, 4 if components > 2 else components, data, dtype="f2")
        texture.repeat_x = texture.repeat_y = False
        return texture

    def _table(self, block: Block) -> Any:
        dtype = {"rgba16f": "f2", "rgba32f": "f4"}[block.get("FORMAT")]
        data = np.frombuffer(bytes.fromhex(block.body), np.float32).astype(dtype).tobytes()
        size = tuple(map(int, block.get("SIZE").split()))
        texture = self._context.texture(size, 4, data, dtype=dtype)
        texture.repeat_x = texture.repeat_y = False
        if block.get("FILTER") != "LINEAR":
            texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture

    def _evaluate(self, expression: str) -> float:
        sizes = {name: plane.texture.size for name, plane in self._planes.items()}
        sizes |= {"OUTPUT": self._target, "NATIVE_CROPPED": self._source}
        stack: list[float] = []
        for word in expression.split():
            name, _, side = word.partition(".")
            if word in OPERATORS:
                stack[-2:] = [OPERATORS[word](*stack[-2:])]
            elif word in self._parameters:
                stack.append(float(self._parameters[word].body.split()[0]))
            elif word == "!":
                stack[-1] = not stack[-1]
            else:
                stack.append(sizes[name][side[0] == "h"] if name[0].isalpha() else float(word))
        return stack[0]

    def _hook(self, point: str, plane: Plane) -> Plane:
        self._planes[point] = plane
        for block in self._blocks:
            self._planes["HOOKED"] = hooked = self._planes[point]
            if point not in block.all("HOOK") or not self._evaluate(block.get("WHEN", "1")):
                continue
            width = round(self._evaluate(block.get("WIDTH", "HOOKED.w")))
            height = round(self._evaluate(block.get("HEIGHT", "HOOKED.h")))
            x, y = map(float, block.get("OFFSET", "0 0").replace("ALIGN", "0 0").split())
            corner = (
                hooked.corner[0] * width / hooked.texture.width + x,
                hooked.corner[1] * height / hooked.texture.height + y,
            )
            name = block.get("SAVE", point).replace("HOOKED", point)
            made = self._add_pass(block, point, (width, height))
            self._planes[name] = replace(made, corner=corner)
        return self._planes[point]

    def _add_pass(self, block: Block, point: str, size: tuple[int, int]) -> Plane:
        shape = [int(word) for word in block.get("COMPUTE", "16 16").split()]
        directive = re.compile(r"^ *#extension.*", re.MULTILINE)
        text = HEAD.format(
            extensions="\n".join(directive.findall(block.body)),
            threads=shape[-2:],
            size=size,
            source=self._source,
            target=self._target,
        )
        for name, parameter in self._parameters.items():
            kind, value = parameter.get("TYPE").split()[-1], parameter.body.split()[0]
            is_macro = kind == "DEFINE"
            text += f"#define {name} {value}\n" if is_macro else f"const {kind} {name} = {value};\n"
        names = block.all("BIND") + [point] * ("HOOKED" in block.all("BIND"))
        inputs: list[Any] = []
        for name in dict.fromkeys(names):
            if name in self._tables:
                text += f"layout(binding = {len(inputs)}) uniform sampler2D {name};\n"
                inputs.append(self._tables[name])
            else:
                texture = self._planes[name].texture
                text += IMAGE.format(unit=len(inputs), name=name, size=texture.size)
                inputs.append(texture)
        store = "imageStore(out_image, ivec2(gl_GlobalInvocationID), hook())"
        text += directive.sub("", block.body)
        text += f"\nvoid main() {{ {'hook()' if block.get('COMPUTE') else store}; }}"
        components = int(block.get("COMPONENTS", str(self._planes["HOOKED"].components)))
        output = self._texture(size, components)
        groups = [math.ceil(size[axis] / shape[axis]) for axis in range(2)]
        self._steps.append((self._context.compute_shader(text), inputs, output, groups))
        return Plane(output, components)

    def _scale(self, plane: Plane, axis: int) -> Plane:
        width, height = plane.texture.size
        start, step = plane.corner[axis], plane.texture.size[axis] / self._target[axis]
        if start == 0 and step == 1:
            return plane
        lobe = max(step, 1.0)
        taps = math.ceil(4 * lobe)
        code = CATMULL_ROM.format(start=start, step=step, axis=axis, lobe=lobe, taps=taps)
        self._planes["HOOKED"] = plane
        size = (self._target[0], height) if axis == 0 else (width, self._target[1])
        scaled = self._add_pass(Block([("BIND", "HOOKED")], code), "HOOKED", size)
        return replace(scaled, corner=plane.corner)
