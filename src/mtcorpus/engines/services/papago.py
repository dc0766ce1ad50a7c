"""Papago Text Translation on NAVER Cloud Platform."""

import os
import re
from collections.abc import Sequence
from typing import Any

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.service import TRADITIONAL_CHINESE, Api, Service, encode
from mtcorpus.text.languages import Pair

_CLIENT_ID_VARIABLE = "PAPAGO_CLIENT_ID"


def _read_client_id() -> str:
    return os.environ.get(_CLIENT_ID_VARIABLE, "").strip()


class Papago(Service):
    """Naver Papago."""

    type: str = "papago"
    #: Whether Korean output uses honorifics.
    honorific: bool | None = None

    api = Api(
        url="https://papago.apigw.ntruss.com",
        path="/nmt/v1/translation",
        limits=Limits(items=1, concurrency=16, size=5000),
        vendors={r"(papago|naveropenapi)\.apigw\.ntruss\.com": ["PAPAGO_CLIENT_SECRET"]},
        codes={"zh": "zh-CN"} | dict.fromkeys(TRADITIONAL_CHINESE, "zh-TW"),
        # N2MT01 to N2MT06 report a missing or unsupported language.
        faults={r"Quota Exceeded": "quota", r"N2MT0[1-6]": "settings"},
    )

    def check(self, pair: Pair) -> None:
        super().check(pair)
        if self.read_key() and not re.fullmatch(r"[!-~]+", _read_client_id()):
            raise UserError(f"The client id is missing or invalid. Set {_CLIENT_ID_VARIABLE}.")

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"x-ncp-apigw-api-key-id": _read_client_id(), "x-ncp-apigw-api-key": key} if key else {}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        source, target = map(self.code, pair)
        options = self.model_dump(include={"honorific"}, exclude_none=True)
        return encode({"source": source, "target": target, "text": texts[0]} | options)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        return [Translation(reply["message"]["result"]["translatedText"])]
