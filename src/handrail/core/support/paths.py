"""Path resolution and containment, under any platform's rules."""

import ntpath
import os
import posixpath
import re
import stat
import sys
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase

_VERBATIM = re.compile(r"^\\\\[?.]\\(?:(UNC\\)|(?=[A-Za-z]:))", re.IGNORECASE)
# Windows drops dots and spaces at the end of a name, and `name:stream` is part of the file `name`.
_IGNORED_TAIL = re.compile(r"(?<=[^\\. ])[. ]+(?=\\|$)|(?<=..):[^\\]*$")
_JUNCTION_TAG = 0xA0000003


@dataclass(frozen=True, slots=True)
class PathRules:
    """How one platform spells and compares paths. Another platform's rules work too, without the disk."""

    windows: bool
    ignore_case: bool

    @property
    def sep(self) -> str:
        return "\\" if self.windows else "/"

    def join(self, folder: str, *names: str) -> str:
        return ntpath.join(folder, *names) if self.windows else posixpath.join(folder, *names)

    def split(self, path: str) -> tuple[str, str]:
        """The parent and the last name."""
        return ntpath.split(path) if self.windows else posixpath.split(path)

    def parent(self, path: str) -> str:
        return self.split(path)[0]

    def name(self, path: str) -> str:
        return self.split(path)[1]

    def is_absolute(self, path: str) -> bool:
        return bool(re.match(r"[A-Za-z]:[\\/]|[\\/]{2}", path)) if self.windows else path.startswith("/")

    def is_root(self, path: str) -> bool:
        return self.parent(path) == path

    def resolve(self, path: str, cwd: str = "", *, follow: bool = True) -> str:
        """The absolute path with links resolved as far as it exists.

        With `follow` off, a link in last place stays itself, as deleting and renaming treat it.
        """
        path = self.join(cwd, path.partition("\0")[0])
        if self.windows:
            path = _VERBATIM.sub(lambda found: "\\\\" if found[1] else "", path.replace("/", "\\"))
            path = ntpath.normpath(_IGNORED_TAIL.sub("", path))
        if self.windows != (os.name == "nt"):
            return path if self.windows else posixpath.normpath(path)
        parent, name = self.split(path)
        if not follow and name not in ("", ".", "..") and is_link(path):
            return self.join(os.path.realpath(parent), name)
        return os.path.realpath(path)

    def key(self, path: str) -> str:
        """Equal for all spellings of one resolved path."""
        return unicodedata.normalize("NFC", path).lower() if self.ignore_case else path

    def same(self, one: str, other: str) -> bool:
        return self.key(one) == self.key(other)

    def contains(self, folder: str, path: str) -> bool:
        """Whether the resolved `path` is `folder` or lies below it, comparing whole names."""
        if self.ignore_case:
            folder, path = self.key(folder), self.key(path)
        if not path.startswith(folder):
            return False
        return len(path) == len(folder) or self.sep in (path[len(folder)], folder[-1:])

    def names_below(self, folder: str, path: str) -> list[str]:
        """The names that lead from `folder` down to a path that it contains."""
        return [name for name in path.split(self.sep)[folder.rstrip(self.sep).count(self.sep) + 1 :] if name]

    def matches(self, name: str, patterns: tuple[str, ...]) -> bool:
        return any(fnmatchcase(self.key(name), self.key(pattern)) for pattern in patterns)


WINDOWS = PathRules(windows=True, ignore_case=True)
MACOS = PathRules(windows=False, ignore_case=True)
LINUX = PathRules(windows=False, ignore_case=False)
NATIVE = {"win32": WINDOWS, "darwin": MACOS}.get(sys.platform, LINUX)


def is_junction(status: os.stat_result) -> bool:
    return getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def is_link(path: str | os.PathLike[str]) -> bool:
    """Whether the path is a symbolic link or a Windows junction."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return False
    return stat.S_ISLNK(status.st_mode) or is_junction(status)
