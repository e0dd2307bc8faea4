"""`events.jsonl`: every change to a run, in order, each record chained to the one before by its hash."""

import hashlib
import itertools
import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import write_atomically
from handrail.testing.store.encoding import from_json, to_json
from handrail.testing.store.results import FORMAT

LEDGER = "events.jsonl"

Event = dict[str, Any]

_VERSION = re.compile(rb'\{"version": ?(\d{1,9})')

_DAMAGED = Text(
    "{file} is damaged at line {line}, so no report can be trusted from it.",
    "{file} 在第 {line} 行已损坏，无法据此生成可信的报告。",
)
_NEWER = Text(
    "{file} was written by a newer Handrail. Upgrade to read it.", "{file} 由更新版本的 Handrail 写入，请升级后再读取。"
)
_UNWRITABLE = Text(
    "The run was stopped, because {file} could not be written: {error}", "无法写入 {file}，测试已停止：{error}"
)


class LedgerFailed(UserError):
    """What cannot be recorded must not be done."""


class Ledger:
    """One writer, which holds the run's claim."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self._file = folder / LEDGER
        self._run = folder.name
        self._clock = clock
        self._lock = threading.Lock()
        self._count = 0
        self._hash = ""
        self._failure: LedgerFailed | None = None

    def append(self, kind: str, payload: object, *, durable: bool = False, **identity: str | None) -> None:
        with self._lock:
            self._write(self._next_line(kind, payload, identity), durable)

    def rewrite(self, change: Callable[[str, Any], Any]) -> None:
        """With each payload changed, given its event's type. Nothing may be following the file."""
        with self._lock:
            digest, lines = "", []
            for event in map(from_json, read_lines(self._file.parent)):
                del event["hash"]
                body = to_json(event | {"payload": change(event["type"], event["payload"])})[:-1]
                lines.append(body + _ending(digest := _hash(digest, body)))
            write_atomically(self._file, b"".join(lines))
            self._hash = digest

    def _next_line(self, kind: str, payload: object, identity: dict[str, str | None]) -> bytes:
        if self._failure:  # The failed write may have left half a line.
            raise self._failure
        self._count += 1
        event: Event = {"version": FORMAT, "seq": self._count, "id": f"{self._run}/{self._count}"}
        event |= {"time": iso(self._clock()), "type": kind, "run": self._run, **identity, "payload": payload}
        body = to_json(event)[:-1]
        self._hash = _hash(self._hash, body)
        return body + _ending(self._hash)

    def _write(self, line: bytes, durable: bool) -> None:
        flags = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0) | (os.O_CREAT if self._count == 1 else 0)
        try:
            with open(os.open(self._file, flags, 0o600), "wb", buffering=0) as file:
                while line:
                    line = line[file.write(line) :]
                if durable:
                    os.fsync(file.fileno())
        except OSError as error:
            self._failure = LedgerFailed(_UNWRITABLE.format(file=self._file, error=error))
            raise self._failure from error


def read_lines(folder: Path, wait: Callable[[], None] | None = None) -> Iterator[bytes]:
    """Each event as JSON. A last line that a crash cut short is left out. Any other damage is refused.

    With `wait`, it follows a ledger that is still being written.
    """
    file, previous = folder / LEDGER, ""
    with file.open("rb") as lines:
        for number in itertools.count(1):
            line = lines.readline()
            while wait and not line.endswith(b"\n"):
                wait()
                line += lines.readline()
            if not line.endswith(b"\n"):
                return
            previous = _hash(previous, line[:-_ENDING_BYTES])
            if number == 1 and (version := _VERSION.match(line)) and int(version[1]) > FORMAT:
                raise UserError(_NEWER.format(file=file))
            if not line.endswith(_ending(previous)):
                raise damaged(file, number)
            yield line


def damaged(file: Path, line: int) -> UserError:
    return UserError(_DAMAGED.format(file=file, line=line))


def _hash(previous: str, body: bytes) -> str:
    return hashlib.sha256(previous.encode() + body).hexdigest()


def _ending(digest: str) -> bytes:
    return f',"hash":"{digest}"}}\n'.encode()


_ENDING_BYTES = len(_ending(_hash("", b"")))
