"""The words of the screen. Coordinates are physical pixels of the virtual desktop, and may be negative."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from handrail.core.errors import UserError
from handrail.core.language import Text

Button = Literal["left", "right", "middle"]
Code = Literal["provider-unavailable", "invalid-argument", "out-of-bounds", "focus-changed", "not-found", "interrupted"]

Arrangement = Literal["raise", "restore", "minimize", "maximize", "close"]
Environment = Mapping[str, str]
"""What a program needs to find a desktop. The process's own leads to the person's."""

MAX_CHARACTERS = 200
MAX_VALUE = 4000
MAX_CLIPBOARD = 50_000

WAYLAND = Text(
    "This is a Wayland session, where a program can neither see nor drive other windows. "
    "Use a private desktop, or log in to an X11 (Xorg) session. The file tools still work.",
    "当前是 Wayland 会话，程序无法查看或操作其他窗口。请使用独立桌面，或登录 X11 (Xorg) 会话。文件工具仍可使用。",
)
_FAULT = Text("The screen cannot be reached: {error}", "无法访问屏幕：{error}")


class ScreenError(UserError):
    """Why something was not done, or not finished."""

    def __init__(self, code: Code, text: Text) -> None:
        super().__init__(text)
        self.code = code
        self.sent = 0
        """How many characters of a text had gone out."""


@contextmanager
def reporting(faults: tuple[type[Exception], ...]) -> Iterator[None]:
    try:
        yield
    except faults as error:
        raise ScreenError("provider-unavailable", _FAULT.format(error=error)) from error


class Point(NamedTuple):
    x: int
    y: int


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, rects: Iterable["Rect"]) -> "Rect":
        lefts, tops, rights, bottoms = zip(*((r.x, r.y, r.x + r.width, r.y + r.height) for r in rects), strict=True)
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @property
    def centre(self) -> Point:
        return Point(self.x + self.width // 2, self.y + self.height // 2)

    def holds(self, point: Point) -> bool:
        return self.x <= point.x < self.x + self.width and self.y <= point.y < self.y + self.height

    def overlap(self, other: "Rect") -> "Rect | None":
        x, y = max(self.x, other.x), max(self.y, other.y)
        width = min(self.x + self.width, other.x + other.width) - x
        height = min(self.y + self.height, other.y + other.height) - y
        return Rect(x, y, width, height) if width > 0 and height > 0 else None


@dataclass(frozen=True, slots=True)
class Window:
    """A top-level window."""

    id: int
    title: str | None
    """None if it cannot be read."""
    pid: int | None
    kind: str
    """The window class, such as `Mousepad` or `Chrome_WidgetWin_1`."""
    area: Rect
    is_minimized: bool = False

    @property
    def handle(self) -> str:
        """Its id, as the model reads and gives it."""
        return f"w{self.id:x}"


@dataclass(frozen=True, slots=True)
class Element:
    """A visible accessibility node."""

    id: str
    """The same for as long as the node lives."""
    role: str
    name: str
    area: Rect
    states: tuple[str, ...] = ()
    """Some of `focused`, `disabled`, `checked`, `selected`, `expanded`, `editable` and `password`."""
    value: str = ""
    """The start of its text, its number or its choice. A password is never read."""


def element_id(identity: object) -> str:
    return f"e{zlib.crc32(repr(identity).encode()):08x}"


def plain(name: str) -> str:
    """An element's name as one short line."""
    return " ".join(name[:MAX_CHARACTERS].split())
