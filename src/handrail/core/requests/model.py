"""A request, and the answers that it can get."""

from dataclasses import dataclass
from typing import Literal

from handrail.core.calls import Session
from handrail.core.language import Language, Text
from handrail.core.verdicts import Subject

Answer = Literal["once", "conversation", "deny", "stop"]
"""Allow this call; also allow its rules and targets from now on; refuse it; or refuse it and stop the agent."""

Place = Literal["dsh", "terminal", "lark"]
"""Where an answer was given."""

State = Literal["open", "allowed", "used", "denied", "stopped", "withdrawn", "cancelled", "outdated", "expired"]
"""Only `open` takes an answer, and only `allowed` lets a call run, which makes it `used`."""

_PLACES: dict[Place, Text] = {
    "dsh": Text("in DSH", "在 DSH 中"),
    "terminal": Text("at a terminal", "在终端中"),
    "lark": Text("from Lark", "在飞书中"),
}
_APPROVED = Text("✅ Approved {place}.", "✅ 已{place}批准。")
_STANDING = Text("✅ Approved {place}, for the whole conversation.", "✅ 已{place}批准，对整个对话有效。")
_OUTCOMES: dict[State, Text] = {
    "open": Text("It waits for an answer.", "正在等待答复。"),
    "allowed": _APPROVED,
    "used": _APPROVED,
    "denied": Text("⛔ Denied {place}.", "⛔ 已{place}拒绝。"),
    "stopped": Text("🛑 Stopped {place}.", "🛑 已{place}停止。"),
    "withdrawn": Text("↩️ The approval was withdrawn.", "↩️ 批准已撤回。"),
    "cancelled": Text("⌛ This is no longer open.", "⌛ 该请求已失效。"),
    "outdated": Text("⌛ What the call would do has changed since.", "⌛ 该调用的效果此后已发生变化。"),
    "expired": Text("⌛ This request has expired.", "⌛ 该请求已过期。"),
}


@dataclass(frozen=True, slots=True)
class Shown:
    """A call as the person is shown it. Secrets are masked in all of it."""

    tool: str
    rule: str
    question: Text
    """Each rule that stops the call, with its reason."""
    preview: str
    """The command, the change or the arguments."""
    is_whole: bool
    """The preview leaves out nothing but secrets."""
    subjects: tuple[Subject, ...]
    """What a yes for the conversation would cover. Empty if there can be no such yes."""


@dataclass(frozen=True, slots=True)
class Repeat:
    """What an agent needs in order to make the call again."""

    call_id: str
    cwd: str
    arguments: str
    """As JSON. Empty if they are too long to keep, or hold a secret."""
    language: Language = "en"
    """The conversation's, which a host that has only resumed it does not know."""


@dataclass(frozen=True, slots=True)
class Request:
    code: str
    session: Session
    shown: Shown
    repeat: Repeat
    key: str
    """The same whenever the conversation makes this call."""
    terms: frozenset[str]
    """A digest of each thing that a yes agrees to."""
    is_asked: bool
    """False for a denial that the person may overrule, of which nobody is notified."""
    created: float
    expires: float
    state: State = "open"
    place: Place = "dsh"
    person: str = ""
    """Who answered, where that can be more than one."""
    is_standing: bool = False
    """Its subjects are allowed for the rest of the conversation."""
    held_until: float = 0
    """The call itself waits until then."""
    keeper: str = ""
    """The process that brings the answer to the agent."""

    @property
    def outcome(self) -> Text:
        return (_STANDING if self.is_standing else _OUTCOMES[self.state]).format(place=_PLACES[self.place])

    @property
    def answers(self) -> tuple[Answer, ...]:
        """Those to offer."""
        if self.state != "open":
            return ()
        return ("once", "conversation", "deny") if self.shown.subjects else ("once", "deny")

    @property
    def can_be_withdrawn(self) -> bool:
        return self.is_standing or self.state == "allowed"
