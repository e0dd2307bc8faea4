"""What Windows knows about a file and Python does not report: its change time, and who has it open."""

import ctypes
import os
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any

_ctypes: Any = ctypes  # Its Windows half is unknown to a type check on another system.
_kernel32 = _ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateFileW.argtypes = LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
_kernel32.CreateFileW.restype = HANDLE

_READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _OPEN_REPARSE_POINT = 0x80, 7, 3, 0x200000
_READ_DATA, _SHARE_WRITE, _SHARING_VIOLATION = 1, 2, 32
_ProcessInfo = DWORD * 167
"""An `RM_PROCESS_INFO`, which starts with the id."""
_INVALID_HANDLE = HANDLE(-1).value
_FILE_BASIC_INFO = 0
_BasicInfo = ctypes.c_int64 * 5
"""The times of creation, access, writing and change, in steps of 100 ns since 1601, and then the attributes."""
_YEAR_1970 = 116_444_736_000_000_000


def is_open_for_writing(file: str) -> bool:
    """Windows refuses to open a file whose sharing excludes what another handle already does."""
    opened = _kernel32.CreateFileW(file, _READ_DATA, _SHARE_ALL & ~_SHARE_WRITE, None, _OPEN_EXISTING, 0, None)
    if opened == _INVALID_HANDLE:
        return bool(_ctypes.get_last_error() == _SHARING_VIOLATION)
    _kernel32.CloseHandle(HANDLE(opened))
    return False


def users_of(file: str) -> list[int]:
    """The processes that have the file open, as far as the Restart Manager tells."""
    manager, session = _ctypes.WinDLL("rstrtmgr"), DWORD()
    if manager.RmStartSession(ctypes.byref(session), 0, ctypes.create_unicode_buffer(64)):
        return []
    found, needed, count, reasons = (_ProcessInfo * 16)(), DWORD(), DWORD(16), DWORD()
    failed = manager.RmRegisterResources(session, 1, (LPCWSTR * 1)(file), 0, None, 0, None) or manager.RmGetList(
        session, ctypes.byref(needed), ctypes.byref(count), found, ctypes.byref(reasons)
    )
    manager.RmEndSession(session)
    return [] if failed else [info[0] for info in found[: count.value] if info[0]]


def with_change_time(file: str, status: os.stat_result) -> os.stat_result:
    """The status with the change time as `st_ctime_ns`. On FAT, which keeps none, the time of creation stays."""
    opened = _kernel32.CreateFileW(file, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _OPEN_REPARSE_POINT, None)
    if opened == _INVALID_HANDLE:
        raise _ctypes.WinError(_ctypes.get_last_error())
    handle, info = HANDLE(opened), _BasicInfo()
    _kernel32.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, info, ctypes.sizeof(info))
    _kernel32.CloseHandle(handle)
    reduced: Any = status.__reduce__()
    fields, named = reduced[1]
    return os.stat_result(fields, named | {"st_ctime_ns": max((info[3] - _YEAR_1970) * 100, status.st_ctime_ns)})
