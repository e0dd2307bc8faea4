"""Keys by the foreground window's layout; text as Unicode, which no layout, Caps Lock or input method alters."""

import time
from collections.abc import Generator, Iterator

from handrail.core.language import Text
from handrail.desktop.screen.keys import KEYS, TYPED_AS_KEYS, Chord, await_free_modifiers, batches
from handrail.desktop.screen.model import ScreenError
from handrail.desktop.screen.provider import within
from handrail.desktop.screen.windows.api import Input, key_event, send, user32
from handrail.desktop.screen.windows.windows import catch_up, describe

CHARACTER_SECONDS = 0.025
"""Windows 11's Notepad garbles characters that come less than 20 ms apart, and nothing tells which programs do."""

_EXTENDED, _UP, _UNICODE = 1, 2, 4
_EXTENDED_KEYS = {*range(0x21, 0x29), 0x2C, 0x2D, 0x2E, 0x5B, 0x5D, 0x6F, 0x90}
"""Without the flag, the arrows and their neighbours are taken for the keypad's."""
_ANY_MODIFIER = (0x10, 0x11, 0x12, 0x5B, 0x5C)
_LEVEL_BITS = {"shift": 0x100, "ctrl": 0x200, "alt": 0x400}

_NOT_ON_LAYOUT = Text(
    "The keyboard layout has no key for {key}; nothing was sent. Type it as text instead.",
    "当前键盘布局中没有 {key} 对应的按键，未发送任何输入。请改用文本输入。",
)


def press(chord: Chord) -> Generator[int]:
    yield from await_free_modifiers(_modifier_held)
    send(*_tap(chord))
    yield 1


def write(text: str) -> Generator[int]:
    for batch in batches(text):
        for character in batch:
            yield from await_free_modifiers(_modifier_held)
            send(*_typed(character))
            yield 1
            time.sleep(CHARACTER_SECONDS)
        if window := describe(user32.GetForegroundWindow()):
            yield from within(1, catch_up(window))


def spelled(chord: Chord) -> tuple[list[str], int]:
    """The modifiers, with those that the layout needs to reach the last key, and that key's virtual code."""
    *modifiers, key = chord
    if key in KEYS:
        return modifiers, KEYS[key].virtual_key
    found = user32.VkKeyScanExW(key, _layout()) if ord(key) <= 0xFFFF else -1
    if found == -1:
        if not (key.isascii() and key.isalnum()):
            raise ScreenError("invalid-argument", _NOT_ON_LAYOUT.format(key=repr(key)))
        return modifiers, ord(key.upper())  # Ctrl+C on a Russian layout is still the key with that code.
    needed = [name for name, bit in _LEVEL_BITS.items() if found & bit and name not in modifiers]
    return modifiers + needed, found & 0xFF


def virtual_keys(chord: Chord) -> list[int]:
    modifiers, last = spelled(chord)
    return [*(KEYS[name].virtual_key for name in modifiers), last]


def switch(keys: list[int], down: bool) -> None:
    if keys:
        send(*(_key(key, 0 if down else _UP) for key in (keys if down else reversed(keys))))


def _tap(chord: Chord) -> list[Input]:
    keys = virtual_keys(chord)
    return [*(_key(key, 0) for key in keys), *(_key(key, _UP) for key in reversed(keys))]


def _typed(character: str) -> Iterator[Input]:
    if character in TYPED_AS_KEYS:
        yield from _tap((TYPED_AS_KEYS[character],))
    else:
        for unit in memoryview(character.encode("utf-16-le")).cast("H"):
            yield from (key_event(0, unit, _UNICODE), key_event(0, unit, _UNICODE | _UP))


def _key(key: int, flags: int) -> Input:
    """With its scan code, since games and Blender read that."""
    if key in _EXTENDED_KEYS:
        flags |= _EXTENDED
    return key_event(key, user32.MapVirtualKeyExW(key, 0, _layout()), flags)


def _layout() -> int:
    return int(user32.GetKeyboardLayout(user32.GetWindowThreadProcessId(user32.GetForegroundWindow(), None)) or 0)


def _modifier_held() -> bool:
    return any(user32.GetAsyncKeyState(key) < 0 for key in _ANY_MODIFIER)
