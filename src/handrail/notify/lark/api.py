"""The few calls that Handrail makes to Feishu and Lark: as an app, or through a group's webhook."""

import asyncio
import base64
import hashlib
import hmac
import json
import time
from collections import defaultdict
from dataclasses import dataclass, field

import httpx2

from handrail.core.support.http import http_client
from handrail.notify.faults import NETWORK, Fault, fault_of
from handrail.notify.notices import Json
from handrail.notify.pacing import RateLimiter
from handrail.notify.plaintext import clean, cut
from handrail.notify.settings import Target

_RENEW_EARLY = 600
_LONGEST_WAIT = 3600


class Http:
    def __init__(self) -> None:
        self.seconds = 30.0
        self._client = http_client()

    async def request(
        self, method: str, url: str, body: Json | None = None, token: str = "", *, form: Json | None = None
    ) -> httpx2.Response:
        headers = {} if form else {"content-type": "application/json; charset=utf-8"}
        if token:
            headers["authorization"] = f"Bearer {token}"
        try:
            async with asyncio.timeout(self.seconds):
                content = None if body is None else _compact(body).encode()
                return await self._client.request(method, url, content=content, data=form, headers=headers)
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            # Its message could quote the address, which may be a secret.
            raise Fault("retry", type(error).__name__, NETWORK) from None

    async def call(self, method: str, url: str, body: Json | None = None, token: str = "", about: str = "") -> Json:
        """The reply, if its code says success, whatever its HTTP status."""
        response = await self.request(method, url, body, token)
        try:
            reply = dict(response.json())
        except (ValueError, TypeError):
            reply = {}
        if (code := reply.get("code")) == 0:
            return reply
        said = cut(clean(str(reply.get("msg") or "")), 300)
        log_id, reset = response.headers.get("x-tt-logid"), response.headers.get("x-ogw-ratelimit-reset", "")
        parts = about, f"HTTP {response.status_code}", f"code {code}" if code else "", said, log_id and f"log {log_id}"
        wait = min(int(reset), _LONGEST_WAIT) if reset.isdecimal() else 0
        raise fault_of(code, response.status_code, ", ".join(filter(None, parts)), wait)

    async def aclose(self) -> None:
        await self._client.aclose()


@dataclass
class App:
    """Two are equal if they are the same app."""

    http: Http
    base_url: str
    id: str
    secret: str = field(repr=False)

    def __post_init__(self) -> None:
        self._token, self._renew_at = "", 0.0
        self._second, self._minute = RateLimiter(50, 1), RateLimiter(1000, 60)
        self._chats: defaultdict[str, RateLimiter] = defaultdict(lambda: RateLimiter(5, 1))

    async def send(self, target: Target, content: Json, uuid: str) -> str:
        """A card, or `{"text": ...}`. Lark shows one message for each uuid. Returns the message's id."""
        kind = "text" if "text" in content else "interactive"
        body = {"receive_id": target.id, "msg_type": kind, "content": _compact(content), "uuid": uuid}
        async with self._chats[target.id].turn():
            reply = await self._call("POST", f"im/v1/messages?receive_id_type={target.kind}", body, target.id)
        return str((reply.get("data") or {}).get("message_id") or "")

    async def replace(self, message_id: str, card: Json) -> None:
        await self._call("PATCH", f"im/v1/messages/{message_id}", {"content": _compact(card)})

    async def name(self) -> str:
        """This call counts against the monthly quota, so it is made only when a person asks."""
        return str(((await self._call("GET", "bot/v3/info")).get("bot") or {}).get("app_name") or self.id)

    async def endpoint(self) -> Json:
        """Where to open a long connection, good for one attempt."""
        body = {"AppID": self.id, "AppSecret": self.secret}
        return dict((await self.http.call("POST", f"{self.base_url}/callback/ws/endpoint", body))["data"])

    async def _call(self, method: str, path: str, body: Json | None = None, about: str = "") -> Json:
        async def attempt() -> Json:
            token = await self._fresh_token()
            async with self._minute.turn(), self._second.turn():
                return await self.http.call(method, f"{self.base_url}/open-apis/{path}", body, token, about)

        try:
            return await attempt()
        except Fault as fault:
            if fault.remedy != "renew":
                raise
        self._renew_at = 0
        return await attempt()

    async def _fresh_token(self) -> str:
        # By the wall clock, which goes on while the machine sleeps.
        if time.time() >= self._renew_at:
            url = f"{self.base_url}/open-apis/auth/v3/tenant_access_token/internal"
            reply = await self.http.call("POST", url, {"app_id": self.id, "app_secret": self.secret})
            self._token, self._renew_at = reply["tenant_access_token"], time.time() + reply["expire"] - _RENEW_EARLY
        return self._token


@dataclass
class Webhook:
    http: Http
    url: str = field(repr=False)
    secret: str = field(repr=False)

    def __post_init__(self) -> None:
        self._second, self._minute = RateLimiter(5, 1), RateLimiter(100, 60)

    async def send(self, content: Json) -> None:
        is_text = "text" in content
        body = {"msg_type": "text", "content": content} if is_text else {"msg_type": "interactive", "card": content}
        async with self._minute.turn(), self._second.turn():
            if self.secret:
                timestamp = str(int(time.time()))
                body |= {"timestamp": timestamp, "sign": signature(timestamp, self.secret)}
            await self.http.call("POST", self.url, body, about="webhook")


def signature(timestamp: str, secret: str) -> str:
    return base64.b64encode(hmac.digest(f"{timestamp}\n{secret}".encode(), b"", hashlib.sha256)).decode()


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
