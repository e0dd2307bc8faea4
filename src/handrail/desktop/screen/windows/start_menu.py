"""Installed applications: the Start menu's shortcuts, and the accessories that Windows keeps elsewhere."""

import ctypes
import mimetypes
import os
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from ctypes.wintypes import DWORD
from pathlib import Path

from handrail.desktop.screen.applications import Application
from handrail.desktop.screen.windows.api import shlwapi

_ACCESSORIES = {
    "notepad": ("Notepad", "记事本"),
    "mspaint": ("Paint", "画图"),
    "calc": ("Calculator", "计算器"),
    "explorer": ("File Explorer", "文件资源管理器"),
}
# These have windows of their own, and run whatever they are given.
_RUNS_COMMANDS = re.compile(
    r"wt|windowsterminal|mintty|git-bash|conemu\d*|cmder|alacritty|wezterm-gui|powershell_ise|wslg|putty|pythonw|pyw"
    r"|javaw|wscript|mshta|rundll32|msiexec|regedit|mmc|autohotkey\w*|unins\w*"
)
_PROGRAMS = re.compile(r"\.(exe|com|bat|cmd|ps1|vb[se]|jse?|ws[fh]|hta|ms[cip]|scr|cpl|pif|lnk|url|reg|jar|pyw?|chm)$")
_GRAPHICAL, _EXECUTABLE, _LONGEST = 2, 2, 1024


def installed() -> Iterator[Application]:
    found: dict[str, Application] = {}
    for id, (name, *others) in _ACCESSORIES.items():
        system = Path(os.environ["SYSTEMROOT"])
        if program := next(filter(Path.is_file, (system / "System32" / f"{id}.exe", system / f"{id}.exe")), None):
            opens = ("text/plain",) if id == "notepad" else ()
            found[id] = Application(id, name, (str(program),), tuple(others), opens)
    for root in filter(None, map(os.environ.get, ("APPDATA", "PROGRAMDATA"))):
        for link in sorted(Path(root, "Microsoft/Windows/Start Menu/Programs").glob("**/*.lnk")):
            if (argv := _command_of(link)) and _has_a_window(argv[0]):
                id = re.sub(r"[\s,]+", "-", link.stem.lower())
                found.setdefault(id, Application(id, link.stem, argv, (Path(argv[0]).stem,)))
    return iter(found.values())


def default_for(path: str, applications: Sequence[Application]) -> Application | None:
    if os.path.isdir(path):
        return next((app for app in applications if app.id == "explorer"), None)
    program = ctypes.create_unicode_buffer(_LONGEST)
    shlwapi.AssocQueryStringW(0, _EXECUTABLE, Path(path).suffix, "open", program, ctypes.byref(DWORD(_LONGEST)))
    # By its name, since a store application answers with a folder of its own.
    same = (app for app in applications if Path(app.argv[0]).name.lower() == Path(program.value).name.lower())
    is_text = (mimetypes.guess_type(path)[0] or "").startswith("text/")
    editor = next((app for app in applications if is_text and "text/plain" in app.opens), None)
    return min(same, key=lambda app: len(app.argv), default=editor)


def is_program(path: str) -> bool:
    return os.path.isfile(path) and bool(_PROGRAMS.search(path.lower()))


def _command_of(link: Path) -> tuple[str, ...]:
    vars(sys).setdefault("coinit_flags", 0)  # As for UI Automation.
    import comtypes.client  # type: ignore[import-not-found]
    from comtypes import persist, shelllink

    with suppress(OSError):  # This thread may be in another apartment already, which serves as well.
        comtypes.CoInitializeEx(0)
    with suppress(comtypes.COMError, OSError):
        shortcut = comtypes.client.CreateObject(shelllink.ShellLink, interface=shelllink.IShellLinkW)
        shortcut.QueryInterface(persist.IPersistFile).Load(str(link), 0)
        words = re.findall(r'(?:"[^"]*"|[^\s"])+', shortcut.GetArguments())
        return (
            os.path.expandvars(shortcut.GetPath(shelllink.SLGP_RAWPATH)),
            *(word.replace('"', "") for word in words),
        )
    return ()


def _has_a_window(program: str) -> bool:
    """A program's header says whether it wants a console, as every shell does."""
    if not program.lower().endswith(".exe") or _RUNS_COMMANDS.fullmatch(Path(program).stem.lower()):
        return False
    with suppress(OSError, struct.error), open(program, "rb") as file:
        file.seek(struct.unpack_from("<I", file.read(64), 60)[0])
        return bool(struct.unpack_from("<H", file.read(96), 92)[0] == _GRAPHICAL)
    return False
