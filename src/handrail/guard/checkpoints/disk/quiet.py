"""Walking past folders in which nothing has changed, without asking the database."""

import os
import sys
from operator import attrgetter
from typing import NamedTuple

from handrail.guard.checkpoints.disk.tree import Tree

_WRITTEN = attrgetter("st_size", "st_mode", "st_mtime_ns", "st_ctime_ns", "st_ino")


class _Listing(NamedTuple):
    files: list[str]
    folders: list[str]
    signature: int


class QuietFolders:
    """Folders that matched the index. Each still does for as long as it and its files keep their status."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._listings: dict[str, _Listing] = {}

    def remember(
        self, folder: str, status: os.stat_result, files: dict[str, os.stat_result], folders: list[str]
    ) -> None:
        # Windows reports no change time for a folder, so a new name in it could go unseen.
        if sys.platform != "win32":
            self._listings[folder] = _Listing([*files], folders, hash(tuple(map(_WRITTEN, (status, *files.values())))))

    def folders_in(self, folder: str) -> list[str] | None:
        """None unless the folder is still quiet."""
        if listing := self._listings.get(folder):
            try:
                opened = os.open(self._tree.absolute(folder), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                try:
                    statuses = [os.fstat(opened), *[os.lstat(name, dir_fd=opened) for name in listing.files]]
                finally:
                    os.close(opened)
                if hash(tuple(map(_WRITTEN, statuses))) == listing.signature:
                    return listing.folders
            except OSError:
                pass
            del self._listings[folder]
        return None

    def forget(self) -> None:
        self._listings.clear()
