"""A loopback mock of the batch APIs of OpenAI and Anthropic."""

import email
import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from support.contract_checks import KEY, Request
from support.mock_server import MockServer

#: Results are listed two per page, whatever `limit` allows, to exercise pagination.
PAGE_SIZE = 2


@dataclass
class Batch:
    id: str
    #: Request bodies by `custom_id`.
    requests: dict
    metadata: dict | None = None
    poll_count: int = 0


class MockBatchServer(MockServer):
    """Also serves direct requests. `select_fault` may return "invalid", "server_error" or "expired".

    Tests can replace `intercept(step)`, which is called before each step and after "create" (as "created"),
    and may return an HTTP status to respond with.
    """

    def __init__(self, engine_type):
        super().__init__(engine_type)
        self.batches, self.files, self.submitted_texts = {}, {}, []
        self.intercept = lambda step: None
        #: OpenAI fails a larger batch with `token_limit_exceeded`.
        self.max_request_count = 50_000
        self.is_cancelled = False

    def build_response(self, exchange):
        request, url = exchange.request, urlsplit(exchange.request.target)
        if url.path == self.contract.path:
            return super().build_response(exchange)
        step, handler, name = self._route_request(url.path, request)
        is_authorised = request.headers.get("authorization") == f"Bearer {KEY}"
        status, payload = self.intercept(step) if is_authorised else 401, {"error": {"message": "Failed"}}
        if not status:
            payload = handler(name, request)
            status = (step == "create" and self.intercept("created")) or 200
        lines = payload if isinstance(payload, list) else [payload]
        body = "\n".join(map(json.dumps, lines)).encode()
        return status, {}, body, len(body)

    def _route_request(self, path, request):
        prefix = "/v1/batches" if self.type == "openai" else "/v1/messages/batches"
        routes = [
            ("upload", "/v1/files()", self._upload_file),
            ("create", f"{prefix}()", self._create_batch)
            if request.body
            else ("list", f"{prefix}()", self._list_batches),
            ("poll", rf"{prefix}/(\w+)", lambda name, _: self._describe_batch(self.batches[name])),
            ("download", rf"{prefix}/(\w+)/results", self._list_anthropic_results),
            ("download", r"/v1/files/([\w-]+)/content", self._list_openai_results),
        ]
        return next(
            (step, handler, match[1])
            for step, pattern, handler in routes
            if (match := re.fullmatch(pattern, path))
        )

    def _upload_file(self, _, request):
        header = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
        parts = email.message_from_bytes(header + request.body).get_payload()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        assert form["purpose"].get_payload() == "batch"
        assert form["file"].get_filename().endswith(".jsonl")
        lines = list(map(json.loads, form["file"].get_payload(decode=True).splitlines()))
        assert all((line["method"], line["url"]) == ("POST", self.contract.path) for line in lines)
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = {line["custom_id"]: line["body"] for line in lines}
        return {"id": file_id}

    def _create_batch(self, _, request):
        payload = request.json
        if self.type == "openai":
            assert (payload["endpoint"], payload["completion_window"]) == (self.contract.path, "24h")
            bodies = self.files[payload["input_file_id"]]
        else:
            bodies = {item["custom_id"]: item["params"] for item in payload["requests"]}
        assert all(re.fullmatch(r"[\w-]{1,64}", custom_id) for custom_id in bodies)
        texts = {
            custom_id: self.contract.parse_request(Request("", request.headers, json.dumps(body).encode()))[0]
            for custom_id, body in bodies.items()
        }
        if len(texts) <= self.max_request_count:
            self.submitted_texts += texts.values()
        return self._describe_batch(self.add_batch(texts, payload.get("metadata")))

    def add_batch(self, texts, metadata=None):
        batch = Batch(f"batch_{len(self.batches)}", texts, metadata)
        self.batches[batch.id] = batch
        return batch

    def _list_batches(self, _, request):
        query, ids = dict(parse_qsl(urlsplit(request.target).query)), list(self.batches)[::-1]
        if cursor := query.get("after" if self.type == "openai" else "after_id"):
            ids = ids[ids.index(cursor) + 1 :]
        page = ids[: min(PAGE_SIZE, int(query["limit"]))]
        return {"data": [self._describe_batch(self.batches[name]) for name in page], "has_more": page != ids}

    def _describe_batch(self, batch):
        batch.poll_count += 1
        has_ended, count = batch.poll_count > 2, len(batch.requests)
        if self.type == "anthropic":
            counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
            return {
                "id": batch.id,
                "processing_status": "ended" if has_ended else "in_progress",
                "request_counts": counts | {"succeeded" if has_ended else "processing": count},
                "cancel_initiated_at": "2027-01-01T00:00:00Z" if self.is_cancelled else None,
            }
        description = {"id": batch.id, "metadata": batch.metadata, "status": "in_progress"}
        if count > self.max_request_count:
            return description | {"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded"}]}}
        files = {"output_file_id": f"output-{batch.id}", "error_file_id": f"error-{batch.id}"}
        status = "cancelled" if self.is_cancelled else "completed"
        return description | ({"status": status} | files if has_ended else {})

    def _iter_outcomes(self, batch_id):
        for custom_id, text in reversed(self.batches[batch_id].requests.items()):
            fault = self.select_fault([text])
            yield custom_id, fault, None if fault else self.contract.build_response([self.translate(text)])

    def _list_openai_results(self, file_id, _):
        kind, batch_id = file_id.split("-")
        lines = []
        for custom_id, fault, body in self._iter_outcomes(batch_id):
            status, body = self.error_responses.get(fault, (200, body))
            response = None if fault == "expired" else {"status_code": status, "body": body}
            if (kind == "error") == bool(fault):
                lines.append({"custom_id": custom_id, "response": response})
        return lines

    def _list_anthropic_results(self, batch_id, _):
        lines = []
        for custom_id, fault, message in self._iter_outcomes(batch_id):
            error = {"type": "invalid_request_error" if fault == "invalid" else "api_error"}
            result = {"type": "errored", "error": {"type": "error", "error": error}}
            if fault in (None, "expired"):
                result = {"type": "expired"} if fault else {"type": "succeeded", "message": message}
            lines.append({"custom_id": custom_id, "result": result})
        return lines
