"""A rate-limited crawler for the Aozora Bunko site that obeys robots.txt."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from mtcorpus.common.download import CrawlPolicy, UnavailableError, UnreachableError, fetch_url
from mtcorpus.common.errors import UserError
from mtcorpus.formats.aozora.notation import UNRESOLVED_CHARACTER
from mtcorpus.formats.aozora.text import parse_text_file
from mtcorpus.formats.document import Document
from mtcorpus.formats.limits import MAX_DOCUMENT_BYTES, read_zip_member
from mtcorpus.formats.plain_text import read_text
from mtcorpus.sources.aozora.catalogue import CATALOGUE_PATH, Entry, read_catalogue

if TYPE_CHECKING:
    from urllib.robotparser import RobotFileParser

BASE_URL = "https://www.aozora.gr.jp/"
#: A larger Crawl-delay in robots.txt overrides this.
MIN_REQUEST_INTERVAL_SECONDS = 1.0

_DAY_SECONDS = 24 * 60 * 60


class Crawler:
    def __init__(self) -> None:
        self._robots: RobotFileParser | None = None
        self._next_request_time = 0.0

    def fetch_catalogue(self, ids: Sequence[int] = ()) -> list[Entry]:
        return read_catalogue(self._fetch_file(BASE_URL + CATALOGUE_PATH, time.time() - _DAY_SECONDS), ids)

    def fetch_document(self, entry: Entry) -> Document:
        """Download a work, trying its text archive, its HTML page, then the links on its library card."""
        fresh_since = _get_update_time(entry)
        listed_urls = [url for url in (entry.text_url, entry.page_url) if url.startswith(BASE_URL)]
        errors: list[UserError] = []

        def iterate_urls() -> Iterator[str]:
            yield from listed_urls
            yield from (url for url in self._fetch_card_links(entry, fresh_since) if url not in listed_urls)

        for url in iterate_urls():
            try:
                return _parse_download(self._fetch_file(url, fresh_since), url)
            except UnreachableError:
                raise
            except UserError as error:
                errors.append(error)
        raise UnavailableError(str(errors[0]) if errors else "The site has no file for this work.")

    def _fetch_card_links(self, entry: Entry, fresh_since: float) -> list[str]:
        from mtcorpus.formats.aozora.pages import parse_card_page

        try:
            path = self._fetch_file(entry.card_url, fresh_since)
            card = parse_card_page(read_text(path, MAX_DOCUMENT_BYTES))
        except UnreachableError:
            raise
        except UserError:
            return []
        return [url for link in card.links if (url := urljoin(entry.card_url, link)).startswith(BASE_URL)]

    def _fetch_file(self, url: str, fresh_since: float) -> Path:
        if not url.startswith(BASE_URL):
            raise UnavailableError(f"{url} is outside {BASE_URL}.")
        return fetch_url(url, crawl_policy=CrawlPolicy(fresh_since, self._throttle_request))

    def _throttle_request(self, url: str) -> None:
        self._robots = self._robots or _fetch_robots()
        if not self._robots.can_fetch("mtcorpus", url):
            raise UnavailableError(f"The site's robots.txt forbids {url}. Set MTCORPUS_MIRROR to a clone.")
        time.sleep(max(0.0, self._next_request_time - time.monotonic()))
        crawl_delay = float(self._robots.crawl_delay("mtcorpus") or 0)
        self._next_request_time = time.monotonic() + max(MIN_REQUEST_INTERVAL_SECONDS, crawl_delay)


def _fetch_robots() -> "RobotFileParser":
    from urllib.robotparser import RobotFileParser

    robots = RobotFileParser()
    try:
        path = fetch_url(BASE_URL + "robots.txt", crawl_policy=CrawlPolicy(time.time() - _DAY_SECONDS))
        robots.parse(read_text(path).splitlines())
    except UnavailableError:
        robots.parse([])
    return robots


def _get_update_time(entry: Entry) -> float:
    """Return the Unix time one day after the entry's update date, which allows for time zones."""
    try:
        update_date = datetime.fromisoformat(max(entry.card_updated, entry.text_updated))
    except ValueError:
        return 0.0
    return update_date.replace(tzinfo=UTC).timestamp() + _DAY_SECONDS


def _parse_download(file: Path, url: str) -> Document:
    if url.endswith(".zip"):
        # The site's text files are always cp932, so no detection is needed.
        text = read_zip_member(file, ".txt", MAX_DOCUMENT_BYTES).decode("cp932", errors="replace")
        document = parse_text_file(text.replace("\ufffd", UNRESOLVED_CHARACTER))
    else:
        from mtcorpus.formats.aozora.pages import parse_work_page

        document = parse_work_page(read_text(file, MAX_DOCUMENT_BYTES))
    if not document.text.strip() or "colophon" not in document.credits:
        raise UnavailableError(f"{url} is empty, truncated or not a work.")
    return document
