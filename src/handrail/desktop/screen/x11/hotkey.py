"""The hotkey, from XInput's raw events: a key grab is deaf while another client holds the keyboard."""

import select
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress

from Xlib import X  # type: ignore[import-untyped]
from Xlib.ext import ge, xinput  # type: ignore[import-untyped]

from handrail.core.language import Text
from handrail.desktop.screen.keys import MODIFIERS, Chord
from handrail.desktop.screen.model import ScreenError
from handrail.desktop.screen.x11.connection import FAULTS, connect
from handrail.desktop.screen.x11.keyboard import keysym

_NO_SUCH_KEY = Text(
    "The keyboard layout has no key for the hotkey {keys}.", "当前键盘布局中没有热键 {keys} 对应的按键。"
)


class Hotkey:
    def __init__(self, chord: Chord, pressed: Callable[[], None]) -> None:
        self._chord, self._pressed = chord, pressed
        self._x = connect()
        self._codes = self._find_codes()
        if not all(self._codes):
            self._x.close()
            raise ScreenError("provider-unavailable", _NO_SUCH_KEY.format(keys="+".join(chord)))
        # python-xlib asks for version 2.0, whose raw events a grab withholds.
        opcode = self._x.display.get_extension_major(xinput.extname)
        xinput.XIQueryVersion(display=self._x.display, opcode=opcode, major_version=2, minor_version=2)
        wanted = xinput.RawKeyPressMask | (xinput.RawKeyReleaseMask if len(chord) > 1 else 0)
        self._x.screen().root.xinput_select_events([(xinput.AllMasterDevices, wanted)])
        self._x.sync()
        self._waker, self._wakeup = socket.socketpair()
        self._thread = threading.Thread(target=self._watch, name="hotkey", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        self._waker.close()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _find_codes(self) -> list[set[int]]:
        """For each key of the chord, the keycodes that count. A modifier's right twin has the next keysym."""
        first, last = self._x.display.info.min_keycode, self._x.display.info.max_keycode
        keys = list(enumerate(self._x.get_keyboard_mapping(first, last - first + 1), first))
        twins = [{keysym(key), keysym(key) + (key in MODIFIERS)} for key in self._chord]
        return [{code for code, symbols in keys if wanted.intersection(symbols)} for wanted in twins]

    def _watch(self) -> None:
        down: set[int] = set()
        remapped = False
        with self._wakeup, suppress(*FAULTS):
            while self._x.pending_events() or self._wakeup not in select.select([self._x, self._wakeup], [], [])[0]:
                for event in [self._x.next_event() for _ in range(self._x.pending_events())]:
                    remapped |= event.type == X.MappingNotify
                    if event.type != ge.GenericEventCode:
                        continue
                    if remapped:
                        self._codes, remapped = self._find_codes(), False
                    (code,) = struct.unpack_from("=6xI", event.data)
                    if event.evtype == xinput.RawKeyRelease:
                        down.discard(code)
                    elif code in self._codes[-1] and all(codes & down for codes in self._codes[:-1]):
                        self._pressed()
                    elif any(code in codes for codes in self._codes[:-1]):
                        down.add(code)
            self._x.close()
