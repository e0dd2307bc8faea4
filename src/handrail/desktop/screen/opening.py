"""Chooses the platform's provider, or says why there is none."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing

from handrail.core.language import Text
from handrail.desktop.screen.actions import Screen
from handrail.desktop.screen.keys import Chord
from handrail.desktop.screen.model import WAYLAND, ScreenError, reporting
from handrail.desktop.screen.provider import Listener, Provider
from handrail.desktop.screen.timer import Timer

_OTHER_SYSTEM = Text(
    "The screen tools need Windows, or Linux with X11, and this is {system}. The file tools still work.",
    "屏幕工具需要 Windows 或使用 X11 的 Linux，而当前系统是 {system}。文件工具仍可使用。",
)
_NO_DISPLAY = Text(
    "There is no display: DISPLAY is not set. Use a private desktop, or start DSH from a desktop session. "
    "The file tools still work.",
    "没有可用的显示：未设置 DISPLAY。请使用独立桌面，或从桌面会话中启动 DSH。文件工具仍可使用。",
)


def why_unavailable() -> Text | None:
    """Why there can be no screen here, as far as that shows without connecting to one."""
    system: str = sys.platform
    if system != "linux":
        return None if system == "win32" else _OTHER_SYSTEM.format(system=system.replace("darwin", "macOS"))
    if os.environ.get("XDG_SESSION_TYPE") == "wayland" or os.environ.get("WAYLAND_DISPLAY"):
        return WAYLAND
    return None if os.environ.get("DISPLAY") else _NO_DISPLAY


def open_provider() -> Provider:
    if reason := why_unavailable():
        raise ScreenError("provider-unavailable", reason)
    if sys.platform == "win32":
        from handrail.desktop.screen.windows.provider import Win32 as Native
    else:
        from handrail.desktop.screen.x11.provider import X11 as Native

    with reporting(Native.faults):
        return Native()


def open_screen(timer: Timer = time) -> Screen:
    return Screen(open_provider(), timer)


def listen(chord: Chord, pressed: Callable[[], None]) -> Listener:
    """Watch for the hotkey without keeping a screen open. `pressed` is called on the listener's thread."""
    with closing(open_provider()) as provider, reporting(provider.faults):
        return provider.listen(chord, pressed)


def announce_reader(is_reading: bool) -> bool:
    """Tell applications whether a program reads their controls. Returns whether that changed anything.

    On Linux, Chromium, Electron and Firefox offer theirs only if this holds when they start.
    """
    if sys.platform != "linux" or why_unavailable():
        return False
    from handrail.desktop.screen.x11.atspi import switch

    return switch(os.environ, is_reading)


def console_pid(pid: int) -> int | None:
    """The process that draws this one's console, where that need not be among its ancestors."""
    if sys.platform != "win32":
        return None
    from handrail.desktop.screen.windows.console import owner_of

    return owner_of(pid)
