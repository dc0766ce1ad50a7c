"""Serialise Python code without its comments, docstrings and formatting.

The output is the same on every supported Python version, which `ast.dump` does not guarantee.
"""

import ast
import hashlib
from collections.abc import Iterable

# These fields do not affect execution. Annotations of class attributes do, so they are kept.
_IGNORED_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores", "returns"})


def list_fields(node: ast.AST) -> list[tuple[str, object]]:
    """Return the non-empty fields of `node` that can affect a score."""
    if isinstance(node, ast.arg):
        return [("arg", node.arg)]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "UserError":
        return [("func", node.func)]  # The wording of an error message affects no score.
    fields = []
    for name, value in sorted(ast.iter_fields(node)):
        if isinstance(value, list):
            value = [item for item in value if not _is_inert(item, node)]
        if name not in _IGNORED_FIELDS and value is not None and value != []:
            fields.append((name, value))
    return fields


def serialise_syntax(node: object) -> str:
    if isinstance(node, ast.AST):
        fields = ",".join(f"{name}={serialise_syntax(value)}" for name, value in list_fields(node))
        return f"{type(node).__name__}({fields})"
    if isinstance(node, list):
        return f"[{','.join(map(serialise_syntax, node))}]"
    return ascii(node)  # Unlike `repr`, this does not depend on the Unicode version.


def hash_lines(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _is_inert(item: object, parent: ast.AST) -> bool:
    """Return True for a docstring, and for the empty parts that some Python versions add to f-strings."""
    if isinstance(parent, ast.JoinedStr):
        return isinstance(item, ast.Constant) and item.value == ""
    return isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)
