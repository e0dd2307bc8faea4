"""The clipboard's text."""

import ctypes
import time
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.core.language import Text
from handrail.desktop.screen.model import ScreenError
from handrail.desktop.screen.windows.api import kernel32, last_error, user32

_UNICODE_TEXT, _MOVEABLE, _MESSAGE_ONLY = 13, 2, -3
_SECONDS = 5

_BUSY = Text("The clipboard cannot be used now (error {code}).", "剪贴板当前无法使用（错误 {code}）。")


def read() -> str:
    with _opened():
        if not (memory := user32.GetClipboardData(_UNICODE_TEXT)):
            return ""
        with _locked(memory) as address:
            data = ctypes.string_at(address, kernel32.GlobalSize(memory))
    return data.decode("utf-16-le", "replace").partition("\0")[0].replace("\r\n", "\n")


def write(text: str) -> None:
    data = (text.replace("\r\n", "\n").replace("\n", "\r\n") + "\0").encode("utf-16-le")
    with _opened():
        with _locked(memory := kernel32.GlobalAlloc(_MOVEABLE, len(data))) as address:
            ctypes.memmove(address, data, len(data))
        if not (user32.EmptyClipboard() and user32.SetClipboardData(_UNICODE_TEXT, memory)):
            kernel32.GlobalFree(memory)
            raise ScreenError("not-found", _BUSY.format(code=last_error()))


@contextmanager
def _opened() -> Iterator[None]:
    """One program has it at a time, and only one with a window may write."""
    window = user32.CreateWindowExW(0, "STATIC", None, 0, 0, 0, 0, 0, _MESSAGE_ONLY, None, None, None)
    deadline = time.monotonic() + _SECONDS
    try:
        while not user32.OpenClipboard(window):
            if time.monotonic() > deadline:
                raise ScreenError("not-found", _BUSY.format(code=last_error()))
            time.sleep(0.01)
        yield
    finally:
        user32.CloseClipboard()
        user32.DestroyWindow(window)


@contextmanager
def _locked(memory: int) -> Iterator[int]:
    if not (address := kernel32.GlobalLock(memory)):
        raise ScreenError("not-found", _BUSY.format(code=last_error()))
    try:
        yield address
    finally:
        kernel32.GlobalUnlock(memory)
