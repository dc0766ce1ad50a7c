"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

from mtcorpus.engines.base import Limits, Problem, Translation
from mtcorpus.engines.services.anthropic_batch import AnthropicBatchApi
from mtcorpus.engines.services.batch_chat import BatchChat
from mtcorpus.engines.services.chat import strip_model_directory
from mtcorpus.engines.services.service import Api, encode
from mtcorpus.text.languages import Pair

# A customer-defined spending limit returns HTTP 400, so only the message identifies it.
_QUOTA_PATTERN = (
    r"spend_limit_reached|credit balance is too low|reached your specified (workspace )?API usage limits"
)
_PROBLEM_BY_STOP_REASON: dict[str, Problem | None] = {
    "end_turn": None,
    "stop_sequence": None,
    "refusal": "refused",
}


class Anthropic(BatchChat):
    """Anthropic's Claude."""

    type: str = "anthropic"

    api = Api(
        url="https://api.anthropic.com",
        path="/v1/messages",
        limits=Limits(items=1, concurrency=64),
        vendors={r"api\.anthropic\.com": ["ANTHROPIC_API_KEY"]},
        faults={_QUOTA_PATTERN: "quota"},
    )

    def make_batch_api(self) -> AnthropicBatchApi:
        return AnthropicBatchApi(self)

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}".strip(), "anthropic-version": "2026-10-21"}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        system_prompt, user_message = self.build_messages(texts[0], pair)
        # This API version has no temperature parameter.
        request = {
            "model": self.model,
            "max_tokens": self.get_max_tokens(texts[0]),
            "messages": [{"role": "user", "content": user_message}],
        }
        return encode(request | ({"system": system_prompt} if system_prompt else {}) | self.extra)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        text = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
        problem = _PROBLEM_BY_STOP_REASON.get(reply["stop_reason"], "truncated")
        usage = reply.get("usage") or {}
        token_counts = usage.get("input_tokens"), usage.get("output_tokens")
        version = strip_model_directory(reply.get("model") or "")
        return [self.make_translation(texts[0], text, problem, version, token_counts)]
