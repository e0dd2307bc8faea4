"""What each conversation has added to the configured policy. It lasts as long as the host, not just the sidecar."""

import json
import threading
from pathlib import Path
from typing import Literal

import psutil

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.support.files import write_atomically
from handrail.core.support.processes import start_of
from handrail.core.support.settings import Settings, invalid
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal
from handrail.desktop.settings import DELETE_MODES, DeleteMode

MAX_ZONES = 100

_TOO_MANY = Text(
    "A session holds at most {limit} zones. Name a folder above them, or use the settings file.",
    "每个会话最多 {limit} 个禁区。请改用它们的上级文件夹，或写入设置文件。",
)
_CLOSED = Text("no-access zone {path}", "禁止访问区 {path}")
_PROTECTED = Text("write-protected zone {path}", "写保护区 {path}")
_DELETING = Text("delete mode {mode}", "删除模式 {mode}")
_DAMAGED = Text("it is damaged; remove it and restart DSH", "文件已损坏；请删除它并重启 DSH")


class SessionPolicy(Settings):
    readonly: tuple[str, ...] = ()
    write_protected: tuple[str, ...] = ()
    delete_mode: DeleteMode | None = None

    def joined(self, more: "SessionPolicy") -> "SessionPolicy":
        """At least as strict as both."""
        modes = [mode for mode in (self.delete_mode, more.delete_mode) if mode]
        both = SessionPolicy(
            readonly=tuple(dict.fromkeys(self.readonly + more.readonly)),
            write_protected=tuple(dict.fromkeys(self.write_protected + more.write_protected)),
            delete_mode=max(modes, key=DELETE_MODES.index, default=None),
        )
        if len(both.readonly) + len(both.write_protected) > MAX_ZONES:
            raise Refusal("invalid-argument", _TOO_MANY.format(limit=MAX_ZONES))
        return both

    @property
    def in_words(self) -> Text:
        """For the person."""
        zones = {_CLOSED: self.readonly, _PROTECTED: self.write_protected}
        rules = [wording.format(path=quoted(path)) for wording, paths in zones.items() for path in paths]
        deleting = [_DELETING.format(mode=self.delete_mode)] if self.delete_mode else []
        return Text.lines(*rules, *deleting, separator=", ")

    def __str__(self) -> str:
        parts = (
            self.readonly and f"+{len(self.readonly)} readonly",
            self.write_protected and f"+{len(self.write_protected)} write-protected",
            self.delete_mode and f"delete={self.delete_mode}",
        )
        return ", ".join(part for part in parts if part) or "none"


class _Saved(Settings):
    version: Literal[1] = 1
    host: str
    conversations: dict[str, SessionPolicy]


class SessionPolicies:
    def __init__(self, folder: Path, host_pid: int) -> None:
        self._file = folder / f"{host_pid}.json"
        self._pid = host_pid
        self._held: dict[str, SessionPolicy] = {}
        self._lock = threading.Lock()

    def load(self) -> None:
        """Take over from an earlier sidecar of the same host."""
        try:
            saved = _Saved.model_validate(json.loads(self._file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError, RecursionError):
            raise invalid(self._file, _DAMAGED) from None
        if saved.host == self._host():
            self._held = dict(saved.conversations)

    def of(self, session: Session) -> SessionPolicy | None:
        return self._held.get(session.conversation)

    def add(self, session: Session, more: SessionPolicy) -> None:
        """Holds from now on, even if saving it fails."""
        with self._lock:
            self._held[session.conversation] = (self.of(session) or SessionPolicy()).joined(more)
            saved = _Saved(host=self._host(), conversations=self._held)
            # Pydantic's own JSON refuses a path that is not valid Unicode.
            write_atomically(self._file, json.dumps(saved.model_dump(by_alias=True)).encode())
        for file in self._file.parent.glob("*.json"):
            if file.stem.isdecimal() and not psutil.pid_exists(int(file.stem)):
                file.unlink(missing_ok=True)

    def _host(self) -> str:
        """Tells this host from an earlier one with the same process id."""
        return start_of(psutil.Process(self._pid))
