"""The tree as it was last seen, and the changes that led to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import fsdecode, fsencode
from typing import Any, NamedTuple

from handrail.guard.checkpoints.model import ABSENT, Change, Entry, Kind, State
from handrail.guard.checkpoints.store.database import Database

_KINDS = tuple(Kind)
_LOCATED = "kind, mode, digest, folder, name"
_COLUMNS = "checkpoint, path, old_kind, old_mode, old_digest, new_kind, new_mode, new_digest, inode"
_NESTED = "folder >= ? AND folder < ?"


class Logged(NamedTuple):
    checkpoint: int
    change: Change
    inode: bytes | None
    """That of the file which was there before."""


@dataclass(frozen=True)
class Index:
    database: Database

    def entry(self, path: str) -> Entry:
        query = "SELECT kind, mode, digest, stamp, borrowed FROM entries WHERE folder = ? AND name = ?"
        row = self.database.execute(query, _key(path)).fetchone()
        return Entry(_state(row), row[3], bool(row[4])) if row else Entry()

    def stamps(self, folder: str) -> dict[str, bytes | None]:
        """Every known name in the folder."""
        rows = self.database.execute("SELECT name, stamp FROM entries WHERE folder = ?", (fsencode(folder),))
        return {fsdecode(name): stamp for name, stamp in rows}

    def deepest_below(self, folder: str, at_most: int) -> list[str]:
        """Paths below the folder, each before its parent."""
        select = "SELECT folder, name FROM entries WHERE {} ORDER BY folder DESC LIMIT ?"
        rows = self.database.execute(select.format(_NESTED), (*_nested(folder), at_most)).fetchall()
        rows = rows or self.database.execute(select.format("folder = ?"), (fsencode(folder), at_most)).fetchall()
        return [_path(*row) for row in rows]

    def count(self) -> int:
        return self.database.number("SELECT entries FROM totals")

    def needs(self, digest: bytes) -> bool:
        query = "SELECT EXISTS (SELECT 1 FROM entries WHERE digest = ?1) "
        query += "OR EXISTS (SELECT 1 FROM changes WHERE old_digest = ?1)"
        return bool(self.database.execute(query, (digest,)).fetchone()[0])

    def of_kind(self, kind: Kind, at_most: int = -1) -> list[tuple[str, State]]:
        """For a kind that the database holds no file for, in the order of the digests."""
        query = f"SELECT {_LOCATED} FROM entries WHERE kind >= 4 AND kind = ? ORDER BY digest LIMIT ?"
        return _located(self.database.execute(query, (kind, at_most)))

    def git_entries(self) -> list[str]:
        """Each `.git`, whether it is a folder or a file that points to one."""
        rows = self.database.execute("SELECT folder, name FROM entries WHERE name = x'2e676974'")
        return [_path(*row) for row in rows]

    def borrowed(self, at_most: int, folder: str = "") -> list[str]:
        """Those in the folder and in the ones that sort after it."""
        query = "SELECT folder, name FROM entries WHERE borrowed AND folder >= ? ORDER BY folder LIMIT ?"
        return [_path(*row) for row in self.database.execute(query, (fsencode(folder), at_most))]

    def uncovered(self, examples: int) -> list[tuple[Kind, int, list[str]]]:
        """For each reason, how many paths it applies to and the first few."""
        counts = self.database.execute("SELECT kind, count(*) FROM entries WHERE kind >= 4 GROUP BY kind").fetchall()
        first = "SELECT folder, name FROM entries WHERE kind >= 4 AND kind = ? LIMIT ?"
        return [
            (Kind(kind), count, [_path(*row) for row in self.database.execute(first, (kind, examples))])
            for kind, count in counts
        ]

    def unstored_within(self, path: str) -> list[tuple[str, State]]:
        """What the database holds no file for, at the path or below it."""
        if not (state := self.entry(path).state).is_folder:
            return [(path, state)] if state.kind >= Kind.UNKNOWN else []
        query = f"SELECT {_LOCATED} FROM entries WHERE kind >= 4 AND (folder = ? OR {_NESTED})"
        return _located(self.database.execute(query, (fsencode(path), *_nested(path))))

    def put(self, path: str, entry: Entry) -> None:
        if entry.state == ABSENT:
            self.database.execute("DELETE FROM entries WHERE folder = ? AND name = ?", _key(path))
            return
        self.database.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (folder, name) DO UPDATE SET "
            "(kind, mode, digest, stamp, borrowed) = (?3, ?4, ?5, ?6, 0)",
            (*_key(path), *entry.state, entry.stamp),
        )

    def put_borrowed(self, folder: str, files: Iterable[tuple[str, int, bytes, bytes]]) -> None:
        """New entries, each a name, a mode, git's object and a stamp."""
        above = fsencode(folder)
        rows = [(above, fsencode(name), mode, digest, stamp) for name, mode, digest, stamp in files]
        # With FAIL, SQLite keeps no journal for each statement, which halves the time. An error still rolls back.
        self.database.execute_many(f"INSERT OR FAIL INTO entries VALUES (?, ?, {Kind.FILE:d}, ?, ?, ?, 1)", rows)

    def log(self, checkpoint: int, change: Change, inode: bytes | None = None) -> None:
        self.database.execute(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (checkpoint, path) DO UPDATE SET "
            "(new_kind, new_mode, new_digest) = (excluded.new_kind, excluded.new_mode, excluded.new_digest)",
            (checkpoint, fsencode(change.path), *change.before, *change.after, inode),
        )

    def unlog(self, checkpoint: int, path: str) -> None:
        self.database.execute("DELETE FROM changes WHERE checkpoint = ? AND path = ?", (checkpoint, fsencode(path)))

    def logged(self, checkpoints: Iterable[int]) -> list[Logged]:
        """In the order in which the checkpoints are given."""
        query = f"SELECT {_COLUMNS} FROM changes WHERE checkpoint = ?"
        return [
            Logged(row[0], Change(fsdecode(row[1]), _state(row[2:]), _state(row[5:])), row[8])
            for checkpoint in checkpoints
            for row in self.database.execute(query, (checkpoint,))
        ]

    def changes_of(self, checkpoint: int) -> list[Change]:
        return [row.change for row in self.logged([checkpoint])]

    def count_changes_of(self, checkpoint: int) -> int:
        return self.database.number("SELECT count(*) FROM changes WHERE checkpoint = ?", checkpoint)

    def has_changes(self, checkpoint: int) -> bool:
        return bool(self.database.number("SELECT 1 FROM changes WHERE checkpoint = ? LIMIT 1", checkpoint))

    def has_changed(self, turn: int, path: str) -> bool:
        """Whether the turn has changed anything at or below the path."""
        query = "SELECT 1 FROM authors JOIN changes USING (checkpoint) WHERE turn = ? AND {} LIMIT 1"
        at = self.database.number(query.format("path = ?"), turn, fsencode(path))
        return bool(at or self.database.number(query.format("path >= ? AND path < ?"), turn, *_nested(path)))


def _located(rows: Iterable[Any]) -> list[tuple[str, State]]:
    return [(_path(*row[3:]), _state(row)) for row in rows]


def _state(row: Any) -> State:
    return State(_KINDS[row[0]], row[1], row[2]) if row[0] else ABSENT


def _key(path: str) -> tuple[bytes, bytes]:
    folder, _, name = fsencode(path).rpartition(b"/")
    return folder, name


def _path(folder: bytes, name: bytes) -> str:
    return fsdecode(folder + b"/" + name if folder else name)


def _nested(folder: str) -> tuple[bytes, bytes]:
    """The bounds of all that starts with `folder/`. The digit zero is the character after the slash."""
    return fsencode(folder) + b"/", fsencode(folder) + b"0"
