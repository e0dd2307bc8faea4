"""Reading a workspace without following links, blocking on a pipe or trusting a timestamp too soon."""

import hashlib
import os
import stat
import struct
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from handrail.core.support.paths import NATIVE, is_junction
from handrail.guard.checkpoints.disk.births import born
from handrail.guard.checkpoints.model import (
    ABSENT,
    FILE_STATUS,
    OUTSIDE,
    ROOT,
    WHOLE_FOLDERS,
    Kind,
    State,
    name_of,
    parent,
)

if sys.platform == "win32":
    from handrail.guard.checkpoints.disk.windows import with_change_time

SECOND = 1_000_000_000
TICK = SECOND // 50
"""No file system with fractional timestamps is coarser than this."""

_READ = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_STAMP = struct.Struct("5Q")
_64_BITS = 2**64 - 1
# Reading a file that macOS or Windows keeps in the cloud would download it.
_DATALESS, _RECALL_ON_ACCESS = 0x40000000, 0x400000


def stamp(status: os.stat_result) -> bytes:
    """What a write alters. A program can put the modification time back, but not the change time."""
    modified, changed = status.st_mtime_ns & _64_BITS, status.st_ctime_ns & _64_BITS
    return _STAMP.pack(status.st_size, status.st_mode, modified, changed, status.st_ino & _64_BITS)


def touched(status: os.stat_result) -> int:
    """When the path last changed, in nanoseconds. On Windows `st_ctime` can be the time of creation."""
    return max(status.st_ctime_ns, status.st_mtime_ns) if NATIVE.windows else status.st_ctime_ns


def is_settled(status: os.stat_result) -> bool:
    """Whether any further write will alter the stamp. Ask before reading the file."""
    resolution = TICK if touched(status) % SECOND else 2 * SECOND
    return time.time_ns() - touched(status) > resolution


def proof(status: os.stat_result) -> bytes:
    """The stamp. One that has not settled is marked, so that it equals no other."""
    return stamp(status) if is_settled(status) else stamp(status) + b"?"


def inode_in(stamped: bytes | None) -> bytes | None:
    return stamped[_STAMP.size - 8 : _STAMP.size] if stamped else None


def unhashed(stamped: bytes) -> State:
    """The state of the file that has this stamp, without reading it."""
    size, mode, modified, _, inode = _STAMP.unpack_from(stamped)
    signed = modified - (modified >> 63 << 64)
    return State(Kind.UNHASHED, stat.S_IMODE(mode), FILE_STATUS.pack(size, signed, inode))


def identity(folder: str) -> bytes:
    """What stays the same when a folder is moved. Outside Windows inodes are reused, so the birth time is added."""
    birth = None if NATIVE.windows else born(folder)
    return struct.pack(">Qq", os.lstat(folder).st_ino & _64_BITS, birth or 0)


def status_of(absolute: str) -> os.stat_result | None:
    """None if nothing is there. Raises `OSError` if that cannot be told."""
    try:
        status = os.lstat(absolute)
        if sys.platform == "win32" and stat.S_ISREG(status.st_mode):
            return with_change_time(absolute, status)
        return status
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_junction(status)


def is_git_folder(folder: str) -> bool:
    return name_of(folder).lower() == ".git"


def folder_state(status: os.stat_result) -> State:
    return State(Kind.FOLDER, stat.S_IMODE(status.st_mode))


@dataclass(frozen=True)
class Tree:
    workspace: str
    max_file_bytes: int

    def absolute(self, path: str) -> str:
        if path == ROOT:
            return self.workspace
        if path.startswith(OUTSIDE):
            return path[1:].replace("/", os.sep) + ("" if "/" in path else os.sep)
        return self.workspace.rstrip(os.sep) + path[1:].replace("/", os.sep)

    def relative(self, absolute: str) -> str | None:
        """None for a path that is outside the workspace, or not resolved."""
        names = NATIVE.names_below(self.workspace, absolute)
        if not NATIVE.contains(self.workspace, absolute) or "\0" in absolute or {".", ".."} & set(names):
            return None
        return "/".join([ROOT, *names])

    def path_of(self, absolute: str) -> str:
        return self.relative(absolute) or OUTSIDE + absolute.replace(os.sep, "/").rstrip("/")

    def as_spelled(self, path: str) -> str:
        """With the disk's own letter case, which resolving a path on macOS does not give."""
        folder, _, name = path.rpartition("/")
        if sys.platform != "darwin" or not folder:
            return path
        folder = self.as_spelled(folder)
        if os.path.lexists(self.absolute(path)):
            with suppress(OSError):
                names = os.listdir(self.absolute(folder))
                name = name if name in names else next((other for other in names if NATIVE.same(other, name)), name)
        return f"{folder}/{name}"

    def topmost_missing(self, path: str) -> str:
        """The path, or the outermost folder above it that is not there."""
        while parent(path) and not os.path.lexists(self.absolute(parent(path))):
            path = parent(path)
        return path

    def status(self, path: str) -> os.stat_result | None:
        return status_of(self.absolute(path))

    def names(self, folder: str, at_most: int) -> list[str]:
        with os.scandir(self.absolute(folder)) as entries:
            return [entry.name for entry in islice(entries, at_most)]

    def obstacle(self, status: os.stat_result) -> Kind | None:
        """Why something other than a folder cannot be stored, as far as its status tells."""
        if stat.S_ISLNK(status.st_mode):
            return None
        remote = getattr(status, "st_flags", 0) & _DATALESS
        remote |= getattr(status, "st_file_attributes", 0) & _RECALL_ON_ACCESS
        return Kind.SPECIAL if remote or not stat.S_ISREG(status.st_mode) else None

    def read(self, path: str, status: os.stat_result, *, hashed: bool = True) -> tuple[State, bytes]:
        """The state and content of anything but a folder."""
        if obstacle := self.obstacle(status):
            return State(obstacle, digest=stamp(status)), b""
        if stat.S_ISREG(status.st_mode) and not (hashed and status.st_size <= self.max_file_bytes):
            return unhashed(stamp(status)), b""
        try:
            if stat.S_ISLNK(status.st_mode):
                target = os.fsencode(os.readlink(self.absolute(path)))
                return State(Kind.LINK, 0, hashlib.sha256(target).digest()), target
            with open(os.open(self.absolute(path), _READ), "rb") as file:
                content = file.read(status.st_size + 1) or b""
                if len(content) > status.st_size:
                    content += file.read(self.max_file_bytes + 1 - len(content)) or b""
        except OSError:
            return State(Kind.UNREADABLE, digest=stamp(status)), b""
        if len(content) > self.max_file_bytes:
            return unhashed(stamp(status)), b""
        return State(Kind.FILE, stat.S_IMODE(status.st_mode), hashlib.sha256(content).digest()), content

    def observe(self, path: str, like: State = ABSENT) -> tuple[State, bytes]:
        """What is at the path now, in a form that can be compared with `like`."""
        try:
            status = self.status(path)
            if status and is_folder(status) and (like.kind in WHOLE_FOLDERS or is_git_folder(path)):
                kind = Kind.REPOSITORY if is_git_folder(path) else like.kind
                return State(kind, digest=identity(self.absolute(path))), b""
        except OSError:
            return State(Kind.UNREADABLE), b""
        if status is None:
            return ABSENT, b""
        if is_folder(status):
            return folder_state(status), b""
        return self.read(path, status, hashed=like.kind is not Kind.UNHASHED)

    def is_real_folder(self, folder: str) -> bool:
        """Whether it is a folder with no link on the way to it."""
        absolute = self.absolute(folder) if folder else os.path.dirname(self.workspace)
        return os.path.isdir(absolute) and NATIVE.same(os.path.realpath(absolute), absolute)
