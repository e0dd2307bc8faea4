"""What a person has allowed each conversation, for how long and for how many actions. Held in memory only."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Literal

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.desktop.refusals import Refusal
from handrail.desktop.settings import Limits

Mode = Literal["input", "files"]

MODES: tuple[Mode, ...] = ("input", "files")
POWERS: dict[Mode, Text] = {
    "input": Text("see your screen and use your mouse and keyboard", "查看你的屏幕并使用鼠标和键盘"),
    "files": Text("write, move and delete files", "写入、移动和删除文件"),
}

_MOST_KEPT = 1000

_SUBJECTS = {"input": Text("input", "输入"), "files": Text("file mutation", "文件修改")}
_LACKING = Text(
    "{subject} authorization is missing, expired or exhausted: {why}. "
    "The person can give it with `/desktop-hand authorize {mode} <minutes> <actions>`.",
    "{subject}授权缺失、已过期或已用尽：{why}。用户可运行 `/desktop-hand authorize {mode} <分钟> <次数>` 授权。",
)
_MISSING = Text("this session has no grant", "本会话没有授权")
_EXPIRED = Text("expired at {time}", "已于 {time} 过期")
_SPENT = Text("action budget exhausted (used {used}/{most})", "操作次数已用尽（{used}/{most}）")
_TOO_MUCH = Text(
    "A grant is for 1 to {minutes} minutes and 1 to {actions} actions (session.maxMinutes, session.maxActions).",
    "授权时长须为 1 到 {minutes} 分钟，次数须为 1 到 {actions} 次（session.maxMinutes、session.maxActions）。",
)


@dataclass(slots=True)
class Grant:
    session: Session
    mode: Mode
    minutes: int
    max_actions: int
    expires: float
    direct_delete: bool = False
    used: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    began: float = field(default_factory=time.monotonic)
    has_expired: bool = False

    @property
    def remaining(self) -> int:
        return self.max_actions - self.used

    @property
    def budget(self) -> dict[str, int]:
        return {"actionsUsed": self.used, "actionsRemaining": self.remaining}

    def seconds_left(self, now: float) -> float:
        """A clock that is set back neither lengthens a grant nor revives it."""
        left = min(self.expires - now, self.began + self.minutes * 60 - time.monotonic())
        self.has_expired |= left <= 0
        return 0 if self.has_expired else left

    def __str__(self) -> str:
        unlocked = ", direct-delete" if self.direct_delete else ""
        return f"expires {iso(self.expires)}, actions {self.used}/{self.max_actions}{unlocked}"


class Grants:
    """Each mode's actions run one at a time, from `require` to their charge, so no budget is overspent."""

    def __init__(self, limits: Limits, clock: Clock) -> None:
        self._limits = limits
        self._clock = clock
        self._held: dict[tuple[str, Mode], Grant] = {}

    def terms(self, mode: Mode, minutes: int | None, actions: int | None) -> tuple[int, int]:
        """The minutes and actions that a request comes to."""
        limits = self._limits
        if minutes is None:
            usual = limits.input_default_minutes if mode == "input" else limits.files_default_minutes
            minutes = min(usual, limits.max_minutes)
        if actions is None:
            usual = limits.input_default_actions if mode == "input" else limits.files_default_actions
            actions = min(usual, limits.max_actions)
        if not (1 <= minutes <= limits.max_minutes and 1 <= actions <= limits.max_actions):
            raise Refusal("invalid-argument", _TOO_MUCH.format(minutes=limits.max_minutes, actions=limits.max_actions))
        return minutes, actions

    def give(
        self, session: Session, mode: Mode, minutes: int | None, actions: int | None, *, direct_delete: bool = False
    ) -> Grant:
        """Replaces the conversation's grant of that mode."""
        minutes, actions = self.terms(mode, minutes, actions)
        self.revoke(session, mode)
        if len(self._held) >= _MOST_KEPT:
            del self._held[next(iter(self._held))]
        grant = Grant(session, mode, minutes, actions, self._clock() + minutes * 60, direct_delete)
        self._held[session.conversation, mode] = grant
        return grant

    def revoke(self, session: Session, mode: Mode) -> Grant | None:
        return self._held.pop((session.conversation, mode), None)

    def of(self, session: Session, mode: Mode) -> Grant | None:
        """Even if it is expired or spent."""
        return self._held.get((session.conversation, mode))

    def covering(self, session: Session, mode: Mode, minutes: int, actions: int) -> Grant | None:
        """The conversation's grant, if more than this time and at least these actions are left of it."""
        grant = self.of(session, mode)
        is_enough = grant and grant.seconds_left(self._clock()) > minutes * 60 and grant.remaining >= actions
        return grant if is_enough else None

    def holders(self) -> set[Session]:
        """The sessions whose grants have not expired."""
        return {grant.session for grant in list(self._held.values()) if grant.seconds_left(self._clock())}

    def require(self, session: Session, mode: Mode) -> Grant:
        grant = self.of(session, mode)
        if grant is None:
            code, why = "grant-missing", _MISSING
        elif not grant.seconds_left(self._clock()):
            code, why = "grant-expired", _EXPIRED.format(time=iso(grant.expires))
        elif not grant.remaining:
            code, why = "grant-exhausted", _SPENT.format(used=grant.used, most=grant.max_actions)
        else:
            return grant
        raise Refusal(code, _LACKING.format(subject=_SUBJECTS[mode], why=why, mode=mode))
