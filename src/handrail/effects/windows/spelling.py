"""Windows' spelling of paths and variables, read on whichever machine judges the call."""

import glob
import re

from handrail.core.places import Places
from handrail.effects.values import Either, Unknown, Value, either

_DRIVE = re.compile(r"(?://[?.]/)?[a-z]:(?:(/users(?=/|$))(/[^/*?]+(?=/|$))?|/|$)", re.I)
_LOOKS_LIKE_PATH = re.compile(
    r"(?!\\\\\.\\)(?:(?:[A-Za-z]:|\.{1,2}|~|/\w[^\s\\]*)[\\/][^\n\"';|]*|[^\s\"';|(\\]*\\\S*)"
)


def standard_variables(places: Places) -> dict[str, Value]:
    """The variables that every Windows machine has."""
    home, join = places.user_home, places.paths.join
    return {
        "USERPROFILE": home,
        "HOMEDRIVE": home[:2] if places.paths.windows else "",
        "HOMEPATH": home[2:] if places.paths.windows else home,
        "APPDATA": join(home, "AppData", "Roaming"),
        "LOCALAPPDATA": join(home, "AppData", "Local"),
        "TEMP": places.temp[0],
        "TMP": places.temp[0],
        "SYSTEMDRIVE": "C:",
        "SYSTEMROOT": r"C:\Windows",
        "WINDIR": r"C:\Windows",
        "COMSPEC": r"C:\Windows\System32\cmd.exe",
        "PROGRAMDATA": r"C:\ProgramData",
        "PROGRAMFILES": r"C:\Program Files",
        "PROGRAMFILES(X86)": r"C:\Program Files (x86)",
    }


def local_path(places: Places, path: Value) -> Value:
    """The path in this machine's spelling. Without drives, each drive is the root and each profile is the home."""
    match path:
        case str():
            return _respell(places, path, places.user_home)
        case Unknown(spelling, pattern):
            return Unknown(spelling, _respell(places, pattern, glob.escape(places.user_home)))
        case Either(paths):
            return either(local_path(places, path) for path in paths)
    return path


def program_argument(places: Places, word: Value) -> Value:
    """The word as `local_path` if it seems to be one. Code and patterns keep their backslashes."""
    if isinstance(word, Either):
        return either(program_argument(places, choice) for choice in word.options)
    known = word.pattern if isinstance(word, Unknown) else word
    return local_path(places, word) if isinstance(known, str) and _LOOKS_LIKE_PATH.fullmatch(known) else word


def _respell(places: Places, path: str, home: str) -> str:
    if places.paths.windows:
        return path
    path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        users, profile = drive.groups()
        path = (home if profile else places.paths.parent(home) if users else "/") + path[drive.end() :]
    temp = f"{home}/appdata/local/temp/".lower()
    return places.temp[0] + path[len(temp) - 1 :] if f"{path}/".lower().startswith(temp) else path
