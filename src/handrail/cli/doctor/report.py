"""The file that `handrail doctor --report` writes, for a person to attach to a bug."""

import getpass
import json
import locale
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

import handrail
from handrail.core.checks import Check
from handrail.core.support.files import write_atomically
from handrail.core.support.masking import keep_masked, mask
from handrail.dsh.compatibility import sightings

_FORMAT = 1
_SECRET_NAME = re.compile("KEY|PASSWORD|SECRET|TOKEN", re.IGNORECASE)
_WITHOUT_PEOPLE = {("testing", "browser"), ("testing", "video"), ("notify", "app")}
_ABOUT_THE_MACHINE = {"handrail", "guard", "self-test"}
_ADDRESS = re.compile(r"\b(?!file:)([a-z][a-z0-9+]*)://[^\s'\"`<>]+")
_LARK_ID = re.compile(r"\b(?:cli|o[cmnu])_[0-9a-z]{8,}")
_START = r"(?<![A-Za-z0-9<>~.\\/])(?:file:/+)?(?:[A-Za-z]:[\\/]|\\\\|/)"
# A folder's name may hold spaces. The last name ends at one, which leaves at most part of a file's name.
_PATH = re.compile(_START + r"""(?:[^\\/\n:*?"<>|]*[^\s\\/:][\\/]+)+[^\s\\/:*?"<>|'`,;)，。；：）]*""")


def write_report(home: Path, steps: Sequence[tuple[str, Check]]) -> Path:
    """In the current folder. It is in English whatever the person's language, so that reports can be compared."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name):
            keep_masked(name, value)
    places, hosts = _places(home), sightings(home)
    report = {
        "format": _FORMAT,
        "handrail": handrail.__version__,
        "system": _system(),
        "packages": _packages(),
        "hosts": [
            {"version": host.version, "profile": host.profile, "seams": host.seams, "hasChecked": host.has_checked}
            for host in hosts
        ],
        "steps": [_row(part, check, places) for part, check in steps],
    }
    file = Path.cwd() / time.strftime("handrail-report-%Y%m%d-%H%M%S.json")
    write_atomically(file, json.dumps(report, indent=2, ensure_ascii=False).encode(errors="replace"))
    return file


def redact(text: str, places: Mapping[str, str], names: Mapping[str, str]) -> str:
    """Known folders get their labels, and every other path goes, as do secrets, addresses, ids and these names."""
    text = _LARK_ID.sub("<id>", _ADDRESS.sub(r"<\1 address>", mask(text)))
    for place in sorted(places, key=len, reverse=True):
        spellings = (r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", place))), re.escape(_as_address(place)))
        text = re.sub(rf"(?:{'|'.join(spellings)})(?![\w-])", places[place], text, flags=re.IGNORECASE)
    text = _PATH.sub("<path>", text)
    for name in filter(None, names):
        text = re.sub(rf"(?<![A-Za-z0-9<]){re.escape(name)}(?![A-Za-z0-9>])", names[name], text, flags=re.IGNORECASE)
    return text


def _as_address(place: str) -> str:
    return "file://" + quote("/" + place.replace("\\", "/").lstrip("/"), safe="/:")


def _row(part: str, check: Check, places: Mapping[str, str]) -> dict[str, object]:
    """Only checks of the machine keep their detail. Any other could name a bot, a colleague or a test case."""
    row: dict[str, object] = {"feature": part, "name": check.name, "ok": check.ok}
    if part in _ABOUT_THE_MACHINE or ((part, check.name) in _WITHOUT_PEOPLE and not check.ok):
        row["detail"] = redact(check.detail.en, places, _names())
    return row


def _places(home: Path) -> dict[str, str]:
    """A label for each folder whose file names are safe to report.

    The person's home is not one of those. Its label is itself a path, so `redact` removes it and all that follows.
    """
    labels = {
        "/home/someone": Path.home(),
        "<dsh-home>": home,
        "<handrail>": Path(handrail.__file__).parent,
        "<environment>": Path(sys.prefix),
        "<python>": Path(sys.base_prefix),
    }
    return {str(spelled): label for label, path in labels.items() for spelled in (path, path.resolve())}


def _names() -> dict[str, str]:
    names = {platform.node(): "<machine>", Path.home().name: "<user>"}
    with suppress(OSError, KeyError, ImportError):  # An account need not have a name.
        names[getpass.getuser()] = "<user>"
    return names


def _system() -> dict[str, object]:
    paths = (str(Path.home()), sys.prefix, tempfile.gettempdir())
    return {
        "platform": platform.platform(),
        "machine": platform.machine(),
        "python": platform.python_version(),
        "encoding": locale.getencoding(),
        "pathsAreAscii": all(path.isascii() for path in paths),
        "pathsHaveSpaces": any(" " in path for path in paths),
    }


def _packages() -> dict[str, str]:
    """The version of each direct dependency that is installed."""
    needed = {re.split(r"[^\w.-]", line)[0].lower() for line in metadata.requires("dsh-handrail") or ()}
    installed = {str(package.name).lower().replace("_", "-"): package.version for package in metadata.distributions()}
    return {name: installed[name] for name in sorted(needed & installed.keys())}
