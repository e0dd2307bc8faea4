"""The check from outside: a heartbeat that has grown old means that the host has died."""

import asyncio
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.support.clock import Clock
from handrail.core.support.files import write_atomically
from handrail.notify.delivery.channels import Channels
from handrail.notify.faults import Fault
from handrail.notify.notices import About, Notice
from handrail.notify.settings import NotifySettings
from handrail.notify.watchdog.heartbeat import read_beat

_PING_SECONDS = 30

_ALIVE = Text("DSH is alive.", "DSH 运行正常。")
_LEFT = Text("DSH exited normally.", "DSH 已正常退出。")
_WAKING = Text("The machine has slept; DSH has a moment to recover.", "电脑刚从睡眠中恢复，稍后再检查 DSH。")
_ALERTED = Text("DSH is down, and the alert has been sent.", "DSH 已停止，告警已发送。")
_NOBODY = Text("no default recipient is set.", "没有设置默认接收方。")
_NOT_SENT = Text("DSH is down, and the alert could not be sent: {why}", "DSH 已停止，但告警发送失败：{why}")


class Result(IntEnum):
    """The exit codes of `--once`."""

    QUIET = 0
    SENT = 2
    FAILED = 3


@dataclass
class Watchdog:
    file: Path
    read_settings: Callable[[], NotifySettings]
    secrets: Mapping[str, str]
    clock: Clock
    say: Callable[[Text], None]
    _remembered: dict[str, Any] = field(default_factory=dict)
    _grace_until: float = 0
    _pinged_at: float = 0
    _said: Text | None = None

    def __post_init__(self) -> None:
        self.channels = Channels(self.read_settings(), self.secrets)
        self._alerted = Path(f"{self.file}.alerted")

    async def run(self, interval: float | None, started_as: str = "") -> None:
        """One that a host has started ends when the host leaves or starts another, or is switched off."""
        while not started_as or self._is_wanted(started_as):
            await self.check()
            stale = self.channels.settings.watchdog.stale_ms / 1000
            pause, before = interval or max(stale / 4, 1), self.clock()
            await asyncio.sleep(pause)
            self.woke(overslept=self.clock() - before - pause)

    def woke(self, overslept: float) -> None:
        """After the machine has slept, a live host's heartbeat is old too."""
        stale = self.channels.settings.watchdog.stale_ms / 1000
        if overslept > stale / 2:
            self._grace_until = self.clock() + stale

    async def check(self) -> Result:
        with suppress(UserError):  # The last valid settings hold.
            self.channels.configure(self.read_settings(), self.secrets)
        now, limits = self.clock(), self.channels.settings.watchdog
        try:
            changed = self.file.stat().st_mtime
        except OSError:
            changed = None
        if read_beat(self.file).has_left:
            return self._recovered(_LEFT)
        if changed is not None and (now - changed) * 1000 <= limits.stale_ms:
            await self._ping(limits.ping_url.get_secret_value())
            return self._recovered(_ALIVE)
        if now < self._grace_until:
            return self._report(Result.QUIET, _WAKING)
        return await self._alert(changed, now)

    async def _alert(self, changed: float | None, now: float) -> Result:
        """A heartbeat that has moved since the last alert is a new death, even if no check saw it alive."""
        if not self.channels.lanes():
            return self._report(Result.FAILED, _NOT_SENT.format(why=_NOBODY))
        limits, earlier = self.channels.settings.watchdog, self._recall()
        times: dict[str, float] = earlier.get("lanes", {}) if earlier.get("heartbeat") == changed else {}
        lanes = [
            lane for lane in self.channels.lanes() if lane not in times or now - times[lane] >= limits.repeat_ms / 1000
        ]
        result, said = Result.SENT if lanes else Result.QUIET, _ALERTED
        for lane in lanes:
            about = About(language=read_beat(self.file).language or system_language())
            minutes = "?" if changed is None else int((now - changed) // 60)
            identity = f"{self.file}:{changed or int(now // 60)}:{times.get(lane)}"
            notice = Notice("absent" if changed is None else "death", about, identity, {"staleMin": minutes})
            try:
                await self.channels.send(
                    lane, self.channels.renderer().message(notice, now, limits.template), notice.key
                )
            except Fault as fault:
                result, said = Result.FAILED, _NOT_SENT.format(why=fault.text)
            else:
                times[lane] = now
                self._remembered = {"version": 1, "heartbeat": changed, "lanes": times}
                with suppress(OSError):
                    write_atomically(self._alerted, json.dumps(self._remembered).encode())
        return self._report(result, said)

    def _recall(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._alerted.read_bytes()))
        except (OSError, ValueError, TypeError):
            return self._remembered

    def _recovered(self, said: Text) -> Result:
        self._remembered = {}
        with suppress(OSError):
            self._alerted.unlink()
        return self._report(Result.QUIET, said)

    async def _ping(self, url: str) -> None:
        if url and self.clock() - self._pinged_at >= _PING_SECONDS:
            self._pinged_at = self.clock()
            with suppress(Fault):  # The service at the other end is what notices.
                await self.channels.http.request("GET", url)

    def _is_wanted(self, started_as: str) -> bool:
        settings = self.channels.settings
        return settings.enabled and settings.watchdog.enabled and read_beat(self.file).watchdog == started_as

    def _report(self, result: Result, said: Text) -> Result:
        if said != self._said:
            self._said = said
            self.say(said)
        return result
