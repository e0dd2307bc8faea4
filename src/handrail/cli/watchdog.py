"""`handrail watchdog`."""

import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from handrail.cli.options import PATH, flag, with_dsh_home
from handrail.cli.terminal import complain, say
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import find_dsh_home

if TYPE_CHECKING:
    from handrail.notify.settings import NotifySettings

_BAD_USAGE = 1

_NO_FILE = Text(
    "Give --heartbeat-file, or switch `watchdog.enabled` on in the settings.",
    "请提供 --heartbeat-file，或在设置中开启 `watchdog.enabled`。",
)
_NO_TARGET = Text(
    "Give --chat-id or --user-id, or save a target or `webhookUrl` in the settings.",
    "请提供 --chat-id 或 --user-id，或在设置中保存通知目标或 `webhookUrl`。",
)
_BAD_OPTION = Text("An option is not valid: {reason}", "选项无效：{reason}")


class _WatchdogCommand(click.Command):
    """Bad usage exits 1 here, since 2 means that an alert was sent."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            sys.exit(_BAD_USAGE)


@click.command(cls=_WatchdogCommand)
@click.option("--heartbeat-file", type=PATH, help="Default: the saved one.")
@click.option("--chat-id", help="Default: the saved target or webhook.")
@click.option("--user-id", help="An open id, in place of a chat.")
@click.option("--stale-ms", type=int, help="An older heartbeat means death. Default: 60000.")
@click.option("--repeat-ms", type=int, help="Between alerts. Default: 3600000.")
@click.option("--interval-ms", type=click.IntRange(1), help="Between checks. Default: a quarter of stale.")
@click.option("--text", help="The alert, with {time} and {staleMin}.")
@flag("--once", help="Check once. Exits 0, 2 (alert sent) or 3 (not sent).")
@click.option("--started-as", default="", hidden=True)
@with_dsh_home
def watchdog(
    *,
    heartbeat_file: Path | None,
    chat_id: str | None,
    user_id: str | None,
    stale_ms: int | None,
    repeat_ms: int | None,
    interval_ms: int | None,
    text: str | None,
    once: bool,
    started_as: str,
    dsh_home: Path | None,
) -> None:
    """Watch DSH's heartbeat from outside, and send a notice when it stops."""
    from handrail.notify.checks import secrets_in
    from handrail.notify.watchdog.monitor import Watchdog

    home = find_dsh_home(dsh_home)
    target = {"chat_id": chat_id or "", "user_id": user_id or ""} if chat_id or user_id else {}
    limits = {"stale_ms": stale_ms, "repeat_ms": repeat_ms, "template": text}

    def read() -> "NotifySettings":
        return _overridden(home, target, {key: value for key, value in limits.items() if value is not None})

    async def watch(monitor: Watchdog) -> int:
        try:
            if once:
                return await monitor.check()
            await monitor.run(interval_ms / 1000 if interval_ms else None, started_as)
            return 0
        finally:
            await monitor.channels.http.aclose()

    try:
        saved = read().watchdog
        if not (heartbeat_file or saved.enabled or saved.heartbeat_file):
            raise UserError(_NO_FILE)
        secrets = secrets_in(json.load(sys.stdin) if started_as else os.environ)
        monitor = Watchdog(heartbeat_file or saved.file(home), read, secrets, time.time, say)
        if not (started_as or monitor.channels.lanes()):
            raise UserError(_NO_TARGET)
    except UserError as error:
        complain(error.text)
        sys.exit(_BAD_USAGE)
    import asyncio

    sys.exit(int(asyncio.run(watch(monitor))))


def _overridden(home: Path, target: dict[str, str], limits: dict[str, Any]) -> "NotifySettings":
    from pydantic import ValidationError

    from handrail.core.support.settings import explain
    from handrail.notify.settings import NotifySettings, read_settings

    saved = read_settings(home)
    try:
        return NotifySettings.model_validate({**dict(saved), **target, "watchdog": dict(saved.watchdog) | limits})
    except ValidationError as error:
        raise UserError(_BAD_OPTION.format(reason=explain(error))) from None
