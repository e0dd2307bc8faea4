"""The audit: one JSON line for each thing that was allowed, done or refused."""

import hashlib
import logging
import os
import re
import threading
from collections import deque
from pathlib import Path

from handrail.core.calls import Session, ToolCall
from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import private_folder
from handrail.core.support.jsonl import JsonLog, Record
from handrail.core.support.masking import mask
from handrail.desktop.refusals import Refusal

log = logging.getLogger(__name__)

VERSION = 1

Actor = ToolCall | Session | None
"""The model by a call, the person by a command, or nobody's session in particular."""

_LONGEST_ID = 100
_MOST_UNWRITTEN = 1000
_FREE_TEXT = ("reason", "error", "detail", "title", "foregroundTitle")

_UNWRITABLE = Text(
    "The audit cannot be written, so nothing is done: {error}. Ask the person to repair {folder}.",
    "审计日志无法写入，因此不执行任何操作：{error}。请用户修复 {folder}。",
)


def safe_id(session_id: str) -> str:
    """A file name that no other session shares."""
    safe = re.sub(r"[^A-Za-z0-9._-]", "_", session_id)[:_LONGEST_ID]
    if safe == session_id and safe.lower() not in ("global", ""):
        return safe
    return f"{safe}-{hashlib.sha256(session_id.encode(errors='backslashreplace')).hexdigest()[:8]}"


def session_of(actor: ToolCall | Session) -> Session:
    return actor.session if isinstance(actor, ToolCall) else actor


class Audit:
    """A subagent's records go to the file of its conversation, whose grant it spends. Stops go to the global one."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self.folder = folder
        self._clock = clock
        self._unwritten: deque[tuple[Path, Record]] = deque(maxlen=_MOST_UNWRITTEN)
        self._lock = threading.Lock()

    def write(self, actor: Actor, kind: str, action: str, **fields: object) -> None:
        """Never fails, since what it records has happened. An unwritten record is retried with the next."""
        call, session = actor if isinstance(actor, ToolCall) else None, session_of(actor) if actor else None
        record = {
            "version": VERSION,
            "ts": iso(self._clock()),
            "sessionId": session and session.id,
            "kind": kind,
            "action": action,
            "tool": call and call.tool,
            "callId": call and call.id,
            **{
                key: mask(value) if key in _FREE_TEXT and isinstance(value, str) else value
                for key, value in fields.items()
            },
        }
        with self._lock:
            self._unwritten.append((self._file(None if kind.startswith("emergency") else session), record))
            try:
                self._flush()
            except OSError as error:
                log.warning("[desktop-hand] the audit cannot be written: %s", error)

    def knows(self, session: Session) -> bool:
        return os.path.exists(self._file(session))

    def require_writable(self, session: Session) -> None:
        try:
            with self._lock:
                self._flush()
            private_folder(self.folder)
            self._file(session).touch(0o600)
            self._file(session).open("ab").close()
        except OSError as error:
            raise Refusal("audit-unavailable", _UNWRITABLE.format(error=error, folder=self.folder)) from None

    def _file(self, session: Session | None) -> Path:
        return self.folder / f"audit-{safe_id(session.conversation) if session else 'global'}.jsonl"

    def _flush(self) -> None:
        while self._unwritten:
            JsonLog(self._unwritten[0][0]).append(lambda _: self._unwritten[0][1], durable=False)
            self._unwritten.popleft()
