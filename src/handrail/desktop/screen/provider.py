"""What a platform has to supply. `Screen` builds every action from these, and calls them from one thread at a time."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, Protocol

from handrail.desktop.screen.keys import Chord
from handrail.desktop.screen.model import Arrangement, Button, Element, Point, Rect, Window

Pixels = bytes | bytearray | memoryview
"""Rows from the top, four bytes a pixel: blue, green, red and one unused."""
Held = dict[str, list[Any]]
"""The keys and buttons that are down and the keyboard's temporary changes, by kind. Only the provider reads them."""


class Listener(Protocol):
    """Watches for the hotkey on a thread of its own."""

    @property
    def running(self) -> bool: ...

    def close(self) -> None: ...


class Provider(Protocol):
    """What takes time is a generator, which yields every few milliseconds and may be closed at any yield."""

    name: str

    @property
    def faults(self) -> tuple[type[Exception], ...]:
        """What the platform raises when the screen is gone."""

    def monitors(self) -> list[Rect]:
        """The primary one first."""

    def pointer(self) -> Point: ...

    def grab(self, area: Rect) -> Pixels: ...

    def foreground(self) -> Window | None: ...

    def window_at(self, point: Point) -> Window | None: ...

    def activate(self, window: Window) -> None: ...

    def top_levels(self) -> list[Window]:
        """The windows that a taskbar or a switcher would show, and their dialogs, from front to back."""

    def arrange(self, window: Window, how: Arrangement) -> None:
        """Asks as the window's own buttons do, so an application can object to being closed."""

    def clipboard(self) -> str:
        """Empty if it holds no text."""

    def set_clipboard(self, text: str) -> None: ...

    def hold(self, chord: Chord, down: bool) -> None: ...

    def elements(self, window: Window, limit: int) -> list[Element]: ...

    def require_reachable(self, window: Window) -> None:
        """Raise if the system would silently drop input to this window."""

    def move(self, point: Point) -> None: ...

    def button(self, button: Button, down: bool) -> None: ...

    def wheel(self, dx: int, dy: int) -> None: ...

    def press(self, chord: Chord) -> Generator[int]:
        """No key is down at a yield."""

    def write(self, text: str) -> Generator[int]:
        """Yields how many more characters went out. No key is down at a yield."""

    def catch_up(self, window: Window) -> Generator[int]:
        """Ends when the window's application has dealt with the input so far."""

    def listen(self, chord: Chord, pressed: Callable[[], None]) -> Listener:
        """The listener outlives the provider."""

    def release(self, held: Held) -> None:
        """Undo what a provider that was killed had recorded with its `KeyRelease`."""

    def close(self) -> None: ...


def within(seconds: float, waiting: Generator[int]) -> Generator[int, None, bool]:
    """Wait, but no longer than this. Returns whether the wait came to its own end."""
    deadline = time.monotonic() + seconds
    with closing(waiting):
        for _ in waiting:
            if time.monotonic() > deadline:
                return False
            yield 0
    return True
