"""Defer slow imports that dependencies make eagerly.

This changes `sys.modules`, so it is for a command's own process and not for library code.
"""

import importlib
import importlib.util
import sys
from typing import Any


def defer_import(name: str) -> None:
    """Register a proxy that imports package `name` on first use. `LazyLoader` would on the first `import`."""
    if name in sys.modules:
        return
    spec = importlib.util.find_spec(name)
    assert spec is not None
    proxy = importlib.util.module_from_spec(spec)

    def load_attribute(attribute: str) -> Any:
        if sys.modules.get(name) is proxy:
            del sys.modules[name]
        return getattr(importlib.import_module(name), attribute)

    del proxy.__path__  # Importing a submodule reads `__path__`, which must load the package.
    vars(proxy)["__getattr__"] = load_attribute
    sys.modules[name] = proxy
