"""Each conversation's private desktop. It outlasts its grant and a stop, since it may hold unsaved work."""

import sys
import threading
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.desktop.screen import Environment, Picture, Screen, ScreenError, Timer

if TYPE_CHECKING:
    from handrail.desktop.screen.x11.private import PrivateDesktop

MOST_DESKTOPS = 4

_LINUX_ONLY = Text("A private desktop needs Linux.", "独立桌面需要 Linux。")
_TOO_MANY = Text(
    "{count} private desktops are open. The person can end one with `/desktop-hand close` in its conversation.",
    "已打开 {count} 个独立桌面。用户可在对应对话中运行 `/desktop-hand close` 关闭一个。",
)


def require_possible() -> None:
    system: str = sys.platform
    if system != "linux":
        raise ScreenError("provider-unavailable", _LINUX_ONLY)
    from handrail.desktop.screen.x11.private import require_programs

    require_programs()


@dataclass(slots=True)
class _Open:
    desktop: "PrivateDesktop"
    screen: Screen | None = None


class PrivateDesktops:
    def __init__(self, timer: Timer) -> None:
        self._timer = timer
        self._open: dict[str, _Open] = {}
        self._starting = threading.Lock()

    def name(self, session: Session) -> str | None:
        """That of its display, if the conversation has one."""
        return opened.desktop.env["DISPLAY"] if (opened := self._open.get(session.conversation)) else None

    def env(self, session: Session) -> Environment:
        return self._started(session).desktop.env

    def screen(self, session: Session) -> Screen:
        opened = self._started(session)
        screen = opened.screen = opened.screen or self._connect(opened)
        return screen

    def picture(self, session: Session) -> Picture | None:
        """For the person, on a connection of its own, so that it waits for no input and goes on during a stop."""
        if opened := self._open.get(session.conversation):
            with closing(self._connect(opened)) as screen:
                return screen.capture()
        return None

    def shut_down(self) -> None:
        for opened in list(self._open.values()):
            _disconnect(opened)

    def close(self, session: Session) -> bool:
        """Whether there was one."""
        return self._close(session.conversation)

    def close_all(self) -> None:
        for conversation in list(self._open):
            self._close(conversation)

    def _close(self, conversation: str) -> bool:
        if opened := self._open.pop(conversation, None):
            _disconnect(opened)
            opened.desktop.close()
        return opened is not None

    def _started(self, session: Session) -> _Open:
        from handrail.desktop.screen.x11.private import PrivateDesktop

        with self._starting:
            if (opened := self._open.get(session.conversation)) and opened.desktop.is_running:
                return opened
            self._close(session.conversation)
            if len(self._open) >= MOST_DESKTOPS:
                raise ScreenError("provider-unavailable", _TOO_MANY.format(count=len(self._open)))
            opened = self._open[session.conversation] = _Open(PrivateDesktop())
            return opened

    def _connect(self, opened: _Open) -> Screen:
        from handrail.desktop.screen.model import reporting
        from handrail.desktop.screen.x11.provider import X11

        with reporting(X11.faults):
            return Screen(X11(opened.desktop.env), self._timer)


def _disconnect(opened: _Open) -> None:
    screen, opened.screen = opened.screen, None
    if screen:
        screen.close()
