"""Availability of each engine type on this machine."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from mtcorpus.common.errors import UserError, require_extra
from mtcorpus.engines import ENGINES
from mtcorpus.engines.apertium import list_installed_modes
from mtcorpus.engines.offline.engine import REQUIRED_MODULES
from mtcorpus.engines.services.service import Service
from mtcorpus.text.languages import Pair


@dataclass(frozen=True)
class EngineStatus:
    """Availability of one engine type.

    Attributes:
        type: The engine type, as written in a recipe.
        is_ready: Whether its API key, program or packages are present.
        detail: The missing requirement or, if ready, the key variable, language pairs or a description.
    """

    type: str
    is_ready: bool
    detail: str


def engine_status() -> list[EngineStatus]:
    """Check the requirements of every engine type, including plugins. Sends no request.

    Returns:
        One status per registered engine type.
    """
    return [_get_status(name) for name in ENGINES.list_names()]


def _get_status(name: str) -> EngineStatus:
    try:
        engine = ENGINES.load_entry(name)
        detail = _check_service(engine) if issubclass(engine, Service) else _LOCAL_CHECKS.get(name, str)()
    except UserError as error:
        return EngineStatus(name, False, str(error))
    return EngineStatus(name, True, detail or (engine.__doc__ or "").strip().partition("\n")[0])


def _check_service(engine_class: type[Service]) -> str:
    engine = engine_class.model_construct()
    if engine.api.is_self_hosted and not engine.read_key():
        raise UserError(f"Set base_url to your server, or set {engine.list_key_variables()[0]}.")
    engine.check(Pair("en", "en"))
    return f"Key from {engine.find_key_variable()}." if engine.read_key() else "Key from a profile."


def _check_apertium() -> str:
    if not shutil.which("apertium"):
        raise UserError("Install it (on Debian: apt install apertium apertium-eng-spa), or set base_url.")
    base_modes = [mode for mode in list_installed_modes() if mode.count("-") == 1 and "_" not in mode]
    if not base_modes:
        raise UserError("Install a language pair (on Debian: apt install apertium-eng-spa).")
    return ", ".join(base_modes)


def _check_offline() -> str:
    require_extra("offline", "The engine", *REQUIRED_MODULES)
    return ""


_LOCAL_CHECKS: dict[str, Callable[[], str]] = {"apertium": _check_apertium, "ctranslate2": _check_offline}
