"""What notices depend on. An app's credentials are tried; nothing is sent."""

import asyncio
import importlib.util
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from handrail.core.checks import REPAIR_FOLDER, Check, blocker_of
from handrail.core.language import Text
from handrail.notify import STORE
from handrail.notify.delivery.channels import (
    INSTALL_APPRISE,
    NO_APP,
    NO_APPRISE,
    NO_TARGET,
    SET_APP,
    SET_TARGET,
    Channels,
)
from handrail.notify.faults import NETWORK, Fault
from handrail.notify.lark.api import App
from handrail.notify.settings import APP_SECRET, SECRET_NAMES, NotifySettings, read_settings

_CREDENTIAL_SECONDS = 15

_OFF = Text("notices are not set up", "尚未设置通知")
_DISABLED = Text("notices are switched off (`enabled`)", "通知已关闭（`enabled`）")
_DRY_RUN = Text("notices are only logged", "通知只写入日志")
_END_DRY_RUN = Text("set `dryRun` to false", "把 `dryRun` 设为 false")
_WEBHOOK = Text("a group's webhook, whose cards have no buttons", "群机器人 Webhook，卡片上没有按钮")
_ROUTES = Text("{count} routed workspaces", "{count} 个已绑定的工作区")
_BOT = Text("the credentials work, for the bot {bot}", "凭据有效，机器人为 {bot}")
_UNSEEN = Text(
    "not tried, since a saved LARK_APP_SECRET cannot be read from here", "未检查：这里读不到已保存的 LARK_APP_SECRET"
)
_UNLESS_SAVED = Text(
    "nothing, if you have paired or saved it: `/lark-notify status` tries it. Otherwise {fix}",
    "已扫码配对或已保存则无需处理，可用 `/lark-notify status` 检查。否则请{fix}",
)
_NOBODY = Text("nobody may answer from a card", "没有人可以通过卡片答复")
_PAIR = Text(
    "run `/lark-notify setup`, or list open ids in `approvers`",
    "运行 `/lark-notify setup`，或在 `approvers` 中列出 open id",
)
_APPRISE = Text("Apprise is installed", "已安装 Apprise")
_HEARTBEAT = Text("the heartbeat is {file}", "心跳文件为 {file}")
_READ_ONLY = Text("{folder} cannot be written", "{folder} 无法写入")


def checks(home: Path, secrets: Mapping[str, str] | None = None) -> list[Check]:
    """With no host to ask for them, the secrets come from the environment."""

    async def check() -> list[Check]:
        channels = Channels(read_settings(home), secrets or secrets_in(os.environ))
        try:
            return await examine(home, channels, sees_store=bool(secrets))
        finally:
            await channels.http.aclose()

    return asyncio.run(check())


def secrets_in(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: environment.get(name, "").strip() for name in SECRET_NAMES}


async def examine(home: Path, channels: Channels, *, sees_store: bool = True) -> list[Check]:
    settings = channels.settings
    if not settings.is_in_use:
        return [Check("target", _OFF, SET_TARGET, optional=True) if settings.enabled else Check("target", _DISABLED)]
    found = [_target(settings)]
    if channels.app:
        try:
            found.append(Check("app", _BOT.format(bot=await bot_name(channels.app))))
        except Fault as fault:
            found.append(Check("app", fault.detail, fault.fix))
    elif settings.app_id and not (sees_store or channels.secrets.get(APP_SECRET)):
        found.append(Check("app", _UNSEEN, _UNLESS_SAVED.format(fix=SET_APP), optional=True))
    elif settings.app_id or settings.target:
        found.append(Check("app", NO_APP, SET_APP, optional=bool(settings.webhook_url or settings.dry_run)))
    return [*found, *_others(home, settings)]


async def bot_name(app: App) -> str:
    try:
        async with asyncio.timeout(_CREDENTIAL_SECONDS):
            return await app.name()
    except TimeoutError:
        raise Fault("retry", "TimeoutError", NETWORK) from None


def _target(settings: NotifySettings) -> Check:
    ways: list[Text | str] = [settings.target.id] if settings.target else []
    if settings.routes:
        ways.append(_ROUTES.format(count=len(settings.routes)))
    if settings.webhook_url:
        ways.append(_WEBHOOK)
    if settings.apprise_urls:
        ways.append("Apprise")
    if ways:
        return Check("target", Text.lines(*ways, separator="; "))
    return Check("target", NO_TARGET, SET_TARGET, optional=settings.dry_run)


def _others(home: Path, settings: NotifySettings) -> Iterator[Check]:
    if settings.app_id:
        names = ", ".join(sorted(settings.approvers_of("", "")))
        yield Check("approvers", Text.plain(names)) if names else Check("approvers", _NOBODY, _PAIR, optional=True)
    if settings.dry_run:
        yield Check("dryRun", _DRY_RUN, _END_DRY_RUN, optional=True)
    if settings.apprise_urls:
        is_there = importlib.util.find_spec("apprise")
        yield Check("apprise", _APPRISE) if is_there else Check("apprise", NO_APPRISE, INSTALL_APPRISE)
    if fault := _unwritable("outbox", home / STORE):
        yield fault
    if settings.watchdog.enabled:
        file = settings.watchdog.file(home)
        yield _unwritable("watchdog", file.parent) or Check("watchdog", _HEARTBEAT.format(file=file))


def _unwritable(name: str, folder: Path) -> Check | None:
    blocker = blocker_of(folder)
    return Check(name, _READ_ONLY.format(folder=blocker), REPAIR_FOLDER) if blocker else None
