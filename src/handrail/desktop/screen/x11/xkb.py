"""The few requests of the X Keyboard Extension that typing needs. python-xlib has none of them."""

import struct
from typing import Any

from Xlib import X  # type: ignore[import-untyped]
from Xlib.protocol import rq  # type: ignore[import-untyped]

from handrail.desktop.screen.x11.connection import Display

# The server makes these two devices first, so their numbers are fixed.
_CORE_KEYBOARD, _XTEST_KEYBOARD = 3, 5
_KEYSYMS = 2
_TWO_LEVELS = 1
_KEY = struct.Struct("=4BBBH")
"""A type for each of four layouts, the number of layouts, the levels in each, and the number of keysyms that follow."""


def _request(minor: int, fields: list[Any], reply: list[Any] | None = None) -> Any:
    request = rq.Struct(rq.Card8("opcode"), rq.Opcode(minor), rq.RequestLength(), *fields)
    if reply is None:
        return type("Request", (rq.Request,), {"_request": request})
    answer = rq.Struct(rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(), *reply)
    return type("Request", (rq.ReplyRequest,), {"_request": request, "_reply": answer})


_UseExtension = _request(0, [rq.Card16("major"), rq.Card16("minor")], [rq.Pad(24)])
_GetState = _request(
    4,
    [rq.Card16("device"), rq.Pad(2)],
    [rq.Pad(1), rq.Card8("held"), rq.Pad(1), rq.Card8("locked"), rq.Pad(1), rq.Card8("group"), rq.Pad(18)],
)
_LatchLockState = _request(
    5, [rq.Card16("device"), rq.Card8("affect"), rq.Card8("locked"), rq.Bool("regroup"), rq.Card8("group"), rq.Pad(6)]
)
_GetMap = _request(
    8,
    [rq.Card16("device"), rq.Card16("parts"), rq.Pad(20)],
    [rq.Pad(9), rq.Card8("first"), rq.Pad(2), rq.Card8("count"), rq.Pad(19), rq.Binary("wire")],
)
_SetMap = _request(
    9,
    [
        *(rq.Card16("device"), rq.Card16("parts"), rq.Pad(2), rq.Card8("lowest"), rq.Card8("highest"), rq.Pad(2)),
        *(rq.Card8("first"), rq.Card8("count"), rq.Card16("symbols"), rq.Pad(18), rq.Binary("wire")),
    ],
)


class Xkb:
    def __init__(self, connection: Display) -> None:
        self._x = connection
        self._to = {"display": connection.display, "opcode": connection.query_extension("XKEYBOARD").major_opcode}
        _UseExtension(**self._to, major=1, minor=0)

    def held(self) -> int:
        """The mask of modifiers whose keys are down."""
        return int(_GetState(**self._to, device=_CORE_KEYBOARD).held)

    def locks(self) -> list[int]:
        """The mask of locked modifiers, and the active layout's number."""
        state = _GetState(**self._to, device=_CORE_KEYBOARD)
        return [state.locked, state.group]

    def lock(self, locked: int, group: int) -> None:
        _LatchLockState(**self._to, device=_CORE_KEYBOARD, affect=0xFF, locked=locked, regroup=True, group=group)

    def keymap(self) -> dict[int, list[int]]:
        """The keysyms of each keycode, those of the first layout's plain and shifted levels first."""
        found = {}
        for code, wire in self._keys().items():
            levels, symbols = _KEY.unpack_from(wire)[5], memoryview(wire)[_KEY.size :].cast("I").tolist()
            found[code] = [*symbols[:1], X.NoSymbol, *symbols[1:]] if levels == 1 else symbols
        return found

    def assign(self, pairs: dict[int, list[int]]) -> None:
        """Give each keycode a plain and a shifted keysym, or none, leaving the person's real keyboards alone.

        The core protocol takes a request for each keycode, and a window manager reloads its keymap after every one:
        for seconds on end, during which it delivers no click.
        """
        keys = self._keys()
        for code, pair in pairs.items():
            head = _KEY.pack(_TWO_LEVELS, 0, 0, 0, 1, 2, 2) if pair else bytes(_KEY.size)
            keys[code] = head + struct.pack(f"={len(pair)}I", *pair)
        codes = range(min(pairs), max(pairs) + 1)
        wire = b"".join(keys[code] for code in codes)
        span = {"first": codes[0], "count": len(codes), "symbols": (len(wire) - _KEY.size * len(codes)) // 4}
        # The core keyboard mirrors whichever device was used last. A stray release makes that XTEST's.
        self._x.xtest_fake_input(X.KeyRelease, min(keys))
        for device in (_XTEST_KEYBOARD, _CORE_KEYBOARD):
            _SetMap(**self._to, device=device, parts=_KEYSYMS, lowest=min(keys), highest=max(keys), wire=wire, **span)

    def _keys(self) -> dict[int, bytes]:
        reply = _GetMap(**self._to, device=_XTEST_KEYBOARD, parts=_KEYSYMS)
        keys, start = {}, 0
        for code in range(reply.first, reply.first + reply.count):
            end = start + _KEY.size + 4 * _KEY.unpack_from(reply.wire, start)[-1]
            keys[code], start = bytes(reply.wire[start:end]), end
        return keys
