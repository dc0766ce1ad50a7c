"""Check that a submission's declared requirements are installed and cover its imports."""

import ast
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mtbench.leaderboard.submission import CODE_FILE, METADATA_FILE, Submission
from mtcorpus.common.errors import UserError


def check_requirements(submission: Submission) -> None:
    declared = _parse_requirements(submission.metadata.requirements)
    for requirement in declared:
        installed = _get_installed_version(requirement.name)
        if installed is None or not requirement.specifier.contains(installed, prereleases=True):
            raise UserError(
                f"{submission.directory} requires {requirement}, and this machine has {installed or 'none'}. "
                f"Run: pip install '{requirement}'"
            )
    code_path = submission.directory / CODE_FILE
    modules = set(_find_imports(submission.code)) - sys.stdlib_module_names - {"mtbench", "mtcorpus"}
    if not modules:
        return
    available = _resolve_dependencies([Requirement("mtcorpus"), *declared])
    packages_by_module = _get_packages_by_module()
    for module in sorted(modules):
        if not available & set(map(canonicalize_name, packages_by_module.get(module, ()))):
            package = packages_by_module.get(module, ["its package"])[0]
            raise UserError(
                f"{code_path} imports {module}, which a clean installation lacks. "
                f"Add {package} to the requirements in {METADATA_FILE}."
            )


def list_package_versions(submission: Submission) -> dict[str, str]:
    """Return the versions of Python and of the installed packages that the scores depend on."""
    modules = submission.dependencies.external_modules - sys.stdlib_module_names
    packages = {package for module in modules for package in _get_packages_by_module().get(module, ())}
    packages |= {requirement.name for requirement in _parse_requirements(submission.metadata.requirements)}
    versions = {canonicalize_name(name): _get_installed_version(name) for name in (*packages, "mtcorpus")}
    installed = {str(name): version for name, version in sorted(versions.items()) if version}
    return {"python": platform.python_version(), **installed}


@cache
def _get_packages_by_module() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _parse_requirements(lines: Iterable[str], extra: str = "") -> list[Requirement]:
    """Return the requirements whose environment markers apply to this machine and `extra`."""
    requirements = map(Requirement, lines)
    return [item for item in requirements if not item.marker or item.marker.evaluate({"extra": extra})]


def _find_imports(code: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def _get_installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _resolve_dependencies(pending: list[Requirement]) -> set[str]:
    seen: set[tuple[str, str]] = set()
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen and _get_installed_version(name):
                seen.add((name, extra))
                pending += _parse_requirements(metadata.requires(name) or (), extra)
    return {name for name, _ in seen}
