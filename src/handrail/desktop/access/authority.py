"""What the person has allowed: the settings, the stop, the grants and the policy, with each change audited."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from handrail.core.calls import Session, ToolCall
from handrail.core.errors import UserError
from handrail.core.events import Noted
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.clock import Clock, iso
from handrail.core.support.jsonl import Record
from handrail.core.support.settings import Followed, settings_file
from handrail.core.support.threads import cached_property
from handrail.desktop.access.audit import Audit, session_of
from handrail.desktop.access.claims import Claims
from handrail.desktop.access.grants import MODES, PLAIN, POWERS, Grant, Grants, Mode, Scope
from handrail.desktop.access.policy import Policy
from handrail.desktop.access.session_policy import SessionPolicies, SessionPolicy
from handrail.desktop.access.stop import FLAG, EmergencyStop, Source
from handrail.desktop.access.zones import Zone
from handrail.desktop.disk.trash import Trash
from handrail.desktop.refusals import Refusal
from handrail.desktop.settings import STORE, DesktopSettings, read_settings

_DISABLED = Text(
    "Desktop Hand is disabled until the person repairs its settings. {problem}",
    "在用户修复设置之前，桌面操控手不可用。{problem}",
)
_OFF = Text("The person has switched the desktop tools off.", "用户已关闭桌面工具。")
_GRANTED = Text(
    "The agent may {powers} for {minutes} minutes and {actions} actions.{direct}",
    "已允许代理{powers}，时长 {minutes} 分钟，最多 {actions} 次操作。{direct}",
)
_DIRECT = Text(" Permanent deletion is unlocked.", "永久删除已解锁。")
_REVOKED = Text("The agent may no longer {powers}.", "代理不能再{powers}。")
_TIGHTENED = Text("The desktop's rules were tightened: {rules}.", "桌面操控的规则已收紧：{rules}。")

Waivable = Literal["file_mutations", "combo", "drag", "text"]

_WAIVED_BY: dict[Waivable, Mode] = {"file_mutations": "files", "combo": "input", "drag": "input", "text": "input"}
_NO_SESSION_POLICY = SessionPolicy.model_construct()


class Authority:
    def __init__(self, places: Places, host_pid: int, clock: Clock, tell: Callable[[Noted], object]) -> None:
        self.tell = tell
        """Adds to a conversation's timeline, from any thread."""
        self.places = places
        self.clock = clock
        self.folder = Path(places.dsh_home, STORE)
        self.session_policies = SessionPolicies(self.folder / "sessions", host_pid)
        self._file = Followed(Path(places.dsh_home), STORE, read_settings)
        self.settings = self._file.current() or DesktopSettings()
        self.has_changed = False
        """The settings are no longer those of the start."""
        self._damage: Text | None = None
        try:
            self.session_policies.load()
        except UserError as error:
            self._damage = error.text
        self.emergency_stop = EmergencyStop(self.folder / FLAG, clock)
        self.grants = Grants(self.settings.session, clock)
        self.claims = Claims(places.paths)
        audit, trash = self._folders()
        self.audit, self.trash = Audit(audit, clock), Trash(trash, clock)

    @property
    def problem(self) -> Text | None:
        return self._file.problem or self._damage

    def follow(self) -> bool:
        """Take up the settings file as it is now, and say whether it has changed."""
        if (settings := self._file.current()) is None or settings is self.settings:
            return False
        self.settings, self.grants.limits, self.has_changed = settings, settings.session, True
        self.audit.folder, self.trash.folder = self._folders()
        vars(self).pop("_own_zones", None)
        return True

    def _folders(self) -> tuple[Path, Path]:
        audit, trash = self.settings.audit.dir, self.settings.trash.dir
        return Path(audit or self.folder / "audit"), Path(trash or self.folder / "trash")

    def policy(self, session: Session) -> Policy:
        session_policy = self.session_policies.of(session) or _NO_SESSION_POLICY
        return Policy(self.places, self.settings.policy, session_policy, self._own_zones, self.trash)

    def require_working(self) -> None:
        self.emergency_stop.require_clear()
        if self.problem:
            raise Refusal("invalid-settings", _DISABLED.format(problem=self.problem))
        if not self.settings.enabled:
            raise Refusal("invalid-settings", _OFF)

    def require(self, session: Session, mode: Mode) -> Grant:
        self.require_working()
        return self.grants.require(session, mode)

    def asks(self, session: Session, setting: Waivable) -> bool:
        """An `unasked` grant stands in for the default `ask`, but not for one that the person wrote in the settings."""
        approval, mode = self.settings.approval, _WAIVED_BY[setting]
        is_waived = self.grants.scope(session, mode).is_unasked and setting not in approval.model_fields_set
        return getattr(approval, setting) == "ask" and not is_waived

    def charge(self, call: ToolCall, grant: Grant, release: Callable[[], None] = lambda: None) -> Record:
        """`release` gives up the action's reservation in the same step."""
        with self.grants.lock:
            grant.used += 1
            release()
            self.audit.write(call, "authorization.consume", "consume", **_terms(grant))
            return grant.budget

    def authorize(
        self,
        actor: ToolCall | Session,
        source: Source,
        mode: Mode,
        minutes: int | None,
        actions: int | None,
        scope: Scope = PLAIN,
    ) -> Grant:
        self.require_working()
        grant = self.grants.give(session_of(actor), mode, minutes, actions, scope)
        direct = grant.scope.direct_delete
        self.audit.write(actor, "authorization.grant", "grant", **_terms(grant))
        described = {
            **_terms(grant),
            "expiresAt": iso(grant.expires),
            "directDelete": direct,
            "scope": grant.scope.words,
        }
        self.audit.write(actor, "authorization", "grant", source=source, mode=mode, grant=described)
        terms = {"minutes": grant.minutes, "actions": grant.max_actions, "direct": _DIRECT if direct else ""}
        self.tell(Noted(grant.session, _GRANTED.format(powers=scope.powers(mode), **terms)))
        return grant

    def revoke(self, actor: ToolCall | Session, source: Source, mode: Mode | None) -> list[Mode]:
        """The modes that had a grant."""
        modes = [mode] if mode else MODES
        grants = [grant for revoked in modes if (grant := self.grants.revoke(session_of(actor), revoked))]
        for grant in grants:
            self.audit.write(actor, "authorization.revoke", "revoke", **_terms(grant))
            self.tell(Noted(grant.session, _REVOKED.format(powers=POWERS[grant.mode])))
        self.audit.write(actor, "authorization", "revoke", source=source, mode=mode or "all")
        return [grant.mode for grant in grants]

    def tighten(self, actor: ToolCall | Session, source: Source, more: SessionPolicy) -> None:
        self.session_policies.add(session_of(actor), more)
        self.audit.write(actor, "authorization.tighten", "tighten", **more.model_dump(by_alias=True))
        self.audit.write(actor, "authorization", "override", source=source, **more.model_dump(by_alias=True))
        self.tell(Noted(session_of(actor), _TIGHTENED.format(rules=more.in_words)))

    @cached_property
    def _own_zones(self) -> list[Zone]:
        chosen = filter(None, (self.settings.audit.dir, self.settings.trash.dir))
        own = (settings_file(self.places.dsh_home, STORE), self.folder, *chosen)
        return [Zone(str(path), self.places.paths, code="write-protected", source="builtin") for path in own]


def _terms(grant: Grant) -> Record:
    return {
        "mode": grant.mode,
        "grantId": grant.id,
        "minutes": grant.minutes,
        "maxActions": grant.max_actions,
        "consumed": grant.used,
        "remaining": grant.remaining,
    }
