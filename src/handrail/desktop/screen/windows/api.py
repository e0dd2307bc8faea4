"""The Win32 functions and structures in use. Handles are 64 bits wide, so each function that takes one is declared."""

import ctypes
from ctypes import POINTER, Structure, Union, c_int, c_short, c_size_t, c_ssize_t, c_ubyte
from ctypes.wintypes import BOOL, DWORD, HANDLE, HWND, LONG, LPCWSTR, LPVOID, POINT, UINT, WCHAR, WORD
from typing import Any

from handrail.core.language import Text
from handrail.desktop.screen.model import ScreenError

_ctypes: Any = ctypes  # Its Windows half is unknown to a type check on another system.
last_error = _ctypes.get_last_error
WindowCallback = _ctypes.WINFUNCTYPE(BOOL, HWND, c_ssize_t)
user32, kernel32, advapi32, shcore, shlwapi, dwmapi = (
    _ctypes.WinDLL(name, use_last_error=True)
    for name in ("user32", "kernel32", "advapi32", "shcore", "shlwapi", "dwmapi")
)

_SIGNATURES: tuple[tuple[Any, ...], ...] = (
    (advapi32.GetSidSubAuthority, POINTER(DWORD), LPVOID, DWORD),
    (advapi32.GetSidSubAuthorityCount, POINTER(c_ubyte), LPVOID),
    (advapi32.GetTokenInformation, BOOL, HANDLE, c_int, LPVOID, DWORD, LPVOID),
    (advapi32.OpenProcessToken, BOOL, HANDLE, DWORD, LPVOID),
    (kernel32.CloseHandle, BOOL, HANDLE),
    (kernel32.GetThreadTimes, BOOL, HANDLE, LPVOID, LPVOID, LPVOID, LPVOID),
    (kernel32.OpenProcess, HANDLE, DWORD, BOOL, DWORD),
    (kernel32.OpenThread, HANDLE, DWORD, BOOL, DWORD),
    (kernel32.GetConsoleWindow, HWND),
    (kernel32.GlobalAlloc, HANDLE, UINT, c_size_t),
    (kernel32.GlobalFree, HANDLE, HANDLE),
    (kernel32.GlobalLock, LPVOID, HANDLE),
    (kernel32.GlobalSize, c_size_t, HANDLE),
    (kernel32.GlobalUnlock, BOOL, HANDLE),
    (dwmapi.DwmGetWindowAttribute, LONG, HWND, DWORD, LPVOID, DWORD),
    (user32.GetClipboardData, HANDLE, UINT),
    (user32.GetWindowLongW, LONG, HWND, c_int),
    (user32.IsWindowVisible, BOOL, HWND),
    (user32.OpenClipboard, BOOL, HWND),
    (user32.SetClipboardData, HANDLE, UINT, HANDLE),
    (user32.CreateWindowExW, HWND, DWORD, LPCWSTR, LPCWSTR, DWORD, *[c_int] * 4, HWND, HANDLE, HANDLE, LPVOID),
    (user32.DestroyWindow, BOOL, HWND),
    (user32.GetAncestor, HWND, HWND, UINT),
    (user32.GetAsyncKeyState, c_short, c_int),
    (user32.GetAwarenessFromDpiAwarenessContext, c_int, HANDLE),
    (user32.GetClassNameW, c_int, HWND, LPVOID, c_int),
    (user32.GetForegroundWindow, HWND),
    (user32.GetKeyboardLayout, HANDLE, DWORD),
    (user32.GetMessageW, c_int, LPVOID, HWND, UINT, UINT),
    (user32.GetThreadDpiAwarenessContext, HANDLE),
    (user32.GetWindowRect, BOOL, HWND, LPVOID),
    (user32.GetWindowTextW, c_int, HWND, LPVOID, c_int),
    (user32.GetWindowThreadProcessId, DWORD, HWND, LPVOID),
    (user32.IsIconic, BOOL, HWND),
    (user32.IsWindow, BOOL, HWND),
    (user32.MapVirtualKeyExW, UINT, UINT, UINT, HANDLE),
    (user32.PostMessageW, BOOL, HWND, UINT, c_size_t, c_ssize_t),
    (user32.RegisterHotKey, BOOL, HWND, c_int, UINT, UINT),
    (user32.SendMessageTimeoutW, c_ssize_t, HWND, UINT, c_size_t, c_ssize_t, UINT, UINT, LPVOID),
    (user32.SetForegroundWindow, BOOL, HWND),
    (user32.SetProcessDpiAwarenessContext, BOOL, HANDLE),
    (user32.ShowWindowAsync, BOOL, HWND, c_int),
    (user32.UnregisterHotKey, BOOL, HWND, c_int),
    (user32.VkKeyScanExW, c_short, WCHAR, HANDLE),
    (user32.WindowFromPoint, HWND, POINT),
)
for _function, _result, *_arguments in _SIGNATURES:
    _function.restype, _function.argtypes = _result, _arguments

_REFUSED = Text(
    "Windows refused the input (error {code}). The screen may be locked, or a security prompt open.",
    "Windows 拒绝了输入（错误 {code}）。屏幕可能已锁定，或有安全提示正在显示。",
)


class _Mouse(Structure):
    _fields_ = (("dx", LONG), ("dy", LONG), ("data", LONG), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class _Key(Structure):
    _fields_ = (("key", WORD), ("scan", WORD), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class _Event(Union):
    _fields_ = (("mouse", _Mouse), ("key", _Key))


class Input(Structure):
    _fields_ = (("kind", DWORD), ("event", _Event))


def mouse_event(flags: int, dx: int = 0, dy: int = 0, data: int = 0) -> Input:
    return Input(0, _Event(mouse=_Mouse(dx, dy, data, flags)))


def key_event(key: int, scan: int, flags: int) -> Input:
    return Input(1, _Event(key=_Key(key, scan, flags)))


def send(*events: Input) -> None:
    """One system call, which neither a person's keys nor the death of this process can split."""
    if user32.SendInput(len(events), (Input * len(events))(*events), ctypes.sizeof(Input)) != len(events):
        raise ScreenError("provider-unavailable", _REFUSED.format(code=last_error()))
