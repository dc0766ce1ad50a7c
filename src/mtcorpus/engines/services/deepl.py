"""The DeepL API, free and paid."""

from collections.abc import Sequence
from typing import Any, Literal

from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.service import TRADITIONAL_CHINESE, Api, Service, encode, json_size
from mtcorpus.text.languages import Pair


class DeepL(Service):
    """DeepL."""

    type: str = "deepl"
    model_type: Literal["quality_optimized", "prefer_quality_optimized", "latency_optimized"] | None = None
    formality: Literal["more", "less", "prefer_more", "prefer_less"] | None = None

    api = Api(
        url="https://api.deepl.com",
        path="/v2/translate",
        limits=Limits(items=50, concurrency=32, size=127 * 1024, measure=json_size),
        vendors={r"api(-\w+)?\.deepl\.com": ["DEEPL_AUTH_KEY", "DEEPL_API_KEY"]},
        price=25.0,
        codes={"en": "EN-US", "en-GB": "EN-GB", "pt": "PT-BR", "pt-PT": "PT-PT", "es-419": "ES-419"}
        | {"zh": "ZH-HANS", "no": "NB", "fil": "TL", "de-CH": "DE-CH", "fr-CA": "FR-CA"}
        | {"fa-AF": "PRS", "kok": "GOM", "ku": "KMR", "ku-Arab": "CKB"}
        | dict.fromkeys(TRADITIONAL_CHINESE, "ZH-HANT"),
        faults={r"^456 ": "quota"},
    )

    def get_endpoint(self) -> str:
        # A free key is valid only at api-free.deepl.com, whichever DeepL host `base_url` names.
        return "https://api-free.deepl.com/v2/translate" if self._has_free_key() else super().get_endpoint()

    def get_unit_price(self) -> float | None:
        return 0.0 if self.price is None and self._has_free_key() else super().get_unit_price()

    def is_underpriced(self) -> bool:
        return not self._has_free_key() and super().is_underpriced()

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"Authorization": f"DeepL-Auth-Key {key}".strip()}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        # Only target languages have regional variants.
        source, target = self.code(pair.source).upper().partition("-")[0], self.code(pair.target).upper()
        options = self.model_dump(include={"model_type", "formality"}, exclude_none=True)
        return encode({"text": texts, "source_lang": source, "target_lang": target} | options)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        items = reply["translations"]
        return [Translation(item["text"], None, item.get("model_type_used") or "") for item in items]

    def _has_free_key(self) -> bool:
        return self.match_vendor() is not None and self.read_key().endswith(":fx")
