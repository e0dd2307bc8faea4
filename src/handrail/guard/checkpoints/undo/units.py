"""Finding the paths of an undo that belong together, as the files of a database do, and what holds each group back."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache

from handrail.core.language import Text
from handrail.guard.checkpoints.disk import databases
from handrail.guard.checkpoints.model import ROOT, Change, ancestors, name_of, parent
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.undo.plan import shown
from handrail.guard.checkpoints.undo.writers import writers
from handrail.guard.regenerable import TOOL_FILES

_OPEN = Text("{process} has it open for writing", "{process} 正以写入方式打开它")
_TOGETHER = Text("belongs with {path}: {why}", "与 {path} 是一个整体：{why}")
_BEGINNING = 4096


class Units:
    def __init__(self, archive: Archive, changes: Mapping[str, Change], names: Callable[[str], set[str]]) -> None:
        self._archive, self._tree = archive, archive.tree
        self._changes, self._names = changes, names
        self._marked = {parent(path) for path in changes if databases.is_mark(name_of(path))}
        self._database_folder = cache(self._find_database_folder)
        folders = {parent(path) for path in changes}
        neighbours = (f"{folder}/{name}" for folder in folders for name in names(folder))
        self._in_use = in_use(archive, neighbours)
        self._marked |= self._servers_folders()
        self.all = [unit for unit in self._group(folders) if len(unit) > 1]
        """The units. Each also lists its members on the disk that the turn did not change."""
        self._in_use |= in_use(archive, {path for unit in self.all for path in unit if parent(path) not in folders})

    def held_back(self, steps: Collection[str], obstacle: Callable[[str], Text | None]) -> dict[str, Text]:
        """The steps that must not be taken, given what stands in the way of each single member."""
        held = {path: why for path, why in self._in_use.items() if path in steps}
        for unit in self.all:
            members = sorted(unit, key=lambda member: member not in self._in_use)
            found = ((member, why) for member in members if (why := self._in_use.get(member) or obstacle(member)))
            if blocker := next(found, None):
                held |= {path: why for path, why in together(unit, *blocker).items() if path in steps} | held
        return held

    def _group(self, folders: set[str]) -> Iterator[list[str]]:
        by_folder, by_stem = defaultdict[str, set[str]](set), defaultdict[tuple[str, str], set[str]](set)
        for path in self._changes:
            if folder := self._database_folder(parent(path)):
                by_folder[folder].add(path)
            else:
                by_stem[parent(path), databases.stem(name_of(path))].add(path)
        for folder, changed in by_folder.items():
            yield sorted(changed.union(self._files_below(folder)))
        for folder in folders:
            for name in self._names(folder):
                if (key := (folder, databases.stem(name))) in by_stem:
                    by_stem[key].add(f"{folder}/{name}")
        for paths in by_stem.values():
            if len(paths) > 1:
                logged = {part for path in paths if (base := databases.logged_by(path)) for part in (path, base)}
                yield sorted(path for path in paths if path in logged or self._is_changed_binary(path))

    def _servers_folders(self) -> set[str]:
        """A process that writes several files of an unknown kind in one folder keeps its data there."""
        stems = defaultdict[tuple[str, Text], set[str]](set)
        for path, process in self._in_use.items():
            name = name_of(path)
            if not (TOOL_FILES.match(name) or databases.is_database_file(name, self._beginning(path))):
                stems[parent(path), process].add(databases.stem(name))
        return {folder for (folder, _), found in stems.items() if len(found) > 1}

    def _find_database_folder(self, folder: str) -> str | None:
        if not parent(folder) or folder == ROOT:
            return None
        is_one = folder in self._marked or databases.is_database_folder(self._tree.absolute(folder))
        return self._database_folder(next(ancestors(folder))) or (folder if is_one else None)

    def _files_below(self, folder: str) -> Iterator[str]:
        for top, _, names in os.walk(self._tree.absolute(folder)):
            yield from (self._tree.path_of(os.path.join(top, name)) for name in names)

    def _is_changed_binary(self, path: str) -> bool:
        if (change := self._changes.get(path)) is None:
            return False
        stored = self._archive.database.get(change.before.digest) if change.before.has_content else None
        return b"\0" in ((stored or b"")[:_BEGINNING] or self._beginning(path, self._archive.shelf.find(change.before)))

    def _beginning(self, path: str, kept: str | None = None) -> bytes:
        with suppress(OSError):
            if os.path.isfile(file := kept or self._tree.absolute(path)):
                with open(file, "rb") as opened:
                    return opened.read(_BEGINNING)
        return b""


def in_use(archive: Archive, paths: Collection[str] | Iterator[str]) -> dict[str, Text]:
    by_file = {archive.tree.absolute(path): path for path in paths}
    return {by_file[file]: _OPEN.format(process=process) for file, process in writers(by_file).items()}


def together(unit: Collection[str], blocker: str, why: Text) -> dict[str, Text]:
    """Why each member stays, when one of them does."""
    return dict.fromkeys(unit, _TOGETHER.format(path=shown(blocker), why=why)) | {blocker: why}
