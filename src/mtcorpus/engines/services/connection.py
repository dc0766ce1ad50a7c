"""The HTTP client of one engine. Network errors are raised as TryAgain."""

import ssl
import time
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import httpx

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import TryAgain
from mtcorpus.engines.services.address import get_host, is_loopback

#: By HTTP method. GET downloads the results of a batch API.
_MAX_RESPONSE_BYTES = {"POST": 32 << 20, "GET": 1 << 30}
_CONNECT_TIMEOUT_SECONDS = 10.0


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Connection:
    def __init__(self, url: str, timeout: float) -> None:
        self._host, self._timeout = get_host(url), timeout
        # Loading CA certificates is slow, so clients share one context, and plain HTTP loads none.
        is_https = url.startswith("https")
        self._tls = httpx.create_ssl_context() if is_https else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # One client per concurrent request: a shared pool takes time quadratic in its connection count.
        self._idle_clients: deque[httpx.Client] = deque()

    def send_request(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> Response:
        client = self._acquire_client()
        deadline = time.monotonic() + self._timeout
        try:
            with client.stream(method, url, headers=headers, content=body or None) as response:
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    # httpx applies its timeout per read, so a slow stream needs a total deadline.
                    if time.monotonic() > deadline or len(content) > _MAX_RESPONSE_BYTES[method]:
                        reason = f"the response from {self._host} exceeds the timeout or the size limit"
                        raise TryAgain(reason, is_billed=True)
                return Response(response.status_code, response.headers, bytes(content))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise TryAgain(f"{self._host} cannot be reached ({error})") from None
        except httpx.TimeoutException:
            raise TryAgain(f"{self._host} gave no answer in {self._timeout:g} s", is_billed=True) from None
        except httpx.RequestError as error:
            reason = f"the connection to {self._host} failed ({type(error).__name__})"
            raise TryAgain(reason, is_billed=True) from None
        finally:
            self._idle_clients.append(client)

    def close(self) -> None:
        while self._idle_clients:
            self._idle_clients.pop().close()

    def _acquire_client(self) -> httpx.Client:
        try:
            return self._idle_clients.pop()
        except IndexError:
            timeout = httpx.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_TIMEOUT_SECONDS))
        try:
            # Loopback requests bypass proxies. Redirects are not followed, as they would forward the key.
            return httpx.Client(verify=self._tls, timeout=timeout, trust_env=not is_loopback(self._host))
        except (ValueError, ImportError, httpx.InvalidURL):
            raise UserError("Cannot use the proxy in HTTPS_PROXY or ALL_PROXY. Set an http:// URL.") from None
