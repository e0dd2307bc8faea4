"""`/lark-notify`, and the same actions for the settings page."""

import secrets

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Language, Text
from handrail.notify.answers.pairing import Purpose
from handrail.notify.checks import bot_name
from handrail.notify.delivery.channels import NO_APP, NO_TARGET, SET_APP, SET_TARGET
from handrail.notify.faults import Fault
from handrail.notify.notices import About, Notice
from handrail.notify.notifier import Notifier
from handrail.notify.service import NotifyService
from handrail.notify.status import status

_USAGE = Text(
    "/lark-notify status: how notices are doing, and why any were not sent\n"
    "/lark-notify setup: pair a chat with the app, by a code\n"
    "/lark-notify route: the same, for this workspace's notices alone\n"
    "/lark-notify test [text]: send a notice now",
    "/lark-notify status：查看通知状态，以及未发送的原因\n"
    "/lark-notify setup：用配对码绑定接收通知的会话\n"
    "/lark-notify route：同上，但只用于当前工作区的通知\n"
    "/lark-notify test [文字]：立即发送一条通知",
)
_UNUSED = Text(
    "Notices are off. Next: {fix}. All of that is under Settings, Notifications too.",
    "通知未启用。下一步：{fix}。这些也都可以在“设置 → 通知”中完成。",
)
_DISABLED = Text(
    "set `enabled` to true in lark-notify.config.json", "在 lark-notify.config.json 中把 `enabled` 设为 true"
)
_NO_WORKSPACE = Text("This conversation has no workspace to bind.", "当前对话没有可绑定的工作区。")
_NEEDS_WEB_HOST = Text(
    "Pairing needs DSH to go on running. Use this command in `handrail web`.",
    "配对期间 DSH 需要保持运行。请在 `handrail web` 中使用此命令。",
)
_LISTENING = Text("The bot {bot} is {state}", "机器人 {bot} {state}")
_ALREADY = Text("It is already {state}", "已经开始，{state}")
_TRIAL = Text("Notices from DSH reach you here.", "DSH 的通知可以送达这里。")
_SENT = Text("Sent.", "已发送。")
_LOGGED = Text("`dryRun` is on, so it was only logged.", "已开启 `dryRun`，只写入了日志。")
_NOT_SENT = Text("Not sent: {why}. See `/lark-notify status`.", "发送失败：{why}。详见 `/lark-notify status`。")


async def run(service: NotifyService, session: Session, line: str) -> Text:
    verb, text = [*line.split(maxsplit=1), "", ""][:2]
    match verb.lower():
        case "" | "status":
            notifier = await service.notifier()
            return await status(notifier, service.problem) if notifier else why_unused(service)
        case "setup" | "route" as purpose:
            notifier, language = await in_use(service), await service.host.language(session)
            if purpose == "setup":
                return await pair(notifier, "setup", language)
            if not session.workspace:
                raise UserError(_NO_WORKSPACE)
            return await pair(
                notifier, "route", language, session.workspace, notifier.tracker.about(session).workspace_name
            )
        case "test":
            return await send_trial(await in_use(service), text, await service.host.language(session))
    return _USAGE


def why_unused(service: NotifyService) -> Text:
    fix = SET_TARGET if service.settings().enabled else _DISABLED
    return service.problem or _UNUSED.format(fix=fix)


async def in_use(service: NotifyService) -> Notifier:
    if not (notifier := await service.notifier()) or not service.settings().is_in_use:
        raise UserError(why_unused(service))
    await notifier.refresh()
    return notifier


async def pair(notifier: Notifier, purpose: Purpose, language: Language, path: str = "", title: str = "") -> Text:
    pairing, channels = notifier.pairing, notifier.channels
    if (attempt := await pairing.attempt(purpose)).state == "listening":
        return _ALREADY.format(state=pairing.describe(attempt))
    try:
        if not channels.app:
            raise Fault("stop", NO_APP, SET_APP)
        if not await notifier.host.web_address():
            raise UserError(_NEEDS_WEB_HOST)
        bot = await bot_name(channels.app)
    except Fault as fault:
        raise UserError(fault.text) from None
    await notifier.leader.reconnect()
    attempt = await pairing.begin(purpose, channels.settings.setup_timeout_ms / 1000, language, path, title)
    return _LISTENING.format(bot=bot, state=pairing.describe(attempt))


async def send_trial(notifier: Notifier, text: str, language: Language) -> Text:
    """To the default target, past the queue and its limits."""
    channels, sender = notifier.channels, notifier.leader.sender
    notice = Notice("trial", About(language=language), secrets.token_hex(8), {"text": text or _TRIAL})
    message = channels.renderer().message(notice, notifier.clock())
    faults = [] if channels.lanes() else [Fault("stop", NO_TARGET, SET_TARGET)]
    for lane in channels.lanes():
        try:
            await channels.send(lane, message, notice.key)
            state = "sent"
        except Fault as fault:
            state = "failed"
            faults.append(fault)
        await notifier.outbox.add(notice, message, [lane], state=state)
    if faults:
        await sender.record(faults[0])
        raise UserError(_NOT_SENT.format(why=faults[0].text))
    await sender.start_afresh()
    return _LOGGED if channels.settings.dry_run else _SENT
