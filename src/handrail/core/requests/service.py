"""The gate's way to the person: one request for a call, wherever it is then answered."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache, TTLCache

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.events import (
    CallSettled,
    Events,
    PersonSpoke,
    RequestClosed,
    RequestDeferred,
    RequestOpened,
    TurnEnded,
)
from handrail.core.feature import Feature, on
from handrail.core.gate import DEADLINE, Consent
from handrail.core.host import Attendance, Host
from handrail.core.language import Text
from handrail.core.requests import sandbox, words
from handrail.core.requests.answers import Answers
from handrail.core.requests.delivery import Delivery
from handrail.core.requests.holding import TERMINAL, hold
from handrail.core.requests.model import Request
from handrail.core.requests.preview import question_of, repeat_of, shown
from handrail.core.requests.settings import RequestSettings
from handrail.core.requests.store import RequestStore, StoreError
from handrail.core.requests.terms import key_of, subjects_of, terms_of
from handrail.core.support.clock import Clock
from handrail.core.support.processes import process_name
from handrail.core.support.tasks import Background
from handrail.core.support.threads import on_a_thread
from handrail.core.verdicts import Verdict

if TYPE_CHECKING:
    from handrail.core.views import View

log = logging.getLogger(__name__)

_RETRY_SECONDS = 600
_REMEMBERED = 2000
_ALL_OR_NOTHING = ("write", "edit", "insert")
"""One of these that fails has changed nothing. After a restart, the host fails each until its file is read again."""


@dataclass(frozen=True, slots=True)
class _Case:
    """A call that needs the person's word."""

    call: ToolCall
    effects: Sequence[Effect]
    stops: Sequence[Verdict]
    key: str


class Requests(Feature):
    def __init__(
        self, home: Path, host: Host, events: Events, settings: Callable[[], RequestSettings], clock: Clock = time.time
    ) -> None:
        self.store = RequestStore(home, clock)
        self.attendants: list[Callable[[Session], Awaitable[bool]]] = []
        """Each says whether somebody away from the computer can answer for that session now."""
        self._host, self._events, self._settings, self._clock = host, events, settings, clock
        self._keeper = process_name(os.getpid())
        self._held: set[str] = set()
        self._interrupted: dict[str, Request] = {}
        """Those whose call is held or was cancelled. How its turn ends decides whether they stay open."""
        self._deferred = LRUCache[str, str](_REMEMBERED)
        """By code, the conversation of each request left unanswered. None is held again until the person speaks."""
        self._running: dict[tuple[str, str], Request] = {}
        """The request that has let each call through."""
        self._retries = TTLCache[str, frozenset[str]](_REMEMBERED, _RETRY_SECONDS, clock)
        """The terms of each allowed call that failed in the sandbox, and may be made once more outside it."""
        self._delivery = Delivery(self.store, host, events, self._keeper, self._held)
        self.answers = Answers(self.store, self._delivery, events)
        self._tasks = Background()

    # For the gate and the guard

    async def own_stops(self, call: ToolCall, effects: Sequence[Effect]) -> Sequence[Verdict]:
        reason = await self._host.reason_to_leave_sandbox(call)
        return [] if reason is None else [sandbox.leaving(call, effects, reason)]

    async def covers(self, call: ToolCall, effects: Sequence[Effect], stop: Verdict) -> bool:
        """Whether the person has already said yes to this. It uses nothing up."""
        with suppress(StoreError):
            request = await self.store.about(key := key_of(call))
            agreed = request.terms if request and request.state == "allowed" else None
            if key in self._retries and await self.own_stops(call, effects):
                agreed = self._retries.get(key)
            if agreed and await _terms(effects, [stop]) <= agreed:
                return True
            return await self._stands(call, [stop])
        return False

    async def consent(self, call: ToolCall, effects: Sequence[Effect], stops: Sequence[Verdict]) -> Consent:
        if not call.session.id:  # A plugin's own call belongs to no conversation, and so to nobody.
            return Consent("denied", words.UNANSWERED)
        case = _Case(call, effects, stops, key_of(call))
        try:
            consent = await self._consent(case)
        except StoreError as error:
            log.warning("%s", error)
            consent = await self._without_a_request(case, error.text)
        if consent.outcome == "approved" and any(stop.rule == sandbox.RULE for stop in stops):
            await self._host.let_leave_sandbox(call)
        return consent

    # As a feature

    def wake(self) -> None:
        self._tasks.start(self._delivery.run())

    def views(self) -> Sequence["View"]:
        from handrail.core.requests.views.badge import Badge
        from handrail.core.requests.views.dock import Dock
        from handrail.core.requests.views.listing import Listing

        return [Dock(self.answers), Badge(self.answers), Listing(self.answers)]

    async def close(self) -> None:
        await self._tasks.finish(0)
        await self.store.close()

    @on
    async def person_spoke(self, event: PersonSpoke) -> None:
        for code in [code for code, conversation in self._deferred.items() if conversation == event.session.id]:
            del self._deferred[code]

    @on
    async def call_settled(self, event: CallSettled) -> None:
        request = self._running.pop((event.call.session.id, event.call.id), None)
        if not request or event.outcome != "failed":
            return
        if event.call.kind in _ALL_OR_NOTHING:
            with suppress(StoreError):
                await self.store.refund(request)
        elif await self._host.reason_to_leave_sandbox(event.call) is None:
            self._retries[request.key] = request.terms

    @on
    async def turn_ended(self, event: TurnEnded) -> None:
        ended = [request for request in self._interrupted.values() if request.session.id == event.session.id]
        for request in ended:
            del self._interrupted[request.code]
        self._tasks.start(self._end_turn(event, ended))  # The features after this one must not be kept waiting.

    async def _end_turn(self, end: TurnEnded, interrupted: Sequence[Request]) -> None:
        await self._delivery.turn_ended(end)
        for request in interrupted:
            with suppress(StoreError):
                if end.cause == "user" and (closed := await self.store.close_as(request, "cancelled")):
                    await self._events.publish(RequestClosed(closed))
                else:
                    await self._events.publish(RequestDeferred(await self.store.hold(request, 0, self._keeper)))

    # One call

    async def _consent(self, case: _Case) -> Consent:
        earlier = await self.store.about(case.key)
        is_standing = await self._stands(case.call, case.stops)
        terms = frozenset[str]() if is_standing else await _terms(case.effects, case.stops)
        is_same = earlier is not None and _is_about(earlier, case, terms)
        if is_standing or (earlier and is_same and earlier.state == "allowed"):
            is_spent = earlier and earlier.state == "allowed" and await self._spend(case, earlier)
            if is_spent or is_standing:
                return Consent("approved")
            earlier = None
        if self._is_retry(case, terms):
            return Consent("approved")
        if earlier and not is_same and (outdated := await self.store.close_as(earlier, "outdated")):
            await self._events.publish(RequestClosed(outdated))
        attendance = await self._host.attendance(case.call)
        if not (request := earlier if earlier and is_same else await self._open(case, terms, attendance)):
            return Consent("denied", words.TOO_MANY)
        consent = await self._await_answer(case, request, attendance)
        if consent.why and earlier and earlier.state == "allowed":
            return replace(consent, why=Text.lines(words.CHANGED, consent.why))
        return consent

    async def _stands(self, call: ToolCall, stops: Sequence[Verdict]) -> bool:
        subjects = {subject for stop in stops for subject in subjects_of(stop)}
        is_asked = all(stop.decision == "ask" for stop in stops)
        return is_asked and subjects <= await self.store.standing(call.session.conversation)

    def _is_retry(self, case: _Case, terms: frozenset[str]) -> bool:
        leaves = any(stop.rule == sandbox.RULE for stop in case.stops)
        return leaves and terms <= self._retries.pop(case.key, frozenset())

    async def _spend(self, case: _Case, request: Request) -> bool:
        if is_spent := await self.store.spend(request):
            self._running[case.call.session.id, case.call.id] = request
        return is_spent

    async def _open(self, case: _Case, terms: frozenset[str], attendance: Attendance) -> Request | None:
        call, stops = case.call, case.stops
        may_be_blocked = attendance.is_sandboxed and all(stop.rule != sandbox.RULE for stop in stops)
        if may_be_blocked and (further := await on_a_thread(sandbox.likely_to_leave, call, case.effects)):
            stops, terms = [*stops, further], terms | await _terms(case.effects, [further])
        now, is_asked = self._clock(), all(stop.decision == "ask" for stop in stops)
        language = await self._host.language(call.session)
        described = await on_a_thread(lambda: (shown(call, stops), repeat_of(call, language)))
        expires = now + max(self._settings().open_ms, self._settings().wait_ms) / 1000
        draft = Request("", call.session, *described, case.key, terms, is_asked, now, expires, keeper=self._keeper)
        return await self.store.add(draft)

    async def _await_answer(self, case: _Case, request: Request, attendance: Attendance) -> Consent:
        code = request.code
        if not request.is_asked:
            return Consent("denied", words.OVERRULE.format(code=code), code)
        if code in self._held or code in self._deferred:
            return Consent("denied", words.WAITING.format(code=code), code)
        self._held.add(code)
        self._interrupted[code] = request
        try:
            await self._hold(case.call, request, attendance)
            consent = await self._conclude(case, request)
            self._interrupted.pop(code, None)
            return consent
        finally:
            self._held.discard(code)

    async def _hold(self, call: ToolCall, request: Request, attendance: Attendance) -> None:
        at_a_terminal = bool(os.environ.get(TERMINAL))
        is_attended = (
            at_a_terminal or attendance.has_page or any([await attends(call.session) for attends in self.attendants])
        )
        prompts = attendance.can_prompt and not at_a_terminal
        if (seconds := self._settings().wait_ms / 1000) and (is_attended or prompts):
            await self._events.publish(RequestOpened(await self.store.hold(request, seconds, self._keeper), call.id))
            prompt = partial(self._host.approve, call, request.shown.question) if prompts else None
            await hold(self.store, request, seconds, prompt, is_attended=is_attended)

    async def _conclude(self, case: _Case, request: Request) -> Consent:
        request = await self.store.hold(request, 0, self._keeper)
        # A test run's tools end with the run, so a later yes could not make one of its calls again.
        can_wait = all(stop.can_wait for stop in case.stops) and not self._host.agents.is_confined(request.session)
        if request.state == "open" and can_wait:
            self._deferred[request.code] = request.session.conversation
            await self._events.publish(RequestDeferred(request))
            return Consent("denied", words.WAITING.format(code=request.code), request.code)
        if request.state == "open":
            request = await self.store.close_as(request, "cancelled") or await self.store.get(request.code)
        await self._events.publish(RequestClosed(request))
        if request.state == "allowed":
            if not await _terms(case.effects, case.stops) <= request.terms:
                await self.store.close_as(request, "outdated")
                return Consent("changed")
            if await self._spend(case, request):
                return Consent("approved")
        await self.store.mark_delivered(request)
        if request.state == "stopped":
            await self._host.agents.stop(request.session)
        is_refused = request.state in ("denied", "stopped", "withdrawn")
        return Consent("rejected", words.REJECTED) if is_refused else Consent("denied", words.UNANSWERED)

    async def _without_a_request(self, case: _Case, problem: Text) -> Consent:
        """The host's own prompt needs no file."""
        is_asked = all(stop.decision == "ask" for stop in case.stops)
        answer = await self._host.approve(case.call, question_of(case.stops)) if is_asked else "unavailable"
        if answer == "unavailable":
            return Consent("denied", Text.lines(problem, words.UNANSWERED))
        return Consent("approved") if answer == "approved" else Consent("rejected", words.REJECTED)


def _is_about(request: Request, case: _Case, terms: frozenset[str]) -> bool:
    """Whether the request covers the case. An open denial never covers a question, since nobody was notified of it."""
    is_unasked = request.state == "open" and not request.is_asked and all(stop.decision == "ask" for stop in case.stops)
    return terms <= request.terms and not is_unasked


async def _terms(effects: Sequence[Effect], stops: Sequence[Verdict]) -> frozenset[str]:
    async with asyncio.timeout(DEADLINE):
        return await on_a_thread(terms_of, effects, stops)
