"""The documented contracts of the language model APIs."""

from support.contract_checks import KEY, require_condition


class Gemini:
    path = "/v1beta/models/mock:generateContent"
    stop_reason = "STOP"

    def get_error_responses(self):
        def make_quota_error(period):
            violations = [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]
            return 429, {"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"violations": violations}]}}

        return {
            "key": (400, {"error": {"details": [{"reason": "API_KEY_INVALID"}]}}),
            "quota": make_quota_error("Day"),
            "throttled": make_quota_error("Minute"),
        }

    def parse_request(self, request):
        require_condition(request.headers.get("x-goog-api-key") == KEY, "key")
        require_condition(request.json["generationConfig"]["maxOutputTokens"])
        return [request.json["contents"][-1]["parts"][0]["text"]]

    def build_response(self, outputs):
        content = {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": outputs[0]}]}
        return {
            "candidates": [{"content": content, "finishReason": self.stop_reason}],
            "usageMetadata": {"promptTokenCount": 50, "candidatesTokenCount": 6, "thoughtsTokenCount": 4},
            "modelVersion": "mock-2027-01-01",
        }


class OpenAI:
    path = "/v1/chat/completions"
    stop_reason = "stop"

    def get_error_responses(self):
        return {"quota": (429, {"error": {"type": "insufficient_quota"}})}

    def parse_request(self, request):
        require_condition(request.headers.get("authorization", f"Bearer {KEY}") == f"Bearer {KEY}", "key")
        require_condition(request.json["model"])
        return [request.json["messages"][-1]["content"]]

    def build_response(self, outputs):
        message = {"role": "assistant", "content": outputs[0], "reasoning_content": "Let me think."}
        return {
            "model": "mock-2027-01-01",
            "choices": [{"message": message, "finish_reason": self.stop_reason}],
            "usage": {"prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 60},
        }


class Anthropic:
    path = "/v1/messages"
    stop_reason = "end_turn"

    def get_error_responses(self):
        return {"quota": (429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})}

    def parse_request(self, request):
        require_condition(request.headers.get("authorization") == f"Bearer {KEY}", "key")
        require_condition(request.headers["anthropic-version"] == "2026-10-21" and request.json["max_tokens"])
        require_condition("temperature" not in request.json and request.json["messages"][0]["role"] == "user")
        return [request.json["messages"][-1]["content"]]

    def build_response(self, outputs):
        return {
            "model": "mock-2027-01-01",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": outputs[0]}],
            "stop_reason": self.stop_reason,
            "usage": {"input_tokens": 50, "output_tokens": 10},
        }
