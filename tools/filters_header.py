"""Prints include/gaso/filters.hpp, with a C++ function for each entry of the registry.

A test holds the two equal, and `GASO_RECORD_SURFACE=1 ./dev pytest -k surface` writes the file.
A filter needs nothing here unless its function is to be spelt in some other way than the usual:
its required parameters in order, and the others as a struct.
"""

import textwrap
from typing import Any, NamedTuple

from gaso import _native

Entry = dict[str, Any]

HEAD = """\
// The filters as functions: `gaso::resize(1280, 720) | gaso::gaussian(2)`. Each is the filter of
// that name in docs/filters.md, and throws UsageError for the arguments that a chain refuses.
// tools/filters_header.py writes this file from the registry.
#pragma once

#include <cstdint>

#include "gaso/arguments.hpp"

namespace gaso {
// Inline, so that a filter's name cannot clash with one of the library's inner namespaces.
inline namespace builtin {"""
TAIL = "}  // namespace builtin\n}  // namespace gaso\n"


class Enum(NamedTuple):
    name: str
    members: str  # In order. Each is its word in a chain, or NAME=WORD.
    is_elsewhere: bool = False  # It is declared in gaso/format.hpp.

    def words(self) -> dict[str, str]:
        """The enumerator for each word. The word "" leaves the argument out."""
        return {item.split("=")[-1]: item.split("=")[0] for item in self.members.split()}


# A choice has the first of these that has all its words; or else one named after its parameter.
ENUMS = [
    Enum("Border", "clamp symmetric reflect101 wrap zero"),
    Enum("Round", "nearest down"),
    Enum("Interpolation", "nearest bilinear bicubic lanczos area"),
    Enum("Flip", "x y both"),
    Enum("Gradient", "x y magnitude"),
    Enum("Order", "rgb bgr"),
    Enum("Footprint", "square disk cross"),
    Enum("BlendMode", "normal add multiply screen difference"),
    Enum("ColorSpace", "srgb display_p3"),
    Enum("Like", "gaso pillow pillow12"),
    Enum("Halves", "even down"),
    Enum("Rate", "frame field"),
    Enum("Parity", "from_tags=auto top_first=tff bottom_first=bff"),
    Enum("SampleType", "u8 u16 f16 f32 u64 f64 bf16", True),
    Enum("Alpha", "independent straight", True),
    Enum("Matrix", "unspecified= bt601 bt709 bt2020", True),
    Enum("Range", "unspecified= limited full", True),
    Enum("Siting", "left center top_left top bottom_left bottom", True),
    Enum("Transfer", "unspecified= linear srgb bt1886 pq hlg", True),
    Enum("Primaries", "unspecified= bt601_525 bt601_625 bt709 bt2020 display_p3", True),
    Enum("FieldOrder", "progressive top_first bottom_first", True),
]

# The functions of a filter, each with the parameters that come before its options. The C library
# has taken the names `open`, `close` and `gamma`.
FORMS = {
    "resize": {"resize": "width height", "resize_short": "short", "resize_by": "scale"},
    "thumbnail": {"thumbnail": "width height"},
    "overlay": {"overlay": "other x y"},
    "adaptive_threshold": {"adaptive_threshold": "size offset"},
    "open": {"opening": "size"},
    "close": {"closing": "size"},
    "gamma": {"gamma_correct": "g"},
    "output": {"write_output": "name"},
    "sobel": {"sobel": "axis"},
    "flip": {"flip": "axis when"},
    "levels": {"levels": "black white gamma"},
    "flatten": {"flatten": "color"},
    "delinearize": {"delinearize": "transfer"},
    "tonemap": {"tonemap": "peak"},
    "random_flip": {"random_flip": "p"},
    "random_erase": {"random_erase": "p"},
    "color_jitter": {"color_jitter": "brightness contrast saturation hue"},
    "histogram": {"histogram": "bins"},
}
# Filters with the same options share their struct.
SHARED_OPTIONS = {
    "border": "WindowOptions",
    "shape border": "MorphologyOptions",
    "width height method fill border": "WarpOptions",
}
TYPES = {
    "integer": "int",
    "number": "double",
    "boolean": "bool",
    "numbers": "std::vector<double>",
    "matrix": "std::vector<std::vector<double>>",
    "format": "Format",
    "text": "std::string_view",
    "file": "std::filesystem::path",
    "image": "ImageArgument",
    "name": "std::string",
    "output": "std::string",
    "chain": "Pipeline",
    "chains": "std::vector<Pipeline>",
}
TYPES_BY_NAME = {"tiles": "std::vector<int>"}
IDENTIFIERS = {"short": "shorter_side", "std": "deviation"}
SPELLINGS = {"name": "KeptName{{{}}}", "output": "VariableName{{{}}}", "word": "word_for({})"}


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def comment(text: str) -> str:
    return "\n".join("// " + line for line in textwrap.wrap(text, 94))


def is_required(parameter: Entry) -> bool:
    return not parameter["fallback"] and not parameter["otherwise"]


class Header:
    def __init__(self) -> None:
        self.enums = list(ENUMS)
        self.structs: set[str] = set()
        self.parts: list[str] = []

    def enum_of(self, parameter: Entry) -> Enum:
        for enum in self.enums:
            if set(parameter["choices"]) <= enum.words().keys():
                return enum
        self.enums.append(Enum(camel_case(parameter["name"]), " ".join(parameter["choices"])))
        return self.enums[-1]

    def type_and_default(self, parameter: Entry) -> tuple[str, str]:
        fallback = parameter["fallback"]
        if parameter["kind"] == "word":
            enum = self.enum_of(parameter)
            if fallback in enum.words() and not is_required(parameter):
                return enum.name, f"{enum.name}::{enum.words()[fallback]}"
            name = enum.name
        else:
            name = TYPES_BY_NAME.get(parameter["name"], TYPES[parameter["kind"]])
        if fallback and parameter["kind"] == "numbers":
            fallback = f"{{{fallback}}}"
        if parameter["variable"] and parameter["kind"] not in ("image", "output"):
            name = f"Tunable<{name}>"
        return (f"std::optional<{name}>", "{}") if parameter["otherwise"] else (name, fallback)

    def declaration(self, parameter: Entry) -> str:
        name, default = self.type_and_default(parameter)
        if (
            name.startswith(("Tunable", "std::vector", "std::file", "Image", "Format", "Pipe"))
            or name == "std::string"
        ):
            name = f"const {name}&"
        identifier = IDENTIFIERS.get(parameter["name"], parameter["name"])
        return f"{name} {identifier}" + (f" = {default}" if default else "")

    def add_struct(self, filter: str, members: list[Entry]) -> str:
        names = " ".join(member["name"] for member in members)
        name = SHARED_OPTIONS.get(names, camel_case(filter) + "Options")
        if name not in self.structs:
            self.structs.add(name)
            lines = [f"struct {name} {{"]
            for member in members:
                kind, default = self.type_and_default(member)
                initial = "" if default == "{}" else f" = {default}"
                lines += [comment(member["help"]), f"{kind} {member['name']}{initial};"]
            self.parts.append("\n".join([*lines, "};"]))
        return name

    def add_function(
        self, entry: Entry, name: str, leading: list[Entry], options: list[Entry], fixed: str = ""
    ) -> None:
        """`fixed` is an argument that the function always gives."""
        declared = [self.declaration(parameter) for parameter in leading]
        given = [(p, IDENTIFIERS.get(p["name"], p["name"])) for p in leading]
        if entry["others"]:
            declared.append("const std::vector<ShaderArgument>& arguments = {}")
        elif options:
            declared.append(f"const {self.add_struct(entry['name'], options)}& options = {{}}")
            given += [(member, f"options.{member['name']}") for member in options]
        items = [fixed] if fixed else []
        for parameter, value in given:
            if parameter["kind"] == "word" and self.type_and_default(parameter)[1] == "{}":
                spelt = f"{value} ? word_for(*{value}) : detail::Word{{}}"
            else:
                spelt = SPELLINGS.get(parameter["kind"], "{}").format(value)
            items.append(f'{{"{parameter["name"]}", {spelt}}}')
        listed = f'"{entry["name"]}", {{{", ".join(items)}}}' + (
            ", arguments" if entry["others"] else ""
        )
        self.parts.append(
            f"{comment(entry['summary'] + ' ' + entry['others'])}\n"
            f"inline Pipeline {name}({', '.join(declared)}) {{ return detail::call({listed}); }}"
        )

    def add_filter(self, entry: Entry) -> None:
        parameters = {parameter["name"]: parameter for parameter in entry["parameters"]}
        required = " ".join(
            name for name, parameter in parameters.items() if is_required(parameter)
        )
        forms = FORMS.get(entry["name"], {entry["name"]: required})
        options = [
            p for name, p in parameters.items() if name not in " ".join(forms.values()).split()
        ]
        for name, names in forms.items():
            leading = [parameters[each] for each in names.split()]
            if len(forms) > 1:  # Each form needs what it names.
                leading = [parameter | {"otherwise": ""} for parameter in leading]
            self.add_function(entry, name, leading, options)
            # Words that may stand in place of a file or a number.
            first = leading[0] if leading else {"kind": "word"}
            if first["kind"] == "file" and first["choices"]:
                self.add_function(entry, name, [first | {"kind": "word"}, *leading[1:]], options)
            elif first["kind"] != "word":
                for word in first["choices"]:
                    fixed = f'{{"{first["name"]}", detail::Word{{"{word}"}}}}'
                    self.add_function(entry, f"{name}_{word}", leading[1:], options, fixed)

    def text(self) -> str:
        enums = []
        for enum in self.enums:
            words = ", ".join(f'"{word}"' for word in enum.words())
            members = ", ".join(enum.words().values())
            declared = (
                ""
                if enum.is_elsewhere
                else f"enum class {enum.name} : std::uint8_t {{ {members} }};\n"
            )
            enums.append(
                f"{declared}inline detail::Word word_for({enum.name} value) {{ "
                f"return detail::word_at(static_cast<std::size_t>(value), {{{words}}}); }}"
            )
        return "\n\n".join([HEAD, *enums, *self.parts, TAIL])


def main() -> None:
    header = Header()
    for entry in _native.registry():
        header.add_filter(entry)
    print(header.text(), end="")


if __name__ == "__main__":
    main()
