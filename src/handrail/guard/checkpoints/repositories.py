"""The state of the repositories in and around a workspace, read without changing them."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handrail.guard.checkpoints.disk.tree import identity
from handrail.guard.checkpoints.model import GIT, Kind, State, parent
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.git import Git, git_folder

HEAD, INDEX, STASH, CONFIG = "HEAD", "index", "refs/stash", "config"
SYMBOLIC = "ref: "
KEPT_REFS = "refs/handrail/undone/"
OPERATION_FOLDERS = ("rebase-merge", "rebase-apply", "sequencer")

_OPERATION_FILES = ("*_HEAD", "MERGE_*", "AUTO_MERGE", "SQUASH_MSG", "BISECT_*")
_NOT_OURS = ("refs/remotes/", "refs/prefetch/", KEPT_REFS)
"""Remote branches tell where a remote is, which no undo changes."""


@dataclass(frozen=True)
class GitState:
    items: dict[str, str]
    """HEAD, each ref, the stash, a digest of what is staged, the settings, and the files of a merge or the like."""
    index: bytes
    """The file as it was. `git status` rewrites it without staging anything, so it is no part of the digest."""

    @property
    def state(self) -> State:
        return State(Kind.GIT_STATE, digest=hashlib.sha256(self._listing()).digest())

    def store(self, archive: Archive) -> None:
        if not archive.database.holds(digest := self.state.digest):
            archive.database.put(digest, archive.database.pack(self._listing() + b"\0" + self.index))

    @classmethod
    def load(cls, archive: Archive, state: State) -> "GitState | None":
        if (content := archive.database.unpacked(state.digest)) is None:
            return None
        listing, _, index = content.partition(b"\0")
        return cls(json.loads(listing), index)

    def _listing(self) -> bytes:
        return json.dumps(self.items, sort_keys=True).encode()


@dataclass(frozen=True)
class Repository:
    top: str
    folder: Path
    """Its `.git`, or what that points to."""

    @property
    def git(self) -> Git:
        return Git(self.top)

    def read(self) -> GitState:
        """Raises `GitUnavailable` or `OSError`."""
        git, index = self.git, self.folder / INDEX
        content = index.read_bytes() if index.exists() else b""
        rows = (row.split(" ") for row in git.lines("for-each-ref", "--format=%(refname) %(objectname) %(symref)"))
        items = {name: commit for name, commit, alias in rows if not (alias or name.startswith(_NOT_OURS))}
        if STASH in items:
            items[STASH] = "\n".join(reversed(git.stashes()))
        branch = git.lines("symbolic-ref", "-q", HEAD, fine=(0, 1))
        items[HEAD] = SYMBOLIC + branch[0] if branch else git.lines("rev-parse", HEAD)[0]
        items[INDEX] = hashlib.sha256(git.run("ls-files", "-z", "-s", "-v")).hexdigest()
        for file in self._loose_files():
            items[file.relative_to(self.folder).as_posix()] = file.read_bytes().decode("latin-1")
        return GitState(items, content)

    def statuses(self) -> dict[str, os.stat_result]:
        """One of these changes whenever the state does, since git replaces a ref by renaming a file over it."""
        own = str(self.folder)
        shared = str(self._shared_folder()) if _exists(f"{own}/commondir") else own
        paths = [own, *(f"{own}/{name}" for name in (HEAD, INDEX, CONFIG, "reftable"))]
        paths += [f"{shared}/{name}" for name in ("packed-refs", "logs/refs/stash", "reftable")]
        folders = [f"{shared}/refs", *(f"{own}/{name}" for name in OPERATION_FOLDERS)]
        for folder in filter(_exists, folders):
            paths.append(folder)
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.is_dir():
                        paths += [] if folder.startswith(f"{shared}/refs") else [entry.path]
                    elif folder != f"{shared}/refs" or entry.name != "remotes":
                        folders.append(f"{folder}/{entry.name}")
        return {path: os.lstat(path) for path in filter(_exists, dict.fromkeys(paths))}

    def last_moved(self, statuses: dict[str, os.stat_result] | None = None) -> int:
        """When a ref last changed, in nanoseconds. Merely looking touches the folder and the index."""
        looked_at = (str(self.folder), f"{self.folder}/{INDEX}", f"{self.folder}/{CONFIG}")
        times = (status.st_mtime_ns for path, status in (statuses or self.statuses()).items() if path not in looked_at)
        return max(times, default=0)

    def _shared_folder(self) -> Path:
        """That of the main work tree, which has the refs."""
        return self.folder / os.fsdecode((self.folder / "commondir").read_bytes()).strip()

    def _loose_files(self) -> Iterator[Path]:
        for pattern in (CONFIG, *_OPERATION_FILES, *(f"{name}/**/*" for name in OPERATION_FOLDERS)):
            files = filter(Path.is_file, self.folder.glob(pattern))
            yield from (file for file in files if file.name != "FETCH_HEAD" and file.suffix != ".lock")


def _exists(path: str) -> bool:
    """Quicker than an exception, and most of these paths are missing."""
    return os.access(path, os.F_OK)


def repositories(archive: Archive) -> dict[str, Repository]:
    """Those that the last sweep met, and the one around the workspace. A move leaves the name of each as it is."""
    tops = [archive.tree.absolute(parent(path)) for path in archive.index.git_entries()]
    if archive.workspace not in tops:
        tops += [str(above) for above in Path(archive.workspace).parents if os.path.lexists(above / ".git")][:1]
    found = {}
    for top in tops:
        with suppress(OSError, ValueError):
            folder = Path(os.path.realpath(git_folder(top)))
            found[GIT + identity(str(folder)).hex()] = Repository(top, folder)
    return found
