"""A provider with no screen behind it. Use it as `Screen(Fake())`, then read and change its attributes."""

import math
import time
from dataclasses import dataclass, field, replace

from handrail.desktop.screen import Element, Point, Rect, Window

EDITOR = Window(1, "notes.txt - Editor", 100, "Editor", Rect(100, 100, 600, 400))


class FakeTimer:
    """Its time passes only when something sleeps on it, and then at once."""

    def __init__(self):
        self.now, self._due, self._action = 0.0, math.inf, None

    def after(self, seconds, action):
        self._due, self._action = self.now + seconds, action

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self.now >= self._due:
            self._due = math.inf
            self._action()


@dataclass
class FakeListener:
    chord: tuple
    pressed: object
    running: bool = True

    def close(self):
        self.running = False


@dataclass
class Fake:
    name = "fake"
    faults = (ConnectionError,)

    screens: list = field(default_factory=lambda: [Rect(0, 0, 800, 600), Rect(-400, -100, 400, 300)])
    windows: list = field(default_factory=lambda: [EDITOR])
    """From front to back."""
    nodes: list = field(default_factory=lambda: [Element("e1", "text", "", Rect(110, 140, 580, 340), ("editable",))])
    at: Point = field(default_factory=lambda: Point(0, 0))
    events: list = field(default_factory=list)
    """("move", point), ("down" or "up", button, point), ("wheel", dx, dy), ("press", chord), ("write", character)."""
    patches: list = field(default_factory=list)
    typed: str = ""
    copied: str = ""
    held: set = field(default_factory=set)
    listeners: list = field(default_factory=list)
    busy: bool = False
    """While true, the application never catches up."""
    timer: object = time
    focus_stuck: bool = False
    after_event: object = None
    """Called with each event."""

    def monitors(self):
        return list(self.screens)

    def pointer(self):
        return self.at

    def grab(self, area):
        """A flat grey, which changes with all input but moves, under the white patches."""
        shade = sum(event[0] != "move" for event in self.events) % 200
        pixels = bytearray([shade]) * (area.width * area.height * 4)
        for x, y, width, height in filter(None, map(area.overlap, self.patches)):
            for row in range(y - area.y, y - area.y + height):
                start = (row * area.width + x - area.x) * 4
                pixels[start : start + width * 4] = b"\xff" * width * 4
        return pixels

    def foreground(self):
        return self.windows[0] if self.windows else None

    def window_at(self, point):
        return next((window for window in self.windows if window.area.holds(point)), None)

    def activate(self, window):
        if not self.focus_stuck:
            self.windows.sort(key=lambda other: other.id != window.id)

    def top_levels(self):
        return list(self.windows)

    def arrange(self, window, how):
        others = [other for other in self.windows if other.id != window.id]
        changed = replace(window, is_minimized=how == "minimize")
        self.windows = others if how == "close" else [*others, changed] if how == "minimize" else [changed, *others]
        self._record("arrange", window.id, how)

    def clipboard(self):
        return self.copied

    def set_clipboard(self, text):
        self.copied = text

    def hold(self, chord, down):
        (self.held.update if down else self.held.difference_update)(chord)
        self._record("hold" if down else "let go", chord)

    def elements(self, window, limit):
        return self.nodes[:limit]

    def require_reachable(self, window):
        pass

    def move(self, point):
        self.at = point
        self._record("move", point)

    def button(self, button, down):
        (self.held.add if down else self.held.discard)(button)
        if down and (window := self.window_at(self.at)):
            self.activate(window)
        self._record("down" if down else "up", button, self.at)

    def wheel(self, dx, dy):
        self._record("wheel", dx, dy)

    def press(self, chord):
        self._record("press", chord)
        for listener in list(self.listeners):
            if listener.running and listener.chord == chord:
                listener.pressed()
        yield 1

    def write(self, text):
        for character in text:
            self.typed += character
            self._record("write", character)
            yield 1

    def catch_up(self, window):
        while self.busy:
            self.timer.sleep(0.002)
            yield 0

    def listen(self, chord, pressed):
        self.listeners.append(FakeListener(chord, pressed))
        return self.listeners[-1]

    def close(self):
        pass

    def _record(self, *event):
        self.events.append(event)
        if self.after_event:
            self.after_event(event)
