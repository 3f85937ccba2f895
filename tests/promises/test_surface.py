"""The public names that the manual shows, as surface.txt records them. None may be taken away.

After an addition, run `GASO_RECORD_SURFACE=1 ./dev pytest -k surface`.
"""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gaso
import gaso.dask
import gaso.ray

ROOT = Path(__file__).parents[2]
RECORD = Path(__file__).with_name("surface.txt")
FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl"}


def printed_by(*words):
    return subprocess.check_output([sys.executable, "-m", "gaso", *words], text=True)


def commands():
    overview = re.split("(?i)subcommands:", printed_by("--help"))[1].split("Example:")[0]
    for command in re.findall(r"^  (\w+)", overview, re.MULTILINE):
        yield f"command {command}"
        for names in re.findall(
            r"^ +((?:-\w, *)?--[\w-]+)", printed_by(command, "--help"), re.MULTILINE
        ):
            yield from (f"command {command} {name.strip()}" for name in names.split(","))


def chain_language():
    """From the reference, which another test holds equal to the registry."""
    page = (ROOT / "docs/filters.md").read_text()
    for name, section in re.findall(r"^### (\w+)\n(.*?)(?=^#|\Z)", page, re.MULTILINE | re.DOTALL):
        yield f"chain {name}"
        for place, parameter in enumerate(
            re.findall(r"^\| `(\w+)` \| .*? \| .*? \|", section, re.MULTILINE)
        ):
            yield f"chain {name} {place} {parameter}"


def python_function(name, function):
    yield f"python {name}"
    if function.__module__ != "gaso.filters":  # Those have the chain's parameters.
        yield from (
            f"python {name} {parameter}" for parameter in inspect.signature(function).parameters
        )


def python_package():
    public = {name: value for name, value in vars(gaso).items() if not name.startswith("_")}
    del public["TYPE_CHECKING"]
    public |= {"TaggedArray": gaso.TaggedArray, "dask.map": gaso.dask.map, "ray.map": gaso.ray.map}
    for name, value in public.items():
        yield from python_function(name, value) if inspect.isfunction(value) else [f"python {name}"]
        for member, inner in vars(value).items() if inspect.isclass(value) else ():
            if member in ("__call__", "__or__") or not member.startswith("_"):
                whole = f"{name}.{member}"
                is_function = inspect.isfunction(inner)
                yield from python_function(whole, inner) if is_function else [f"python {whole}"]


def declarations(node, scope):
    kind, name = node["kind"], node.get("name", "")
    whole = f"{scope}::{name}" if scope else name
    spelling = node.get("type", {}).get("qualType", "")
    inner = node.get("inner", [])
    if node.get("isImplicit") or node.get("explicitlyDeleted") or "detail" in name + spelling:
        return
    # No installed header defines these, so no caller can use what takes or returns them.
    if re.search(r"\b(State|Calls|Content)\b", spelling):
        return
    if kind in ("ClassTemplateDecl", "FunctionTemplateDecl"):
        pattern = next(child for child in inner if child.get("name") == name)
        yield from declarations(pattern, scope)
    elif kind in (*FUNCTIONS, "FieldDecl", "VarDecl", "TypeAliasDecl", "EnumConstantDecl"):
        yield f"c++ {whole}"
    elif kind in ("NamespaceDecl", "CXXRecordDecl", "EnumDecl"):
        is_public = node.get("tagUsed") != "class"
        for child in inner:
            if child["kind"] == "AccessSpecDecl":
                is_public = child["access"] != "private"
            elif is_public:
                yield from declarations(child, whole)


def cpp_headers():
    source = "".join(f"#include <gaso/{name}.hpp>\n" for name in ("gaso", "cuda", "scene"))
    flags = "-std=c++20 -fsyntax-only -Xclang -ast-dump=json -Xclang -ast-dump-filter=gaso -x c++"
    command = ["clang++-19", *flags.split(), f"-I{ROOT}/include", "-"]
    dump = subprocess.check_output(command, input=source, text=True)
    for tree in json.loads("[" + dump.replace("\n}\n{", "\n},\n{") + "]"):
        yield from declarations(tree, "")


def shown_in_the_manual(lines):
    pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]*`", pages))
    words = {"gaso", *re.findall(r"\w+", code), *re.findall(r"--?\w[\w-]*", code)}
    return {
        line
        for line in lines
        if words >= set(re.findall(r"-[\w-]+|[A-Za-z_]\w*", line.split(" ", 1)[1]))
    }


def test_no_name_that_the_manual_shows_is_lost_or_unrecorded():
    if not shutil.which("clang++-19"):
        pytest.skip("clang++-19 is not installed")
    present = {*commands(), *chain_language(), *python_package(), *cpp_headers()}
    recorded = set(RECORD.read_text().splitlines())
    assert sorted(recorded - present) == [], "programs that use these would break"
    shown = shown_in_the_manual(present)
    if os.environ.get("GASO_RECORD_SURFACE"):
        RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded | shown)))
    else:
        assert sorted(shown - recorded) == [], "these are new; see the top of this file"


def test_the_header_of_filters_is_what_the_registry_gives():
    header = ROOT / "include/gaso/filters.hpp"
    made = subprocess.check_output([sys.executable, ROOT / "tools/filters_header.py"], text=True)
    if os.environ.get("GASO_RECORD_SURFACE"):
        header.write_text(made)
        subprocess.check_call(["clang-format-19", "-i", header])
    assert re.sub(r"\s|//", "", header.read_text()) == re.sub(r"\s|//", "", made)
