"""The circuit breaker: a repair that keeps producing new states is probably the wrong repair."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from filelock import FileLock

from handrail.core.support.clock import Clock
from handrail.core.support.files import private_folder, write_atomically
from handrail.core.support.settings import Settings

EXPIRY_SECONDS = 30 * 60

_MOST_HASHED_BYTES = 64 * 2**20

Writes = dict[str, list[tuple[float, str]]]
"""For each path, when it was written and the digest that it then had."""


class _Saved(Settings):
    version: Literal[1] = 1
    writes: Writes


class Breaker:
    """The counts are kept on disk, so a tripped breaker survives a restart."""

    def __init__(self, folder: Path, threshold: int, clock: Clock) -> None:
        self.file = folder / "breaker.json"
        self._threshold = threshold
        self._clock = clock

    def tripped(self) -> set[str]:
        """Raises `ValueError` or `OSError` if the counts cannot be read."""
        return {
            path
            for path, writes in self._load().items()
            if len(writes) >= self._threshold and len({digest for _, digest in writes}) >= min(self._threshold, 2)
        }

    def count(self, paths: Iterable[str]) -> None:
        """Note that a call has really written these paths."""
        digests = {path: _digest(path) for path in paths}
        with FileLock(private_folder(self.file.parent) / "breaker.lock", timeout=10, mode=0o600):
            try:
                writes = self._load()
            except ValueError:  # A damaged file made the guard ask, and the person has answered.
                writes = {}
            for path, digest in digests.items():
                writes.setdefault(path, []).append((self._clock(), digest))
            write_atomically(self.file, json.dumps(_Saved(writes=writes).model_dump()).encode())

    def _load(self) -> Writes:
        try:
            stored = _Saved.model_validate(json.loads(self.file.read_bytes())).writes
        except (FileNotFoundError, NotADirectoryError):
            return {}
        since = self._clock() - EXPIRY_SECONDS
        fresh = {path: [write for write in writes if write[0] > since] for path, writes in stored.items()}
        return {path: writes for path, writes in fresh.items() if writes}


def _digest(path: str) -> str:
    try:
        status = os.stat(path)
        if not os.path.isfile(path) or status.st_size > _MOST_HASHED_BYTES:
            return f"{status.st_size}:{status.st_mtime_ns}"
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
