"""All that a feature may ask of the agent's host."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from handrail.core.agent_control import AgentControl
from handrail.core.calls import Session, ToolCall
from handrail.core.feature import Tool
from handrail.core.language import Language, Text
from handrail.core.modes import Conversations
from handrail.core.transcript import Transcript

Answer = Literal["approved", "rejected", "unavailable"]


@dataclass(frozen=True, slots=True)
class SecretState:
    is_set: bool
    source: str
    """Where the value comes from, in the host's words."""
    is_writable: bool


@dataclass(frozen=True, slots=True)
class Attendance:
    """How things stand for a call that needs the person's word."""

    can_prompt: bool = False
    """The host would show its own prompt, and somebody may see it."""
    has_page: bool = False
    is_sandboxed: bool = False


@dataclass(frozen=True, slots=True)
class CommandReply:
    id: str
    command: str
    text: str
    failed: bool


class Host(Protocol):
    @property
    def pid(self) -> int:
        """The host's process."""

    @property
    def version(self) -> str | None: ...

    @property
    def conversations(self) -> Conversations: ...

    @property
    def agents(self) -> AgentControl: ...

    async def language(self, session: Session, words: str = "") -> Language:
        """The language in which to address this session's person. `words` are theirs, such as a command's."""

    def assume_language(self, session: Session, language: Language) -> None:
        """For a resumed conversation, until its person writes again."""

    async def secret(self, name: str) -> str | None:
        """From the host's credential store, or else its environment."""

    async def keep_secret(self, name: str, value: str) -> None: ...

    async def drop_secret(self, name: str) -> None:
        """Remove it from the store. A value in the host's environment then counts again."""

    async def describe_secret(self, name: str) -> SecretState: ...

    async def web_address(self) -> str | None:
        """The origin of the host's web app, if it runs one."""

    async def session(self, session_id: str) -> Session | None:
        """A conversation that the web page can show, running or not."""

    async def transcript(self, session: Session) -> Transcript:
        """From the host's own log, whether the conversation is running or not."""

    async def entitle(self, session: Session, title: str, *, will_have_turn: bool) -> None:
        """Name a conversation that has no name. The host names only those that begin with a message.

        Its page lists none that has had no turn, so one that is not about to have any is given an empty one.
        """

    async def hidden_reply(self, session: Session) -> CommandReply | None:
        """The latest command's, while the conversation has had no turn. Until then the chat page shows none."""

    async def attendance(self, call: ToolCall) -> Attendance: ...

    async def reason_to_leave_sandbox(self, call: ToolCall) -> str | None:
        """The model's, if the host is going to ask whether this call may run outside its sandbox."""

    async def let_leave_sandbox(self, call: ToolCall) -> None:
        """The person has answered that question already, so the host does not put it."""

    async def approve(self, call: ToolCall, question: Text) -> Answer:
        """Show the host's prompt for a call in flight. Unavailable in full-access mode, in subagents and unattended."""

    async def ask(self, session: Session, question: str) -> str | None:
        """The person's answer, empty if they closed the question. None if nobody can be asked."""

    async def review(self, session: Session, plan: str) -> Answer | Text:
        """Show a Markdown plan for approval. Closing it counts as rejecting; a Text is a request for changes."""

    async def show(self, session: Session, text: Text, *, after_turn: bool = False) -> None:
        """Put Handrail's own words into the conversation, for the person. The model does not read them."""

    async def notice(self, session: Session, text: Text) -> None:
        """Tell the model at its next step. It wakes no idle agent, and the chat page does not show it."""

    async def instruct(self, session: Session, text: str) -> None:
        """Give the model work, at the next step or in a turn of its own."""

    async def interrupt(self, session: Session, then: str = "") -> None:
        """End the running turn, and start one with this instruction."""

    async def is_busy(self, session: Session) -> bool: ...

    async def confine(self, session: Session, tools: Sequence[Tool], guidance: str) -> bool:
        """Replace the session's tools until `release`, unless it is busy. A few of the host's stay, so deny those."""

    async def forget(self, session: Session, preface: str) -> None:
        """From its next step, the model sees of its confined work only `preface` and what it is told from now on."""

    async def release(self, session: Session) -> None: ...
