"""A SQLite file that all of a home's processes share, used from a thread of its own."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from handrail.core.support.files import private_folder

T = TypeVar("T")


class SharedDatabase:
    """Its constructor opens the file. One that is damaged is set aside, and a new one begins."""

    def __init__(self, file: Path, schema: Path) -> None:
        with FileLock(private_folder(file.parent) / "opening.lock", timeout=10, mode=0o600):
            try:
                self._connection = _opened(file, schema)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                    raise
                file.replace(file.with_suffix(".damaged"))
                self._connection = _opened(file, schema)
        self._thread = ThreadPoolExecutor(1, file.stem)

    async def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """A write outlasts a kill, and may be lost in a power cut."""
        return await self._on_thread(lambda: self._connection.execute(sql, values).fetchall())

    async def run_durably(self, sql: str, *values: object) -> list[sqlite3.Row]:
        def write() -> list[sqlite3.Row]:
            self._connection.execute("PRAGMA synchronous = FULL")
            try:
                return self._connection.execute(sql, values).fetchall()
            finally:
                self._connection.execute("PRAGMA synchronous = NORMAL")

        return await self._on_thread(write)

    async def run_each(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        """In one transaction."""

        def transact() -> None:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self._connection.executemany(sql, rows)

        await self._on_thread(transact)

    async def close(self) -> None:
        await self._on_thread(self._connection.close)
        self._thread.shutdown()

    async def _on_thread(self, work: Callable[[], T]) -> T:
        # A write that has been asked for is made, even if the asker is cancelled.
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))


def _opened(file: Path, schema: Path) -> sqlite3.Connection:
    if not file.exists():  # Closing any other descriptor of the file would drop this process's locks on it.
        file.touch(0o600)
    connection = sqlite3.connect(file, timeout=10, isolation_level=None, check_same_thread=False)
    try:
        connection.row_factory = sqlite3.Row
        # The system caches the file too, so 256 KiB of our own is enough for a process that stays resident.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256;")
        connection.executescript(schema.read_text(encoding="utf-8"))
    except sqlite3.Error:
        connection.close()
        raise
    return connection
