"""The list of a workspace's checkpoints and turns."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core.support.clock import Clock
from handrail.guard.checkpoints.model import ROOT, Occasion, Record, Turn
from handrail.guard.checkpoints.store.database import Database


@dataclass(frozen=True)
class Ledger:
    """`clock` dates checkpoints. Times that are compared with those of files come from the system's own clock."""

    database: Database
    clock: Clock

    def add(
        self, occasion: Occasion, *, turn: int | None = None, cutoff: int | None = None, scope: Sequence[str] = (ROOT,)
    ) -> Record:
        now = self.clock()
        added = self.database.execute(
            "INSERT INTO checkpoints VALUES (NULL, ?, ?, 0, ?, ?, ?)", (occasion, now, cutoff, turn, json.dumps(scope))
        )
        return Record(added.lastrowid or 0, occasion, now, False, cutoff, turn, list(scope))

    def finish(self, checkpoint: int) -> None:
        self.database.execute("UPDATE checkpoints SET finished = 1 WHERE id = ?", (checkpoint,))

    def remove(self, checkpoint: int) -> None:
        self.database.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint,))

    def remove_before(self, checkpoint: int) -> None:
        self.database.execute("DELETE FROM checkpoints WHERE id < ?", (checkpoint,))
        self.database.execute("DELETE FROM turns WHERE id < ?", (checkpoint,))

    def cut_off(self, checkpoint: int, cutoff: int) -> None:
        """Nobody waits any longer for this checkpoint, nor for the unfinished ones before it."""
        query = "UPDATE checkpoints SET cutoff = ? WHERE NOT finished AND id <= ? AND cutoff IS NULL"
        self.database.execute(query + " AND occasion != 'undo'", (cutoff, checkpoint))

    def mark_broken_off(self, undo: int) -> None:
        self.database.execute("UPDATE checkpoints SET finished = 1, cutoff = ? WHERE id = ?", (time.time_ns(), undo))

    def record(self, checkpoint: int) -> Record | None:
        return next(iter(self._records("id = ?", checkpoint)), None)

    def records(self, *occasions: Occasion) -> list[Record]:
        """Oldest first, like every list here."""
        return self._records(f"occasion IN ({', '.join('?' * len(occasions))})", *occasions)

    def pending(self) -> list[Record]:
        """The checkpoints whose sweep is still to be finished."""
        return self._records("NOT finished AND occasion != 'undo'")

    def unfinished_undos(self) -> list[Record]:
        return self._records("NOT finished AND occasion = 'undo'")

    def oldest(self) -> int:
        return self.database.number("SELECT min(id) FROM checkpoints")

    def successor(self, checkpoint: int) -> int:
        """The next checkpoint that looked at the tree, or zero."""
        query = "SELECT id FROM checkpoints WHERE id > ? AND occasion != 'undo' ORDER BY id LIMIT 1"
        return self.database.number(query, checkpoint)

    def begin_turn(self, session: str, lease: str) -> None:
        now = time.time_ns()
        values = (self.add(Occasion.START).id, session, lease, now, now)
        self.database.execute("INSERT INTO turns (id, session, lease, began, alive) VALUES (?, ?, ?, ?, ?)", values)

    def end_turn(self, turn: int, cutoff: int, *, interrupted: bool) -> None:
        end = self.add(Occasion.END, turn=turn, cutoff=cutoff)
        self.database.execute("UPDATE turns SET end = ?, interrupted = ? WHERE id = ?", (end.id, interrupted, turn))

    def adopt_turn(self, turn: int, lease: str) -> None:
        self.database.execute("UPDATE turns SET lease = ?, alive = ? WHERE id = ?", (lease, time.time_ns(), turn))

    def keep_alive(self, lease: str) -> None:
        self.database.execute("UPDATE turns SET alive = ? WHERE end IS NULL AND lease = ?", (time.time_ns(), lease))

    def set_changed(self, turn: int, changed: int) -> None:
        self.database.execute("UPDATE turns SET changed = ? WHERE id = ?", (changed, turn))

    def turns(self) -> list[Turn]:
        return [Turn(*row) for row in self.database.execute("SELECT * FROM turns ORDER BY id")]

    def open_turns(self) -> list[Turn]:
        return [Turn(*row) for row in self.database.execute("SELECT * FROM turns WHERE end IS NULL ORDER BY id")]

    def _records(self, condition: str, *values: object) -> list[Record]:
        rows = self.database.execute(f"SELECT * FROM checkpoints WHERE {condition} ORDER BY id", values)
        return [
            Record(id_, Occasion(occasion), when, bool(finished), cutoff, turn, json.loads(scope))
            for id_, occasion, when, finished, cutoff, turn, scope in rows
        ]
