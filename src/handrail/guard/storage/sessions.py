"""The session folders on disk, and the header that says what each one is."""

import io
import json
import os
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import zstandard

KNOWN_VERSION = 4
_DATABASE_FOLDER = ".segments"

_LOG = re.compile(r"session(?:\.v(\d{1,9}))?\.jsonl(?:\.zstd)?")
_READ_SIZES = (8192, 16384, 32768, 65536, 131072)


@dataclass(frozen=True, slots=True)
class SessionFolder:
    space: str
    name: str
    bytes: int = 0
    modified: float = 0
    log: str | None = None
    """The log file to trust, if several format generations share the folder."""
    newest_version: int = 0
    readable: bool = True


@dataclass(frozen=True, slots=True)
class Store:
    spaces: dict[str, list[SessionFolder]]
    unlisted: list[str]
    """Spaces that could not be listed. `.` is the `sessions` folder itself."""
    database_modified: float | None = None
    """Set if a newer DSH keeps sessions in SQLite here. The folders then hold only what is older than that."""

    @property
    def has_database(self) -> bool:
        return self.database_modified is not None

    @property
    def folders(self) -> list[SessionFolder]:
        return [folder for space in self.spaces.values() for folder in space]


@dataclass(frozen=True, slots=True)
class Header:
    id: str
    origin: str | None
    depth: int
    parent: str | None
    cwd: str | None
    version: int | None

    @property
    def is_conversation(self) -> bool:
        return self.origin != "subagent" and self.depth <= 0


Unread = Literal["unreadable", "incomplete"]


def scan_store(home: str | Path) -> Store:
    """List the store without opening any log."""
    store = Store({}, [])
    try:
        spaces = _folders(os.path.join(home, "sessions"))
    except FileNotFoundError:
        return store
    except OSError:
        return Store({}, ["."])
    for space in spaces:
        try:
            if space.name == _DATABASE_FOLDER:
                store = replace(store, database_modified=_measure(".", space).modified)
            else:
                store.spaces[space.name] = [_measure(space.name, folder) for folder in _folders(space.path)]
        except OSError:
            store.unlisted.append(space.name)
    return store


def _folders(path: str) -> list[os.DirEntry[str]]:
    with os.scandir(path) as entries:
        return sorted((entry for entry in entries if entry.is_dir()), key=lambda entry: entry.name)


def _measure(space: str, folder: os.DirEntry[str]) -> SessionFolder:
    try:
        with os.scandir(folder.path) as entries:
            files = {entry.name: entry.stat(follow_symlinks=False) for entry in entries}
    except OSError:
        return SessionFolder(space, folder.name, readable=False)
    versions = {name: int(found[1] or 0) for name in files if (found := _LOG.fullmatch(name))}
    log = max(versions, key=lambda name: (versions[name] == KNOWN_VERSION, versions[name], name), default=None)
    return SessionFolder(
        space,
        folder.name,
        bytes=sum(status.st_size for status in files.values()),
        modified=max((status.st_mtime for status in files.values()), default=0),
        log=log and os.path.join(folder.path, log),
        newest_version=max(versions.values(), default=0),
    )


def read_header(folder: SessionFolder) -> Header | Unread:
    if folder.log is None:
        return "incomplete" if folder.readable else "unreadable"
    try:
        return _decode(folder.log, folder.bytes, folder.modified) if os.path.isfile(folder.log) else "unreadable"
    except OSError:
        return "unreadable"


@lru_cache(maxsize=20_000)
def _decode(log: str, _size: int, _modified: float) -> Header | Unread:
    try:
        fields = json.loads(_first_line(log))
        if fields["type"] != "session" or not isinstance(fields["id"], str):
            return "incomplete"
        origin, parent, cwd = (fields.get(key) and str(fields[key]) for key in ("origin", "parentSession", "cwd"))
        version = int(fields["version"]) if "version" in fields else None
        return Header(fields["id"], origin or None, int(fields.get("delegationDepth", 0)), parent, cwd, version)
    except (zstandard.ZstdError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return "incomplete"


def _first_line(log: str) -> bytes:
    """The header line, which has a frame to itself. Empty if it is not whole."""
    data = b""
    with open(log, "rb", buffering=0) as file:
        for size in _READ_SIZES:
            data += file.read(size - len(data))
            text = data
            if log.endswith(".zstd"):
                text = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(_READ_SIZES[-1])
            line, ended, _ = text.partition(b"\n")
            if ended:
                return line
    return b""
