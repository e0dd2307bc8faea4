"""Features that only some conversations have, and what they may ask of the host about a conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from handrail.core.calls import Session
from handrail.core.feature import Feature
from handrail.core.language import Text


@dataclass(frozen=True, slots=True)
class Preset:
    """An entry in the web app's picker: the host's standard preset under another name."""

    id: str
    name: str
    description: str


@dataclass(frozen=True, slots=True)
class Request:
    """New words from the person, which the model has not seen yet."""

    session: Session
    text: str
    cwd: str
    can_read: bool
    """Whether the host's `read` tool can be called directly."""


class Mode(Feature):
    """Its tools and guidance reach only conversations that are in the mode at their first turn, and then stay."""

    preset: ClassVar[Preset]

    async def is_everywhere(self) -> bool:
        """Whether every conversation is in the mode. Asked when one opens, and on `Conversations.refresh_modes`."""
        return False

    async def prepare(self, request: Request) -> Sequence[Text]:
        """Notices that the model reads with the request. The turn waits for them, and a fault gives none."""
        return ()


@dataclass(frozen=True, slots=True)
class Utterance:
    text: str
    """What the person typed or chose."""
    question: str = ""
    """What they were answering, in the model's words."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """Where a session stands now."""

    preset: str | None
    cwd: str
    said: tuple[Utterance, ...]
    """By the person, oldest first: compacted messages and those still queued too, and for a subagent its parents'."""
    is_whole: bool
    """False if some of their words could not be read."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    is_error: bool
    value: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    model: str
    input_tokens: int
    output_tokens: int


class Conversations(Protocol):
    async def refresh_modes(self) -> None: ...

    async def preset(self, session: Session) -> str | None: ...

    async def reveal(self, session: Session, tools: Sequence[str], guidance: str) -> None:
        """Offer these deferred tools to the conversation and its subagents, for as long as the host runs."""

    async def takes_pictures(self, session: Session) -> bool:
        """False if the host knows that the session's model reads only text."""

    async def transcript(self, session: Session) -> Transcript: ...

    async def call(self, session: Session, tool: str, args: Mapping[str, object]) -> ToolResult:
        """Run one of the host's tools as this session, through every gate. The model is not told."""

    async def visible_notices(self, session: Session) -> set[str]:
        """The SHA-256 digest of each Handrail notice that the model would read in its next request."""

    async def complete(self, session: Session, system: str, prompt: str, most_tokens: int) -> Completion | None:
        """Ask the session's model, or else the default one, with no tools, history or reasoning. None if it fails."""

    async def variable(self, name: str) -> str | None:
        """From the environment that the person gave the host, never from a project's `.env`."""
