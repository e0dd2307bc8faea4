"""Marks for tests that cannot run everywhere. Each states its reason."""

import ctypes
import os

import pytest

WINDOWS = os.name == "nt"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

needs_links = pytest.mark.skipif(WINE, reason="a defect of Wine 8: it makes no link, and hides those of Linux")


def posix_only(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)
