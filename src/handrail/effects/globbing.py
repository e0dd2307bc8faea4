"""Finds what a glob matches, with a bound on the work."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from handrail.core.effects import Selection
from handrail.core.support.paths import is_link
from handrail.effects.disk import Disk
from handrail.effects.values import Entries, Value

_WILD = re.compile(r"[*?]|\[[^]]{1,200}+\]")
_ESCAPED = re.compile(r"\[([*?[(])\]")
_LONGEST_PATTERN = 500
_MOST_MATCHES = 500
_MOST_COST = 20_000
_COST_OF_LISTING = 20


class _TooMany(Exception):
    pass


@dataclass(slots=True)
class Search:
    disk: Disk
    pattern: str
    cwd: str
    hidden: bool
    """Whether a wildcard matches a leading dot."""
    cost: int = 0
    """Roughly the number of names looked at."""

    def matches(self) -> list[Value]:
        disk, paths = self.disk, self.disk.paths
        start, names = self._split()
        folder, last = paths.split(self.pattern.rstrip("/"))
        whole = paths.join(disk.resolve(folder or ".", self.cwd), last)
        try:
            found = self._walk(start, names)
        except _TooMany:
            return [Entries(disk.resolve(start or ".", self.cwd), self._selection(names))]
        self.cost += len(found) * _COST_OF_LISTING
        for match in found:
            disk.globbed[disk.resolve(match, self.cwd, follow=False)] = whole
        if not found:
            disk.globbed[whole] = whole
        return list(found or [self.pattern])

    def _split(self) -> tuple[str, list[str]]:
        """The folder that is named outright, and the rest as names that each keep their separator."""
        names = re.findall(r"[^\\/]*[\\/]+|[^\\/]+" if self.disk.paths.windows else r"[^/]*/+|[^/]+", self.pattern)
        fixed = next((n for n, name in enumerate(names) if _WILD.search(_ESCAPED.sub("", name))), len(names) - 1)
        return _ESCAPED.sub(r"\1", "".join(names[:fixed])), names[fixed:]

    def _walk(self, start: str, names: list[str]) -> list[str]:
        found = [start] if names else []
        for part in names:
            name = part.rstrip("/" + self.disk.paths.sep)
            found = [match for folder in found for match in self._step(folder, name, part[len(name) :])]
            if len(found) > _MOST_MATCHES:
                raise _TooMany
        return [match for match in found if match]

    def _step(self, folder: str, name: str, separator: str) -> Iterator[str]:
        if name == "**":
            yield from self._descend(folder, separator)
            return
        for child in self._children(folder, name):
            if not separator or self._is_folder(folder + child):
                yield folder + child + separator

    def _descend(self, start: str, separator: str) -> Iterator[str]:
        folders = [start]
        for folder in folders:
            if separator:
                yield folder
            for path in (folder + child for child in self._children(folder, "*")):
                if not separator:
                    yield path
                if self._is_folder(path) and not is_link(self.disk.paths.join(self.cwd, path)):
                    folders.append(path + (separator or "/"))

    def _children(self, folder: str, pattern: str) -> list[str]:
        self._spend(_COST_OF_LISTING)
        if len(pattern) > _LONGEST_PATTERN or not _WILD.search(pattern):
            return [pattern] if self.disk.exists(self.disk.resolve(folder + pattern, self.cwd, follow=False)) else []
        names = self.disk.names_in(self.disk.resolve(folder or ".", self.cwd))
        self._spend(len(names))
        key, hidden = self.disk.paths.key, self.hidden or pattern.startswith(".")
        return [name for name in names if (hidden or name[:1] != ".") and fnmatchcase(key(name), key(pattern))]

    def _is_folder(self, path: str) -> bool:
        self._spend(_COST_OF_LISTING // 4)
        return self.disk.is_folder(self.disk.resolve(path, self.cwd))

    def _spend(self, cost: int) -> None:
        self.cost += cost
        if self.cost > _MOST_COST:
            raise _TooMany

    def _selection(self, names: list[str]) -> Selection:
        *middle, last = (name.rstrip("/" + self.disk.paths.sep) for name in names)
        return Selection(
            ("*" if last == "**" else last,),
            deep=bool(middle) or last == "**",
            kind="any" if last == names[-1] else "folder",
            skip=() if self.hidden or any(name.startswith(".") for name in names) else (".*",),
            narrowed=any(name not in ("*", "**") for name in middle),
        )
