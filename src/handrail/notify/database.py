"""The one file that all of a home's processes share, used from a thread of its own."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from handrail.core.language import Text
from handrail.core.support.clock import Clock
from handrail.core.support.files import private_folder

VERSION = 1
FILE = f"outbox.v{VERSION}.sqlite3"

T = TypeVar("T")


class Database:
    def __init__(self, folder: Path, clock: Clock) -> None:
        self.clock = clock
        file = private_folder(folder) / FILE
        with FileLock(folder / "opening.lock", timeout=10, mode=0o600):
            try:
                self._connection = _opened(file)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                    raise
                file.replace(file.with_suffix(".damaged"))
                self._connection = _opened(file)
        self._thread = ThreadPoolExecutor(1, "notify")

    async def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return await self._on_thread(lambda: self._connection.execute(sql, values).fetchall())

    async def run_each(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        """In one transaction."""

        def transact() -> None:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self._connection.executemany(sql, rows)

        await self._on_thread(transact)

    async def fact(self, name: str) -> Any:
        rows = await self.run("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    async def note(self, name: str, value: object) -> None:
        await self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    async def close(self) -> None:
        await self._on_thread(self._connection.close)
        self._thread.shutdown()

    async def _on_thread(self, work: Callable[[], T]) -> T:
        # A write that has been asked for is made, even if the asker is cancelled.
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))


def packed(text: Text) -> str:
    return json.dumps([text.en, text.zh])


def unpacked(stored: str) -> Text:
    return Text(*json.loads(stored))


def _opened(file: Path) -> sqlite3.Connection:
    if not file.exists():  # Closing any other descriptor of the file would drop this process's locks on it.
        file.touch(0o600)
    connection = sqlite3.connect(file, timeout=10, isolation_level=None, check_same_thread=False)
    try:
        connection.row_factory = sqlite3.Row
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        connection.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
    except sqlite3.Error:
        connection.close()
        raise
    return connection
