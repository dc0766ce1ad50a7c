"""Write docs/api.md from the docstrings of the names in each package's `__init__.pyi`.

Usage: python tools/write_api_reference.py
"""

import ast
from pathlib import Path

import griffe

ROOT = Path(__file__).parent.parent
REFERENCE_PATH = ROOT / "docs" / "api.md"
PACKAGES = ("mtcorpus", "mtbench")
HEADER = """# API reference

Generated from the docstrings by `python tools/write_api_reference.py`. Each name is imported from its
package, as in `from mtcorpus import build`."""


def list_public_objects(package_name):
    package = griffe.load(package_name, search_paths=[ROOT / "src"], docstring_parser="google")
    imports = ast.parse((ROOT / "src" / package_name / "__init__.pyi").read_bytes()).body
    objects = [package[f"{node.module}.{alias.name}"] for node in imports for alias in node.names]
    return sorted(objects, key=lambda public_object: public_object.name.lower())


def format_signature(function, name):
    parts = []
    for parameter in function.parameters:
        if parameter.kind is griffe.ParameterKind.keyword_only and not any(part[0] == "*" for part in parts):
            parts.append("*")
        if parameter.kind is griffe.ParameterKind.var_positional:
            parts.append(f"*{parameter.name}")
        elif parameter.kind is griffe.ParameterKind.var_keyword:
            parts.append(f"**{parameter.name}")
        elif parameter.name not in ("self", "cls"):
            default = "" if parameter.default is None else f"={parameter.default}"
            parts.append(parameter.name + default)
    return_type = "" if str(function.returns) == "None" else f" -> {function.returns}"
    return f"{name}({', '.join(parts)}){return_type}"


def format_docstring(documented_object):
    for section in documented_object.docstring.parsed if documented_object.docstring else ():
        if isinstance(section.value, str):
            yield section.value
        elif isinstance(section, griffe.DocstringSectionReturns):
            yield "Returns: " + " ".join(" ".join(item.description.split()) for item in section.value)
        elif isinstance(section.value, list):
            prefix = "Raises " if isinstance(section, griffe.DocstringSectionRaises) else ""
            yield "\n".join(
                f"- {prefix}`{getattr(item, 'name', item.annotation)}`: {' '.join(item.description.split())}"
                for item in section.value
            )


def format_object(public_object):
    yield f"### {public_object.path.partition('.')[0]}.{public_object.name}"
    function = public_object if public_object.is_function else public_object.members.get("__init__")
    if function:
        yield f"```text\n{format_signature(function, public_object.name)}\n```"
    yield from format_docstring(public_object)
    for member in public_object.members.values():
        if not member.name.startswith("_") and member.docstring:
            name = f"{public_object.name}.{member.name}"
            yield f"**`{format_signature(member, name) if member.is_function else name}`**"
            yield from format_docstring(member)


def format_reference():
    blocks = [HEADER]
    for package_name in PACKAGES:
        blocks.append(f"## {package_name}")
        for public_object in list_public_objects(package_name):
            blocks.extend(format_object(public_object))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    REFERENCE_PATH.write_text(format_reference(), encoding="utf-8")
