"""What decision mode has cost and decided, from the ledger, so that a restart loses none of it."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from handrail.core.calls import Session
from handrail.core.support.jsonl import JsonLog, Record
from handrail.core.views import Fragment, Place, View, Visit
from handrail.decide.decider import Tally
from handrail.decide.settings import STORE, read_settings

_DAYS, _MOST_CHECKS = 7, 50


class Usage(View):
    name, order = "decide-usage", 20

    def __init__(self, place: Place, home: Path, tally: Callable[[Session], Tally]) -> None:
        self.place, self._home, self._tally = place, home, tally

    async def draw(self, visit: Visit) -> Fragment:
        values = await asyncio.to_thread(self._read)
        return Fragment(values | {"tally": visit.session and self._tally(visit.session)})

    def _read(self) -> dict[str, object]:
        days: list[Record] = []
        checks: list[Record] = []
        for file in sorted((self._home / STORE).glob("ledger-????-??-??.jsonl"), reverse=True)[:_DAYS]:
            rows = list(JsonLog(file).newest_first())
            asked = [row for row in rows if row.get("kind") == "decision" and not row.get("cached")]
            days.append(
                {
                    "date": file.stem.removeprefix("ledger-"),
                    "questions": len(asked),
                    "unanswered": sum(row.get("verdict") == "unavailable" for row in asked),
                    "tokens": sum(row.get("inputTokens", 0) + row.get("outputTokens", 0) for row in asked),
                    "seconds": sum(row.get("ms", 0) for row in asked) / 1000,
                }
            )
            checks += [row for row in rows if row.get("kind") == "gate"]
        latest = [(datetime.fromisoformat(row["time"]).timestamp(), row) for row in checks[:_MOST_CHECKS]]
        return {"days": days, "checks": latest, "settings": read_settings(self._home)}
