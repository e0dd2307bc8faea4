"""HTTP, for the steps that test an API."""

import base64
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

import httpx2
from pydantic import JsonValue

from handrail import __version__
from handrail.core.support.http import http_client
from handrail.testing.engine.arguments import Request
from handrail.testing.engine.substitution import Substitution
from handrail.testing.errors import Failed, Refused, Unsettled

MAX_REPLY_BYTES = 10_000_000

_DEEPEST = 200
_USUAL_HEADERS = {"accept": "*/*", "user-agent": f"handrail/{__version__}"}


class Http:
    """Follows no redirect and sends no cookie unasked, so a request is exactly what was recorded."""

    def __init__(self, read_seconds: float) -> None:
        self._client = http_client()
        self._read_seconds = read_seconds

    def forget_cookies(self) -> None:
        self._client.cookies.clear()

    async def close(self) -> None:
        await self._client.aclose()

    def build(
        self, request: Request, url: str, fill: Substitution, cookies: Iterable[tuple[str, str]]
    ) -> httpx2.Request:
        headers = {name.lower(): fill.text(value) for name, value in request.headers.items()}
        if auth := request.auth:
            basic = base64.b64encode(f"{fill.text(auth.user)}:{fill.text(auth.password)}".encode()).decode()
            headers["authorization"] = f"Bearer {fill.text(auth.token)}" if auth.token else f"Basic {basic}"
        if jar := "; ".join(f"{name}={value}" for name, value in cookies):
            headers["cookie"] = jar
        if any(breaker in text for pair in headers.items() for text in pair for breaker in "\r\n\0"):
            raise Refused("A header cannot hold a line break.")
        if sum(map(bool, (request.json_body is not None, request.form, request.body))) > 1:
            raise Refused("Give at most one of json_body, form and body.")
        # A write gets no time limit of its own, since giving up on it would not stop it.
        timeout = httpx2.Timeout(self._read_seconds, read=None if request.writes else self._read_seconds)
        try:
            return httpx2.Request(
                request.method.upper(),
                url,
                headers={name.encode(): value.encode() for name, value in (_USUAL_HEADERS | headers).items()},
                json=fill.data(request.json_body),
                data={name: fill.text(value) for name, value in request.form.items()} or None,
                content=fill.text(request.body) or None,
                cookies=self._client.cookies if request.cookies == "earlier" else None,
                extensions={"timeout": timeout.as_dict()},
            )
        except (httpx2.InvalidURL, ValueError) as error:
            raise Refused(f"The request cannot be made: {error}") from None

    async def send(self, request: httpx2.Request, *, writes: bool) -> dict[str, JsonValue]:
        started, data = time.perf_counter(), bytearray()
        try:
            response = await self._client.send(request, stream=True)
            try:
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise Failed(f"The reply is over {MAX_REPLY_BYTES:,} bytes.")
            finally:
                await response.aclose()
        except httpx2.HTTPError as error:
            may_have_arrived = writes and not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise (Unsettled if may_have_arrived else Failed)(f"{type(error).__name__}: {error}") from None
        body = _parsed(data.decode(response.encoding or "utf-8", errors="replace"))
        milliseconds = round((time.perf_counter() - started) * 1000)
        return {"status": response.status_code, "headers": dict(response.headers), "body": body, "ms": milliseconds}


def _parsed(text: str) -> JsonValue:
    """JSON that is nested too deeply to redact and compare stays text, like anything that is not JSON."""
    with suppress(ValueError, RecursionError):
        value: JsonValue = json.loads(text.removeprefix("\ufeff"), parse_constant=str)
        level = [value]
        for _ in range(_DEEPEST):
            inner = (
                item.values() if isinstance(item, dict) else item for item in level if isinstance(item, list | dict)
            )
            if not (level := list(chain.from_iterable(inner))):
                return value
    return text
