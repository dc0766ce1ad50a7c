"""Anthropic's Message Batches API."""

from collections.abc import Iterator, Mapping
from typing import Any

from mtcorpus.engines.services.batch_api import BatchApi, BatchResult, BatchStatus
from mtcorpus.engines.services.service import encode

_STATUS_BY_ERROR_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


class AnthropicBatchApi(BatchApi):
    cursor_parameter = "after_id"

    def get_batches_url(self) -> str:
        return f"{self._engine.get_endpoint()}/batches"

    def prepare_batch(self, token: str, bodies: Mapping[str, bytes]) -> bytes:
        requests = (b'{"custom_id":%s,"params":%s}' % (encode(name), body) for name, body in bodies.items())
        return b'{"requests":[%s]}' % b",".join(requests)

    def parse_status(self, batch: Any) -> BatchStatus:
        counts = batch["request_counts"]
        error = "cancelled" if batch.get("cancel_initiated_at") else ""
        return BatchStatus(
            batch["processing_status"] == "ended", counts["succeeded"] + counts["errored"], error
        )

    def fetch_results(self, batch: Any) -> list[BatchResult]:
        results = []
        for line in self._fetch_result_lines(batch):
            match line["result"]:
                case {"type": "succeeded", "message": message}:
                    results.append(BatchResult(line["custom_id"], 200, message))
                case {"type": "errored", "error": body}:
                    status = _STATUS_BY_ERROR_TYPE.get(body["error"]["type"], 500)
                    results.append(BatchResult(line["custom_id"], status, body))
        return results

    def match_batch(self, batch: Any, token: str, request_count: int) -> bool | None:
        # A batch has no metadata, so only its results show the token.
        if sum(batch["request_counts"].values()) != request_count or batch.get("archived_at"):
            return False
        if not self.parse_status(batch).has_ended:
            return None
        return any(line["custom_id"].startswith(token) for line in self._fetch_result_lines(batch))

    def _fetch_result_lines(self, batch: Any) -> Iterator[Any]:
        # `results_url` is ignored, so that a response cannot direct the API key to another host.
        return self.fetch_json_lines(f"{self.get_batch_url(batch['id'])}/results")
