"""Creating an app by QR code. It is an OAuth device flow (RFC 8628), as in the official SDKs' `register_app`."""

import asyncio
import base64
import gzip
import json
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlencode, urlsplit

from handrail.core.language import Text
from handrail.notify.faults import Fault
from handrail.notify.lark.api import Http
from handrail.notify.notices import Json
from handrail.notify.plaintext import clean, cut

FEISHU, LARK = "https://open.feishu.cn", "https://open.larksuite.com"

_PATH = "/oauth/v1/app/registration"
_SLOWER_SECONDS = 5
_ADDONS = {
    "preset": False,  # The platform's template has far more scopes, and none can be removed.
    "scopes": {"tenant": ["im:message:send_as_bot", "im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly"]},
    "events": {"items": {"tenant": ["im.message.receive_v1"]}},
    "callbacks": {"items": ["card.action.trigger"]},
}

_AGAIN = Text("try again, or create the app by hand", "请重试，或手动创建应用")
_EXPIRED = Text("The QR code has expired", "二维码已过期")
_ENDINGS = {
    "expired_token": _EXPIRED,
    "access_denied": Text("The app was declined on the phone", "已在手机上拒绝创建应用"),
}
_REFUSED = Text("Lark did not create the app ({why})", "飞书没有创建应用（{why}）")


@dataclass(frozen=True, slots=True)
class Invitation:
    link: str
    """What the QR code holds. It also works in a browser."""
    device_code: str = field(repr=False)
    interval: float
    seconds: float


@dataclass(frozen=True, slots=True)
class NewApp:
    id: str
    secret: str = field(repr=False)
    base_url: str
    scanned_by: str
    """An open id, if Lark gave one."""


@dataclass(frozen=True)
class Registration:
    """It begins at Feishu, and moves to Lark if that is where the person's account is. Each step may raise `Fault`."""

    http: Http
    feishu: str = FEISHU
    lark: str = LARK

    async def begin(self) -> Invitation:
        form = {"archetype": "PersonalAgent", "auth_method": "client_secret", "request_user_info": "open_id"}
        reply = await self._post(self.feishu, action="begin", **form)
        address = urlsplit(str(reply.get("verification_uri_complete") or ""))
        if not reply.get("device_code") or address.scheme not in ("http", "https"):
            raise _fault(reply)
        addons = base64.urlsafe_b64encode(gzip.compress(json.dumps(_ADDONS, separators=(",", ":")).encode(), mtime=0))
        ours = {"from": "sdk", "tp": "sdk", "source": "python-sdk/handrail", "name": "Handrail", "createOnly": "true"}
        query = urlencode({**parse_qs(address.query), **ours, "addons": addons.decode().rstrip("=")}, doseq=True)
        timing = _seconds(reply.get("interval"), 5), _seconds(reply.get("expires_in"), 600)
        return Invitation(address._replace(query=query).geturl(), str(reply["device_code"]), *timing)

    async def wait(self, invitation: Invitation) -> NewApp:
        try:
            async with asyncio.timeout(invitation.seconds):
                return await self._poll(invitation)
        except TimeoutError:
            raise Fault("stop", _EXPIRED, _AGAIN) from None

    async def _poll(self, invitation: Invitation) -> NewApp:
        service, interval = self.feishu, invitation.interval
        while True:
            reply: Json = {"error": "authorization_pending"}
            with suppress(Fault):  # The person may be half-way through, so a lost request is only asked again.
                reply = await self._post(service, action="poll", device_code=invitation.device_code)
            person = reply["user_info"] if isinstance(reply.get("user_info"), dict) else {}
            home = self.lark if person.get("tenant_brand") == "lark" else service
            if reply.get("client_id") and reply.get("client_secret"):
                return NewApp(str(reply["client_id"]), str(reply["client_secret"]), home, person.get("open_id") or "")
            if home != service:
                service = home
            elif reply.get("error") in ("authorization_pending", "slow_down"):
                interval += _SLOWER_SECONDS if reply["error"] == "slow_down" else 0
                await asyncio.sleep(interval)
            else:
                raise _fault(reply)

    async def _post(self, service: str, **form: str) -> Json:
        response = await self.http.request("POST", service.replace("://open.", "://accounts.") + _PATH, form=form)
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise Fault("retry", _REFUSED.format(why=f"HTTP {response.status_code}"), _AGAIN) from None


def _seconds(given: object, default: float) -> float:
    return given if isinstance(given, int | float) and given > 0 else default


def _fault(reply: Json) -> Fault:
    why = cut(clean(": ".join(str(reply[key]) for key in ("error", "error_description") if reply.get(key))), 300)
    return Fault("stop", _ENDINGS.get(str(reply.get("error"))) or _REFUSED.format(why=why or "?"), _AGAIN)
