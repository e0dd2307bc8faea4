"""Key names, and the text that can be typed."""

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from handrail.core.language import Text
from handrail.desktop.screen.model import ScreenError

Chord = tuple[str, ...]
"""Keys in the order they go down. Each is a name in `KEYS` or one character."""


class Codes(NamedTuple):
    keysym: int
    virtual_key: int


KEYS = {
    "ctrl": Codes(0xFFE3, 0xA2),
    "shift": Codes(0xFFE1, 0xA0),
    "alt": Codes(0xFFE9, 0xA4),
    "super": Codes(0xFFEB, 0x5B),
    "enter": Codes(0xFF0D, 0x0D),
    "tab": Codes(0xFF09, 0x09),
    "space": Codes(0x0020, 0x20),
    "escape": Codes(0xFF1B, 0x1B),
    "backspace": Codes(0xFF08, 0x08),
    "delete": Codes(0xFFFF, 0x2E),
    "insert": Codes(0xFF63, 0x2D),
    "home": Codes(0xFF50, 0x24),
    "end": Codes(0xFF57, 0x23),
    "pageup": Codes(0xFF55, 0x21),
    "pagedown": Codes(0xFF56, 0x22),
    "left": Codes(0xFF51, 0x25),
    "up": Codes(0xFF52, 0x26),
    "right": Codes(0xFF53, 0x27),
    "down": Codes(0xFF54, 0x28),
    "menu": Codes(0xFF67, 0x5D),
    "pause": Codes(0xFF13, 0x13),
    "printscreen": Codes(0xFF61, 0x2C),
    "capslock": Codes(0xFFE5, 0x14),
    "numlock": Codes(0xFF7F, 0x90),
    "scrolllock": Codes(0xFF14, 0x91),
    "multiply": Codes(0xFFAA, 0x6A),
    "add": Codes(0xFFAB, 0x6B),
    "subtract": Codes(0xFFAD, 0x6D),
    "decimal": Codes(0xFFAE, 0x6E),
    "divide": Codes(0xFFAF, 0x6F),
    "numpadenter": Codes(0xFF8D, 0x0D),
    **{f"numpad{n}": Codes(0xFFB0 + n, 0x60 + n) for n in range(10)},
    **{f"f{n}": Codes(0xFFBD + n, 0x6F + n) for n in range(1, 25)},
}
MODIFIERS = ("ctrl", "shift", "alt", "super")
TYPED_AS_KEYS = {"\n": "enter", "\t": "tab"}

_SIGNS = (
    "exclam quotedbl numbersign dollar percent ampersand apostrophe parenleft parenright asterisk plus comma minus "
    "period slash"
)
_ALIASES = {
    **dict.fromkeys(("control", "ctl"), "ctrl"),
    **dict.fromkeys(("win", "windows", "meta", "cmd", "command"), "super"),
    **dict.fromkeys(("pgdn", "pgdown"), "pagedown"),
    **dict.fromkeys(("print", "prtsc"), "printscreen"),
    **dict.fromkeys(("apps", "contextmenu"), "menu"),
    **{f"arrow{way}": way for way in ("left", "up", "right", "down")},
    "prior": "pageup",
    "next": "pagedown",
    "option": "alt",
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "ins": "insert",
    "pgup": "pageup",
    "break": "pause",
    "spacebar": "space",
    **{name: chr(code) for code, name in enumerate(_SIGNS.split(), ord("!"))},
    **dict(zip("colon less greater question at".split(), ":<>?@", strict=True)),  # noqa: SIM905
    **dict(zip("asciicircum underscore braceleft bar braceright asciitilde".split(), "^_{|}~", strict=True)),  # noqa: SIM905
    "equal": "=",
    "backslash": "\\",
    "semicolon": ";",
    "grave": "`",
    "bracketleft": "[",
    "bracketright": "]",
}
_UNTYPABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

_BATCH = re.compile("[^\n\t]{0,63}.", re.DOTALL)

_MODIFIER_HELD = Text(
    "Someone is holding Ctrl, Alt, Shift or Super, so no more keys were sent.",
    "有人正按住 Ctrl、Alt、Shift 或 Super 键，因此未继续发送按键。",
)
_UNKNOWN = Text(
    "Unknown key {name}; nothing was sent. Give one key (enter, f3, a) or a chord (ctrl+shift+s); `plus` is the + key.",
    "未知按键 {name}，未发送任何输入。请给出单个按键（enter、f3、a）或组合键（ctrl+shift+s）；加号键写作 `plus`。",
)
_NOT_A_CHORD = Text(
    "{keys} is not a chord; nothing was sent. A chord is any of ctrl, shift, alt and super, once each, then one key.",
    "{keys} 不是组合键，未发送任何输入。组合键由不重复的 ctrl、shift、alt、super 加一个按键组成。",
)
_CONTROL = Text(
    "The text holds {code}, which is not a character that can be typed; nothing was sent.",
    "文本含有无法输入的字符 {code}，未发送任何输入。",
)


def parse_keys(keys: str) -> Chord:
    """`Control+Shift+S` gives `("ctrl", "shift", "s")`."""
    chord = tuple(_key(name.strip()) for name in re.split(r"\+(?!\s*$)", keys))
    if len(set(chord)) < len(chord) or not set(chord[:-1]) <= set(MODIFIERS):
        raise ScreenError("invalid-argument", _NOT_A_CHORD.format(keys=repr(keys[:80])))
    return chord


def _key(name: str) -> str:
    if len(name) == 1 and name.isprintable():
        return name.lower() if len(name.lower()) == 1 else name
    # X11 and browsers name a modifier's side, and put the keypad in front of a key's name.
    plain = re.sub("[ _]", "", name.lower())
    plain = re.sub("^(shift|control|ctrl|alt|meta|super|win)(l|r|left|right)$", r"\1", plain)
    if on_keypad := re.fullmatch("(?:kp|numpad)(.+)", plain):
        plain = f"numpad{on_keypad[1]}" if f"numpad{on_keypad[1]}" in KEYS else on_keypad[1]
    if plain not in KEYS and plain not in _ALIASES:
        raise ScreenError("invalid-argument", _UNKNOWN.format(name=repr(name[:40])))
    return _ALIASES.get(plain, plain)


def typable(text: str) -> str:
    """The text with one kind of line end. Other control characters would act as chords that nobody approved."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if found := _UNTYPABLE.search(text):
        raise ScreenError("invalid-argument", _CONTROL.format(code=f"U+{ord(found[0]):04X}"))
    return text


def batches(text: str) -> list[str]:
    """Short runs, between which a stop or a change of focus is noticed. Enter and Tab may move the focus."""
    return _BATCH.findall(text)


def await_free_modifiers(held: Callable[[], bool]) -> Iterator[int]:
    """A held Ctrl would turn text into commands."""
    deadline = time.monotonic() + 2
    while held():
        if time.monotonic() > deadline:
            raise ScreenError("interrupted", _MODIFIER_HELD)
        time.sleep(0.005)
        yield 0
