"""A connection to the X server."""

from typing import Any

from Xlib import display, error  # type: ignore[import-untyped]

Display = Any
FAULTS: tuple[type[Exception], ...] = (error.DisplayError, error.ConnectionClosedError, error.XError, OSError)


def connect(name: str | None = None) -> Display:
    connection = display.Display(name)
    connection.set_error_handler(lambda *_: None)  # Windows vanish at any moment; the default handler prints.
    return connection
