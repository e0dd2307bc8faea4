"""The vocabulary of checkpoints.

Paths are relative to the workspace and start with a dot: `.` is the workspace, `./src/app.py` a file in it. A path
outside is absolute and starts with `@`, as in `@/home/u/notes.txt`. `git:<identity>` stands for a repository's state.
"""

import struct
from collections.abc import Container, Iterator
from enum import IntEnum, StrEnum
from typing import NamedTuple

ROOT = "."
OUTSIDE = "@"
GIT = "git:"

FILE_STATUS = struct.Struct(">QqQ")
"""A size, a modification time and an inode. Links and renames leave them as they are, and small files sort first."""


class Kind(IntEnum):
    """What is at a path. From `UNKNOWN` on, the database holds no file for it. The numbers are stored."""

    ABSENT = 0
    FILE = 1
    LINK = 2
    FOLDER = 3
    UNKNOWN = 4
    LARGE = 5
    """Only in what format 1 recorded."""
    UNREADABLE = 6
    SPECIAL = 7
    NO_ROOM = 8
    CROWDED = 9
    REGENERABLE = 10
    UNHASHED = 11
    """A file that is known by its `FILE_STATUS`. The shelf may hold it."""
    OUTPUT = 12
    """An ignored output folder that is too large to record in every turn."""
    REPOSITORY = 13
    """A `.git` folder. The shelf may hold it."""
    OFF_LIMITS = 14
    GIT_STATE = 15


WHOLE_FOLDERS = (Kind.REGENERABLE, Kind.OUTPUT, Kind.REPOSITORY)
"""Folders that are not looked into. Each is known by its identity, so that a move of it can be undone."""
SHELVED = (Kind.UNHASHED, Kind.REPOSITORY)


class State(NamedTuple):
    """Equal for a path at two times if nothing that undo restores has changed."""

    kind: Kind
    mode: int = 0
    digest: bytes = b""
    """The SHA-256 of a file's content or a link's target. For the other kinds, whatever tells them apart."""

    @property
    def covered(self) -> bool:
        """Whether undo can work with it, given its content."""
        return self.kind < Kind.UNKNOWN or self.kind in SHELVED

    @property
    def is_file(self) -> bool:
        return self.kind in (Kind.FILE, Kind.UNHASHED)

    @property
    def likeness(self) -> "State":
        """The state without its inode, so that a copy compares equal to the original."""
        if self.kind is Kind.UNHASHED:
            return self._replace(digest=self.digest[:-8])
        return State(self.kind) if self.kind is Kind.REPOSITORY else self

    @property
    def has_content(self) -> bool:
        return self.kind in (Kind.FILE, Kind.LINK)

    @property
    def is_folder(self) -> bool:
        return self.kind is Kind.FOLDER


ABSENT = State(Kind.ABSENT)
UNKNOWN = State(Kind.UNKNOWN)


class Entry(NamedTuple):
    """The latest that is known about a path."""

    state: State = ABSENT
    stamp: bytes | None = None
    """File status that proves the state unchanged for as long as it stays the same."""
    is_borrowed: bool = False
    """The file is not copied yet, and the digest is the name under which git holds it."""


class Change(NamedTuple):
    path: str
    before: State
    after: State


class Occasion(StrEnum):
    """Why a checkpoint was taken. The words are stored."""

    START = "start"
    END = "end"
    SAVE = "save"
    """Marks the moment before a destructive call."""
    LOOK = "look"
    """Before or after a call, or to see what a running turn has changed so far."""
    KEEP = "keep"
    """Around a call, of the paths that it names and that no sweep visits."""
    UNDO = "undo"


class Record(NamedTuple):
    """One checkpoint."""

    id: int
    occasion: Occasion
    time: float
    finished: bool
    cutoff: int | None
    """Set once nobody waits for it. What was touched after this time, in nanoseconds, is not its to record.

    An undo has one if it was broken off, and a `KEEP` once its call is over.
    """
    turn: int | None
    scope: list[str]


class Activity(IntEnum):
    """What a turn has running that could change any file. A change is put down to the most active turns."""

    IDLE = 0
    JOB = 1
    CALL = 2


class Turn(NamedTuple):
    """One turn, named by the checkpoint at its start."""

    id: int
    session: str
    lease: str
    began: int
    alive: int
    """When the turn was last known to be running, in nanoseconds."""
    end: int | None
    interrupted: bool
    changed: int | None
    """How many paths it changed, once its end is recorded."""
    title: str
    """The conversation's title."""
    message: str
    """The start of what the person said."""
    activity: Activity
    claims: list[str]
    """The paths of its running calls that change nothing else."""
    origin: int | None
    """Set if this only stands for the background jobs that outlasted that turn."""
    outward: list[str]
    """What its calls did that no undo takes back, such as a push."""
    is_timed: bool
    """Recorded in format 1, which put every change down to each turn that was open at the time."""


class Fate(IntEnum):
    """What a call may do to a path, which decides how it is set aside. If two apply, the higher one counts."""

    TOUCHED = 0
    """Made, moved, added to or unpacked over. It is copied if that is cheap."""
    UNLINKED = 1
    """Only its name goes, so a hard link keeps it."""
    REWRITTEN = 2


def parent(path: str) -> str:
    """The folder that holds the path. The workspace's is the empty string."""
    return path.rpartition("/")[0]


def ancestors(path: str) -> Iterator[str]:
    """The folders above the path, innermost first."""
    while path := parent(path):
        yield path


def within(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def within_any(folders: Container[str], path: str) -> bool:
    return bool(folders) and (path in folders or any(folder in folders for folder in ancestors(path)))


def name_of(path: str) -> str:
    return path.rpartition("/")[2]
