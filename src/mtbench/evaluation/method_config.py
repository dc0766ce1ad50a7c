"""Create the methods of a run, apply their settings, and record those for the signature."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sklearn.base import clone

from mtbench.methods import make_method
from mtbench.methods.base import Method
from mtbench.text.tokens import get_tagger_name, has_tagger
from mtcorpus.common.errors import UserError, suggest_name

Methods: TypeAlias = "str | Method | Sequence[str | Method] | Mapping[str, str | Method]"


class ConfiguredMethod(NamedTuple):
    name: str
    method: Method
    #: Its non-default settings, as `|key:value` fields.
    signature_suffix: str


def get_default_methods(lang: str, settings: Mapping[str, Any]) -> list[str]:
    naive_bayes = "word-pos-nb" if has_tagger(lang) or settings.get("tagger") else "word-nb"
    return ["chance", naive_bayes, "char-svm", "fingerprint"]


def configure_methods(methods: Methods, lang: str, settings: Mapping[str, Any]) -> list[ConfiguredMethod]:
    """Return unfitted methods. Each setting is applied to every method with a parameter of that name."""
    configured, known_keys = [], set()
    for name, spec in _name_methods(methods).items():
        method = make_method(spec, lang) if isinstance(spec, str) else clone(spec, safe=False)
        check_method(method, name)
        applied: dict[str, Any] = {}
        for path in _get_parameters(method):
            known_keys |= {path, _get_leaf_name(path)}
            # The full path comes last, so that it overrides a setting of the bare name.
            for key in filter(settings.__contains__, (_get_leaf_name(path), path)):
                method.set_params(**{path: settings[key]})  # type: ignore[union-attr]
                applied[key] = settings[key]
        if not isinstance(spec, str):
            applied = {"params": _hash_parameters(method)}
        for estimator in (method, *_get_parameters(method).values()):
            # A user-trained tagger is identified by a hash of its weights, not by its path.
            tagger = getattr(estimator, "tagger", "")
            if getattr(estimator, "uses_tags", False) and (tagger or (lang != "en" and has_tagger(lang))):
                applied["tagger"] = get_tagger_name(lang, tagger)
        suffix = "".join(f"|{key}:{_format_value(value)}" for key, value in sorted(applied.items()))
        configured.append(ConfiguredMethod(name, method, suffix))
    for key in settings.keys() - known_keys:
        hint = suggest_name(key, sorted(known_keys)) if known_keys else "They have no settings."
        raise UserError(f"None of the selected methods has the setting '{key}'. {hint}")
    return configured


def check_method(method: object, name: str) -> None:
    if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
        raise UserError(f"'{name}' returned {method!r:.80}, not an estimator object with fit and predict.")


def _name_methods(methods: Any) -> "dict[str, str | Method]":
    if isinstance(methods, Mapping):
        specs = dict(methods)
    else:
        specs, type_counts = {}, Counter[str]()
        for spec in methods if isinstance(methods, list | tuple) else [methods]:
            name = spec if isinstance(spec, str) else type(spec).__name__
            type_counts[name] += not isinstance(spec, str)
            specs[name if type_counts[name] <= 1 else f"{name}-{type_counts[name]}"] = spec
    if not specs:
        raise UserError("methods is empty. Pass at least one, such as 'fingerprint'.")
    return specs


def _get_parameters(method: object) -> dict[str, Any]:
    return dict(method.get_params()) if hasattr(method, "get_params") else {}


def _get_leaf_name(path: str) -> str:
    return path.rpartition("__")[2]


def _format_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)


def _hash_parameters(method: object) -> str:
    description = repr(
        (type(method).__qualname__, _get_parameters(method) or getattr(method, "__dict__", {}))
    )
    return hashlib.sha256(re.sub(r" at 0x\w+", "", description).encode()).hexdigest()[:8]
