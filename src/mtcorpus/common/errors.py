"""UserError and helpers for its messages."""

import difflib
import importlib.util
from collections.abc import Iterable


class UserError(Exception):
    """An error that the user can fix. The message names the cause and the fix.

    The commands print it without a traceback and exit with status 1.
    """


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `known_names`, or lists all if none is close."""
    name_by_folded = {choice.casefold(): choice for choice in known_names}
    if matches := difflib.get_close_matches(name.casefold(), name_by_folded, n=1):
        return f"Did you mean '{name_by_folded[matches[0]]}'?"
    return f"Choose from: {', '.join(name_by_folded.values())}."


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise UserError with the install command for `extra` if any of `modules` is not installed."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise UserError(
            f"{purpose} needs {', '.join(missing)}. In a clone of this project, run: pip install '.[{extra}]'"
        )
