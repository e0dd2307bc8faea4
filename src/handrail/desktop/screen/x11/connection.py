"""A connection to the X server, and the requests that python-xlib lacks."""

from typing import Any

from Xlib import display, error  # type: ignore[import-untyped]
from Xlib.protocol import rq  # type: ignore[import-untyped]

Display = Any
FAULTS: tuple[type[Exception], ...] = (error.DisplayError, error.ConnectionClosedError, error.XError, OSError)

_CORE_KEYBOARD = 0x100


def connect() -> Display:
    connection = display.Display()
    connection.set_error_handler(lambda *_: None)  # Windows vanish at any moment; the default handler prints.
    return connection


def _request(minor: int, fields: list[Any], reply: list[Any] | None = None) -> Any:
    head = [rq.Card8("opcode"), rq.Opcode(minor), rq.RequestLength()]
    if reply is None:
        return type("Request", (rq.Request,), {"_request": rq.Struct(*head, *fields)})
    answer = rq.Struct(rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(), *reply)
    return type("Request", (rq.ReplyRequest,), {"_request": rq.Struct(*head, *fields), "_reply": answer})


_UseExtension = _request(0, [rq.Card16("major"), rq.Card16("minor")], [rq.Pad(24)])
_GetState = _request(
    4,
    [rq.Card16("device"), rq.Pad(2)],
    [rq.Pad(1), rq.Card8("held"), rq.Pad(1), rq.Card8("locked"), rq.Pad(1), rq.Card8("group"), rq.Pad(18)],
)
_LatchLockState = _request(
    5, [rq.Card16("device"), rq.Card8("affect"), rq.Card8("locked"), rq.Bool("regroup"), rq.Card8("group"), rq.Pad(6)]
)


class Xkb:
    """Reads and sets Caps Lock, Num Lock and the active layout, without pressing their keys."""

    def __init__(self, connection: Display) -> None:
        self._to = {"display": connection.display, "opcode": connection.query_extension("XKEYBOARD").major_opcode}
        _UseExtension(**self._to, major=1, minor=0)

    def held(self) -> int:
        """The mask of modifiers whose keys are down."""
        return int(_GetState(**self._to, device=_CORE_KEYBOARD).held)

    def locks(self) -> list[int]:
        """The mask of locked modifiers, and the layout's number."""
        state = _GetState(**self._to, device=_CORE_KEYBOARD)
        return [state.locked, state.group]

    def lock(self, locked: int, group: int) -> None:
        _LatchLockState(**self._to, device=_CORE_KEYBOARD, affect=0xFF, locked=locked, regroup=True, group=group)


def keymap(connection: Display) -> dict[int, list[int]]:
    """The keysyms of each keycode, as they are now."""
    first, last = connection.display.info.min_keycode, connection.display.info.max_keycode
    return dict(enumerate(map(list, connection.get_keyboard_mapping(first, last - first + 1)), first))
