"""Lookup of classes by name, from a built-in table and from an entry-point group."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from mtcorpus.common.errors import UserError, suggest_name


@dataclass(frozen=True)
class Registry:
    """`builtin` maps names to "module:attribute", so that a module is imported only when it is used."""

    kind: str
    group: str
    builtin: Mapping[str, str]

    def list_names(self) -> list[str]:
        return [*self.builtin, *sorted(entry_points(group=self.group).names - self.builtin.keys())]

    def load_entry(self, name: str) -> Any:
        if name in self.builtin:
            return EntryPoint(name, self.builtin[name], self.group).load()
        for entry_point in entry_points(group=self.group, name=name):
            try:
                return entry_point.load()
            except (ImportError, AttributeError) as error:
                message = f"The {self.kind} '{name}' ({entry_point.value}) does not load: {error}."
                raise UserError(f"{message} Reinstall its package.") from error
        raise UserError(f"There is no {self.kind} '{name}'. {suggest_name(name, self.list_names())}")
