"""When a file was made, which a move within one disk leaves as it is."""

import os
import struct
import sys
from functools import cache
from typing import Any

_CURRENT_FOLDER, _NO_FOLLOW, _BIRTH = -100, 0x100, 0x800
_STATX = struct.Struct("I76xqI164x")
"""Of a `struct statx`, the mask and the birth time."""


def born(path: str) -> int | None:
    """In nanoseconds. None where the file system does not tell."""
    if sys.platform == "linux":
        return _by_statx(path)
    status = os.lstat(path)
    if seconds := getattr(status, "st_birthtime", None):
        return int(seconds * 1e9)
    return status.st_ctime_ns if sys.platform == "win32" else None


def _by_statx(path: str) -> int | None:
    import ctypes

    answer = ctypes.create_string_buffer(_STATX.size)
    if not (statx := _statx()) or statx(_CURRENT_FOLDER, os.fsencode(path), _NO_FOLLOW, _BIRTH, answer):
        return None
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return int(seconds * 10**9 + nanoseconds) if mask & _BIRTH else None


@cache
def _statx() -> Any:
    """Python has no call for it."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
