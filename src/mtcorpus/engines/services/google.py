"""Google Cloud Translation, Basic edition (v2): the edition that accepts an API key."""

from collections.abc import Sequence
from typing import Any

from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.service import TRADITIONAL_CHINESE, Api, Service, encode, json_size
from mtcorpus.text.languages import Pair


class Google(Service):
    """Google Cloud Translation."""

    type: str = "google"

    api = Api(
        url="https://translation.googleapis.com",
        path="/language/translate/v2",
        limits=Limits(items=128, concurrency=32, size=99_000, measure=json_size),
        vendors={r"translation\.googleapis\.com": ["GOOGLE_TRANSLATE_API_KEY", "GOOGLE_API_KEY"]},
        price=20.0,
        codes={"zh": "zh-CN", "pt-PT": "pt-PT", "fr-CA": "fr-CA", "nb": "no"}
        | {"kok": "gom", "mni-Mtei": "mni-Mtei"}
        | dict.fromkeys(TRADITIONAL_CHINESE, "zh-TW"),
        faults={
            r"(?i)daily ?limit ?exceeded": "quota",
            r"(?i)rate ?limit ?exceeded": "throttled",
            r"API key not valid|API_KEY_INVALID|API key expired": "key",
        },
    )

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        return encode(self.build_request(texts, pair))

    def build_request(self, texts: Sequence[str], pair: Pair) -> dict[str, Any]:
        source, target = map(self.code, pair)
        # The default format is HTML, which returns an apostrophe as &#39;.
        return {"q": texts, "source": source, "target": target, "format": "text"}

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        return [Translation(item["translatedText"]) for item in reply["data"]["translations"]]
