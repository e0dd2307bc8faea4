"""The emergency stop's flag, which every process on this home obeys."""

import json
import logging
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import write_atomically
from handrail.desktop.disk.moving import discard
from handrail.desktop.refusals import Refusal

log = logging.getLogger(__name__)

FLAG = "emergency-stop.json"
VERSION = 1

Source = Literal["hotkey", "slash-command", "sidebar", "tool"]
"""Where a stop, or any other change to what is allowed, came from."""

SOURCES = {
    "hotkey": Text("hotkey", "急停键"),
    "slash-command": Text("slash-command", "斜杠命令"),
    "sidebar": Text("sidebar", "侧边栏"),
    "tool": Text("tool", "代理的工具"),
}

_DETAILS = Text("source: {source}, at {at}", "来源：{source}，时间：{at}")
_EXISTS = Text("{flag} exists", "{flag} 存在")
_HALTED = Text(
    "Desktop Hand operations are emergency-stopped ({details}). Stop here and tell the person; "
    "only they can go on, with `/desktop-hand resume`.",
    "操作已被用户中止。请停止并告知用户；只有用户可以用 `/desktop-hand resume` 恢复。",
)


class EmergencyStop:
    def __init__(self, flag: Path, clock: Clock) -> None:
        self._flag = flag
        self._clock = clock
        self._own: Text | None = None
        """A stop in this process holds even if the flag cannot be written, or something removes it."""

    def __bool__(self) -> bool:
        return self._own is not None or os.path.lexists(self._flag)

    @property
    def details(self) -> Text:
        try:
            flag = json.loads(self._flag.read_bytes())
            return _describe(str(flag["source"])[:50], str(flag["at"])[:50])
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return self._own or _EXISTS.format(flag=self._flag)

    def require_clear(self) -> None:
        if self:
            raise Refusal("halted", _HALTED.format(details=self.details))

    def set(self, source: Source, detail: str) -> None:
        at = iso(self._clock())
        self._own = _describe(source, at)
        log.warning("[desktop-hand] EMERGENCY STOP (%s)", source)
        flag = {"version": VERSION, "source": source, "detail": detail, "at": at, "pid": os.getpid()}
        try:
            write_atomically(self._flag, json.dumps(flag).encode())
        except OSError as error:
            log.warning("[desktop-hand] the stop holds for this process only: %s", error)

    def clear(self) -> None:
        discard(str(self._flag))
        self._own = None


def _describe(source: str, at: str) -> Text:
    with suppress(ValueError, OverflowError, OSError):  # Any program may have written the flag.
        at = f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M:%S}"
    return _DETAILS.format(source=SOURCES.get(source, source), at=at)
