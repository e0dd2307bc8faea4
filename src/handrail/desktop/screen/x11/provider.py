"""Puts the X11 parts together, with the monitors and the mouse."""

import os
from collections.abc import Callable, Generator
from contextlib import suppress

from jeepney import DBusErrorResponse  # type: ignore[import-untyped]
from mss import MSS, ScreenShotError
from Xlib import X  # type: ignore[import-untyped]

from handrail.core.language import Text
from handrail.desktop.screen.key_release import KeyRelease
from handrail.desktop.screen.keys import Chord
from handrail.desktop.screen.model import (
    WAYLAND,
    Arrangement,
    Button,
    Element,
    Environment,
    Point,
    Rect,
    ScreenError,
    Window,
)
from handrail.desktop.screen.provider import Held, Listener, Pixels
from handrail.desktop.screen.x11 import clipboard
from handrail.desktop.screen.x11.connection import FAULTS, connect
from handrail.desktop.screen.x11.hotkey import Hotkey
from handrail.desktop.screen.x11.keyboard import Keyboard
from handrail.desktop.screen.x11.windows import Windows

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_UP, _DOWN, _LEFT, _RIGHT = 4, 5, 6, 7
_EXTENSIONS = {"XTEST", "XKEYBOARD", "XInputExtension", "RANDR", "X-Resource"}

_LACKING = Text("The X server lacks the extensions {names}.", "X 服务器缺少扩展 {names}。")


class X11:
    name = "x11"
    faults = (*FAULTS, ScreenShotError, DBusErrorResponse)

    def __init__(self, env: Environment = os.environ) -> None:
        self._env = env
        self._x = connect(env.get("DISPLAY"))
        self._root = self._x.screen().root
        if flaw := self._flaw():
            self._x.close()
            raise ScreenError("provider-unavailable", flaw)
        self._key_release = KeyRelease(type(self), env)
        self._windows = Windows(self._x)
        self._keyboard = Keyboard(self._x, self._windows, self._key_release, env)
        self._grabber: tuple[Rect, MSS] | None = None

    def monitors(self) -> list[Rect]:
        found = sorted(self._root.xrandr_get_monitors().monitors, key=lambda monitor: not monitor.primary)
        whole = self._whole()
        areas = (whole.overlap(Rect(m.x, m.y, m.width_in_pixels, m.height_in_pixels)) for m in found)
        return [area for area in areas if area] or [whole]

    def pointer(self) -> Point:
        found = self._root.query_pointer()
        return Point(found.root_x, found.root_y)

    def grab(self, area: Rect) -> Pixels:
        whole = self._whole()
        if self._grabber and self._grabber[0] != whole:  # mss sizes its buffer once.
            self._grabber[1].close()
            self._grabber = None
        self._grabber = self._grabber or (whole, MSS(display=self._x.get_display_name()))
        return self._grabber[1].grab((area.x, area.y, area.x + area.width, area.y + area.height)).raw

    def foreground(self) -> Window | None:
        return self._windows.foreground()

    def window_at(self, point: Point) -> Window | None:
        return self._windows.at(point)

    def activate(self, window: Window) -> None:
        self._windows.activate(window)

    def top_levels(self) -> list[Window]:
        return self._windows.top_levels()

    def arrange(self, window: Window, how: Arrangement) -> None:
        self._windows.arrange(window, how)

    def clipboard(self) -> str:
        return clipboard.read(self._x.get_display_name())

    def set_clipboard(self, text: str) -> None:
        clipboard.write(self._x.get_display_name(), text)

    def hold(self, chord: Chord, down: bool) -> None:
        self._keyboard.hold(chord, down)

    def elements(self, window: Window, limit: int) -> list[Element]:
        from handrail.desktop.screen.x11.atspi import elements

        return elements(window, limit, self._env)

    def require_reachable(self, window: Window) -> None:
        """X11 delivers input to every window."""

    def move(self, point: Point) -> None:
        self._x.xtest_fake_input(X.MotionNotify, root=self._root, x=point.x, y=point.y)
        self._x.sync()

    def button(self, button: Button, down: bool) -> None:
        self._switch(self._physical(_BUTTONS[button]), down)
        if not down:  # So that the focus has moved before anyone asks where it is.
            list(self._windows.await_manager())

    def wheel(self, dx: int, dy: int) -> None:
        for notches, button in ((dy, _DOWN if dy > 0 else _UP), (dx, _RIGHT if dx > 0 else _LEFT)):
            for down in [True, False] * abs(notches):
                self._switch(self._physical(button), down)

    def press(self, chord: Chord) -> Generator[int]:
        return self._keyboard.press(chord)

    def write(self, text: str) -> Generator[int]:
        return self._keyboard.write(text)

    def catch_up(self, window: Window) -> Generator[int]:
        yield from self._windows.await_manager()
        yield from self._windows.catch_up(window)

    def listen(self, chord: Chord, pressed: Callable[[], None]) -> Listener:
        return Hotkey(chord, pressed)

    def release(self, held: Held) -> None:
        for button in held.get("buttons", []):
            self._x.xtest_fake_input(X.ButtonRelease, button)
        self._keyboard.release(held)

    def close(self) -> None:
        self._key_release.close()
        with suppress(*self.faults):
            if self._grabber:
                self._grabber[1].close()
        with suppress(*self.faults):
            self._x.close()

    def _flaw(self) -> Text | None:
        offered = set(self._x.list_extensions())
        if lacking := _EXTENSIONS - offered:
            return _LACKING.format(names=", ".join(sorted(lacking)))
        # Before version 23, Xwayland shows itself only in the names of its monitors.
        names = (self._x.get_atom_name(monitor.name) for monitor in self._root.xrandr_get_monitors().monitors)
        return WAYLAND if any(name.startswith("XWAYLAND") for name in (*offered, *names)) else None

    def _whole(self) -> Rect:
        size = self._root.get_geometry()
        return Rect(0, 0, size.width, size.height)

    def _physical(self, button: int) -> int:
        """A left-handed person may have swapped the buttons."""
        mapping = list(self._x.get_pointer_mapping())
        return mapping.index(button) + 1 if button in mapping else button

    def _switch(self, button: int, down: bool) -> None:
        self._key_release.record(buttons=[button])
        self._x.xtest_fake_input(X.ButtonPress if down else X.ButtonRelease, button)
        self._x.sync()
        if not down:
            self._key_release.record(buttons=[])
