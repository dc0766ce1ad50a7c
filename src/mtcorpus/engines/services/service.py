"""`Service`, the base class of HTTP adapters: URLs, API keys, prices and error handling."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, PrivateAttr

from mtcorpus.common.errors import UserError
from mtcorpus.common.retry_after import parse_retry_after
from mtcorpus.engines.base import BadBatch, Cost, Engine, Limits, Translation, TryAgain, compute_digest
from mtcorpus.engines.services.address import BaseUrl, get_host, is_loopback, join_url
from mtcorpus.engines.services.api import Api as Api
from mtcorpus.engines.services.redaction import contains_secret, redact_message
from mtcorpus.text.languages import Pair, get_base_language

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]

TRADITIONAL_CHINESE = ("zh-Hant", "zh-TW", "zh-HK", "zh-MO")

_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def encode(value: Any) -> bytes:
    """Return `value` as compact UTF-8 JSON."""
    return _JSON_ENCODER.encode(value).encode()


def json_size(text: str) -> int:
    """Return the number of bytes that `text` adds to a JSON array."""
    return len(encode(text)) + 1


def _validate_variable_name(name: str) -> str:
    if not re.fullmatch(r"([A-Z_][A-Z0-9_]{0,63})?", name):
        raise ValueError("expected the upper-case name of an environment variable, not the API key.")
    return name


class Service(Engine):
    """Base class of HTTP engines. A subclass sets `api` and implements `body` and `read`."""

    api: ClassVar[Api]

    base_url: BaseUrl = ""
    #: The environment variable with the API key. None uses the vendor's default; "" sends no key.
    key_env: Annotated[str, AfterValidator(_validate_variable_name)] | None = None
    #: US dollars per million characters.
    price: Price | None = None
    #: Maximum concurrent requests, maximum texts per request, and the request timeout in seconds.
    concurrency: int | None = Field(default=None, ge=1, le=256)
    batch_size: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=60, gt=0, le=3600)

    _connection: Any = PrivateAttr(None)
    _endpoint: str = PrivateAttr("")
    _key: str = PrivateAttr("")

    @abstractmethod
    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        """Return the request body that translates `texts` for the language `pair`."""

    @abstractmethod
    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        """Return the translations of `texts` from the parsed JSON `reply`. A parse error causes a retry."""

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        """Return the request headers for the API `key`. `body` is passed for request signing."""
        return {}

    def build_query(self, pair: Pair) -> str:
        return ""

    def get_endpoint(self) -> str:
        return join_url(self.base_url or self.api.url, self.api.path)

    def code(self, tag: str) -> str:
        """Return the service's code for `tag`: `zh-Hant-TW` falls back to `zh-Hant`, then to `zh`."""
        subtags, codes = tag.split("-"), self.api.codes
        prefixes = ("-".join(subtags[:count]) for count in range(len(subtags), 0, -1))
        return next((codes[prefix] for prefix in prefixes if prefix in codes), get_base_language(tag))

    def match_vendor(self) -> str | None:
        """Return the pattern in `api.vendors` that matches the host, or None for any other server."""
        host = get_host(self.base_url or self.api.url)
        return next((pattern for pattern in self.api.vendors if re.fullmatch(pattern, host)), None)

    def list_key_variables(self) -> Sequence[str]:
        if self.key_env is not None:
            return [self.key_env] if self.key_env else []
        is_remote = not is_loopback(get_host(self.base_url or self.api.url))
        # A remote self-hosted server must not receive the vendor's key.
        is_third_party = self.api.is_self_hosted and is_remote and not self.match_vendor()
        return [] if is_third_party else self._list_default_key_variables()

    def find_key_variable(self) -> str:
        """Return the first of `list_key_variables` that is set, or ""."""
        return next((name for name in self.list_key_variables() if os.environ.get(name, "").strip()), "")

    def read_key(self) -> str:
        return os.environ.get(self.find_key_variable(), "").strip()

    def list_secrets(self) -> list[str]:
        return [self._key]

    def identity(self) -> dict[str, Any]:
        excluded = {"base_url", "key_env", "price", "concurrency", "batch_size", "timeout", "region"}
        identity = {name: value for name, value in super().identity().items() if name not in excluded}
        # The server is part of the identity, so a mock server's output is never stored as the vendor's.
        if (vendor := self.match_vendor()) is None:
            identity["server"] = compute_digest(self.get_endpoint())
        elif vendor != next(iter(self.api.vendors)):
            identity["server"] = get_host(self.base_url)
        return identity

    def limits(self) -> Limits:
        limits = self.api.limits
        batch_size = min(limits.items, self.batch_size or limits.items)
        return replace(limits, items=batch_size, concurrency=self.concurrency or limits.concurrency)

    def get_timeout(self) -> float:
        return self.timeout

    def is_billed(self) -> bool:
        """Return True for the vendor's hosts, and for any other remote host that is sent an API key."""
        is_remote = not is_loopback(get_host(self.base_url or self.api.url))
        return bool(self.match_vendor() or (is_remote and self.list_key_variables()))

    def get_unit_price(self) -> float | None:
        if self.price is not None:
            return self.price
        if self.match_vendor():
            return self.api.price
        return None if self.is_billed() else 0.0

    def count_billed_characters(self, text: str) -> int:
        return len(text)

    def cost(self, texts: Sequence[str]) -> Cost | None:
        if (price := self.get_unit_price()) is None:
            return None
        amount = price and price * sum(map(self.count_billed_characters, texts)) / 1e6
        return Cost(amount, amount)

    def needs_consent(self) -> str:
        # Without this check, `price = 0` in an untrusted recipe would bypass the budget.
        if self.is_billed() and self.is_underpriced():
            action = f"use the billed service {get_host(self.get_endpoint())} at far below its list price"
            return " and to ".join(filter(None, [action, self._describe_key_disclosure()]))
        return self._describe_key_disclosure()

    def is_underpriced(self) -> bool:
        if self.api.price is None:
            return self.price == 0
        return self.price is not None and self.price < self.api.price / 2

    def _describe_key_disclosure(self) -> str:
        url, variable = self.get_endpoint(), self.find_key_variable()
        is_vendor_key = self.match_vendor() and variable in self._list_default_key_variables()
        if not variable or (is_vendor_key and url.startswith("https:")) or is_loopback(get_host(url)):
            return ""
        return f"send the key in {variable} to {url}"

    def check(self, pair: Pair) -> None:
        is_optional = self.api.is_self_hosted and not self.match_vendor() and not self.key_env
        if not self.read_key() and self.list_key_variables() and not is_optional:
            raise UserError(f"The API key is missing. Set {self.list_key_variables()[0]}.")
        if not re.fullmatch(r"[!-~]*", self.read_key()):
            raise UserError(f"{self.find_key_variable()} must be ASCII with no whitespace. Set it again.")

    def open(self, pair: Pair) -> None:
        from mtcorpus.engines.services.connection import Connection

        self._key, self._endpoint = self.read_key(), self.get_endpoint()
        self._connection = Connection(self._endpoint, self.get_timeout())

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        content = self.send_request("POST", self._endpoint + self.build_query(pair), self.body(texts, pair))
        return self.parse_response(content, texts)

    def send_request(self, method: str, url: str, body: bytes = b"", content_type: str = "") -> bytes:
        """Send an authenticated request, and return the body of its response if the status is 200."""
        headers = {"Content-Type": content_type or "application/json"} | self.headers(self._key, body)
        response = self._connection.send_request(method, url, headers, body)
        if response.status != 200:
            response_text = response.body.decode(errors="replace")
            raise self.make_http_error(response.status, response_text, parse_retry_after(response.headers))
        return bytes(response.body)

    def parse_response(self, content: bytes, texts: Sequence[str]) -> list[Translation]:
        """Return the translations of `texts` in the response body `content`."""
        if contains_secret(content.decode(errors="replace"), self.list_secrets()):
            raise UserError("The response contains the API key, so it is not stored. Check base_url.")
        try:
            translations = self.read(json.loads(content), texts)
            for translation in translations:
                # Raises for a non-string value or a lone surrogate.
                (translation.text + translation.model_version).encode()
        except PARSE_ERRORS:
            raise TryAgain("the response is not in the service's format", is_billed=True) from None
        return translations

    def sanitize_message(self, message: object) -> str:
        """Return a server's `message` as one printable line of at most 300 characters, with keys redacted."""
        return redact_message(str(message), self.list_secrets())

    def _list_default_key_variables(self) -> Sequence[str]:
        return self.api.vendors.get(self.match_vendor() or next(iter(self.api.vendors), ""), [])

    def make_http_error(self, status: int, body: str, retry_after_seconds: float = 0.0) -> Exception:
        detail = f"HTTP {status} {self.sanitize_message(body)}".strip()
        match fault := self.api.classify_error(status, body):
            case "throttled" | "passing":
                is_throttled = fault == "throttled" or retry_after_seconds > 0
                return TryAgain(detail, is_throttled, retry_after_seconds=retry_after_seconds)
            case "text":
                return BadBatch(detail)
            case "key":
                variable = self.find_key_variable() or next(iter(self.list_key_variables()), "key_env")
                return UserError(f"The API key was rejected ({detail}). Check {variable} and its scope.")
            case "quota":
                return UserError(f"The quota is spent ({detail}). Raise it, or wait until it renews.")
            case "settings":
                return UserError(f"The request was rejected ({detail}). Check base_url and the settings.")
