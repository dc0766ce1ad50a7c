"""Hashes of source code, for the keys of caches that must not outlive the code that filled them."""

import functools
import hashlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path

_SOURCE_SUFFIXES = (".py", ".jinja")


@functools.cache
def hash_source_code(*module_names: str) -> str:
    """Return a SHA-256 of the Python files and templates of modules or packages, once per process.

    The hash is independent of the installation directory, file times and line endings.

    Args:
        module_names: Importable names, such as `mtcorpus` or `mtbench.methods`. A package includes its
            subpackages, but not the modules that it imports.

    Raises:
        ModuleNotFoundError: A name in `module_names` is not importable.
    """
    digest = hashlib.sha256()
    for module_name in sorted(module_names):
        if (spec := find_spec(module_name)) is None:
            raise ModuleNotFoundError(f"No module named '{module_name}'", name=module_name)
        paths = {"": Path(spec.origin)} if spec.has_location and spec.origin else {}
        for root in spec.submodule_search_locations or ():
            for directory, _, filenames in os.walk(root):
                files = (Path(directory, name) for name in filenames if name.endswith(_SOURCE_SUFFIXES))
                paths |= {file.relative_to(root).as_posix(): file for file in files}
        for relative_path, path in sorted(paths.items()):
            source = path.read_bytes().replace(b"\r\n", b"\n")
            digest.update(f"{module_name}/{relative_path} {len(source)}\n".encode() + source)
    return digest.hexdigest()


@functools.cache
def hash_installed_packages() -> str:
    """Return a SHA-256 of the names and versions of all installed distributions, once per process."""
    # The directory names contain the versions. importlib.metadata would parse a file for each.
    names = {path.name for directory in sys.path for path in Path(directory).glob("*.dist-info")}
    return hashlib.sha256(ascii(sorted(names)).encode()).hexdigest()
