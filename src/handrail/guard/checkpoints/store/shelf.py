"""Files and repositories that are set aside whole, as a hard link or as a copy, each under its state's digest."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handrail.core.support.files import private_folder
from handrail.guard.checkpoints.disk.tree import identity
from handrail.guard.checkpoints.model import FILE_STATUS, Kind, State
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.store.folder import COPIES, remove

DISK_RESERVE = 200 * MIB

_LINKS, _DRAFT = "links", "draft"
_FICLONE = 0x40049409


def size_of(state: State) -> int:
    return int(FILE_STATUS.unpack(state.digest)[0]) if state.kind is Kind.UNHASHED else 0


def has_room(folder: str | Path, size: int) -> bool:
    """A copy leaves the reserve free, and at least as much as it takes."""
    return shutil.disk_usage(folder).free - size >= max(DISK_RESERVE, size)


def clone(source: str | Path, target: str | Path) -> bool:
    """Make a copy that shares its blocks with the original, if the file system can."""
    if sys.platform == "linux":
        import fcntl

        flags = os.O_WRONLY | os.O_CREAT
        with open(source, "rb") as old, open(os.open(target, flags, 0o600), "wb") as new, suppress(OSError):
            return not fcntl.ioctl(new, _FICLONE, old.fileno())
    elif sys.platform == "darwin":
        import ctypes

        return not ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0)
    return False


def copy(source: str | Path, target: str | Path) -> None:
    """With its times. Raises `OSError` rather than fill the disk."""
    if not clone(source, target):
        if not has_room(os.path.dirname(target), os.path.getsize(source)):
            raise OSError("there is no room on the disk for a copy")
        shutil.copyfile(source, target)
    status = os.stat(source)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def link_or_copy(source: str | Path, target: str | Path) -> None:
    if os.path.isdir(source):
        shutil.copytree(source, target, symlinks=True, copy_function=link_or_copy)
        return
    try:
        os.link(source, target)
    except OSError:
        copy(source, target)
        shutil.copymode(source, target)


@dataclass(frozen=True)
class Shelf:
    """Change it only inside a transaction, which keeps other processes from tidying it meanwhile."""

    folder: Path
    most_copied: int

    def find(self, state: State) -> str | None:
        return next(filter(os.path.lexists, (self._place(COPIES, state), self._place(_LINKS, state))), None)

    def is_copied(self, state: State) -> bool:
        return os.path.lexists(self._place(COPIES, state))

    def link(self, file: str, state: State) -> bool:
        """For a file whose name is about to go. A write to it would alter what is kept."""
        place = self._place(_LINKS, state)
        if state.kind is Kind.REPOSITORY:
            return self._put(place, lambda draft: link_or_copy(file, draft))
        try:
            if not self.find(state):
                if not os.path.isdir(os.path.dirname(place)):
                    private_folder(self.folder / _LINKS)
                os.link(file, place)
        except OSError:
            return False
        return True

    def copy(self, file: str, state: State) -> bool:
        return self.is_copied(state) or self._copy(file, state)

    def _copy(self, file: str, state: State) -> bool:
        def fill(draft: Path) -> None:
            if size_of(state) <= self.most_copied:
                copy(file, draft)
            elif not clone(file, draft):
                raise OSError("it is larger than the store may be")
            draft.chmod(0o600)
            status = os.lstat(file)
            if (status.st_size, status.st_mtime_ns) != FILE_STATUS.unpack(state.digest)[:2]:
                raise OSError("it is being written")

        return self._put(self._place(COPIES, state), fill)

    def adopt(self, folder: str, state: State) -> None:
        """Move a repository here, in one step. Raises `OSError` if it is on another disk."""
        remove(place := private_folder(self.folder / _LINKS) / state.digest.hex())
        os.rename(folder, place)

    def unshare(self, file: str, state: State) -> None:
        """Once the call is over, no file that is still in use stays linked to the shelf."""
        place = self._place(_LINKS, state)
        with suppress(OSError):
            if state.kind is Kind.REPOSITORY:
                if os.path.isdir(file) and identity(file) == state.digest:
                    remove(Path(place))
            elif (kept := self.find(state)) and (status := os.lstat(kept)).st_nlink > 1:
                is_still_there = os.path.lexists(file) and os.path.samestat(os.lstat(file), status)
                if is_still_there or (kept == place and self.copy(place, state)):
                    remove(Path(kept))

    def unshare_all(self) -> None:
        """After a crash, when nobody knows any more which files were linked."""
        for place in (*self._files(COPIES), *self._files(_LINKS)):
            with suppress(OSError, ValueError):
                if place.is_file() and place.stat().st_nlink > 1:
                    state = State(Kind.UNHASHED, digest=bytes.fromhex(place.name))
                    is_copied = self._copy(str(place), state)
                    if not is_copied or place.parent.name == _LINKS:
                        remove(place)

    def drop(self, state: State) -> None:
        for part in (COPIES, _LINKS):
            with suppress(OSError):
                remove(Path(self._place(part, state)))

    def tidy(self, is_needed: Callable[[bytes], bool]) -> None:
        for file in (*self._files(COPIES), *self._files(_LINKS), *self.folder.glob(_DRAFT)):
            with suppress(OSError, ValueError):
                if file.name == _DRAFT or not is_needed(bytes.fromhex(file.name)):
                    remove(file)

    def copied_bytes(self) -> int:
        return self._bytes(COPIES)

    def linked_bytes(self) -> int:
        """What deleting has not freed yet."""
        return self._bytes(_LINKS)

    def _bytes(self, part: str) -> int:
        """A file's name starts with its size."""
        with suppress(FileNotFoundError):
            return sum(
                int(name[:16], 16) for name in os.listdir(self.folder / part) if len(name) == 2 * FILE_STATUS.size
            )
        return 0

    def _files(self, part: str) -> list[Path]:
        return [*(self.folder / part).glob("*")]

    def _place(self, part: str, state: State) -> str:
        return f"{self.folder}{os.sep}{part}{os.sep}{state.digest.hex()}"

    def _put(self, place: str, fill: Callable[[Path], None]) -> bool:
        draft = self.folder / _DRAFT
        try:
            remove(draft)
            fill(draft)
            private_folder(Path(place).parent)
            remove(Path(place))
            os.rename(draft, place)
        except OSError:
            with suppress(OSError):
                remove(draft)
            return False
        return True
