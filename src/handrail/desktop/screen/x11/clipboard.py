"""The clipboard. X11 stores nothing: its owner hands the text to each program that asks."""

import select
import threading
import time
from contextlib import closing, suppress
from typing import Any

from Xlib import X, Xatom  # type: ignore[import-untyped]
from Xlib.protocol.event import SelectionNotify  # type: ignore[import-untyped]

from handrail.core.language import Text
from handrail.desktop.screen.model import MAX_CLIPBOARD, ScreenError
from handrail.desktop.screen.x11.connection import FAULTS, Display, connect

_SECONDS = 20
_UNICODE = ("UTF8_STRING", "text/plain;charset=utf-8")

_SILENT = Text("The program that holds the clipboard does not answer.", "持有剪贴板的程序没有响应。")


def read(display: str) -> str:
    with closing(connect(display)) as x:
        window = x.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent, event_mask=X.PropertyChangeMask)
        place, deadline = x.get_atom("HANDRAIL_CLIPBOARD"), time.monotonic() + _SECONDS
        for target, encoding in ((x.get_atom(_UNICODE[0]), "utf-8"), (Xatom.STRING, "latin-1")):
            window.convert_selection(x.get_atom("CLIPBOARD"), target, place, X.CurrentTime)
            if _next(x, X.SelectionNotify, deadline).property != X.NONE:
                return _received(x, window, place, deadline).decode(encoding, "replace")
    return ""


def write(display: str, text: str) -> None:
    """It is served until something else is copied, or this process ends."""
    x = connect(display)
    window = x.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
    window.set_selection_owner(x.get_atom("CLIPBOARD"), X.CurrentTime)
    x.sync()
    threading.Thread(target=_serve, args=(x, text), name="clipboard", daemon=True).start()


def _received(x: Display, window: Any, place: int, deadline: float) -> bytes:
    """A long text comes in pieces, each once the last has been deleted. Its owner waits until all are taken."""
    first, data = window.get_full_property(place, X.AnyPropertyType), b""
    if first is None or first.property_type != x.get_atom("INCR"):
        return bytes(first.value) if first else b""
    while True:
        window.delete_property(place)
        while _next(x, X.PropertyNotify, deadline).state != X.PropertyNewValue:
            pass
        if not (piece := window.get_full_property(place, X.AnyPropertyType)) or not piece.value:
            window.delete_property(place)
            x.sync()
            return data
        data += bytes(piece.value) if len(data) <= 4 * MAX_CLIPBOARD else b""


def _next(x: Display, kind: int, deadline: float) -> Any:
    x.flush()
    while (left := deadline - time.monotonic()) > 0:
        if not x.pending_events():
            select.select([x], [], [], left)
        elif (event := x.next_event()).type == kind:
            return event
    raise ScreenError("not-found", _SILENT)


def _serve(x: Display, text: str) -> None:
    with suppress(*FAULTS), closing(x):
        forms = {x.get_atom(name): text.encode() for name in _UNICODE} | {
            Xatom.STRING: text.encode("latin-1", "replace")
        }
        targets = x.get_atom("TARGETS")
        while (event := x.next_event()).type != X.SelectionClear:
            if event.type != X.SelectionRequest:
                continue
            place = event.property or event.target
            if event.target == targets:
                event.requestor.change_property(place, Xatom.ATOM, 32, [targets, *forms])
            elif event.target in forms:
                event.requestor.change_property(place, event.target, 8, forms[event.target])
            else:
                place = X.NONE
            echoed = {key: getattr(event, key) for key in ("time", "requestor", "selection", "target")}
            event.requestor.send_event(SelectionNotify(property=place, **echoed))
            x.flush()
