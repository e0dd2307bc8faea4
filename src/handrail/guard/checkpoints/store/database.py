"""The SQLite file of one workspace: transactions, size and the contents of files."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import zstandard

from handrail.guard.checkpoints.store.folder import DATABASE, FORMAT, lock

_SPARE_PAGES = 16
_BUSY_TIMEOUT = 30


class Database:
    """For one thread. Contents live in the same file as what names them, so a crash cannot part the two."""

    def __init__(self, folder: Path) -> None:
        self._packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._unpacker = zstandard.ZstdDecompressor()
        file = folder / DATABASE
        with lock(folder / "open.lock"):
            if not file.exists():
                os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
            self._connection = sqlite3.connect(file, timeout=_BUSY_TIMEOUT, isolation_level=None)
            self.execute, self.execute_many = self._connection.execute, self._connection.executemany
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of it."""
        if self._connection.in_transaction:
            yield
            return
        self._begin()
        with self._connection:
            yield

    def number(self, query: str, *values: object) -> int:
        """The query's one value, or zero."""
        row = self.execute(query, values).fetchone()
        return int(row[0] or 0) if row else 0

    def size(self) -> int:
        """The bytes in use."""
        return (self.number("PRAGMA page_count") - self.number("PRAGMA freelist_count")) * self._page_size

    def shrink(self) -> None:
        """Hand freed space back to the disk. Not inside a transaction."""
        if self.number("PRAGMA freelist_count") > _SPARE_PAGES:
            self._connection.executescript("PRAGMA incremental_vacuum")

    def holds(self, digest: bytes) -> bool:
        return bool(self.number("SELECT 1 FROM contents WHERE digest = ?", digest))

    def pack(self, content: bytes) -> bytes:
        return self._packer.compress(content)

    def put(self, digest: bytes, packed: bytes) -> None:
        self.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (digest, packed))

    def release(self, digest: bytes) -> None:
        """Drop the content, unless something still names it."""
        self.execute("DELETE FROM unneeded WHERE digest = ?", (digest,))

    def get(self, digest: bytes) -> bytes | None:
        """A file's content, unless it is gone or damaged."""
        content = self.unpacked(digest)
        return content if content is not None and hashlib.sha256(content).digest() == digest else None

    def unpacked(self, digest: bytes) -> bytes | None:
        row = self.execute("SELECT data FROM contents WHERE digest = ?", (digest,)).fetchone()
        try:
            return self._unpacker.decompress(row[0]) if row else None
        except zstandard.ZstdError:
            return None

    def wipe(self) -> None:
        """Forget everything, and leave none of it in the file. Not inside a transaction."""
        with self.transaction():
            for table in ("contents", "entries", "changes", "authors", "turns", "checkpoints"):
                self.execute(f"DELETE FROM {table}")
        self._connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def _begin(self) -> None:
        """SQLite's own retries grow so far apart that they would miss the pauses of another process's sweep."""
        deadline = time.monotonic() + _BUSY_TIMEOUT
        self.execute("PRAGMA busy_timeout = 1")
        try:
            while not self._connection.in_transaction:
                try:
                    self.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                        raise
        finally:
            self.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT * 1000}")

    def _prepare(self) -> None:
        if not (version := self.number("PRAGMA user_version")):
            self._connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
        if version < FORMAT:
            files = (Path(__file__).with_name(f"format-{number + 1}.sql") for number in range(version, FORMAT))
            steps = "".join(file.read_text(encoding="utf-8") for file in files)
            self._connection.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT}; COMMIT;")
        self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304")
        self._page_size = self.number("PRAGMA page_size")
