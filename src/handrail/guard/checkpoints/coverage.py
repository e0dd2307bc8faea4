"""Which parts of a workspace checkpoints leave out on purpose."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from handrail.core.places import RUN_FOLDER, SHOTS_FOLDER
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.disk.tree import Tree, is_git_folder, stamp
from handrail.guard.checkpoints.model import ROOT, Kind, ancestors, name_of, parent
from handrail.guard.git import Git, GitUnavailable, git_folder
from handrail.guard.regenerable import OUTPUT_FOLDERS, TOOL_FOLDERS, marked_by_tool

DRAFT = ".handrail-undo.tmp"
"""The name under which undo writes a file before moving it into place."""

MOST_OUTPUT = 2000
"""An ignored output folder with more entries than this is set aside only when a call names it."""

_KERNEL_FOLDERS = ("/proc", "/sys", "/dev")


class Coverage:
    """Remembers git's answers until `reconsider` finds them out of date.

    An excluded path that ends with `*` stands for all that start like it.
    """

    def __init__(self, tree: Tree, exclude: Sequence[str]) -> None:
        self._tree = tree
        excluded = [NATIVE.key(tree.path_of(path)) for path in (*exclude, *_KERNEL_FOLDERS)]
        self._excluded = set(excluded) - {ROOT}
        self.folders_with_exclusions = set(map(parent, excluded))
        self._prefixes = tuple(path[:-1] for path in excluded if path.endswith("*"))
        self._skipped: dict[str, Kind] = {}
        self._tracked: dict[str, set[str]] = {}
        self._indexes: dict[str, bytes] = {}

    def is_off_limits(self, path: str) -> bool:
        """Whether the path is never read, recorded or written."""
        name, key = name_of(path), NATIVE.key(path)
        is_own = name.lower() in (DRAFT, SHOTS_FOLDER) or bool(RUN_FOLDER.fullmatch(name))
        return is_own or key in self._excluded or key.startswith(self._prefixes)

    def lies_off_limits(self, path: str) -> bool:
        return any(map(self.is_off_limits, (path, *ancestors(path))))

    def skipped_as(self, folder: str) -> Kind | None:
        """Why sweeps do not look into the folder."""
        if folder not in self._skipped and folder != ROOT and (kind := self._judge(folder)):
            self._skipped[folder] = kind
        return self._skipped.get(folder)

    def reconsider(self, changed: set[str] | None) -> set[str]:
        """The skipped folders to judge again, given the paths that changed. None stands for all paths."""
        outdated = [top for top, index in self._indexes.items() if _index_stamp(top) != index]
        for top in outdated:
            del self._indexes[top], self._tracked[top]
        if outdated or changed is None or any(path.endswith(("/.git", "/.gitignore")) for path in changed):
            doubted, self._skipped = set(self._skipped), {}
            return doubted
        for path in changed:
            self._skipped.pop(path, None)
        return set()

    def _judge(self, path: str) -> Kind | None:
        if is_git_folder(path):
            return Kind.REPOSITORY
        if not _may_be_regenerable(name := name_of(path)):
            return None
        folder = self._tree.absolute(path)
        top = next((str(above) for above in Path(folder).parents if os.path.lexists(above / ".git")), None)
        by_tool = Kind.REGENERABLE if TOOL_FOLDERS.match(name) or marked_by_tool(folder) else None
        if top is None or not (by_tool or _is_large(folder)):
            return by_tool
        inside = "/".join(NATIVE.names_below(top, folder))
        if NATIVE.key(inside) in self._tracked_folders(top) or os.path.lexists(os.path.join(folder, ".git")):
            return None
        try:
            return by_tool or (Kind.OUTPUT if Git(top).ignored(inside + "/") else None)
        except GitUnavailable:
            return None

    def _tracked_folders(self, top: str) -> set[str]:
        """One question to git answers for all of a repository, which may have a thousand `__pycache__` folders."""
        if top not in self._tracked:
            self._indexes[top] = _index_stamp(top)
            self._tracked[top] = set()
            with suppress(GitUnavailable):
                holders = {parent(file) for file in Git(top).tracked()}
                folders = holders.union(*map(ancestors, holders))
                self._tracked[top] = {NATIVE.key(f) for f in folders if _may_be_regenerable(name_of(f))}
        return self._tracked[top]


def _may_be_regenerable(name: str) -> bool:
    return bool(TOOL_FOLDERS.match(name) or OUTPUT_FOLDERS.match(name))


def _is_large(folder: str) -> bool:
    names = (name for _, folders, files in os.walk(folder) for name in folders + files)
    return next(islice(names, MOST_OUTPUT, None), None) is not None


def _index_stamp(top: str) -> bytes:
    try:
        return stamp(os.stat(git_folder(top) / "index"))
    except (OSError, ValueError):
        return b""
