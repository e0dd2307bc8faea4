"""What a person has allowed each conversation, for how long and for how many actions. Held in memory only."""

import secrets
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Application
from handrail.desktop.settings import Limits

Mode = Literal["input", "files"]

MODES: tuple[Mode, ...] = ("input", "files")
POWERS: dict[Mode, Text] = {
    "input": Text("see your screen and use your mouse and keyboard", "查看你的屏幕并使用鼠标和键盘"),
    "files": Text("write, move and delete files", "写入、移动和删除文件"),
}

_MOST_KEPT = 1000

_PRIVATELY = Text("use a private desktop of its own, with your files", "使用它自己的独立桌面（可访问你的文件）")
_UNASKED = {
    "input": Text("press key chords and drag without asking again", "无需再次询问即可使用组合键和拖动"),
    "files": Text(
        "make the file changes that can be taken back without asking again", "无需再次询问即可进行可撤销的文件修改"
    ),
}
_LAUNCH = Text("launch {names} outside DSH's sandbox", "在 DSH 沙箱之外启动 {names}")

_SUBJECTS = {"input": Text("input", "输入"), "files": Text("file mutation", "文件修改")}
_LACKING = Text(
    "{subject} authorization is missing, expired or exhausted: {why}. "
    "The person can give it with `/desktop-hand authorize {mode} <minutes> <actions>`.",
    "{subject}授权缺失、已过期或已用尽：{why}。用户可运行 `/desktop-hand authorize {mode} <分钟> <次数>` 授权。",
)
_MISSING = Text("this session has no grant", "本会话没有授权")
_EXPIRED = Text("expired at {time}", "已于 {time} 过期")
_SPENT = Text("action budget exhausted (used {used}/{most})", "操作次数已用尽（{used}/{most}）")
_TOO_FEW = Text("this call takes {count} actions, and {left} are left", "此调用需要 {count} 次操作，而只剩 {left} 次")
_TOO_MUCH = Text(
    "A grant is for 1 to {minutes} minutes and 1 to {actions} actions (the settings under session).",
    "授权时长须为 1 到 {minutes} 分钟，次数须为 1 到 {actions} 次（见 session 下的设置）。",
)


@dataclass(frozen=True, slots=True)
class Scope:
    """What a grant allows beyond its mode."""

    direct_delete: bool = False
    is_unasked: bool = False
    """It is the consent for chords, drags and the file changes that can be taken back."""
    is_private: bool = False
    """It is for a display of the agent's own."""
    applications: tuple[Application, ...] = ()
    """These may be launched, each with the command that it had when the person agreed."""

    def covers(self, other: "Scope") -> bool:
        is_wide_enough = self.is_unasked >= other.is_unasked and set(self.applications) >= set(other.applications)
        return is_wide_enough and self.is_private == other.is_private

    def powers(self, mode: Mode) -> Text:
        """For the person."""
        scope = self.within(mode)
        names = ", ".join(
            f"{quoted(app.name)} ({quoted(shlex.join(app.command()), 8192)})" for app in scope.applications
        )
        powers = [
            _PRIVATELY if scope.is_private else POWERS[mode],
            *([_UNASKED[mode]] if scope.is_unasked else []),
            *([_LAUNCH.format(names=names)] if names else []),
        ]
        return Text.lines(*powers, separator="; ")

    def within(self, mode: Mode) -> "Scope":
        """Without what means nothing to that mode."""
        return replace(self, direct_delete=False) if mode == "input" else Scope(self.direct_delete, self.is_unasked)

    @property
    def words(self) -> list[str]:
        """As `/desktop-hand authorize` takes them."""
        flags = {"direct-delete": self.direct_delete, "unasked": self.is_unasked, "private": self.is_private}
        launched = [f"launch={','.join(app.id for app in self.applications)}"] if self.applications else []
        return [*(word for word, is_set in flags.items() if is_set), *launched]


PLAIN = Scope()


@dataclass(slots=True)
class Grant:
    session: Session
    mode: Mode
    minutes: int
    max_actions: int
    expires: float
    scope: Scope = PLAIN
    used: int = 0
    reserved: int = 0
    """Actions that calls under way may still use."""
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
        return ", ".join([f"expires {iso(self.expires)}", f"actions {self.used}/{self.max_actions}", *self.scope.words])


class Grants:
    """No budget is overspent: inputs run one at a time, and file changes reserve their actions first."""

    def __init__(self, limits: Limits, clock: Clock) -> None:
        self.limits = limits
        self._clock = clock
        self._held: dict[tuple[str, Mode], Grant] = {}
        self.lock = threading.RLock()

    def terms(self, mode: Mode, minutes: int | None, actions: int | None) -> tuple[int, int]:
        """The minutes and actions that a request comes to."""
        limits, most = self.limits, self.limits.most_actions(mode)
        if minutes is None:
            usual = limits.input_default_minutes if mode == "input" else limits.files_default_minutes
            minutes = min(usual, limits.max_minutes)
        if actions is None:
            usual = limits.input_default_actions if mode == "input" else limits.files_default_actions
            actions = min(usual, most)
        if not (1 <= minutes <= limits.max_minutes and 1 <= actions <= most):
            raise Refusal("invalid-argument", _TOO_MUCH.format(minutes=limits.max_minutes, actions=most))
        return minutes, actions

    def give(
        self, session: Session, mode: Mode, minutes: int | None, actions: int | None, scope: Scope = PLAIN
    ) -> Grant:
        """Replaces the conversation's grant of that mode."""
        minutes, actions = self.terms(mode, minutes, actions)
        self.revoke(session, mode)
        if len(self._held) >= _MOST_KEPT:
            del self._held[next(iter(self._held))]
        grant = Grant(session, mode, minutes, actions, self._clock() + minutes * 60, scope.within(mode))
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

    def scope(self, session: Session, mode: Mode) -> Scope:
        return grant.scope if (grant := self.of(session, mode)) else PLAIN

    def holders(self) -> set[Session]:
        """The sessions whose grants have not expired."""
        return {grant.session for grant in list(self._held.values()) if grant.seconds_left(self._clock())}

    def require(self, session: Session, mode: Mode, count: int = 1) -> Grant:
        grant = self.of(session, mode)
        if grant is None:
            code, why = "grant-missing", _MISSING
        elif not grant.seconds_left(self._clock()):
            code, why = "grant-expired", _EXPIRED.format(time=iso(grant.expires))
        elif count and not grant.remaining:
            code, why = "grant-exhausted", _SPENT.format(used=grant.used, most=grant.max_actions)
        elif count and (left := self._unreserved(grant)) < count:
            code, why = "grant-exhausted", _TOO_FEW.format(count=count, left=left)
        else:
            return grant
        raise Refusal(code, _LACKING.format(subject=_SUBJECTS[mode], why=why, mode=mode))

    def _unreserved(self, grant: Grant) -> int:
        with self.lock:
            return grant.remaining - grant.reserved

    @contextmanager
    def reserving(self, session: Session, mode: Mode, count: int) -> Iterator[tuple[Grant, Callable[[], None]]]:
        """Sets the actions aside for one call. Call the yielded function as each is charged, to end its reservation."""
        with self.lock:
            grant = self.require(session, mode, count)
            grant.reserved += count

        def release(actions: int = 1) -> None:
            nonlocal count
            with self.lock:
                count, grant.reserved = count - actions, grant.reserved - actions

        try:
            yield grant, release
        finally:
            release(count)
