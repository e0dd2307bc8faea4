"""Installed applications, as freedesktop.org's desktop entries and `mimeapps.list` describe them."""

import configparser
import mimetypes
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from handrail.desktop.screen.applications import FILE, Application

_RUNS_COMMANDS = {"TerminalEmulator", "ConsoleOnly"}
_LAUNCHERS = (".desktop", ".appimage", ".jar", ".jnlp", ".exe", ".msi", ".bat", ".lnk", ".sh", ".run")
_ESCAPES = {"s": " ", "n": "\n", "t": "\t", "r": "\r", "\\": "\\"}


def installed() -> Iterator[Application]:
    seen = set[str]()
    for folder in _application_folders():
        for file in sorted(folder.glob("**/*.desktop")):
            id = "-".join(file.relative_to(folder).with_suffix("").parts)
            if id not in seen and (application := _application(id, _section(file, "Desktop Entry"))):
                yield application
            seen.add(id)  # The person's own entry hides the system's, even if it is only there to do that.


def default_for(path: str, applications: Sequence[Application]) -> Application | None:
    kind = "inode/directory" if os.path.isdir(path) else mimetypes.guess_type(path)[0] or "text/plain"
    kinds = [kind, "text/plain"] if kind.startswith("text/") or kind.endswith(("json", "xml")) else [kind]
    desktops = os.environ.get("XDG_CURRENT_DESKTOP", "").lower().split(":")
    names = [*(f"{desktop}-mimeapps.list" for desktop in desktops if desktop), "mimeapps.list", "defaults.list"]
    folders = (*_folders("CONFIG", ".config", "/etc/xdg"), *_application_folders())
    defaults = [_section(folder / name, "Default Applications") for folder in folders for name in names]
    by_id = {f"{application.id}.desktop": application for application in applications}
    for kind in kinds:
        chosen = (by_id[id] for default in defaults for id in default.get(kind, "").split(";") if id in by_id)
        # With no choice made, the one that declares the fewest types is the most likely to be made for this one.
        able = sorted((app for app in applications if kind in app.opens), key=lambda app: len(app.opens))
        if found := next(chosen, able[0] if able else None):
            return found
    return None


def is_program(path: str) -> bool:
    """By its start too, since file managers go by that. The executable bit says little: on FAT every file has it."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(4096)
    return path.lower().endswith(_LAUNCHERS) or start.startswith((b"#!", b"\x7fELF")) or b"[Desktop Entry]" in start


def _application(id: str, entry: Mapping[str, str]) -> Application | None:
    is_shown = entry.get("Type") == "Application" and "true" not in (entry.get("NoDisplay"), entry.get("Hidden"))
    if not is_shown or entry.get("Terminal") == "true" or _RUNS_COMMANDS & set(entry.get("Categories", "").split(";")):
        return None
    try:
        words = shlex.split(re.sub(r"\\([sntr\\])", lambda found: _ESCAPES[found[1]], entry.get("Exec", "")))
    except ValueError:
        return None
    # Inside a longer word, such as a shell's script, a file's name could be read as code.
    if any(re.search("%[fFuU]", word) and not re.fullmatch(r"(--?[\w-]+=)?%[fFuU]", word) for word in words):
        return None
    codes = {"%": "%", **dict.fromkeys("fFuU", FILE)}
    argv = [filled for word in words if (filled := re.sub("%(.)", lambda code: codes.get(code[1], ""), word))]
    if not (argv and (program := shutil.which(argv[0])) and shutil.which(entry.get("TryExec", program))):
        return None
    others = [value for key, value in entry.items() if key.startswith("Name[zh") or key == "GenericName"]
    opens = tuple(filter(None, entry.get("MimeType", "").split(";")))
    return Application(id, entry.get("Name", id), (program, *argv[1:]), tuple(others), opens)


def _section(file: Path, name: str) -> Mapping[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters=("=",))
    parser.optionxform = str  # type: ignore[method-assign, assignment]
    with suppress(configparser.Error, UnicodeError, KeyError):
        parser.read([file] if file.is_file() else [], "utf-8")
        return dict(parser[name])
    return {}


def _application_folders() -> list[Path]:
    return [folder / "applications" for folder in _folders("DATA", ".local/share", "/usr/local/share:/usr/share")]


def _folders(kind: str, own: str, shared: str) -> list[Path]:
    first = os.environ.get(f"XDG_{kind}_HOME") or str(Path.home() / own)
    others = (os.environ.get(f"XDG_{kind}_DIRS") or shared).split(":")
    return [Path(folder) for folder in (first, *others) if os.path.isabs(folder)]
