"""The `ctranslate2` engine."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from mtcorpus.common.errors import UserError, require_extra
from mtcorpus.engines.base import Engine, Limits, Translation
from mtcorpus.engines.offline.cache import get_converted_model, hash_model_directory, read_model_version
from mtcorpus.settings import get_recipe_directory
from mtcorpus.text.languages import Pair, get_base_language

REQUIRED_MODULES = ("ctranslate2", "transformers", "sentencepiece", "ml_dtypes", "sacremoses")


class CTranslate2(Engine):
    """An encoder-decoder translation model or a decoder-only chat model, run on this machine."""

    type: str = "ctranslate2"
    #: A Hub id or a local directory.
    model: str | Path
    revision: str = "main"
    beam_size: int = Field(default=1, ge=1, le=64)
    #: For an encoder-decoder model, a prefix that replaces the language tokens. For a chat model, the prompt.
    prompt: str | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"

    _loaded_model: Any = PrivateAttr(default=None)
    _model_version: str = PrivateAttr(default="")

    @field_validator("model")
    @classmethod
    def _resolve_model(cls, model: str | Path, info: ValidationInfo) -> str | Path:
        directory = get_recipe_directory(info) / Path(model).expanduser()
        if directory.is_dir():
            return directory.resolve()
        if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", str(model)):
            raise ValueError(f"'{model}' is not a directory or a Hub id such as Helsinki-NLP/opus-mt-ja-en.")
        return str(model)

    def identity(self) -> dict[str, Any]:
        identity = super().identity()
        del identity["device"]
        if isinstance(self.model, Path):
            identity["model"] = f"sha256:{hash_model_directory(self.model)}"
        return identity

    def limits(self) -> Limits:
        # A second batch keeps the cores busy while the first is tokenised and stored.
        return Limits(items=32 * (os.cpu_count() or 1), concurrency=2, is_local=True)

    def check(self, pair: Pair) -> None:
        require_extra("offline", "An offline model", *REQUIRED_MODULES)
        pair_match = re.search(r"(?:opus-mt|fugumt)-([a-z]{2})-([a-z]{2})$", str(self.model))
        if pair_match and pair_match.groups() != tuple(map(get_base_language, pair)):
            raise UserError(
                f"{self.model} translates {pair_match[1]} to {pair_match[2]}, "
                f"not {pair.source} to {pair.target}. Choose the model for that pair."
            )

    def open(self, pair: Pair) -> None:
        # Without torch, importing transformers prints that no model is available.
        os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
        from transformers import AutoTokenizer

        from mtcorpus.engines.offline.decoder_only import DecoderOnlyModel
        from mtcorpus.engines.offline.encoder_decoder import EncoderDecoderModel

        directory = get_converted_model(self.model, self.revision)
        try:
            tokenizer = AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot load the tokenizer in {directory}: {error}") from error
        # An encoder-decoder model has a shared_, or a source_ and a target_vocabulary file instead.
        model_class = DecoderOnlyModel if any(directory.glob("vocabulary.*")) else EncoderDecoderModel
        self._loaded_model = model_class(directory, tokenizer, pair, self.prompt, self.device)
        self._model_version = read_model_version(directory)

    def close(self) -> None:
        self._loaded_model = None

    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        try:
            translations = self._loaded_model.translate(texts, self.beam_size)
        except RuntimeError as error:  # Out of memory.
            raise UserError(f'The model failed: {error}. Try device = "cpu", or a smaller model.') from error
        return [replace(translation, model_version=self._model_version) for translation in translations]
