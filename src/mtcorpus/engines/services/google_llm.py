"""Google's Translation LLM, through Cloud Translation's Basic edition (v2)."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Cost, Translation
from mtcorpus.engines.services.google import Google
from mtcorpus.engines.services.service import encode
from mtcorpus.text.languages import Pair

_PROJECT_VARIABLE = "GOOGLE_CLOUD_PROJECT"
#: The maximum cost assumes at most this many output characters per UTF-8 byte of input.
_MAX_EXPANSION = 3


class GoogleLlm(Google):
    """Google's Translation LLM."""

    type: str = "google-llm"
    #: The Google Cloud project's id or number. Defaults to GOOGLE_CLOUD_PROJECT.
    project: str = Field(default="", pattern=r"^[\w.:-]*$", exclude=True)
    region: str = Field(default="us-central1", pattern=r"^[a-z0-9-]+$")

    # Input and output characters are both billed at `price`. The size is the limit of the Advanced edition.
    api = replace(Google.api, price=10.0, limits=replace(Google.api.limits, size=30_000))

    def check(self, pair: Pair) -> None:
        super().check(pair)
        if not self._get_project():
            raise UserError(f"The Google Cloud project is missing. Set project, or {_PROJECT_VARIABLE}.")

    def cost(self, texts: Sequence[str]) -> Cost | None:
        if (price := self.get_unit_price()) is None:
            return None
        # A translation into an alphabet has about one character per UTF-8 byte of its source.
        input_count, output_count = sum(map(len, texts)), sum(len(text.encode()) for text in texts)
        maximum_count = input_count + _MAX_EXPANSION * output_count
        return Cost(price * (input_count + output_count) / 1e6, price * maximum_count / 1e6)

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        model = f"projects/{self._get_project()}/locations/{self.region}/models/general/translation-llm"
        return encode(self.build_request(texts, pair) | {"model": model})

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        price, translations = self.get_unit_price() or 0.0, super().read(reply, texts)
        if len(translations) != len(texts):
            return translations
        return [
            replace(translation, cost=price * (len(text) + len(translation.text)) / 1e6)
            for text, translation in zip(texts, translations, strict=True)
        ]

    def _get_project(self) -> str:
        return self.project or os.environ.get(_PROJECT_VARIABLE, "").strip()
