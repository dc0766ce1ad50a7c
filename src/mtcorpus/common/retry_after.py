"""Parsing of the HTTP Retry-After header."""

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime


def parse_retry_after(headers: Mapping[str, str]) -> float:
    """Return the delay in seconds from `retry-after-ms` or `retry-after`: 0 if absent or malformed."""
    value = headers.get("retry-after", "0")
    try:
        if "retry-after-ms" in headers:
            return max(0.0, float(headers["retry-after-ms"]) / 1000)
        if value[:1].isdigit():
            return float(value)
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return 0.0
