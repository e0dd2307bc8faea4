"""Decision mode as the host and the guard meet it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import StringConstraints, WithJsonSchema

from handrail.core.authoriser import Assessment, Risk
from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.errors import UserError
from handrail.core.events import CallSettled, Events, TurnStarted
from handrail.core.feature import Arguments, on, tool
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.modes import Mode, Preset, Request
from handrail.core.support.clock import Clock
from handrail.core.support.paths import NATIVE
from handrail.core.support.settings import Followed
from handrail.core.support.tasks import Background
from handrail.core.verdicts import Verdict
from handrail.decide import reports
from handrail.decide.authorisation import Authorisation, unchecked
from handrail.decide.decider import Decided, Decider
from handrail.decide.ledger import Ledger
from handrail.decide.questions import Channel, Question
from handrail.decide.reading import Reader
from handrail.decide.redaction import advisory_state
from handrail.decide.settings import STORE, DecideSettings, read_settings
from handrail.decide.transport import Outcome, Transport

if TYPE_CHECKING:
    from handrail.core.views import View

_TOOL_SECONDS = 8
_SECONDS_TO_FINISH = 2
_BAD_SETTINGS = Text(
    "Decision mode reads nothing early and allows nothing until this is repaired. {problem}",
    "修复之前，决策模式不会提前读取，也不会放行任何调用。{problem}",
)
_ROUTE = Text(
    "[JEV advice] The likely next step is: {route}. This is advice and authorises nothing.",
    "[JEV advice] 下一步可能是：{route}。这只是建议，不构成任何授权。",
)

# The limits are enforced, but not worth their bytes in every request.
_STRING = WithJsonSchema({"type": "string"})
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000_000), _STRING]


class StatusArgs(Arguments):
    pass


class DecideArgs(Arguments):
    channel: Literal["route", "risk", "grounded", "sufficient", "authorize"]
    state: _Words
    instructions: Annotated[str, StringConstraints(max_length=4000), _STRING] = ""


class GateArgs(Arguments):
    action: _Words
    target: str = ""


class Decide(Mode):
    preset = Preset(
        "jev",
        "JEV 决策模式 / JEV decision mode",
        "提前读取文件，核对高风险操作的授权。 / Reads files early, and checks that you asked for risky actions.",
    )
    guidance = Path(__file__).with_name("guidance.md").read_text(encoding="utf-8").strip()

    def __init__(
        self,
        home: Path,
        host: Host,
        events: Events,
        assess: Callable[[ToolCall], Awaitable[Assessment]],
        clock: Clock = time.time,
    ) -> None:
        self._home = home
        self._host = host
        self._assess = assess
        self._ledger = Ledger(home / STORE, clock)
        self._transport = Transport(host)
        self._decider = Decider(self._transport, self._ledger, clock)
        self._reader = Reader(host.conversations, self._decider, self._ledger, events)
        self._authorisation = Authorisation(host.conversations, self._decider, self._ledger)
        self._file = Followed(home, STORE, read_settings)
        self._settings = DecideSettings()
        """As they were at the last look."""
        self._announced = False
        self._background = Background()

    def views(self) -> Sequence["View"]:
        from handrail.decide.views import views

        return views(self._home, self._host, self.refresh, self._decider.tally)

    # The mode

    async def is_everywhere(self) -> bool:
        self._announced = self._current().enabled
        return self._announced

    async def refresh(self) -> None:
        """Bring conversations that are already open into line with `enabled`."""
        if self._current().enabled != self._announced:
            await self._host.conversations.refresh_modes()

    @on
    async def turn_started(self, event: TurnStarted) -> None:
        await self.refresh()
        if self._file.problem and not event.session.is_subagent:
            await self._host.show(event.session, _BAD_SETTINGS.format(problem=self._file.problem), after_turn=True)

    async def prepare(self, request: Request) -> Sequence[Text]:
        settings, session = self._current(), request.session
        if self._file.problem or not await self._covers(session):
            return ()
        self._background.start(self._transport.warm_up(settings))
        notices = await self._reader.notices(settings, request) if settings.controlled_flow and request.can_read else []
        if settings.auto_route and not notices and request.text.strip():
            routed = await self._advise(session, "route", request.text, settings.selector_timeout_ms / 1000)
            notices += [_ROUTE.format(route=routed.outcome.answer.value)] if routed.outcome.answer else []
        if settings.status_context:
            notices.append(Text.plain(f"[JEV status] {self._status(session)}"))
        return notices

    # The guard's authoriser

    async def authorise(self, call: ToolCall, risk: Risk) -> Verdict | None:
        settings = self._current()
        if not (settings.checks(risk) and await self._covers(call.session)):
            return None
        self._authorisation.expect(call)
        if self._file.problem:
            failure = unchecked(Outcome(settings.backend, failure="settings"))
            return self._authorisation.conclude(settings, call, risk, failure)
        if settings.shadow:
            self._background.start(self._authorisation.check(settings, call, risk))
            return None
        return await self._authorisation.check(settings, call, risk)

    async def witness(self, call: ToolCall) -> None:
        settings = self._current()
        if await self._covers(call.session):
            self._authorisation.witness(settings, call)

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        return await self._authorisation.confirm(call)

    @on
    async def settle(self, event: CallSettled) -> None:
        self._authorisation.settle(self._settings, event)

    # Tools

    @tool("jev_status", concurrent=True)
    async def status(self, call: ToolCall, args: StatusArgs) -> str:
        """Decision mode's budget, and counters since start-up."""
        self._require_valid()
        return self._status(call.session)

    @tool("jev_decide", concurrent=True)
    async def decide(self, call: ToolCall, args: DecideArgs) -> str:
        """Judge `state`: next step, risk 0-3, is a draft supported, is evidence enough, or was an action asked for."""
        if args.channel == "authorize":
            return await self.gate(call, GateArgs(action=args.state))
        self._require_valid()
        return reports.decision(
            await self._advise(call.session, args.channel, args.state, _TOOL_SECONDS, args.instructions)
        )

    @tool("jev_gate", concurrent=True)
    async def gate(self, call: ToolCall, args: GateArgs) -> str:
        """Whether the person asked for an action. Runs nothing."""
        settings, shell = self._require_valid(), "pwsh" if NATIVE.windows else "bash"
        imagined = ToolCall.of_command(shell, args.action, call.cwd, call.session, call.id)
        assessment = await self._assess(imagined)
        if assessment.verdict.decision != "pass" and not assessment.risk:
            return reports.ruled_out(assessment.verdict)
        decided, _ = await self._authorisation.consult(settings, imagined, assessment.risk, _TOOL_SECONDS, args.target)
        return reports.decision(decided)

    async def close(self) -> None:
        await self._background.finish(_SECONDS_TO_FINISH)
        await self._transport.backends.close()
        await self._ledger.flush()

    def _current(self) -> DecideSettings:
        self._settings = self._file.current() or self._settings
        return self._settings

    def _require_valid(self) -> DecideSettings:
        settings = self._current()
        if self._file.problem:
            raise UserError(self._file.problem)
        return settings

    async def _covers(self, session: Session) -> bool:
        return self._settings.enabled or await self._host.conversations.preset(session) == self.preset.id

    async def _advise(
        self, session: Session, channel: Channel, text: str, seconds: float, wording: str = ""
    ) -> Decided:
        question, state = Question.of(channel, advisory_state(wording)), await asyncio.to_thread(advisory_state, text)
        return await self._decider.decide(self._settings, session, question, state, seconds)

    def _status(self, session: Session) -> str:
        return reports.status(self._settings, self._decider.tally(session), self._ledger.file)
