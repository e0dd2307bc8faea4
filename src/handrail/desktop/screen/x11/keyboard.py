"""Keys and text through XTEST, on whatever layout is live.

A character that the layout lacks is put on a spare keycode for a moment. An application looks a keycode up when it
reads the event, not when it was sent, so a spare keeps its meaning until the application has caught up.
"""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from Xlib import X  # type: ignore[import-untyped]

from handrail.core.language import Text
from handrail.desktop.screen.key_release import KeyRelease
from handrail.desktop.screen.keys import KEYS, TYPED_AS_KEYS, Chord, await_free_modifiers, batches
from handrail.desktop.screen.model import Environment, ScreenError, Window
from handrail.desktop.screen.provider import Held, within
from handrail.desktop.screen.x11 import input_method
from handrail.desktop.screen.x11.connection import FAULTS, Display, connect
from handrail.desktop.screen.x11.windows import Windows, until_idle
from handrail.desktop.screen.x11.xkb import Xkb

READ_TIMEOUT_SECONDS = 30

_REMAPS_AHEAD = 4  # Of the window manager, which reloads its keymap after each.
_REPEAT_MILLISECONDS = 2  # Blender drops a press that has the time stamp of the same key's release.
_NUM_LOCK = X.Mod2Mask
_KEYPAD = range(KEYS["decimal"].keysym, KEYS["numpad9"].keysym + 1)

_NOT_READING = Text(
    "The application is not reading its input, so the last characters may not arrive. Look before you go on.",
    "应用程序没有读取输入，最后的字符可能无法送达。请先查看屏幕再继续。",
)
_NO_SPARE = Text(
    "The keyboard layout lacks a needed character and has no spare key to put it on.",
    "当前键盘布局缺少所需字符，且没有空闲键位可供临时映射。",
)
_NOT_ON_LAYOUT = Text("Only a key of the keyboard layout can be held.", "只能按住当前键盘布局中存在的按键。")

_giving_back: dict[str, threading.Thread] = {}
"""By display. It outlives the provider, which a stop shuts down."""


class Place(NamedTuple):
    code: int
    shifted: bool


def keysym(key: str) -> int:
    """Of a key's name or a character."""
    key = TYPED_AS_KEYS.get(key, key)
    if key in KEYS:
        return KEYS[key].keysym
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)


class Keyboard:
    def __init__(self, connection: Display, windows: Windows, key_release: KeyRelease, env: Environment) -> None:
        self._env = env
        self._x, self._windows, self._key_release = connection, windows, key_release
        self._xkb = Xkb(connection)
        self._layout: dict[int, Place] = {}
        self._spares: list[int] = []
        self._borrowed: list[int] = []
        self._released = 0
        self._holding: list[int] = []
        self._reader: Window | None = None
        self._is_unread = False
        """Keys have gone out that depend on what is borrowed, and the application may not have read them."""
        self._method: input_method.InputMethod | None = None
        self._engine: str | None = None
        """The input method's, while it is switched off."""

    def press(self, chord: Chord) -> Generator[int]:
        yield from self._await_turn()
        symbols = [keysym(key) for key in chord]
        with self._live_layout(), self._locks_for(symbols[-1] if len(chord[-1]) == 1 or symbols[-1] in _KEYPAD else 0):
            places = yield from self._place(symbols)
            codes = [places[symbol].code for symbol in symbols]
            if places[symbols[-1]].shifted and "shift" not in chord and symbols[-1] not in _KEYPAD:
                codes.insert(-1, self._layout[keysym("shift")].code)
            if len(chord[-1]) == 1:
                self._bypass_method()
            self._tap([codes], is_chord=len(chord) > 1)
            yield 1
            if self._borrowed or self._engine:
                yield from self._await_reader(True)

    def write(self, text: str) -> Generator[int]:
        yield from self._await_turn()
        with self._live_layout(), self._locks_for(keysym("a")):
            shift = self._layout[keysym("shift")].code
            for number, passage in enumerate(self._passages(text), 1):
                if number % _REMAPS_AHEAD == 0:
                    yield from self._windows.await_manager()
                places = yield from self._place([keysym(character) for character in passage])
                for batch in batches(passage):
                    yield from await_free_modifiers(self._modifier_held)
                    self._bypass_method()
                    keys = [places[keysym(character)] for character in batch]
                    self._tap([[shift, code] if shifted else [code] for code, shifted in keys])
                    yield len(batch)
                    yield from self._await_reader(bool(self._borrowed or self._engine))

    def hold(self, chord: Chord, down: bool) -> None:
        if not down:
            list(self._windows.await_manager())
            self.release({"keys": self._holding[::-1]})
            self._holding = []
        else:
            self._read_layout()
            if not all(places := [self._layout.get(keysym(key)) for key in chord]):
                raise ScreenError("invalid-argument", _NOT_ON_LAYOUT)
            is_shifted = places[-1] and places[-1].shifted and len(chord[-1]) == 1 and "shift" not in chord
            shift = [self._layout[keysym("shift")]] if is_shifted else []
            self._holding = [place.code for place in (*shift, *places) if place]
        self._key_release.record(keys=self._holding)
        for code in self._holding:
            self._x.xtest_fake_input(X.KeyPress, code)
        self._x.sync()

    def release(self, held: Held) -> None:
        for code in held.get("keys", []):
            self._x.xtest_fake_input(X.KeyRelease, code)
        if borrowed := held.get("borrowed"):
            self._xkb.assign({code: [] for code in borrowed})
        if locks := held.get("locks"):
            self._xkb.lock(*locks)
        self._x.sync()
        for engine in held.get("engines", []):
            with input_method.running(self._env) as method:
                if method:
                    method.switch(engine)

    def _await_turn(self) -> Generator[int]:
        earlier = _giving_back.get(self._x.get_display_name())
        while earlier and earlier.is_alive():
            earlier.join(0.005)
            yield 0
        yield from await_free_modifiers(self._modifier_held)

    def _read_layout(self) -> None:
        keys = self._xkb.keymap()
        self._layout = {}
        for code, symbols in keys.items():
            for level, symbol in enumerate(symbols[:2]):
                self._layout.setdefault(symbol, Place(code, level == 1))
        # Keycode 8 stands for "no key" in several toolkits.
        self._spares = [code for code, symbols in keys.items() if code > 8 and not any(symbols)]

    @contextmanager
    def _live_layout(self) -> Iterator[None]:
        self._read_layout()
        try:
            with input_method.running(self._env) as self._method:
                yield
        finally:
            held: Held = {"borrowed": self._borrowed, "engines": [self._engine] if self._engine else []}
            self._borrowed, self._engine = [], None
            if self._is_unread:
                self._give_back_later(held)
            else:
                self.release(held)
            self._is_unread = False
            self._key_release.record(borrowed=[], engines=[])

    def _give_back_later(self, held: Held) -> None:
        """A stop must not wait for a slow application, nor take the meaning from keys that it has yet to read."""
        window, key_release = self._reader, self._key_release.another()
        key_release.record(**held)

        def give_back() -> None:
            with closing(key_release), suppress(*FAULTS), closing(connect(self._x.get_display_name())) as x:
                if window:
                    list(within(READ_TIMEOUT_SECONDS, Windows(x).catch_up(window)))
                Keyboard(x, Windows(x), key_release, self._env).release(held)
                key_release.record(borrowed=[], engines=[])

        thread = _giving_back[self._x.get_display_name()] = threading.Thread(target=give_back, daemon=True)
        thread.start()

    def _bypass_method(self) -> None:
        """Asked before each batch, since every field can have a state of its own."""
        if self._method and (engine := self._method.engine()):
            self._engine = engine
            self._key_release.record(engines=[engine])
            self._method.switch(None)

    @contextmanager
    def _locks_for(self, symbol: int) -> Iterator[None]:
        """For a character: Caps Lock off and the first layout. For the keypad: Num Lock on. Otherwise as they are."""
        before = self._xkb.locks()
        wanted = [before[0] & _NUM_LOCK | (_NUM_LOCK if symbol in _KEYPAD else 0), 0]
        if not symbol or wanted == before:
            yield
            return
        self._key_release.record(locks=before)
        self._xkb.lock(*wanted)
        try:
            yield
        finally:
            self.release({"locks": before})
            self._key_release.record(locks=[])

    def _passages(self, text: str) -> Iterator[str]:
        """The longest stretches whose characters all fit on the keyboard at once."""
        start, lacking = 0, set[str]()
        for index, character in enumerate(text):
            if keysym(character) not in self._layout:
                lacking.add(character)
                if len(lacking) > max(1, 2 * len(self._spares)):
                    yield text[start:index]
                    start, lacking = index, {character}
        yield text[start:]

    def _place(self, symbols: list[int]) -> Generator[int, None, dict[int, Place]]:
        """Where each symbol is, once those that the layout lacks are on spare keycodes, two to each."""
        lacking = [symbol for symbol in dict.fromkeys(symbols) if symbol not in self._layout]
        if len(lacking) > 2 * len(self._spares):
            raise ScreenError("provider-unavailable", _NO_SPARE)
        keys = (len(lacking) + 1) // 2
        pairs = dict(zip(self._spares, (lacking[at::keys] for at in range(keys)), strict=False))
        if pairs and not self._borrowed:
            yield from self._await_reader(True)  # An interrupted text may have left keys on the spares unread.
        if len(pairs) > len(self._borrowed):
            self._borrowed = list(pairs)
            self._key_release.record(borrowed=self._borrowed)
        if pairs:
            self._xkb.assign({code: [pair[0], pair[-1]] for code, pair in pairs.items()})
        places = dict(self._layout)
        for code, pair in pairs.items():
            places |= {symbol: Place(code, level == 1) for level, symbol in enumerate(pair)}
        return places

    def _tap(self, chords: list[list[int]], *, is_chord: bool = False) -> None:
        self._is_unread = bool(self._borrowed or self._engine)
        self._reader = self._windows.foreground() if self._is_unread else None
        self._key_release.record(keys=list({code for codes in chords for code in codes}))
        for codes in chords:
            for code in codes:
                self._x.xtest_fake_input(X.KeyPress, code, _REPEAT_MILLISECONDS if code == self._released else 0)
            self._x.xtest_fake_input(X.KeyRelease, codes[-1])
            if is_chord:  # A switcher must have taken the keyboard before it can see Alt come up.
                list(self._windows.await_manager())
            for code in reversed(codes[:-1]):
                self._x.xtest_fake_input(X.KeyRelease, code)
            self._released = codes[0]
        self._x.sync()
        self._key_release.record(keys=[])

    def _await_reader(self, needed: bool) -> Generator[int]:
        """Even where no keycode depends on it, waiting keeps the queue short, so that a stop takes effect at once."""
        if window := self._windows.foreground():
            caught_up = yield from within(READ_TIMEOUT_SECONDS if needed else 1, self._windows.catch_up(window))
            if needed and not caught_up:
                self._is_unread = False  # It has had its time.
                raise ScreenError("interrupted", _NOT_READING)
            if needed and self._method:  # The application has only handed the keys on, and will get them back.
                yield from within(1, until_idle(self._method.pid))
                yield from within(1, self._windows.catch_up(window))
        self._is_unread = False

    def _modifier_held(self) -> bool:
        """One that a program left down is released, and stays so. XTEST cannot release a real key."""
        if self._xkb.held():
            self.release({"keys": [code for codes in self._x.get_modifier_mapping() for code in codes if code]})
        return bool(self._xkb.held())
