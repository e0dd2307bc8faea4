"""Top-level windows: which is in front, which lies at a point, and whether its application has caught up."""

import itertools
import select
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from Xlib import X, error  # type: ignore[import-untyped]
from Xlib.ext.res import LocalClientPIDMask  # type: ignore[import-untyped]
from Xlib.protocol.event import ClientMessage  # type: ignore[import-untyped]

from handrail.desktop.screen.model import Arrangement, Point, Rect, Window
from handrail.desktop.screen.x11.connection import Display

_TICK_SECONDS = 0.005
_MANAGER_SECONDS = 5
_ICONIC = 3
_FROM_A_PAGER = 2  # Window managers obey a pager, where they would suspect an application of stealing the focus.


class Windows:
    def __init__(self, connection: Display) -> None:
        self._x = connection
        self._root = connection.screen().root
        self._pings = itertools.count(time.monotonic_ns() % 2**30)
        self._probe = self._root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)

    def foreground(self) -> Window | None:
        """Follows the input focus, which the window manager's own note of the active window can lag behind."""
        with suppress(error.BadWindow, error.BadDrawable):
            focus = self._x.get_input_focus().focus
            if focus in (X.PointerRoot, self._root):
                pointer = self._root.query_pointer()
                return self.at(Point(pointer.root_x, pointer.root_y))
            if focus != X.NONE and focus.id not in self._property(self._root, "_NET_SUPPORTING_WM_CHECK"):
                while not self._property(focus, "WM_STATE") and (parent := focus.query_tree().parent) != self._root:
                    focus = parent
                return self._describe(focus)
        return None

    def at(self, point: Point) -> Window | None:
        with suppress(error.BadWindow, error.BadDrawable):
            if frame := self._root.translate_coords(self._root, *point).child:
                return self._describe(next(self._clients(frame), frame))
        return None

    def activate(self, window: Window) -> None:
        target = self._x.create_resource_object("window", window.id)
        if self._property(self._root, "_NET_SUPPORTING_WM_CHECK"):
            self._request(target, "_NET_ACTIVE_WINDOW", _FROM_A_PAGER)
        else:
            target.configure(stack_mode=X.Above)
            target.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._x.sync()

    def top_levels(self) -> list[Window]:
        found = []
        furniture = {self._x.get_atom(f"_NET_WM_WINDOW_TYPE_{kind}") for kind in ("DESKTOP", "DOCK", "SPLASH")}
        for id in reversed(self._property(self._root, "_NET_CLIENT_LIST_STACKING")):
            window = self._x.create_resource_object("window", id)
            with suppress(error.BadWindow, error.BadDrawable):
                if furniture.isdisjoint(self._property(window, "_NET_WM_WINDOW_TYPE")):
                    is_minimized = self._property(window, "WM_STATE")[:1] == [_ICONIC]
                    found.append(replace(self._describe(window), is_minimized=is_minimized))
        return found

    def arrange(self, window: Window, how: Arrangement) -> None:
        target = self._x.create_resource_object("window", window.id)
        both_ways = [self._x.get_atom(f"_NET_WM_STATE_MAXIMIZED_{way}") for way in ("VERT", "HORZ")]
        if how == "close":
            self._request(target, "_NET_CLOSE_WINDOW", X.CurrentTime, _FROM_A_PAGER)
        elif how == "minimize":
            self._request(target, "WM_CHANGE_STATE", _ICONIC)
        elif how == "maximize" or not window.is_minimized:
            self._request(target, "_NET_WM_STATE", int(how == "maximize"), *both_ways, _FROM_A_PAGER)
        list(self.await_manager())

    def await_manager(self) -> Generator[int]:
        """Clicks pass through the window manager, and so does a request to resize a window, even a hidden one."""
        width = next(self._pings) % 1000 + 1
        self._probe.configure(width=width)
        deadline = time.monotonic() + _MANAGER_SECONDS
        while self._probe.get_geometry().width != width and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS / 5)
            yield 0

    def catch_up(self, window: Window) -> Generator[int]:
        target = self._x.create_resource_object("window", window.id)
        with suppress(error.BadWindow):
            if self._x.get_atom("_NET_WM_PING") in self._property(target, "WM_PROTOCOLS"):
                yield from self._ping(target)
            else:
                yield from until_idle(window.pid)

    def _ping(self, target: Any) -> Iterator[int]:
        """An application takes its events in order, so its answer comes after it has read every earlier key."""
        words = [self._x.get_atom("_NET_WM_PING"), next(self._pings), target.id]
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)  # Qt uses the latter.
        try:
            target.send_event(self._message(target, "WM_PROTOCOLS", *words))
            while True:
                target.get_attributes()  # Raises once the window is gone.
                if not self._x.pending_events():
                    select.select([self._x], [], [], _TICK_SECONDS)
                events = [self._x.next_event() for _ in range(self._x.pending_events())]
                if any(event.type == X.ClientMessage and list(event.data[1][:3]) == words for event in events):
                    return
                yield 0
        finally:
            self._root.change_attributes(event_mask=X.NoEventMask)
            self._x.flush()

    def _clients(self, window: Any) -> Iterator[Any]:
        """The applications' windows within a window manager's frame."""
        if self._property(window, "WM_STATE"):
            yield window
        else:
            for child in reversed(window.query_tree().children):
                yield from self._clients(child)

    def _describe(self, window: Any) -> Window:
        size, corner = window.get_geometry(), self._root.translate_coords(window, 0, 0)
        names = (self._text(window, "WM_CLASS") or "").rstrip("\0").split("\0")
        title = self._text(window, "_NET_WM_NAME") or self._text(window, "WM_NAME")
        return Window(window.id, title, self._pid(window), names[-1], Rect(corner.x, corner.y, size.width, size.height))

    def _pid(self, window: Any) -> int | None:
        """The server's word, since a sandboxed application knows its own process by another number."""
        owners = self._x.res_query_client_ids([{"client": window.id, "mask": LocalClientPIDMask}]).ids
        return next((int(pid) for owner in owners for pid in owner.value), None)

    def _text(self, window: Any, name: str) -> str | None:
        found = window.get_property(self._x.get_atom(name), X.AnyPropertyType, 0, 1024)
        if not found or found.format != 8:
            return None
        encoding = {self._x.get_atom("UTF8_STRING"): "utf-8", self._x.get_atom("STRING"): "latin-1"}
        return (
            bytes(found.value).decode(encoding[found.property_type], "replace")
            if found.property_type in encoding
            else None
        )

    def _property(self, window: Any, name: str) -> list[int]:
        found = window.get_property(self._x.get_atom(name), X.AnyPropertyType, 0, 1024)
        return list(found.value) if found else []

    def _request(self, window: Any, kind: str, *words: int) -> None:
        """To the window manager."""
        mask = X.SubstructureRedirectMask | X.SubstructureNotifyMask
        self._root.send_event(self._message(window, kind, *words), mask)

    def _message(self, window: Any, kind: str, *words: int) -> Any:
        return ClientMessage(window=window, client_type=self._x.get_atom(kind), data=(32, [*words, 0, 0, 0, 0][:5]))


def until_idle(pid: int | None) -> Generator[int]:
    """Goes by thread states: processor time also stands still for a busy process that is waiting for a core.

    Some applications, Blender for one, wake every few milliseconds to poll, so not every sample need be quiet.
    """
    quiet = deque([False] * 12, maxlen=12)
    while not (quiet[-1] and sum(quiet) >= 9):
        time.sleep(_TICK_SECONDS)
        quiet.append(not any(map(_is_working, Path(f"/proc/{pid}/task").glob("*/stat"))))
        yield 0


def _is_working(thread: Path) -> bool:
    with suppress(OSError):
        return thread.read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D", b"T")
    return False
