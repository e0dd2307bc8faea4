"""Looking and acting, the same on every platform."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from handrail.core.language import Text
from handrail.desktop.screen.keys import Chord, typable
from handrail.desktop.screen.model import Arrangement, Button, Element, Point, Rect, ScreenError, Window, reporting
from handrail.desktop.screen.picture import Picture
from handrail.desktop.screen.provider import Listener, Provider
from handrail.desktop.screen.timer import Timer

Stop = Callable[[], bool]
"""Asked every few milliseconds during an action; true ends it with the code `interrupted`."""
Target = Callable[[Window | None], bool]
"""Asked about the window in front before each run of keys; false ends them with the code `focus-changed`."""

MAX_ELEMENTS = 500

_STEP_SECONDS = 0.01
_STILL_SECONDS = 0.1
_AFTER_TYPING_SECONDS = 0.4
"""A field checks its text once the typing pauses. GTK's file chooser drops an Enter or a click that comes sooner."""

_INTERRUPTED = Text("The input was interrupted.", "输入已被中断。")
_CLOSED = Text("The input provider was shut down.", "输入提供程序已关闭。")
_OFF_SCREEN = Text(
    "{place} is on no monitor. The monitors (x, y, width, height) are {monitors}.",
    "{place} 不在任何显示器上。各显示器 (x, y, 宽, 高) 为 {monitors}。",
)
_POINTER_HELD = Text(
    "The pointer did not reach {point}: a person or a program is holding it. Look again before you retry.",
    "指针未能到达 {point}：有人或程序正占用它。请先重新查看屏幕再重试。",
)
_FOCUS_MOVED = Text(
    "Another window or page came to the front, so the input stopped. Take a screenshot before you go on.",
    "另一个窗口或页面切换到了前台，输入已停止。请先截图再继续。",
)
_NOT_RAISED = Text(
    "The window did not come to the front. One of its dialogs may be waiting for an answer; look first.",
    "该窗口未能切换到前台。它的某个对话框可能正在等待答复，请先查看。",
)
_NO_ELEMENT = Text(
    "The foreground window shows no element {id}. List the elements again.",
    "前台窗口中没有可见元素 {id}。请重新列出元素。",
)
_AMBIGUOUS = Text(
    "{name} fits several. Give one of these ids: {choices}", "{name} 有多个匹配项。请给出以下 id 之一：{choices}"
)
_NO_WINDOW = Text(
    "No window is called {name}. These are open: {choices}", "没有名为 {name} 的窗口。已打开的窗口：{choices}"
)
_CAPTIONS = {
    "label",
    "static",
    "text",
    "heading",
    "section",
    "paragraph",
    "panel",
    "filler",
    "frame",
    "dialog",
    "image",
}


class Look(NamedTuple):
    picture: Picture
    changed: bool
    settled: bool
    """False if the application was still busy, or the picture still moving, when time ran out."""


def _never() -> bool:
    return False


def _anywhere(window: Window | None) -> bool:
    return True


def _normalised(name: str) -> str:
    return name.casefold().strip(" .…:：")


class Screen:
    """Every method blocks, may be called from any thread, and leaves no key or button down however it ends."""

    def __init__(self, provider: Provider, timer: Timer = time) -> None:
        self.timer = timer
        self.name = provider.name
        self._provider = provider
        self._lock = threading.RLock()
        self._closing = self._closed = False
        self._typed_at: float | None = None

    def monitors(self) -> list[Rect]:
        """The primary one first."""
        with self._exclusive() as provider:
            return provider.monitors()

    def pointer(self) -> Point:
        with self._exclusive() as provider:
            return provider.pointer()

    def foreground(self) -> Window | None:
        """The window that keys go to."""
        with self._exclusive() as provider:
            return provider.foreground()

    def window_at(self, point: Point) -> Window | None:
        """The window that a click there goes to. An untitled menu of the application in front counts as its window."""
        with self._exclusive() as provider:
            window, front = provider.window_at(self.require_visible(point)), provider.foreground()
            is_menu = window and front and not window.title and window.pid and window.pid == front.pid
            return front if is_menu else window

    def require_visible(self, point: Point) -> Point:
        if not any(monitor.holds(point) for monitor in self.monitors()):
            raise self._off_screen(point)
        return point

    def capture(self, area: Rect | None = None) -> Picture:
        """The whole desktop, or the part of the area that lies within it."""
        with self._exclusive() as provider:
            monitors = provider.monitors()
            parts = [part for monitor in monitors if (part := monitor.overlap(area or monitor))]
            if not parts:
                raise self._off_screen(area or ())
            shown = Rect.around(parts)
            return Picture(shown, provider.grab(shown))

    def elements(self) -> list[Element]:
        """Those of the foreground window, at most `MAX_ELEMENTS`."""
        with self._exclusive() as provider:
            window = provider.foreground()
            found, monitors = provider.elements(window, MAX_ELEMENTS) if window else [], provider.monitors()
            return [element for element in found if any(monitor.holds(element.area.centre) for monitor in monitors)]

    def elements_called(self, name: str) -> list[Element]:
        """By id, else by name. A control comes before the caption that shares its name."""
        elements = self.elements()
        named = [element for element in elements if _normalised(element.name) == _normalised(name) != ""]
        controls = [element for element in named if element.role not in _CAPTIONS or "editable" in element.states]
        return [element for element in elements if element.id == name] or controls or named

    def element(self, name: str) -> Element:
        """As it is now, wherever it has moved."""
        if not (found := self.elements_called(name)):
            raise ScreenError("not-found", _NO_ELEMENT.format(id=repr(name[:40])))
        if not all(element.area.holds(found[-1].area.centre) for element in found):
            choices = ", ".join(
                f"{element.id} {element.role} at {tuple(element.area.centre)}" for element in found[:30]
            )
            raise ScreenError("not-found", _AMBIGUOUS.format(name=repr(name[:40]), choices=choices))
        return found[-1]

    def windows(self) -> list[Window]:
        """From front to back."""
        with self._exclusive() as provider:
            return provider.top_levels()

    def windows_called(self, name: str) -> list[Window]:
        """By id, else by the whole title, else by a part of it, else by the application's name."""
        windows, wanted = self.windows(), name.casefold()
        tests: tuple[Callable[[Window], bool], ...] = (
            lambda window: name == window.handle,
            lambda window: wanted == (window.title or "").casefold(),
            lambda window: wanted in (window.title or "").casefold(),
            lambda window: wanted == window.kind.casefold(),
        )
        return next(filter(None, (list(filter(test, windows)) for test in tests)), [])

    def window(self, name: str) -> Window:
        if len(found := self.windows_called(name)) == 1:
            return found[0]
        choices = ", ".join(f"{window.handle} {window.title!r}" for window in (found or self.windows())[:30])
        raise ScreenError(
            "not-found", (_AMBIGUOUS if found else _NO_WINDOW).format(name=repr(name[:80]), choices=choices)
        )

    def arrange(self, window: Window, how: Arrangement, stop: Stop = _never) -> None:
        with self._exclusive(stop) as provider:
            provider.require_reachable(window)
            if how != "raise":
                provider.arrange(window, how)
            if how not in ("minimize", "close") and not self.activate(window, stop):
                raise ScreenError("focus-changed", _NOT_RAISED)

    def clipboard(self) -> str:
        with self._exclusive() as provider:
            return provider.clipboard()

    def set_clipboard(self, text: str, stop: Stop = _never) -> None:
        with self._exclusive(stop) as provider:
            provider.set_clipboard(text)

    def activate(self, window: Window, stop: Stop = _never, timeout: float = 3) -> bool:
        """Whether the window is in front afterwards."""
        with self._exclusive(stop) as provider:
            if not self._in_front(window):
                provider.activate(window)
            deadline = self.timer.monotonic() + timeout
            while not self._in_front(window) and self.timer.monotonic() < deadline:
                self._pause(_STEP_SECONDS, stop)
            return self._in_front(window)

    def move(self, point: Point, stop: Stop = _never) -> Point:
        with self._exclusive(stop) as provider:
            provider.move(self.require_visible(point))
            if provider.pointer() != point:
                raise ScreenError("focus-changed", _POINTER_HELD.format(point=tuple(point)))
            return point

    @contextmanager
    def holding(self, chord: Chord, stop: Stop = _never) -> Iterator[None]:
        """These keys are down during the block."""
        with self._exclusive(stop) as provider:
            try:
                if chord:
                    provider.hold(chord, True)
                yield
            finally:
                if chord:
                    provider.hold(chord, False)

    def hold(self, chord: Chord, seconds: float, stop: Stop = _never, target: Target = _anywhere) -> None:
        def held() -> Generator[int]:
            with self.holding(chord, stop):
                deadline = self.timer.monotonic() + seconds
                yield 1
                while self.timer.monotonic() < deadline and target(self._provider.foreground()):
                    self.timer.sleep(_STEP_SECONDS)
                    yield 0

        with self._exclusive(stop):
            self._send(held(), 1, stop, target)

    def click(self, point: Point, button: Button = "left", count: int = 1, stop: Stop = _never) -> None:
        with self._exclusive(stop):
            self._pause_after_typing(stop)
            self._point_at(point, stop)
            for _ in range(count):
                with self._holding_button(button):
                    pass

    def drag(
        self, start: Point, end: Point, button: Button = "left", seconds: float = 0.3, stop: Stop = _never
    ) -> None:
        with self._exclusive(stop) as provider:
            self.require_visible(end)
            self._point_at(start, stop)
            steps = max(4, round(seconds / _STEP_SECONDS))  # Toolkits take a single jump for a click.
            with self._holding_button(button):
                for step in range(1, steps + 1):
                    provider.move(Point(*(a + (b - a) * step // steps for a, b in zip(start, end, strict=True))))
                    self._pause(_STEP_SECONDS, stop)

    def scroll(self, point: Point, dx: int, dy: int, stop: Stop = _never) -> None:
        """In wheel notches; positive is right and down."""
        with self._exclusive(stop) as provider:
            self._point_at(point, stop)
            provider.wheel(dx, dy)

    def press(self, chord: Chord, stop: Stop = _never, target: Target = _anywhere) -> None:
        with self._exclusive(stop) as provider:
            if chord[-1].endswith("enter"):
                self._pause_after_typing(stop)
            try:
                self._send(provider.press(chord), 1, stop, target)
            except ScreenError as error:
                if not error.sent:  # A stop that comes after the keys have gone out does not undo them.
                    raise

    def type(self, text: str, stop: Stop = _never, target: Target = _anywhere) -> int:
        """How many characters were sent."""
        text = typable(text)
        with self._exclusive(stop) as provider:

            def written() -> Generator[int]:
                if body := text.removesuffix("\n"):
                    yield from provider.write(body)
                    self._typed_at = self.timer.monotonic()
                if body != text:
                    self._pause_after_typing(stop)
                    yield 0  # The window is checked again.
                    yield from provider.write("\n")

            self._send(written(), len(text), stop, target)
            return len(text)

    def settle(self, before: Picture, stop: Stop = _never, timeout: float = 15) -> Look:
        """Wait until the application has caught up and the area of `before` stands still."""
        with self._exclusive(stop):
            deadline = self.timer.monotonic() + timeout
            self._catch_up(deadline, stop)
            latest, settled = self.capture(before.area), False
            while not settled and self.timer.monotonic() < deadline:
                self._pause(_STILL_SECONDS, stop)
                caught_up = self._catch_up(deadline, stop)
                previous, latest = latest, self.capture(before.area)
                settled = caught_up and not latest.differs(previous)
            return Look(latest, latest.differs(before), settled)

    def listen(self, chord: Chord, pressed: Callable[[], None]) -> Listener:
        """Call `pressed`, on another thread, at each press. The listener outlives this screen."""
        with self._exclusive() as provider:
            return provider.listen(chord, pressed)

    def close(self) -> None:
        """Interrupt what another thread is doing, wait until it has let go, and shut the provider down."""
        self._closing = True
        with self._lock:
            if not self._closed:
                self._closed = True
                self._provider.close()

    @contextmanager
    def _exclusive(self, stop: Stop = _never) -> Iterator[Provider]:
        with self._lock, reporting(self._provider.faults):
            self.require_going(stop)
            yield self._provider

    def require_going(self, stop: Stop) -> None:
        if self._closing or stop():
            raise ScreenError("interrupted", _CLOSED if self._closed else _INTERRUPTED)

    def _pause(self, seconds: float, stop: Stop) -> None:
        for _ in range(round(seconds / _STEP_SECONDS)):
            self.timer.sleep(_STEP_SECONDS)
            self.require_going(stop)

    @contextmanager
    def _holding_button(self, button: Button) -> Iterator[None]:
        try:
            self._provider.button(button, True)
            yield
        finally:
            self._provider.button(button, False)

    def _point_at(self, point: Point, stop: Stop) -> None:
        if window := self.window_at(point):
            self._provider.require_reachable(window)
        self.move(point, stop)

    def _pause_after_typing(self, stop: Stop) -> None:
        typed_at, self._typed_at = self._typed_at, None
        if typed_at is not None and (left := typed_at + _AFTER_TYPING_SECONDS - self.timer.monotonic()) > 0:
            self._pause(left, stop)
            self._catch_up(self.timer.monotonic() + 15, stop)

    def _in_front(self, window: Window) -> bool:
        front = self._provider.foreground()
        return front is not None and front.id == window.id

    def _send(self, batches: Generator[int], total: int, stop: Stop, target: Target) -> None:
        if window := self._provider.foreground():
            self._provider.require_reachable(window)
        sent = 0
        with closing(batches):
            try:
                while True:
                    self.require_going(stop)
                    if sent < total and not target(self._provider.foreground()):
                        raise ScreenError("focus-changed", _FOCUS_MOVED)
                    if (count := next(batches, None)) is None:
                        return
                    sent += count
            except ScreenError as error:
                error.sent = sent
                raise

    def _catch_up(self, deadline: float, stop: Stop) -> bool:
        if window := self._provider.foreground():
            with closing(self._provider.catch_up(window)) as waiting:
                for _ in waiting:
                    self.require_going(stop)
                    if self.timer.monotonic() > deadline:
                        return False
        return True

    def _off_screen(self, place: tuple[int, ...]) -> ScreenError:
        monitors = ", ".join(str(tuple(monitor)) for monitor in self.monitors())
        return ScreenError("out-of-bounds", _OFF_SCREEN.format(place=tuple(place), monitors=monitors))
