"""The notifier's one file, which all of a home's processes share."""

import json
from pathlib import Path
from typing import Any

from handrail.core.language import Text
from handrail.core.support.clock import Clock
from handrail.core.support.database import SharedDatabase

VERSION = 1
FILE = f"outbox.v{VERSION}.sqlite3"


class Database(SharedDatabase):
    def __init__(self, folder: Path, clock: Clock) -> None:
        super().__init__(folder / FILE, Path(__file__).with_name("schema.sql"))
        self.clock = clock

    async def fact(self, name: str) -> Any:
        rows = await self.run("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    async def note(self, name: str, value: object) -> None:
        await self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))


def packed(text: Text) -> str:
    return json.dumps([text.en, text.zh])


def unpacked(stored: str) -> Text:
    return Text(*json.loads(stored))
