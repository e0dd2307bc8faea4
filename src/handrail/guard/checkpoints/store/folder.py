"""The folder that holds every workspace's checkpoints, and who is using which."""

import hashlib
import os
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.files import private_folder, write_atomically
from handrail.core.support.paths import NATIVE

FORMAT = 2
DATABASE = "checkpoints.sqlite"
COPIES = "copies"

_NAME = "workspace"
_OTHER_FORMAT = Text(
    "The checkpoints in {folder} have format {found}, and this Handrail reads format {known}. "
    "Upgrade Handrail, or move that folder away to start afresh.",
    "{folder} 中的检查点格式为 {found}，而当前 Handrail 只能读取格式 {known}。"
    "请升级 Handrail，或移走该文件夹后重新开始。",
)


def lock(file: Path) -> BaseFileLock:
    """A lock between threads and processes, which the system releases if its holder dies."""
    return FileLock(file, timeout=30, mode=0o600, thread_local=False)


def remove(path: Path) -> None:
    """Delete a file or a tree of the store's own. Windows deletes nothing that is read-only, as git's objects are."""
    if path.is_dir() and not path.is_symlink():
        for entry in path.iterdir():
            remove(entry)
        path.rmdir()
        return
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        path.chmod(0o600)
        path.unlink()


def is_locked(file: Path) -> bool:
    try:
        with lock(file).acquire(blocking=False):
            return False
    except TimeoutError:
        return True


@dataclass(frozen=True)
class Lease:
    """Held while a workspace's checkpoints are in use. It keeps them from eviction, and shows that a turn is alive."""

    folder: Path
    name: str
    held: BaseFileLock

    def is_alive(self, name: str) -> bool:
        """Whether the lease of that name on the same workspace is still held."""
        return name == self.name or ((self.folder / name).exists() and is_locked(self.folder / name))

    def release(self) -> None:
        self.held.release()
        with suppress(OSError):
            (self.folder / self.name).unlink()


@dataclass(frozen=True)
class Store:
    folder: Path

    def folder_for(self, workspace: str) -> Path:
        return self.folder / hashlib.sha256(os.fsencode(NATIVE.key(workspace))).hexdigest()[:24]

    def has(self, workspace: str) -> bool:
        return os.path.exists(self.folder_for(workspace) / DATABASE)

    def require_known_format(self) -> None:
        try:
            found = (self.folder / "format").read_text(errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError):
            return
        if found not in map(str, range(1, FORMAT + 1)):
            raise UserError(_OTHER_FORMAT.format(folder=self.folder, found=found[:20], known=FORMAT))

    def lease(self, workspace: str) -> Lease:
        self.require_known_format()
        with lock(private_folder(self.folder) / "lock"):
            file, known = self.folder / "format", b"%d\n" % FORMAT
            if not file.exists() or file.read_bytes() != known:
                write_atomically(file, known)
            folder = private_folder(self.folder_for(workspace))
            if not (folder / _NAME).exists():
                write_atomically(folder / _NAME, os.fsencode(workspace))
            _drop_dead_leases(folder)
            name = f"{uuid.uuid4().hex}.lease"
            lease = Lease(folder, name, lock(folder / name))
            lease.held.acquire()
            return lease

    def mark_used(self, workspace: str, now: float) -> None:
        """A clock that is set back makes no workspace older."""
        file = self.folder_for(workspace) / _NAME
        os.utime(file, (max(now, file.stat().st_mtime),) * 2)

    def size_without(self, own: Path) -> int:
        """The bytes that all other workspaces take."""
        total = 0
        for _, folder in self._by_last_use():
            with suppress(FileNotFoundError):
                files = (*folder.iterdir(), *folder.glob(f"{COPIES}/*")) if folder != own else ()
                total += sum(file.stat().st_size for file in files if file.is_file())
        return total

    def workspaces(self) -> list[str]:
        return [os.fsdecode(file.read_bytes()) for _, folder in self._by_last_use() for file in folder.glob(_NAME)]

    def evict_oldest(self) -> bool:
        """Drop the checkpoints of the workspace that has been idle longest, if any is idle."""
        return any(self._evict(folder) for _, folder in self._by_last_use())

    def evict_idle(self) -> None:
        self.expire(float("inf"))

    def expire(self, before: float) -> None:
        for used, folder in self._by_last_use():
            if used < before:
                self._evict(folder)

    def _evict(self, folder: Path) -> bool:
        with lock(self.folder / "lock"):
            if _drop_dead_leases(folder):
                return False
            # The database goes first, so that a crash here leaves nothing that looks usable.
            with suppress(OSError):
                (folder / DATABASE).unlink(missing_ok=True)
                remove(folder)
            return not folder.exists()

    def _by_last_use(self) -> list[tuple[float, Path]]:
        found = []
        for folder in self.folder.glob("[0-9a-f]" * 24):
            try:
                found.append(((folder / _NAME).stat().st_mtime, folder))
            except OSError:
                found.append((0, folder))
        return sorted(found)


def _drop_dead_leases(folder: Path) -> list[Path]:
    """Returns the live ones."""
    leases = {file: is_locked(file) for file in folder.glob("*.lease")}
    for file, alive in leases.items():
        if not alive:
            file.unlink(missing_ok=True)
    return [file for file, alive in leases.items() if alive]
