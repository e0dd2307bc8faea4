"""How another feature answers the guard's question in the person's place."""

from dataclasses import dataclass
from typing import Literal, Protocol

from handrail.core.calls import ToolCall
from handrail.core.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Risk:
    """What the guard's risk rules found in a call that no other rule stops."""

    level: Literal[2, 3]
    """2 discards work or writes beyond the workspace, and 3 has no local undo."""
    rules: tuple[str, ...]
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Assessment:
    """The guard's own view of a call that is not going to run."""

    verdict: Verdict
    risk: Risk | None = None


class Authoriser(Protocol):
    async def authorise(self, call: ToolCall, risk: Risk) -> Verdict | None:
        """Whether the person asked for the call. None leaves it to the guard's own rules."""

    async def witness(self, call: ToolCall) -> None:
        """A hard rule has denied the call, and nothing can change that."""
