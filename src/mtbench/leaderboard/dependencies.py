"""Find the definitions and data files of mtbench and mtcorpus that a score depends on.

The analysis is static, so it runs no submitted code. Its unit is a top-level function, class or assignment.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from mtbench.leaderboard.syntax import hash_lines, list_fields, serialise_syntax
from mtbench.methods import METHODS

SOURCE_ROOT = Path(__file__).parents[2]
_EVALUATION_MODULE = "mtbench.leaderboard.scoring"
# The other packages of mtcorpus build corpora, which tasks pin by content hash.
_TRACKED_MODULES = ("mtbench", "mtcorpus.common", "mtcorpus.dataset", "mtcorpus.formats", "mtcorpus.text")
# Stored results pin the loaded corpus by its content hash. Messages affect no score.
_IGNORED_NAMES = ("mtbench.corpus.load_corpus", "mtcorpus.common.console", "mtcorpus.common.errors")
#: The key of the statements that run on import and bind no single name.
_SIDE_EFFECTS = "(side effects)"


@dataclass
class _Module:
    name: str
    path: Path
    #: The dotted name that each imported name refers to.
    imports: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Dependencies:
    """The code that a submission's scores depend on, apart from its own file."""

    source_root: Path
    #: The hash of each definition and data file, by qualified name.
    hashes: dict[str, str] = field(default_factory=dict)
    #: Top-level modules outside mtbench and mtcorpus.
    external_modules: set[str] = field(default_factory=set)
    #: Whether the method itself, and not only its evaluation, uses code of mtbench or mtcorpus.
    is_used_by_method: bool = False
    _visited: set[str] = field(default_factory=set)

    @property
    def sha256(self) -> str:
        return hash_lines(f"{name} {digest}" for name, digest in sorted(self.hashes.items()))

    def add_name(self, dotted_name: str) -> None:
        """Add the module or definition `dotted_name`, and all that it refers to."""
        if dotted_name in self._visited or _is_within(dotted_name, _IGNORED_NAMES):
            return
        self._visited.add(dotted_name)
        package, *attributes = dotted_name.split(".")
        if package not in ("mtbench", "mtcorpus"):
            self.external_modules.add(package)
            return
        module = _load_module(self.source_root, package)
        assert module is not None
        while attributes and (child := _load_module(self.source_root, f"{module.name}.{attributes[0]}")):
            module, attributes = child, attributes[1:]
        if module.name != "mtcorpus" and not _is_within(module.name, _TRACKED_MODULES):
            return
        for name in attributes[:1] or [*module.definitions, *module.imports]:
            if name in module.imports:
                self.add_name(".".join([module.imports[name], *attributes[1:]]))
            self._add_definition(module, name)
        self._add_definition(module, _SIDE_EFFECTS)

    def add_references(self, module: _Module, statement: ast.AST) -> None:
        local_imports = dict(item for node in ast.walk(statement) for item in _list_imports(node, module))
        for reference in _find_references(statement):
            name, separator, attributes = reference.partition(".")
            if name == "(method)":
                self._add_method(attributes)
            elif name in local_imports:
                self.add_name(local_imports[name] + separator + attributes)
            elif name == "__file__" or "resources" in module.imports.get(name, "").split("."):
                self._add_data_files(module, statement)
            elif name in module.imports:
                self.hashes[f"{module.name}:import {name}"] = module.imports[name]
                self.add_name(module.imports[name] + separator + attributes)
            elif name in module.definitions:
                self.add_name(f"{module.name}.{name}")

    def _add_definition(self, module: _Module, name: str) -> None:
        if (key := f"{module.name}:{name}") in self._visited or name not in module.definitions:
            return
        self._visited.add(key)
        self.hashes[key] = _hash_statements(*module.definitions[name])
        for statement in module.definitions[name]:
            self.add_references(module, statement)
        for method_name in METHODS.builtin if key == "mtbench.methods:METHODS" else ():
            self._add_method(method_name)

    def _add_method(self, name: str) -> None:
        """Add one entry of the registry, so that the other entries can change."""
        registry = _load_module(self.source_root, "mtbench.methods")
        assert registry is not None
        self.hashes["mtbench.methods:make_method"] = _hash_statements(*registry.definitions["make_method"])
        if target := METHODS.builtin.get(name):
            self.hashes[f"(method) {name}"] = target
            self.add_name(target.replace(":", "."))

    def _add_data_files(self, module: _Module, statement: ast.AST) -> None:
        """Add the files below `module` that `statement` names, or all of them if it names none."""
        strings = {node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)}
        paths = [
            path
            for path in (module.path.parent.rglob("[!.]*") if module.name else ())
            if path.is_file() and path.suffix not in (".py", ".pyi") and "__pycache__" not in path.parts
        ]
        for path in [path for path in paths if path.name in strings] or paths:
            name = path.relative_to(self.source_root).as_posix()
            self.hashes[name] = hashlib.sha256(path.read_bytes()).hexdigest()


def find_dependencies(code: ast.Module, source_root: Path = SOURCE_ROOT) -> Dependencies:
    """Return what the submitted `code` and the evaluation use of the packages in `source_root`."""
    dependencies = Dependencies(source_root)
    dependencies.add_references(_Module("", source_root), code)
    for node in ast.walk(code):
        if isinstance(node, ast.ImportFrom) and node.module and node.names[0].name == "*":
            dependencies.add_name(node.module)
    dependencies.is_used_by_method = bool(dependencies.hashes)
    dependencies.add_name(_EVALUATION_MODULE)
    return dependencies


def _is_within(dotted_name: str, prefixes: tuple[str, ...]) -> bool:
    return any(f"{dotted_name}.".startswith(f"{prefix}.") for prefix in prefixes)


@cache
def _hash_statements(*statements: ast.stmt) -> str:
    return hash_lines(map(serialise_syntax, statements))


@cache
def _load_module(source_root: Path, name: str) -> _Module | None:
    stem = source_root.joinpath(*name.split("."))
    # A package with a stub loads its names lazily, from the modules that the stub lists.
    paths = (stem / "__init__.pyi", stem / "__init__.py", stem.with_suffix(".py"))
    # On a case-insensitive file system, the class `Corpus` must not match corpus.py.
    if not name.islower() or not (path := next((path for path in paths if path.is_file()), None)):
        return None
    module = _Module(name, path)
    for statement in ast.parse(path.read_bytes()).body:
        module.imports.update(_list_imports(statement, module))
        for bound_name in _list_bound_names(statement, module):
            module.definitions[bound_name].append(statement)
    return module


def _list_bound_names(statement: ast.stmt, module: _Module) -> list[str]:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING")):
            return []
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            # A decorator such as `@f.register` or `@overload(f)` changes `f`.
            nodes = [node for decorator in statement.decorator_list for node in ast.walk(decorator)]
            operands = [node.value for node in nodes if isinstance(node, ast.Attribute)]
            operands += [argument for node in nodes if isinstance(node, ast.Call) for argument in node.args]
            names = [node.id for node in operands if isinstance(node, ast.Name)]
            return [statement.name, *(name for name in names if name in module.definitions)]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return [_SIDE_EFFECTS]


def _list_imports(node: ast.AST, module: _Module) -> Iterator[tuple[str, str]]:
    """Yield (bound name, dotted name) if `node` is an import statement."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            package = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (package, package)
    elif isinstance(node, ast.ImportFrom):
        parts = module.name.split(".") + ["__init__"] * (module.path.stem == "__init__")
        source = [*(parts[: -node.level] if node.level else ()), *filter(None, [node.module])]
        yield from ((alias.asname or alias.name, ".".join([*source, alias.name])) for alias in node.names)


@cache
def _find_references(statement: ast.AST) -> set[str]:
    """Return the dotted names in `statement`, and `(method).NAME` for each `make_method("NAME")`."""
    references = set()
    pending: list[object] = [statement]
    while pending:
        match node := pending.pop():
            case ast.Call(
                ast.Name("make_method") | ast.Attribute(attr="make_method"), [ast.Constant(str(name)), *rest]
            ):
                references.add(f"(method).{name}")
                pending += [rest, node.keywords]
            case ast.Name() | ast.Attribute() if dotted_name := _get_dotted_name(node):
                references.add(dotted_name)
            case ast.AST():
                pending += [value for _, value in list_fields(node)]
            case list():
                pending += node
    return references


def _get_dotted_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        parent_name = _get_dotted_name(node.value)
        return parent_name and f"{parent_name}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None
