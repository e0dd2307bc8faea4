"""Things that happen, in words that belong to no host, and the bus that carries them."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from handrail.core.calls import Session, ToolCall
from handrail.core.language import Text
from handrail.core.requests.model import Request
from handrail.core.verdicts import Verdict

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class SessionOpened:
    """An agent was created or resumed."""

    session: Session


@dataclass(frozen=True, slots=True)
class SessionDescribed:
    """The names under which the person knows a session and its workspace. Either may be empty."""

    session: Session
    title: str
    workspace_title: str


@dataclass(frozen=True, slots=True)
class StatusChanged:
    """An agent starts on its turns, or has run out of them. One that waits for the person is still running."""

    session: Session
    is_running: bool
    at: float
    """Seconds on the host's steady clock."""
    answer: str = ""
    """The start of the model's last reply, once it is idle."""


@dataclass(frozen=True, slots=True)
class PersonSpoke:
    """The person's own words, never those of a tool, a plugin or a parent agent."""

    session: Session
    text: str


@dataclass(frozen=True, slots=True)
class TurnStarted:
    session: Session
    turn: int = 0


@dataclass(frozen=True, slots=True)
class TurnStopping:
    """The model has finished and the host waits for the handlers. Cancelled and failed turns skip this."""

    session: Session


@dataclass(frozen=True, slots=True)
class Failure:
    message: str = ""
    code: str = ""
    status: int | None = None
    """That of the HTTP reply, if there was one."""


@dataclass(frozen=True, slots=True)
class TurnEnded:
    session: Session
    how: Literal["completed", "stopped", "interrupted", "failed"] = "completed"
    """The person stopped it; Handrail or another plugin interrupted it; or the model or the host failed."""
    error: str = ""
    turn: int = 0
    kind: str = "completed"
    """More exactly: `completed`, `max-tokens`, `blocked`, `aborted`, `interrupted` or `error`."""
    cause: str = ""
    """Who aborted it: `user`, `parent`, `hook`, `disposed` or `legacy`."""
    failure: Failure = Failure()
    """The error, or the hook's reason."""


@dataclass(frozen=True, slots=True)
class ModelAsked:
    """In a confined session, a request goes to the model. The calls that follow, up to the next, are one reply."""

    session: Session


@dataclass(frozen=True, slots=True)
class ModelAnswered:
    """In a confined session, a reply is complete. It is published only if the provider counted its tokens."""

    session: Session
    input_tokens: int
    """With those read from a cache or written to it."""
    output_tokens: int


@dataclass(frozen=True, slots=True)
class ModelRetried:
    """A request has failed, and the host will send it again after the delay."""

    session: Session
    turn: int
    id: str
    """The same for all retries of one request."""
    number: int
    limit: int | None
    delay_seconds: float
    provider: str
    mode: str
    failure: Failure


Outcome = Literal["denied", "rejected", "cancelled", "failed", "ran"]
"""Denied by Handrail; rejected by the person; cancelled at the gate; or let through, with or without an error."""


@dataclass(frozen=True, slots=True)
class CallSettled:
    """The last word on a call that reached the gate."""

    call: ToolCall
    verdict: Verdict
    outcome: Outcome
    request: str = ""
    """The code of the request that stays open for a call that was denied."""


@dataclass(frozen=True, slots=True)
class RequestOpened:
    """A call is held for the person's answer. `RequestDeferred` or `RequestClosed` follows."""

    request: Request
    call: str


@dataclass(frozen=True, slots=True)
class RequestDeferred:
    """The agent goes on without the call, and the request stays open. If nobody could answer, it was never held."""

    request: Request


@dataclass(frozen=True, slots=True)
class RequestClosed:
    request: Request
    is_late: bool = False
    """The answer came after the agent had gone on."""


@dataclass(frozen=True, slots=True)
class JobStarted:
    """A call has started something that can outlast it. The host runs every shell command as one."""

    session: Session
    id: str
    call: str


@dataclass(frozen=True, slots=True)
class JobEnded:
    session: Session
    id: str
    call: str
    is_cut_short: bool
    """It was killed or failed, rather than coming to its own end."""


@dataclass(frozen=True, slots=True)
class ApprovalOpened:
    """The host asks the person about a call, for Handrail or for anyone else. It may close at once, unseen."""

    session: Session
    id: str
    call: ToolCall
    reason: str


@dataclass(frozen=True, slots=True)
class ApprovalClosed:
    session: Session
    id: str
    """That of the `ApprovalOpened`, which names the call."""
    outcome: Literal["approved", "rejected", "cancelled", "unavailable"]


@dataclass(frozen=True, slots=True)
class Option:
    label: str
    description: str = ""


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    header: str = ""
    detail: str = ""
    """The plan, in a review."""
    options: tuple[Option, ...] = ()
    takes_several: bool = False
    approving: str = ""
    """In a review, the label of the option that approves the plan."""


@dataclass(frozen=True, slots=True)
class QuestionsOpened:
    """The host puts questions or a plan to the person."""

    session: Session
    id: str
    """Never used twice, unlike the questions' own, which the model chooses."""
    questions: tuple[Question, ...]


@dataclass(frozen=True, slots=True)
class QuestionsClosed:
    session: Session
    id: str
    chosen: tuple[str, ...] | None
    """The labels of the options that were picked. None if there was no answer."""


@dataclass(frozen=True, slots=True)
class HostLeaving:
    """The last event. A host that is killed sends none."""

    how: Literal["exit", "reload", "fault", "dismissed"]
    """It exits normally; it only reloads Handrail; an error ends it; or it was started for one task, which is over."""


@dataclass(frozen=True, slots=True)
class RunFinished:
    """A test run is over and its report is written."""

    session: Session
    run_id: str
    name: str
    totals: Mapping[str, int]
    """How many cases ended in each status."""
    report: str
    """The report's path."""
    address: str = ""
    """The report's, relative to the host's page."""

    @property
    def has_passed(self) -> bool:
        """As `handrail test` decides its exit code."""
        return bool(self.totals) and self.totals.keys() <= {"PASS", "FLAKY"}


@dataclass(frozen=True, slots=True)
class Noted:
    """Something for the timeline that is not a call, such as a grant or an undo. The text is stored."""

    session: Session
    text: Text


E = TypeVar("E")


class Events:
    def __init__(self) -> None:
        self._handlers: defaultdict[type, list[Callable[[Any], Awaitable[None]]]] = defaultdict(list)

    def subscribe(self, kind: type[E], handler: Callable[[E], Awaitable[None]]) -> None:
        self._handlers[kind].append(handler)

    async def publish(self, event: object) -> None:
        """Run the event's handlers in order, so one that has slow work must hand it on.

        Handlers only watch: a fault in one is logged and no more.
        """
        for handler in self._handlers[type(event)]:
            try:
                await handler(event)
            except Exception:
                log.exception("A handler of %s failed", type(event).__name__)
