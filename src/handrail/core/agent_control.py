"""What a feature may ask of the host in order to follow agents from afar, and to answer for the person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from handrail.core.calls import Session


@dataclass(frozen=True, slots=True)
class Silence:
    session: Session
    since: float
    """Changes with every sign of life, and so tells one silence from the next."""
    seconds: float
    has_busy_children: bool = False


@dataclass(frozen=True, slots=True)
class Choice:
    """The answer to one question."""

    question_id: str
    labels: tuple[str, ...] = ()
    words: str = ""


class AgentControl(Protocol):
    @property
    def is_gone(self) -> bool:
        """The host has exited, so every call to it fails."""

    async def catch_up(self, since: float) -> Sequence[object]:
        """The events that a newcomer needs: recent ones after that time, then those of whatever is still open."""

    async def silences(self) -> Sequence[Silence]:
        """One for each running agent. Every chunk of a reply counts as a sign of life."""

    def is_confined(self, session: Session) -> bool:
        """Whether a feature has taken the session over with `Host.confine`."""

    async def decide(self, approval_id: str, *, approved: bool) -> bool:
        """Answer in the person's name and withdraw the host's own prompt. False if it was no longer open."""

    async def answer(self, question_id: str, choices: Sequence[Choice]) -> bool:
        """The same for questions."""

    async def reach(self, session: Session, *, may_resume: bool) -> bool:
        """Whether this host has the session's conversation open. A host with a page can open a stored one."""

    async def tell(self, session: Session, text: str, *, wakes: bool) -> None:
        """Tell a session that has been reached, or the person's own if it is a subagent that has ended."""

    async def say(self, session: Session, text: str) -> None:
        """Send the person's own words to a conversation that has been reached."""

    async def stop(self, session: Session) -> None:
        """Press the Stop button of the session's conversation."""
