"""The ways to the person that the settings name, and one attempt to send a message along one."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping

from handrail.core.checks import install_library
from handrail.core.language import Text
from handrail.core.support.masking import keep_masked
from handrail.notify.delivery.rendering import Renderer
from handrail.notify.faults import Fault
from handrail.notify.lark.api import App, Http, Webhook
from handrail.notify.lark.cards import card
from handrail.notify.notices import Json, Message
from handrail.notify.plaintext import inert
from handrail.notify.settings import APP_SECRET, WEBHOOK_SECRET, NotifySettings

log = logging.getLogger(__name__)

LARK = "lark"

NO_TARGET = Text("no chat is set to receive notices", "还没有设置接收通知的会话")
SET_TARGET = Text(
    "scan the QR code of `handrail pair`; or set `webhookUrl`; or set `appId` and the app secret, "
    "and run `/lark-notify setup`",
    "扫描 `handrail pair` 的二维码；或设置 `webhookUrl`；或设置 `appId` 和 App Secret 后运行 `/lark-notify setup`",
)
NO_APP = Text("`appId` or the app secret is not set", "未设置 `appId` 或 App Secret")
SET_APP = Text(
    "save both under Settings, Notifications; the secret can also come from LARK_APP_SECRET",
    "在“设置 → 通知”中保存这两项；App Secret 也可以来自环境变量 LARK_APP_SECRET",
)
NO_APPRISE = Text("Apprise is not installed", "未安装 Apprise")
INSTALL_APPRISE = install_library("apprise")

_BAD_APPRISE = Text("Apprise could not send to a {scheme} address", "Apprise 无法发送到 {scheme} 地址")
_CHECK_APPRISE = Text("check `appriseUrls` and the network", "检查 `appriseUrls` 和网络")
_CHECK_ADDRESSES = Text("check `baseUrl` and `webhookUrl`", "检查 `baseUrl` 和 `webhookUrl`")
_SEE_DSH = Text("{headline}\nLark refused the details; see DSH.", "{headline}\n飞书拒绝了详细内容，请到 DSH 中查看。")


class Channels:
    def __init__(self, settings: NotifySettings, secrets: Mapping[str, str]) -> None:
        self.http = Http()
        self.app: App | None = None
        self._webhook: Webhook | None = None
        self.configure(settings, secrets)

    def configure(self, settings: NotifySettings, secrets: Mapping[str, str]) -> None:
        """What has not changed keeps its token and its pace."""
        self.settings, self.secrets = settings, secrets
        self.http.seconds = settings.timeout_ms / 1000
        app = App(self.http, settings.base_url.rstrip("/"), settings.app_id, secrets.get(APP_SECRET, ""))
        if app != self.app or not settings.enabled:
            self.app = app if app.id and app.secret and settings.enabled else None
        webhook = Webhook(self.http, settings.webhook_url.get_secret_value(), secrets.get(WEBHOOK_SECRET, ""))
        if webhook != self._webhook:
            self._webhook = webhook if webhook.url else None
        urls = (url.strip(",") for url in settings.apprise_urls.get_secret_value().split())
        self._others = {f"apprise-{hashlib.sha256(url.encode()).hexdigest()[:8]}": url for url in urls if url}
        addresses = {"webhookUrl": webhook.url, "pingUrl": settings.watchdog.ping_url.get_secret_value()}
        for name, secret in {**secrets, **addresses, **self._others}.items():
            keep_masked(name, secret)

    def renderer(self, web_address: str = "") -> Renderer:
        return Renderer(self.settings, web_address)

    def lanes(self, workspace: str = "", title: str = "") -> list[str]:
        """A message goes along each, and one that is down holds up no other."""
        if self.settings.dry_run:
            return [LARK]
        if self._webhook or self.settings.addressee(workspace, title).target:
            return [LARK, *self._others]
        return list(self._others)

    async def send(self, lane: str, message: Message, key: str) -> str:
        """Returns the id of a card that can be updated, if it is one. Raises `Fault`."""
        try:
            return await self._send(lane, message, key)
        except Fault:
            raise
        except Exception as error:  # One odd message or reply must not hold up all that follow.
            raise Fault("stop", type(error).__name__, _CHECK_ADDRESSES) from None

    async def _send(self, lane: str, message: Message, key: str) -> str:
        if self.settings.dry_run:
            log.warning("Dry run, so this notice is not sent:\n%s\n%s", message.title, message.body)
            return ""
        if lane != LARK:
            await self._send_elsewhere(lane, message)
            return ""
        place = message.place
        app, target, webhook = self.app, self.settings.addressee(*place).target, self._webhook
        if app and target:
            whole = card(message, with_controls=bool(self.settings.approvers_of(*place)))
            try:
                return await _card_or_text(
                    lambda content: app.send(target, content, _uuid(key, content)), whole, message
                )
            except Fault as fault:
                if fault.remedy != "reroute" or not webhook:
                    raise
        if not webhook:
            raise Fault("stop", NO_APP, SET_APP) if target else Fault("stop", NO_TARGET, SET_TARGET)
        return await _card_or_text(webhook.send, card(message), message)

    async def _send_elsewhere(self, lane: str, message: Message) -> None:
        if not (url := self._others.get(lane)):
            raise Fault("stop", NO_TARGET, SET_TARGET)
        await asyncio.to_thread(_apprise, url, message)


def _uuid(key: str, content: Json) -> str:
    """Lark shows one message for each uuid, so the text that replaces a refused card needs its own."""
    return f"{key}t" if "text" in content else key


async def _card_or_text(send: Callable[[Json], Awaitable[str | None]], whole: Json, message: Message) -> str:
    try:
        return await send(whole) or ""
    except Fault as fault:
        if fault.remedy != "simplify":
            raise
    await send({"text": _SEE_DSH.format(headline=message.headline).of(message.language)})
    return ""


def _apprise(url: str, message: Message) -> None:
    try:
        import apprise
    except ImportError:
        raise Fault("stop", NO_APPRISE, INSTALL_APPRISE) from None
    failed, service = _BAD_APPRISE.format(scheme=url.partition(":")[0][:20] if "://" in url else "?"), apprise.Apprise()
    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # It quotes addresses, which hold secrets.
    if not service.add(url):
        raise Fault("stop", failed, _CHECK_APPRISE)
    body = f"{inert(message.body)}\n{message.link}".strip() or message.headline
    if not service.notify(body, inert(message.title), body_format=apprise.NotifyFormat.TEXT):
        raise Fault("retry", failed, _CHECK_APPRISE)
