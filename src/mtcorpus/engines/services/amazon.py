"""Amazon Translate. botocore only resolves credentials and signs requests."""

import os
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field, PrivateAttr

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Limits, Translation
from mtcorpus.engines.services.address import get_host, join_url
from mtcorpus.engines.services.service import TRADITIONAL_CHINESE, Api, Service, encode
from mtcorpus.text.languages import Pair

# Must not match `s3`: translate.s3.amazonaws.com is a bucket that anyone can own.
_REGION_PATTERN = r"[a-z]{2}(?:-[a-z]+)+-\d"
_KEY_VARIABLE = "AWS_ACCESS_KEY_ID"


def _count_utf8_bytes(text: str) -> int:
    return len(text.encode())


class Amazon(Service):
    """Amazon Translate."""

    type: str = "amazon"
    #: The region in `base_url` takes precedence. Defaults to AWS_REGION, the profile's, then us-east-1.
    region: str = Field(default="", pattern=f"^({_REGION_PATTERN})?$")
    key_env: None = None

    api = Api(
        url="https://translate.us-east-1.amazonaws.com",
        path="/",
        limits=Limits(items=1, concurrency=64, size=10_000, measure=_count_utf8_bytes),
        vendors={rf"translate(-fips)?\.{_REGION_PATTERN}\.(amazonaws\.com|api\.aws)": [_KEY_VARIABLE]},
        price=15.0,
        codes={"pt-PT": "pt-PT", "fr-CA": "fr-CA", "es-MX": "es-MX", "fa-AF": "fa-AF"}
        | {"nb": "no", "fil": "tl"}
        | dict.fromkeys(TRADITIONAL_CHINESE, "zh-TW"),
        faults={
            r"ThrottlingException|TooManyRequestsException": "throttled",
            r"UnrecognizedClient|InvalidSignature|AccessDenied|ExpiredToken|SubscriptionRequired": "key",
        },
    )

    _credentials: Any = PrivateAttr(None)
    _region: str = PrivateAttr("us-east-1")

    def get_endpoint(self) -> str:
        return join_url(self.base_url or f"https://translate.{self._region}.amazonaws.com", "/")

    def find_key_variable(self) -> str:
        # Returned even if unset: credentials from a profile need the same consent.
        return _KEY_VARIABLE

    def list_secrets(self) -> list[str]:
        return [secret for secret in self._credentials.get_frozen_credentials()[:3] if secret]

    def check(self, pair: Pair) -> None:
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session

        try:
            session = Session()
            # Outside EC2 the instance metadata request only times out. A profile can still select it.
            session.get_component("credential_provider").remove("iam-role")
            self._credentials = session.get_credentials()
            if self._credentials is None:
                raise UserError(f"No API key. Set {_KEY_VARIABLE} and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.")
            self._credentials.get_frozen_credentials()
            default_region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
        except (BotoCoreError, ClientError) as error:
            raise UserError(f"Cannot load the AWS credentials: {error}. Check AWS_PROFILE.") from None
        host_region = re.search(_REGION_PATTERN, get_host(self.base_url)) if self.match_vendor() else None
        self._region = (host_region and host_region[0]) or self.region or default_region or self._region
        if not re.fullmatch(_REGION_PATTERN, self._region):
            raise UserError(f"'{self._region}' is not an AWS region. Set AWS_REGION, as in eu-west-1.")

    def open(self, pair: Pair) -> None:
        self.check(pair)
        super().open(pair)

    def headers(self, key: str, body: bytes) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        headers = {
            "Content-Type": "application/x-amz-json-1.1",
            "X-Amz-Target": "AWSShineFrontendService_20170701.TranslateText",
        }
        request = AWSRequest("POST", self._endpoint, headers, body)
        SigV4Auth(self._credentials.get_frozen_credentials(), "translate", self._region).add_auth(request)
        return dict(request.headers)

    def body(self, texts: Sequence[str], pair: Pair) -> bytes:
        source, target = map(self.code, pair)
        return encode({"Text": texts[0], "SourceLanguageCode": source, "TargetLanguageCode": target})

    def read(self, reply: Any, texts: Sequence[str]) -> list[Translation]:
        return [Translation(reply["TranslatedText"])]
