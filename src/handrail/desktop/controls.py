"""The person's controls: `/desktop-hand`, the status lines, the stop and the resume. These block."""

import json
import os
import re
import time
from collections.abc import Iterator, Sequence

from handrail.core.calls import Session, ToolCall
from handrail.core.errors import UserError
from handrail.core.events import Noted
from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.core.support.masking import mask
from handrail.desktop.access.audit import Actor, session_of
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import MODES, Grant, Mode, Scope
from handrail.desktop.access.policy import Policy, locate
from handrail.desktop.access.session_policy import SessionPolicy
from handrail.desktop.access.stop import SOURCES, Source
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.launcher import applications
from handrail.desktop.input.private_desktops import require_possible
from handrail.desktop.screen import why_unavailable

HINT = "status | authorize input|private|files [minutes] [actions] | revoke | tighten ... | stop | resume | close"
STOPPED = Text(
    "Desktop Hand stopped. Only the person can go on, with `/desktop-hand resume`.",
    "Desktop Hand stopped。桌面操控手已中止，只有用户可以用 `/desktop-hand resume` 恢复。",
)

_FORMS = """
/desktop-hand status
/desktop-hand authorize input|private [minutes] [actions] [unasked] [launch=<name>,...]
/desktop-hand authorize files [minutes] [actions] [unasked] [direct-delete]
/desktop-hand revoke [input|files]
/desktop-hand tighten readonly <path>
/desktop-hand tighten delete=forbid
/desktop-hand stop
/desktop-hand resume
/desktop-hand close"""
_USAGE = Text(f"Usage:{_FORMS}", f"用法：{_FORMS}")
_NUMBERS = re.compile(r"(\d{1,9}( \d{1,9})?)?")
_FLAGS = {"input": {"unasked", "private"}, "files": {"unasked", "direct-delete"}}
_CLOSED = Text("The private desktop was closed, with its applications.", "独立桌面及其中的应用已关闭。")
_NONE_OPEN = Text("This conversation has no private desktop.", "本对话没有独立桌面。")
_GRANT = Text(
    "Until {until}, the agent may {powers}.\n{mode} grant: {grant}",
    "已授权：{until} 之前，代理可以{powers}（actions {used}/{most}）。",
)
_HOTKEY = Text("hotkey: {key}", "急停键：{key}")
_DEAF = Text(
    "hotkey: {key} (WARNING: the listener is not running. {why} `/desktop-hand stop` always works.)",
    "急停键 {key} 无法使用。{why}`/desktop-hand stop` 始终有效。",
)
_NO_KEY = Text(
    "hotkey: none can be heard here. Stop the agent with `/desktop-hand stop`.",
    "此环境下无法使用急停键。要中止，请用 `/desktop-hand stop`。",
)
_ENDED = Text("It has ended.", "监听已结束。")
_REVOKED = Text("Revoked: {modes}", "已撤销：{modes}")
_NOTHING = Text("none", "无")
_ZONE_ADDED = Text(
    "已为会话添加只读禁区：{path}\nThis session can no longer read, list or change it.{note}",
    "已为会话添加只读禁区：{path}\n本会话不能再读取、列出或修改它。{note}",
)
_NOT_THERE = Text("\nNothing exists at that path now; check its spelling.", "\n该路径目前不存在，请检查拼写。")
_FORCED = "已将会话删除模式强制为 forbid（本会话所有删除都会被拒绝）"
_FORBIDDEN = Text(f"{_FORCED}\nThis session can no longer delete anything.", _FORCED)
_CLEARED = "Desktop Hand emergency stop cleared (halted=false)"
_RESUMED = Text(_CLEARED, f"{_CLEARED}。桌面操控已恢复。")
_NOTES = {
    "stop": Text("The desktop was emergency-stopped ({source}).", "桌面操控已被紧急中止（{source}）。"),
    "resume": Text("The desktop was resumed ({source}).", "桌面操控已恢复（{source}）。"),
}


def scope_of(*, is_unasked: bool, is_private: bool, names: Sequence[str], direct_delete: bool = False) -> Scope:
    """Blocks. What this machine cannot do is refused before anyone is asked."""
    if is_private:
        require_possible()
    return Scope(direct_delete, is_unasked, is_private, applications(names))


class Controls:
    def __init__(self, authority: Authority, devices: Devices) -> None:
        self._authority = authority
        self._devices = devices

    def run_command(self, session: Session, line: str, source: Source) -> Text:
        """Every command but `stop`, which the feature carries out since it also tells the models."""
        match line.split():
            case [] | ["status"]:
                return self._status_in_words(session)
            case ["authorize", "private", *words]:
                return self._authorize(session, source, "input", [*words, "private"])
            case ["authorize", "input" | "files" as mode, *words]:
                return self._authorize(session, source, _mode(mode), words)
            case ["close"]:
                return self._close(session, source)
            case ["revoke"] | ["revoke", "input" | "files"] as words:
                modes = self._authority.revoke(session, source, _mode(words[1]) if words[1:] else None)
                return _REVOKED.format(modes=", ".join(modes) or _NOTHING)
            case ["tighten", "readonly", _, *_]:
                return self._add_zone(session, source, line.split(maxsplit=2)[2])
            case ["tighten", "delete=forbid"]:
                self._authority.tighten(session, source, SessionPolicy(delete_mode="forbid"))
                return _FORBIDDEN
            case ["resume"]:
                return self._resume(session, source)
        raise UserError(_USAGE)

    def status(self, actor: ToolCall | Session) -> str:
        authority = self._authority
        session = session_of(actor)
        policy = authority.policy(session)
        self._devices.listen()
        lines = [
            f"Desktop Hand status — session {session.id}",
            f"halted: YES ({authority.emergency_stop.details.en})" if authority.emergency_stop else "halted: no",
            *(f"{mode} grant: {authority.grants.of(session, mode) or 'none'}" for mode in MODES),
            f"provider: {self._devices.provider or 'not started'}",
            *([f"private desktop: {name}"] if (name := self._devices.private.name(session)) else []),
            self._hotkey().en,
            f"delete mode: {policy.delete_mode}",
            f"readonly zones: {len(policy.readonly)}",
            *(_for_the_model(policy) if isinstance(actor, ToolCall) else ()),
            f"trash dir: {authority.trash.folder}",
            f"audit dir: {authority.audit.folder}",
            *([f"DISABLED: {authority.problem.en}"] if authority.problem else []),
        ]
        return "\n".join(lines)

    def _status_in_words(self, session: Session) -> Text:
        """Scripts read the fields in any language, so Chinese gets a summary above them."""
        fields, authority = self.status(session), self._authority
        grants = [grant for mode in MODES if (grant := authority.grants.of(session, mode))]
        live = [_granted(grant).zh for grant in grants if grant.remaining and grant.seconds_left(authority.clock())]
        summary = [STOPPED.zh] if authority.emergency_stop else live or ["本对话目前没有有效的授权。"]
        return Text(fields, "\n".join([*summary, self._hotkey().zh, "", fields]))

    def hotkey_detail(self) -> str:
        return json.dumps({"hotkey": self._devices.hotkey, "at": iso(self._authority.clock())})

    def stop(self, actor: Actor, source: Source, detail: str) -> None:
        self._authority.emergency_stop.set(source, mask(detail))
        self._devices.shut_down()
        self._record(actor, "stop", ("emergency-stop", "emergency.halt"), source, detail)

    def concerned(self, actor: Actor) -> set[Session]:
        """Those that should hear of a stop or a resume."""
        return self._authority.grants.holders() | ({session_of(actor)} if actor else set())

    def _resume(self, session: Session, source: Source) -> Text:
        self._authority.emergency_stop.clear()
        self._devices.stop_listening()
        self._devices.listen()
        self._record(session, "resume", ("emergency-reset", "emergency.reset"), source, "")
        return _RESUMED

    def _record(self, actor: Actor, action: str, kinds: tuple[str, str], source: Source, detail: str) -> None:
        for kind in kinds:
            self._authority.audit.write(actor, kind, action, source=source, detail=detail, hotkey=self._devices.hotkey)
        for session in {session.conversation: session for session in self.concerned(actor)}.values():
            self._authority.tell(Noted(session, _NOTES[action].format(source=SOURCES[source])))

    def _authorize(self, session: Session, source: Source, mode: Mode, words: list[str]) -> Text:
        flags = _FLAGS[mode].intersection(words)
        lists = [word for word in words if word.startswith("launch=") and mode == "input"]
        numbers = [word for word in words if word not in flags and word not in lists]
        if not _NUMBERS.fullmatch(" ".join(numbers)):
            raise UserError(_USAGE)
        minutes, actions = [*map(int, numbers), None, None][:2]
        scope = scope_of(
            is_unasked="unasked" in flags,
            is_private="private" in flags,
            names=[name for word in lists for name in word.removeprefix("launch=").split(",")],
            direct_delete="direct-delete" in flags,
        )
        grant = self._authority.authorize(session, source, mode, minutes, actions, scope)
        self._devices.listen()
        if mode == "input":
            self._devices.prepare(session)
        # A machine with no screen has no stop key to miss, and its file tools work all the same.
        if mode == "files" and why_unavailable():
            return _granted(grant)
        if scope.is_private and why_unavailable():
            return Text.lines(_granted(grant), _NO_KEY)
        return Text.lines(_granted(grant), self._hotkey())

    def _close(self, session: Session, source: Source) -> Text:
        if self._devices.is_private(session):
            self._authority.revoke(session, source, "input")
        return _CLOSED if self._devices.private.close(session) else _NONE_OPEN

    def _add_zone(self, session: Session, source: Source, path: str) -> Text:
        # File managers copy a path with quotes around it.
        path = path[1:-1] if path[0] == path[-1] and path[0] in "\"'" else path
        zone = locate(path, session.workspace, self._authority.places).given
        self._authority.tighten(session, source, SessionPolicy(readonly=(zone,)))
        return _ZONE_ADDED.format(path=zone, note="" if os.path.lexists(zone) else _NOT_THERE)

    def _hotkey(self) -> Text:
        devices = self._devices
        wording = _HOTKEY if devices.is_listening else _DEAF
        return wording.format(key=devices.hotkey, why=devices.listener_error or _ENDED)


def _granted(grant: Grant) -> Text:
    powers, until = grant.scope.powers(grant.mode), time.strftime("%H:%M", time.localtime(grant.expires))
    return _GRANT.format(
        mode=grant.mode, grant=grant, powers=powers, until=until, used=grant.used, most=grant.max_actions
    )


def _for_the_model(policy: Policy) -> Iterator[str]:
    yield f"session tightening: {policy.session_policy}"
    for zone in policy.chosen:
        yield f"{zone.meaning}: {zone.path}"


def _mode(word: str) -> Mode:
    return "input" if word == "input" else "files"
