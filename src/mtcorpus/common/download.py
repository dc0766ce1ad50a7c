"""Fetch a URL into the download cache, with SHA-256 verification, retries and MTCORPUS_MIRROR support.

httpx and tenacity are imported inside functions, so that a cache hit does not pay for their import.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES, get_cache_directory, write_atomically, write_text
from mtcorpus.common.retry_after import parse_retry_after

if TYPE_CHECKING:
    import httpx
    import tenacity


MAX_ATTEMPTS = 4
INITIAL_BACKOFF_SECONDS = 1.0
MAX_BACKOFF_SECONDS = 60.0
#: Conditional request headers, and the response headers that supply their values.
_VALIDATORS = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}


class UnavailableError(UserError):
    """The server or mirror is reachable, but does not serve the requested file."""


class UnreachableError(UserError):
    """The network or the server is down, so requests for other files would fail too."""


class _NotModifiedError(Exception):
    """HTTP 304: the cached file is current."""


@dataclass(frozen=True)
class CrawlPolicy:
    """Settings that limit a crawler's load on a site."""

    #: A cached file validated at or after this Unix time is used without a request.
    fresh_since: float = float("inf")
    #: Called with the URL before each request to the origin server. Not called for a mirror.
    before_request: Callable[[str], None] | None = None


def fetch_url(url: str, sha256: str = "", crawl_policy: CrawlPolicy | None = None) -> Path:
    """Return a local file with the content of `url`. Without `sha256`, a cached file is revalidated."""
    url_parts, mirror = _parse_url(url), _get_mirror()
    # Without a hash, a mirror's file may differ from the origin's, so the mirror is part of the key.
    key = sha256 or hashlib.sha256(f"{mirror} {url}".encode(errors="replace")).hexdigest()
    suffix = PurePosixPath(url_parts.path).suffix
    filename = key + suffix if suffix[1:].isalnum() and len(suffix) < 10 else key
    cached_path = get_cache_directory() / "downloads" / filename
    if sha256 and compute_file_sha256(cached_path) == sha256:
        return cached_path
    if mirror and not mirror.lower().startswith(("http://", "https://")):
        mirror_path = _find_in_mirror_directory(url_parts)
        if not sha256:
            return mirror_path
        _check_hash(mirror_path, url, sha256)
        with write_atomically(cached_path) as temporary_path:
            temporary_path.write_bytes(mirror_path.read_bytes())
    else:
        _refresh_cached_file(url, sha256, cached_path, crawl_policy or CrawlPolicy())
    return cached_path


def _refresh_cached_file(url: str, sha256: str, cached_path: Path, policy: CrawlPolicy) -> None:
    metadata_path = cached_path.with_name(f"{cached_path.name}.json")
    conditions = _read_conditions(metadata_path, cached_path)
    if conditions is not None and metadata_path.stat().st_mtime >= policy.fresh_since:
        return
    from mtcorpus.common.console import print_note

    request_url, before_request = url, policy.before_request
    if mirror := _get_mirror():
        host_and_path = _parse_url(url)._replace(scheme="").geturl().lstrip("/")
        request_url, before_request = f"{mirror.rstrip('/')}/{host_and_path}", None
    try:
        with write_atomically(cached_path) as temporary_path:
            conditions = _download_with_retries(request_url, temporary_path, conditions or {}, before_request)
            _check_hash(temporary_path, url, sha256)
    except _NotModifiedError:
        metadata_path.touch()
    except UnreachableError as error:
        if conditions is None or sha256:
            raise
        print_note(f"{error} Using the cached file.")
    else:
        metadata = {"sha256": compute_file_sha256(cached_path), "conditions": conditions}
        write_text(metadata_path, json.dumps(metadata))


def _read_conditions(metadata_path: Path, cached_path: Path) -> dict[str, str] | None:
    """Return the conditional request headers for `cached_path`, or None if it is missing or corrupt."""
    try:
        metadata = json.loads(metadata_path.read_bytes())
        return (
            dict(metadata["conditions"]) if metadata["sha256"] == compute_file_sha256(cached_path) else None
        )
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _get_mirror() -> str:
    return os.environ.get("MTCORPUS_MIRROR", "")


def _parse_url(url: str) -> SplitResult:
    try:
        url_parts = urlsplit(url)
    except ValueError as error:
        raise UserError(f"'{url}' is not a URL: {error}.") from error
    if url_parts.scheme not in ("http", "https") or not url_parts.hostname:
        raise UserError(f"'{url}' is not an http or https URL. For a file on this machine, use 'path'.")
    return url_parts


def _find_in_mirror_directory(url_parts: SplitResult) -> Path:
    root = Path(_get_mirror().removeprefix("file://")).expanduser()
    if not root.is_dir():
        raise UserError(f"MTCORPUS_MIRROR is {root}, which is not a directory. Correct it or unset it.")
    # A mirror of a single site has no directory for the host.
    site_directory = root / url_parts.netloc if (root / url_parts.netloc).is_dir() else root
    # abspath, not resolve: symlinks inside the mirror may point outside it.
    path = Path(os.path.abspath(site_directory / unquote(url_parts.path).lstrip("/")))  # noqa: PTH100
    if not path.is_relative_to(os.path.abspath(root)) or not path.is_file():  # noqa: PTH100
        raise UnavailableError(
            f"The mirror {root} has no file for {url_parts.geturl()}. Add the file, or unset MTCORPUS_MIRROR."
        )
    return path


def compute_file_sha256(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_hash(path: Path, url: str, sha256: str) -> None:
    if sha256 and (actual_sha256 := compute_file_sha256(path)) != sha256:
        hint = "Check MTCORPUS_MIRROR" if _get_mirror() else "Check the URL"
        raise UserError(
            f"{url} has the SHA-256 {actual_sha256}, not {sha256}. "
            f"{hint}, or update `sha256` in the recipe if the change is intended."
        )


def _download_with_retries(
    url: str, path: Path, conditions: Mapping[str, str], before_request: Callable[[str], None] | None
) -> dict[str, str]:
    """Write `url` to `path`. Return the headers for the next conditional request."""
    import httpx
    import tenacity

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_retryable),
        stop=tenacity.stop_after_attempt(MAX_ATTEMPTS),
        wait=_compute_backoff,
        before=lambda _: before_request(url) if before_request else None,
        reraise=True,
    )
    try:
        return retrying(_download_once, url, path, conditions)
    except httpx.HTTPStatusError as error:
        message = f"{url} returned HTTP {error.response.status_code} {error.response.reason_phrase}."
        if _has_transient_status(error.response):
            raise UnreachableError(f"{message} Try again later.") from error
        raise UnavailableError(f"{message} Check the URL, and MTCORPUS_MIRROR if that is set.") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UnreachableError(
            f"Could not download {url}: {error or type(error).__name__}. "
            "Check the network, or set MTCORPUS_MIRROR to a mirror."
        ) from error


@functools.cache
def _get_client() -> httpx.Client:
    import httpx

    user_agent = f"mtcorpus/{version('mtcorpus')} (corpus builder for machine translation research)"
    timeout = httpx.Timeout(30, connect=10)
    return httpx.Client(headers={"User-Agent": user_agent}, follow_redirects=True, timeout=timeout)


def _download_once(url: str, path: Path, conditions: Mapping[str, str]) -> dict[str, str]:
    with _get_client().stream("GET", url, headers=conditions) as response:
        if response.status_code == 304 and conditions:
            raise _NotModifiedError
        response.raise_for_status()
        content_length = int(response.headers.get("Content-Length", 0))
        with path.open("wb") as file:
            for chunk in response.iter_bytes():
                if max(content_length, file.tell() + len(chunk)) > MAX_FILE_BYTES:
                    raise UnavailableError(f"{url} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
                file.write(chunk)
        headers = response.headers
        return {name: headers[validator] for name, validator in _VALIDATORS.items() if validator in headers}


def _has_transient_status(response: httpx.Response) -> bool:
    return response.is_server_error or response.status_code in (408, 429)


def _is_retryable(error: BaseException) -> bool:
    import httpx

    if isinstance(error, httpx.HTTPStatusError):
        return _has_transient_status(error.response) and _get_retry_after(error) <= MAX_BACKOFF_SECONDS
    return isinstance(error, httpx.TransportError)


def _get_retry_after(error: BaseException | None) -> float:
    import httpx

    return parse_retry_after(error.response.headers) if isinstance(error, httpx.HTTPStatusError) else 0.0


def _compute_backoff(state: tenacity.RetryCallState) -> float:
    retry_after_seconds = _get_retry_after(state.outcome.exception() if state.outcome else None)
    return max(retry_after_seconds, INITIAL_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1))
