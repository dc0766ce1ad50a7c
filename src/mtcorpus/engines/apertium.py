"""Apertium, the rule-based translator, as a local program."""

import re
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import langcodes
from pydantic import PrivateAttr

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch, Engine, Limits, Translation
from mtcorpus.engines.process import run_process
from mtcorpus.engines.services.apy import Apy
from mtcorpus.text.languages import Pair, get_base_language

_RESERVED_CHARACTERS = re.compile(r"[\\\[\]^$/<>@{}]")
# An escaped character, the full stop that `_encode_stream_line` appends, or a bracket.
_STREAM_MARKUP = re.compile(r"\\(.)|\.?\[\]|[\[\]]")
_TIMEOUT_SECONDS = 600


def list_installed_modes() -> list[str]:
    return run_process(["apertium", "-l"], "", timeout=60).split()


def find_mode(requested_mode: str, pair: Pair, installed_modes: Sequence[str]) -> str:
    """Return the installed mode for `pair`. Modes use three-letter (`eng-spa`) or two-letter codes."""
    alpha2_codes = [get_base_language(tag) for tag in pair]
    alpha3_codes = [langcodes.Language.get(tag).to_alpha3() for tag in alpha2_codes]
    candidates = [requested_mode] if requested_mode else ["-".join(alpha3_codes), "-".join(alpha2_codes)]
    for mode in candidates:
        if mode in installed_modes:
            return mode
    raise UserError(
        f"Apertium has no {candidates[0]} mode. Installed: {', '.join(installed_modes) or 'none'}. "
        "Install the pair (on Debian, `apt search apertium-` lists them), or set `mode`."
    )


def _encode_stream_line(index: int, text: str) -> str:
    """Encode `text` as `apertium-destxt` does, followed by `index` and a null character.

    The null flushes every pipeline stage. With only a line feed, rules reorder words across lines.
    """
    escaped = _RESERVED_CHARACTERS.sub(r"\\\g<0>", text.replace("\0", " ")).replace("~", "[~]")
    return f"{escaped}.[][{index}]\0"


class Apertium(Engine):
    """Apertium: the local program, or an APY server at `base_url`."""

    type: str = "apertium"
    #: A mode listed by `apertium -l`. Defaults to the language pair's mode without a variant suffix.
    mode: str = ""

    _version: str = PrivateAttr("")
    _mode: str = PrivateAttr("")

    @classmethod
    def model_validate(cls, table: Any, **options: Any) -> Any:  # type: ignore[override]
        """Validate a recipe table. A table with `base_url` returns an `Apy` engine."""
        if isinstance(table, Mapping) and "base_url" in table:
            return Apy.model_validate(table, **options)
        return super().model_validate(table, **options)

    def limits(self) -> Limits:
        # Each call reloads the dictionaries, which takes as long as translating 200 sentences.
        return Limits(items=2000, is_local=True)

    def check(self, pair: Pair) -> None:
        if not shutil.which("apertium"):
            raise UserError("Apertium is not installed. On Debian: apt install apertium apertium-eng-spa")
        self._mode = find_mode(self.mode, pair, list_installed_modes())

    def open(self, pair: Pair) -> None:
        self.check(pair)
        self._version = f"{run_process(['apertium', '-V'], '', _TIMEOUT_SECONDS).strip()} {self._mode}"

    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        stream = "".join(_encode_stream_line(index, text) for index, text in enumerate(texts))
        output = run_process(["apertium", "-z", "-u", "-f", "none", self._mode], stream, _TIMEOUT_SECONDS)
        translations = []
        for index, line in enumerate(output.rstrip("\0").split("\0")):
            text, marker, suffix = line.rpartition(f"[{index}]")
            if not marker:
                raise BadBatch(f"Apertium's output lacks the line with index {index}")
            unescaped = _STREAM_MARKUP.sub(lambda match: match[1] or "", text + suffix)
            translations.append(Translation(unescaped.strip(), model_version=self._version))
        return translations
