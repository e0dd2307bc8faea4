"""HTTP, for the steps that test an API."""

import base64
import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

import httpx2
from pydantic import JsonValue

from handrail import __version__
from handrail.core.support.http import http_client
from handrail.testing.contexts.certificates import Certificates
from handrail.testing.engine.arguments import Request
from handrail.testing.engine.origins import origin_of
from handrail.testing.engine.substitution import Substitution
from handrail.testing.errors import Failed, Refused, Unsettled
from handrail.testing.secrets.vault import Vault
from handrail.testing.settings import RunSettings

MAX_REPLY_BYTES = 10_000_000
MAX_UPLOAD_BYTES = 100_000_000

_DEEPEST = 200
_USUAL_HEADERS = {"accept": "*/*", "user-agent": f"handrail/{__version__}"}


class Http:
    """Follows no redirect and sends no cookie unasked, so a request is exactly what was recorded."""

    def __init__(self, settings: RunSettings, workspace: Path, vault: Vault) -> None:
        self._client = http_client()
        self._read_seconds, self._credentials, self._vault = settings.load_seconds, settings.http_credentials, vault
        self._certificates = Certificates(settings, workspace)
        self._private: dict[str, httpx2.AsyncClient] = {}
        """For the sites that have an authority of their own."""

    def forget_cookies(self) -> None:
        self._client.cookies.clear()

    async def close(self) -> None:
        for client in (self._client, *self._private.values()):
            await client.aclose()

    def build(
        self,
        request: Request,
        url: str,
        fill: Substitution,
        cookies: Iterable[tuple[str, str]],
        files: Mapping[str, Path],
    ) -> httpx2.Request:
        headers = {name.lower(): fill.text(value) for name, value in request.headers.items()}
        if auth := request.auth:
            basic = _basic(fill.text(auth.user), fill.text(auth.password))
            headers["authorization"] = f"Bearer {fill.text(auth.token)}" if auth.token else basic
        if self._credentials and (given := self._credentials.get(origin_of(url))) and given.secret in self._vault:
            headers.setdefault("authorization", _basic(given.username, self._vault.value(given.secret)))
        if jar := "; ".join(f"{name}={value}" for name, value in cookies):
            headers["cookie"] = jar
        if any(breaker in text for pair in headers.items() for text in pair for breaker in "\r\n\0"):
            raise Refused("A header cannot hold a line break.")
        if sum(map(bool, (request.json_body is not None, request.form or files, request.body))) > 1:
            raise Refused("Give at most one of json_body, form and body. Files go with form.")
        if files:
            headers.pop("content-type", None)  # It must name the boundary between the parts.
        # A write gets no time limit of its own, since giving up on it would not stop it.
        timeout = httpx2.Timeout(self._read_seconds, read=None if request.writes else self._read_seconds)
        try:
            return httpx2.Request(
                request.method.upper(),
                url,
                headers={name.encode(): value.encode() for name, value in (_USUAL_HEADERS | headers).items()},
                json=fill.data(request.json_body),
                data={name: fill.text(value) for name, value in request.form.items()} or None,
                files={name: (file.name, _content(file)) for name, file in files.items()} or None,
                content=fill.text(request.body) or None,
                cookies=self._client.cookies if request.cookies == "earlier" else None,
                extensions={"timeout": timeout.as_dict()},
            )
        except (httpx2.InvalidURL, ValueError) as error:
            raise Refused(f"The request cannot be made: {error}") from None

    async def send(self, request: httpx2.Request, *, writes: bool) -> dict[str, JsonValue]:
        started, data = time.perf_counter(), bytearray()
        try:
            client = self._client_for(request.url)
            response = await client.send(request, stream=True)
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

    def _client_for(self, url: httpx2.URL) -> httpx2.AsyncClient:
        if url.scheme != "https":
            return self._client
        origin = origin_of(str(url))
        if origin not in self._private and (context := self._certificates.context_for(origin)):
            # Handrail checks a private site directly for the browser too, and never through a proxy.
            self._private[origin] = httpx2.AsyncClient(
                timeout=None, verify=context, trust_env=False, cookies=self._client.cookies.jar
            )
        return self._private.get(origin, self._client)


def _basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def _content(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_UPLOAD_BYTES:
            raise Refused(f"{file.name} is over {MAX_UPLOAD_BYTES:,} bytes.")
        return file.read_bytes()
    except OSError as error:
        raise Refused(f"{file.name} cannot be read: {error.strerror}") from None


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
