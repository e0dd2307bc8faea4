"""The disk as one call would see it: the real one, read-only, under what earlier steps of the call changed."""

import os
from dataclasses import dataclass, field

from handrail.core.effects import WriteMode
from handrail.core.support.paths import PathRules
from handrail.effects.limits import MAX_SOURCE
from handrail.effects.values import Unknown, Value, concat, spelling

_CREDENTIALS = ".credentials.yaml"
"""DSH's credential store, which is never opened."""
LONGEST_PATH = 4096


@dataclass(slots=True)
class Disk:
    paths: PathRules
    written: dict[str, Value] = field(default_factory=dict)
    """Files that the call has written, with their content as far as it is known."""
    copies: dict[str, str] = field(default_factory=dict)
    """Paths that the call has copied or moved something to, with where that lies now."""
    folders: set[str] = field(default_factory=set)
    links: dict[str, str] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)
    globbed: dict[str, str] = field(default_factory=dict)
    """Paths that a glob found, with its absolute pattern."""
    _added: dict[str, set[str]] = field(default_factory=dict)
    _resolved: dict[tuple[str, str, bool], str] = field(default_factory=dict)

    def copy(self) -> "Disk":
        """A disk on which further changes can be tried without showing on this one."""
        changes = (self.written.copy(), self.copies.copy(), self.folders.copy(), self.links.copy(), self.removed.copy())
        return Disk(self.paths, *changes, _resolved=self._resolved)

    def resolve(self, path: str, cwd: str = "", *, follow: bool = True) -> str:
        follow = follow or path.endswith(("/", self.paths.sep, "/."))
        resolved = self._resolved.get((path, cwd, follow))
        if resolved is None:
            resolved = self._resolved[path, cwd, follow] = self._resolve_on_disk(path, cwd, follow)
        link = self._nearest(resolved if follow else self.paths.parent(resolved), self.links)
        return self.links[link] + resolved[len(link) :] if link else resolved

    def is_folder(self, path: str) -> bool:
        return path in self.folders or (path not in self.written and os.path.isdir(self._real(path)))

    def exists(self, path: str) -> bool:
        return path in self.folders or path in self.written or os.path.lexists(self._real(path))

    def text(self, path: str) -> str | None:
        """A regular file's text, cut just past the size limit."""
        if path in self.written:
            content = self.written[path]
            return content if isinstance(content, str) else None
        path = self._real(path)
        if self.paths.name(path).lower() == _CREDENTIALS or not os.path.isfile(path):
            return None
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_SOURCE + 1)
        except OSError:
            return None
        return _decoded(data)

    def names_in(self, folder: str) -> list[str]:
        """What the folder holds or held: an earlier step that removed something may have been skipped, or failed."""
        try:
            names = set(os.listdir(self._real(folder) or folder))
        except (OSError, ValueError):
            names = set()
        return sorted(names.union(self._added.get(folder, ())))

    def record_write(self, path: str, mode: WriteMode, content: Value | None, source: str | None) -> None:
        if mode == "attributes" or (mode == "create" and self.exists(path)):
            return
        self._add(path)
        if mode in ("folder", "merge"):
            while not (self.is_folder(path) or self.paths.is_root(path) or len(path) > LONGEST_PATH):
                self.folders.add(path)
                self._add(path)
                path = self.paths.parent(path)
        elif source:
            self._record_copy(source, path)
        elif content is None:
            self.written[path] = Unknown(path)
        elif mode == "append":
            old = self.written.get(path) or self.text(path) or ""
            fits = len(spelling(old)) + len(spelling(content)) <= MAX_SOURCE
            self.written[path] = concat(old, content) if fits else Unknown(path)
        else:
            self.written[path] = content

    def record_delete(self, path: str) -> None:
        self.removed.add(path)
        self.folders.discard(path)
        for changes in (self.written, self.copies, self.links):
            changes.pop(path, None)

    def record_move(self, old: str, new: str) -> None:
        if old != new:
            self._add(new)
            self._record_copy(old, new)
            self.record_delete(old)

    def _add(self, path: str) -> None:
        folder, name = self.paths.split(path)
        self._added.setdefault(folder, set()).add(name)

    def _resolve_on_disk(self, path: str, cwd: str, follow: bool) -> str:
        # Resolving takes quadratic time in the length, and no system call accepts a longer path.
        path, cwd = path[:LONGEST_PATH], cwd[:LONGEST_PATH]
        try:
            return self.paths.resolve(path, cwd, follow=follow)
        except UnicodeError:
            return self.paths.resolve(path.encode(errors="replace").decode(), cwd, follow=follow)

    def _record_copy(self, source: str, path: str) -> None:
        self.written.pop(path, None)
        if source in self.written:
            self.written[path] = self.written[source]
        elif source in self.folders:
            self.folders.add(path)
        else:
            self.copies[path] = self._real(source)

    def _real(self, path: str) -> str:
        """Where the path's content lies on the disk before the call runs. Empty if the call has removed it."""
        if copy := self._nearest(path, self.copies):
            return self.copies[copy] + path[len(copy) :]
        return "" if self._nearest(path, self.removed) else path

    def _nearest(self, path: str, among: dict[str, str] | set[str]) -> str | None:
        while among and path not in among:
            if self.paths.is_root(path):
                return None
            path = self.paths.parent(path)
        return path if among else None


def _decoded(data: bytes) -> str:
    """Windows PowerShell saves scripts as UTF-16, and cmd needs them in the system's code page, such as GBK."""
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    if "\ufffd" not in text or "\0" in text or len(data) > MAX_SOURCE:
        return text
    from handrail.core.support.decoding import decode

    return found[0] if (found := decode(data)) else text
