"""Set-up by one QR code: the app is created, its secret and its owner are saved, and a first card is sent."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

import segno

from handrail.core.errors import UserError
from handrail.core.host import Host
from handrail.core.language import Language, Text
from handrail.core.support.settings import editing, settings_file, validated
from handrail.notify import STORE
from handrail.notify.delivery.channels import LARK as LANE
from handrail.notify.delivery.channels import Channels
from handrail.notify.faults import Fault
from handrail.notify.lark.api import Http
from handrail.notify.lark.registration import FEISHU, LARK, NewApp, Registration
from handrail.notify.notices import About, Notice
from handrail.notify.settings import APP_SECRET, NotifySettings, read_settings

_HAS_AN_APP = Text(
    "The app {app} is set up already, and scanning would replace its secret. To start afresh, first clear `appId` "
    "under Settings, Notifications or in {file}.",
    "已经设置了应用 {app}，扫码会替换它的密钥。如要重新开始，请先在“设置 → 通知”或 {file} 中清空 `appId`。",
)
_NO_STORE = Text(
    "This DSH has no credential store that can keep the app's secret.", "此 DSH 没有可保存应用密钥的凭据库。"
)
_DONE = Text("The app {app} is set up, and has sent you a card.", "应用 {app} 已设置完成，并已给你发送一张卡片。")
_UNPAIRED = Text(
    "The app {app} is saved, but Lark did not say who scanned. In `handrail web`, press Pair under Settings, "
    "Notifications, or type /lark-notify setup.",
    "应用 {app} 已保存，但飞书没有告知扫码者是谁。请在 `handrail web` 的“设置 → 通知”中点击“配对”，"
    "或输入 /lark-notify setup。",
)
_SILENT = Text(
    "The app {app} is saved, but its first card was not sent. Your administrator may have to approve it. {why}",
    "应用 {app} 已保存，但第一张卡片没有发出。它可能需要管理员审批。{why}",
)


def qr_code(link: str) -> segno.QRCode:
    return segno.make_qr(link, error="l")


def require_no_app(home: Path) -> NotifySettings:
    if (settings := read_settings(home)).app_id:
        raise UserError(_HAS_AN_APP.format(app=settings.app_id, file=settings_file(home, STORE)))
    return settings


async def set_up(home: Path, host: Host, language: Language, show: Callable[[str], None]) -> Text:
    """`show` gets the link to put before the person. Returns how it went, or raises `UserError`."""
    base_url = require_no_app(home).base_url.rstrip("/")
    if not (await host.describe_secret(APP_SECRET)).is_writable:
        raise UserError(_NO_STORE)
    async with aclosing(Http()) as http:
        registration = Registration(http) if base_url in (FEISHU, LARK) else Registration(http, base_url, base_url)
        try:
            show((invitation := await registration.begin()).link)
            app = await registration.wait(invitation)
        except Fault as fault:
            raise UserError(fault.text) from None
    require_no_app(home)  # One may have been saved by hand meanwhile.
    await host.keep_secret(APP_SECRET, app.secret)
    settings = await asyncio.to_thread(_save, settings_file(home, STORE), app)
    return await _greet(settings, app, language) if app.scanned_by else _UNPAIRED.format(app=app.id)


def _save(file: Path, app: NewApp) -> NotifySettings:
    """The new bot is in no chat yet, and each app has open ids of its own."""
    with editing(file) as stored:
        stored |= {"enabled": True, "appId": app.id, "baseUrl": app.base_url, "chatId": "", "userId": app.scanned_by}
        return validated(NotifySettings, stored, file)


async def _greet(settings: NotifySettings, app: NewApp, language: Language) -> Text:
    channels, notice = Channels(settings, {APP_SECRET: app.secret}), Notice("paired", About(language=language), app.id)
    async with aclosing(channels.http):
        try:
            await channels.send(LANE, channels.renderer().message(notice, time.time()), notice.key)
        except Fault as fault:
            return _SILENT.format(app=app.id, why=fault.text)
    return _DONE.format(app=app.id)
