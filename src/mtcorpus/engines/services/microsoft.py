"""Azure Translator, version 3.0."""

import os
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.address import get_host, join_url
from mtcorpus.engines.services.service import TRADITIONAL_CHINESE, Api, Service, encode
from mtcorpus.text.languages import Pair

_REGION_PATTERN = r"^[A-Za-z0-9]*$"


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


class Microsoft(Service):
    """Microsoft's Azure Translator."""

    type: str = "microsoft"
    #: The region of a non-global resource. Defaults to AZURE_TRANSLATOR_REGION.
    region: str = Field(default="", pattern=_REGION_PATTERN)

    api = Api(
        url="https://api.cognitive.microsofttranslator.com",
        path="/translate",
        limits=Limits(items=1000, concurrency=16, size=50_000, measure=_count_utf16_units),
        vendors={
            r"[\w-]+\.cognitive\.microsofttranslator\.(com|us)|[\w-]+\.cognitiveservices\.azure\.com": [
                "AZURE_TRANSLATOR_KEY",
                "AZURE_TRANSLATOR_API_KEY",
                "TRANSLATOR_TEXT_SUBSCRIPTION_KEY",
            ]
        },
        price=10.0,
        codes={"zh": "zh-Hans", "pt-PT": "pt-pt", "fr-CA": "fr-ca", "no": "nb", "mn": "mn-Cyrl"}
        | {"sr": "sr-Cyrl", "sr-Latn": "sr-Latn", "mn-Mong": "mn-Mong", "iu-Latn": "iu-Latn"}
        | {"fa-AF": "prs", "kok": "gom", "lg": "lug", "ny": "nya", "rn": "run"}
        | {"tlh": "tlh-Latn", "tlh-Piqd": "tlh-Piqd"}
        # Azure's `ku` is Central Kurdish, while the standard tag `ku` stands for Northern.
        | {"ku": "kmr", "ku-Arab": "ku", "ckb": "ku"}
        | dict.fromkeys(TRADITIONAL_CHINESE, "zh-Hant"),
        faults={r"^403 .*\b403001\b": "quota"},
    )

    def get_endpoint(self) -> str:
        if get_host(self.base_url).endswith(".cognitiveservices.azure.com"):
            return join_url(self.base_url, "/translator/text/v3.0/translate")
        return super().get_endpoint()

    def check(self, pair: Pair) -> None:
        super().check(pair)
        if not re.match(_REGION_PATTERN, self._get_region()):
            raise UserError("AZURE_TRANSLATOR_REGION must be a region name such as westeurope.")

    def count_billed_characters(self, text: str) -> int:
        return _count_utf16_units(text)

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        region = {"Ocp-Apim-Subscription-Region": self._get_region()} if self._get_region() else {}
        return {"Ocp-Apim-Subscription-Key": key} | region

    def build_query(self, pair: Pair) -> str:
        return f"?api-version=3.0&from={self.code(pair.source)}&to={self.code(pair.target)}"

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        return encode([{"Text": text} for text in texts])

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        return [Translation(item["translations"][0]["text"]) for item in reply]

    def _get_region(self) -> str:
        return self.region or os.environ.get("AZURE_TRANSLATOR_REGION", "").strip()
