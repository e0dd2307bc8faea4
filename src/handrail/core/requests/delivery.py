"""Bringing an answer to an agent that has stopped waiting for it, in this host or after a restart."""

import asyncio
import logging
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from handrail.core.events import Events, RequestClosed, TurnEnded
from handrail.core.host import Host
from handrail.core.requests.model import Request
from handrail.core.requests.store import RequestStore, StoreError
from handrail.core.requests.words import for_the_agent
from handrail.core.support.processes import is_alive

log = logging.getLogger(__name__)

_POLL_SECONDS = 1
"""An answer can be given in another process, which cannot wake this one."""
_ROUNDS_BETWEEN_PRUNING = 60


class Delivery:
    def __init__(self, store: RequestStore, host: Host, events: Events, keeper: str, held: Container[str]) -> None:
        self._store, self._host, self._events, self._keeper, self._held = store, host, events, keeper, held
        self._woken: dict[str, Request] = {}
        """A yes stays due until its call is made or the turn ends, so that a crash cannot lose it."""
        self._one_round = asyncio.Lock()

    async def run(self) -> None:
        while True:
            with suppress(StoreError):
                await self._store.prune()
            for _ in range(_ROUNDS_BETWEEN_PRUNING):
                await asyncio.sleep(_POLL_SECONDS)
                await self.deliver()

    async def deliver(self) -> None:
        async with self._one_round:
            with suppress(StoreError):
                # A yes goes first, since it opens the conversation in which a no can then be told.
                for request in sorted(await self._store.due(), key=lambda request: request.state != "allowed"):
                    if request.code not in self._held and request.code not in self._woken:
                        await self._attempt(request)

    async def turn_ended(self, end: TurnEnded) -> None:
        """The agent has had its chance. After a Stop, too, nothing may set it going again."""
        if end.kind == "completed" or end.cause == "user":
            for request in [*self._woken.values()]:
                if request.session.conversation == end.session.id:
                    with suppress(StoreError):
                        await self._store.mark_delivered(request)
                    self._woken.pop(request.code, None)

    async def _attempt(self, request: Request) -> None:
        if request.keeper != self._keeper and is_alive(request.keeper):
            return
        if self._host.agents.is_confined(replace(request.session, id=request.session.conversation)):
            return  # A test run has taken the agent's tools for now.
        try:
            is_yes = request.state == "allowed"
            if await self._host.agents.reach(request.session, may_resume=is_yes) and (
                taken := await self._store.hand_over(request, self._keeper)
            ):
                await self._tell(taken)
            elif request.keeper == self._keeper:
                await self._store.hand_over(request, "")
        except StoreError:
            raise
        except Exception:
            if not self._host.agents.is_gone:
                log.exception("The answer to request %s did not reach the agent", request.code)

    async def _tell(self, request: Request) -> None:
        agents, session = self._host.agents, request.session
        self._host.assume_language(session, request.repeat.language)
        if request.state == "stopped":
            await agents.stop(session)
        else:
            text = for_the_agent(request).of(await self._host.language(session))
            await agents.tell(session, text, wakes=request.state == "allowed")
        if request.state == "allowed":
            self._woken[request.code] = request
        else:
            await self._store.mark_delivered(request)
        await self._events.publish(RequestClosed(request, is_late=True))
