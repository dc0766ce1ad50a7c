"""The interface of asynchronous batch APIs, which process many chat requests at half price."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote, urlencode

from mtcorpus.engines.services.service import Service

#: The cost of a request in a batch, relative to a direct request.
BATCH_PRICE_FACTOR = 0.5


class BatchStatus(NamedTuple):
    has_ended: bool
    finished_count: int
    #: Why the batch as a whole failed or was stopped, if it was.
    error: str = ""
    #: Whether it failed only because the account admits no batch of this size.
    is_too_large: bool = False


class BatchResult(NamedTuple):
    """The outcome of one request, as the HTTP status and JSON body that a direct request would have had."""

    custom_id: str
    status: int
    body: Any


class BatchApi(ABC):
    """A vendor's batch endpoints. A batch has a unique `token`, which prefixes each of its `custom_id`s."""

    #: The query parameter with the pagination cursor.
    cursor_parameter: ClassVar[str]

    def __init__(self, engine: Service) -> None:
        self._engine = engine

    @abstractmethod
    def get_batches_url(self) -> str: ...

    @abstractmethod
    def prepare_batch(self, token: str, bodies: Mapping[str, bytes]) -> bytes:
        """Return the body that creates a batch from request `bodies`, by `custom_id`. Incurs no cost."""

    @abstractmethod
    def parse_status(self, batch: Any) -> BatchStatus: ...

    @abstractmethod
    def fetch_results(self, batch: Any) -> list[BatchResult]:
        """Return the results of an ended `batch`, in any order. Requests that never ran may be absent."""

    @abstractmethod
    def match_batch(self, batch: Any, token: str, request_count: int) -> bool | None:
        """Return whether `batch` was created for `token`, or None if that is unknown until it has ended."""

    def create_batch(self, body: bytes) -> str:
        """Create a batch and return its id. Not idempotent: a repeated call is billed again."""
        return str(json.loads(self._engine.send_request("POST", self.get_batches_url(), body))["id"])

    def fetch_batch(self, batch_id: str) -> Any:
        return json.loads(self._engine.send_request("GET", self.get_batch_url(batch_id)))

    def iter_batches(self, page_size: int = 100) -> Iterator[Any]:
        """Yield the account's batches, newest first."""
        query: dict[str, Any] = {"limit": page_size}
        while True:
            page = json.loads(
                self._engine.send_request("GET", f"{self.get_batches_url()}?{urlencode(query)}")
            )
            yield from page["data"]
            if not (page["data"] and page.get("has_more")):
                return
            query[self.cursor_parameter] = page["data"][-1]["id"]

    def get_batch_url(self, batch_id: str) -> str:
        return f"{self.get_batches_url()}/{quote(batch_id, safe='')}"

    def fetch_json_lines(self, url: str) -> Iterator[Any]:
        return map(json.loads, filter(bytes.strip, self._engine.send_request("GET", url).splitlines()))
