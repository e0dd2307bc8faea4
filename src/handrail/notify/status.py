"""How notices are doing, for `/lark-notify status` and the settings page."""

import time
from dataclasses import dataclass

from handrail.core.checks import Check
from handrail.core.language import Text
from handrail.notify.answers.pairing import PURPOSES
from handrail.notify.checks import examine
from handrail.notify.database import unpacked
from handrail.notify.delivery.leader import CONNECTION_STATE
from handrail.notify.delivery.outbox import KEPT_DAYS
from handrail.notify.delivery.sender import LAST_ERROR
from handrail.notify.notifier import Notifier

_MOST_SUPPRESSIONS = 20

_COUNTS = Text(
    "Last {days} days: {sent} sent, {failed} failed, {waiting} waiting, {suppressed} suppressed",
    "最近 {days} 天：已发送 {sent}，失败 {failed}，待发送 {waiting}，已抑制 {suppressed}",
)
_LAST_ERROR = Text("Last error, {time}: {error}", "最近的错误（{time}）：{error}")
_FAULTS = Text("{count} internal faults; see DSH's log", "发生了 {count} 次内部故障，详见 DSH 日志")
_CONNECTION = Text("Long connection: {state}", "长连接：{state}")
_UP = Text("connected", "已连接")
_CONNECTING = Text("connecting", "正在连接")
_DOWN = Text("down, so buttons do nothing. {why}", "已断开，按钮暂时无效。{why}")
_IDENTITY = Text("Sends as: the bot of {app} at {address}", "发送身份：{app} 的机器人（{address}）")
_DRY_RUN = Text("Dry run: {state}", "试运行：{state}")
_ON, _OFF = Text("on", "开"), Text("off", "关")
_CATEGORIES = Text("Categories that are on: {names}", "已开启的类别：{names}")
_TIMERS = Text(
    "Timers: {grace} grace, {idle} idle. Tracking {sessions} sessions in {workspaces} workspaces",
    "计时器：宽限 {grace} 个，空闲 {idle} 个。正在跟踪 {workspaces} 个工作区中的 {sessions} 个会话",
)
_SUPPRESSED = Text("Recently suppressed:", "最近被抑制的通知：")
_NEXT = Text("{name}: {detail}. Next: {fix}", "{name}：{detail}。下一步：{fix}")
_FINE = Text("{name}: {detail}", "{name}：{detail}")


@dataclass(frozen=True, slots=True)
class Summary:
    lines: list[Text]
    suppressions: list[Text]


async def summary(notifier: Notifier, since: float = 0) -> Summary:
    """All that can be said without a call to Lark. An error from before `since` is left out."""
    counts = dict.fromkeys(("sent", "failed", "waiting", "suppressed"), 0) | await notifier.outbox.counts()
    lines = [_COUNTS.format(days=KEPT_DAYS, **counts)]
    if (error := await notifier.database.fact(LAST_ERROR)) and error[0] >= since:
        lines.append(_LAST_ERROR.format(time=_moment(error[0]), error=unpacked(error[1])))
    if notifier.faults:
        lines.append(_FAULTS.format(count=notifier.faults))
    if notifier.channels.app:
        link = await notifier.database.fact(CONNECTION_STATE)
        state = _UP if link is True else _DOWN.format(why=unpacked(link)) if link else _CONNECTING
        lines.append(_CONNECTION.format(state=state))
    suppressions = [
        Text.lines(_moment(row.time), row.category, *filter(None, [row.session]), "—", row.reason, separator=" ")
        for row in await notifier.outbox.suppressions(_MOST_SUPPRESSIONS)
    ]
    return Summary(lines, suppressions)


async def status(notifier: Notifier, problem: Text | None) -> Text:
    await notifier.refresh()
    settings, tracker, pairing = notifier.channels.settings, notifier.tracker, notifier.pairing
    lines = [*filter(None, [problem]), *map(_line, await examine(notifier.home, notifier.channels))]
    if settings.app_id:
        lines.append(_IDENTITY.format(app=settings.app_id, address=settings.base_url))
    now = await summary(notifier)
    lines += [
        _DRY_RUN.format(state=_ON if settings.dry_run else _OFF),
        *now.lines,
        *[_FINE.format(name=purpose, detail=pairing.describe(await pairing.attempt(purpose))) for purpose in PURPOSES],
        _CATEGORIES.format(names=", ".join(name for name, kind in settings.categories.by_name.items() if kind.enabled)),
        _TIMERS.format(
            grace=len(tracker.grace_timers),
            idle=len(tracker.idle_timers),
            sessions=len(tracker.sessions),
            workspaces=len({session.workspace for session in tracker.sessions}),
        ),
    ]
    if now.suppressions:
        lines += [_SUPPRESSED, *now.suppressions]
    return Text.lines(*lines)


def _line(check: Check) -> Text:
    return (_NEXT if check.fix else _FINE).format(name=check.name, detail=check.detail, fix=check.fix)


def _moment(seconds: float) -> str:
    return time.strftime("%m-%d %H:%M:%S", time.localtime(seconds))
