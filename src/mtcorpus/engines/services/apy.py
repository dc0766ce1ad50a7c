"""APY, Apertium's HTTP server."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.service import Api, Service
from mtcorpus.text.languages import Pair


class Apy(Service):
    """Apertium through an APY server."""

    type: str = "apertium"
    #: A mode such as `spa-eng_US`. Defaults to the language pair's mode without a variant suffix.
    mode: str = ""

    api = Api(
        url="http://localhost:2737",
        path="/translate",
        # Under load, APY silently truncates input after about 10,000 characters.
        limits=Limits(items=1, concurrency=8, size=8000),
        is_self_hosted=True,
        faults={r"That pair is": "settings"},
    )

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"Content-Type": "application/x-www-form-urlencoded"}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        direction = self.mode.replace("-", "|", 1) or "|".join(map(self.code, pair))
        # A null character ends the request in APY's shared pipeline and misaligns all later responses.
        form = {"q": texts[0].replace("\0", " "), "langpair": direction, "format": "txt", "markUnknown": "no"}
        return urlencode(form).encode()

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        return [Translation(reply["responseData"]["translatedText"].strip())]
