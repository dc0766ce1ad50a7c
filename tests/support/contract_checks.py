"""The request type, test key and assertions that all API contracts use."""

import json
from typing import NamedTuple

KEY = "mock-api-key-0123456789abcdef"


class Request(NamedTuple):
    target: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class ContractViolation(Exception):
    """An invalid request. The message is a key of `MockServer.error_responses`."""


def require_condition(condition, error="invalid"):
    if not condition:
        raise ContractViolation(error)
