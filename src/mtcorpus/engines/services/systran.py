"""The SYSTRAN Translate API."""

from collections.abc import Sequence
from typing import Any

from mtcorpus.engines.base import BadBatch, Limits, Translation, TryAgain
from mtcorpus.engines.services.service import Api, Service, encode, json_size
from mtcorpus.text.languages import Pair


class Systran(Service):
    """SYSTRAN."""

    type: str = "systran"
    #: A translation profile id. It also selects the Chinese script.
    profile: str = ""

    api = Api(
        url="https://api-translate.systran.net",
        path="/translation/text/translate",
        # SYSTRAN publishes no limits, so these are conservative.
        limits=Limits(items=50, concurrency=32, size=100_000, measure=json_size),
        vendors={r"api-translate\.systran\.net": ["SYSTRAN_API_KEY"]},
        codes={"tg": "tj"},
    )

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"Authorization": f"Key {key}".strip()}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        source, target = map(self.code, pair)
        profile = {"profile": self.profile} if self.profile else {}
        return encode({"input": texts, "source": source, "target": target, "format": "text"} | profile)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        # Request errors and per-text errors both have HTTP status 200.
        if reply.get("error"):
            raise BadBatch(self.sanitize_message(reply["error"]))
        outputs = reply["outputs"]
        if len(outputs) == 1 and outputs[0].get("error"):
            raise TryAgain(self.sanitize_message(outputs[0]["error"]))
        # The scheduler retries an empty translation individually and stores the others.
        return [Translation("" if item.get("error") else item["output"]) for item in outputs]
