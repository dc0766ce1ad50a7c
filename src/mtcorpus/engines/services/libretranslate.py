"""LibreTranslate, self-hosted or at libretranslate.com."""

from collections.abc import Sequence
from typing import Any

from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.service import TRADITIONAL_CHINESE, Api, Service, encode
from mtcorpus.text.languages import Pair


class LibreTranslate(Service):
    """LibreTranslate."""

    type: str = "libretranslate"

    api = Api(
        url="http://localhost:5000",
        path="/translate",
        # Limits vary by server. The scheduler halves a rejected batch until it is accepted.
        limits=Limits(items=32, concurrency=16),
        vendors={r"libretranslate\.com": ["LIBRETRANSLATE_API_KEY"]},
        # API keys are billed monthly, not per character.
        price=0.0,
        is_self_hosted=True,
        # Legacy codes, which all server versions accept.
        codes={"pt-BR": "pb", "no": "nb", "fil": "tl"} | dict.fromkeys(TRADITIONAL_CHINESE, "zt"),
        faults={r"^400 .*API key": "key", r"^403 .*request limits violations": "quota"},
    )

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        source, target = map(self.code, pair)
        key = {"api_key": self._key} if self._key else {}
        return encode({"q": texts, "source": source, "target": target, "format": "text"} | key)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        if not isinstance(reply["translatedText"], list):
            raise TypeError
        return [Translation(text) for text in reply["translatedText"]]
