"""Shells that outlive a call: terminals, and the `bash` tool of the minimal preset.

The host does not say where such a shell is. It starts in the session's directory, and from there the calls that really
ran are replayed. A `cd` that may have failed leaves both directories possible. One that cannot be followed leaves the
directory unknown, as does a shell that is older than the sidecar, so that a relative delete asks.
"""

import re
from dataclasses import dataclass, field, replace

from handrail.core.calls import ToolCall
from handrail.effects.process import Process
from handrail.effects.tools.known import run_code, text_argument
from handrail.effects.values import Unknown, Value, either

# A terminal may just as well be running a database client.
_SQL = re.compile(r"^[ \t]*(drop\s+(?:table|database|schema)|truncate\s+table|delete\s+from)\s", re.I | re.MULTILINE)
_MOST_REMEMBERED = 1000
_ANYWHERE = Unknown("$PWD")


@dataclass(frozen=True, slots=True)
class _Terminal:
    cwd: Value
    env: dict[str, Value]
    pushed: tuple[Value, ...] = ()
    typed: str = ""
    """Input that has not been submitted yet."""


@dataclass(slots=True)
class Terminals:
    _known: dict[tuple[str, str], _Terminal] = field(default_factory=dict)
    """By session and name. The id of a new terminal is not in the call, so all those opened share one entry."""

    @staticmethod
    def handles(call: ToolCall) -> bool:
        return call.shell is not None or call.kind in ("open-terminal", "terminal-input")

    def follow(self, process: Process, call: ToolCall) -> None:
        self._follow(process, call, self._find(process, call))

    def remember(self, process: Process, call: ToolCall) -> None:
        """Note how a call that has run left its shell."""
        key, before = self._key(call), self._find(process, call)
        typed = before.typed + (text_argument(call.args, "text") or "")
        opened = self._known.pop(key, None) if call.kind == "open-terminal" else None
        if len(self._known) > _MOST_REMEMBERED:
            del self._known[next(iter(self._known))]
        if call.args.get("submit") is False and not re.search(r"[\r\n\x03\x15]", typed):
            self._known[key] = replace(before, typed=typed)
            return
        self._known[key] = _lost_track(process)  # This stands if the call cannot be followed to its end.
        self._follow(process, call, before)
        cwd = either((opened.cwd, process.cwd)) if opened else process.cwd
        self._known[key] = _Terminal(cwd, process.env, tuple(process.pushed))

    def _follow(self, process: Process, call: ToolCall, terminal: _Terminal) -> None:
        if call.kind == "open-terminal":
            process.chdir(text_argument(call.args, "cwd") or ".")
            return
        process.cwd, process.env, process.pushed = terminal.cwd, dict(terminal.env), list(terminal.pushed)
        if call.kind != "terminal-input":
            run_code(process, call)
            return
        text = terminal.typed + (text_argument(call.args, "text") or "")
        # Control-C and Control-U drop the line so far, but whatever was sent before them is still judged.
        text = re.sub(r"\r\n?|[\x03\x15]", "\n", text)
        if statement := _SQL.search(text):
            process.external("database-destruction", " ".join(statement[1].upper().split()))
        shell = "pwsh" if process.paths.windows else "bash"
        run_code(process, ToolCall.of_command(shell, text, call.cwd, call.session))

    def _key(self, call: ToolCall) -> tuple[str, str]:
        return call.session.id, f"#{call.args.get('sessionId')}" if call.kind == "terminal-input" else call.kind

    def _find(self, process: Process, call: ToolCall) -> _Terminal:
        fresh = _Terminal(process.cwd, process.env)
        if call.shell == "new":
            return fresh
        opened = self._known.get((call.session.id, "open-terminal")) if call.kind == "terminal-input" else None
        return self._known.get(self._key(call), opened) or (_lost_track(process) if call.shell else fresh)


def _lost_track(process: Process) -> _Terminal:
    return _Terminal(_ANYWHERE, process.env, (_ANYWHERE,))
