"""Top-level windows: what they are, whether input reaches them, and whether their application has caught up."""

import os
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from ctypes import byref, c_uint64, c_void_p, create_unicode_buffer, sizeof
from ctypes.wintypes import DWORD, HANDLE, RECT
from dataclasses import replace

from handrail.core.language import Text
from handrail.desktop.screen.model import Arrangement, Rect, ScreenError, Window
from handrail.desktop.screen.provider import within
from handrail.desktop.screen.windows.api import WindowCallback, advapi32, dwmapi, kernel32, user32

_PROCESS_QUERY_LIMITED, _THREAD_QUERY_LIMITED, _TOKEN_QUERY = 0x1000, 0x800, 8
_TOKEN_INTEGRITY_LEVEL = 25
_HIGH_INTEGRITY = 0x3000
_WM_NULL, _WM_SYSCOMMAND = 0, 0x112
_COMMANDS = {"minimize": 0xF020, "maximize": 0xF030, "close": 0xF060, "restore": 0xF120}
_EXTENDED_STYLE, _TOOL_WINDOW, _CLOAKED = -20, 0x80, 14

_ELEVATED = Text(
    "The window {title} runs with higher privileges than DSH, so Windows would silently drop the input. "
    "Ask the person to do this step, or to start that program without administrator rights.",
    "窗口 {title} 的权限高于 DSH，Windows 会静默丢弃发给它的输入。请让用户完成这一步，或以非管理员身份启动该程序。",
)


def describe(handle: int | None) -> Window | None:
    pid, box = DWORD(), RECT()
    if not handle or not user32.GetWindowThreadProcessId(handle, byref(pid)):
        return None
    title, kind = create_unicode_buffer(1024), create_unicode_buffer(257)
    user32.GetWindowTextW(handle, title, len(title))
    user32.GetClassNameW(handle, kind, len(kind))
    user32.GetWindowRect(handle, byref(box))
    area = Rect(box.left, box.top, box.right - box.left, box.bottom - box.top)
    return Window(handle, title.value.encode(errors="replace").decode() or None, pid.value, kind.value, area)


def top_levels() -> list[Window]:
    handles: list[int] = []

    def note(handle: int, _: int) -> bool:
        handles.append(handle)
        return True

    user32.EnumWindows(WindowCallback(note), 0)
    described = filter(None, map(describe, filter(_is_listed, handles)))
    return [replace(window, is_minimized=bool(user32.IsIconic(window.id))) for window in described if window.title]


def arrange(window: Window, how: Arrangement) -> None:
    user32.PostMessageW(window.id, _WM_SYSCOMMAND, _COMMANDS[how], 0)
    list(within(5, catch_up(window)))


def _is_listed(handle: int) -> bool:
    """A store application that is suspended keeps a window that counts as visible, but is cloaked."""
    if not user32.IsWindowVisible(handle) or user32.GetWindowLongW(handle, _EXTENDED_STYLE) & _TOOL_WINDOW:
        return False
    dwmapi.DwmGetWindowAttribute(handle, _CLOAKED, byref(cloaked := DWORD()), sizeof(DWORD))
    return not cloaked.value


def require_reachable(window: Window) -> None:
    """A process whose token cannot be read counts as elevated."""
    if (integrity(window.pid or 0) or _HIGH_INTEGRITY) > (integrity(os.getpid()) or 0):
        raise ScreenError("provider-unavailable", _ELEVATED.format(title=repr(window.title or window.kind)))


def integrity(pid: int) -> int | None:
    token, label = HANDLE(), (c_void_p * 16)()  # A pointer to the level's identifier, with room for it behind.
    with _owned(kernel32.OpenProcess(_PROCESS_QUERY_LIMITED, False, pid)) as process:
        if not process or not advapi32.OpenProcessToken(process, _TOKEN_QUERY, byref(token)):
            return None
    with _owned(token.value):
        if not advapi32.GetTokenInformation(token, _TOKEN_INTEGRITY_LEVEL, label, sizeof(label), byref(DWORD())):
            return None
    return int(advapi32.GetSidSubAuthority(label[0], advapi32.GetSidSubAuthorityCount(label[0])[0] - 1)[0])


def catch_up(window: Window) -> Generator[int]:
    """A sent message overtakes queued input, so besides answering one, the window's thread must be mostly idle."""
    samples: deque[tuple[float, float]] = deque(maxlen=8)
    thread_id = user32.GetWindowThreadProcessId(window.id, None)
    with _owned(kernel32.OpenThread(_THREAD_QUERY_LIMITED, False, thread_id)) as thread:
        while user32.IsWindow(window.id):
            if not user32.SendMessageTimeoutW(window.id, _WM_NULL, 0, 0, 0, 20, None):
                samples.clear()
            samples.append((time.perf_counter(), _seconds_worked(thread)))
            passed, worked = (now - then for now, then in zip(samples[-1], samples[0], strict=True))
            if len(samples) == samples.maxlen and worked < passed / 3:
                return
            time.sleep(0.007)
            yield 0


def _seconds_worked(thread: int | None) -> float:
    times = [c_uint64() for _ in ("created", "ended", "kernel", "user")]
    kernel32.GetThreadTimes(thread, *map(byref, times))
    return (times[2].value + times[3].value) / 1e7


@contextmanager
def _owned(handle: int | None) -> Iterator[int | None]:
    try:
        yield handle
    finally:
        if handle:
            kernel32.CloseHandle(handle)
