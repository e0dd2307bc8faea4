"""Puts the Windows parts together, with the monitors and the mouse."""

import ctypes
from collections.abc import Callable, Generator
from ctypes.wintypes import POINT

from mss import MSS, ScreenShotError

from handrail.core.language import Text
from handrail.desktop.screen.key_release import KeyRelease
from handrail.desktop.screen.keys import Chord
from handrail.desktop.screen.model import Arrangement, Button, Element, Point, Rect, ScreenError, Window
from handrail.desktop.screen.provider import Held, Listener, Pixels
from handrail.desktop.screen.windows import automation, clipboard, keyboard, windows
from handrail.desktop.screen.windows.api import last_error, mouse_event, send, shcore, user32
from handrail.desktop.screen.windows.hotkey import Hotkey

_PER_MONITOR, _PER_MONITOR_V2 = 2, -4
_MOVE, _WHEEL, _SIDE_WHEEL, _ACROSS_DESKTOP = 0x1, 0x800, 0x1000, 0xC000
_BUTTON_DOWN = {"left": 0x2, "right": 0x8, "middle": 0x20}
"""The flag for each release is the next bit."""
_SWAPPED = {"left": "right", "right": "left", "middle": "middle"}
_NOTCH = 120
_BUTTONS_SWAPPED, _DESKTOP_BOUNDS = 23, (76, 77, 78, 79)
_TOP_LEVEL, _RESTORE = 2, 9

_SCALED = Text(
    "Windows scales this process's coordinates, so clicks would miss. "
    "Switch off the high DPI override in python.exe's compatibility settings.",
    "Windows 正在缩放本进程的坐标，点击会发生偏移。请在 python.exe 的兼容性设置中关闭高 DPI 替代。",
)


class Win32:
    name = "windows"
    faults = (OSError, ScreenShotError)

    def __init__(self) -> None:
        # Awareness can be declared only once, so the calls may fail; what counts is what is read back.
        if not user32.SetProcessDpiAwarenessContext(_PER_MONITOR_V2):
            shcore.SetProcessDpiAwareness(_PER_MONITOR)
        if user32.GetAwarenessFromDpiAwarenessContext(user32.GetThreadDpiAwarenessContext()) != _PER_MONITOR:
            raise ScreenError("provider-unavailable", _SCALED)
        self._key_release = KeyRelease(type(self))
        self._holding: list[int] = []

    def monitors(self) -> list[Rect]:
        with MSS() as grabber:
            found = sorted(grabber.monitors[1:], key=lambda monitor: not monitor["is_primary"])
        return [Rect(monitor["left"], monitor["top"], monitor["width"], monitor["height"]) for monitor in found]

    def pointer(self) -> Point:
        point = POINT()
        if not user32.GetCursorPos(ctypes.byref(point)):
            raise OSError(f"the desktop is locked or not this session's (error {last_error()})")
        return Point(point.x, point.y)

    def grab(self, area: Rect) -> Pixels:
        with MSS() as grabber:  # Its device context belongs to the thread that made it.
            return grabber.grab((area.x, area.y, area.x + area.width, area.y + area.height)).raw

    def foreground(self) -> Window | None:
        return windows.describe(user32.GetForegroundWindow())

    def window_at(self, point: Point) -> Window | None:
        return windows.describe(user32.GetAncestor(user32.WindowFromPoint(POINT(*point)), _TOP_LEVEL))

    def activate(self, window: Window) -> None:
        if user32.IsIconic(window.id):
            user32.ShowWindowAsync(window.id, _RESTORE)
        send(mouse_event(0))  # The process that gave the last input may choose the foreground.
        user32.SetForegroundWindow(window.id)

    def top_levels(self) -> list[Window]:
        return windows.top_levels()

    def arrange(self, window: Window, how: Arrangement) -> None:
        windows.arrange(window, how)

    def clipboard(self) -> str:
        return clipboard.read()

    def set_clipboard(self, text: str) -> None:
        clipboard.write(text)

    def hold(self, chord: Chord, down: bool) -> None:
        if down:
            self._holding = keyboard.virtual_keys(chord)
            self._key_release.record(keys=self._holding)
        keyboard.switch(self._holding, down)
        if not down:
            self._holding = []
            self._key_release.record(keys=[])

    def elements(self, window: Window, limit: int) -> list[Element]:
        return automation.elements(window, limit)

    def require_reachable(self, window: Window) -> None:
        windows.require_reachable(window)

    def move(self, point: Point) -> None:
        """The event, which applications need, counts in 65,536ths of the desktop, and may land a pixel off."""
        desktop = Rect(*map(user32.GetSystemMetrics, _DESKTOP_BOUNDS))
        dx = (2 * (point.x - desktop.x) + 1) * 0x8000 // desktop.width
        dy = (2 * (point.y - desktop.y) + 1) * 0x8000 // desktop.height
        send(mouse_event(_MOVE | _ACROSS_DESKTOP, dx, dy))
        if self.pointer() != point:
            user32.SetCursorPos(*point)

    def button(self, button: Button, down: bool) -> None:
        press = _BUTTON_DOWN[_SWAPPED[button] if user32.GetSystemMetrics(_BUTTONS_SWAPPED) else button]
        self._key_release.record(buttons=[press])
        send(mouse_event(press if down else press << 1))
        if not down:
            self._key_release.record(buttons=[])

    def wheel(self, dx: int, dy: int) -> None:
        vertical = [mouse_event(_WHEEL, data=-_NOTCH if dy > 0 else _NOTCH)] * abs(dy)
        sideways = [mouse_event(_SIDE_WHEEL, data=_NOTCH if dx > 0 else -_NOTCH)] * abs(dx)
        if dx or dy:
            send(*vertical, *sideways)

    def press(self, chord: Chord) -> Generator[int]:
        return keyboard.press(chord)

    def write(self, text: str) -> Generator[int]:
        return keyboard.write(text)

    def catch_up(self, window: Window) -> Generator[int]:
        return windows.catch_up(window)

    def listen(self, chord: Chord, pressed: Callable[[], None]) -> Listener:
        return Hotkey(chord, pressed)

    def release(self, held: Held) -> None:
        keyboard.switch(held.get("keys", []), False)
        for press in held.get("buttons", []):
            send(mouse_event(press << 1))

    def close(self) -> None:
        self._key_release.close()
