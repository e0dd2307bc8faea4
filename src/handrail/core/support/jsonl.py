"""An append-only log of JSON lines that several processes can share."""

import errno
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from handrail.core.support.files import private_folder

Record = dict[str, Any]

_BLOCK = 8192
_LOCK_SECONDS = 10


class JsonLog:
    """Once the file has `most_bytes`, it replaces the one before it, `<name>.1.jsonl`, and a new one begins."""

    def __init__(self, path: Path, most_bytes: int = 32 * 2**20) -> None:
        self.path, self.earlier = path, path.with_suffix(f".1{path.suffix}")
        self._most_bytes = most_bytes
        self._lock = FileLock(f"{path}.lock", timeout=_LOCK_SECONDS, mode=0o600)

    def append(self, build: Callable[[Record | None], Record], *, durable: bool = True) -> Record:
        """Add `build(last record)` with no other writer in between. Raises OSError if it cannot."""
        private_folder(self.path.parent)
        with self._lock, self._opened() as file:
            record = build(next(_backwards(file), None) or next(self.newest_first(), None))
            # A crash can leave half a line, which must not swallow this one.
            file.seek(max((end := file.seek(0, os.SEEK_END)) - 1, 0))
            gap = b"" if file.read(1) in (b"", b"\n") else b"\n"
            line = gap + json.dumps(record).encode() + b"\n"
            if file.write(line) < len(line):
                file.truncate(end)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))
            if durable:
                os.fsync(file.fileno())
        return record

    def oldest_first(self) -> Iterator[Record | None]:
        """Every line's record, or None for a line that holds none."""
        for path in (self.earlier, self.path):
            with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
                yield from map(_parse, file)

    def newest_first(self) -> Iterator[Record]:
        for path in (self.path, self.earlier):
            with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
                yield from _backwards(file)

    def _opened(self) -> BinaryIO:
        # Windows renames no file that a reader has open. The next record tries again.
        with suppress(FileNotFoundError, PermissionError):
            if self.path.stat().st_size >= self._most_bytes:
                os.replace(self.path, self.earlier)
        return open(self.path, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))


def _parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _backwards(file: BinaryIO) -> Iterator[Record]:
    position, unfinished = file.seek(0, os.SEEK_END), b""
    while position:
        size = min(max(_BLOCK, len(unfinished)), position)
        position = file.seek(position - size)
        lines = (file.read(size) + unfinished).split(b"\n")
        unfinished = lines.pop(0) if position else b""
        yield from filter(None, map(_parse, filter(None, reversed(lines))))
