"""A loopback mock of a translation service, with rate limits and fault injection."""

import json
import math
import random
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.api_contracts import API_CONTRACTS
from support.contract_checks import ContractViolation, Request, require_condition

from mtcorpus.engines import ENGINES

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvw" for vowel in "aeiou"]
_word_random = random.Random(0)
WORDS = ["".join(_word_random.choices(SYLLABLES, k=_word_random.randint(1, 3))) for _ in range(1100)]
FAULTS = ("throttled", "server_error", "truncated_body", "malformed", "missing_item")
DEFAULT_ERROR_RESPONSES = {
    "invalid": (400, {"message": "Bad request"}),
    "key": (401, {"message": "Unauthorized"}),
    "quota": (402, {"message": "Payment required"}),
    "path": (404, {"message": "Not found"}),
    "throttled": (429, {"message": "Too many requests"}),
    "server_error": (500, {"message": "Internal error"}),
}


def make_fake_translation(engine_type, text):
    """Return deterministic Latin-script text for `engine_type` and `text`."""
    checksum = zlib.crc32(f"{engine_type} {text}".encode())
    start = checksum % 1000
    return f"Number {checksum} is {' '.join(WORDS[start : start + 2 + min(len(text) // 2, 60)])}."


class TokenBucket:
    """A limiter of `rate` requests per second with a capacity of `burst` seconds of requests."""

    def __init__(self, rate, burst=1.0):
        self.rate, self.capacity = rate, max(1.0, rate * burst)
        self.tokens, self.updated_at = self.capacity, 0.0

    def get_retry_delay(self, now):
        self.tokens = min(self.capacity, self.tokens + (now - self.updated_at) * self.rate)
        self.updated_at = now
        if self.tokens < 1:
            return (1 - self.tokens) / self.rate
        self.tokens -= 1
        return 0


class SlidingWindow:
    """A limiter of `rate` requests in any one-second window."""

    def __init__(self, rate):
        self.timestamps = deque([-math.inf] * rate)

    def get_retry_delay(self, now):
        if now < self.timestamps[0] + 1:
            return self.timestamps[0] + 1 - now
        self.timestamps.popleft()
        self.timestamps.append(now)
        return 0


@dataclass
class Exchange:
    request: Request
    received_at: float
    texts: list = field(default_factory=list)
    outcome: str = "pending"
    responded_at: float = math.inf


class MockServer:
    """Tests can replace `select_fault(texts)`, which returns a fault name or None, and `translate(text)`."""

    def __init__(self, engine_type, *, latency=0.0, limiter=None, fault_rate=0.0, retry_after=None):
        self.type, self.contract = engine_type, API_CONTRACTS[engine_type]()
        self.latency, self.limiter, self.fault_rate = latency, limiter, fault_rate
        #: Minimum Retry-After value in seconds. None omits the header.
        self.retry_after = retry_after
        self.error_responses = DEFAULT_ERROR_RESPONSES | self.contract.get_error_responses()
        self.select_fault = lambda texts: None
        self.translate = lambda text: make_fake_translation(engine_type, text)
        self.log = []
        self._random, self._lock = random.Random(engine_type), threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock_server = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def make_engine_table(self, **settings):
        model = {"model": "mock"} if self.type in ("openai", "anthropic", "gemini") else {}
        return {"type": self.type, "base_url": self.url} | model | settings

    def make_engine(self, **settings):
        return ENGINES.load_entry(self.type).model_validate(self.make_engine_table(**settings))

    def list_served_texts(self):
        """Return the texts of all successful requests, including duplicates."""
        return [text for exchange in self.log if exchange.outcome == "ok" for text in exchange.texts]

    def build_response(self, exchange):
        """Return the status, headers, body and number of body bytes to send."""
        headers = {}
        try:
            require_condition(urlsplit(exchange.request.target).path == self.contract.path, "path")
            exchange.texts = self.contract.parse_request(exchange.request)
            with self._lock:
                delay = self.limiter.get_retry_delay(time.monotonic()) if self.limiter else 0
                random_fault = self._random.random() < self.fault_rate and self._random.choice(FAULTS)
                outcome = "throttled" if delay else self.select_fault(exchange.texts) or random_fault or "ok"
        except ContractViolation as violation:
            outcome, delay = str(violation), 0
        except (LookupError, ValueError, AttributeError):
            outcome, delay = "invalid", 0
        if outcome == "throttled" and self.retry_after is not None:
            headers["Retry-After"] = str(max(self.retry_after, math.ceil(delay)))
        exchange.outcome = outcome
        if outcome in self.error_responses:
            status, payload = self.error_responses[outcome]
        else:
            outputs = [self.translate(text) for text in exchange.texts][outcome == "missing_item" :]
            status, payload = 200, self.contract.build_response(outputs) if outputs else {}
        body = b"<html>Gateway</html>" if outcome == "malformed" else json.dumps(payload).encode()
        return status, headers, body, len(body) // 2 if outcome == "truncated_body" else len(body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Ignore connection errors: tests kill clients deliberately."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        mock_server = self.server.mock_server
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        exchange = Exchange(Request(self.path, headers, body), time.monotonic())
        mock_server.log.append(exchange)
        status, headers, body, byte_count = mock_server.build_response(exchange)
        time.sleep(max(0.0, exchange.received_at + mock_server.latency - time.monotonic()))
        exchange.responded_at = time.monotonic()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:byte_count])
        self.close_connection = byte_count < len(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
