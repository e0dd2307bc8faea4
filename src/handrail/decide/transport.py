"""One question under one deadline: the key, the queue, retries, the breaker and the check of the answer."""

import asyncio
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from handrail.core.calls import Session
from handrail.core.host import Host
from handrail.core.support.clock import Clock
from handrail.core.support.masking import mask
from handrail.decide.backends import Backend, Backends, State
from handrail.decide.failures import Cause, Unanswered
from handrail.decide.questions import Answer, Question
from handrail.decide.settings import DecideSettings

AT_ONCE = 2

_RETRIES = 2
_FIRST_WAIT, _LONGEST_WAIT, _JITTER = 0.4, 5.0, 0.25
_FAILURES_TO_OPEN, _OPEN_SECONDS = 3, 120
_LONGEST_PAUSE = 3600
_MODEL_NAME = re.compile(r"[\w.:/~-]{1,80}", re.ASCII)


@dataclass(slots=True)
class Traffic:
    requests: int = 0
    retries: int = 0
    wait_ms: int = 0
    cooldown_skips: int = 0
    deadline_skips: int = 0


@dataclass(slots=True)
class Outcome:
    """It has an answer or a failure."""

    backend: str
    answer: Answer | None = None
    failure: Cause | None = None
    model: str = ""
    """The one that answered."""
    cached: bool = False
    ms: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    traffic: Traffic = field(default_factory=Traffic)


@dataclass
class Health:
    """A backend's breaker, and the pause that its server has asked for."""

    backend: Backend
    clock: Clock
    failures: int = 0
    open_until: float = 0
    paused_until: float = 0
    is_probing: bool = False

    def require_ready(self, traffic: Traffic) -> None:
        if self.clock() < self.paused_until:
            traffic.cooldown_skips += 1
            raise Unanswered("cooling-down")
        if self.failures >= _FAILURES_TO_OPEN and (self.is_probing or self.clock() < self.open_until):
            raise Unanswered("breaker-open")

    @contextmanager
    def watching(self) -> Iterator[None]:
        is_probe = self.failures >= _FAILURES_TO_OPEN
        self.is_probing |= is_probe
        try:
            yield
            self.failures = 0
        except (Unanswered, TimeoutError):
            self.failures, self.open_until = self.failures + 1, self.clock() + _OPEN_SECONDS
            raise
        finally:
            self.is_probing &= not is_probe


Shortcut = Callable[[Backend], Outcome | None]
"""Told which backend would be asked, it gives an earlier outcome, raises `Unanswered`, or lets the call go ahead."""


class Transport:
    def __init__(self, host: Host, clock: Clock = time.monotonic) -> None:
        self.backends = Backends(host)
        self._clock = clock
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._health: dict[str, Health] = {}

    async def ask(
        self,
        settings: DecideSettings,
        session: Session,
        question: Question,
        state: State,
        seconds: float,
        shortcut: Shortcut = lambda _: None,
    ) -> Outcome:
        now = asyncio.get_running_loop().time
        outcome, started = Outcome(settings.backend), now()
        deadline = started + seconds
        try:
            async with asyncio.timeout_at(deadline):
                backend = await self.backends.choose(settings)
                outcome.backend = backend.name
                if earlier := shortcut(backend):
                    return earlier
                health = self._health_of(backend)
                health.require_ready(outcome.traffic)
                await self.backends.connect(backend)
                await self._slots.acquire()
            try:
                health.require_ready(outcome.traffic)
                with health.watching():
                    async with asyncio.timeout_at(deadline):
                        body = await self._send_with_retries(
                            health, session, question, _without_key(backend, state), outcome, deadline
                        )
                    _read(body, question, outcome)
            finally:
                self._slots.release()
        except Unanswered as failure:
            outcome.failure = failure.cause
        except TimeoutError:
            outcome.failure = "timeout"
        outcome.ms = round((now() - started) * 1000)
        return outcome

    async def warm_up(self, settings: DecideSettings) -> None:
        """Load the SDK ahead, so that no deadline pays for it. Nothing is sent."""
        with suppress(Unanswered):
            await self.backends.connect(await self.backends.choose(settings))

    def _health_of(self, backend: Backend) -> Health:
        """A new key or address starts afresh."""
        if backend.name not in self._health or self._health[backend.name].backend != backend:
            self._health[backend.name] = Health(backend, self._clock)
        return self._health[backend.name]

    async def _send_with_retries(
        self, health: Health, session: Session, question: Question, state: State, outcome: Outcome, deadline: float
    ) -> Any:
        traffic = outcome.traffic
        while True:
            traffic.requests += 1
            try:
                return await self.backends.send(health.backend, session, question, state)
            except Unanswered as failure:
                wait = failure.wait
                if wait is None:
                    wait = min(_FIRST_WAIT * 2**traffic.retries, _LONGEST_WAIT) * (1 - random.random() * _JITTER)
                elif failure.pause:
                    health.paused_until = self._clock() + min(wait, _LONGEST_PAUSE)
                if not failure.may_retry or traffic.retries == _RETRIES:
                    raise
                if asyncio.get_running_loop().time() + wait >= deadline:
                    traffic.deadline_skips += 1
                    raise
            traffic.retries += 1
            traffic.wait_ms += round(wait * 1000)
            await asyncio.sleep(wait)


def _without_key(backend: Backend, state: Any) -> Any:
    """The person may have pasted the very key, which masking knows only now that it has been looked up."""
    if isinstance(state, dict):
        return {name: _without_key(backend, value) for name, value in state.items()}
    if isinstance(state, list):
        return [_without_key(backend, value) for value in state]
    return state.replace(backend.key, mask(backend.key, lambda _: "<key>")) if isinstance(state, str) else state


def _read(body: Any, question: Question, outcome: Outcome) -> None:
    try:
        outcome.answer = question.read(body["answers"][question.channel])
    except (ValueError, LookupError, TypeError):
        raise Unanswered("bad-answer") from None
    model, usage = body.get("model"), body.get("usage")
    outcome.model = model if isinstance(model, str) and _MODEL_NAME.fullmatch(model) else ""
    counts = {name: count for name, count in usage.items() if type(count) is int} if isinstance(usage, dict) else {}
    outcome.input_tokens, outcome.output_tokens = counts.get("input_tokens", 0), counts.get("output_tokens", 0)
