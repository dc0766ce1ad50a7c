"""Validation and joining of service URLs."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

# Strict, so that urlsplit and the HTTP client cannot parse different hosts from one URL.
_URL_PATTERN = re.compile(r"https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~%/-]*)?", re.I | re.ASCII)


def _validate_base_url(url: str) -> str:
    if url and not (_URL_PATTERN.fullmatch(url) and urlsplit(url).port != 0):
        # The message omits the URL because it may contain an API key.
        raise ValueError(
            "expected a URL such as http://localhost:5000, with no user, password or query. "
            "API keys are read from environment variables."
        )
    return url


BaseUrl = Annotated[str, AfterValidator(_validate_base_url)]


def get_host(url: str) -> str:
    return (urlsplit(url).hostname or "").removesuffix(".")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def join_url(base_url: str, path: str) -> str:
    """Append `path` to `base_url`, which may already end with some or all of the segments of `path`."""
    url = urlsplit(base_url)
    base_path, segments = url.path.rstrip("/"), path.split("/")
    for count in range(len(segments), 1, -1):
        if base_path.endswith(prefix := "/".join(segments[:count])):
            base_path = base_path.removesuffix(prefix)
            break
    return f"{url.scheme}://{url.netloc.lower()}{base_path}{path}"
