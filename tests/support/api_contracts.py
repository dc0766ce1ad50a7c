"""Each service's documented contract: authentication, request format, limits, responses and errors."""

import hashlib
import hmac
import re
from urllib.parse import parse_qs, urlsplit

from support.chat_contracts import Anthropic, Gemini, OpenAI
from support.contract_checks import KEY, require_condition

AWS_SECRET = "mock-api/secret+0123456789abcdef"
KEY_VARIABLES = {
    "GOOGLE_TRANSLATE_API_KEY": KEY,
    "AZURE_TRANSLATOR_KEY": KEY,
    "DEEPL_AUTH_KEY": KEY,
    "SYSTRAN_API_KEY": KEY,
    "LIBRETRANSLATE_API_KEY": KEY,
    "OPENAI_API_KEY": KEY,
    "ANTHROPIC_API_KEY": KEY,
    "GEMINI_API_KEY": KEY,
    "GOOGLE_CLOUD_PROJECT": "mock-project",
    "PAPAGO_CLIENT_ID": "mock-client",
    "PAPAGO_CLIENT_SECRET": KEY,
    "YANDEX_API_KEY": KEY,
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": AWS_SECRET,
    "AWS_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Google:
    path = "/language/translate/v2"

    def get_error_responses(self):
        return {
            "key": (400, {"error": {"message": "API key not valid. Please pass a valid API key."}}),
            "throttled": (403, {"error": {"message": "User Rate Limit Exceeded"}}),
            "quota": (403, {"error": {"message": "Daily Limit Exceeded"}}),
        }

    def parse_request(self, request):
        require_condition(request.headers.get("x-goog-api-key") == KEY, "key")
        payload = request.json
        require_condition(len(payload["q"]) <= 128 and len(request.body) <= 100_000)
        require_condition(payload["format"] == "text" and payload["source"] and payload["target"])
        return payload["q"]

    def build_response(self, outputs):
        return {"data": {"translations": [{"translatedText": text} for text in outputs]}}


class Microsoft:
    path = "/translate"

    def get_error_responses(self):
        return {"quota": (403, {"error": {"code": 403001, "message": "Free quota exceeded"}})}

    def parse_request(self, request):
        require_condition(request.headers.get("ocp-apim-subscription-key") == KEY, "key")
        query = parse_qs(urlsplit(request.target).query)
        require_condition(query["api-version"] == ["3.0"] and query["from"] and query["to"])
        texts = [item["Text"] for item in request.json]
        require_condition(len(texts) <= 1000 and len("".join(texts).encode("utf-16-le")) <= 2 * 50_000)
        return texts

    def build_response(self, outputs):
        return [{"translations": [{"text": text, "to": "en"}]} for text in outputs]


class DeepL:
    path = "/v2/translate"

    def get_error_responses(self):
        return {"key": (403, {"message": "Forbidden"}), "quota": (456, {"message": "Quota exceeded"})}

    def parse_request(self, request):
        require_condition(request.headers.get("authorization") == f"DeepL-Auth-Key {KEY}", "key")
        payload = request.json
        require_condition(len(payload["text"]) <= 50 and len(request.body) <= 128 * 1024)
        require_condition("-" not in payload["source_lang"] and payload["target_lang"] not in ("EN", "PT"))
        return payload["text"]

    def build_response(self, outputs):
        return {"translations": [{"detected_source_language": "JA", "text": text} for text in outputs]}


class Systran:
    path = "/translation/text/translate"

    def get_error_responses(self):
        return {}

    def parse_request(self, request):
        require_condition(request.headers.get("authorization") == f"Key {KEY}", "key")
        require_condition(request.json["source"] and request.json["target"])
        return request.json["input"]

    def build_response(self, outputs):
        return {"outputs": [{"output": text} if text else {"error": "No result"} for text in outputs]}


class Amazon:
    path = "/"

    def get_error_responses(self):
        return {
            "key": (400, {"__type": "UnrecognizedClientException"}),
            "throttled": (400, {"__type": "ThrottlingException", "message": "Rate exceeded"}),
        }

    def parse_request(self, request):
        require_condition(self._is_signed(request), "key")
        require_condition(request.headers["x-amz-target"] == "AWSShineFrontendService_20170701.TranslateText")
        require_condition(request.headers["content-type"] == "application/x-amz-json-1.1")
        require_condition(0 < len(request.json["Text"].encode()) <= 10_000)
        return [request.json["Text"]]

    def build_response(self, outputs):
        return {"TranslatedText": outputs[0]}

    def _is_signed(self, request):
        """Verify the AWS Signature Version 4 independently of botocore."""
        pattern = r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
        key_id, scope, header_names, signature = re.fullmatch(
            pattern, request.headers["authorization"]
        ).groups()
        headers = "".join(f"{name}:{request.headers[name]}\n" for name in header_names.split(";"))
        canonical = f"POST\n/\n\n{headers}\n{header_names}\n{hashlib.sha256(request.body).hexdigest()}"
        request_hash = hashlib.sha256(canonical.encode()).hexdigest()
        digest = f"AWS4{AWS_SECRET}".encode()
        for part in [
            *scope.split("/"),
            f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{request_hash}",
        ]:
            digest = hmac.digest(digest, part.encode(), "sha256")
        return key_id == KEY and "/eu-west-1/translate/" in scope and digest.hex() == signature


class LibreTranslate:
    path = "/translate"

    def get_error_responses(self):
        return {"key": (403, {"error": "Invalid API key"})}

    def parse_request(self, request):
        require_condition(request.json.get("api_key", KEY) == KEY, "key")
        require_condition(request.json["format"] == "text" and request.json["source"] != "auto")
        return request.json["q"]

    def build_response(self, outputs):
        return {"translatedText": outputs}


class GoogleLlm(Google):
    def parse_request(self, request):
        model_pattern = r"projects/mock-project/locations/[\w-]+/models/general/translation-llm"
        require_condition(re.fullmatch(model_pattern, request.json["model"]))
        return super().parse_request(request)


class Papago:
    path = "/nmt/v1/translation"

    def get_error_responses(self):
        return {
            "key": (401, {"error": {"errorCode": "200", "message": "Authentication Failed"}}),
            "quota": (429, {"error": {"errorCode": "400", "message": "Quota Exceeded"}}),
            "throttled": (429, {"error": {"errorCode": "420", "message": "Rate Limited"}}),
        }

    def parse_request(self, request):
        require_condition(request.headers.get("x-ncp-apigw-api-key-id") == "mock-client", "key")
        require_condition(request.headers.get("x-ncp-apigw-api-key") == KEY, "key")
        require_condition(
            request.json["source"] != request.json["target"] and len(request.json["text"]) <= 5000
        )
        return [request.json["text"]]

    def build_response(self, outputs):
        return {
            "message": {"result": {"srcLangType": "ja", "tarLangType": "en", "translatedText": outputs[0]}}
        }


class Yandex:
    path = "/translate/v2/translate"

    def get_error_responses(self):
        message = "limit on units was exceeded. Limit: 1000000, Interval: 1h0m0s"
        return {"quota": (429, {"code": 8, "message": message})}

    def parse_request(self, request):
        require_condition(request.headers.get("authorization") == f"Api-Key {KEY}", "key")
        payload = request.json
        require_condition(payload["targetLanguageCode"] and payload["format"] == "PLAIN_TEXT")
        require_condition(0 < len("".join(payload["texts"])) <= 10_000)
        return payload["texts"]

    def build_response(self, outputs):
        return {"translations": [{"text": text} if text else {} for text in outputs]}


API_CONTRACTS = {
    contract.__name__.lower(): contract
    for contract in (Google, Microsoft, DeepL, Systran, Amazon, LibreTranslate, OpenAI, Anthropic)
} | {"google-llm": GoogleLlm, "papago": Papago, "yandex": Yandex, "gemini": Gemini}
