"""Which paths may have changed since the last checkpoint.

Linux queues an inotify event before the call that caused it returns, so reading the queue until it is empty proves
that nothing is outstanding, with no marker file and no waiting. watchfiles and watchdog read that queue on threads of
their own and offer no such proof. Wherever there is none, the answer is "all of them".
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.disk.tree import Tree
from handrail.guard.checkpoints.model import ROOT, within

_MAX_NOTED = 50_000
# Another machine, or the host of a virtual one, changes these without telling inotify.
_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse.", "virtiofs", "vboxsf", "prl_fs", "ceph", "afs", "lustre")


class Watcher:
    """Watches only the folders that it is told to. A disabled one knows nothing and says so."""

    def __init__(self, tree: Tree, *, enabled: bool) -> None:
        self._tree = tree
        self._enabled = enabled and sys.platform == "linux"
        self._inotify: Any = None
        self._folders: dict[int, str] = {}
        self._noted: set[str] = set()
        self._linked: set[str] = set()
        self._root: tuple[int, int] | None = None
        self._allowance = 0
        self._mask = 0

    @property
    def is_watching(self) -> bool:
        return self._inotify is not None

    def take(self) -> set[str] | None:
        """The paths to visit, each with all that is below it. None means that the whole tree must be walked."""
        self.drain()
        if self._inotify is None or self._root != self._identify_root():
            self._restart()
            return None
        noted, self._noted = self._noted, set()
        return noted

    def watch(self, folder: str) -> None:
        """Call this before listing the folder, so that no change falls between the two."""
        if self._inotify is None:
            return
        try:
            self._folders[self._inotify.add_watch(self._tree.absolute(folder), self._mask)] = folder
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            self.note(folder)
        except OSError:
            self._give_up()
        if len(self._folders) > self._allowance:
            self._give_up()

    def note(self, path: str) -> None:
        """Have the next checkpoint visit the path."""
        if self._inotify is not None:
            self._noted.add(path)

    def note_hard_link(self, path: str) -> None:
        """A write is reported only under the name that it used, so files with several names are always checked."""
        if self._inotify is not None:
            self._linked.add(path)

    def take_hard_links(self) -> set[str]:
        linked, self._linked = self._linked, set()
        return linked

    def drain(self) -> None:
        """Empty the kernel's queue."""
        if self._inotify is None:
            return
        from inotify_simple import flags  # type: ignore[import-untyped]

        lost = int(flags.Q_OVERFLOW | flags.UNMOUNT)
        moved_folder = int(flags.MOVED_FROM | flags.ISDIR)
        removed = int(flags.IGNORED)
        # One read returns all that was queued when it was made.
        for watch, mask, _, name in self._inotify.read(timeout=0):
            folder = self._folders.get(watch)
            if mask & lost or len(self._noted) > _MAX_NOTED or (mask & removed and folder == ROOT):
                self.close()
                return
            if folder is None:
                continue
            path = f"{folder}/{name}" if name else folder
            self._noted.add(path)
            if mask & removed:
                del self._folders[watch]
            elif mask & moved_folder == moved_folder:
                self._unwatch(path)

    def close(self) -> None:
        """Forget everything. The next `take` starts again."""
        if self._inotify is not None:
            self._inotify.close()
        self._inotify, self._folders, self._noted, self._linked = None, {}, set(), set()

    def _restart(self) -> None:
        self.close()
        self._root = self._identify_root()
        if not self._enabled or self._root is None:
            return
        from inotify_simple import INotify, flags

        changes = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MODIFY | flags.ATTRIB
        # Closing is the only sign of a write through a memory map.
        self._mask = changes | flags.CLOSE_WRITE | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
        with suppress(OSError):
            # The person's editor and dev server draw on the same limit.
            self._allowance = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 4
            if not self._touches_shared_mount():
                self._inotify = INotify()

    def _give_up(self) -> None:
        self._enabled = False
        self.close()

    def _unwatch(self, moved: str) -> None:
        for watch in [watch for watch, folder in self._folders.items() if within(moved, folder)]:
            del self._folders[watch]
            with suppress(OSError):
                self._inotify.rm_watch(watch)

    def _identify_root(self) -> tuple[int, int] | None:
        try:
            status = os.lstat(self._tree.workspace)
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _touches_shared_mount(self) -> bool:
        import psutil

        workspace = self._tree.workspace
        return any(
            NATIVE.contains(mount.mountpoint, workspace) or NATIVE.contains(workspace, mount.mountpoint)
            for mount in psutil.disk_partitions(all=True)
            if mount.fstype.startswith(_SHARED_FILE_SYSTEMS)
        )
