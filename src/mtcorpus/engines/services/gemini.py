"""The Gemini API's `generateContent` method."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from pydantic import Field, JsonValue, field_validator
from pydantic.alias_generators import to_camel

from mtcorpus.engines.base import Limits, Problem, Translation, TryAgain
from mtcorpus.engines.services.chat import Chat
from mtcorpus.engines.services.service import Api, encode
from mtcorpus.text.languages import Pair

# Any other finish reason, such as `OTHER` or `MALFORMED_RESPONSE`, causes a retry.
_PROBLEM_BY_FINISH_REASON: dict[str, Problem | None] = {
    "STOP": None,
    "MAX_TOKENS": "truncated",
    **dict.fromkeys(["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST"], "refused"),
    **dict.fromkeys(["PROHIBITED_CONTENT", "SPII", "ESCALATION"], "refused"),
}
# Overriding these would break response parsing or the upper bound on a request's cost.
_RESERVED_FIELDS = {"contents", "systemInstruction", "maxOutputTokens", "candidateCount"}


class Gemini(Chat):
    """Google's Gemini."""

    type: str = "gemini"
    #: None uses the model's default.
    temperature: float | None = Field(default=None, ge=0, le=2)

    api = Api(
        url="https://generativelanguage.googleapis.com",
        path="/v1beta/models",
        limits=Limits(items=1, concurrency=64),
        vendors={r"generativelanguage\.googleapis\.com": ["GEMINI_API_KEY"]},
        # A daily quota has the status of a per-minute limit. Only its `quotaId` differs.
        faults={r"(?s)^429 .*PerDay": "quota", r"API key not valid|API_KEY_INVALID|API key expired": "key"},
    )

    @field_validator("extra")
    @classmethod
    def _validate_generation_config(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        config = extra.get("generationConfig", {})
        if "generation_config" in extra or not isinstance(config, dict):
            raise ValueError("generation settings belong in a table named generationConfig.")
        # The API accepts both camelCase and snake_case.
        if reserved := [name for name in [*extra, *config] if to_camel(name) in _RESERVED_FIELDS]:
            raise ValueError(f"'{reserved[0]}' cannot be set in extra. Use prompt or max_tokens.")
        return extra

    def get_endpoint(self) -> str:
        model = quote(self.model.removeprefix("models/"), safe="")
        return f"{super().get_endpoint()}/{model}:generateContent"

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        system_prompt, user_message = self.build_messages(texts[0], pair)
        request: dict[str, Any] = {"generationConfig": {}} | self.extra
        request["contents"] = [{"role": "user", "parts": [{"text": user_message}]}]
        if system_prompt:
            request["systemInstruction"] = {"parts": [{"text": system_prompt}]}
        config = self.model_dump(include={"temperature"}, exclude_none=True) | request["generationConfig"]
        request["generationConfig"] = config | {"maxOutputTokens": self.get_max_tokens(texts[0])}
        return encode(request)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        # A blocked prompt has no candidates.
        is_blocked = reply.get("promptFeedback", {}).get("blockReason")
        candidate: Any = {"finishReason": "SAFETY"} if is_blocked else reply["candidates"][0]
        if (finish_reason := candidate["finishReason"]) not in _PROBLEM_BY_FINISH_REASON:
            raise TryAgain(f"finishReason is {self.sanitize_message(finish_reason)!r}", is_billed=True)
        parts = candidate.get("content", {}).get("parts", [])
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        usage = reply.get("usageMetadata", {})
        output_tokens = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
        token_counts = usage.get("promptTokenCount"), output_tokens
        problem, version = _PROBLEM_BY_FINISH_REASON[finish_reason], reply.get("modelVersion", "")
        return [self.make_translation(texts[0], text, problem, version, token_counts)]
