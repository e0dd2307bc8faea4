"""Reading a workspace without following links, blocking on a pipe or trusting a timestamp too soon."""

import hashlib
import os
import stat
import struct
import sys
import time
from dataclasses import dataclass
from itertools import islice

from handrail.core.support.paths import NATIVE, is_junction
from handrail.guard.checkpoints.model import ABSENT, ROOT, Kind, State

if sys.platform == "win32":
    from handrail.guard.checkpoints.windows import with_change_time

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


def settled_stamp(status: os.stat_result) -> bytes | None:
    """The stamp, unless it is so fresh that another write could leave it the same. Ask before reading the file."""
    resolution = TICK if touched(status) % SECOND else 2 * SECOND
    return stamp(status) if time.time_ns() - touched(status) > resolution else None


def is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_junction(status)


def folder_state(status: os.stat_result) -> State:
    return State(Kind.FOLDER, stat.S_IMODE(status.st_mode))


@dataclass(frozen=True)
class Tree:
    workspace: str
    max_file_bytes: int

    def absolute(self, path: str) -> str:
        if path == ROOT:
            return self.workspace
        return self.workspace.rstrip(os.sep) + path[1:].replace("/", os.sep)

    def relative(self, absolute: str) -> str | None:
        """None for a path that is outside the workspace, or not resolved."""
        names = NATIVE.names_below(self.workspace, absolute)
        if not NATIVE.contains(self.workspace, absolute) or "\0" in absolute or {".", ".."} & set(names):
            return None
        return "/".join([ROOT, *names])

    def status(self, path: str) -> os.stat_result | None:
        """None if nothing is there. Raises `OSError` if that cannot be told."""
        try:
            status = os.lstat(absolute := self.absolute(path))
            if sys.platform == "win32" and stat.S_ISREG(status.st_mode):
                return with_change_time(absolute, status)
            return status
        except (FileNotFoundError, NotADirectoryError):
            return None

    def names(self, folder: str, at_most: int) -> list[str]:
        with os.scandir(self.absolute(folder)) as entries:
            return [entry.name for entry in islice(entries, at_most)]

    def obstacle(self, status: os.stat_result) -> Kind | None:
        """Why something other than a folder cannot be stored, as far as its status tells."""
        if stat.S_ISLNK(status.st_mode):
            return None
        remote = getattr(status, "st_flags", 0) & _DATALESS
        remote |= getattr(status, "st_file_attributes", 0) & _RECALL_ON_ACCESS
        if remote or not stat.S_ISREG(status.st_mode):
            return Kind.SPECIAL
        return Kind.LARGE if status.st_size > self.max_file_bytes else None

    def read(self, path: str, status: os.stat_result) -> tuple[State, bytes]:
        """The state and content of anything but a folder."""
        if obstacle := self.obstacle(status):
            return State(obstacle, digest=stamp(status)), b""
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
            return State(Kind.LARGE, digest=stamp(status)), b""
        return State(Kind.FILE, stat.S_IMODE(status.st_mode), hashlib.sha256(content).digest()), content

    def observe(self, path: str) -> tuple[State, bytes]:
        """What is at the path now, read in full."""
        try:
            status = self.status(path)
        except OSError:
            return State(Kind.UNREADABLE), b""
        if status is None:
            return ABSENT, b""
        return (folder_state(status), b"") if is_folder(status) else self.read(path, status)

    def is_real_folder(self, folder: str) -> bool:
        """Whether it is a folder with no link on the way to it."""
        absolute = self.absolute(folder) if folder else os.path.dirname(self.workspace)
        return os.path.isdir(absolute) and NATIVE.same(os.path.realpath(absolute), absolute)
