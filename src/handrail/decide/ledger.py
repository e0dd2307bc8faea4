"""A record of decisions that holds only metadata and keyed hashes. Nothing waits for it."""

import asyncio
import functools
import hashlib
import hmac
import json
import logging
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic.alias_generators import to_camel

from handrail.core.calls import Session
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import private_folder, write_atomically
from handrail.core.support.jsonl import JsonLog
from handrail.decide.settings import DecideSettings

log = logging.getLogger(__name__)

VERSION = 1
REMEMBERED_CONVERSATIONS = 1000

Kind = Literal["decision", "gate", "choice", "selection", "controlled", "degraded", "budget"]


@dataclass(frozen=True, slots=True)
class Hashed:
    """A value that is written only as its hash."""

    value: object


class Ledger:
    def __init__(self, folder: Path, clock: Clock) -> None:
        self._folder = folder
        self._clock = clock
        self._writer = ThreadPoolExecutor(1, "ledger")
        self._opened: Path | None = None
        self._warned_of: Path | None = None

    @property
    def file(self) -> Path:
        return self._folder / f"ledger-{date.fromtimestamp(self._clock())}.jsonl"

    def record(self, settings: DecideSettings, kind: Kind, session: Session, **fields: object) -> None:
        if settings.ledger:
            row = {
                "time": iso(self._clock()),
                "version": VERSION,
                "kind": kind,
                "session": Hashed(session.conversation),
            }
            self._writer.submit(self._write, self.file, row | fields, settings.ledger_days)

    def record_spent(self, settings: DecideSettings, session: Session, decisions: int, gate_checks: int) -> None:
        """So that a restart does not refill the conversation's budgets."""
        if settings.ledger:
            spent = {"version": VERSION, "decisions": decisions, "gateChecks": gate_checks}
            self._writer.submit(write_atomically, self._budget_file(session), json.dumps(spent).encode(), durable=False)

    def spent(self, session: Session) -> tuple[int, int]:
        """The decisions and the gate checks, as last recorded."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            spent = json.loads(self._budget_file(session).read_bytes())
            return int(spent["decisions"]), int(spent["gateChecks"])
        return 0, 0

    def _budget_file(self, session: Session) -> Path:
        return self._folder / f"budget-{hashlib.sha256(session.conversation.encode()).hexdigest()[:16]}.json"

    async def flush(self) -> None:
        await asyncio.wrap_future(self._writer.submit(lambda: None))

    def _write(self, file: Path, row: dict[str, object], days: int) -> None:
        try:
            line = {to_camel(name): self._plain(value) for name, value in row.items() if value is not None}
            JsonLog(file).append(lambda _: line, durable=False)
            if file != self._opened:
                self._opened = file
                self._prune(file, days)
        except OSError as error:
            if file != self._warned_of:
                self._warned_of = file
                log.warning("The decision ledger cannot be written: %s", error)

    def _prune(self, today: Path, days: int) -> None:
        """By count, so that a wrong clock cannot empty the folder."""
        others = sorted(set(self._folder.glob("ledger-????-??-??.jsonl")) - {today}, reverse=True)
        for file in [part for old in others[days - 1 :] for part in self._folder.glob(f"{old.stem}.*")]:
            file.unlink(missing_ok=True)
        for file in sorted(self._folder.glob("budget-*.json"), key=os.path.getmtime)[:-REMEMBERED_CONVERSATIONS]:
            file.unlink(missing_ok=True)

    def _plain(self, value: object) -> object:
        if not isinstance(value, Hashed):
            return value
        return hmac.new(self._salt, json.dumps(value.value, sort_keys=True).encode(), "sha256").hexdigest()[:16]

    @functools.cached_property
    def _salt(self) -> bytes:
        """Short commands could be guessed from a plain hash. Without the salt's file, a ledger is safe to share."""
        file = private_folder(self._folder) / "ledger.salt"
        with FileLock(f"{file}.lock", timeout=10, mode=0o600):
            if not file.exists():
                write_atomically(file, secrets.token_bytes(32))
            return file.read_bytes()
