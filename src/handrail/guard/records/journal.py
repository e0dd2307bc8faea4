"""The hash-chained record of what the guard decided. It reveals edits; it cannot stop a full rewrite."""

import hashlib
import itertools
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic.alias_generators import to_camel

from handrail.core.support.clock import Clock, iso
from handrail.core.support.jsonl import JsonLog, Record

VERSION = 1
GENESIS = "0" * 64


@dataclass(frozen=True)
class Entry:
    """One action. It holds no command text, message or secret."""

    tool: str
    action: str
    targets: tuple[str, ...]
    session: str
    cwd: str
    classification: str
    decision: str
    rule_id: str
    reason: str
    command_digest: str | None
    backup: str | None


@dataclass(frozen=True, slots=True)
class Health:
    records: int
    unparsable: int
    first_broken: int | None
    """The line number of the first record that does not follow from the one before, counted through both files."""


class Journal:
    def __init__(self, folder: Path, clock: Clock, most_bytes: int = 32 * 2**20) -> None:
        self._log = JsonLog(folder / "journal.jsonl", most_bytes)
        self._clock = clock
        self.fault: str | None = None
        """Why the last write failed, if it did."""

    def open(self, entry: Entry, *, durable: bool) -> int | None:
        """Record a pending action and return its number, or None if the journal cannot be written."""
        return self._append(entry, {"phase": "pending"}, durable)

    def settle(self, entry: Entry, pending: int, outcome: str) -> None:
        self._append(entry, {"phase": "settled", "settles": pending, "outcome": outcome}, durable=False)

    def recent(self, limit: int) -> list[Record]:
        return list(itertools.islice(self._log.newest_first(), limit))[::-1]

    def verify(self) -> Health:
        previous, records, unparsable, first_broken = GENESIS, 0, 0, None
        for line, record in enumerate(self._log.oldest_first(), start=1):
            if record is None:
                unparsable += 1
                continue
            if not records and self._log.earlier.exists():  # Older records were rotated away.
                previous = record.get("prevHash", GENESIS)
            records += 1
            claimed = record.pop("hash", None)
            if first_broken is None and (record.get("prevHash") != previous or _hash(record) != claimed):
                first_broken = line
            previous = claimed
        return Health(records, unparsable, first_broken)

    def _append(self, entry: Entry, fields: Record, durable: bool) -> int | None:
        def build(last: Record | None) -> Record:
            last = last or {}
            seq = last["seq"] + 1 if isinstance(last.get("seq"), int) else 1
            record = {"version": VERSION, "seq": seq, "time": iso(self._clock()), **fields}
            record |= {_KEYS[name]: value for name, value in vars(entry).items()}
            record["prevHash"] = last.get("hash", GENESIS)
            return {**record, "hash": _hash(record)}

        try:
            seq: int = self._log.append(build, durable=durable)["seq"]
        except OSError as error:
            self.fault = str(error)
            return None
        self.fault = None
        return seq


_KEYS = {name: to_camel(name) for name in Entry.__dataclass_fields__}


def _hash(record: Record) -> str:
    canonical = json.dumps(record, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(f"{record.get('prevHash')}{canonical}".encode()).hexdigest()
