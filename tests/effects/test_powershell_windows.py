"""Both Windows shells under Windows' path rules, which need no Windows machine."""

import pytest

from handrail.core.effects import Delete
from handrail.core.places import Places
from handrail.core.support.paths import WINDOWS
from handrail.effects import Analyser

PLACES = Places(r"C:\Users\u", r"C:\Users\u\.dsh", (r"C:\Temp",), {"OneDrive": r"D:\Cloud"}, WINDOWS)


@pytest.mark.parametrize(
    ("source", "deleted"),
    [
        (
            r"rm -r .\src, ..\Documents, ~/Desktop",
            [r"C:\Users\u\proj\src", r"C:\Users\u\Documents", r"C:\Users\u\Desktop"],
        ),
        (
            r"rm $env:ONEDRIVE\a, $env:temp\b, $env:APPDATA",
            [r"D:\Cloud\a", r"C:\Temp\b", r"C:\Users\u\AppData\Roaming"],
        ),
        (r"rm -r \, \\?\D:\data, FileSystem::E:\x", ["C:\\", r"D:\data", r"E:\x"]),
        (r"cd D:\data; rm -r old", [r"D:\data\old"]),
        (r"D:; rm -r old", [r"D:\old"]),
        (r"gci D:\data\*.bak | rm", [r"D:\data"]),
        (r"rm (Split-Path D:\a\b -Parent), (Join-Path D: c)", [r"D:\a", r"D:\c"]),
        (r"$dir = 'D:\a'; cmd /c " + r'"rd /s /q \"$dir\""', ["C:\\", r"D:\a"]),
        (r"$dir = 'D:\a b'; cmd /c " + '"rd /s /q `"$dir`""', [r"D:\a b"]),
        (r"cmd /c rd /s /q 'D:\a b'", [r"D:\a b"]),
        (r"cmd /c rd /s /q D:\a b", [r"D:\a", r"C:\Users\u\proj\b"]),
        (r"cmd /c 'cd D:\data & rd /s /q old'", [r"C:\Users\u\proj\old"]),
        (r"cmd /c 'cd /d D:\data & rd /s /q old'", [r"D:\data\old"]),
        (r"cmd /c 'rd /s /q %HOMEDRIVE%%HOMEPATH%'", [r"C:\Users\u"]),
    ],
)
def test_deleted_paths(source, deleted):
    effects = Analyser(PLACES).follow(r"C:\Users\u\proj", lambda process: process.interpret("powershell", source))
    assert [effect.target.path for effect in effects if isinstance(effect, Delete)] == deleted
