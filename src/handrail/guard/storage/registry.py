"""The host's list of workspaces, and the folder names that it derives from their paths."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from handrail.core.support.files import fingerprint

KNOWN_VERSION = 2


@dataclass(frozen=True, slots=True)
class Workspace:
    id: str
    title: str
    path: str
    session_ids: frozenset[str]


@dataclass(frozen=True, slots=True)
class Registry:
    state: Literal["ok", "missing", "unreadable", "invalid"]
    workspaces: tuple[Workspace, ...] = ()
    archived: frozenset[str] = frozenset()
    version: int = KNOWN_VERSION


def registry_file(home: str | Path) -> Path:
    return Path(home, "storages", "workspace.json")


def read_registry(home: str | Path) -> Registry:
    return load_registry(registry_file(home))


def load_registry(file: Path) -> Registry:
    try:
        return _parse(file, fingerprint(file.stat()))
    except FileNotFoundError:
        return Registry("missing")
    except OSError:
        return Registry("unreadable")


@lru_cache(maxsize=4)
def _parse(file: Path, _fingerprint: object) -> Registry:
    try:
        data = json.loads(file.read_bytes())
        workspaces = tuple(
            Workspace(key, str(row.get("title", "")), str(row["path"]), frozenset(map(str, row.get("sessionIds", ()))))
            for key, row in data["tables"]["workspaces"].items()
        )
        archived = frozenset(map(str, data.get("global", {}).get("archivedSessionIds", ())))
        return Registry("ok", workspaces, archived, int(data.get("unit", {}).get("version", KNOWN_VERSION)))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Registry("invalid")


def space_name(cwd: str) -> str:
    """The folder under `sessions/` for a workspace. Different paths can share one."""
    readable = folder_name(re.sub(r"[/\\:]+", "-", cwd)).lstrip("-") or "root"
    return f"--{readable[:251]}--"


def folder_name(text: str) -> str:
    """The host's escaping: each UTF-16 unit outside a safe set becomes `~XXXX`."""

    def escape(found: re.Match[str]) -> str:
        return "~" + found[0].encode("utf-16-be", "surrogatepass").hex("~", 2).upper()

    return re.sub(r"[^A-Za-z0-9._-]+", escape, text)
