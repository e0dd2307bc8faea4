"""Which parts of a workspace checkpoints leave out on purpose."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from handrail.core.places import RUN_FOLDER, SHOTS_FOLDER
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.model import ROOT, ancestors, parent
from handrail.guard.checkpoints.tree import Tree, is_folder, stamp
from handrail.guard.git import Git, GitUnavailable
from handrail.guard.regenerable import OUTPUT_FOLDERS, TOOL_FOLDERS, marked_by_tool

DRAFT = ".handrail-undo.tmp"
"""The name under which undo writes a file before moving it into place."""

_KERNEL_FOLDERS = ("/proc", "/sys", "/dev")


class Coverage:
    """Remembers git's answers until `reconsider` finds them out of date."""

    def __init__(self, tree: Tree, exclude: Sequence[str]) -> None:
        self._tree = tree
        self._excluded = {NATIVE.key(path) for path in map(tree.relative, (*exclude, *_KERNEL_FOLDERS)) if path}
        self._regenerable: set[str] = set()
        self._tracked: dict[str, set[str]] = {}
        self._indexes: dict[str, bytes] = {}

    def is_off_limits(self, path: str) -> bool:
        """Whether the path is never read, recorded or written."""
        name = path.rpartition("/")[2]
        is_own = name.lower() in (DRAFT, SHOTS_FOLDER) or bool(RUN_FOLDER.fullmatch(name))
        return is_own or name.lower() == ".git" or NATIVE.key(path) in self._excluded

    def is_regenerable(self, folder: str) -> bool:
        if folder not in self._regenerable and folder != ROOT and self._judge(self._tree.absolute(folder)):
            self._regenerable.add(folder)
        return folder in self._regenerable

    def includes(self, path: str) -> bool:
        """Whether a checkpoint with room to spare would cover the path."""
        if any(map(self.is_off_limits, (path, *ancestors(path)))) or any(map(self.is_regenerable, ancestors(path))):
            return False
        try:
            status = self._tree.status(path)
        except OSError:
            return False
        if status is None:
            return True
        if self.is_regenerable(path) if is_folder(status) else self._tree.obstacle(status):
            return False
        absolute = self._tree.absolute(path)
        return os.path.islink(absolute) or os.access(absolute, os.R_OK)

    def reconsider(self, changed: set[str] | None) -> set[str]:
        """The skipped folders to judge again, given the paths that changed. None stands for all paths."""
        outdated = [top for top, index in self._indexes.items() if _index_stamp(top) != index]
        for top in outdated:
            del self._indexes[top], self._tracked[top]
        if outdated or changed is None or any(path.endswith(("/.git", "/.gitignore")) for path in changed):
            doubted, self._regenerable = self._regenerable, set()
            return doubted
        self._regenerable -= changed
        return set()

    def _judge(self, folder: str) -> bool:
        name = os.path.basename(folder)
        if not _may_be_regenerable(name):
            return False
        top = next((str(above) for above in Path(folder).parents if os.path.lexists(above / ".git")), None)
        by_tool = bool(TOOL_FOLDERS.match(name)) or marked_by_tool(folder)
        if top is None:
            return by_tool
        inside = "/".join(NATIVE.names_below(top, folder))
        if NATIVE.key(inside) in self._tracked_folders(top) or os.path.lexists(os.path.join(folder, ".git")):
            return False
        try:
            return by_tool or bool(Git(top).ignored(inside + "/"))
        except GitUnavailable:
            return False

    def _tracked_folders(self, top: str) -> set[str]:
        """One question to git answers for all of a repository, which may have a thousand `__pycache__` folders."""
        if top not in self._tracked:
            self._indexes[top] = _index_stamp(top)
            self._tracked[top] = set()
            with suppress(GitUnavailable):
                holders = {parent(file) for file in Git(top).tracked()}
                folders = holders.union(*map(ancestors, holders))
                self._tracked[top] = {NATIVE.key(f) for f in folders if _may_be_regenerable(f.rpartition("/")[2])}
        return self._tracked[top]


def _may_be_regenerable(name: str) -> bool:
    return bool(TOOL_FOLDERS.match(name) or OUTPUT_FOLDERS.match(name))


def _index_stamp(top: str) -> bytes:
    try:
        git = Path(top, ".git")
        if git.is_file():
            git = Path(top, os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip())
        return stamp(os.stat(git / "index"))
    except (OSError, ValueError):
        return b""
