"""Asking on a conversation's behalf: its budgets, its cache, its counters and the ledger's rows."""

import dataclasses
import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from cachetools import LRUCache

from handrail.core.calls import Session
from handrail.core.support.clock import Clock
from handrail.core.verdicts import Decision
from handrail.decide.backends import Backend, State
from handrail.decide.failures import Unanswered
from handrail.decide.ledger import REMEMBERED_CONVERSATIONS, Hashed, Ledger
from handrail.decide.questions import Question
from handrail.decide.settings import Cuts, DecideSettings
from handrail.decide.transport import Outcome, Transport

Finding = Literal["allow", "ask", "deny", "decided", "unavailable"]

FINDINGS: dict[Decision, Finding] = {"pass": "allow", "ask": "ask", "deny": "deny"}

_ADVISORY_CUTS = Cuts(0.8, 0.5)
_DENIED_LEVEL = 2
_CACHE_SECONDS, _CACHE_ENTRIES = 900, 500


@dataclass
class Tally:
    """One conversation's counters, which its subagents share."""

    reads: Counter[str] = field(default_factory=Counter)
    channels: Counter[str] = field(default_factory=Counter)
    gate: Counter[str] = field(default_factory=Counter)
    selector_ms: int = 0
    cache_hits: int = 0
    unavailable: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    spent: int = 0
    spent_at_gate: int = 0
    told: set[str] = field(default_factory=set)
    """What is said to the person only once."""


@dataclass(frozen=True, slots=True)
class Decided:
    question: Question
    outcome: Outcome
    finding: Finding
    cuts: Cuts | None


class Decider:
    def __init__(self, transport: Transport, ledger: Ledger, clock: Clock) -> None:
        self._transport = transport
        self._ledger = ledger
        self._clock = clock
        self._tallies = LRUCache[str, Tally](REMEMBERED_CONVERSATIONS)
        self._cache = LRUCache[str, tuple[float, Outcome]](_CACHE_ENTRIES)

    def tally(self, session: Session) -> Tally:
        if session.conversation not in self._tallies:
            spent, spent_at_gate = self._ledger.spent(session)
            self._tallies[session.conversation] = Tally(spent=spent, spent_at_gate=spent_at_gate)
        return self._tallies[session.conversation]

    async def decide(
        self,
        settings: DecideSettings,
        session: Session,
        question: Question,
        state: State,
        seconds: float,
        *,
        at_gate: bool = False,
    ) -> Decided:
        tally, key, paid = self.tally(session), "", 0
        is_advisory = question.channel not in ("authorize", "select")

        def shortcut(backend: Backend) -> Outcome | None:
            nonlocal key, paid
            if backend.name == "model" and question.channel == "select":
                raise Unanswered("not-a-service")
            parts = [session.id, backend.name, backend.model, backend.url, question.body, state]
            key = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
            if earlier := self._recall(key):
                return earlier
            if tally.spent >= settings.max_decisions or (at_gate and tally.spent_at_gate >= settings.max_gate_checks):
                raise Unanswered("budget")
            paid = 1
            tally.spent += 1
            tally.spent_at_gate += at_gate
            return None

        outcome = await self._transport.ask(settings, session, question, state, seconds, shortcut)
        if not outcome.traffic.requests:
            tally.spent -= paid
            tally.spent_at_gate -= paid if at_gate else 0
        if paid:
            self._ledger.record_spent(settings, session, tally.spent, tally.spent_at_gate)
        if is_advisory and outcome.answer and not outcome.cached:
            self._cache[key] = self._clock(), outcome
        decided = _judge(settings, question, outcome)
        self._count(tally, decided)
        self._record(settings, session, decided, state)
        return decided

    def _recall(self, key: str) -> Outcome | None:
        since, earlier = self._cache.get(key, (0, None))
        if earlier is None or not 0 <= self._clock() - since < _CACHE_SECONDS:
            return None
        return Outcome(earlier.backend, earlier.answer, model=earlier.model, cached=True)

    def _count(self, tally: Tally, decided: Decided) -> None:
        outcome = decided.outcome
        tally.channels[decided.question.channel] += 1
        tally.cache_hits += outcome.cached
        tally.unavailable += outcome.answer is None
        tally.input_tokens += outcome.input_tokens
        tally.output_tokens += outcome.output_tokens

    def _record(self, settings: DecideSettings, session: Session, decided: Decided, state: State) -> None:
        question, outcome, answer = decided.question, decided.outcome, decided.outcome.answer
        self._ledger.record(
            settings,
            "decision",
            session,
            channel=question.channel,
            primitive=question.primitive,
            backend=outcome.backend,
            model=outcome.model or None,
            verdict=decided.finding,
            probability=answer and answer.probability,
            value=answer and answer.value,
            confidence=answer and answer.confidence,
            cuts=decided.cuts,
            ms=outcome.ms,
            cached=outcome.cached,
            input_tokens=outcome.input_tokens,
            output_tokens=outcome.output_tokens,
            wording=Hashed(question.wording) if question != Question.of(question.channel) else question.wording,
            state=Hashed(state),
            **dataclasses.asdict(outcome.traffic),
        )
        if outcome.failure:
            kind: Literal["budget", "degraded"] = "budget" if outcome.failure == "budget" else "degraded"
            self._ledger.record(settings, kind, session, channel=question.channel, cause=outcome.failure)


def _judge(settings: DecideSettings, question: Question, outcome: Outcome) -> Decided:
    answer, cuts = outcome.answer, None
    finding: Finding = "decided"
    if answer is None:
        finding = "unavailable"
    elif isinstance(answer.value, int):
        finding = "deny" if answer.value >= _DENIED_LEVEL else "allow"
    elif question.primitive == "noul":
        cuts = settings.cuts if question.channel == "authorize" else _ADVISORY_CUTS
        finding = FINDINGS[cuts.decide(answer.probability)]
        if finding == "allow" and question.channel == "authorize" and not settings.may_allow(outcome.backend):
            finding = "ask"
    return Decided(question, outcome, finding, cuts)
