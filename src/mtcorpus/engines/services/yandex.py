"""Yandex Translate (Yandex Cloud, API v2), with a service account's API key."""

from collections.abc import Sequence
from typing import Any

from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.service import Api, Service, encode
from mtcorpus.text.languages import Pair


def _count_utf16_units(text: str) -> int:
    # The docs do not define a character, so the larger count is used.
    return len(text.encode("utf-16-le")) // 2


class Yandex(Service):
    """Yandex Translate."""

    type: str = "yandex"

    api = Api(
        url="https://translate.api.cloud.yandex.net",
        path="/translate/v2/translate",
        limits=Limits(items=100, concurrency=16, size=10_000, measure=_count_utf16_units),
        vendors={r"translate\.api\.cloud\.yandex\.net": ["YANDEX_API_KEY"]},
        codes={"nb": "no", "fil": "tl", "kk-Latn": "kazlat", "uz-Cyrl": "uzbcyr"},
        # The hourly character quota has the status of the per-second request limit.
        faults={r"limit on units was exceeded": "quota"},
    )

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"Authorization": f"Api-Key {key}".strip()}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        source, target = map(self.code, pair)
        languages = {"sourceLanguageCode": source, "targetLanguageCode": target}
        return encode(languages | {"format": "PLAIN_TEXT", "texts": texts})

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        # The JSON form of a protocol buffer omits an empty string.
        return [Translation(item.get("text", "")) for item in reply["translations"]]
