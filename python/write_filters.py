"""Writes gaso/filters.py, with a function for each entry of the registry. The build runs it.

usage: write_filters.py NATIVE_MODULE OUTPUT
"""

import importlib.util
import keyword
import sys
import textwrap
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

HEAD = '''\
"""The filters as functions, which `|` joins. The build writes this file from the registry."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaso import _arguments
from gaso._pipeline import Pipeline

if TYPE_CHECKING:
    from typing import Literal

    from gaso._arguments import Argument, File, Files, Matrix, Numbers, Picture, Uniform
'''

TYPES = {
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "numbers": "Numbers",
    "matrix": "Matrix",
    "file": "Files",
    "image": "Picture",
    "chain": "Pipeline",
    "chains": "Pipeline",
}


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def is_required(parameter: Entry) -> bool:
    return not parameter["fallback"] and not parameter["otherwise"]


def default_of(parameter: Entry) -> object:
    text = parameter["fallback"]
    if not text:
        return None
    if parameter["kind"] == "boolean":
        return text == "true"
    if parameter["kind"] not in TYPES:
        return text
    return int(text) if text.lstrip("-").isdigit() else float(text)


def declaration(parameter: Entry) -> str:
    choices = parameter["choices"]
    types = [f"Literal{choices!r}" if choices else TYPES.get(parameter["kind"], "str")]
    if choices and parameter["kind"] == "file":
        types.append("File")
    if parameter["variable"] and parameter["kind"] != "image":
        types += ["str", "Uniform"]
    if parameter["otherwise"]:
        types.append("None")
    star = "*" if parameter["kind"] == "chains" else ""
    text = f"{star}{python_name(parameter['name'])}: {' | '.join(types)}"
    return text if is_required(parameter) else f"{text} = {default_of(parameter)!r}"


def signature(entry: Entry) -> list[str]:
    """Widths and heights need their names, since Pillow and torchvision order them differently."""
    parts: list[str] = []
    after_default = False
    for parameter in entry["parameters"]:
        out_of_order = after_default and is_required(parameter)
        if "*" not in parts and (parameter["name"] in ("width", "height") or out_of_order):
            parts.append("*")
        after_default |= not is_required(parameter)
        parts.append(declaration(parameter))
    return [*parts, "**others: Argument"] if entry["others"] else parts


def help_of(parameter: Entry) -> str:
    terms = parameter["accepts"].replace(" in quotes", "")
    if parameter["variable"]:
        terms += ", or '$name'"
    if parameter["otherwise"]:
        terms += f"; default {parameter['otherwise']}"
    return f"{python_name(parameter['name'])}: {parameter['help']} ({terms})"


def docstring(entry: Entry) -> str:
    helps = [help_of(parameter) for parameter in entry["parameters"]]
    if entry["others"]:
        helps.append(f"**others: {entry['others']}")
    lines = [entry["summary"]]
    if helps:
        lines += ["", "Args:"]
    for text in helps:
        lines += textwrap.wrap(text, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
    if entry["example"]:
        lines += ["", f"In a chain: {entry['example']}"]
    escaped = "\n".join(lines).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return textwrap.indent(f'"""{escaped}\n"""', " " * 4)


def function(entry: Entry) -> str:
    lines = [f"def {python_name(entry['name'])}("]
    lines += [f"    {part}," for part in signature(entry)]
    lines += [") -> Pipeline:", docstring(entry), "    return _arguments.call("]
    lines.append(f"        {entry['name']!r},")
    for parameter in entry["parameters"]:
        name = parameter["name"]
        default = "_arguments.REQUIRED" if is_required(parameter) else repr(default_of(parameter))
        kind = parameter["kind"]
        if kind == "file" and parameter["choices"]:
            kind = "word or file"
        lines.append(f"        ({name!r}, {kind!r}, {default}, {python_name(name)}),")
    if entry["others"]:
        lines.append("        others=others,")
    return "\n".join([*lines, "    )"])


def main(module_file: str, output: str) -> None:
    # By itself, since the package cannot be imported without the file that this writes.
    spec = importlib.util.spec_from_file_location("_native", module_file)
    assert spec and spec.loader
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)
    registry = native.registry()
    names = "".join(f"    {python_name(entry['name'])!r},\n" for entry in registry)
    parts = [f"{HEAD}\n__all__ = [\n{names}]", *map(function, registry)]
    Path(output).write_text("\n\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
