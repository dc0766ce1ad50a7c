"""The declarative description of an HTTP translation API."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mtcorpus.engines.base import Limits

Fault = Literal["throttled", "passing", "text", "key", "quota", "settings"]

_FAULT_BY_STATUS: dict[int, Fault] = {
    **dict.fromkeys([429, 529], "throttled"),
    **dict.fromkeys([408, 409], "passing"),
    **dict.fromkeys([400, 413, 422], "text"),
    **dict.fromkeys([401, 403], "key"),
    402: "quota",
}


@dataclass(frozen=True)
class Api:
    """The endpoint, limits, price, language codes and error patterns of a service.

    Attributes:
        url: The default base URL.
        path: The path of the translation endpoint.
        limits: The default batch size and concurrency limits.
        vendors: Maps host patterns to the environment variables for the API key. The first is the default.
        price: List price in US dollars per million characters, or None if unpublished.
        is_self_hosted: Whether users can run a server that needs no API key.
        codes: Maps language tags to service-specific codes. Other tags are reduced to their language.
        faults: Maps patterns in "STATUS BODY" to a fault, overriding the default for that HTTP status.
            "throttled" and "passing" (transient) are retried, "text" splits the batch, and "key",
            "quota" and "settings" stop the engine.
    """

    url: str
    path: str
    limits: Limits
    vendors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    price: float | None = None
    is_self_hosted: bool = False
    codes: Mapping[str, str] = field(default_factory=dict)
    faults: Mapping[str, Fault] = field(default_factory=dict)

    def classify_error(self, status: int, body: str) -> Fault:
        """Return the fault for an error response with the HTTP `status` and `body`."""
        matches = (fault for pattern, fault in self.faults.items() if re.search(pattern, f"{status} {body}"))
        return next(matches, _FAULT_BY_STATUS.get(status, "passing" if status >= 500 else "settings"))
