"""The OpenAI chat completions API, which most language model servers implement."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Limits, Problem, Translation, TryAgain
from mtcorpus.engines.services.address import get_host, join_url
from mtcorpus.engines.services.batch_chat import BatchChat
from mtcorpus.engines.services.chat import strip_model_directory
from mtcorpus.engines.services.openai_batch import OpenAIBatchApi
from mtcorpus.engines.services.service import Api, encode
from mtcorpus.text.languages import Pair

_OPENAI_HOST, _AZURE_HOST = r"(\w+\.)?api\.openai\.com", r"[\w-]+\.openai\.azure\.com"
# Not in `Api.vendors`, which would change the store key of these hosts.
_AZURE_FOUNDRY_HOST = re.compile(r"[\w-]+\.(services\.ai|cognitiveservices)\.azure\.com")
_TEMPERATURE_ERROR = re.compile(r"""["'`]temperature\\?["'`]|(invalid|unsupported) temperature""", re.I)
# Any other finish reason, such as `error` or `insufficient_system_resource`, causes a retry.
_PROBLEM_BY_FINISH_REASON: dict[str, Problem | None] = {
    **dict.fromkeys(["stop", "eos", "eos_token", "end_turn", "stop_sequence"]),
    **dict.fromkeys(["length", "model_length", "max_tokens"], "truncated"),
    **dict.fromkeys(["content_filter", "refusal", "safety", "recitation", "sensitive"], "refused"),
    **dict.fromkeys(["tool_calls", "function_call"], "commentary"),
}


def _join_text_chunks(content: Any) -> Any:
    """Return a message's text. Mistral's `content` can be a list of text and thinking chunks."""
    if isinstance(content, list):
        return "".join(chunk["text"] for chunk in content if chunk.get("type", "text") == "text")
    return content or ""


class OpenAI(BatchChat):
    """OpenAI, Mistral, Ollama, vLLM, llama.cpp and other chat completions servers."""

    type: str = "openai"
    #: "default" omits the field. None sends 0, except to OpenAI, whose reasoning models reject it.
    temperature: Annotated[float, Field(ge=0, le=2)] | Literal["default"] | None = None

    api = Api(
        url="https://api.openai.com",
        path="/v1/chat/completions",
        limits=Limits(items=1, concurrency=64),
        vendors={
            _OPENAI_HOST: ["OPENAI_API_KEY"],
            _AZURE_HOST: ["AZURE_OPENAI_API_KEY"],
            r"generativelanguage\.googleapis\.com": ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            r"api\.anthropic\.com": ["ANTHROPIC_API_KEY"],
            r"api\.deepseek\.com": ["DEEPSEEK_API_KEY"],
            r"api\.groq\.com": ["GROQ_API_KEY"],
            r"api\.mistral\.ai": ["MISTRAL_API_KEY"],
            r"api\.together\.(xyz|ai)": ["TOGETHER_API_KEY"],
            r"api\.x\.ai": ["XAI_API_KEY"],
            r"openrouter\.ai": ["OPENROUTER_API_KEY"],
        },
        is_self_hosted=True,
        faults={
            # OpenRouter's moderation of one text has the status of a rejected key.
            r"(?s)^403 .*(flagged_input|requires moderation|content_policy_violation)": "text",
            # These use HTTP 429, like rate limiting, but retrying does not help.
            r"insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_exceeded": "quota",
            r"API key not valid|API_KEY_INVALID": "key",
        },
    )

    def get_endpoint(self) -> str:
        has_path = urlsplit(self.base_url).path.strip("/")
        if not has_path and self.match_vendor() == _AZURE_HOST:
            return join_url(self.base_url, "/openai/v1/chat/completions")
        return join_url(self.base_url, "/chat/completions") if has_path else super().get_endpoint()

    def limits(self) -> Limits:
        # A local server queues excess requests and never returns HTTP 429, so concurrency cannot adapt.
        limits = super().limits()
        return limits if self.match_vendor() or self.concurrency else replace(limits, concurrency=16)

    def make_batch_api(self) -> OpenAIBatchApi:
        return OpenAIBatchApi(self)

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        messages = zip(("system", "user"), self.build_messages(texts[0], pair), strict=True)
        is_openai = self.match_vendor() in (_OPENAI_HOST, _AZURE_HOST)
        is_reasoning_host = is_openai or _AZURE_FOUNDRY_HOST.fullmatch(get_host(self.base_url))
        request = {
            "model": self.model,
            "messages": [{"role": role, "content": content} for role, content in messages if content],
            "max_completion_tokens" if is_reasoning_host else "max_tokens": self.get_max_tokens(texts[0]),
        }
        if self.temperature != "default" and (self.temperature is not None or not is_openai):
            request["temperature"] = self.temperature or 0
        return encode(request | self.extra)

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        if (error := reply.get("error")) and not reply.get("choices"):
            # OpenRouter has already sent HTTP 200 when a provider fails.
            raise self.make_http_error(int(error["code"]), json.dumps(error))
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        # Gemini appends a detail, as in "content_filter: PROHIBITED_CONTENT".
        message, finish_reason = (
            choice.get("message") or {},
            choice["finish_reason"].partition(":")[0].lower(),
        )
        if finish_reason not in _PROBLEM_BY_FINISH_REASON:
            raise TryAgain(f"finish_reason is {self.sanitize_message(finish_reason)!r}", is_billed=True)
        problem = "refused" if message.get("refusal") else _PROBLEM_BY_FINISH_REASON[finish_reason]
        if not message and not problem:
            raise ValueError
        model = strip_model_directory(reply.get("model") or "")
        version = f"{model} {reply.get('system_fingerprint') or ''}".strip()
        input_tokens, output_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
        if input_tokens is not None and output_tokens is not None:
            # Gemini includes reasoning tokens only in total_tokens.
            output_tokens = max(output_tokens, (usage.get("total_tokens") or 0) - input_tokens)
        text = _join_text_chunks(message.get("content"))
        return [self.make_translation(texts[0], text, problem, version, (input_tokens, output_tokens))]

    def make_http_error(self, status: int, body: str, retry_after_seconds: float = 0.0) -> Exception:
        if status in (400, 422) and _TEMPERATURE_ERROR.search(body):
            detail = self.sanitize_message(body)
            return UserError(f'The model rejects the temperature ({detail}). Set temperature = "default".')
        return super().make_http_error(status, body, retry_after_seconds)
