"""OpenAI's Batch API: requests and results are JSON Lines files."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from mtcorpus.engines.services.batch_api import BatchApi, BatchResult, BatchStatus
from mtcorpus.engines.services.service import encode

_ENDPOINT = "/v1/chat/completions"
_TOKEN_KEY = "mtcorpus_token"


class OpenAIBatchApi(BatchApi):
    cursor_parameter = "after"

    def get_batches_url(self) -> str:
        return self._get_url("/batches")

    def prepare_batch(self, token: str, bodies: Mapping[str, bytes]) -> bytes:
        import httpx

        template = b'{"custom_id":%s,"method":"POST","url":%s,"body":%s}\n'
        lines = b"".join(template % (encode(name), encode(_ENDPOINT), body) for name, body in bodies.items())
        url = self._get_url("/files")
        form = httpx.Request(
            "POST", url, data={"purpose": "batch"}, files={"file": (f"{token}.jsonl", lines)}
        )
        file = json.loads(self._engine.send_request("POST", url, form.read(), form.headers["content-type"]))
        settings = {"endpoint": _ENDPOINT, "completion_window": "24h", "metadata": {_TOKEN_KEY: token}}
        return encode({"input_file_id": file["id"]} | settings)

    def parse_status(self, batch: Any) -> BatchStatus:
        status, counts = batch["status"], batch.get("request_counts") or {}
        errors = (batch.get("errors") or {}).get("data") or []
        messages = "".join(f": {error.get('message')}" for error in errors[:1])
        return BatchStatus(
            has_ended=status in ("completed", "failed", "expired", "cancelled"),
            finished_count=counts.get("completed", 0) + counts.get("failed", 0),
            error=f"{status}{messages}" if status in ("failed", "cancelled") else "",
            is_too_large=any(error.get("code") == "token_limit_exceeded" for error in errors),
        )

    def fetch_results(self, batch: Any) -> list[BatchResult]:
        # An expired or cancelled request has no `response`.
        return [
            BatchResult(line["custom_id"], line["response"]["status_code"], line["response"]["body"])
            for file_id in filter(None, [batch.get("output_file_id"), batch.get("error_file_id")])
            for line in self.fetch_json_lines(self._get_url(f"/files/{quote(file_id, safe='')}/content"))
            if line.get("response")
        ]

    def match_batch(self, batch: Any, token: str, request_count: int) -> bool:
        return bool((batch.get("metadata") or {}).get(_TOKEN_KEY) == token)

    def _get_url(self, path: str) -> str:
        return self._engine.get_endpoint().removesuffix("/chat/completions") + path
